//! What a policy must achieve, and what counts as a case and as a failure of it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::decimals::round_up;
use crate::score::Failures;
use crate::{Counts, Error};

/// What a target is a share of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// The labels that go to review.
    LabelsToReview,
    /// The rows with a label that goes to review.
    RowsToReview,
    /// The wrong labels among the decided ones.
    LabelError,
    /// The true labels among the applied ones.
    Precision,
    /// The true labels that are applied or sent for review, among all true labels.
    Recall,
    /// The rows with a mistake among those with nothing to review.
    RowError,
}

impl Metric {
    /// In words, such as "label error".
    pub fn name(self) -> &'static str {
        match self {
            Self::LabelsToReview => "labels to review",
            Self::RowsToReview => "rows to review",
            Self::LabelError => "label error",
            Self::Precision => "precision",
            Self::Recall => "recall",
            Self::RowError => "row error",
        }
    }

    /// Counts one row's cases and failures. This is the one definition of them, for tuning and checking alike.
    ///
    /// For a target on a single label, `counts` are that label's alone. A budget has no cases.
    #[inline]
    pub fn count(self, counts: &Counts, is_opened: bool) -> Failures {
        match self {
            Self::LabelError => counts.wrong_among_decided(),
            Self::Precision => counts.wrong_among_applied(),
            Self::Recall => counts.missed_among_relevant(),
            Self::RowError if !is_opened => {
                let Failures { failures, cases } = counts.wrong_among_decided();
                Failures { failures: failures.min(1), cases: cases.min(1) }
            }
            Self::RowError | Self::LabelsToReview | Self::RowsToReview => Failures::default(),
        }
    }
}

/// A [`Metric`] with a share from 0 to 1, for all labels together or for one. Each is a ratio of sums over rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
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
    /// The target with these parts. Only precision and recall can be for a single label.
    pub fn new(metric: Metric, label: Option<usize>, share: f64) -> Self {
        match (metric, label) {
            (Metric::LabelsToReview, _) => Self::LabelBudget(share),
            (Metric::RowsToReview, _) => Self::RowBudget(share),
            (Metric::LabelError, _) => Self::MaxLabelError(share),
            (Metric::RowError, _) => Self::MaxRowError(share),
            (Metric::Precision, None) => Self::MinPrecision(share),
            (Metric::Recall, None) => Self::MinRecall(share),
            (Metric::Precision, Some(label)) => Self::LabelPrecision(label, share),
            (Metric::Recall, Some(label)) => Self::LabelRecall(label, share),
        }
    }

    #[inline]
    fn parts(self) -> (Metric, Option<usize>, f64) {
        match self {
            Self::LabelBudget(share) => (Metric::LabelsToReview, None, share),
            Self::RowBudget(share) => (Metric::RowsToReview, None, share),
            Self::MaxLabelError(share) => (Metric::LabelError, None, share),
            Self::MinPrecision(share) => (Metric::Precision, None, share),
            Self::MinRecall(share) => (Metric::Recall, None, share),
            Self::MaxRowError(share) => (Metric::RowError, None, share),
            Self::LabelPrecision(label, share) => (Metric::Precision, Some(label), share),
            Self::LabelRecall(label, share) => (Metric::Recall, Some(label), share),
        }
    }

    /// What it is a share of.
    pub fn metric(self) -> Metric {
        self.parts().0
    }

    /// The position of the one label that it is about.
    pub fn label(self) -> Option<usize> {
        self.parts().1
    }

    /// The share that it holds.
    pub fn share(self) -> f64 {
        self.parts().2
    }

    pub(super) fn with_share(self, share: f64) -> Self {
        Self::new(self.metric(), self.label(), share)
    }

    /// Whether this limits review on the held-out rows, instead of guaranteeing something on new data.
    pub fn is_budget(self) -> bool {
        matches!(self.metric(), Metric::LabelsToReview | Metric::RowsToReview)
    }

    /// Whether a true label that the model has no score for is a failure of it.
    pub fn counts_all_misses(self) -> bool {
        matches!(self, Self::MaxLabelError(_) | Self::MinRecall(_) | Self::MaxRowError(_))
    }

    /// Whether its share is the least that will do, rather than the most.
    pub fn is_floor(self) -> bool {
        matches!(self.metric(), Metric::Precision | Metric::Recall)
    }

    /// In words, with the labels called by these names, such as `recall of "legal" at least 90%`.
    pub fn describe(self, names: &[String]) -> String {
        let of = match self.label().map(|label| (label, names.get(label))) {
            Some((_, Some(name))) => format!(" of {}", demur_core::quote(name)),
            Some((label, None)) => format!(" of label {label}"),
            None => String::new(),
        };
        let bound = if self.is_floor() { "at least" } else { "at most" };
        format!("{}{of} {bound} {}%", self.metric().name(), (self.share() * 1e12).round() / 1e10)
    }

    /// Checks that the share is in range.
    pub fn check(self) -> Result<(), Error> {
        let share = self.share();
        let expected = match self.is_budget() {
            true if !(0.0..=1.0).contains(&share) => "a share from 0 to 1, such as 0.1",
            // No number of rows can show that a mistake never happens.
            false if !(share > 0.0 && share < 1.0) => "a share above 0 and below 1, such as 0.05 or 0.95",
            _ => return Ok(()),
        };
        Err(Error::setting(format!("the target for {}", self.metric().name()), share, expected))
    }

    /// The share of failures that is allowed.
    pub fn allowed(self) -> f64 {
        if self.is_floor() { complement(self.share()) } else { self.share() }
    }

    /// A share of failures as the target would state it.
    pub fn restate(self, failing: f64) -> f64 {
        if self.is_floor() { 1.0 - failing } else { failing }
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
