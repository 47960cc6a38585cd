use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use demur_core::{Argument, Message, message};
use ndarray::Array2;

use super::Format;
use super::delimited::{self, Dialect};
use super::entries::Entries;
use super::parquet::RowGroup;
use super::schema::Schema;
use super::spelling::{self, Mark, NotANumber};
use crate::error::quote;
use crate::{Error, Place, Texts};

/// One value, as far as its format has read it.
#[derive(Clone, Copy)]
pub(crate) enum Cell<'a> {
    Missing,
    /// NaN is missing.
    Number(f64),
    Integer(i64),
    /// Text that the format knows to be text.
    Text(&'a str),
    /// A cell of a delimited file, which may spell anything.
    Written {
        text: &'a str,
        quoted: bool,
        mark: Mark,
    },
    /// The items from the first position up to the second.
    List(&'a Texts, usize, usize),
}

impl<'a> Cell<'a> {
    #[inline]
    pub(crate) fn text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) | Self::Written { text, .. } => text.into(),
            Self::Number(number) if !number.is_nan() => {
                spelling::digits(number, &mut zmij::Buffer::new()).to_owned().into()
            }
            Self::Missing | Self::Number(_) => "".into(),
            Self::Integer(number) => number.to_string().into(),
            Self::List(items, start, end) => {
                (start..end).map(|at| &items[at]).collect::<Vec<_>>().join(",").into()
            }
        }
    }

    /// As in R, `NA` is missing and `"NA"` is text.
    #[inline]
    pub(crate) fn is_missing(self) -> bool {
        match self {
            Self::Missing => true,
            Self::Number(number) => number.is_nan(),
            Self::Written { text, quoted, .. } => text.is_empty() || (!quoted && spelling::is_missing(text)),
            Self::Integer(_) | Self::Text(_) | Self::List(..) => false,
        }
    }

    #[inline]
    pub(crate) fn number(self) -> Result<f64, NotANumber> {
        match self {
            Self::Missing => Ok(f64::NAN),
            Self::Number(number) => Ok(number),
            Self::Integer(number) => Ok(number as f64),
            Self::Text(text) => spelling::number(text, Mark::LikelyPoint),
            Self::Written { text, mark, .. } => spelling::number(text, mark),
            Self::List(..) => Err(NotANumber::Text),
        }
    }

    #[inline]
    pub(crate) fn label(self, format: Format) -> Option<Option<bool>> {
        match self {
            // In ARFF only a bare `?` is missing, and a declared value such as `none` is text.
            Self::Text(text) if format == Format::Arff => spelling::label(text)?.map(Some),
            Self::Text(text) | Self::Written { text, .. } => spelling::label(text),
            _ => spelling::numeric_label(self.number().ok()?),
        }
    }
}

pub(crate) enum Cells {
    Delimited(delimited::Cells, Arc<Dialect>),
    Entries(Entries),
    Parquet(Arc<RowGroup>, Range<usize>),
}

/// Consecutive rows of a table, from which cells are taken as text, numbers or label values.
///
/// Rows count from 0 within the batch, and columns are positions in
/// [`TableReader::names`](super::TableReader::names). The methods panic if either is out of range.
pub struct Batch {
    pub(crate) schema: Arc<Schema>,
    pub(crate) cells: Cells,
}

impl std::fmt::Debug for Batch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Batch").field("rows", &self.rows()).finish_non_exhaustive()
    }
}

impl Batch {
    /// The number of rows, which may be 0.
    pub fn rows(&self) -> usize {
        match &self.cells {
            Cells::Delimited(cells, _) => cells.lines.len(),
            Cells::Entries(entries) => entries.lines.len(),
            Cells::Parquet(_, range) => range.len(),
        }
    }

