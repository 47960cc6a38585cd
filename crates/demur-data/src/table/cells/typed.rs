//! Rows that are held column by column, each column in its own type.

use std::path::PathBuf;

use super::reading::Reading;
use crate::Texts;
use crate::table::cell::Cell;

#[derive(Default)]
pub(crate) struct RowGroup {
    /// The file, which may be one part of the table.
    pub(crate) path: PathBuf,
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: usize,
    pub(crate) rows_before: u64,
}

#[derive(Default)]
pub(crate) struct Column {
    pub(crate) values: Values,
    /// Empty if nothing is null.
    pub(crate) valid: Vec<bool>,
}

#[derive(Default)]
pub(crate) enum Values {
    /// Every cell is missing.
    #[default]
    Skipped,
    /// The same text in every row.
    Constant(String),
    Floats(Vec<f64>),
    Integers(Vec<i64>),
    /// Small whole numbers, such as labels in memory.
    Bytes(Vec<i8>),
    Texts(Texts),
    /// The items, and where each row's start and the last one's end.
    Lists(Texts, Vec<usize>),
    Vectors(Vec<f64>, Vec<usize>),
}

impl Column {
    /// If the column has numbers, sets every `step`th of the `targets` to what a row from `first` on reads as.
    #[inline(always)]
    pub(super) fn fill<R: Reading>(&self, first: usize, targets: &mut [R::Value], step: usize) {
        let cells = targets.iter_mut().step_by(step);
        match &self.values {
            Values::Floats(all) => cells.zip(&all[first..]).for_each(|(cell, &x)| *cell = R::of_number(x)),
            Values::Integers(all) => cells.zip(&all[first..]).for_each(|(cell, &n)| *cell = R::of_integer(n)),
            Values::Bytes(all) => {
                cells.zip(&all[first..]).for_each(|(cell, &n)| *cell = R::of_integer(n.into()))
            }
            _ => return,
        }
        let (valid, null) = (self.valid.get(first..).unwrap_or_default(), R::of_number(f64::NAN));
        for (cell, &is_valid) in targets.iter_mut().step_by(step).zip(valid) {
            *cell = std::hint::select_unpredictable(is_valid, *cell, null);
        }
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> Cell<'_> {
        if self.valid.get(row) == Some(&false) {
            return Cell::Missing;
        }
        match &self.values {
            Values::Skipped => Cell::Missing,
            Values::Constant(text) => Cell::Text(text),
            Values::Floats(values) => Cell::Number(values[row]),
            Values::Integers(values) => Cell::Integer(values[row]),
            Values::Bytes(values) => Cell::Integer(values[row].into()),
            Values::Texts(texts) => Cell::Text(&texts[row]),
            Values::Lists(items, offsets) => Cell::List(items, offsets[row], offsets[row + 1]),
            Values::Vectors(items, offsets) => Cell::Vector(&items[offsets[row]..offsets[row + 1]]),
        }
    }
}
