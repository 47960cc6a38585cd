//! One row of a result table, with errors that name the file, the row and the column.

use std::borrow::Cow;
use std::path::Path;

use demur_data::Batch;

use crate::Error;

/// No loss, cost or count comes near this, and sums of squares of such numbers do not overflow.
const LARGEST: f64 = 1e100;
/// How far a mean may leave its range by rounding.
const ROUNDING: f64 = 1e-9;

/// One value of a row. `None` is an empty cell.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Cell<'a> {
    /// A name or a word.
    Text(Cow<'a, str>),
    /// A whole number.
    Count(Option<usize>),
    /// Any other number.
    Number(Option<f64>),
}

/// A row's cells, each with its column's name.
pub(crate) type Cells<'a> = Vec<(&'static str, Cell<'a>)>;

/// A row that is being read. Columns are found by name, in any order and letter case, and others are ignored.
pub struct Row<'a> {
    pub(super) path: &'a Path,
    /// Among the table's rows, from 1.
    pub(super) number: usize,
    pub(super) names: &'a [String],
    pub(super) source: Source<'a>,
}

pub(super) enum Source<'a> {
    /// The row of this index in a part of a file.
    File(&'a Batch, usize),
    Memory(Cells<'a>),
}

impl Row<'_> {
    /// Its number among the table's rows, from 1.
    pub fn number(&self) -> usize {
        self.number
    }

    /// An error that names the file and this row.
    pub fn error(&self, problem: impl AsRef<str>) -> Error {
        let problem = format!("row {}: {}", self.number(), problem.as_ref());
        Error::Malformed { path: self.path.to_owned(), problem }
    }

    /// The value of a cell that is needed, or else an error that says whether the cell or its column is lacking.
    pub fn need<T>(&self, column: &str, value: Option<T>) -> Result<T, Error> {
        if let Some(value) = value {
            return Ok(value);
        }
        self.need_column(column)?;
        Err(self.error(format!("`{column}` is empty")))
    }

    fn position(&self, column: &str) -> Option<usize> {
        self.names.iter().position(|name| name.eq_ignore_ascii_case(column))
    }

    pub(crate) fn need_column(&self, column: &str) -> Result<(), Error> {
        if self.position(column).is_some() {
            return Ok(());
        }
        let problem = format!("there is no column `{column}`");
        Err(Error::Malformed { path: self.path.to_owned(), problem })
    }
}

pub(crate) fn optional_text(row: &Row<'_>, name: &str) -> Result<Option<String>, Error> {
    let text = row.position(name).and_then(|column| match &row.source {
        Source::File(batch, index) => Some(batch.text(*index, column).into_owned()),
        Source::Memory(cells) => match &cells[column].1 {
            Cell::Text(text) => Some(text.to_string()),
            Cell::Count(_) | Cell::Number(_) => None,
        },
    });
    Ok(text.filter(|text| !text.is_empty()))
}

pub(crate) fn text(row: &Row<'_>, name: &str) -> Result<String, Error> {
    row.need(name, optional_text(row, name)?)
}

/// A number that is not negative.
pub(crate) fn optional_number(row: &Row<'_>, name: &str) -> Result<Option<f64>, Error> {
    let Some(column) = row.position(name) else { return Ok(None) };
    let number = match &row.source {
        Source::File(batch, index) => batch.number(*index, column).map_err(|_| {
            row.error(format!("`{name}` is {:?}, which is not a number", batch.text(*index, column)))
        })?,
        Source::Memory(cells) => match cells[column].1 {
            Cell::Number(number) => return Ok(number),
            Cell::Count(count) => return Ok(count.map(|count| count as f64)),
            Cell::Text(_) => return Ok(None),
        },
    };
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

/// A number whose cell may be empty, but whose column must be there.
pub(crate) fn number_or_empty(row: &Row<'_>, name: &str) -> Result<Option<f64>, Error> {
    row.need_column(name)?;
    optional_number(row, name)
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
