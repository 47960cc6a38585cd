//! A result table's cells, with errors that name the file, the row and the column.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use demur_data::Frame;

use crate::tables::Error;

/// No loss, cost or count comes near this, and sums of squares of such numbers do not overflow.
const LARGEST: f64 = 1e100;
/// How far a mean may leave its range by rounding.
const ROUNDING: f64 = 1e-9;

/// A result table that has been read from a file. Columns are found by name, in any order and letter case.
#[derive(Debug)]
pub struct Sheet {
    path: PathBuf,
    frame: Frame,
    columns: Vec<Column>,
}

/// A column is converted only once it is asked for, since users may add their own.
#[derive(Debug)]
struct Column {
    name: String,
    texts: OnceLock<Texts>,
    numbers: OnceLock<Vec<f64>>,
}

/// A column of names, which mostly repeat the one above.
#[derive(Debug)]
struct Texts {
    runs: Vec<String>,
    run_of_row: Vec<usize>,
}

impl Texts {
    fn new(cells: Vec<String>) -> Self {
        let mut texts = Self { runs: Vec::new(), run_of_row: Vec::with_capacity(cells.len()) };
        for cell in cells {
            if texts.runs.last() != Some(&cell) {
                texts.runs.push(cell);
            }
            texts.run_of_row.push(texts.runs.len() - 1);
        }
        texts
    }
}

impl Sheet {
    /// Reads a table in any of the formats that demur reads.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let frame = Frame::read(&path)?;
        let column =
            |name: &str| Column { name: name.to_owned(), texts: OnceLock::new(), numbers: OnceLock::new() };
        let columns = frame.names().into_iter().map(column).collect();
        Ok(Self { path: path.as_ref().to_owned(), frame, columns })
    }

    /// Its rows, which are not checked until they are parsed.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.frame.rows()).map(|index| Row { sheet: self, index })
    }

    fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name))
    }
}

/// One row of a [`Sheet`].
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    sheet: &'a Sheet,
    index: usize,
}

impl Row<'_> {
    /// Its number among the table's rows, from 1.
    pub fn number(&self) -> usize {
        self.index + 1
    }

    /// An error that names the file and this row.
    pub fn error(&self, problem: impl AsRef<str>) -> Error {
        let problem = format!("row {}: {}", self.number(), problem.as_ref());
        Error::Malformed { path: self.sheet.path.clone(), problem }
    }

    /// The value of a cell that is needed, or else an error that says whether the cell or its column is lacking.
    pub fn need<T>(&self, column: &str, value: Option<T>) -> Result<T, Error> {
        if let Some(value) = value {
            return Ok(value);
        }
        self.need_column(column)?;
        Err(self.error(format!("`{column}` is empty")))
    }

    pub(crate) fn need_column(&self, column: &str) -> Result<(), Error> {
        if self.sheet.column(column).is_some() {
            return Ok(());
        }
        let problem = format!("there is no column `{column}`");
        Err(Error::Malformed { path: self.sheet.path.clone(), problem })
    }
}

pub(crate) fn optional_text(row: &Row<'_>, name: &str) -> Result<Option<String>, Error> {
    let Some(column) = row.sheet.column(name) else { return Ok(None) };
    let texts = match column.texts.get() {
        Some(texts) => texts,
        None => {
            let cells = row.sheet.frame.texts(&column.name)?;
            column.texts.get_or_init(|| Texts::new(cells))
        }
    };
    let text = &texts.runs[texts.run_of_row[row.index]];
    Ok(if text.is_empty() { None } else { Some(text.clone()) })
}

pub(crate) fn text(row: &Row<'_>, name: &str) -> Result<String, Error> {
    row.need(name, optional_text(row, name)?)
}

/// A number that is not negative.
pub(crate) fn optional_number(row: &Row<'_>, name: &str) -> Result<Option<f64>, Error> {
    let Some(column) = row.sheet.column(name) else { return Ok(None) };
    let numbers = match column.numbers.get() {
        Some(numbers) => numbers,
        None => {
            let cells = row.sheet.frame.numbers(&column.name)?;
            column.numbers.get_or_init(|| cells)
        }
    };
    let number = numbers[row.index];
    if number > LARGEST {
        return Err(row.error(format!("`{name}` is {number:e}, which is too large")));
    }
    if number < -ROUNDING {
        return Err(row.error(format!("`{name}` is {number}, but cannot be negative")));
    }
    // Adding 0 turns −0 into 0, which sorts apart from it.
    Ok(if number.is_nan() { None } else { Some(number + 0.0) })
}

pub(crate) fn number(row: &Row<'_>, name: &str) -> Result<f64, Error> {
    row.need(name, optional_number(row, name)?)
}

pub(crate) fn optional_share(row: &Row<'_>, name: &str) -> Result<Option<f64>, Error> {
    match optional_number(row, name)? {
        Some(share) if share > 1.0 + ROUNDING => {
            Err(row.error(format!("`{name}` is {share}, but shares run from 0 to 1")))
        }
        share => Ok(share.map(|share| share.clamp(0.0, 1.0))),
    }
}

pub(crate) fn share(row: &Row<'_>, name: &str) -> Result<f64, Error> {
    row.need(name, optional_share(row, name)?)
}

pub(crate) fn optional_count(row: &Row<'_>, name: &str) -> Result<Option<usize>, Error> {
    match optional_number(row, name)? {
        None => Ok(None),
        Some(number) if (0.0..1e15).contains(&number) && number.fract() == 0.0 => Ok(Some(number as usize)),
        Some(number) => Err(row.error(format!("`{name}` is {number}, which is not a count"))),
    }
}

pub(crate) fn count(row: &Row<'_>, name: &str) -> Result<usize, Error> {
    row.need(name, optional_count(row, name)?)
}
