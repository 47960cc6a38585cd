//! The cells of one sheet, through calamine.

use std::io::Cursor;
use std::path::Path;

use calamine::{Data, DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Sheets};
use demur_core::{Argument, Message, message};

use super::package::{Merged, Package};
use crate::error::{quote, some_of};
use crate::table::TableOptions;
use crate::table::cell::Cell;
use crate::table::spelling::{Mark, is_padding};
use crate::{Error, Place, memory};

/// The sheet of a review workbook that tells the reviewer what to do. It is no table.
const GUIDE_SHEET: &str = "how to review";

/// A cell that is not empty.
pub(super) struct Filled {
    pub(super) row: u32,
    pub(super) column: u32,
    pub(super) value: Value,
}

pub(super) enum Value {
    Number(f64),
    Text(Box<str>),
    Date(Box<str>),
    /// A formula that was never calculated.
    Missing,
}

impl Value {
    fn of(data: Data) -> Option<Self> {
        Some(match data {
            Data::Empty => return None,
            Data::Int(number) => Self::Number(number as f64),
            // As the spreadsheet shows it: its significant digits and then zeros, not the float's own last digits.
            Data::Float(number) if (1e15..1e40).contains(&number.abs()) => {
                Self::Text(number.to_string().into())
            }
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

    /// A cell that a spreadsheet holds as text may still spell a number.
    pub(super) fn cell(&self, mark: Mark) -> Cell<'_> {
        match self {
            // Whole numbers may be identifiers, which must keep their digits.
            Self::Number(number) if *number == (*number as i64) as f64 => Cell::Integer(*number as i64),
            Self::Number(number) => Cell::Number(*number),
            // A sheet has no quotes to tell Namibia's NA from R's, and has empty cells for what is missing.
            Self::Text(text) => Cell::Written { text, quoted: !matches!(&**text, "?" | "#N/A"), mark },
            Self::Date(text) => Cell::Text(text),
            Self::Missing => Cell::Missing,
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

#[derive(Default)]
pub(super) struct Sheet {
    /// In the order of their rows.
    pub(super) cells: Vec<Filled>,
    pub(super) merged: Vec<Merged>,
    /// Says which others have data, if the user named none.
    pub(super) other_sheets: Option<Message>,
}

pub(super) fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Place::file(path).error(format_args!("this workbook is damaged ({cause}); save it again"))
}

/// The sheet that is asked for, or else the first that is visible and not empty.
pub(super) fn read_chosen(bytes: &[u8], path: &Path, options: &TableOptions) -> Result<Sheet, Error> {
    let place = || Place::file(path);
    let package =
        Package::read(bytes).map_err(|fault| place().error(fault + ", or save the sheet as CSV"))?;
    let Ok(sheets) = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)) else {
        return Err(place().error(
            "this is a zip archive, or a workbook that is damaged or has a password; unpack it, or save the sheet as CSV",
        ));
    };
    let worksheets = sheets.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let (names, shown): (Vec<_>, Vec<_>) =
        worksheets.map(|sheet| (sheet.name.clone(), sheet.visible == SheetVisible::Visible)).unzip();
    let mut workbook = Workbook { sheets, package, path };
    if let Some(wanted) = &options.sheet {
        match names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase()) {
            Some(name) => return workbook.sheet(name),
            None if options.shared && names.len() == 1 => {}
            None => {
                let fault =
                    format!("there is no sheet {}; its sheets are {}", quote(wanted), some_of(&names));
                return Err(place().error(fault));
            }
        }
    }
    let mut filled = Vec::new();
    for (name, shown) in names.iter().zip(shown) {
        if shown && name != GUIDE_SHEET && !workbook.cells(name, 1)?.is_empty() {
            filled.push(name);
        }
    }
    let Some((first, others)) = filled.split_first() else { return Ok(Sheet::default()) };
    let read =
        format!("only the sheet {} is read, and not {}; choose one with ", quote(first), some_of(others));
    Ok(Sheet {
        other_sheets: (!others.is_empty()).then(|| message![read, Argument::Sheet]),
        ..workbook.sheet(first)?
    })
}

struct Workbook<'a> {
    sheets: Sheets<Cursor<&'a [u8]>>,
    package: Package,
    path: &'a Path,
}

