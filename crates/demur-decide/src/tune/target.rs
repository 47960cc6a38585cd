use std::fmt;

use serde::Serialize;

use super::OperatingPoint;
use super::grid::round_up;
use crate::score::Failures;
use crate::{Counts, Error};

/// What a chosen cost must achieve. Each holds a share from 0 to 1, and each is a ratio of sums over rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Target {
    /// At most this share of the held-out labels goes to review.
    LabelBudget(f64),
    /// At most this share of the held-out rows has a label that goes to review.
    RowBudget(f64),
    /// At most this share of the decided labels is wrong, on new data.
    MaxLabelError(f64),
    /// At least this share of the labels predicted 1 is relevant, on new data.
    MinPrecision(f64),
    /// At least this share of the relevant labels is predicted 1 or sent for review, on new data.
    MinRecall(f64),
}

impl Target {
    /// Whether this limits review on the held-out rows, instead of guaranteeing something on new data.
    pub fn is_budget(self) -> bool {
        matches!(self, Self::LabelBudget(_) | Self::RowBudget(_))
    }

    /// The share that it holds.
    pub fn share(self) -> f64 {
        match self {
            Self::LabelBudget(share)
            | Self::RowBudget(share)
            | Self::MaxLabelError(share)
            | Self::MinPrecision(share)
            | Self::MinRecall(share) => share,
        }
    }

    fn subject(self) -> &'static str {
        match self {
            Self::LabelBudget(_) => "labels to review",
            Self::RowBudget(_) => "rows to review",
            Self::MaxLabelError(_) => "label error",
            Self::MinPrecision(_) => "precision",
            Self::MinRecall(_) => "recall",
        }
    }

    fn is_floor(self) -> bool {
        matches!(self, Self::MinPrecision(_) | Self::MinRecall(_))
    }

    pub(super) fn check(self) -> Result<(), Error> {
        let share = self.share();
        let (valid, expected) = if self.is_budget() {
            ((0.0..=1.0).contains(&share), "a share from 0 to 1, such as 0.1")
        } else {
            // No number of rows can show that a mistake never happens.
            (share > 0.0 && share < 1.0, "a share above 0 and below 1, such as 0.05 or 0.95")
        };
        if valid {
            Ok(())
        } else {
            Err(Error::setting(format!("the target for {}", self.subject()), share, expected))
        }
    }

    /// The share of failures that is allowed.
    pub(super) fn allowed(self) -> f64 {
        if self.is_floor() { complement(self.share()) } else { self.share() }
    }

    /// The failures and the cases that a guarantee is about.
    pub(super) fn failures(self, counts: &Counts) -> Failures {
        match self {
            Self::MinPrecision(_) => counts.wrong_among_applied(),
            Self::MinRecall(_) => counts.missed_among_relevant(),
            _ => counts.wrong_among_decided(),
        }
    }

    pub(super) fn is_met_at(self, point: &OperatingPoint) -> bool {
        match self {
            Self::LabelBudget(share) => point.abstention <= share,
            Self::RowBudget(share) => point.rows_with_abstention <= share,
            _ => self.failures(&point.counts).share().is_some_and(|share| share <= self.allowed()),
        }
    }

    /// A guarantee moved by `step`, from itself at 0 to nearly none at 1, evenly on a logarithmic scale.
    pub(super) fn loosened(self, step: f64) -> Self {
        let allowed = round_up(self.allowed().powf(1.0 - step)).min(0.99).max(self.allowed());
        match self {
            Self::MaxLabelError(_) => Self::MaxLabelError(allowed),
            Self::MinPrecision(_) => Self::MinPrecision(complement(allowed)),
            Self::MinRecall(_) => Self::MinRecall(complement(allowed)),
            Self::LabelBudget(_) | Self::RowBudget(_) => self,
        }
    }
}

/// 1 − share, without the rounding error that would turn 0.05 into 0.050000000000000044.
fn complement(share: f64) -> f64 {
    ((1.0 - share) * 1e14).round() / 1e14
}

/// In words, such as "label error at most 5%".
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = if self.is_floor() { "at least" } else { "at most" };
        write!(f, "{} {bound} {}%", self.subject(), (self.share() * 1e12).round() / 1e10)
    }
}
