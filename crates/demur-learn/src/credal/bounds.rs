use std::ops::{AddAssign, Sub};

use demur_core::{Decision, sigmoid};

/// The least and the greatest log-odds of a label that the credal set allows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// The lower log-odds.
    pub lower: f64,
    /// The upper log-odds.
    pub upper: f64,
}

impl Bounds {
    /// Relevant if every log-odds in the interval is above 0, irrelevant if every one is below, else an abstention.
    pub fn decision(self) -> Decision {
        if self.lower > 0.0 {
            Decision::Relevant
        } else if self.upper < 0.0 {
            Decision::Irrelevant
        } else {
            Decision::Abstain
        }
    }

    /// The answer with the greater lower probability, for when one must be given.
    pub fn minimax(self) -> bool {
        self.lower + self.upper > 0.0
    }

    /// [`minimax`](Self::minimax), compared on probabilities in double precision.
    ///
    /// Above log-odds of about 37 the upper probability rounds to 1, and this says "relevant" however low the
    /// lower bound is. It exists to reproduce the paper's Table 3, and is not for making predictions.
    pub fn minimax_rounded(self) -> bool {
        let (lower, upper) = self.probabilities();
        lower > 1.0 - upper
    }

    /// The lower and the upper probability that the label is relevant.
    pub fn probabilities(self) -> (f64, f64) {
        (sigmoid(self.lower), sigmoid(self.upper))
    }

    /// The smallest interval that holds both.
    pub(crate) fn hull(self, other: Self) -> Self {
        Self { lower: self.lower.min(other.lower), upper: self.upper.max(other.upper) }
    }
}

/// Adds lower to lower and upper to upper, as independent evidence does.
impl AddAssign for Bounds {
    fn add_assign(&mut self, other: Self) {
        (self.lower, self.upper) = (self.lower + other.lower, self.upper + other.upper);
    }
}

/// Undoes an addition.
impl Sub for Bounds {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { lower: self.lower - other.lower, upper: self.upper - other.upper }
    }
}
