//! The review loop: deciding, the sheet for a reviewer, merging the answers, scoring, and checking a policy.

mod batch;
mod check;
mod decide;
mod decisions;
mod evaluate;
mod frontiers;
mod merge;
mod monitor;
mod outputs;
mod sets;
mod sheet;
mod writer;

pub use check::{CheckOptions, Checked, Status, TargetCheck, check};
pub use decide::{decide, decide_as, decide_to};
pub use decisions::{Decisions, Summary};
pub use evaluate::{Evaluated, evaluate};
pub use frontiers::{Frontiers, frontiers, frontiers_of_sets};
pub use merge::{DecidedBy, MergeCounts, MergeOptions, Merged, merge};
pub use outputs::Outputs;
pub use sets::decide_sets;
pub(crate) use sets::takes_dependence;
pub use sheet::{ReviewSheet, SheetCounts};
pub(crate) use writer::DecisionWriter;
