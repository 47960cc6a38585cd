//! Makes a column for each item or label out of one column of lists, while the rows stream by.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use demur_core::{Argument, message};

use super::cell::Cell;
use super::cells::{Cells, Expanded, Mixed, Origin};
use super::schema::{Content, Group, Schema};
use super::source::{BatchSource, Parsed, Unparsed, max_lines};
use super::{Batch, Format, TableOptions, TableReader};
use crate::names::{Nested, shortest};
use crate::{Error, Place, memory};

/// Checks some rows of a batch, and gives the cells that are made of them.
pub(super) type ReadRows = Arc<dyn Fn(&Batch, Range<usize>) -> Result<Mixed, Error> + Send + Sync>;

/// The columns that take the place of one.
pub(super) struct Expansion {
    pub(super) column: usize,
    /// Another column that goes into them.
    pub(super) absorbed: Option<usize>,
    pub(super) columns: Vec<(Nested, Origin)>,
    pub(super) read: ReadRows,
}

impl TableReader {
    /// Puts a column for each item, with these names, in the place of a column of vectors.
    pub(crate) fn spread(&mut self, column: usize, name: impl Fn(usize) -> String) -> Result<(), Error> {
        let first = self.next_batch()?;
        let mut cells = first.iter().flat_map(|batch| (0..batch.rows()).map(|row| batch.cell(row, column)));
        let length = cells.find_map(|cell| match cell {
            Cell::Vector(items) if !items.is_empty() => Some(items.len()),
            _ => None,
        });
        let Some(length) = length else {
            let message = message!["its first rows have no numbers; name it with ", Argument::Ignore];
            return Err(Place::file(self.path()).column(&self.names()[column]).error(message));
        };
        let item = |item| (Nested { full: name(item), short: None }, Origin::Item { column, item });
        let read = Arc::new(move |batch: &Batch, rows| check_vectors(batch, rows, column, length));
        let expansion = Expansion { column, absorbed: None, columns: (0..length).map(item).collect(), read };
        self.expand(expansion, Vec::from_iter(first), |_| {})
    }

    /// Shows `visit` every row that has not been handed out, since any may bring a new column. It looks only at these
    /// `columns`, and gives the number of items that it found in the row.
    ///
    /// `taken` has the first batch. Unless the file can be read again, the further ones are added to it. The result is the
    /// number of rows.
    pub(super) fn survey(
        &mut self,
        taken: &mut Vec<Batch>,
        columns: &[usize],
        mut visit: impl FnMut(&Batch, usize) -> Result<usize, Error>,
    ) -> Result<usize, Error> {
        if let Some(reopen) = &self.reopen {
            let mut again = Self::new(reopen.open()?, &TableOptions::default(), None)?;
            again.keep_only(columns.iter().copied());
            let mut rows = 0;
            while let Some(batch) = again.next_batch()? {
                rows += batch.rows();
                (0..batch.rows()).try_for_each(|row| visit(&batch, row).map(drop))?;
            }
            return Ok(rows);
        }
        /// About what a cell takes, or an item of a list.
        const CELL_BYTES: usize = 32;
        let (mut growth, mut next) = (memory::Growth::default(), 0);
        while let Some(batch) = taken.get(next) {
            let mut cells = batch.rows() * self.names().len();
            for row in 0..batch.rows() {
                cells += visit(batch, row)?;
            }
            growth.add((cells * CELL_BYTES) as u64).map_err(|lack| {
                self.error(format_args!("its further rows {lack}; split the table by rows"))
            })?;
            taken.extend(self.next_batch()?);
            next += 1;
        }
        Ok(taken.iter().map(Batch::rows).sum())
    }

    /// Changes the columns. `taken` are the batches that have been read, which are given again.
    pub(super) fn expand(
        &mut self,
        expansion: Expansion,
        taken: Vec<Batch>,
        amend: impl FnOnce(&mut Schema),
    ) -> Result<(), Error> {
        let (before, read) = (Arc::clone(&self.schema), Arc::clone(&expansion.read));
        let (mut schema, origins) = lay_out(&before, expansion)?;
        amend(&mut schema);
        self.schema = schema.into();
        self.reopen = None;

        let mut inner = std::mem::replace(&mut self.source, Box::new(Parsed(std::iter::empty())));
        inner.expect_row_cells(origins.len());
        self.source = Box::new(ExpandedSource {
            queue: taken.into_iter().map(|batch| (batch, 0)).collect(),
            max_rows: max_lines(origins.len()),
            // JSON gives as few lines as it is told to, and a vector's items are cells already.
            cuts_batches: before.format != Format::JsonLines
                && origins.iter().any(|origin| matches!(origin, Origin::Made { .. })),
            inner,
            before,
            origins: origins.into(),
            read,
        });
        Ok(())
    }
}

