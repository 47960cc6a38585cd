//! The layouts in which a batch holds its rows. Each format fills the one that costs it least.

mod entries;
mod mixed;
pub(crate) mod records;
mod typed;
mod written;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

pub(crate) use entries::{Entries, omitted};
pub(crate) use mixed::{Mixed, Stored};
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
    Mixed(Arc<Mixed>, Range<usize>),
    /// Other cells, with one column of vectors spread over a column for each item.
    Spread(Arc<Cells>, Spreading),
}

#[derive(Clone, Copy)]
pub(crate) struct Spreading {
    /// The column of vectors, which is also where their first items go.
    pub(crate) column: usize,
    pub(crate) length: usize,
}

impl Spreading {
    /// The columns that a column becomes.
    pub(crate) fn after(self, column: usize) -> Range<usize> {
        let start = |column: usize| if column <= self.column { column } else { column + self.length - 1 };
        start(column)..start(column + 1)
    }

    /// The column that a column comes from.
    pub(crate) fn before(self, column: usize) -> usize {
        if column <= self.column { column } else { (column + 1).saturating_sub(self.length).max(self.column) }
    }

    #[inline(never)]
    fn get<'a>(self, cells: &'a Cells, contents: &'a [Content], row: usize, column: usize) -> Cell<'a> {
        let source = self.before(column);
        match cells.get(contents, row, source) {
            Cell::Vector(items) if source == self.column => Cell::Number(items[column - source]),
            cell => cell,
        }
    }
}

impl Cells {
    pub(crate) fn rows(&self) -> usize {
        match self {
            Self::Written(written) => written.lines.len(),
            Self::Entries(entries) => entries.lines.len(),
            Self::Typed(_, rows) | Self::Mixed(_, rows) => rows.len(),
            Self::Spread(cells, _) => cells.rows(),
        }
    }

    #[inline(always)]
    pub(crate) fn get<'a>(&'a self, contents: &'a [Content], row: usize, column: usize) -> Cell<'a> {
        match self {
            Self::Written(written) => written.get(row, column),
            Self::Entries(entries) => entries.get(contents, row, column),
            Self::Typed(group, rows) => group.columns[column].get(rows.start + row),
            Self::Mixed(mixed, rows) => mixed.get(rows.start + row, column),
            Self::Spread(cells, spreading) => spreading.get(cells, contents, row, column),
        }
    }

    /// Where a row is in the file at `path`.
    pub(crate) fn place(&self, path: &Path, row: usize) -> Place {
        match self {
            Self::Written(written) => Place::line(path, written.lines[row]),
            Self::Entries(entries) => Place::line(path, entries.lines[row]),
            Self::Typed(group, rows) => {
                Place::row(&group.path, group.rows_before + (rows.start + row) as u64 + 1)
            }
            Self::Mixed(mixed, rows) => match mixed.lines.get(rows.start + row) {
                Some(&line) => Place::line(path, line),
                None => Place::row(path, (rows.start + row) as u64 + 1),
            },
            Self::Spread(cells, _) => cells.place(path, row),
        }
    }
}
