//! Held, broken, or too few to tell.

use demur_decide::Target;
use serde::Serialize;

use super::bound;
use super::sample::Weighted;

/// What the checked rows say of a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// They show that it holds.
    Held,
    /// They show neither.
    TooFewToTell,
    /// They show that it does not hold.
    Broken,
}

/// The test of one target.
#[derive(Clone, Debug, Serialize)]
pub struct TargetCheck {
    /// The target in words.
    pub target: String,
    /// The share that it promises.
    pub share: f64,
    /// The verdict.
    pub status: Status,
    /// The share among all rows, as the checked ones estimate it; `None` if they cannot.
    pub estimate: Option<f64>,
    /// The lower confidence bound.
    pub lower: f64,
    /// The upper one.
    pub upper: f64,
    /// The number of cases in the checked rows, such as applied labels for precision.
    pub cases: u64,
}

/// The risks of a false verdict.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    pub(super) held: f64,
    pub(super) broken: f64,
}

impl TargetCheck {
    /// Unless it `can_hold`, the counts may lack failures, and so bound them only from below.
    pub(super) fn new(
        target: Target,
        labels: &[String],
        counts: &Weighted,
        levels: Levels,
        can_hold: bool,
    ) -> Self {
        let Weighted { units, largest, cases } = counts;
        let (mut estimate, mut fewest, mut most) = (None, 0.0, 1.0);
        if *cases > 0 {
            let failures: f64 = units.iter().map(|unit| unit.failures).sum();
            estimate = Some(target.restate(failures / units.iter().map(|unit| unit.cases).sum::<f64>()));
            fewest = bound::lower(units, *largest, levels.broken);
            if can_hold {
                most = bound::upper(units, *largest, levels.held);
            }
        }
        let status = if fewest > target.allowed() {
            Status::Broken
        } else if most <= target.allowed() {
            Status::Held
        } else {
            Status::TooFewToTell
        };
        let (one_end, other_end) = (target.restate(fewest), target.restate(most));
        Self {
            target: target.describe(labels),
            share: target.share(),
            status,
            estimate,
            lower: one_end.min(other_end),
            upper: one_end.max(other_end),
            cases: *cases,
        }
    }
}
