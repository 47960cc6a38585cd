//! Signs in held-out rows that tuning should be done in another way.

use std::collections::HashMap;

use demur_core::{Argument, Warning, WarningKind, message};
use ndarray::ArrayView2;

/// Whether the probabilities promise clearly more or fewer mistakes than they make, among the 1s or among the 0s.
pub(crate) fn is_miscalibrated(
    probabilities: ArrayView2<'_, f64>,
    truth: ArrayView2<'_, Option<bool>>,
) -> bool {
    [true, false].into_iter().any(|answer| {
        let (mut promised, mut made) = (0.0, 0.0);
        for (&p, &relevant) in probabilities.iter().zip(truth) {
            if (p > 0.5) == answer && relevant.is_some() {
                promised += p.min(1.0 - p);
                made += f64::from(relevant != Some(answer));
            }
        }
        let (less, more) = (f64::min(promised, made), f64::max(promised, made));
        // A count's standard error is about its square root.
        more > 1.25 * less && more - less > 4.0 * more.sqrt()
    })
}

/// A warning if many rows repeat an earlier one, in both their probabilities and their truth.
///
/// A model with few distinct outputs repeats its probabilities too, but the truth then varies among those rows.
pub(crate) fn repeats_warning(
    probabilities: ArrayView2<'_, f64>,
    truth: ArrayView2<'_, Option<bool>>,
) -> Option<Warning> {
    let mut firsts = HashMap::new();
    let (mut alike, mut same) = (0, 0);
    for (row, values) in probabilities.rows().into_iter().enumerate() {
        // A hash stands for the row. Two rows that share one by chance would count as one repeat too many.
        let hash = values
            .fold(0_u64, |hash, p| (hash.rotate_left(23) ^ p.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let first = *firsts.entry(hash).or_insert(row);
        if first < row {
            alike += 1;
            same += usize::from(truth.row(first) == truth.row(row));
        }
    }
    let (rows, distinct) = (probabilities.nrows(), firsts.len());
    if 5 * same < rows || 50 * (alike - same) > alike || distinct < 10 {
        return None;
    }
    let fault = format!(
        "{same} of the {rows} rows repeat an earlier row's probabilities and truth. If they are the same cases again, \
         the guarantee counts them too often and does not hold; remove them, or name the column that tells which \
         belong together with "
    );
    Some(Warning::new(WarningKind::Data, message![fault, Argument::Group]))
}
