//! Short decimal numbers, so that a chosen cost reads well.

/// The positive decimals with a given number of significant digits, numbered in order. Index 0 is the number 1.
#[derive(Clone, Copy)]
pub(super) struct Decimals {
    pub(super) digits: u32,
}

pub(super) const TWO_DIGITS: Decimals = Decimals { digits: 2 };

impl Decimals {
    pub(super) fn value(self, index: i64) -> f64 {
        let lowest = 10_i64.pow(self.digits - 1);
        let (decade, step) = (index.div_euclid(9 * lowest), index.rem_euclid(9 * lowest));
        // Parsing gives the nearest double, which prints as these same digits.
        format!("{}e{}", lowest + step, decade + 1 - i64::from(self.digits)).parse().unwrap_or(f64::MAX)
    }

    /// The index of the least decimal at which `holds`, from 1e-20 to 1e120. It must hold from there on.
    pub(super) fn first_where(self, mut holds: impl FnMut(f64) -> bool) -> i64 {
        let per_decade = 9 * 10_i64.pow(self.digits - 1);
        let (mut low, mut high) = (-20 * per_decade, 120 * per_decade);
        while low < high {
            let middle = (low + high).div_euclid(2);
            if holds(self.value(middle)) { high = middle } else { low = middle + 1 }
        }
        low
    }

    fn index_above(self, number: f64) -> i64 {
        self.first_where(|decimal| reaches(decimal, number))
    }

    /// From the first that reaches `low` to the first that reaches `high`.
    pub(super) fn spanning(self, low: f64, high: f64) -> Vec<f64> {
        (self.index_above(low)..=self.index_above(high)).map(|index| self.value(index)).collect()
    }
}

/// Whether a decimal is at least this number, but for its rounding error.
pub(super) fn reaches(decimal: f64, number: f64) -> bool {
    decimal >= number * (1.0 - 1e-12)
}

/// The least number of two significant digits that is not below this one.
pub(super) fn round_up(number: f64) -> f64 {
    TWO_DIGITS.value(TWO_DIGITS.index_above(number))
}
