//! The area under the loss after review, at any effort of opening a row.
//!
//! A row with a > 0 abstentions takes h + a of a reviewer's time. So the area is linear in h, up to its scale: the
//! loss integrated over the labels left, plus h times the loss integrated over the rows that are open.

use std::array::from_fn;
use std::sync::Arc;

use super::switches::{OWN_RULE, ROW_EFFORTS, Switch, Switches};
use super::truth::TruthCounts;

/// The area under a rule's loss after review, against the share of a reviewer's time that the rule takes.
#[derive(Clone, Debug, PartialEq)]
pub struct ReviewArea {
    /// If only labels take time, and if only opening a row does. Each comes with the rows' influence on it.
    extremes: [(f64, Arc<[f64]>); 2],
}

impl ReviewArea {
    /// The area when opening a row takes `row_effort` times as long as answering all its labels. It is NaN if no
    /// label is known.
    pub fn at(&self, row_effort: f64) -> f64 {
        let [(by_labels, _), (by_rows, _)] = &self.extremes;
        (by_labels + row_effort * by_rows) / (1.0 + row_effort)
    }

    /// Each row's influence on [`Self::at`], if the sweep was [asked for it](crate::Sweep::with_influence).
    pub fn influence(&self, row_effort: f64) -> Vec<f64> {
        let [(_, by_labels), (_, by_rows)] = &self.extremes;
        let rows = by_labels.iter().zip(by_rows.iter());
        rows.map(|(by_labels, by_rows)| (by_labels + row_effort * by_rows) / (1.0 + row_effort)).collect()
    }
}

/// Several areas side by side, as they are traced from full review down to none.
pub(super) struct AreaBuilder<'a, const N: usize> {
    truth: &'a TruthCounts,
    /// For each area, its rule's bit, and the time that one label and one opening of a row take.
    rules: [u16; N],
    label_time: [f64; N],
    row_time: [f64; N],
    /// The reviewer's time and the loss at the last outcome.
    time: [f64; N],
    loss: [f64; N],
    integrals: [f64; N],
    /// For each row, if they were asked for, the derivatives of the integrals by the row's weight.
    derivatives: Vec<[f64; N]>,
}

impl<'a> AreaBuilder<'a, 2> {
    /// For a rule at any effort.
    pub(super) fn of_own_rule(truth: &'a TruthCounts, with_influence: bool) -> Self {
        Self::new(truth, with_influence, [OWN_RULE; 2], [1.0, 0.0], [0.0, 1.0])
    }

    pub(super) fn finish(&self) -> ReviewArea {
        ReviewArea { extremes: from_fn(|at| self.area(at)) }
    }
}

impl<'a> AreaBuilder<'a, { ROW_EFFORTS.len() }> {
    /// For the matched rule of each effort, at that effort alone.
    pub(super) fn of_matched_rules(truth: &'a TruthCounts, with_influence: bool) -> Self {
        let row_time = ROW_EFFORTS.map(|effort| effort * truth.labels as f64);
        Self::new(truth, with_influence, from_fn(|bit| 1 << bit), from_fn(|_| 1.0), row_time)
    }

    pub(super) fn finish(&self) -> impl Iterator<Item = ReviewArea> {
        (0..ROW_EFFORTS.len())
            .map(|at| self.area(at))
            .map(|area| ReviewArea { extremes: [area.clone(), area] })
    }
}

impl<'a, const N: usize> AreaBuilder<'a, N> {
    fn new(
        truth: &'a TruthCounts,
        with_influence: bool,
        rules: [u16; N],
        label_time: [f64; N],
        row_time: [f64; N],
    ) -> Self {
        let time = from_fn(|at| truth.rows as f64 * (truth.labels as f64 * label_time[at] + row_time[at]));
        let derivatives = vec![[0.0; N]; if with_influence { truth.rows } else { 0 }];
        Self { truth, rules, label_time, row_time, time, loss: [0.0; N], integrals: [0.0; N], derivatives }
    }

    /// Joins the next outcome by a straight line.
    #[inline(always)]
    pub(super) fn join(&mut self, outcome: &[Switch], all: &Switches) {
        let (mut saved_time, mut added_loss) = ([0.0; N], [0.0; N]);
        for switch in outcome {
            let (time, loss) = self.steps(switch, all);
            saved_time = from_fn(|at| saved_time[at] + time[at]);
            added_loss = from_fn(|at| added_loss[at] + loss[at]);
        }
        let mean_loss: [f64; N] = from_fn(|at| self.loss[at] + added_loss[at] / 2.0);
        if !self.derivatives.is_empty() {
            // A row widens this segment by the time that it saves, and adds its loss to all the time that follows.
            for switch in outcome {
                let (time, loss) = self.steps(switch, all);
                for (at, derivative) in self.derivatives[switch.row as usize].iter_mut().enumerate() {
                    *derivative +=
                        time[at] * mean_loss[at] + loss[at] * (self.time[at] - saved_time[at] / 2.0);
                }
            }
        }
        for at in 0..N {
            self.integrals[at] += saved_time[at] * mean_loss[at];
            self.time[at] -= saved_time[at];
            self.loss[at] += added_loss[at];
        }
    }

    /// The time that a switch saves, and the loss that it adds.
    #[inline(always)]
    fn steps(&self, switch: &Switch, all: &Switches) -> ([f64; N], [f64; N]) {
        let is_made = from_fn::<_, N, _>(|at| f64::from(switch.rules & self.rules[at] != 0));
        let (labels, rows) = (f64::from(switch.decided), f64::from(switch.closes));
        let time = from_fn(|at| is_made[at] * (labels * self.label_time[at] + rows * self.row_time[at]));
        let loss = all.effect(switch).reviewed_loss;
        (time, from_fn(|at| is_made[at] * loss))
    }

    fn area(&self, at: usize) -> (f64, Arc<[f64]>) {
        let (truth, rows) = (self.truth, self.truth.rows as f64);
        let whole =
            rows * (truth.labels as f64 * self.label_time[at] + self.row_time[at]) * truth.rows_with_truth;
        let area = self.integrals[at].max(0.0) / whole;
        let influence = self.derivatives.iter().zip(&truth.has_truth).map(|(derivatives, &has_truth)| {
            derivatives[at] / whole - area * (1.0 / rows + f64::from(has_truth) / truth.rows_with_truth)
        });
        (area, influence.collect())
    }
}
