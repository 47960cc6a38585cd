//! Lining up two tables that speak of the same rows and labels.
//!
//! There is one rule: nothing is dropped, joined by position or left unmatched in silence. What is certainly a
//! slip is an error, and what may be meant is a warning.

mod labels;
mod rows;

pub(crate) use labels::Pairing;
pub use rows::{RowMatcher, Side};
pub(crate) use rows::{id_value, is_index};
