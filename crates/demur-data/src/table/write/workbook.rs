//! An Excel workbook of one sheet, through rust_xlsxwriter, which holds it in memory until the end.

use std::panic::AssertUnwindSafe;

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook, Worksheet, XlsxError};

use super::rows::{ColumnType, Stored};
use crate::{Error, memory};

/// Excel's limits. The first row has the names.
const MAX_ROWS: usize = (1 << 20) - 1;
const MAX_COLUMNS: usize = 1 << 14;
const MAX_CHARACTERS: usize = (1 << 15) - 1;
/// About what a cell takes in the writer, and then in the sheet's XML.
const CELL_BYTES: u64 = 200;

pub(super) struct Writer {
    /// Only its conditional formats, of which it gets none, are not unwind-safe.
    sheet: AssertUnwindSafe<Worksheet>,
    rows: usize,
    /// The number of cells at which the free memory is looked at again.
    next_check: usize,
}

impl Writer {
    pub(super) fn new(names: &[String]) -> Result<Self, Error> {
        if names.len() > MAX_COLUMNS {
            return Err(failed(format_args!("a sheet has at most {MAX_COLUMNS} columns")));
        }
        let mut sheet = Worksheet::new();
        for (column, name) in (0..).zip(names) {
            sheet.write_string(0, column, name).map_err(failed)?;
        }
        sheet.set_freeze_panes(1, 0).map_err(failed)?;
        Ok(Self { sheet: AssertUnwindSafe(sheet), rows: 0, next_check: 0 })
    }

    pub(super) fn add(&mut self, types: &[ColumnType], columns: &[Stored]) -> Result<(), Error> {
        let first_row = self.rows as u32 + 1;
        self.rows += columns[0].valid.len();
        if self.rows > MAX_ROWS {
            return Err(failed(format_args!("a sheet has at most {MAX_ROWS} rows below the names")));
        }
        let cells = self.rows * columns.len();
        if cells > self.next_check {
            memory::check(cells as u64 * CELL_BYTES)
                .map_err(|lack| failed(format_args!("its cells {lack}")))?;
            self.next_check = cells + cells / 2;
        }
        for ((position, column), &kind) in (0..).zip(columns).zip(types) {
            if let Some(at) = column.texts.iter().position(|text| text.chars().count() > MAX_CHARACTERS) {
                let (row, column) = (first_row as usize + at, position + 1);
                return Err(failed(format_args!(
                    "row {row} has over {MAX_CHARACTERS} characters in column {column}"
                )));
            }
            self.add_column(first_row, position, kind, column).map_err(failed)?;
        }
        Ok(())
    }

    /// Text is written as text, so that no cell is run as a formula.
    fn add_column(
        &mut self,
        first_row: u32,
        position: u16,
        kind: ColumnType,
        column: &Stored,
    ) -> Result<(), XlsxError> {
        let mut marks = column.marks.iter();
        for (at, row) in (0..column.valid.len()).zip(first_row..) {
            match kind {
                _ if !column.valid[at] => {
                    self.sheet.write_string(row, position, marks.next().unwrap_or_default())
                }
                ColumnType::Text => self.sheet.write_string(row, position, &column.texts[at]),
                // Excel keeps 15 digits.
                ColumnType::Integer if column.integers[at].unsigned_abs() >= 10_u64.pow(15) => {
                    self.sheet.write_string(row, position, column.integers[at].to_string())
                }
                ColumnType::Integer => self.sheet.write_number(row, position, column.integers[at] as f64),
                ColumnType::Float => self.sheet.write_number(row, position, column.floats[at]),
            }?;
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<Vec<u8>, Error> {
        let mut workbook = Workbook::new();
        // With today's date, the same table would not give the same bytes.
        let created = ExcelDateTime::from_ymd(2000, 1, 1).map_err(failed)?;
        workbook.set_properties(&DocProperties::new().set_creation_datetime(&created));
        workbook.push_worksheet(self.sheet.0);
        workbook.save_to_buffer().map_err(failed)
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the table cannot be written as a workbook ({cause}); write it as CSV or Parquet"))
}
