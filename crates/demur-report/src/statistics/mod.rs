//! Effects with their intervals, and ranks.

mod estimate;
mod ranks;
mod sample;

pub(crate) use self::estimate::{Estimate, LEVEL, TIE, mean};
pub(crate) use self::ranks::{Friedman, friedman, mean_ranks, spearman, trend};
pub(crate) use self::sample::Sample;
