//! Parquet, a few thousand rows at a time, through the column readers of Apache's `parquet` crate.
//!
//! A column's `pages` are decoded into `values` and levels, of which `columns` makes cells.

mod columns;
mod fields;
mod folder;
mod footer;
mod layout;
mod notes;
mod pages;
mod part;
mod source;
mod values;

pub(crate) use folder::has_parts;
pub(crate) use source::{open, open_folder};

/// Why a file cannot be decoded.
type Fault = Box<dyn std::error::Error + Send + Sync>;
