//! Exact frontiers: the loss on the decided labels against the share that goes to review.
//!
//! SEP, PAR and row are all c·u(a). So as c rises, a row's prediction switches only at the slopes of the lower convex
//! hull of its points `(u(K − d), risk[d])`. All rows' switches in order of cost give the whole curve, with no grid.

use rayon::prelude::*;
use serde::Serialize;

use super::Ledger;
use crate::{PenaltyKind, RiskProfile, TIE};

/// A curve has a point at each whole percent.
const PERCENTS: u64 = 100;

/// Switches whose costs are this close happen together. Totals tie within [`TIE`], and one more abstention adds at
/// least c/4 to PAR.
const SAME_COST: f64 = 4.0 * TIE;

/// What one penalty can achieve on some rows, over all its costs.
///
/// Losses are [`Scores::decided_loss`](crate::Scores::decided_loss), and NaN if no row has a known label.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Frontier {
    /// The penalty.
    pub penalty: PenaltyKind,
    /// The loss with nothing left for review.
    pub complete_loss: f64,
    /// Against the share of labels left for review.
    pub labels: Curve,
    /// Against the share of rows with any abstention.
    pub rows: Curve,
}

impl Frontier {
    /// The expected loss when this share of the rows, drawn at random, is left whole. That is the same share of the
    /// labels, so this line is the baseline on both axes.
    pub fn random_loss(&self, share: f64) -> f64 {
        (1.0 - share) * self.complete_loss
    }

    /// The area under [`Self::random_loss`].
    pub fn random_area(&self) -> f64 {
        self.complete_loss / 2.0
    }
}

/// For each share, the loss at the lowest cost that sends at most that share to review. It is a step function.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Curve {
    /// Its values at the shares 0, 0.01 … 1.
    pub points: Vec<FrontierPoint>,
    /// The area under all its steps, from share 0 to 1.
    pub area: f64,
}

/// What the lowest cost that keeps to a share does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FrontierPoint {
    /// The most that may go to review, on the curve's axis.
    pub share: f64,
    /// The constant in the penalty's own formula.
    pub cost: f64,
    /// The loss on the decided labels.
    pub decided_loss: f64,
    /// The share of labels that does go to review.
    pub abstention: f64,
    /// The share of rows that does go to review.
    pub rows_with_abstention: f64,
}

/// What changes when a row goes over to a prediction that decides more.
#[derive(Clone, Copy, Debug)]
struct Switch {
    cost: f64,
    added_loss: f64,
    labels_decided: u32,
    rows_closed: u32,
}

/// Sums over rows at one cost.
#[derive(Clone, Copy, Debug, Default)]
struct State {
    labels_left: u64,
    rows_open: u64,
    loss: f64,
}

/// What some rows add to a frontier.
#[derive(Clone, Debug, Default)]
pub(super) struct Trace {
    rows_with_truth: u64,
    at_no_cost: State,
    switches: Vec<Switch>,
}

/// Working memory for one row's hull.
#[derive(Clone, Debug, Default)]
pub(super) struct Hull {
    risks: Vec<f64>,
    corners: Vec<Corner>,
}

/// A size that is the best from some cost on.
#[derive(Clone, Copy, Debug)]
struct Corner {
    decided: usize,
    cost: f64,
}

impl Hull {
    fn fill(&mut self, profile: &RiskProfile, unit_charges: &[f64], open_cost: f64) {
        self.risks.resize(unit_charges.len(), 0.0);
        profile.write_risks_with_open_cost(open_cost, &mut self.risks);
        let first = crate::profile::best_size(&self.risks, unit_charges, 0.0);
        self.corners.clear();
        self.corners.push(Corner { decided: first, cost: 0.0 });
        for decided in first + 1..self.risks.len() {
            // More risk for the same charge is never chosen, and neither is a size that is not allowed.
            if unit_charges[decided] >= unit_charges[first] || self.risks[decided].is_infinite() {
                continue;
            }
            while let Some(&last) = self.corners.last() {
                let saved = unit_charges[last.decided] - unit_charges[decided];
                let cost = (self.risks[decided] - self.risks[last.decided]) / saved;
                if cost > last.cost || last.decided == first {
                    self.corners.push(Corner { decided, cost });
                    break;
                }
                self.corners.pop();
            }
        }
    }
}

/// Builds one frontier from passes over the rows. Each pass takes in the switches of one range of costs, which
/// narrows whenever they are too many to keep.
pub(super) struct FrontierBuilder {
    penalty: PenaltyKind,
    unit_charges: Vec<f64>,
    open_cost: f64,
    first_pass: bool,
    costs: std::ops::Range<f64>,
    switches: Vec<Switch>,
    capacity: usize,
    rows_with_truth: u64,
    /// The sums after all switches up to `cost`.
    state: State,
    cost: f64,
    labels: Axis,
    rows: Axis,
}

impl FrontierBuilder {
    pub(super) fn new(
        penalty: PenaltyKind,
        open_cost: f64,
        rows: usize,
        labels: usize,
        capacity: usize,
    ) -> Self {
        Self {
            penalty,
            unit_charges: penalty.unit_charges(labels),
            open_cost,
            first_pass: true,
            costs: 0.0..f64::INFINITY,
            switches: Vec::new(),
            capacity,
            rows_with_truth: 0,
            state: State::default(),
            cost: 0.0,
            labels: Axis::new((rows * labels) as u64),
            rows: Axis::new(rows as u64),
        }
    }

