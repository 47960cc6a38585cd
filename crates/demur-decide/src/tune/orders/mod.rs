//! What is tested, and in which order. The chance of a false certificate stays within the level.
//!
//! Learning the order from a part of the rows buys a single sequence of tests at the whole level, and a limit on applied
//! labels that shrinks the worst row from K failures to a few.

mod attempt;
mod budget;
mod candidates;
mod label_sequence;
mod learned;
mod path;

pub(super) use self::attempt::{Attempt, Extent};
pub(super) use self::learned::attempt;
