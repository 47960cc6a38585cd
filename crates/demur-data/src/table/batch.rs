use std::borrow::Cow;
use std::sync::Arc;

use demur_core::{Argument, Message, message};
use ndarray::Array2;

use super::cell::Cell;
use super::cells::Cells;
use super::schema::{Content, Schema};
use super::spelling::NotANumber;
use crate::error::quote;
use crate::{Error, Texts, json};

/// Consecutive rows of a table, from which cells are taken as text, numbers or label values.
///
/// Rows count from 0 within the batch, and columns are positions in
/// [`TableReader::names`](super::TableReader::names). The methods panic if either is out of range.
#[derive(Clone)]
pub struct Batch {
    pub(crate) schema: Arc<Schema>,
    pub(crate) cells: Arc<Cells>,
}

impl Batch {
    /// The number of rows, which may be 0.
    pub fn rows(&self) -> usize {
        self.cells.rows()
    }

    #[inline(always)]
    pub(crate) fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        self.cells.get(&self.schema.contents, row, column)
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

    /// Whether a column comes from the names of folders such as `shard=1`, and so holds no scores or answers.
    pub fn is_partition(&self, column: usize) -> bool {
        self.schema.contents[column] == Content::Partition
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
        let mut values = self.plain_numbers(columns);
        // Without an early exit the usual case is vectorised.
        if values.iter().fold(false, |any, value| any | value.is_nan()) {
            for (at, value) in values.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
                *value = self.number(at / columns.len(), columns[at % columns.len()])?;
            }
        }
        Ok(Array2::from_shape_vec((self.rows(), columns.len()), values).expect("one value for each cell"))
    }

    /// These columns as numbers, row by row, with NaN for each cell that only [`Self::number`] can tell.
    pub(crate) fn plain_numbers(&self, columns: &[usize]) -> Vec<f64> {
        self.cells.plain_numbers(&self.schema.contents, columns)
    }

    /// These columns as labels' values, row by row, with `None` for each cell that only [`Self::label`] can tell.
    pub fn plain_labels(&self, columns: &[usize]) -> Vec<Option<Option<bool>>> {
        self.cells.plain_labels(&self.schema.contents, columns)
    }

    /// A column's cells as [text](Self::text).
    pub fn texts(&self, column: usize) -> Texts {
        let mut texts = Texts::default();
        for row in 0..self.rows() {
            match self.cell(row, column) {
                Cell::Integer(number) => texts.push(itoa::Buffer::new().format(number)),
                cell => texts.push(&cell.text()),
            }
        }
        texts
    }

    /// The names in a list, exactly as they are, if the cell is one: the format's own, or JSON as text.
    pub fn names(&self, row: usize, column: usize) -> Option<Texts> {
        match self.cell(row, column) {
            Cell::List(items, start, end) => Some((start..end).map(|item| &items[item]).collect()),
            Cell::Text(text) | Cell::Written { text, .. } => {
                json::parse(text).ok()?.as_array()?.iter().map(json::Value::as_str).collect()
            }
            _ => None,
        }
    }

    /// An error that names the file, the line and the column of this cell, and then gives `message`.
    #[cold]
    pub fn error(&self, row: usize, column: usize, message: impl Into<Message>) -> Error {
        let place = self.cells.place(&self.schema.path, row).column(&self.schema.names[column]);
        place.error(message).remarking(self.schema.other_sheets.as_ref())
    }

    #[cold]
    pub(crate) fn not_a_number(&self, row: usize, column: usize, fault: &NotANumber, fix: Message) -> Error {
        let text = quote(&self.text(row, column));
        let marks = message![Argument::Decimal.set("point"), " or ", Argument::Decimal.set("comma")];
        let message = match fault {
            NotANumber::Text => message![text, " is not a number; ", fix],
            NotANumber::Ambiguous => message![text, " may have decimals or thousands; give ", marks],
            NotANumber::OtherMark => {
                message![text, " has another decimal mark than the rows above were read with; give ", marks]
            }
        };
        self.error(row, column, message)
    }

    #[cold]
    pub(crate) fn not_a_label(&self, row: usize, column: usize) -> Error {
        let text = self.text(row, column);
        let fault = message![quote(&text), " is no value for a label; "];
        if self.cell(row, column).number() == Ok(-1.0) {
            let example = Argument::LabelValues.set("-1=missing,blank=0");
            return self.error(
                row,
                column,
                message![fault, "say what it means, as in ", example, ", or -1=0"],
            );
        }
        let message = message![
            fault,
            "write 1, true or yes, 0, false or no, or ? if it is missing, say what it means with ",
            Argument::LabelValues,
            ", or check ",
            Argument::Labels,
            ", which takes a column of lists as list:COLUMN"
        ];
        self.error(row, column, message)
    }
}
