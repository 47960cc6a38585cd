//! The benchmark sets that demur can download, and the folder in which it looks for data by name.

mod download;
mod entries;
mod folder;

pub use download::DownloadObserver;
pub use entries::{CatalogueEntry, catalogue};
pub use folder::DataFolder;
