//! Which numbers a learner takes as features, and which a stored classifier may hold.

use demur_core::Matrix;
use rayon::prelude::*;

use crate::Error;

/// Features up to this size can be squared and summed in doubles.
const MAX_FEATURE: f64 = 1e100;

/// Refuses the first feature that is missing, infinite or too large.
pub(crate) fn check_values(features: &Matrix) -> Result<(), Error> {
    let first_in_row = |row| {
        let mut first = None;
        features.for_each_stored(row, |column, value| {
            if !(-MAX_FEATURE..=MAX_FEATURE).contains(&value) && first.is_none() {
                first = Some((row, column, value));
            }
        });
        first
    };
    match (0..features.rows()).into_par_iter().with_min_len(1024).find_map_first(first_in_row) {
        Some((row, column, value)) => Err(Error::Data(format!(
            "feature {column} of row {row} (counting from 0) is {value:e}; learners take only numbers between \
             -1e100 and 1e100, so impute or rescale it"
        ))),
        None => Ok(()),
    }
}

/// Whether there are `count` numbers, all so small that no sum of their products with features overflows.
pub(crate) fn are_valid(values: &[f64], count: usize) -> bool {
    values.len() == count && values.iter().all(|value| value.abs() <= 1e140)
}
