//! Tables on their way out.

mod digits;
pub(crate) mod output;
mod parquet;
mod rows;
mod workbook;
pub(crate) mod writer;

pub use rows::{ColumnType, Rows};
pub use writer::TableWriter;