    pub(super) fn is_done(&self) -> bool {
        self.costs.is_empty()
    }

    pub(super) fn trace_row(
        &self,
        profile: &RiskProfile,
        ledger: &Ledger,
        hull: &mut Hull,
        trace: &mut Trace,
    ) {
        if self.is_done() {
            return;
        }
        hull.fill(profile, &self.unit_charges, self.open_cost);
        let labels = profile.order.len();
        let loss_at = |decided| ledger.score(&profile.loss, profile, decided).1;
        let mut decided = hull.corners[0].decided;
        let mut loss = loss_at(decided);
        trace.rows_with_truth += u64::from(ledger.known() > 0);
        trace.at_no_cost.labels_left += (labels - decided) as u64;
        trace.at_no_cost.rows_open += u64::from(decided < labels);
        trace.at_no_cost.loss += loss;
        for corner in &hull.corners[1..] {
            let next_loss = loss_at(corner.decided);
            if self.costs.contains(&corner.cost) {
                trace.switches.push(Switch {
                    cost: corner.cost,
                    added_loss: next_loss - loss,
                    labels_decided: (corner.decided - decided) as u32,
                    rows_closed: u32::from(corner.decided == labels),
                });
            }
            decided = corner.decided;
            loss = next_loss;
        }
    }

    pub(super) fn add(&mut self, trace: Trace) {
        if self.first_pass {
            self.rows_with_truth += trace.rows_with_truth;
            self.state.labels_left += trace.at_no_cost.labels_left;
            self.state.rows_open += trace.at_no_cost.rows_open;
            self.state.loss += trace.at_no_cost.loss;
        }
        // The range may have narrowed since these rows were traced.
        self.switches.extend(trace.switches.into_iter().filter(|switch| switch.cost < self.costs.end));
        if self.switches.len() > self.capacity {
            self.narrow();
        }
    }

    fn sort(&mut self) {
        // Costs are positive, so their bits are in the same order.
        self.switches.par_sort_unstable_by_key(|switch| switch.cost.to_bits());
    }

    /// Makes room, by merging the switches at equal costs and leaving the highest costs to a later pass.
    fn narrow(&mut self) {
        self.sort();
        self.switches.dedup_by(|switch, kept| {
            let merged = switch.cost == kept.cost && switch.labels_decided <= u32::MAX - kept.labels_decided;
            if merged {
                kept.added_loss += switch.added_loss;
                kept.labels_decided += switch.labels_decided;
                kept.rows_closed += switch.rows_closed;
            }
            merged
        });
        if let Some(first_left_out) = self.switches.get(self.capacity * 3 / 4) {
            self.costs.end = first_left_out.cost;
            self.switches.retain(|switch| switch.cost < self.costs.end);
        }
    }

    pub(super) fn end_pass(&mut self) {
        self.sort();
        for switch in std::mem::take(&mut self.switches) {
            if switch.cost - self.cost > SAME_COST {
                self.record();
            }
            self.cost = switch.cost;
            self.state.labels_left -= u64::from(switch.labels_decided);
            self.state.rows_open -= u64::from(switch.rows_closed);
            self.state.loss += switch.added_loss;
        }
        self.first_pass = false;
        self.costs = self.costs.end..f64::INFINITY;
    }

    /// The present state, which some cost gives, is a step of both curves.
    fn record(&mut self) {
        let point = FrontierPoint {
            share: 1.0,
            cost: self.cost,
            // Losses that were added and taken away again can leave a rounding error below 0.
            decided_loss: self.state.loss.max(0.0) / self.rows_with_truth as f64,
            abstention: self.state.labels_left as f64 / self.labels.total as f64,
            rows_with_abstention: self.state.rows_open as f64 / self.rows.total as f64,
        };
        self.labels.step_down(self.state.labels_left, point);
        self.rows.step_down(self.state.rows_open, point);
    }

    pub(super) fn finish(mut self) -> Frontier {
        self.record();
        let labels = self.labels.into_curve();
        let complete_loss = labels.points[0].decided_loss;
        Frontier { penalty: self.penalty, complete_loss, labels, rows: self.rows.into_curve() }
    }
}

/// A curve, as it is traced from everything reviewed down to nothing.
struct Axis {
    /// All labels, or all rows.
    total: u64,
    /// How many of them the last step reviewed.
    reviewed: u64,
    /// The sum of each step's loss times its width, in labels or rows.
    area: f64,
    /// From the share 1 downwards.
    points: Vec<FrontierPoint>,
}

impl Axis {
    fn new(total: u64) -> Self {
        Self { total, reviewed: total, area: 0.0, points: Vec::new() }
    }

    fn step_down(&mut self, reviewed: u64, point: FrontierPoint) {
        self.area += point.decided_loss * (self.reviewed - reviewed) as f64;
        self.reviewed = reviewed;
        // In whole numbers, so that a step that falls exactly on a percent counts for it.
        while let Some(percent) = PERCENTS.checked_sub(self.points.len() as u64)
            && reviewed * PERCENTS <= percent * self.total
        {
            self.points.push(FrontierPoint { share: percent as f64 / PERCENTS as f64, ..point });
        }
    }

    fn into_curve(mut self) -> Curve {
        self.points.reverse();
        Curve { points: self.points, area: self.area / self.total as f64 }
    }
}
