//! Between probabilities and log-odds.

use serde::{Deserialize, Serialize};

use crate::calibrate::stored::require;

/// No probability counts as nearer than this to 0 or 1.
const LEAST_MARGIN: f64 = 1e-15;
/// Where all probabilities are 0 or 1, half the least positive one would be 0.5, and all would be clipped to it.
const GREATEST_MARGIN: f64 = 0.05;

/// How far probabilities are kept from 0 and from 1 before their log-odds are taken.
///
/// The margins follow the data. With fixed ones, a forest's exact zeros would set the slope, or naive Bayes would lose
/// its order near 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Clip {
    above_zero: f64,
    below_one: f64,
}

impl Clip {
    /// Half the least positive p, and half the least positive 1 − p.
    pub(crate) fn fit(probabilities: impl Iterator<Item = f64>) -> Self {
        let (mut above_zero, mut below_one) = (GREATEST_MARGIN, GREATEST_MARGIN);
        for p in probabilities {
            if p > 0.0 {
                above_zero = above_zero.min(p / 2.0);
            }
            if p < 1.0 {
                below_one = below_one.min((1.0 - p) / 2.0);
            }
        }
        Self { above_zero: above_zero.max(LEAST_MARGIN), below_one: below_one.max(LEAST_MARGIN) }
    }

    pub(crate) fn log_odds(self, p: f64) -> f64 {
        let p = p.clamp(self.above_zero, 1.0 - self.below_one);
        (p / (1.0 - p)).ln()
    }

    pub(crate) fn check(self) -> Result<(), &'static str> {
        let margins = LEAST_MARGIN..=GREATEST_MARGIN;
        require(
            margins.contains(&self.above_zero) && margins.contains(&self.below_one),
            "its clip is out of range",
        )
    }
}

pub(crate) fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// ln(1 + eˣ), without overflow.
pub(crate) fn softplus(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

/// The log-loss of one label. It is at most about 34.5, so that a wrong 0 or 1 leaves a mean finite.
pub(crate) fn log_loss(p: f64, relevant: bool) -> f64 {
    let chance_of_truth = if relevant { p } else { 1.0 - p };
    -chance_of_truth.max(LEAST_MARGIN).ln()
}
