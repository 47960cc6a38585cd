//! What an experiment writes and a report reads: the rows of the result tables, and `run.json`.
//!
//! Each table is one type of row, whose fields are its columns, in order. Shares run from 0 to 1, and losses are on
//! their own scale. `None` is an empty cell or an absent column. Rows serialise flat, with the columns' names as keys.
#![expect(missing_docs, reason = "a field is described only where its name leaves a doubt")]

mod columns;
mod file;
mod mean;
mod names;
mod record;
mod row;
mod rows {
    pub(super) mod frontiers;
    pub(super) mod keys;
    pub(super) mod probabilities;
    pub(super) mod scores;
}

pub use columns::Table;
pub(crate) use file::read_each;
pub use file::{read, write};
pub use mean::mean_over_folds;
pub use names::*;
pub use record::*;
pub use rows::{frontiers::*, keys::*, probabilities::*, scores::*};
