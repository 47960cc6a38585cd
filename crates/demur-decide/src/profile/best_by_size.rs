use crate::TIE;

/// Candidates of one size that are this close are tied, and the one with fewer 1s wins. It is above the rounding
/// error of every algorithm, so that they all choose alike, and well below the tie between sizes.
const CLOSE: f64 = TIE / 4.0;

/// For each number of decided labels, the best candidate so far.
///
/// A search offers expected accuracies, and `finish` turns them into risks. The methods are written without
/// branches, so that they are vectorised.
pub(super) struct BestBySize<'a> {
    pub(super) values: &'a mut [f64],
    pub(super) front: &'a mut [usize],
}

impl BestBySize<'_> {
    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.values.fill(f64::NEG_INFINITY);
    }

    /// Offers l ones with m zeros. For each size, l must rise from call to call.
    #[inline(always)]
    pub(super) fn offer(&mut self, l: usize, m: usize, value: f64) {
        keep_better(&mut self.values[l + m], &mut self.front[l + m], l, value);
    }

    /// Offers l ones with m = 0, 1, … zeros. l must rise from call to call.
    #[inline(always)]
    pub(super) fn offer_ones(&mut self, l: usize, values: impl Iterator<Item = f64>) {
        for ((best, front), value) in self.values[l..].iter_mut().zip(&mut self.front[l..]).zip(values) {
            keep_better(best, front, l, value);
        }
    }

    /// Offers m zeros with l = 0, 1, … ones. m must rise from call to call.
    #[inline(always)]
    pub(super) fn offer_zeros(&mut self, m: usize, values: impl Iterator<Item = f64>) {
        let slots = self.values[m..].iter_mut().zip(&mut self.front[m..]);
        for (l, ((best, front), value)) in slots.zip(values).enumerate() {
            *front = std::hint::select_unpredictable(value >= *best - CLOSE, l, *front);
            *best = if value > *best { value } else { *best };
        }
    }

    #[inline(always)]
    pub(super) fn finish(&mut self) {
        for value in self.values.iter_mut() {
            *value = (1.0 - *value).clamp(0.0, 1.0);
        }
        (self.values[0], self.front[0]) = (0.0, 0);
    }
}

#[inline(always)]
fn keep_better(best: &mut f64, front: &mut usize, l: usize, value: f64) {
    let better = value > *best + CLOSE;
    *front = std::hint::select_unpredictable(better, l, *front);
    *best = std::hint::select_unpredictable(better, value, *best);
}
