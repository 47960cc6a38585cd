//! The area under the loss after review, at any effort of opening a row.
//!
//! A row with a > 0 abstentions takes h + a of a reviewer's time. So the area is linear in h, up to its scale: the
//! loss integrated over the labels left, plus h times the loss integrated over the rows that are open.

use std::sync::Arc;

use super::outcome::{Change, TruthCounts};

/// The area under a rule's loss after review, against the share of a reviewer's time that the rule takes.
#[derive(Clone, Debug, PartialEq)]
pub struct ReviewArea {
    truth: Arc<TruthCounts>,
    /// The labels left and the rows open at the last outcome.
    under_review: [f64; 2],
    loss: f64,
    /// The loss, integrated over each of the two.
    integrals: [f64; 2],
    /// For each row, if they were asked for, the derivatives of the integrals by the row's weight.
    derivatives: Vec<[f64; 2]>,
}

impl ReviewArea {
    pub(super) fn new(truth: &Arc<TruthCounts>, with_influence: bool) -> Self {
        Self {
            truth: Arc::clone(truth),
            under_review: [(truth.rows * truth.labels) as f64, truth.rows as f64],
            loss: 0.0,
            integrals: [0.0; 2],
            derivatives: vec![[0.0; 2]; if with_influence { truth.rows } else { 0 }],
        }
    }

    /// Joins the next outcome by a straight line.
    #[inline]
    pub(super) fn join<'a>(&mut self, changes: impl Iterator<Item = &'a Change> + Clone) {
        let (mut labels, mut rows, mut added_loss) = (0.0, 0.0, 0.0);
        for change in changes.clone() {
            labels += f64::from(change.decided);
            rows += f64::from(change.closes);
            added_loss += change.reviewed_loss;
        }
        let mean_loss = self.loss + added_loss / 2.0;
        if !self.derivatives.is_empty() {
            // A row widens this segment by what it saves, and adds its loss to all that follows.
            let following = [self.under_review[0] - labels / 2.0, self.under_review[1] - rows / 2.0];
            for change in changes {
                let [by_labels, by_rows] = &mut self.derivatives[change.row as usize];
                *by_labels += f64::from(change.decided) * mean_loss + change.reviewed_loss * following[0];
                *by_rows += f64::from(change.closes) * mean_loss + change.reviewed_loss * following[1];
            }
        }
        self.integrals = [self.integrals[0] + labels * mean_loss, self.integrals[1] + rows * mean_loss];
        self.under_review = [self.under_review[0] - labels, self.under_review[1] - rows];
        self.loss += added_loss;
    }

    /// The area when opening a row takes `row_effort` times as long as answering all its labels. It is NaN if no
    /// label is known.
    pub fn at(&self, row_effort: f64) -> f64 {
        self.combine(self.integrals.map(|integral| integral.max(0.0)), row_effort)
    }

    /// Each row's influence on [`Self::at`], for a [`Bootstrap`](crate::Bootstrap). It is empty without
    /// [`Sweep::with_influence`](crate::Sweep::with_influence).
    pub fn influence(&self, row_effort: f64) -> Vec<f64> {
        let (area, truth) = (self.at(row_effort), &self.truth);
        let of_row = |(&derivatives, &has_truth): (&[f64; 2], &bool)| {
            let on_divisor = 1.0 / truth.rows as f64 + f64::from(has_truth) / truth.rows_with_truth;
            self.combine(derivatives, row_effort) - area * on_divisor
        };
        self.derivatives.iter().zip(&truth.has_truth).map(of_row).collect()
    }

    fn combine(&self, [by_labels, by_rows]: [f64; 2], row_effort: f64) -> f64 {
        let (rows, labels) = (self.truth.rows as f64, self.truth.labels as f64);
        (by_labels / labels + row_effort * by_rows) / (1.0 + row_effort) / rows / self.truth.rows_with_truth
    }
}
