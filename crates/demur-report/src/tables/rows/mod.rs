//! The tables. Shares run from 0 to 1, and losses are on their own scale. `None` is an empty cell or an absent column.

pub(crate) mod bootstrap;
pub(crate) mod calibration;
pub(crate) mod credal;
pub(crate) mod diagnosis;
pub(crate) mod effort;
pub(crate) mod frontier;
pub(crate) mod keys;
pub(crate) mod metrics;
pub(crate) mod summary;
