//! Features and labels, out of any table.
//!
//! A `layout` says what each column is, `extract` takes that out of one batch, and `collect` joins the batches.

mod block;
mod checksum;
mod collect;
mod export;
mod extract;
mod layout;
mod lists;
mod load;
mod options;
mod set;
mod stream;
mod summary;
mod truth;
mod warnings;

pub use options::{DataOptions, LabelChoice};
pub use set::{Dataset, Identifiers};
pub use stream::{FeatureBatch, FeatureReader};
pub use summary::{LabelSummary, Summary};
pub use truth::Truth;