impl Workbook<'_> {
    fn sheet(&mut self, name: &str) -> Result<Sheet, Error> {
        let path = self.path;
        let regions = match &mut self.sheets {
            Sheets::Xlsx(book) if self.package.has_merged_cells => {
                book.merge_cells_by_sheet_name(name).map_err(|error| damaged(path, error))?
            }
            Sheets::Xlsb(book) => {
                book.merge_cells_by_sheet_name(name).map_err(|error| damaged(path, error))?
            }
            Sheets::Xls(book) => {
                book.merge_cells_by_sheet_name(name).map_err(|error| damaged(path, error))?
            }
            _ => Vec::new(),
        };
        let mut merged = self.package.merged.remove(name).unwrap_or_default();
        merged.extend(
            regions
                .iter()
                .map(|region| Merged { rows: region.start.0..=region.end.0, column: region.start.1 }),
        );
        Ok(Sheet { cells: self.cells(name, usize::MAX)?, merged, other_sheets: None })
    }

    /// At least the first `wanted` cells of a sheet, in the order of its rows.
    fn cells(&mut self, name: &str, wanted: usize) -> Result<Vec<Filled>, Error> {
        let (path, mut cells, mut texts) = (self.path, Vec::new(), memory::Growth::default());
        // Gives whether there are enough.
        let mut add = |(row, column): (u32, u32), value: Option<Value>| {
            // Many cells may share one long text.
            let bytes = if let Some(Value::Text(text)) = &value { text.len() } else { 0 };
            (memory::reserve(&mut cells, 1).and_then(|()| texts.add(bytes as u64))).map_err(|lack| {
                Place::file(path).error(format_args!("its cells {lack}; save the sheet as CSV"))
            })?;
            cells.extend(value.map(|value| Filled { row, column, value }));
            Ok::<_, Error>(cells.len() >= wanted)
        };
        // Cell by cell where that can be done, since one stray cell in a far corner makes the whole range enormous.
        match &mut self.sheets {
            Sheets::Xlsx(book) => {
                let mut reader = book.worksheet_cells_reader(name).map_err(|error| damaged(path, error))?;
                while let Some(cell) =
                    reader.next_cell_with_formula_metadata().map_err(|error| damaged(path, error))?
                {
                    let is_uncalculated = match cell.value {
                        DataRef::Empty => true,
                        // Some writers that cannot calculate store 0 as the result of every formula.
                        DataRef::Float(0.0) | DataRef::Int(0) => self.package.is_uncalculated,
                        _ => false,
                    };
                    let is_missing = is_uncalculated && cell.formula.is_some();
                    if add(
                        cell.pos,
                        if is_missing { Some(Value::Missing) } else { Value::of(cell.value.into()) },
                    )? {
                        break;
                    }
                }
            }
            Sheets::Xlsb(book) => {
                let mut reader = book.worksheet_cells_reader(name).map_err(|error| damaged(path, error))?;
                while let Some(cell) = reader.next_cell().map_err(|error| damaged(path, error))?
                    && !add(cell.get_position(), Value::of(cell.get_value().clone().into()))?
                {
                }
            }
            sheets => {
                let range = sheets.worksheet_range(name).map_err(|error| damaged(path, error))?;
                let (top, left) = range.start().unwrap_or_default();
                for (row, column, data) in range.used_cells() {
                    add((top + row as u32, left + column as u32), Value::of(data.clone()))?;
                }
            }
        }
        cells.sort_by_key(|cell| (cell.row, cell.column));
        Ok(cells)
    }
}