fn check_vectors(batch: &Batch, rows: Range<usize>, column: usize, length: usize) -> Result<Mixed, Error> {
    for row in rows {
        match batch.cell(row, column) {
            Cell::Missing => {}
            Cell::Vector(items) if items.len() == length => {}
            _ => {
                let message = message![
                    format!("this is no list of {length} numbers, as the first is, "),
                    "so the lists make no columns; name the column with ",
                    Argument::Labels,
                    " if it lists labels, or with ",
                    Argument::Ignore
                ];
                return Err(batch.error(row, column, message));
            }
        }
    }
    Ok(Mixed::default())
}

/// The schema after an expansion, whose last group is the new columns, and where each column comes from.
fn lay_out(before: &Schema, mut expansion: Expansion) -> Result<(Schema, Vec<Origin>), Error> {
    let (mut names, mut contents, mut origins) = (Vec::new(), Vec::new(), Vec::new());
    // For each column before, the first that it becomes.
    let mut starts = Vec::new();
    for column in 0..before.names.len() {
        starts.push(names.len());
        if column == expansion.column {
            for (name, origin) in std::mem::take(&mut expansion.columns) {
                names.push(name);
                contents.push(Content::Numbers { only_labels: false });
                origins.push(origin);
            }
        } else if Some(column) != expansion.absorbed {
            names.push(nested_name(before, column));
            contents.push(before.contents[column].clone());
            origins.push(Origin::Column(column));
        }
    }
    starts.push(names.len());

    let mut schema = before.with_columns(shortest(names).into_iter().zip(contents))?;
    let after = |columns: &Range<usize>| starts[columns.start]..starts[columns.end];
    let moved =
        |columns: &Vec<usize>| columns.iter().flat_map(|&column| after(&(column..column + 1))).collect();
    schema.index = moved(&before.index);
    schema.labels = before.labels.clone().map(|labels| labels.map(|columns| moved(&columns)));
    schema.listed_ranges = before.listed_ranges.iter().map(after).collect();
    let added = Group {
        name: before.names[expansion.column].clone(),
        columns: expansion.column..expansion.column + 1,
    };
    for Group { name, columns } in before.groups.iter().chain([&added]) {
        schema.groups.push(Group { name: name.clone(), columns: after(columns) });
    }
    Ok((schema, origins))
}

/// A record's field goes by its own name only while no other column has that.
fn nested_name(schema: &Schema, column: usize) -> Nested {
    let name = schema.names[column].clone();
    match schema.groups.iter().find(|group| group.columns.contains(&column)) {
        Some(group) if !name.starts_with(&group.name) => {
            Nested { full: format!("{}.{name}", group.name), short: Some(name) }
        }
        _ => Nested { full: name, short: None },
    }
}

struct ExpandedSource {
    /// Batches that have been parsed, each with its first row that has not been given.
    queue: VecDeque<(Batch, usize)>,
    max_rows: usize,
    /// Whether the inner source's batches may have too many rows for so many columns.
    cuts_batches: bool,
    inner: Box<dyn BatchSource>,
    before: Arc<Schema>,
    origins: Arc<[Origin]>,
    read: ReadRows,
}

impl BatchSource for ExpandedSource {
    fn next(&mut self) -> Result<Option<Unparsed>, Error> {
        let (schema, origins, read) =
            (Arc::clone(&self.before), Arc::clone(&self.origins), Arc::clone(&self.read));
        let expand = move |batch: Batch, rows: Range<usize>| {
            let made = read(&batch, rows.clone())?;
            Ok(Cells::Expanded(Expanded { cells: batch.cells, rows, origins, made }))
        };
        if self.cuts_batches
            && self.queue.is_empty()
            && let Some(unparsed) = self.inner.next()?
        {
            self.queue.push_back((Batch { schema: Arc::clone(&schema), cells: unparsed()?.into() }, 0));
        }
        if let Some((batch, first)) = self.queue.pop_front() {
            let rows = first..batch.rows().min(first + self.max_rows);
            if rows.end < batch.rows() {
                self.queue.push_front((batch.clone(), rows.end));
            }
            return Ok(Some(Box::new(move || expand(batch, rows))));
        }
        let Some(unparsed) = self.inner.next()? else { return Ok(None) };
        Ok(Some(Box::new(move || {
            let batch = Batch { schema, cells: unparsed()?.into() };
            let rows = 0..batch.rows();
            expand(batch, rows)
        })))
    }

    fn paused(&self) -> bool {
        self.queue.is_empty() && self.inner.paused()
    }

    fn expect_row_cells(&mut self, cells: usize) {
        self.max_rows = max_lines(cells);
        self.inner.expect_row_cells(cells);
    }

    fn skip(&mut self, columns: &[usize]) {
        let kept = |&column: &usize| match self.origins[column] {
            Origin::Column(column) => Some(column),
            _ => None,
        };
        self.inner.skip(&columns.iter().filter_map(kept).collect::<Vec<_>>());
    }
}
