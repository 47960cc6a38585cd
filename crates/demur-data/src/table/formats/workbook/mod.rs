//! One sheet of a workbook as a table. Its rows count as lines.

mod package;
mod sheet;

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::Path;

use self::package::Merged;
use self::sheet::{Filled, Sheet, Value, damaged, read_chosen};
use super::header::{Field, Record, SAMPLE_RECORDS, check_found, header_position};
use crate::input::Input;
use crate::table::cell::Cell;
use crate::table::cells::{Mixed, Stored};
use crate::table::schema::{Content, Schema, Tally};
use crate::table::source::Opened;
use crate::table::spelling::{self, Mark};
use crate::table::{Format, TableOptions};
use crate::{Error, Place, panics};

pub(super) fn open(Input { path, mut stream, .. }: Input, options: &TableOptions) -> Result<Opened, Error> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).map_err(Error::io("read", &path))?;
    let chosen = panics::catch(|| read_chosen(&bytes, &path, options));
    let Sheet { cells, merged, other_sheets } =
        chosen.unwrap_or_else(|| Err(damaged(&path, "its data cannot be decoded")))?;
    let mut opened =
        table(&cells, &merged, &path, options).map_err(|error| error.remarking(other_sheets.as_ref()))?;
    opened.schema.warnings.extend(other_sheets.clone().map(|remark| Place::file(&path).warning(remark)));
    opened.schema.other_sheets = other_sheets;
    Ok(opened)
}

fn table(cells: &[Filled], merged: &[Merged], path: &Path, options: &TableOptions) -> Result<Opened, Error> {
    let first_line = options.header_line.unwrap_or(0);
    let cells = &cells[cells.partition_point(|cell| line(cell) < first_line)..];
    let rows: Vec<_> = cells.chunk_by(|a, b| a.row == b.row).collect();
    if rows.is_empty() {
        return Err(
            Place::file(path).error("the sheet is empty; a table needs a row of column names, and then rows")
        );
    }
    let (mut position, mut warnings) = (0, Vec::new());
    if options.header_line.is_none() {
        let records = records(&rows[..rows.len().min(SAMPLE_RECORDS)]);
        position = header_position(&records);
        warnings = check_found(&records, position, path)?;
    }
    let has_header = options.header_line != Some(0);
    let header = if has_header { rows[position] } else { &[] };
    let body = &rows[position + usize::from(has_header)..];

    // The sheet's columns that have a name or a cell, increasing.
    let used: BTreeSet<_> = rows[position..].iter().copied().flatten().map(|cell| cell.column).collect();
    let used = Vec::from_iter(used);
    let position_of = |cell: &Filled| used.partition_point(|&column| column < cell.column);
    let mut columns: Vec<_> =
        used.iter().map(|column| SheetColumn::new(format!("column{}", column + 1), options)).collect();
    if has_header {
        // Without a name, the first is an index.
        columns[0].name.clear();
    }
    for cell in header {
        columns[position_of(cell)].name = cell.value.cell(Mark::Unknown).text().into_owned();
    }
    for cell in body.iter().copied().flatten() {
        columns[position_of(cell)].learn_mark(&cell.value);
    }

    let mut mixed = Mixed::omitting(Stored::Empty);
    let last_rows: HashMap<_, _> =
        merged.iter().map(|cells| ((*cells.rows.start(), cells.column), *cells.rows.end())).collect();
    // The cells above that are merged with those below them, each with its last row.
    let mut reaching: Vec<(&Filled, u32)> = Vec::new();
    for row in body {
        reaching.retain(|&(above, last)| {
            last >= row[0].row && row.iter().all(|cell| cell.column != above.column)
        });
        for cell in reaching.iter().map(|&(above, _)| above).chain(*row) {
            let position = position_of(cell);
            mixed.push(position, columns[position].read(&cell.value));
        }
        reaching
            .extend(row.iter().filter_map(|cell| Some((cell, *last_rows.get(&(cell.row, cell.column))?))));
        mixed.end_row();
        mixed.lines.push(line(&row[0]));
    }
    let place = Place::line(path, line(&rows[position][0]));
    let mut schema = Schema::new(place, Format::Workbook, columns.into_iter().map(SheetColumn::finish))?;
    schema.warnings = warnings;
    Ok(Opened::in_memory(schema, mixed))
}

fn line(cell: &Filled) -> u64 {
    u64::from(cell.row) + 1
}

/// The first rows as delimited text would have them, in which a header can be looked for.
fn records(rows: &[&[Filled]]) -> Vec<Record> {
    let used: BTreeSet<_> = rows.iter().copied().flatten().map(|cell| cell.column).collect();
    let used = Vec::from_iter(used);
    let record = |row: &&[Filled]| {
        let mut cells = vec![Field { text: String::new(), quoted: false }; used.len()];
        for cell in *row {
            let text = cell.value.cell(Mark::Unknown).text().into_owned();
            // Numbers are often stored as text, so that does not make a name of one.
            cells[used.partition_point(|&column| column < cell.column)] = Field { text, quoted: false };
        }
        Record { cells, line: line(&row[0]) }
    };
    rows.iter().map(record).collect()
}

struct SheetColumn {
    name: String,
    /// For numbers that are stored as text.
    mark: Mark,
    tally: Tally,
    cells: usize,
    dates: usize,
}

impl SheetColumn {
    fn new(name: String, options: &TableOptions) -> Self {
        let mark = options.decimal.map_or(Mark::LikelyPoint, Mark::Known);
        Self { name, mark, tally: Tally::default(), cells: 0, dates: 0 }
    }

    fn learn_mark(&mut self, value: &Value) {
        if let (Mark::LikelyPoint, Value::Text(text)) = (self.mark, value)
            && let Some(decimal) = spelling::evident_mark(text)
        {
            self.mark = Mark::Known(decimal);
        }
    }

    fn read<'a>(&mut self, value: &'a Value) -> Cell<'a> {
        let cell = value.cell(self.mark);
        self.tally.add(cell);
        self.cells += 1;
        self.dates += usize::from(matches!(value, Value::Date(_)));
        cell
    }

    fn finish(self) -> (String, Content) {
        // A few dates among numbers are what a spreadsheet makes of "1.5", and are reported as no numbers.
        (self.name, if 2 * self.dates > self.cells { Content::Identifiers } else { self.tally.content() })
    }
}
