//! The benchmark sets that demur can download, and the folder in which it looks for data by name.

mod banking;
mod entries;
mod folder;

pub use entries::{CatalogueEntry, catalogue};
pub use folder::DataFolder;
