//! A new order of the rows for each pass of coordinate descent.

use demur_core::Random;

/// How many different stretches of the draws there are.
const OFFSETS: usize = 1024;

/// Random numbers that are drawn once. Drawing new ones would take as long as a pass over short rows, and shuffling
/// the last pass's order with another stretch of the same numbers serves as well.
pub(crate) struct Draws(Vec<u32>);

impl Draws {
    pub(crate) fn new(rows: usize, seed: u64) -> Self {
        let mut random = Random::new(seed, &["coordinate descent"]);
        Self((0..rows + OFFSETS).map(|_| random.below(u32::MAX as usize) as u32).collect())
    }

    /// Fisher and Yates's shuffle, of at most as many items as there are rows.
    pub(crate) fn shuffle<T>(&self, items: &mut [T], pass: usize) {
        let offset = self.0[pass % self.0.len()] as usize % OFFSETS;
        for (at, &draw) in (0..items.len()).zip(&self.0[offset..]) {
            let other = (u64::from(draw) * (at as u64 + 1)) >> 32;
            items.swap(at, other as usize);
        }
    }
}
