//! Rows that are held column by column, each column in its own type.

use crate::Texts;
use crate::table::cell::Cell;

#[derive(Default)]
pub(crate) struct RowGroup {
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: usize,
    pub(crate) rows_before: u64,
}

pub(crate) struct Column {
    pub(crate) values: Values,
    /// Empty if nothing is null.
    pub(crate) valid: Vec<bool>,
}

pub(crate) enum Values {
    Floats(Vec<f64>),
    Integers(Vec<i64>),
    Texts(Texts),
    /// The items, and where each row's start and the last one's end.
    Lists(Texts, Vec<usize>),
}

impl Column {
    #[inline]
    pub(crate) fn get(&self, row: usize) -> Cell<'_> {
        if self.valid.get(row) == Some(&false) {
            return Cell::Missing;
        }
        match &self.values {
            Values::Floats(values) => Cell::Number(values[row]),
            Values::Integers(values) => Cell::Integer(values[row]),
            Values::Texts(texts) => Cell::Text(&texts[row]),
            Values::Lists(items, offsets) => Cell::List(items, offsets[row], offsets[row + 1]),
        }
    }
}
