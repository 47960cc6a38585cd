//! What a rule does on held-out rows.

use serde::Serialize;

use super::target::{Metric, Target};
use crate::Counts;
use crate::score::Failures;

/// A cost, and what it does on the held-out rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct OperatingPoint {
    /// The constant in the penalty's own formula.
    pub cost: f64,
    /// What a false positive costs, where the ratio of error costs was searched; else 1.
    pub false_positive_cost: f64,
    /// What a false negative costs, where the ratio of error costs was searched; else 1.
    pub false_negative_cost: f64,
    /// The share of labels left for review.
    pub abstention: f64,
    /// The share of rows with any abstention.
    pub rows_with_abstention: f64,
    /// The share of the other rows that has a mistake.
    pub row_error: Option<f64>,
    /// The source of label error, precision and missed positives.
    pub counts: Counts,
}

/// The sums that make an operating point.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    labels_to_review: u64,
    rows_to_review: u64,
    /// The rows with nothing to review and some truth, and those of them with a mistake.
    unopened_rows: u64,
    wrong_rows: u64,
    counts: Counts,
}

impl Tally {
    pub(super) fn of_row(abstained: usize, counts: Counts) -> Self {
        let row_error = Metric::RowError.count(&counts, abstained > 0);
        Self {
            labels_to_review: abstained as u64,
            rows_to_review: u64::from(abstained > 0),
            unopened_rows: row_error.cases,
            wrong_rows: row_error.failures,
            counts,
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.labels_to_review += other.labels_to_review;
        self.rows_to_review += other.rows_to_review;
        self.unopened_rows += other.unopened_rows;
        self.wrong_rows += other.wrong_rows;
        self.counts.add(&other.counts);
    }

    pub(super) fn remove(&mut self, other: &Self) {
        self.labels_to_review -= other.labels_to_review;
        self.rows_to_review -= other.rows_to_review;
        self.unopened_rows -= other.unopened_rows;
        self.wrong_rows -= other.wrong_rows;
        self.counts.remove(&other.counts);
    }

    /// The point of these sums over this many rows and labels, at error costs of 1.
    pub(super) fn point(&self, cost: f64, rows: usize, labels: usize) -> OperatingPoint {
        OperatingPoint {
            cost,
            false_positive_cost: 1.0,
            false_negative_cost: 1.0,
            abstention: self.labels_to_review as f64 / (rows * labels) as f64,
            rows_with_abstention: self.rows_to_review as f64 / rows as f64,
            row_error: Failures { failures: self.wrong_rows, cases: self.unopened_rows }.share(),
            counts: self.counts,
        }
    }
}

impl OperatingPoint {
    /// Whether it keeps to those of the targets that are budgets.
    pub(super) fn is_within(&self, targets: &[Target]) -> bool {
        targets.iter().all(|&target| match target {
            Target::LabelBudget(share) => self.abstention <= share,
            Target::RowBudget(share) => self.rows_with_abstention <= share,
            _ => true,
        })
    }
}
