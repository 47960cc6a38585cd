//! How a penalty yields its outcomes: the costs at which each row's prediction switches.
//!
//! A penalty is c·u(a). So as c rises, a row's prediction switches only at the slopes of the lower convex
//! hull of its points `(u(K − d), risk[d])`.

use std::sync::Arc;

use super::ledger::ScoredRow;
use super::switches::{OWN_RULE, ROW_EFFORTS, Switches};
use crate::TIE;
use crate::lanes::greater;
use crate::profile::best_size;

/// A way through each row's predictions, from full review to none.
#[derive(PartialEq)]
pub(super) enum Route {
    /// A penalty's own predictions.
    Labels(Charge),
    /// The same, if a row with any abstention is checked whole.
    Rows(Charge),
    /// Each row goes from full review to none at its own cost.
    WholeRows(Arc<[f64]>),
}

/// A penalty at a cost of 1, by the number of decided labels, and the charge for opening a row that stays fixed.
#[derive(Clone, PartialEq)]
pub(super) struct Charge {
    pub(super) unit: Arc<[f64]>,
    pub(super) open_cost: f64,
}

/// Working memory for one row's hull.
#[derive(Clone, Default)]
pub(super) struct Hull {
    risks: Vec<f64>,
    corners: Vec<Corner>,
}

/// A size that is the best from some cost on.
#[derive(Clone, Copy)]
struct Corner {
    decided: usize,
    cost: f64,
}

impl Hull {
    /// Adds a row's switches along a route. `with_matched` is for SEP: the matched rule c·(a + h·[a > 0]) makes the
    /// same switches as SEP does, until it closes the row.
    pub(super) fn trace(&mut self, route: &Route, with_matched: bool, row: &ScoredRow, out: &mut Switches) {
        let labels = row.truth.len();
        let Charge { unit, open_cost } = match route {
            Route::Labels(charge) | Route::Rows(charge) => charge,
            Route::WholeRows(costs) => {
                let row = ScoredRow { tie_break: 0.0, ..*row };
                return row.switch(0, labels, costs[row.index], OWN_RULE, out);
            }
        };
        self.risks.resize(labels + 1, 0.0);
        row.profile.write_risks_with_open_cost(*open_cost, &mut self.risks);
        if let Route::Rows(_) = route {
            let cost =
                (0..labels).map(|decided| self.closing_cost(decided, unit[decided])).fold(0.0, greater);
            return row.switch(0, labels, cost, OWN_RULE, out);
        }
        self.fill(unit);

        // For each effort, how many of the corners the matched rule goes through before it closes the row.
        let mut shared = [0; ROW_EFFORTS.len()];
        let mut last_open = self.corners.len() - 1;
        for (bit, effort) in ROW_EFFORTS.iter().enumerate().filter(|_| with_matched) {
            // Along the hull, the cost of closing from a corner has one peak, which a higher effort moves back.
            let cost_from = |at: usize| {
                let decided = self.corners[at].decided;
                self.closing_cost(decided, unit[decided] + effort * labels as f64)
            };
            while last_open > 0 && cost_from(last_open - 1) >= cost_from(last_open) {
                last_open -= 1;
            }
            let cost = cost_from(last_open);
            shared[bit] = self.corners.partition_point(|corner| corner.cost < cost);
            row.switch(self.size_before(shared[bit]), labels, cost, 1 << bit, out);
        }
        let [first, end] =
            [out.costs.start, out.costs.end].map(|cost| self.corners.partition_point(|it| it.cost < cost));
        let mut open_efforts = shared.len();
        for place in first..end {
            while open_efforts > 0 && shared[open_efforts - 1] <= place {
                open_efforts -= 1;
            }
            let Corner { decided, cost } = self.corners[place];
            row.switch(self.size_before(place), decided, cost, OWN_RULE | ((1 << open_efforts) - 1), out);
        }
    }

    fn size_before(&self, corner: usize) -> usize {
        self.corners[..corner].last().map_or(0, |corner| corner.decided)
    }

    /// The cost from which deciding every label is as good as this size, which has this charge at a cost of 1.
    fn closing_cost(&self, decided: usize, unit_charge: f64) -> f64 {
        let gain = self.risks[self.risks.len() - 1] - self.risks[decided];
        if gain > TIE { gain / unit_charge } else { 0.0 }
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
