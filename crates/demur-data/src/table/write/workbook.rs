//! An Excel workbook of one sheet, through rust_xlsxwriter, which keeps the rows in a temporary file until the end.

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook, Worksheet};

use super::rows::{ColumnType, Stored, json_list};
use crate::{Error, panics};

/// Excel's limits. The first row has the names.
const MAX_ROWS: usize = (1 << 20) - 1;
const MAX_COLUMNS: usize = 1 << 14;
const MAX_CHARACTERS: usize = (1 << 15) - 1;

pub(super) struct Writer {
    workbook: Workbook,
    sheet: Worksheet,
    rows: usize,
}

impl Writer {
    pub(super) fn new(names: &[String]) -> Result<Self, Error> {
        if names.len() > MAX_COLUMNS {
            return Err(failed(format_args!("a sheet has at most {MAX_COLUMNS} columns")));
        }
        let mut workbook = Workbook::new();
        // With today's date, the same table would not give the same bytes.
        let created = ExcelDateTime::from_ymd(2000, 1, 1).map_err(failed)?;
        workbook.set_properties(&DocProperties::new().set_creation_datetime(&created));
        let mut sheet = workbook.new_worksheet_with_constant_memory().map_err(failed)?;
        for (column, name) in (0..).zip(names) {
            sheet.write_string(0, column, name).map_err(failed)?;
        }
        sheet.set_freeze_panes(1, 0).map_err(failed)?;
        Ok(Self { workbook, sheet, rows: 0 })
    }

    pub(super) fn add(&mut self, types: &[ColumnType], stored: &Stored) -> Result<(), Error> {
        if self.rows + stored.valid.len() / types.len() > MAX_ROWS {
            return Err(failed(format_args!("a sheet has at most {MAX_ROWS} rows below the names")));
        }
        guarded(|| self.add_rows(types, stored))
    }

    /// Text is written as text, so that no cell is run as a formula.
    fn add_rows(&mut self, types: &[ColumnType], stored: &Stored) -> Result<(), Error> {
        for (at, &cell) in stored.cells.iter().enumerate() {
            let column = at % types.len();
            self.rows += usize::from(column == 0);
            let (sheet, row, position) = (&mut self.sheet, self.rows as u32, column as u16);
            let integer = cell.cast_signed();
            match types[column] {
                _ if !stored.valid[at] => sheet.write_string(row, position, stored.text(at)),
                ColumnType::Text => {
                    sheet.write_string(row, position, fitting(stored.text(at), row, position)?)
                }
                ColumnType::Names => {
                    sheet.write_string(row, position, fitting(&json_list(stored.names(at)), row, position)?)
                }
                // Excel keeps 15 digits.
                ColumnType::Integer if integer.unsigned_abs() >= 10_u64.pow(15) => {
                    sheet.write_string(row, position, integer.to_string())
                }
                ColumnType::Integer => sheet.write_number(row, position, integer as f64),
                ColumnType::Float => sheet.write_number(row, position, f64::from_bits(cell)),
            }
            .map_err(failed)?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Vec<u8>, Error> {
        self.workbook.push_worksheet(self.sheet);
        guarded(|| self.workbook.save_to_buffer().map_err(failed))
    }
}

/// The text, if a cell can hold it.
fn fitting(text: &str, row: u32, column: u16) -> Result<&str, Error> {
    if text.chars().count() > MAX_CHARACTERS {
        return Err(failed(format!(
            "row {row} has over {MAX_CHARACTERS} characters in column {}",
            column + 1
        )));
    }
    Ok(text)
}

/// rust_xlsxwriter panics if it cannot write to its temporary file.
fn guarded<T>(write: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    panics::catch(write).unwrap_or_else(|| Err(failed("there is no room for it in the temporary folder")))
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the table cannot be written as a workbook ({cause}); write it as CSV or Parquet"))
}
