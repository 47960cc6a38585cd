//! The layouts in which a batch holds its rows. Each format fills the one that costs it least.

mod entries;
mod mixed;
mod reading;
mod typed;
mod written;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

pub(crate) use entries::{Entries, omitted};
pub(crate) use mixed::{Mixed, Stored};
pub(crate) use typed::{Column, RowGroup, Values};
pub(crate) use written::{Span, Token, Written};

use self::reading::{AsLabel, AsNumber, Reading};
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

impl From<Mixed> for Cells {
    fn from(mixed: Mixed) -> Self {
        let rows = 0..mixed.rows();
        Self::Mixed(mixed.into(), rows)
    }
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

    /// These columns as numbers, row by row, with NaN for each cell that is missing or takes a closer look.
    pub(crate) fn plain_numbers(&self, contents: &[Content], columns: &[usize]) -> Vec<f64> {
        match self {
            Self::Written(written) => written.plain_numbers(columns),
            _ => self.gather::<AsNumber>(contents, columns),
        }
    }

    /// These columns as labels' values, row by row, with `None` for each cell that takes a closer look.
    pub(super) fn plain_labels(&self, contents: &[Content], columns: &[usize]) -> Vec<Option<Option<bool>>> {
        match self {
            Self::Written(written) => written.plain_labels(columns),
            _ => self.gather::<AsLabel>(contents, columns),
        }
    }

    fn gather<R: Reading>(&self, contents: &[Content], columns: &[usize]) -> Vec<R::Value> {
        /// So many rows are filled column by column, which stay in the cache meanwhile.
        const TILE_ROWS: usize = 128;
        let of_cell = |cell| match cell {
            Cell::Missing => R::of_number(f64::NAN),
            Cell::Number(number) => R::of_number(number),
            Cell::Integer(number) => R::of_integer(number),
            _ => R::UNREAD,
        };
        let mut values = vec![R::UNREAD; self.rows() * columns.len()];
        for (tile, first) in values.chunks_mut(TILE_ROWS * columns.len().max(1)).zip((0..).step_by(TILE_ROWS))
        {
            for (position, &column) in columns.iter().enumerate() {
                if let Self::Typed(group, rows) = self {
                    group.columns[column].fill::<R>(rows.start + first, &mut tile[position..], columns.len());
                } else {
                    let targets = tile[position..].iter_mut().step_by(columns.len()).zip(first..);
                    targets.for_each(|(value, row)| *value = of_cell(self.get(contents, row, column)));
                }
            }
        }
        values
    }

    /// Adds the cells that a row has in a run of columns of numbers, each with its position in the run, increasing.
    pub(crate) fn stored<'a>(
        &'a self,
        contents: &'a [Content],
        row: usize,
        run: Range<usize>,
        cells: &mut Vec<(usize, Cell<'a>)>,
    ) {
        let from = |first: usize| {
            let length = run.len();
            move |(column, cell): (usize, Cell<'a>)| {
                Some((column.checked_sub(first).filter(|&at| at < length)?, cell))
            }
        };
        match self {
            Self::Entries(entries) => {
                let numbers = entries.stored(row).map(|(column, number)| (column, Cell::Number(number)));
                cells.extend(numbers.filter_map(from(run.start)));
            }
            Self::Mixed(mixed, rows) => {
                cells.extend(mixed.stored(rows.start + row).filter_map(from(run.start)))
            }
            Self::Expanded(expanded) if let Origin::Made { position } = expanded.origins[run.start] => {
                cells.extend(expanded.made.stored(row).filter_map(from(position)));
            }
            Self::Expanded(expanded) if let Origin::Column(first) = expanded.origins[run.start] => {
                expanded.cells.stored(contents, expanded.rows.start + row, first..first + run.len(), cells);
            }
            _ => cells.extend(run.map(|column| self.get(contents, row, column)).enumerate()),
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
