//! Multi-label data sets and tables, read as people really have them.
//!
//! - [`TableReader`] streams CSV, TSV, Parquet, ARFF and LIBSVM files in [`Batch`]es, and everything else
//!   here reads through it. [`TableWriter`] streams [`Rows`] out. A [`Frame`] is a small table in memory.
//! - [`AtomicFile`] and [`write_atomic`] write files that appear whole or not at all.

mod catalogue;
mod dataset;
mod error;
mod files;
mod frame;
mod input;
pub mod limits;
mod synthetic;
mod table;
mod text;

pub use catalogue::{CatalogueEntry, DataFolder, DownloadObserver, catalogue};
pub use dataset::{
    DataOptions, Dataset, FeatureBatch, FeatureReader, Identifiers, LabelChoice, LabelSummary, Summary, Truth,
};
pub use error::{Error, Place, quote, some_of};
pub use files::{AtomicFile, TEMPORARY_PREFIX, safe_file_name, sha256_hex, write_atomic};
pub use frame::{Frame, Statistic, Values};
pub use synthetic::Synthetic;
pub use table::{
    Batch, ColumnType, Decimal, Delimiter, Format, Rows, TableOptions, TableReader, TableWriter,
};
pub use text::{Texts, read_text};
