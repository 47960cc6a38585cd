//! Budgets alone, which need no test: the lowest cost that keeps to them, to six digits.

use super::attempt::Attempt;
use crate::loss::LabelErrorCosts;
use crate::tune::decimals::significant;
use crate::tune::family::Family;
use crate::tune::held_out::HeldOut;

use crate::tune::walk::points;
use crate::{Error, Safeguards, Target};

/// Each round of the search tries this many costs between two of the last.
const STEPS: u32 = 2_000;
/// The lowest cost above 0 that is tried is this many powers of ten below the family's.
const DECADES: i32 = 16;

/// Abstention never rises with the cost, so each round narrows the search.
pub(super) fn attempt(held_out: &HeldOut<'_>, budgets: &[Target]) -> Result<Attempt, Error> {
    let safeguards = Safeguards { max_applied: held_out.tuner.max_applied, thresholds: Vec::new() };
    let family =
        Family { safeguards, ..Family::new(held_out, LabelErrorCosts::UNIT, held_out.row_efforts[0]) };
    let lower = (1..=DECADES).rev().map(|decades| significant(family.costs[0] / 10_f64.powi(decades), 1));
    let mut tried =
        points(held_out, &family, [0.0].into_iter().chain(lower).chain(family.costs.clone()).collect())?;
    let complete = tried[tried.len() - 1];
    let point = loop {
        // A limit on applied labels may leave too much at any cost.
        let Some(at) = tried.iter().position(|point| point.is_within(budgets)) else { break complete };
        let (low, high) = (tried[at.saturating_sub(1)].cost, tried[at].cost);
        let cost = |step: u32| significant(low + (high - low) * f64::from(step) / f64::from(STEPS), 6);
        let mut costs: Vec<f64> = (0..=STEPS).map(cost).collect();
        costs.dedup();
        if low == 0.0 || costs.len() <= 2 {
            break tried[at];
        }
        tried = points(held_out, &family, costs)?;
    };
    Ok(Attempt { hindsight: Some(complete), ..Attempt::new(family, point) })
}
