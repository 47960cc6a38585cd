//! Reading columns of which each row has only some, in a time that follows what the rows have.

use std::ops::Range;

use demur_core::LabelMatrix;

use super::cell::Cell;
use super::{Batch, Format, TableReader};
use crate::Error;

const UNWANTED: u32 = u32::MAX;

/// Some of the columns that were made of listed scores, a long table or LIBSVM's pairs, as the labels of a matrix.
#[derive(Clone, Debug)]
pub struct ListedColumns {
    /// The columns that a row leaves out alike.
    range: Range<usize>,
    /// For each of those, its label, or else [`UNWANTED`].
    labels: Vec<u32>,
    label_count: usize,
}

impl TableReader {
    /// Whether a row may leave out any of these columns, and all that it does leave out read alike.
    pub fn are_listed(&self, columns: &[usize]) -> bool {
        self.listed_range(columns).is_some()
    }

    /// Readies columns that [are listed](Self::are_listed). `labels` has each one's place among `label_count`.
    pub fn listed_columns(
        &self,
        columns: &[usize],
        labels: &[usize],
        label_count: usize,
    ) -> Option<ListedColumns> {
        let range = self.listed_range(columns)?;
        let mut listed = ListedColumns { labels: vec![UNWANTED; range.len()], range, label_count };
        for (&column, &label) in columns.iter().zip(labels) {
            listed.labels[column - listed.range.start] = label as u32;
        }
        Some(listed)
    }

    fn listed_range(&self, columns: &[usize]) -> Option<Range<usize>> {
        let range = *columns.iter().min()?..columns.iter().max()? + 1;
        let has_all = |all: &Range<usize>| all.start <= range.start && range.end <= all.end;
        let is_listed = self.schema.listed_ranges.iter().any(has_all);
        (is_listed || self.format() == Format::Libsvm && !self.is_long()).then_some(range)
    }
}

impl ListedColumns {
    /// The batch as a sparse matrix of [numbers](Batch::number).
    ///
    /// A label with several columns gets the largest of their values. One without any is not listed, which means
    /// `unlisted` unless the row says otherwise of the columns that it leaves out.
    pub fn numbers(&self, batch: &Batch, unlisted: f64) -> Result<LabelMatrix<'static, f64>, Error> {
        self.read(batch, unlisted, |cell| cell.number().ok(), |row, column| batch.number(row, column))
    }

    /// The same for any values. `read` is for the cells of which `convert` makes none, and can say what is wrong.
    pub(crate) fn read<T: Copy + PartialOrd>(
        &self,
        batch: &Batch,
        unlisted: T,
        convert: impl Fn(Cell<'_>) -> Option<T>,
        read: impl Fn(usize, usize) -> Result<T, Error>,
    ) -> Result<LabelMatrix<'static, T>, Error> {
        let mut matrix = LabelMatrix::sparse(self.label_count);
        let (mut stored, mut cells) = (Vec::new(), Vec::new());
        for row in 0..batch.rows() {
            stored.clear();
            batch.cells.stored(&batch.schema.contents, row, self.range.clone(), &mut stored);
            for &(at, cell) in stored.iter().filter(|&&(at, _)| self.labels[at] != UNWANTED) {
                let value = convert(cell).map_or_else(|| read(row, self.range.start + at), Ok)?;
                cells.push((self.labels[at] as usize, value));
            }
            cells.sort_by_key(|&(label, _)| label);
            cells.dedup_by(|later, kept| {
                if later.0 == kept.0 && later.1.partial_cmp(&kept.1).is_none_or(|order| order.is_gt()) {
                    kept.1 = later.1;
                }
                later.0 == kept.0
            });
            let is_left_out = |&at: &usize| {
                self.labels[at] != UNWANTED && stored.binary_search_by_key(&at, |cell| cell.0).is_err()
            };
            let left_out = (0..self.labels.len()).find(is_left_out);
            matrix.push_row(
                cells.drain(..),
                left_out.map_or(Ok(unlisted), |at| read(row, self.range.start + at))?,
            );
        }
        Ok(matrix)
    }

    /// The first column of a label, or else of any.
    pub fn column(&self, label: usize) -> usize {
        self.range.start + self.labels.iter().position(|&own| own as usize == label).unwrap_or(0)
    }
}
