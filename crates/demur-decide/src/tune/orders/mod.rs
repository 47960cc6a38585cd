//! The orders in which candidates are tested. Each keeps the chance of a false certificate within the level.
//!
//! Candidates that are fixed beforehand must allow for any model and any row. Learning them from a part of the rows
//! buys a single sequence of tests at the whole level, and a limit on applied labels that shrinks the worst row from K
//! failures to a few.

mod attempt;
mod budget;
mod fixed_grids;
mod learned_cost;
mod sequence;
mod thresholds;

pub(super) use self::attempt::{Attempt, Order};
use super::held_out::HeldOut;
use super::target::Target;
use crate::{Cost, Loss, PenaltyKind};

/// The order that suits these rows and guarantees.
pub(super) fn choose<'a>(held_out: &'a HeldOut<'a>, guarantees: &[Target]) -> Box<dyn Order + 'a> {
    let tuner = held_out.tuner;
    let is_label_by_label =
        tuner.loss == Loss::HAMMING && tuner.penalty == PenaltyKind::Sep && tuner.open_cost == Cost::ZERO;
    let has_only_floors = !guarantees.is_empty() && guarantees.iter().all(|target| target.is_floor());
    match held_out.partition.learning() {
        [] if guarantees.is_empty() => Box::new(budget::LowestCost(held_out)),
        [] => Box::new(fixed_grids::FixedGrids::new(held_out)),
        _ if is_label_by_label && has_only_floors => Box::new(thresholds::OwnThresholds(held_out)),
        _ => Box::new(learned_cost::LearnedCost::new(held_out)),
    }
}
