//! The result of tuning.

use demur_decide::calibrate::Method;
use demur_decide::{PenaltyKind, Tuning};

use super::goal::Goal;
use crate::policy::certificate::Groups;
use crate::policy::rule::Policy;

/// A cost chosen from held-out rows. It serialises to the JSON that docs/tune.md describes.
#[derive(Clone, Debug)]
pub struct Tuned {
    /// The verdict and the figures.
    pub tuning: Tuning,
    /// The policy at the chosen cost, if the targets are met.
    pub policy: Option<Policy>,
    /// What was asked for.
    pub goal: Goal,
    /// The number of held-out rows that were used.
    pub rows: usize,
    /// The number of those that have no true label.
    pub rows_without_labels: usize,
    /// The groups that they came in.
    pub groups: Option<Groups>,
    /// The labels' names.
    pub labels: Vec<String>,
    /// The calibrator that was fitted, if the goal asked for one.
    pub calibrator: Option<Method>,
    /// What calibrating by `auto` would give, where there is no calibration and either nothing is certified or the
    /// probabilities are clearly miscalibrated.
    pub with_calibration: Option<Tuning>,
    /// The form of the penalty.
    pub penalty: PenaltyKind,
    /// What the user should be told.
    pub warnings: Vec<String>,
}
