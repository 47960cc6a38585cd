//! Parquet, one row group at a time, through polars' Parquet crate.

mod columns;
mod read;
mod sizes;
mod write;

pub(crate) use read::{Reader, RowGroup};
pub(crate) use write::Writer;
