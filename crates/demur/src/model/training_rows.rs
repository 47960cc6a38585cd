//! Knowing a model's training rows again by their features. Its scores for them are too good to test a policy on.

use demur_core::Features;

use crate::fingerprint::{Fingerprint, RowSample};

/// One row in this many is remembered, and at least `MIN_SAMPLE_ROWS`. A hundred training rows then show, which is all
/// that a batch of a wide table has.
const ROWS_PER_SAMPLE_ROW: usize = 8;
const MIN_SAMPLE_ROWS: usize = 16_384;
/// Real data repeats some rows between any two files, so this share may be training rows beyond chance.
const TOLERATED_SHARE: f64 = 0.05;

pub(crate) fn sample(features: &Features) -> RowSample {
    let rows = features.rows();
    let size = MIN_SAMPLE_ROWS.max(rows / ROWS_PER_SAMPLE_ROW);
    let (sample, singles, twins) = RowSample::new(fingerprints(features), size);
    // Few twins say little of their chance, so take an upper bound.
    let max_twins = twins + 3.0 * twins.sqrt() + 2.0;
    RowSample { chance: (2.0 * max_twins / singles.max(1.0) + TOLERATED_SHARE) / rows as f64, ..sample }
}

/// The same for dense and sparse rows, and in single precision. Saved models depend on them, so they never change.
pub(super) fn fingerprints(features: &Features) -> Vec<u64> {
    let of_row = |row| {
        let mut sum = 0_u64;
        features.matrix().for_each_stored(row, |column, value| {
            let cell = Fingerprint(column as u64).with(u64::from((value as f32).to_bits()) << 32);
            sum = sum.wrapping_add(if value.abs() > 0.0 { cell.0 } else { 0 });
        });
        features.texts().fold(Fingerprint(sum), |hash, (_, texts)| hash.with_text(&texts[row])).0
    };
    (0..features.rows()).map(of_row).collect()
}
