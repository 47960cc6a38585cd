//! Rows that stay the text that they were written as.

use std::sync::Arc;

use super::records::{Records, Span};
use crate::table::cell::Cell;
use crate::table::spelling::{self, Mark};

pub(crate) struct Written {
    pub(crate) records: Records,
    /// Row by row, `width` for each.
    pub(crate) spans: Vec<Span>,
    pub(crate) width: usize,
    /// For each column.
    pub(crate) marks: Arc<[Mark]>,
    pub(crate) lines: Vec<u64>,
}

impl Written {
    #[inline]
    pub(crate) fn get(&self, row: usize, column: usize) -> Cell<'_> {
        let mark = self.marks[column];
        let span = self.spans[row * self.width + column];
        Cell::Written { text: self.records.text(span), quoted: span.is_quoted(), mark }
    }

    /// The cell's number, if it has one. Going round [`Cell`] saves a good part of the time on a table of scores.
    #[inline(always)]
    pub(crate) fn number(&self, row: usize, column: usize) -> Option<f64> {
        spelling::number(self.records.text(self.spans[row * self.width + column]), self.marks[column]).ok()
    }

    pub(crate) fn column(&self, column: usize) -> impl Iterator<Item = &str> {
        self.spans.iter().skip(column).step_by(self.width).map(|&span| self.records.text(span))
    }
}
