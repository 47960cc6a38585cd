//! Parquet, one row group at a time, through polars' Parquet crate.

mod columns;
mod read;
mod sizes;

pub(super) use read::open;
