//! Reading tables of probabilities, predictions and true labels, and lining up their rows and labels.
//!
//! Nothing is dropped, joined by position or left unmatched in silence. What is certainly a slip is an error, and
//! what may be meant is a warning. Where a guarantee is made or checked, doubt is an error too.

pub(crate) mod align;
pub(crate) mod answer_lists;
pub(crate) mod attached;
pub(crate) mod columns;
pub(crate) mod groups;
pub(crate) mod held_out;
pub(crate) mod input;
mod keys;
mod labels;
mod look;
pub(crate) mod names;
pub(crate) mod options;
pub(crate) mod own_columns;
pub(crate) mod predictions;
pub(crate) mod probabilities;
pub(crate) mod provenance;
pub(crate) mod read;
mod row_index;
mod rows;
mod truth;
mod truth_file;
mod truth_roles;

pub(crate) use columns::IdColumn;
pub use input::{Array, Input};
pub(crate) use keys::id_value;
pub(crate) use labels::Pairing;
pub use options::{AbsentRows, ReadOptions, Scale};
pub use predictions::PredictionSource;
pub(crate) use row_index::RowIndex;
pub(crate) use rows::{RowMatcher, Side};
pub use truth::TruthSource;
