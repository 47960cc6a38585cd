//! Exact frontiers: all rows' switches in order of cost give every outcome of a penalty, with no grid.

use serde::Serialize;

use super::area::{AreaBuilder, ReviewArea};
use super::curve::{Curve, CurveBuilder};
use super::hull::Route;
use super::switches::{OWN_RULE, ROW_EFFORTS, Switch, Switches};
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
    /// The area under the loss after review, for one of the [`ROW_EFFORTS`].
    pub fn by_effort(&self, row_effort: f64) -> &ReviewArea {
        let own = self.reordered.iter().find(|(effort, _)| *effort == row_effort);
        own.map_or(&self.labels.by_effort, |(_, area)| area)
    }
}

/// Builds one curve from passes over the rows. Each pass takes in the switches of one range of costs, which
/// narrows whenever they are too many to keep.
pub(super) struct Tracer<'a> {
    pub(super) route: Route,
    pub(super) curve: CurveBuilder<'a>,
    /// The matched rules' areas, if they are traced along with this route.
    pub(super) matched: Option<AreaBuilder<'a, { ROW_EFFORTS.len() }>>,
    pub(super) switches: Switches,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(route: Route, curve: CurveBuilder<'a>) -> Self {
        Self { route, curve, matched: None, switches: Switches::new(0.0..f64::INFINITY) }
    }

    /// Takes in further rows' switches, and keeps all within `max_bytes` by leaving the highest costs to a later pass.
    pub(super) fn add(&mut self, traced: Switches, max_bytes: usize) {
        self.switches.append(traced);
        let Switches { costs, list, .. } = &self.switches;
        // The lowest cost must stay with all that tie with it, or no pass would get further.
        let least_end = (costs.start + 2.0 * SAME_COST).next_up();
        if self.switches.bytes() > max_bytes && costs.end > least_end && !list.is_empty() {
            let mut all: Vec<f64> = list.iter().map(|switch| switch.cost).collect();
            let end = all.select_nth_unstable_by(list.len() * 3 / 4, f64::total_cmp).1.max(least_end);
            self.switches.keep_within(costs.start..end);
        }
    }

    #[inline(always)]
    pub(super) fn end_pass(&mut self) {
        self.switches.sort();
        let (mut list, end) = (std::mem::take(&mut self.switches.list), self.switches.costs.end);
        let mut rest = &mut list[..];
        // Switches that may be tied with those of the next pass wait for them.
        while let Some(limit) = rest.first().map(|first| first.cost + SAME_COST)
            && limit < end
        {
            let count = 1 + rest[1..].iter().take_while(|switch| switch.cost <= limit).count();
            let (tied, later) = rest.split_at_mut(count);
            rest = later;
            // Most switches are tied with no other, and `join` is far quicker where it is compiled for just one.
            if let [only] = tied {
                self.join(only.cost, &[*only]);
                continue;
            }
            let cost = tied[count - 1].cost;
            let tie_break = |all: &Switches, switch: &Switch| all.effect(switch).tie_break;
            tied.sort_by(|a, b| tie_break(&self.switches, a).total_cmp(&tie_break(&self.switches, b)));
            let outcomes = tied.chunk_by(|a, b| tie_break(&self.switches, a) == tie_break(&self.switches, b));
            for outcome in outcomes.collect::<Vec<_>>() {
                self.join(cost, outcome);
            }
        }
        self.switches.list = rest.to_vec();
        self.switches.keep_within(end..f64::INFINITY);
    }

    #[inline(always)]
    fn join(&mut self, cost: f64, outcome: &[Switch]) {
        if outcome.iter().any(|switch| switch.rules & OWN_RULE != 0) {
            self.curve.join(cost, outcome, &self.switches);
        }
        if let Some(matched) = &mut self.matched {
            matched.join(outcome, &self.switches);
        }
    }
}
