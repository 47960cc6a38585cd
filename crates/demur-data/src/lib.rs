//! Multi-label data sets and tables, read as people really have them.
//!
//! - A [`Dataset`] is features, labels and identifiers in memory. It is loaded from a file of any [`Format`], with
//!   [`DataOptions`] for what the file does not say, and saved in any. A [`DataFolder`] finds one by name, and
//!   downloads those of the [`catalogue`]. [`Synthetic`] makes one up.
//! - [`Truth`] reads a file's labels alone, and a [`FeatureReader`] streams the features that a model needs.
//! - All of them read through a [`TableReader`], which streams a file of any format in
//!   [`Batch`]es, within the [`limits`]. A [`TableWriter`] streams [`Rows`] out.
//! - [`AtomicFile`] and [`write_atomic`] write files that appear whole or not at all.
//!
//! Nothing here prints. An [`Error`] says what is wrong, where, and how to fix it. What stops nothing is in
//! `warnings`.

mod arff;
mod catalogue;
mod categories;
mod dataset;
mod encoding;
mod error;
pub mod files;
mod input;
mod json;
pub mod limits;
mod live;
mod memory;
mod names;
mod panics;
mod serde_text;
mod synthetic;
mod table;
mod text;
mod tickets;

pub use catalogue::{CatalogueEntry, DataFolder, catalogue};
pub use dataset::{
    DataOptions, Dataset, FeatureBatch, FeatureReader, Identifiers, LabelChoice, LabelSummary, LabelValues,
    ListSeparator, SaveOptions, Summary, Truth, TruthMatrix,
};
pub use dataset::{Declared, badly_split};
pub use encoding::Encoding;
pub use error::{Error, Place};
pub use files::{AtomicFile, write_atomic};
pub use memory::{Growth, available_memory, reserve};
pub use names::{NameIndex, composed, simplified, sorted_names};
pub use panics::is_catching_panics;
pub use synthetic::Synthetic;
pub use table::{
    Batch, ColumnType, Decimal, Delimiter, Dialect, Format, ListedColumns, Long, MemoryColumn, MemoryTable,
    Rows, TableOptions, TableReader, TableSource, TableWriter, TextKind,
};
pub use text::{Texts, read_text};
pub use tickets::write_synthetic_tickets;
