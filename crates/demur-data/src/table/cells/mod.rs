//! The layouts in which a batch holds its rows. Each format fills the one that costs it least.

mod entries;
pub(crate) mod records;
mod typed;
mod written;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

pub(crate) use entries::{Entries, omitted};
pub(crate) use typed::{Column, RowGroup, Values};
pub(crate) use written::Written;

use super::cell::Cell;
use super::schema::Content;
use crate::Place;

pub(crate) enum Cells {
    Written(Written),
    Entries(Entries),
    /// These rows of a group.
    Typed(Arc<RowGroup>, Range<usize>),
}

impl Cells {
    pub(crate) fn rows(&self) -> usize {
        match self {
            Self::Written(written) => written.lines.len(),
            Self::Entries(entries) => entries.lines.len(),
            Self::Typed(_, rows) => rows.len(),
        }
    }

    #[inline]
    pub(crate) fn get<'a>(&'a self, contents: &'a [Content], row: usize, column: usize) -> Cell<'a> {
        match self {
            Self::Written(written) => written.get(row, column),
            Self::Entries(entries) => entries.get(contents, row, column),
            Self::Typed(group, rows) => group.columns[column].get(rows.start + row),
        }
    }

    /// Where a row is in the file at `path`.
    pub(crate) fn place(&self, path: &Path, row: usize) -> Place {
        match self {
            Self::Written(written) => Place::line(path, written.lines[row]),
            Self::Entries(entries) => Place::line(path, entries.lines[row]),
            Self::Typed(group, rows) => Place::row(path, group.rows_before + (rows.start + row) as u64 + 1),
        }
    }
}
