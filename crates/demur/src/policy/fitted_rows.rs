//! Knowing the rows again that a calibrator was fitted on, so that no guarantee is tested on them.

use std::collections::HashSet;

use demur_core::{LabelMatrix, LabelRow};

use crate::fingerprint::Fingerprint;

/// How many of the rows are remembered.
const SAMPLE_ROWS: usize = 48;
/// This many of them among other rows, beyond the most that chance explains, are no coincidence.
const MIN_SHARED_ROWS: f64 = 3.0;
const STANDARD_ERRORS: f64 = 5.0;
/// Rows are told by their probabilities only if at most one in this many has a twin.
const ROWS_PER_TWIN: usize = 20;
/// What precedes the chance that another row of the model is like a given one of the sample.
const CHANCE: &str = "chance=";

/// A checksum of all the probabilities, that chance, and the fingerprints of a sample of the rows.
pub(super) fn record(probabilities: &LabelMatrix<'_, f64>) -> String {
    let mut rows: Vec<Fingerprint> = probabilities.rows().map(fingerprint).collect();
    rows.sort_unstable();
    let with_count = |count: usize| rows.chunk_by(PartialEq::eq).filter(move |alike| alike.len() == count);
    let (singles, twins) = (with_count(1).count(), with_count(2).count());
    let mut words = vec![checksum(probabilities)];
    if ROWS_PER_TWIN * twins < singles {
        // Good and Turing's estimate.
        let chance = 2.0 * twins as f64 / (singles as f64 * rows.len() as f64);
        words.push(format!("{CHANCE}{chance:.1e}"));
        words.extend(with_count(1).take(SAMPLE_ROWS).map(|row| format!("{:016x}", row[0].0)));
    }
    words.join(" ")
}

/// Whether these are the recorded rows, or share a part with them.
pub(super) fn overlaps(record: &str, probabilities: &LabelMatrix<'_, f64>) -> bool {
    let mut words = record.split(' ');
    if words.next() == Some(&checksum(probabilities)) {
        return true;
    }
    let Some(chance) = words.next().and_then(|word| word.strip_prefix(CHANCE)?.parse::<f64>().ok()) else {
        return false;
    };
    let mut sample: HashSet<u64> = words.filter_map(|word| u64::from_str_radix(word, 16).ok()).collect();
    let expected = chance * (sample.len() * probabilities.nrows()) as f64;
    let shared = probabilities.rows().filter(|&row| sample.remove(&fingerprint(row).0));
    shared.count() as f64 >= MIN_SHARED_ROWS + expected + STANDARD_ERRORS * expected.sqrt()
}

/// A sparse row has that of its dense twin.
fn fingerprint(row: LabelRow<'_, f64>) -> Fingerprint {
    let unlisted = Fingerprint::of_row(&[0.0]).0.wrapping_mul(row.unlisted_count() as u64);
    Fingerprint(Fingerprint::of_row(row.values()).0.wrapping_add(unlisted))
}

/// A sum, so that the order of rows and of columns plays no part.
fn checksum(probabilities: &LabelMatrix<'_, f64>) -> String {
    let mixed = |p: &f64| (p.to_bits() ^ p.to_bits() >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let cells = probabilities.nrows() * probabilities.ncols();
    format!("{:016x}", probabilities.values().iter().map(mixed).fold(cells as u64, u64::wrapping_add))
}
