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
    Text(Cow<'a, str>),
    Count(Option<usize>),
    Number(Option<f64>),
}

/// A row's cells, each with its column's name.
pub(crate) type Cells<'a> = Vec<(&'static str, Cell<'a>)>;

/// A row that is being read. Columns are found by name, in any order and letter case, and others are ignored.
pub struct Row<'a> {
    pub(super) path: &'a Path,
    /// Among the table's rows, from 1.
    pub(crate) number: usize,
    pub(super) names: &'a [String],
    pub(super) source: Source<'a>,
}

pub(super) enum Source<'a> {
    /// The row of this index in a part of a file.
    File(&'a Batch, usize),
    Memory(Cells<'a>),
}

impl Row<'_> {
    pub(crate) fn error(&self, problem: impl AsRef<str>) -> Error {
        Error::malformed(self.path, format!("row {}: {}", self.number, problem.as_ref()))
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|other| other.eq_ignore_ascii_case(name))
    }

    pub(super) fn need_column(&self, name: &str) -> Result<usize, Error> {
        self.position(name).ok_or_else(|| Error::malformed(self.path, format!("there is no column `{name}`")))
    }

    /// The value of a cell that is needed, or else an error that says whether the cell or its column is lacking.
    pub(super) fn need<T>(&self, name: &str, value: Option<T>) -> Result<T, Error> {
        value.map_or_else(|| self.need_column(name).and(Err(self.error(format!("`{name}` is empty")))), Ok)
    }

    pub(super) fn need_all(
        &self,
        cells: impl IntoIterator<Item = (&'static str, Option<f64>)>,
    ) -> Result<(), Error> {
        cells.into_iter().try_for_each(|(name, value)| self.need(name, value).map(drop))
    }

    pub(super) fn text(&self, name: &str) -> Option<String> {
        let text = match (&self.source, self.position(name)?) {
            (Source::File(batch, index), column) => batch.text(*index, column).into_owned(),
            (Source::Memory(cells), column) => match &cells[column].1 {
                Cell::Text(text) => text.to_string(),
                Cell::Count(_) | Cell::Number(_) => return None,
            },
        };
        Some(text).filter(|text| !text.is_empty())
    }

    /// A number that is not negative.
    pub(super) fn number(&self, name: &str) -> Result<Option<f64>, Error> {
        let Some(column) = self.position(name) else { return Ok(None) };
        let number = match &self.source {
            Source::File(batch, index) => batch.number(*index, column).map_err(|_| {
                self.error(format!("`{name}` is {:?}, which is not a number", batch.text(*index, column)))
            })?,
            Source::Memory(cells) => match cells[column].1 {
                Cell::Number(number) => return Ok(number),
                Cell::Count(count) => return Ok(count.map(|count| count as f64)),
                Cell::Text(_) => return Ok(None),
            },
        };
        if number > LARGEST {
            return Err(self.error(format!("`{name}` is {number:e}, which is too large")));
        }
        if number < -ROUNDING {
            return Err(self.error(format!("`{name}` is {number}, but cannot be negative")));
        }
        // Adding 0 turns −0 into 0, which sorts apart from it.
        Ok(if number.is_nan() { None } else { Some(number + 0.0) })
    }

    /// A number whose cell may be empty, but whose column must be there.
    pub(super) fn number_or_empty(&self, name: &str) -> Result<Option<f64>, Error> {
        self.need_column(name).and_then(|_| self.number(name))
    }

    pub(super) fn share(&self, name: &str) -> Result<Option<f64>, Error> {
        match self.number(name)? {
            Some(share) if share > 1.0 + ROUNDING => {
                Err(self.error(format!("`{name}` is {share}, but shares run from 0 to 1")))
            }
            share => Ok(share.map(|share| share.clamp(0.0, 1.0))),
        }
    }

    pub(super) fn needed_share(&self, name: &str) -> Result<f64, Error> {
        self.need(name, self.share(name)?)
    }

    pub(super) fn count(&self, name: &str) -> Result<Option<usize>, Error> {
        match self.number(name)? {
            Some(number) if !(0.0..1e15).contains(&number) || number.fract() != 0.0 => {
                Err(self.error(format!("`{name}` is {number}, which is not a count")))
            }
            number => Ok(number.map(|number| number as usize)),
        }
    }
}
