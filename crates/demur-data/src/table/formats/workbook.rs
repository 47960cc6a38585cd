//! One sheet of a workbook, through calamine. Its rows count as lines.

use std::collections::BTreeSet;
use std::io::{Cursor, Read};
use std::path::Path;

use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible, Sheets};
use demur_core::{Argument, Message, message};

use super::header::{Field, Record, SAMPLE_RECORDS, check_found, header_position};
use crate::error::{quote, some_of};
use crate::input::Input;
use crate::table::cell::Cell;
use crate::table::cells::{Mixed, Stored};
use crate::table::schema::{Content, Schema, Tally};
use crate::table::source::Opened;
use crate::table::spelling::{self, Mark, is_padding};
use crate::table::{Format, TableOptions};
use crate::{Error, Place, memory, panics};

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

/// A cell that is not empty.
struct Filled {
    row: u32,
    column: u32,
    value: Value,
}

enum Value {
    Number(f64),
    Text(Box<str>),
    Date(Box<str>),
}

impl Value {
    fn of(data: Data) -> Option<Self> {
        Some(match data {
            Data::Empty => return None,
            Data::Int(number) => Self::Number(number as f64),
            Data::Float(number) => Self::Number(number),
            Data::Bool(truth) => Self::Number(truth.into()),
            Data::String(text) => {
                Self::Text(Some(text.trim_matches(is_padding)).filter(|text| !text.is_empty())?.into())
            }
            Data::Error(error) => Self::Text(error.to_string().into()),
            Data::DateTime(time) => Self::Date(date(&time).into()),
            Data::DateTimeIso(text) | Data::DurationIso(text) => Self::Date(text.into()),
        })
    }

    /// A cell that a spreadsheet holds as text may still spell a number, or `NA`.
    fn cell(&self, mark: Mark) -> Cell<'_> {
        match self {
            // Whole numbers may be identifiers, which must keep their digits.
            Self::Number(number) if *number == (*number as i64) as f64 => Cell::Integer(*number as i64),
            Self::Number(number) => Cell::Number(*number),
            Self::Text(text) => Cell::Written { text, quoted: false, mark },
            Self::Date(text) => Cell::Text(text),
        }
    }
}

fn date(time: &ExcelDateTime) -> String {
    if time.is_duration() || time.as_f64() < 1.0 {
        let seconds = (time.as_f64() * 86_400.0).round() as i64;
        return format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    match (hour, minute, second, milli) {
        (0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        (_, _, _, 0) => format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"),
        _ => format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}"),
    }
}

pub(super) fn open(Input { path, mut stream, .. }: Input, options: &TableOptions) -> Result<Opened, Error> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).map_err(|error| Error::reading(&path, error))?;
    let chosen = panics::catch(|| read_chosen(&bytes, &path, options));
    let Chosen { cells, other_sheets } =
        chosen.unwrap_or_else(|| Err(damaged(&path, "its data cannot be decoded")))?;
    let mut opened = table(&cells, &path, options).map_err(|error| error.remarking(other_sheets.as_ref()))?;
    opened.schema.warnings.extend(other_sheets.clone().map(|remark| Place::file(&path).warning(remark)));
    opened.schema.other_sheets = other_sheets;
    Ok(opened)
}

/// The sheet that is read.
#[derive(Default)]
struct Chosen {
    cells: Vec<Filled>,
    /// Says which others have data, if the user named none.
    other_sheets: Option<Message>,
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Place::file(path).error(format_args!("this workbook is damaged ({cause}); save it again"))
}

/// The cells of the sheet that is asked for, or else of the first that is visible and not empty.
fn read_chosen(bytes: &[u8], path: &Path, options: &TableOptions) -> Result<Chosen, Error> {
    let place = Place::file(path);
    let Ok(mut workbook) = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)) else {
        return Err(place.error(
            "this is a zip archive, or a workbook that is damaged or has a password; unpack it, or save the sheet as CSV",
        ));
    };
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let (names, shown): (Vec<_>, Vec<_>) =
        sheets.map(|sheet| (sheet.name.clone(), sheet.visible == SheetVisible::Visible)).unzip();
    if let Some(wanted) = &options.sheet {
        match names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase()) {
            Some(name) => {
                return Ok(Chosen {
                    cells: read_sheet(&mut workbook, name, usize::MAX, path)?,
                    other_sheets: None,
                });
            }
            None if options.shared && names.len() == 1 => {}
            None => {
                let fault =
                    format!("there is no sheet {}; its sheets are {}", quote(wanted), some_of(&names));
                return Err(place.error(fault));
            }
        }
    }
    let mut filled = Vec::new();
    for (name, shown) in names.iter().zip(shown) {
        if shown && !read_sheet(&mut workbook, name, 1, path)?.is_empty() {
            filled.push(name);
        }
    }
    let Some((first, others)) = filled.split_first() else { return Ok(Chosen::default()) };
    let read =
        format!("only the sheet {} is read, and not {}; choose one with ", quote(first), some_of(others));
    Ok(Chosen {
        cells: read_sheet(&mut workbook, first, usize::MAX, path)?,
        other_sheets: (!others.is_empty()).then(|| message![read, Argument::Sheet]),
    })
}

/// At least the first `most` cells of a sheet, in the order of its rows.
fn read_sheet(
    workbook: &mut Workbook<'_>,
    name: &str,
    most: usize,
    path: &Path,
) -> Result<Vec<Filled>, Error> {
    let mut cells = Vec::new();
    let mut add = |(row, column): (u32, u32), data: Data| {
        memory::reserve(&mut cells, 1).map_err(|lack| {
            Place::file(path).error(format_args!("its cells {lack}; save the sheet as CSV"))
        })?;
        cells.extend(Value::of(data).map(|value| Filled { row, column, value }));
        Ok::<_, Error>(cells.len())
    };
    if let Sheets::Xlsx(workbook) = workbook {
        // Cell by cell, since one stray cell in a far corner would make the whole range enormous.
        let mut reader = workbook.worksheet_cells_reader(name).map_err(|error| damaged(path, error))?;
        while let Some(cell) = reader.next_cell().map_err(|error| damaged(path, error))? {
            if add(cell.get_position(), cell.get_value().clone().into())? >= most {
                break;
            }
        }
    } else {
        let range = workbook.worksheet_range(name).map_err(|error| damaged(path, error))?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, data) in range.used_cells() {
            add((top + row as u32, left + column as u32), data.clone())?;
        }
    }
    cells.sort_by_key(|cell| (cell.row, cell.column));
    Ok(cells)
}

fn table(cells: &[Filled], path: &Path, options: &TableOptions) -> Result<Opened, Error> {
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
    for row in body {
        for cell in *row {
            let position = position_of(cell);
            mixed.push(position, columns[position].read(&cell.value));
        }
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
