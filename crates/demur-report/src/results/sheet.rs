//! A result table read row by row, with errors that name the file, the row and the column.

use std::cell::Cell;
use std::path::Path;

use demur_data::Frame;

use crate::Error;
use crate::words::count;

const TEXT: [&str; 7] = ["dataset", "learner", "noise", "loss", "measure", "rule", "strategy"];
/// No loss, cost or count comes near this, and sums of squares of such numbers do not overflow.
const LARGEST: f64 = 1e100;
/// How far a mean may leave its range by rounding.
const ROUNDING: f64 = 1e-9;

pub(super) struct Sheet<'a> {
    path: &'a Path,
    texts: Vec<(&'static str, Vec<String>)>,
    /// A column that is not numeric is an error only once it is asked for, since users may add their own.
    numbers: Vec<(String, Option<Vec<f64>>)>,
    frame: Frame,
    /// The number of rows left out, and the first one's index.
    left_out: Cell<Option<(usize, usize)>>,
}

impl<'a> Sheet<'a> {
    pub(super) fn read(path: &'a Path) -> Result<Self, Error> {
        let frame = Frame::read(path)?;
        let (mut texts, mut numbers) = (vec![], vec![]);
        for name in frame.names() {
            match TEXT.into_iter().find(|text| text.eq_ignore_ascii_case(name)) {
                Some(text) => texts.push((text, frame.texts(name)?)),
                None => numbers.push((name.to_owned(), frame.numbers(name).ok())),
            }
        }
        Ok(Self { path, texts, numbers, frame, left_out: Cell::default() })
    }

    /// What a reader should know of the rows that were left out, if any were.
    pub(super) fn remark(&self, name: &str) -> Option<String> {
        let (rows, first) = self.left_out.get()?;
        Some(format!(
            "{name} has {} whose setting is not among the run's means, first row {}. The report leaves out such rows.",
            count(rows, "row"),
            first + 1
        ))
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.frame.rows()).map(|index| Row { sheet: self, index })
    }
}

pub(super) struct Row<'a> {
    sheet: &'a Sheet<'a>,
    index: usize,
}

impl Row<'_> {
    pub(super) fn error(&self, problem: impl AsRef<str>) -> Error {
        let problem = format!("row {}: {}", self.index + 1, problem.as_ref());
        Error::Malformed { path: self.sheet.path.to_owned(), problem }
    }

    /// Notes that the row belongs to no setting. Users may cut a summary down, so this is no error.
    pub(super) fn leave_out(&self) -> Result<(), Error> {
        let (rows, first) = self.sheet.left_out.get().unwrap_or((0, self.index));
        self.sheet.left_out.set(Some((rows + 1, first)));
        Ok(())
    }

    /// Why a cell that is needed has no value.
    pub(super) fn absent(&self, column: &str) -> Error {
        if self.has(column) {
            return self.error(format!("`{column}` is empty"));
        }
        Error::Malformed {
            path: self.sheet.path.to_owned(),
            problem: format!("there is no column `{column}`"),
        }
    }

    pub(super) fn has(&self, column: &str) -> bool {
        self.sheet.frame.names().iter().any(|name| name.eq_ignore_ascii_case(column))
    }

    pub(super) fn optional_text(&self, column: &str) -> Option<&str> {
        let (_, cells) = self.sheet.texts.iter().find(|(name, _)| *name == column)?;
        Some(cells[self.index].as_str()).filter(|cell| !cell.is_empty())
    }

    pub(super) fn text(&self, column: &str) -> Result<&str, Error> {
        self.optional_text(column).ok_or_else(|| self.absent(column))
    }

    pub(super) fn optional_number(&self, column: &str) -> Result<Option<f64>, Error> {
        let number = match self.sheet.numbers.iter().find(|(name, _)| name.eq_ignore_ascii_case(column)) {
            None => return Ok(None),
            Some((_, Some(cells))) => cells[self.index],
            Some((name, None)) => self.sheet.frame.numbers(name)?[self.index],
        };
        if number > LARGEST {
            return Err(self.error(format!("`{column}` is {number:e}, which is too large")));
        }
        if number < -ROUNDING {
            return Err(self.error(format!("`{column}` is {number}, but cannot be negative")));
        }
        // Adding 0 turns −0 into 0, which sorts apart from it.
        Ok(Some(number + 0.0).filter(|number| !number.is_nan()))
    }

    pub(super) fn number(&self, column: &str) -> Result<f64, Error> {
        self.optional_number(column)?.ok_or_else(|| self.absent(column))
    }

    pub(super) fn optional_share(&self, column: &str) -> Result<Option<f64>, Error> {
        match self.optional_number(column)? {
            Some(share) if share > 1.0 + ROUNDING => {
                Err(self.error(format!("`{column}` is {share}, but shares run from 0 to 1")))
            }
            share => Ok(share.map(|share| share.clamp(0.0, 1.0))),
        }
    }

    pub(super) fn share(&self, column: &str) -> Result<f64, Error> {
        self.optional_share(column)?.ok_or_else(|| self.absent(column))
    }

    pub(super) fn whole(&self, column: &str) -> Result<u64, Error> {
        match self.number(column)? {
            number if (0.0..1e15).contains(&number) && number.fract() == 0.0 => Ok(number as u64),
            number => Err(self.error(format!("`{column}` is {number}, which is not a count"))),
        }
    }
}
