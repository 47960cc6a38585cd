//! A quick hash of rows, which stays the same from release to release, and knowing rows again by it.

use serde::{Deserialize, Serialize};

/// A running hash. It tells rows apart, and is no defence against someone who wants two to collide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Fingerprint(pub(crate) u64);

impl Fingerprint {
    /// One step of SplitMix64.
    #[must_use]
    pub(crate) fn with(self, word: u64) -> Self {
        let mut state = (self.0 ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(state ^ state >> 31)
    }

    /// The word [with](Self::with) which this hash becomes `next`. Each step of SplitMix64 can be undone.
    pub(crate) fn word_to(self, next: Self) -> u64 {
        let mut state = next.0;
        state = (state ^ state >> 31 ^ state >> 62).wrapping_mul(0x3196_42b2_d24d_8ec3);
        state = (state ^ state >> 27 ^ state >> 54).wrapping_mul(0x96de_1b17_3f11_9089);
        (state ^ state >> 30 ^ state >> 60).wrapping_sub(0x9e37_79b9_7f4a_7c15) ^ self.0
    }

    #[must_use]
    pub(crate) fn with_text(self, text: &str) -> Self {
        text.bytes().fold(self.with(text.len() as u64), |hash, byte| hash.with(byte.into()))
    }

    /// Of a row's probabilities, in any order and in single precision, so that it outlives a change of format.
    pub(crate) fn of_row<'a>(probabilities: impl IntoIterator<Item = &'a f64>) -> Self {
        let each = probabilities.into_iter().map(|&p| Self::default().with((p as f32).to_bits().into()).0);
        Self(each.fold(0, u64::wrapping_add))
    }

    /// As a number in [0, 1).
    pub(crate) fn uniform(self) -> f64 {
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }
}

/// A sample of some rows, by which they are known again among others.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct RowSample {
    /// The chance that an independent row is like a given one of the sample.
    pub(crate) chance: f64,
    /// The lowest fingerprints of the rows that have no twin, in order.
    pub(crate) rows: Vec<u64>,
}

impl RowSample {
    /// Also gives the number of rows without a twin, and of the pairs of twins.
    pub(crate) fn new(mut rows: Vec<u64>, size: usize) -> (Self, f64, f64) {
        rows.sort_unstable();
        let with_count = |count| rows.chunk_by(PartialEq::eq).filter(move |alike| alike.len() == count);
        let (singles, twins) = (with_count(1).count() as f64, with_count(2).count() as f64);
        // Good and Turing's estimate.
        let chance = 2.0 * twins / (singles * rows.len() as f64);
        (Self { chance, rows: with_count(1).take(size).map(|row| row[0]).collect() }, singles, twins)
    }

    /// Whether more of the sample is among `rows` than chance explains.
    pub(crate) fn overlaps(&self, rows: impl ExactSizeIterator<Item = u64>) -> bool {
        const MIN_SHARED_ROWS: f64 = 3.0;
        const STANDARD_ERRORS: f64 = 5.0;
        let expected = self.chance * (self.rows.len() * rows.len()) as f64;
        let mut shared = Vec::from_iter(rows.filter_map(|row| self.rows.binary_search(&row).ok()));
        shared.sort_unstable();
        shared.dedup();
        shared.len() as f64 >= MIN_SHARED_ROWS + expected + STANDARD_ERRORS * expected.sqrt()
    }
}
