use std::fmt;

use serde::Serialize;

use super::decimals::round_up;
use super::point::OperatingPoint;
use crate::score::Failures;
use crate::{Answer, Counts, Decision, Error};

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
    /// At most this share of the rows with nothing to review has a mistake, on new data.
    MaxRowError(f64),
    /// [`MinPrecision`](Self::MinPrecision) for the label at this position alone.
    LabelPrecision(usize, f64),
    /// [`MinRecall`](Self::MinRecall) for the label at this position alone.
    LabelRecall(usize, f64),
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
            | Self::MinRecall(share)
            | Self::MaxRowError(share)
            | Self::LabelPrecision(_, share)
            | Self::LabelRecall(_, share) => share,
        }
    }

    /// The position of the one label that it is about.
    pub fn label(self) -> Option<usize> {
        match self {
            Self::LabelPrecision(label, _) | Self::LabelRecall(label, _) => Some(label),
            _ => None,
        }
    }

    /// The same target at another share.
    #[must_use]
    pub fn with_share(self, share: f64) -> Self {
        match self {
            Self::LabelBudget(_) => Self::LabelBudget(share),
            Self::RowBudget(_) => Self::RowBudget(share),
            Self::MaxLabelError(_) => Self::MaxLabelError(share),
            Self::MinPrecision(_) => Self::MinPrecision(share),
            Self::MinRecall(_) => Self::MinRecall(share),
            Self::MaxRowError(_) => Self::MaxRowError(share),
            Self::LabelPrecision(label, _) => Self::LabelPrecision(label, share),
            Self::LabelRecall(label, _) => Self::LabelRecall(label, share),
        }
    }

    /// In words, with the labels called by these names, such as `recall of "legal" at least 90%`.
    pub fn describe(self, names: &[String]) -> String {
        let of = match self.label() {
            Some(label) => {
                names.get(label).map_or(format!(" of label {label}"), |name| format!(" of {name:?}"))
            }
            None => String::new(),
        };
        let bound = if self.is_floor() { "at least" } else { "at most" };
        format!("{}{of} {bound} {}%", self.subject(), (self.share() * 1e12).round() / 1e10)
    }

    /// Whether it can only be tested after a part of the rows has been learnt from.
    pub(super) fn needs_partition(self) -> bool {
        matches!(self, Self::MaxRowError(_)) || self.label().is_some()
    }

    /// What it is a share of, such as "precision".
    pub fn subject(self) -> &'static str {
        match self {
            Self::LabelBudget(_) => "labels to review",
            Self::RowBudget(_) => "rows to review",
            Self::MaxLabelError(_) => "label error",
            Self::MinPrecision(_) | Self::LabelPrecision(..) => "precision",
            Self::MinRecall(_) | Self::LabelRecall(..) => "recall",
            Self::MaxRowError(_) => "row error",
        }
    }

    /// Whether its share is the least that will do, rather than the most.
    pub fn is_floor(self) -> bool {
        self.is_precision() || self.is_recall()
    }

    pub(super) fn is_precision(self) -> bool {
        matches!(self, Self::MinPrecision(_) | Self::LabelPrecision(..))
    }

    pub(super) fn is_recall(self) -> bool {
        matches!(self, Self::MinRecall(_) | Self::LabelRecall(..))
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

    /// The failures and the cases that a guarantee on all labels together is about.
    pub(super) fn failures(self, counts: &Counts) -> Failures {
        match self {
            Self::MinPrecision(_) => counts.wrong_among_applied(),
            Self::MinRecall(_) => counts.missed_among_relevant(),
            _ => counts.wrong_among_decided(),
        }
    }

    /// What one answer is to this guarantee: `None` if it is no case of it, and else whether it is a failure.
    pub(super) fn judge(self, answer: Answer, relevant: bool) -> Option<bool> {
        let said = answer.decision().and_then(Decision::answer);
        if self.is_precision() {
            (said == Some(true)).then_some(!relevant)
        } else if self.is_recall() {
            relevant.then_some(said == Some(false))
        } else {
            said.map(|said| said != relevant)
        }
    }

    /// The share that these failures amount to, in the target's own sense.
    pub(super) fn estimate(self, failures: Failures) -> Option<f64> {
        failures.share().map(|share| if self.is_floor() { 1.0 - share } else { share })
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
        self.with_share(if self.is_floor() { complement(allowed) } else { allowed })
    }
}

/// 1 − share, without the rounding error that would turn 0.05 into 0.050000000000000044.
fn complement(share: f64) -> f64 {
    ((1.0 - share) * 1e14).round() / 1e14
}

/// In words, such as "label error at most 5%".
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(&[]))
    }
}
