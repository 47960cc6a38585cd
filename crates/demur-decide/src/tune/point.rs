//! What a rule does on held-out rows.

use serde::Serialize;

use super::evidence::Segment;
use super::family::Family;
use super::held_out::HeldOut;
use super::target::{Metric, Target};
use crate::Counts;
use crate::score::Failures;

/// A cost, and what it does on the held-out rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct OperatingPoint {
    /// The constant in the penalty's own formula.
    pub cost: f64,
    /// What opening a row costs, on top of the penalty.
    pub open_cost: f64,
    /// What a false positive costs, where the ratio of error costs was searched; else 1.
    pub false_positive_cost: f64,
    /// What a false negative costs, where the ratio of error costs was searched; else 1.
    pub false_negative_cost: f64,
    /// The chance of being wrong up to which a 1 counts as safe; see [`Loss::with_allowed_error`](crate::Loss::with_allowed_error).
    pub allowed_error: f64,
    /// A person's time, as a share of what checking everything takes: the mean of (h·\[a > 0\] + a)/(h + K), for a row
    /// with a abstentions and the [row effort](crate::Tuning::row_effort) h.
    pub effort: f64,
    /// The share of labels left for review.
    pub abstention: f64,
    /// The share of rows with any abstention.
    pub rows_with_abstention: f64,
    /// The share of the other rows that has a mistake.
    pub row_error: Option<f64>,
    /// The source of label error, precision and missed positives.
    pub counts: Counts,
    /// The wrong ones among the unopened rows, and their number.
    #[serde(skip)]
    unopened: [u64; 2],
}

/// One row's prediction, beside its truth and beside what its probabilities promise.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    pub(super) abstained: usize,
    pub(super) counts: Counts,
    pub(super) expected_misses: f64,
    pub(super) expected_false_positives: f64,
}

impl Outcome {
    /// Its cases and failures, as a segment from the candidate `start` on.
    #[inline]
    pub(super) fn segment(&self, metric: Metric, start: usize) -> Segment {
        let failures = metric.count(&self.counts, self.abstained > 0);
        let mistakes = self.expected_misses + self.expected_false_positives;
        let expected = match metric {
            _ if failures.cases == 0 => 0.0,
            Metric::Precision => self.expected_false_positives,
            Metric::LabelError => mistakes,
            Metric::RowError => -(-mistakes).exp_m1(),
            // Which labels are cases of recall is the truth's to say, so the probabilities promise nothing.
            _ => failures.failures as f64,
        };
        Segment::new(start, failures, expected)
    }
}

/// The sums that make an operating point.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    /// The labels to review, the rows to review, and the failures and the cases of the row error.
    sums: [u64; 4],
    counts: Counts,
}

impl Tally {
    #[inline]
    pub(super) fn of_row(&Outcome { abstained, counts, .. }: &Outcome) -> Self {
        let Failures { failures, cases } = Metric::RowError.count(&counts, abstained > 0);
        Self { sums: [abstained as u64, u64::from(abstained > 0), failures, cases], counts }
    }

    #[inline]
    pub(super) fn add(&mut self, other: &Self) {
        self.sums = std::array::from_fn(|at| self.sums[at] + other.sums[at]);
        self.counts.add(&other.counts);
    }

    pub(super) fn remove(&mut self, other: &Self) {
        self.sums = std::array::from_fn(|at| self.sums[at] - other.sums[at]);
        self.counts.remove(&other.counts);
    }

    /// The point of these sums over this many rows.
    pub(super) fn point(
        &self,
        held_out: &HeldOut<'_>,
        family: &Family,
        cost: f64,
        rows: usize,
    ) -> OperatingPoint {
        let (rows, labels, row_effort) = (rows as f64, held_out.labels as f64, held_out.row_efforts[0]);
        let [asked, opened, failures, cases] = self.sums;
        let (asked, opened) = (asked as f64, opened as f64);
        OperatingPoint {
            cost,
            open_cost: held_out.tuner.open_cost.resolve(held_out.labels) + cost * family.row_effort,
            false_positive_cost: family.errors.false_positive,
            false_negative_cost: family.errors.false_negative,
            allowed_error: family.errors.allowed_error,
            effort: (row_effort * opened + asked) / (rows * (row_effort + labels)),
            abstention: asked / (rows * labels),
            rows_with_abstention: opened / rows,
            row_error: Failures { failures, cases }.share(),
            counts: self.counts,
            unopened: [failures, cases],
        }
    }
}

impl OperatingPoint {
    /// The share that a budget limits.
    pub fn spent(&self, budget: Target) -> f64 {
        if budget.metric() == Metric::RowsToReview { self.rows_with_abstention } else { self.abstention }
    }

    /// Whether it keeps to these budgets.
    pub fn is_within(&self, budgets: &[Target]) -> bool {
        budgets.iter().all(|&budget| self.spent(budget) <= budget.share())
    }

    /// The cases and failures of all labels together.
    pub(super) fn failures(&self, metric: Metric) -> Failures {
        match (metric, self.unopened) {
            (Metric::RowError, [failures, cases]) => Failures { failures, cases },
            _ => metric.count(&self.counts, false),
        }
    }

    /// Whether it meets these targets on its own rows. Those on single labels are taken as met.
    pub(super) fn meets(&self, guarantees: &[Target], budgets: &[Target]) -> bool {
        let is_met = |target: &Target| {
            let failing = self.failures(target.metric()).share();
            target.label().is_some() || failing.is_some_and(|share| share <= target.allowed())
        };
        self.is_within(budgets) && guarantees.iter().all(is_met)
    }
}
