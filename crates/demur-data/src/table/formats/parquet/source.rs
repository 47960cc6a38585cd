//! The rows of a Parquet file, or of a folder's parts one after the other.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use super::folder::{self, PartFile};
use super::part::Part;
use crate::error::some_of;
use crate::input::Input;
use crate::table::cells::{Cells, RowGroup};
use crate::table::schema::Schema;
use crate::table::source::{BATCH_CELLS, BatchSource, Opened, Unparsed, parsed};
use crate::{Error, Place};

struct ParquetSource {
    part: Part,
    /// For each of the table's columns, its position in this part.
    positions: Vec<usize>,
    /// These are opened one at a time, since there may be more than a process can keep open.
    later_parts: VecDeque<(PartFile, Vec<usize>)>,
    skipped: Vec<bool>,
    next_group: usize,
    group: Arc<RowGroup>,
    next_row: usize,
}

pub(crate) fn open(input: Input) -> Result<Opened, Error> {
    let (schema, part) = Part::open(input, None)?;
    Ok(ParquetSource::start(schema, part, VecDeque::new()))
}

pub(crate) fn open_folder(path: &Path) -> Result<Opened, Error> {
    let listing = folder::list(path)?;
    let files = listing.parts.iter().map(|file| file.path.clone()).collect();
    let mut filled = Vec::new();
    let mut first = None;
    for file in listing.parts {
        let (schema, part) = open_part(&file)?;
        // A part without rows may not know the types of its columns.
        match &mut first {
            Some((table, _)) if rows(table) > 0 && rows(&schema) > 0 => {
                filled.push((file, positions(table, &schema)?));
                table.rows = Some(rows(table).saturating_add(rows(&schema)));
            }
            Some((table, _)) if rows(table) > 0 => {}
            _ => first = Some((schema, part)),
        }
    }
    let (mut schema, part) = first.expect("a listing has a part");
    schema.path = path.to_owned();
    schema.files = files;
    if !listing.others.is_empty() {
        let message = format!("only its Parquet parts are read, and not {}", some_of(&listing.others));
        schema.warnings.push(Place::file(path).warning(message));
    }
    Ok(ParquetSource::start(schema, part, filled.into()))
}

fn rows(schema: &Schema) -> usize {
    schema.rows.unwrap_or(0)
}

fn open_part(file: &PartFile) -> Result<(Schema, Part), Error> {
    Part::open(Input::open(&file.path)?, Some(&file.partitions))
}

/// For each column of the first part, its position in another.
fn positions(first: &Schema, other: &Schema) -> Result<Vec<usize>, Error> {
    let lacking = |from: &Schema, of: &Schema| -> Vec<String> {
        of.names.iter().filter(|name| from.position(name).is_none()).cloned().collect()
    };
    let differing = [lacking(other, first), lacking(first, other)].concat();
    if !differing.is_empty() {
        return Err(other.error(format_args!(
            "its columns differ from those of {} in {}, so they are no parts of one table; name one file",
            first.path.display(),
            some_of(&differing)
        )));
    }
    Ok(first.names.iter().filter_map(|name| other.position(name)).collect())
}

impl ParquetSource {
    fn start(schema: Schema, part: Part, later_parts: VecDeque<(PartFile, Vec<usize>)>) -> Opened {
        let columns = schema.names.len();
        let (positions, skipped) = ((0..columns).collect(), vec![false; columns]);
        let source =
            Self { part, positions, later_parts, skipped, next_group: 0, group: Arc::default(), next_row: 0 };
        Opened { schema, source: Box::new(source) }
    }

    /// Moves on to the next row group, or gives false at the end.
    fn advance(&mut self) -> Result<bool, Error> {
        let mut rows_before = self.group.rows_before + self.group.rows as u64;
        // The last group is let go first, so that two are not held at once.
        self.group = Arc::default();
        self.next_row = 0;
        while self.next_group == self.part.groups() {
            let Some((file, positions)) = self.later_parts.pop_front() else { return Ok(false) };
            self.part = open_part(&file)?.1;
            self.positions = positions;
            self.next_group = 0;
            rows_before = 0;
        }
        let wanted: Vec<_> = self
            .positions
            .iter()
            .zip(&self.skipped)
            .map(|(&own, &skipped)| (!skipped).then_some(own))
            .collect();
        self.group = Arc::new(self.part.read_group(self.next_group, rows_before, &wanted)?);
        self.next_group += 1;
        Ok(true)
    }
}

impl BatchSource for ParquetSource {
    fn next(&mut self) -> Result<Option<Unparsed>, Error> {
        while self.next_row == self.group.rows {
            if !self.advance()? {
                return Ok(None);
            }
        }
        let start = self.next_row;
        self.next_row = self.group.rows.min(start + BATCH_CELLS.div_ceil(self.positions.len().max(1)));
        Ok(Some(parsed(Cells::Typed(Arc::clone(&self.group), start..self.next_row))))
    }

    fn skip(&mut self, columns: &[usize]) {
        for &column in columns {
            self.skipped[column] = true;
        }
    }
}
