//! Rows that are held column by column, each column in its own type.

use std::path::PathBuf;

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
    /// Sets `targets` to what `of_number` makes of the rows from `first` on, if the column has numbers. A null is NaN.
    #[inline(always)]
    pub(super) fn fill<'a, T: 'a>(
        &self,
        first: usize,
        targets: impl Iterator<Item = &'a mut T>,
        of_number: impl Fn(f64) -> T,
    ) {
        let valid = self.valid.get(first..).unwrap_or_default();
        let set = |(row, (target, number)): (usize, (&mut T, f64))| {
            let nan = if valid.get(row) == Some(&false) { u64::MAX } else { 0 };
            *target = of_number(f64::from_bits(number.to_bits() | nan));
        };
        match &self.values {
            Values::Floats(all) => targets.zip(all[first..].iter().copied()).enumerate().for_each(set),
            Values::Integers(all) => {
                targets.zip(all[first..].iter().map(|&n| n as f64)).enumerate().for_each(set)
            }
            Values::Bytes(all) => {
                targets.zip(all[first..].iter().map(|&n| n.into())).enumerate().for_each(set)
            }
            _ => {}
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
