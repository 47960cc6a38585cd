//! Cells with numbers, read as numbers or as labels.

use crate::table::spelling::numeric_label;

/// A null is read as NaN is.
pub(super) trait Reading {
    type Value: Copy;
    /// What stands for any other cell.
    const UNREAD: Self::Value;

    fn of_number(number: f64) -> Self::Value;
    fn of_integer(number: i64) -> Self::Value;
}

pub(super) struct AsNumber;

impl Reading for AsNumber {
    type Value = f64;
    const UNREAD: f64 = f64::NAN;

    fn of_number(number: f64) -> f64 {
        number
    }

    fn of_integer(number: i64) -> f64 {
        number as f64
    }
}

pub(super) struct AsLabel;

impl Reading for AsLabel {
    type Value = Option<Option<bool>>;
    const UNREAD: Self::Value = None;

    fn of_number(number: f64) -> Self::Value {
        numeric_label(number)
    }

    fn of_integer(number: i64) -> Self::Value {
        std::hint::select_unpredictable(matches!(number, 0 | 1), Some(Some(number == 1)), None)
    }
}
