//! The rows of a Parquet file, or of a folder's parts one after the other.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use demur_core::{Argument, message};
use parquet::column::reader::ColumnReader;
use rayon::prelude::*;

use super::columns;
use super::folder::{self, PartFile};
use super::layout::{Layout, Origin};
use super::part::{Part, guarded};
use crate::error::some_of;
use crate::input::Input;
use crate::table::cells::{Cells, Column, RowGroup, Values};
use crate::table::schema::Schema;
use crate::table::source::{BATCH_CELLS, BatchSource, Opened, Unparsed, parsed};
use crate::{Error, Place};

/// The fewest rows that are decoded at once, so that a wide table does not pay for a call on each few cells.
const MIN_ROWS: usize = 2048;

struct ParquetSource {
    /// That of the first part.
    layout: Layout,
    part: Part,
    /// Where this part has each of the table's columns.
    origins: Arc<[Origin]>,
    /// These are opened one at a time, since there may be more than a process can keep open.
    later_parts: VecDeque<PartFile>,
    /// By column, `None` if it is skipped, and else the readers that are within the row group.
    readers: Vec<Option<Vec<ColumnReader>>>,
    group: usize,
    /// How many rows of that group are decoded.
    group_rows: usize,
    /// The rows that were decoded last, and the first of them that is in no batch yet.
    decoded: Arc<RowGroup>,
    next_row: usize,
}

pub(crate) fn open(input: Input) -> Result<Opened, Error> {
    let part = Part::open(input, None)?;
    let (schema, layout) = Layout::of(&part)?;
    Ok(ParquetSource::start(schema, layout, part, VecDeque::new()))
}

pub(crate) fn open_folder(path: &Path) -> Result<Opened, Error> {
    let listing = folder::list(path)?;
    let files = listing.parts.iter().map(|file| file.path.clone()).collect();
    let mut later_parts = VecDeque::from(listing.parts);
    // A part without rows may not know the types of its columns.
    let first = loop {
        let part = open_part(&later_parts.pop_front().expect("a listing has a part"))?;
        if part.rows() > 0 || later_parts.is_empty() {
            break part;
        }
    };
    let (mut schema, layout) = Layout::of(&first)?;
    for file in &later_parts {
        let part = open_part(file)?;
        if part.rows() > 0 {
            layout.origins_in(&part)?;
            schema.rows = schema.rows.map(|rows| rows.saturating_add(part.rows()));
        }
    }
    schema.path = path.to_owned();
    schema.files = files;
    if !listing.others.is_empty() {
        let message = format!("only its Parquet parts are read, and not {}", some_of(&listing.others));
        schema.warnings.push(Place::file(path).warning(message));
    }
    Ok(ParquetSource::start(schema, layout, first, later_parts))
}

fn open_part(file: &PartFile) -> Result<Part, Error> {
    Part::open(Input::open(&file.path)?, Some(file.partitions.clone()))
}

impl ParquetSource {
    fn start(schema: Schema, layout: Layout, part: Part, later_parts: VecDeque<PartFile>) -> Opened {
        let source = Self {
            origins: Arc::clone(&layout.origins),
            readers: schema.names.iter().map(|_| Some(Vec::new())).collect(),
            layout,
            part,
            later_parts,
            group: 0,
            group_rows: 0,
            decoded: Arc::default(),
            next_row: 0,
        };
        Opened { schema, source: Box::new(source) }
    }

    /// Decodes the next rows, or gives false at the end.
    fn advance(&mut self) -> Result<bool, Error> {
        let mut rows_before = self.decoded.rows_before + self.decoded.rows as u64;
        // The last rows are let go first, so that both are not held at once.
        (self.decoded, self.next_row) = (Arc::default(), 0);
        let group = loop {
            match self.part.metadata.row_groups().get(self.group) {
                Some(group) if self.group_rows < group.num_rows() as usize => break group,
                Some(_) => (self.group, self.group_rows) = (self.group + 1, 0),
                None => {
                    let Some(file) = self.later_parts.pop_front() else { return Ok(false) };
                    (self.part, self.group, rows_before) = (open_part(&file)?, 0, 0);
                    if self.part.rows() > 0 {
                        self.origins = self.layout.origins_in(&self.part)?;
                    }
                }
            }
        };
        let row_values =
            group.columns().iter().map(|chunk| chunk.num_values()).sum::<i64>() / group.num_rows();
        let rows_left = group.num_rows() as usize - self.group_rows;
        let rows = (BATCH_CELLS / (row_values as usize).max(self.origins.len())).max(MIN_ROWS).min(rows_left);

        let decode = |(origin, readers): (&Origin, &mut Option<Vec<ColumnReader>>)| {
            let values = match (origin, readers) {
                (_, None) => Values::Skipped,
                (Origin::Partition(position), _) => {
                    let value = self.part.partitions.as_ref().and_then(|all| all[*position].1.clone());
                    value.map_or(Values::Skipped, Values::Constant)
                }
                (Origin::Range(range), _) => {
                    let number = |row: u64| range.start.wrapping_add(range.step.wrapping_mul(row as i64));
                    Values::Integers((rows_before..).take(rows).map(number).collect())
                }
                (Origin::Field(field), Some(readers)) => {
                    return guarded(|| {
                        if readers.is_empty() {
                            *readers =
                                field.leaves.clone().map(|leaf| self.part.reader(self.group, leaf)).collect();
                        }
                        let column = columns::read(field, readers, rows, rows == rows_left);
                        if rows == rows_left {
                            *readers = Vec::new();
                        }
                        column
                    });
                }
            };
            Ok(Column { values, valid: Vec::new() })
        };
        // All are collected first, so that the error is the first in the file whatever the threads.
        let outcomes: Vec<_> = self.origins.par_iter().zip(&mut self.readers).map(decode).collect();
        let undecodable = |name: &str, fault| {
            Place::file(&self.part.path).column(name).error(message![
                format!("it cannot be decoded ({fault}); write or get the file again if it is damaged"),
                ", or pass the column over with ",
                Argument::Ignore
            ])
        };
        let named = outcomes.into_iter().zip(&self.layout.names);
        let columns = named.map(|(column, name)| column.map_err(|fault| undecodable(name, fault)));
        let columns = columns.collect::<Result<_, _>>()?;
        self.decoded = Arc::new(RowGroup { path: self.part.path.clone(), columns, rows, rows_before });
        self.group_rows += rows;
        Ok(true)
    }
}

impl BatchSource for ParquetSource {
    fn next(&mut self) -> Result<Option<Unparsed>, Error> {
        if self.next_row == self.decoded.rows && !self.advance()? {
            return Ok(None);
        }
        // Small batches stay in the cache, but each column's share of one should be worth a visit.
        let (start, most_rows) = (self.next_row, BATCH_CELLS.div_ceil(self.origins.len()));
        let rows = (most_rows / 4).max(most_rows.min(256));
        self.next_row = self.decoded.rows.min(start + rows);
        Ok(Some(parsed(Cells::Typed(Arc::clone(&self.decoded), start..self.next_row))))
    }

    fn skip(&mut self, columns: &[usize]) {
        for &column in columns {
            self.readers[column] = None;
        }
    }
}
