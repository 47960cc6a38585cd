//! Knowing the rows again that a calibrator was fitted on, so that no guarantee is tested on them.

use std::collections::HashSet;

use ndarray::ArrayView2;

use crate::fingerprint::Fingerprint;

/// How many of the rows are remembered.
const SAMPLE_ROWS: usize = 48;
/// This many of them among other rows are no coincidence.
const MIN_SHARED_ROWS: usize = 3;
/// Rows are told by their probabilities only if at most one in this many has a twin.
const ROWS_PER_TWIN: usize = 500;

/// A checksum of all the probabilities, followed by the fingerprints of a sample of the rows.
pub(super) fn record(probabilities: ArrayView2<'_, f64>) -> String {
    let mut rows: Vec<Fingerprint> = probabilities.rows().into_iter().map(Fingerprint::of_row).collect();
    rows.sort_unstable();
    let with_count = |count: usize| rows.chunk_by(PartialEq::eq).filter(move |alike| alike.len() == count);
    let mut words = vec![checksum(probabilities)];
    // Twins show how often other rows would have the same probabilities by chance (Good and Turing).
    if ROWS_PER_TWIN * with_count(2).count() < with_count(1).count() {
        words.extend(with_count(1).take(SAMPLE_ROWS).map(|row| format!("{:016x}", row[0].0)));
    }
    words.join(" ")
}

/// Whether these are the recorded rows, or share a part with them.
pub(super) fn overlaps(record: &str, probabilities: ArrayView2<'_, f64>) -> bool {
    let mut words = record.split(' ');
    if words.next() == Some(&checksum(probabilities)) {
        return true;
    }
    let mut sample: HashSet<u64> = words.filter_map(|word| u64::from_str_radix(word, 16).ok()).collect();
    let shared = probabilities.rows().into_iter().filter(|row| sample.remove(&Fingerprint::of_row(row).0));
    shared.count() >= MIN_SHARED_ROWS
}

/// A sum, so that the order of rows and of columns plays no part.
fn checksum(probabilities: ArrayView2<'_, f64>) -> String {
    let mixed = |p: &f64| (p.to_bits() ^ p.to_bits() >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    format!("{:016x}", probabilities.iter().map(mixed).fold(probabilities.len() as u64, u64::wrapping_add))
}
