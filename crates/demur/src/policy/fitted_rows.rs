//! Knowing the rows again that a calibrator was fitted on, so that no guarantee is tested on them.

use demur_core::{LabelMatrix, LabelRow};

use crate::fingerprint::{Fingerprint, RowSample};

/// How many of the rows are remembered.
const SAMPLE_ROWS: usize = 48;
/// Rows are told by their probabilities only if at most one in this many has a twin.
const ROWS_PER_TWIN: f64 = 20.0;
/// What precedes the chance that another row of the model is like a given one of the sample.
const CHANCE: &str = "chance=";

/// A checksum of all the probabilities, that chance, and the fingerprints of a sample of the rows.
pub(super) fn record(probabilities: &LabelMatrix<'_, f64>) -> String {
    let (sample, singles, twins) =
        RowSample::new(probabilities.rows().map(fingerprint).collect(), SAMPLE_ROWS);
    let mut words = vec![checksum(probabilities)];
    if ROWS_PER_TWIN * twins < singles {
        words.push(format!("{CHANCE}{:.1e}", sample.chance));
        words.extend(sample.rows.iter().map(|row| format!("{row:016x}")));
    }
    words.join(" ")
}

/// Whether these are the recorded rows, or share a part with them.
pub(super) fn overlaps(record: &str, probabilities: &LabelMatrix<'_, f64>) -> bool {
    let mut words = record.split(' ');
    let are_the_same = words.next() == Some(&checksum(probabilities));
    let chance = words.next().and_then(|word| word.strip_prefix(CHANCE)?.parse().ok()).unwrap_or(0.0);
    let rows = words.filter_map(|word| u64::from_str_radix(word, 16).ok()).collect();
    are_the_same || RowSample { chance, rows }.overlaps(probabilities.rows().map(fingerprint))
}

/// A sparse row has that of its dense twin.
fn fingerprint(row: LabelRow<'_, f64>) -> u64 {
    let unlisted = Fingerprint::of_row(&[0.0]).0.wrapping_mul(row.unlisted_count() as u64);
    Fingerprint::of_row(row.values()).0.wrapping_add(unlisted)
}

/// A sum, so that the order of rows and of columns plays no part.
fn checksum(probabilities: &LabelMatrix<'_, f64>) -> String {
    let mixed = |p: &f64| (p.to_bits() ^ p.to_bits() >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let cells = probabilities.nrows() * probabilities.ncols();
    format!("{:016x}", probabilities.values().iter().map(mixed).fold(cells as u64, u64::wrapping_add))
}
