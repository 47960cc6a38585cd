use demur_core::MIN_PROBABILITY;
use serde::{Deserialize, Serialize};

use crate::calibrate::stored::require;

/// Where all probabilities are 0 or 1, half the least positive one would be 0.5, and all would be clipped to it.
const MAX_MARGIN: f64 = 0.05;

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
        let (mut above_zero, mut below_one) = (MAX_MARGIN, MAX_MARGIN);
        for p in probabilities {
            if p > 0.0 {
                above_zero = above_zero.min(p / 2.0);
            }
            if p < 1.0 {
                below_one = below_one.min((1.0 - p) / 2.0);
            }
        }
        Self { above_zero: above_zero.max(MIN_PROBABILITY), below_one: below_one.max(MIN_PROBABILITY) }
    }

    pub(crate) fn log_odds(self, p: f64) -> f64 {
        let p = p.clamp(self.above_zero, 1.0 - self.below_one);
        (p / (1.0 - p)).ln()
    }

    pub(crate) fn check(self) -> Result<(), &'static str> {
        let margins = MIN_PROBABILITY..=MAX_MARGIN;
        let is_in_range = margins.contains(&self.above_zero) && margins.contains(&self.below_one);
        require(is_in_range, "its clip is out of range")
    }
}
