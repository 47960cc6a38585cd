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
    Expanded(Expanded),
    Picked(Arc<Picked>),
}

/// Rows of other cells, in another order.
pub(crate) struct Picked {
    pub(crate) parts: Vec<Cells>,
    /// For each row, its part and its position there.
    pub(crate) rows: Vec<(u32, u32)>,
}

impl Picked {
    fn locate(&self, row: usize) -> (&Cells, usize) {
        let (part, row) = self.rows[row];
        (&self.parts[part as usize], row as usize)
    }

    #[inline(never)]
    fn get<'a>(&'a self, contents: &'a [Content], row: usize, column: usize) -> Cell<'a> {
        let (cells, row) = self.locate(row);
        cells.get(contents, row, column)
    }
}

/// Rows of other cells, in which one column of lists has become a column for each item, label or field.
pub(crate) struct Expanded {
    pub(crate) cells: Arc<Cells>,
    pub(crate) rows: Range<usize>,
    pub(crate) origins: Arc<[Origin]>,
    /// For each of the rows, the scores that it lists, or the fields of its record.
    pub(crate) made: Mixed,
}

/// Where a column of [`Expanded`] cells comes from.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    Column(usize),
    Item { column: usize, item: usize },
    Made { position: usize },
}

impl Expanded {
    #[inline(never)]
    fn get<'a>(&'a self, contents: &'a [Content], row: usize, column: usize) -> Cell<'a> {
        match self.origins[column] {
            Origin::Column(column) => self.cells.get(contents, self.rows.start + row, column),
            Origin::Item { column, item } => match self.cells.get(contents, self.rows.start + row, column) {
                Cell::Vector(items) => Cell::Number(items[item]),
                _ => Cell::Missing,
            },
            Origin::Made { position } => self.made.get(row, position),
        }
    }
}

impl Cells {
    pub(crate) fn rows(&self) -> usize {
        match self {
            Self::Written(written) => written.lines.len(),
            Self::Entries(entries) => entries.lines.len(),
            Self::Typed(_, rows) | Self::Mixed(_, rows) => rows.len(),
            Self::Expanded(expanded) => expanded.rows.len(),
            Self::Picked(picked) => picked.rows.len(),
        }
    }

    #[inline(always)]
    pub(crate) fn get<'a>(&'a self, contents: &'a [Content], row: usize, column: usize) -> Cell<'a> {
        match self {
            Self::Written(written) => written.get(row, column),
            Self::Entries(entries) => entries.get(contents, row, column),
            Self::Typed(group, rows) => group.columns[column].get(rows.start + row),
            Self::Mixed(mixed, rows) => mixed.get(rows.start + row, column),
            Self::Expanded(expanded) => expanded.get(contents, row, column),
            Self::Picked(picked) => picked.get(contents, row, column),
        }
    }

    /// Adds those of the columns in `range` that a row has cells for, increasing. They must all be of one origin.
    pub(crate) fn stored_columns(&self, row: usize, range: Range<usize>, columns: &mut Vec<usize>) {
        let is_wanted = |column: &usize| range.contains(column);
        match self {
            Self::Entries(entries) => {
                columns.extend(entries.stored(row).map(|(column, _)| column).filter(is_wanted))
            }
            Self::Mixed(mixed, rows) => columns.extend(mixed.columns(rows.start + row).filter(is_wanted)),
            Self::Expanded(expanded) => match expanded.origins[range.start] {
                Origin::Made { position } => {
                    let made = expanded.made.columns(row).filter_map(|made| made.checked_sub(position));
                    columns.extend(made.map(|offset| range.start + offset).filter(is_wanted));
                }
                Origin::Column(first) => {
                    let before = columns.len();
                    expanded.cells.stored_columns(
                        expanded.rows.start + row,
                        first..first + range.len(),
                        columns,
                    );
                    columns[before..].iter_mut().for_each(|column| *column = *column - first + range.start);
                }
                Origin::Item { .. } => columns.extend(range),
            },
            Self::Written(_) | Self::Typed(..) | Self::Picked(_) => columns.extend(range),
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
                Some(&row) if mixed.counts_rows => Place::row(path, row),
                Some(&line) => Place::line(path, line),
                None => Place::row(path, (rows.start + row) as u64 + 1),
            },
            Self::Expanded(expanded) => expanded.cells.place(path, expanded.rows.start + row),
            Self::Picked(picked) => {
                let (cells, row) = picked.locate(row);
                cells.place(path, row)
            }
        }
    }
}
