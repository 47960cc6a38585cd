//! Features and labels, out of any table.
//!
//! `roles` decides what each column is, a `layout` says so by name, `extract` takes that out of one batch, and
//! `collect` joins the batches.

mod block;
mod checksum;
mod collect;
mod declared;
mod export;
mod extract;
mod free_text;
mod label_values;
mod layout;
mod list_syntax;
mod lists;
mod load;
mod options;
mod prepare;
mod roles;
mod separators;
mod set;
mod stream;
mod summary;
mod truth;
mod warnings;

pub use declared::Declared;
pub use export::SaveOptions;
pub use label_values::LabelValues;
pub use list_syntax::ListSeparator;
pub use options::{DataOptions, LabelChoice};
pub use separators::badly_split;
pub use set::{Dataset, Identifiers, Truth, TruthMatrix};
pub use stream::{FeatureBatch, FeatureReader};
pub use summary::{LabelSummary, Summary};
