//! What came of tuning.

use super::point::OperatingPoint;
use super::target::Target;
use crate::{Counts, Loss, Penalty, Safeguards};

/// What came of tuning.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// Whether the targets are met. It says what `point` is.
    pub verdict: Verdict,
    /// The chosen cost, or else the nearest thing to one.
    pub point: OperatingPoint,
    /// The loss at `point`, with its error costs.
    pub loss: Loss,
    /// The penalty at `point`, with any open cost.
    pub penalty: Penalty,
    /// The effort of opening a row, in labels, by which each point's `effort` is measured.
    pub row_effort: f64,
    /// Each label's counts at `point`.
    pub by_label: Vec<Counts>,
    /// The policy at `point` with other costs, from low to high: what more or less review would buy.
    pub curve: Vec<OperatingPoint>,
    /// The best candidate that meets the targets on the tested rows, or on the first 5,000 of more. It
    /// has no guarantee, and shows what the guarantee costs.
    pub hindsight: Option<OperatingPoint>,
    /// What the decisions at `point` must pass too; give them to [`Decider::with_safeguards`](crate::Decider::with_safeguards).
    pub safeguards: Safeguards,
    /// For each target that is no budget: its estimate at `point`, and its bound. Where a budget was spent on recall,
    /// the recall that is certified comes last.
    pub guarantees: Vec<Guarantee>,
    /// If the targets are not met: those guarantees that cannot be had even alone, within any budget. It is empty if
    /// each can, so that they only conflict with each other.
    pub blocking: Vec<Target>,
    /// The budgets that `point` does not keep to.
    pub broken_budgets: Vec<Target>,
    /// If there are any: what can be certified within the budgets.
    pub within_budget: Option<Offer>,
    /// The most true labels that a held-out row has.
    pub most_true_labels: usize,
    /// The rows that all figures are from: all held-out rows, or those that a [`Partition`](crate::Partition) tests on.
    pub tested_rows: usize,
}

/// Looser targets, and the policy that asking for them gives.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    /// In the order in which they were given, without the budgets.
    pub targets: Vec<Target>,
    /// What that policy does.
    pub point: OperatingPoint,
}

/// One guarantee at a [`Tuning`]'s point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Guarantee {
    /// What was asked for.
    pub target: Target,
    /// Its share on the tested rows, if there are any cases of it.
    pub estimate: Option<f64>,
    /// The share that is certified for new data: the target's own, or else a looser one if any is. A label that is
    /// never applied has no precision, and so none.
    pub bound: Option<f64>,
    /// How many cases the estimate is from, such as applied labels for a precision.
    pub cases: u64,
    /// Whether its label had too little to show for it, so that the answers in question all go to review.
    pub is_left_to_review: bool,
    /// If so, roughly how many held-out rows would do. `None` if more rows are unlikely to help.
    pub rows_needed: Option<u64>,
}

/// Whether a [`Tuning`] meets its targets.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The guarantee holds, and any budget is kept on the held-out rows.
    Certified,
    /// Only budgets were given. They are kept on the held-out rows.
    WithinBudget,
    /// The guarantee holds at the point, but every certified cost needs more review than a budget allows.
    OverBudget,
    /// No cost could be certified.
    Uncertified {
        /// Looser targets that these rows do certify, at the point. If it is empty, the point is the one that
        /// looked safest.
        instead: Vec<Target>,
        /// Roughly how many rows would certify the targets. `None` if more rows are unlikely to help.
        rows_needed: Option<u64>,
    },
}

impl Verdict {
    /// Whether every target is met, so that the cost is fit for use.
    pub fn is_met(&self) -> bool {
        matches!(self, Self::Certified | Self::WithinBudget)
    }
}
