//! Parquet, one row group at a time, through polars' Parquet crate.

mod columns;
mod fields;
mod folder;
mod pages;
mod pandas;
mod part;
mod source;

pub(crate) use folder::has_parts;
pub(crate) use source::{open, open_folder};
