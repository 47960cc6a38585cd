//! The one table reader and the one table writer.
//!
//! Each of the `formats` is a `source::BatchSource`, which fills one of the few layouts in `cells`. A `Batch` is
//! those cells with the table's `schema`. Nothing above the reader knows how a format is parsed.

mod batch;
pub(crate) mod cell;
pub(crate) mod cells;
mod decimal;
mod expand;
pub(crate) mod format;
mod formats;
mod listed;
mod long;
mod memory;
mod nested;
mod options;
mod reader;
mod reopen;
pub(crate) mod schema;
pub(crate) mod score_lists;
mod source;
mod sparse;
pub(crate) mod spelling;
pub(crate) mod write;

pub use batch::Batch;
pub use format::Format;
pub(crate) use formats::{ALWAYS_COLUMNS, has_parts};
pub use memory::{MemoryColumn, MemoryTable, TableSource, TextKind};
pub use options::{Decimal, Delimiter, Dialect, Long, TableOptions};
pub use reader::TableReader;
pub use sparse::ListedColumns;
pub use write::{ColumnType, Rows, TableWriter};
