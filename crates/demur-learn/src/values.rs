//! Which numbers a learner takes as features, and which a stored classifier may hold.

use std::ops::Range;

use demur_core::Matrix;
use rayon::prelude::*;

use crate::Error;
use crate::simd::vectorised;

/// Features up to this size can be squared and summed in doubles.
const MAX_FEATURE: f64 = 1e100;

/// Refuses the first feature that is missing, infinite or too large.
pub(crate) fn check_values(features: &Matrix) -> Result<(), Error> {
    let fault = |first| check_rows(features, first..features.rows().min(first + 1024)).err();
    (0..features.rows()).into_par_iter().step_by(1024).find_map_first(fault).map_or(Ok(()), Err)
}

/// [`check_values`] for some rows.
pub(crate) fn check_rows(features: &Matrix, rows: Range<usize>) -> Result<(), Error> {
    if dense_rows(features, rows.clone()).is_some_and(are_features) {
        return Ok(());
    }
    for row in rows {
        let mut first = None;
        features.for_each_stored(row, |column, value| {
            if !(-MAX_FEATURE..=MAX_FEATURE).contains(&value) && first.is_none() {
                first = Some((column, value));
            }
        });
        if let Some((column, value)) = first {
            return Err(Error::Data(format!(
                "feature {column} of row {row} (counting from 0) is {value:e}; learners take only numbers between \
                 -1e100 and 1e100, so impute or rescale it"
            )));
        }
    }
    Ok(())
}

/// These rows' values, if they are dense and lie row after row.
pub(crate) fn dense_rows(features: &Matrix, rows: Range<usize>) -> Option<&[f64]> {
    let Matrix::Dense(dense) = features else { return None };
    Some(&dense.as_slice()?[rows.start * dense.ncols()..rows.end * dense.ncols()])
}

vectorised! {
    fn are_features(values: &[f64]) -> bool {
        values.iter().fold(true, |all, value| all & (value.abs() <= MAX_FEATURE))
    }
}

/// Whether there are `count` numbers, all so small that no sum of their products with features overflows.
pub(crate) fn are_valid(values: &[f64], count: usize) -> bool {
    values.len() == count && values.iter().all(|value| value.abs() <= 1e140)
}
