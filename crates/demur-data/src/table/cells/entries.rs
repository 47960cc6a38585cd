//! Rows that are parsed into numbers and may leave their zeros out, as those of ARFF and LIBSVM do.

use std::ops::Range;

use crate::Texts;
use crate::table::cell::Cell;
use crate::table::schema::Content;

#[derive(Default)]
pub(crate) struct Entries {
    columns: Vec<u32>,
    /// A number, a category's position or a position in `texts`, by the column's content. NaN is missing.
    values: Vec<f64>,
    texts: Texts,
    ends: Vec<usize>,
    pub(crate) lines: Vec<u64>,
    /// Whether a row has a weight other than 1.
    pub(crate) weighted: bool,
}

impl Entries {
    /// Room for the values of a text of this length.
    pub(crate) fn for_bytes(bytes: usize) -> Self {
        let room = bytes / 4;
        Self { columns: Vec::with_capacity(room), values: Vec::with_capacity(room), ..Self::default() }
    }

    /// Adds to the current row, whose columns must increase.
    #[inline]
    pub(crate) fn push(&mut self, column: usize, value: f64) {
        self.columns.push(column as u32);
        self.values.push(value);
    }

    /// Keeps a text, and gives the value that stands for it.
    pub(crate) fn keep_text(&mut self, text: &str) -> f64 {
        self.texts.push(text);
        (self.texts.len() - 1) as f64
    }

    pub(crate) fn end_row(&mut self, line: u64) {
        self.ends.push(self.values.len());
        self.lines.push(line);
    }

    #[inline]
    fn range(&self, row: usize) -> Range<usize> {
        row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]
    }

    #[inline]
    pub(crate) fn cell<'a>(&'a self, content: &'a Content, value: f64) -> Cell<'a> {
        match content {
            Content::Numbers { .. } => Cell::Number(value),
            _ if value.is_nan() => Cell::Missing,
            Content::Categories(names) => Cell::Text(&names[value as u32 as usize]),
            _ => Cell::Text(&self.texts[value as usize]),
        }
    }

    pub(crate) fn get<'a>(&'a self, contents: &'a [Content], row: usize, column: usize) -> Cell<'a> {
        let range = self.range(row);
        match self.columns[range.clone()].binary_search(&(column as u32)) {
            Ok(offset) => self.cell(&contents[column], self.values[range.start + offset]),
            Err(_) => omitted(&contents[column]),
        }
    }

    /// A row's columns and what is stored for them, without those that a sparse row leaves out.
    #[inline]
    pub(crate) fn stored(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let entries = self.columns[self.range(row)].iter().zip(&self.values[self.range(row)]);
        entries.map(|(&column, &value)| (column as usize, value))
    }
}

/// What a sparse row means by leaving a column out.
pub(crate) fn omitted(content: &Content) -> Cell<'_> {
    match content {
        Content::Numbers { .. } => Cell::Number(0.0),
        Content::Categories(names) => names.first().map_or(Cell::Missing, |first| Cell::Text(first)),
        _ => Cell::Missing,
    }
}