    #[inline]
    pub(crate) fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        match &self.cells {
            Cells::Delimited(cells, dialect) => cells.get(dialect, row, column),
            Cells::Entries(entries) => entries.get(&self.schema.contents, row, column),
            Cells::Parquet(group, range) => group.get(range.start + row, column),
        }
    }

    /// A cell as it is written, so `007` stays `007` and `NA` stays `NA`. A null is empty.
    #[inline]
    pub fn text(&self, row: usize, column: usize) -> Cow<'_, str> {
        self.cell(row, column).text()
    }

    /// Whether a cell is null, empty, or a mark such as `NA` or `?`.
    #[inline]
    pub fn is_missing(&self, row: usize, column: usize) -> bool {
        self.cell(row, column).is_missing()
    }

    /// A cell as a number, however it is spelled (`0,5`, `93%`). It is NaN if missing, and may be infinite.
    #[inline]
    pub fn number(&self, row: usize, column: usize) -> Result<f64, Error> {
        self.cell(row, column).number().map_err(|fault| {
            let fix =
                message!["correct it, or name the column with ", Argument::Id, " if it identifies the rows"];
            self.not_a_number(row, column, &fault, fix)
        })
    }

    /// A cell as a label's value: 1, true or yes; 0, false or no; or `None` if it is missing, as `?` is.
    #[inline]
    pub fn label(&self, row: usize, column: usize) -> Result<Option<bool>, Error> {
        self.cell(row, column).label(self.schema.format).ok_or_else(|| self.not_a_label(row, column))
    }

    /// These columns as [numbers](Self::number), rows × columns in row-major order.
    pub fn numbers(&self, columns: &[usize]) -> Result<Array2<f64>, Error> {
        self.gather(columns, Self::number)
    }

    /// These columns as [label values](Self::label), rows × columns in row-major order.
    pub fn labels(&self, columns: &[usize]) -> Result<Array2<Option<bool>>, Error> {
        self.gather(columns, Self::label)
    }

    fn gather<T>(
        &self,
        columns: &[usize],
        read: impl Fn(&Self, usize, usize) -> Result<T, Error>,
    ) -> Result<Array2<T>, Error> {
        let mut values = Vec::with_capacity(self.rows() * columns.len());
        for row in 0..self.rows() {
            for &column in columns {
                values.push(read(self, row, column)?);
            }
        }
        Ok(Array2::from_shape_vec((self.rows(), columns.len()), values).expect("one value for each cell"))
    }

    /// An error that names the file, the line and the column of this cell, and then gives `message`.
    #[cold]
    pub fn error(&self, row: usize, column: usize, message: impl Into<Message>) -> Error {
        let path = &self.schema.path;
        let place = match &self.cells {
            Cells::Delimited(cells, _) => Place::line(path, cells.lines[row]),
            Cells::Entries(entries) => Place::line(path, entries.lines[row]),
            Cells::Parquet(group, range) => {
                Place { row: Some(group.rows_before + (range.start + row) as u64 + 1), ..Place::file(path) }
            }
        };
        place.column(&self.schema.names[column]).error(message)
    }

    #[cold]
    pub(crate) fn not_a_number(&self, row: usize, column: usize, fault: &NotANumber, fix: Message) -> Error {
        let text = quote(&self.text(row, column));
        let message = match fault {
            NotANumber::Text => message![text, " is not a number; ", fix],
            NotANumber::Ambiguous => {
                message![
                    text,
                    " may have decimals or thousands; give ",
                    Argument::Decimal.set("point"),
                    " or ",
                    Argument::Decimal.set("comma")
                ]
            }
        };
        self.error(row, column, message)
    }

    #[cold]
    pub(crate) fn not_a_label(&self, row: usize, column: usize) -> Error {
        let message = message![
            quote(&self.text(row, column)),
            " is no value for a label; write 1, true or yes, 0, false or no, or ? if it is missing, or check ",
            Argument::Labels,
            ", which takes a column of lists as list:COLUMN"
        ];
        self.error(row, column, message)
    }
}
