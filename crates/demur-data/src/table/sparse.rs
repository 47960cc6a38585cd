//! Reading columns of which each row has only some, in a time that follows what the rows have.

use std::ops::Range;

use demur_core::LabelMatrix;

use super::{Batch, Format, TableReader};
use crate::Error;

/// Some of the columns that were made of listed scores, a long table or LIBSVM's pairs, as the labels of a matrix.
#[derive(Clone, Debug)]
pub struct ListedColumns {
    /// The columns that a row leaves out alike.
    range: Range<usize>,
    /// For each of those, its label, if it is wanted.
    labels: Vec<Option<u32>>,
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
        let mut listed = ListedColumns { labels: vec![None; range.len()], range, label_count };
        for (&column, &label) in columns.iter().zip(labels) {
            listed.labels[column - listed.range.start] = Some(label as u32);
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
    /// The batch as a sparse matrix of what `read` makes of a row and a column.
    ///
    /// A label with several columns gets the largest of their values. One without any is not listed, which means
    /// `unlisted` unless the row says otherwise of the columns that it leaves out.
    pub fn read<T: Copy + PartialOrd>(
        &self,
        batch: &Batch,
        unlisted: T,
        read: impl Fn(usize, usize) -> Result<T, Error>,
    ) -> Result<LabelMatrix<'static, T>, Error> {
        let wanted = |&column: &usize| self.label(column).is_some();
        let mut matrix = LabelMatrix::sparse(self.label_count);
        let (mut columns, mut cells) = (Vec::new(), Vec::new());
        for row in 0..batch.rows() {
            columns.clear();
            batch.cells.stored_columns(row, self.range.clone(), &mut columns);
            columns.retain(wanted);
            for &column in &columns {
                cells.push((self.label(column).unwrap_or_default(), read(row, column)?));
            }
            cells.sort_by_key(|&(label, _)| label);
            cells.dedup_by(|later, kept| {
                if later.0 == kept.0 && later.1.partial_cmp(&kept.1).is_none_or(|order| order.is_gt()) {
                    kept.1 = later.1;
                }
                later.0 == kept.0
            });
            let left_out =
                self.range.clone().filter(wanted).find(|column| columns.binary_search(column).is_err());
            matrix.push_row(cells.drain(..), left_out.map_or(Ok(unlisted), |column| read(row, column))?);
        }
        Ok(matrix)
    }

    /// The first column of a label, or else of any.
    pub fn column(&self, label: usize) -> usize {
        self.range.clone().find(|&column| self.label(column) == Some(label)).unwrap_or(self.range.start)
    }

    fn label(&self, column: usize) -> Option<usize> {
        self.labels[column - self.range.start].map(|label| label as usize)
    }
}
