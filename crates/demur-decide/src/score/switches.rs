//! How a penalty yields its outcomes: the costs at which each row's prediction switches.
//!
//! A penalty is c·u(a). So as c rises, a row's prediction switches only at the slopes of the lower convex
//! hull of its points `(u(K − d), risk[d])`.

use std::ops::Range;
use std::sync::Arc;

use super::ledger::Ledger;
use super::outcome::Change;
use super::row::reviewed_loss;
use crate::profile::best_size;
use crate::{RiskProfile, TIE};

/// The efforts of opening a row at which the matched rule is traced, in units of answering all the row's labels.
pub const ROW_EFFORTS: [f64; 9] = [0.0, 0.03125, 0.0625, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0];

/// In [`Switch::rules`], the penalty itself. The bits below it are the matched rule at each of [`ROW_EFFORTS`].
pub(super) const PENALTY: u16 = 1 << ROW_EFFORTS.len();

/// A change, and when it happens.
#[derive(Clone, Copy, Debug)]
pub(super) struct Switch {
    pub(super) cost: f64,
    /// Orders the switches whose costs differ by less than a double can show.
    pub(super) tie_break: f32,
    /// The rules that make it, as bits.
    pub(super) rules: u16,
    pub(super) change: Change,
}

/// A way through each row's predictions, from full review to none.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Route {
    /// A penalty's own predictions.
    Labels(Charge),
    /// The same, if a row with any abstention is checked whole.
    Rows(Charge),
    /// Each row goes from full review to none at its own cost. If all are equal, the line between the two outcomes
    /// leaves whole rows at random.
    WholeRows(Arc<[f64]>),
}

/// A penalty at a cost of 1, by the number of decided labels, and the charge for opening a row that stays fixed.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Charge {
    pub(super) unit: Arc<[f64]>,
    pub(super) open_cost: f64,
}

/// A solved row with its truth.
pub(super) struct ScoredRow<'a> {
    pub(super) index: usize,
    pub(super) profile: &'a RiskProfile,
    pub(super) ledger: &'a Ledger,
    pub(super) truth: &'a [Option<bool>],
    /// [`RiskProfile::tie_break`].
    pub(super) tie_break: f32,
}

/// Collects the switches of one range of costs.
#[derive(Clone, Debug)]
pub(super) struct Switches {
    pub(super) costs: Range<f64>,
    pub(super) list: Vec<Switch>,
}

impl ScoredRow<'_> {
    /// Adds the switch from the best prediction of one size to that of a larger one.
    fn switch(&self, from: usize, to: usize, cost: f64, rules: u16, switches: &mut Switches) {
        if from == to || !switches.costs.contains(&cost) {
            return;
        }
        let (loss, closes) = (&self.profile.loss, to == self.truth.len());
        let (before, loss_before) = self.ledger.score(loss, self.profile, from);
        let (after, loss_after) = self.ledger.score(loss, self.profile, to);
        let (row, tie_break) = (self.index as u32, if closes { self.tie_break } else { 0.0 });
        let mut add = |change| switches.list.push(Switch { cost, tie_break, rules, change });
        add(Change {
            row,
            decided: (to - from) as i32,
            known_decided: before.abstained() as i32 - after.abstained() as i32,
            closes: closes.into(),
            decided_loss: loss_after - loss_before,
            reviewed_loss: reviewed_loss(loss, after, loss_after) - reviewed_loss(loss, before, loss_before),
            ..Change::default()
        });
        if loss.is_rank() || rules & PENALTY == 0 {
            return;
        }
        for (label, before, after) in self.profile.changes(from, to) {
            if let Some(change) = Change::of_label(row, label, before, after, self.truth[label]) {
                add(change);
            }
        }
    }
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
    /// Adds a row's switches along a route. `with_matched` is for SEP: the matched rule c·(a + h·[a > 0]) makes the
    /// same switches as SEP does, until it closes the row.
    pub(super) fn trace(&mut self, route: &Route, with_matched: bool, row: &ScoredRow, out: &mut Switches) {
        let labels = row.truth.len();
        let charge = match route {
            Route::Labels(charge) | Route::Rows(charge) => charge,
            Route::WholeRows(costs) => {
                return ScoredRow { tie_break: 0.0, ..*row }.switch(
                    0,
                    labels,
                    costs[row.index],
                    PENALTY,
                    out,
                );
            }
        };
        self.risks.resize(labels + 1, 0.0);
        row.profile.write_risks_with_open_cost(charge.open_cost, &mut self.risks);
        if let Route::Rows(_) = route {
            let cost = (0..labels)
                .map(|decided| self.closing_cost_from(decided, &charge.unit, 0.0))
                .fold(0.0, f64::max);
            return row.switch(0, labels, cost, PENALTY, out);
        }
        self.fill(&charge.unit);

        // For each effort, how many of the corners the matched rule goes through before it closes the row.
        let mut shared = [0; ROW_EFFORTS.len()];
        let mut last_open = self.corners.len() - 1;
        for (bit, effort) in ROW_EFFORTS.iter().enumerate().filter(|_| with_matched) {
            // Along the hull, the cost of closing from a corner has one peak, which a higher effort moves back.
            let cost_from = |at: usize| {
                self.closing_cost_from(self.corners[at].decided, &charge.unit, effort * labels as f64)
            };
            while last_open > 0 && cost_from(last_open - 1) >= cost_from(last_open) {
                last_open -= 1;
            }
            let cost = cost_from(last_open);
            shared[bit] = self.corners.partition_point(|corner| corner.cost < cost);
            let from = self.corners[..shared[bit]].last().map_or(0, |corner| corner.decided);
            row.switch(from, labels, cost, 1 << bit, out);
        }
        let first = self.corners.partition_point(|corner| corner.cost < out.costs.start);
        let mut from = self.corners[..first].last().map_or(0, |corner| corner.decided);
        let end = out.costs.end;
        for (place, corner) in
            self.corners.iter().enumerate().skip(first).take_while(|(_, corner)| corner.cost < end)
        {
            let matched: u16 = (0..shared.len()).map(|bit| u16::from(place < shared[bit]) << bit).sum();
            row.switch(from, corner.decided, corner.cost, PENALTY | matched, out);
            from = corner.decided;
        }
    }

    /// The cost from which deciding every label is as good as this size, if each unit charge is raised by `effort`.
    fn closing_cost_from(&self, decided: usize, unit_charges: &[f64], effort: f64) -> f64 {
        let gain = self.risks[self.risks.len() - 1] - self.risks[decided];
        if gain > TIE { gain / (unit_charges[decided] + effort) } else { 0.0 }
    }

    fn fill(&mut self, unit_charges: &[f64]) {
        let first = best_size(&self.risks, unit_charges, 0.0);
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
