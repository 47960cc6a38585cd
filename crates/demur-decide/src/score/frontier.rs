//! Exact frontiers: all rows' switches in order of cost give every outcome of a penalty, with no grid.

use std::iter::once;

use serde::Serialize;

use super::area::ReviewArea;
use super::curve::{Curve, CurveBuilder};
use super::switches::{Hull, PENALTY, Route, ScoredRow, Switch, Switches};
use crate::{PenaltyKind, TIE};

/// Switches whose costs are this close happen together. Totals tie within [`TIE`], and one more abstention adds at
/// least c/4 to PAR.
const SAME_COST: f64 = 4.0 * TIE;

/// What one penalty can achieve on some rows, over all its costs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Frontier {
    /// The penalty.
    pub penalty: PenaltyKind,
    /// The loss with nothing left for review. Leaving whole rows at random gives half of it as the area.
    pub complete_loss: f64,
    /// For a reviewer who answers what is asked, against the share of labels left for review.
    pub labels: Curve,
    /// For one who checks every opened row whole, against the share of rows. An opened row has loss 0.
    pub rows: Curve,
}

/// What any rule achieves on some rows, over all its levels of review.
#[derive(Clone, Debug, PartialEq)]
pub struct Curves {
    /// As [`Frontier::labels`].
    pub labels: Curve,
    /// As [`Frontier::rows`].
    pub rows: Curve,
    /// The efforts that put the levels in another order than the labels left do, each with its own area.
    pub(super) reordered: Vec<(f64, ReviewArea)>,
}

impl Curves {
    /// The area under the loss after review, for one of the [`ROW_EFFORTS`](crate::ROW_EFFORTS).
    pub fn by_effort(&self, row_effort: f64) -> &ReviewArea {
        let own = self.reordered.iter().find(|(effort, _)| *effort == row_effort);
        own.map_or(&self.labels.by_effort, |(_, area)| area)
    }
}

/// Builds one curve from passes over the rows. Each pass takes in the switches of one range of costs, which
/// narrows whenever they are too many to keep.
pub(super) struct Tracer {
    pub(super) route: Route,
    pub(super) curve: CurveBuilder,
    /// The matched rule's area at each effort, if it is traced along with this route.
    pub(super) matched: Vec<ReviewArea>,
    switches: Switches,
    capacity: usize,
}

impl Tracer {
    pub(super) fn new(route: Route, curve: CurveBuilder, capacity: usize) -> Self {
        let switches = Switches { costs: 0.0..f64::INFINITY, list: Vec::new() };
        Self { route, curve, matched: Vec::new(), switches, capacity }
    }

    pub(super) fn is_done(&self) -> bool {
        self.switches.costs.is_empty()
    }

    /// An empty list for the present range of costs.
    pub(super) fn blank(&self) -> Switches {
        Switches { costs: self.switches.costs.clone(), list: Vec::new() }
    }

    pub(super) fn trace_row(&self, row: &ScoredRow, hull: &mut Hull, switches: &mut Switches) {
        if !self.is_done() {
            hull.trace(&self.route, !self.matched.is_empty(), row, switches);
        }
    }

    pub(super) fn add(&mut self, traced: Switches) {
        let Switches { costs, list } = &mut self.switches;
        // The range may have narrowed since these rows were traced.
        list.extend(traced.list.into_iter().filter(|switch| switch.cost < costs.end));
        if list.len() > self.capacity {
            // The highest costs wait for a later pass. The lowest must stay with all that tie with them, or
            // no pass would get further.
            let (_, first_left_out, _) = list.select_nth_unstable_by_key(self.capacity * 3 / 4, sort_key);
            costs.end = first_left_out.cost.max((costs.start + 2.0 * SAME_COST).next_up());
            list.retain(|switch| switch.cost < costs.end);
        }
    }

    pub(super) fn end_pass(&mut self) {
        let (mut switches, end) = (std::mem::take(&mut self.switches.list), self.switches.costs.end);
        switches.sort_unstable_by_key(sort_key);
        let mut rest = &mut switches[..];
        // Switches that may be tied with those of the next pass wait for them.
        while let Some(limit) = rest.first().map(|first| first.cost + SAME_COST)
            && limit < end
        {
            // Most switches are tied with no other, and there are millions.
            if let [first, second, ..] = rest
                && second.cost > limit
            {
                self.join_one(first);
                rest = &mut rest[1..];
                continue;
            }
            let count = rest.iter().take_while(|switch| switch.cost <= limit).count();
            let (tied, later) = rest.split_at_mut(count);
            let cost = tied[count - 1].cost;
            tied.sort_unstable_by(|a, b| {
                a.tie_break.total_cmp(&b.tie_break).then_with(|| place(a).cmp(&place(b)))
            });
            tied.chunk_by(|a, b| a.tie_break == b.tie_break).for_each(|outcome| self.join(cost, outcome));
            rest = later;
        }
        self.switches = Switches { costs: end..f64::INFINITY, list: rest.to_vec() };
    }

    /// As [`Self::join`], but quicker.
    fn join_one(&mut self, switch: &Switch) {
        if switch.rules & PENALTY != 0 {
            self.curve.join(switch.cost, once(&switch.change));
        }
        for (bit, area) in self.matched.iter_mut().enumerate() {
            if switch.rules & (1 << bit) != 0 {
                area.join(once(&switch.change));
            }
        }
    }

    fn join(&mut self, cost: f64, switches: &[Switch]) {
        let changes = |rule: u16| switches.iter().filter(move |it| it.rules & rule != 0).map(|it| &it.change);
        let rules = switches.iter().fold(0, |rules, switch| rules | switch.rules);
        if rules & PENALTY != 0 {
            self.curve.join(cost, changes(PENALTY));
        }
        for (bit, area) in self.matched.iter_mut().enumerate().filter(|(bit, _)| rules & (1 << bit) != 0) {
            area.join(changes(1 << bit));
        }
    }
}

/// Costs are not negative, so their bits are in the same order.
fn sort_key(switch: &Switch) -> u64 {
    switch.cost.to_bits()
}

/// Fixes the order among tied switches, so that the last digits of their sums do not depend on the passes.
fn place(switch: &Switch) -> impl Ord {
    let change = &switch.change;
    (change.row, sort_key(switch), switch.rules, change.decided, change.label)
}
