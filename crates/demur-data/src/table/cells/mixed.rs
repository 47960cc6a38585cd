//! Rows in which each cell has its own type, and any may be left out.

use std::ops::Range;

use crate::Texts;
use crate::table::cell::Cell;
use crate::table::spelling::Mark;

/// A [`Cell`] whose text or items are in the [`Mixed`] that made it.
#[derive(Clone, Copy, Default)]
pub(crate) enum Stored {
    #[default]
    Missing,
    /// A spreadsheet's empty cell, which in a column of lists is an empty list.
    Empty,
    Number(f64),
    Integer(i64),
    Text(usize),
    Written {
        text: usize,
        quoted: bool,
        mark: Mark,
    },
    List {
        start: usize,
        length: u32,
    },
    Vector {
        start: usize,
        length: u32,
    },
}

#[derive(Default)]
pub(crate) struct Mixed {
    /// Each row's columns, increasing, and their cells.
    entries: Vec<(u32, Stored)>,
    ends: Vec<usize>,
    texts: Texts,
    numbers: Vec<f64>,
    /// What a row means by leaving a column out.
    pub(crate) omitted: Stored,
    /// By row, the runs of columns in which it means `unlisted` by that instead.
    lists: Vec<(usize, Range<usize>)>,
    unlisted: f64,
    /// Each row's line, or nothing if the rows are just counted.
    pub(crate) lines: Vec<u64>,
    /// Whether `lines` count the rows of a file that has no line for each.
    pub(crate) counts_rows: bool,
}

impl Mixed {
    pub(crate) fn omitting(omitted: Stored) -> Self {
        Self { omitted, ..Self::default() }
    }

    /// Forgets the texts and numbers of cells that are in no row, as long as there is none.
    pub(crate) fn clear(&mut self) {
        self.texts.clear();
        self.numbers.clear();
    }

    pub(crate) fn rows(&self) -> usize {
        self.ends.len()
    }

    /// Keeps a copy of a cell, which is in no row yet.
    pub(crate) fn store(&mut self, cell: Cell<'_>) -> Stored {
        let next = self.texts.len();
        match cell {
            Cell::Missing => Stored::Missing,
            Cell::Number(number) => Stored::Number(number),
            Cell::Integer(number) => Stored::Integer(number),
            Cell::Text(text) => {
                self.texts.push(text);
                Stored::Text(next)
            }
            Cell::Written { text, quoted, mark } => {
                self.texts.push(text);
                Stored::Written { text: next, quoted, mark }
            }
            Cell::List(items, start, end) => {
                self.texts.extend((start..end).map(|item| &items[item]));
                Stored::List { start: next, length: (end - start) as u32 }
            }
            Cell::Vector(numbers) => {
                self.numbers.extend_from_slice(numbers);
                Stored::Vector { start: self.numbers.len() - numbers.len(), length: numbers.len() as u32 }
            }
        }
    }

    /// Adds to the current row, in any order of columns.
    pub(crate) fn push_stored(&mut self, column: usize, stored: Stored) {
        self.entries.push((column as u32, stored));
    }

    pub(crate) fn push(&mut self, column: usize, cell: Cell<'_>) {
        let stored = self.store(cell);
        self.push_stored(column, stored);
    }

    /// Says that the current row has a list of scores for these columns, and `unlisted` for those that it leaves out.
    pub(crate) fn push_list(&mut self, columns: Range<usize>, unlisted: f64) {
        self.lists.push((self.rows(), columns));
        self.unlisted = unlisted;
    }

    /// Of two cells for one column, the last counts.
    pub(crate) fn end_row(&mut self) {
        let start = self.ends.last().copied().unwrap_or(0);
        let row = &mut self.entries[start..];
        if !row.is_sorted_by(|a, b| a.0 < b.0) {
            row.reverse();
            row.sort_by_key(|&(column, _)| column);
            if row.windows(2).any(|pair| pair[0].0 == pair[1].0) {
                let mut row = self.entries.split_off(start);
                row.dedup_by_key(|&mut (column, _)| column);
                self.entries.extend(row);
            }
        }
        self.ends.push(self.entries.len());
    }

    fn range(&self, row: usize) -> Range<usize> {
        let start = if row == 0 { 0 } else { self.ends[row - 1] };
        start..self.ends[row]
    }

    pub(crate) fn get(&self, row: usize, column: usize) -> Cell<'_> {
        let entries = &self.entries[self.range(row)];
        // In a full row, each column is at its own position.
        if let Some(&(found, stored)) = entries.get(column)
            && found as usize == column
        {
            return self.cell(stored);
        }
        match entries.binary_search_by_key(&column, |&(column, _)| column as usize) {
            Ok(at) => self.cell(entries[at].1),
            Err(_) => {
                let lists = &self.lists[self.lists.partition_point(|&(own, _)| own < row)..];
                let mut own = lists.iter().take_while(|&&(own, _)| own == row);
                let is_unlisted = own.any(|(_, columns)| columns.contains(&column));
                if is_unlisted { Cell::Number(self.unlisted) } else { self.cell(self.omitted) }
            }
        }
    }

    /// The cells that a row has, by increasing column.
    pub(crate) fn stored(&self, row: usize) -> impl Iterator<Item = (usize, Cell<'_>)> {
        self.entries[self.range(row)].iter().map(|&(column, stored)| (column as usize, self.cell(stored)))
    }

    pub(crate) fn cell(&self, stored: Stored) -> Cell<'_> {
        match stored {
            Stored::Missing => Cell::Missing,
            Stored::Empty => Cell::Written { text: "", quoted: false, mark: Mark::LikelyPoint },
            Stored::Number(number) => Cell::Number(number),
            Stored::Integer(number) => Cell::Integer(number),
            Stored::Text(text) => Cell::Text(&self.texts[text]),
            Stored::Written { text, quoted, mark } => Cell::Written { text: &self.texts[text], quoted, mark },
            Stored::List { start, length } => Cell::List(&self.texts, start, start + length as usize),
            Stored::Vector { start, length } => Cell::Vector(&self.numbers[start..start + length as usize]),
        }
    }
}
