//! A paired bootstrap over the rows of one test set.

use demur_core::Random;

use crate::lanes::vectorised;

/// Resamples of a test set's rows. The same rows and seed give the same resamples, so the results of any rules and
/// learners on those rows are paired.
///
/// A statistic is not computed again on each resample, but moved by each drawn row's *influence*, which is its
/// derivative by that row's weight. That is exact for a mean, and right to first order for an area.
#[derive(Clone, Debug)]
pub struct Bootstrap {
    /// For each row, how often each resample holds it.
    counts: Vec<[u8; Self::SAMPLES]>,
}

impl Bootstrap {
    /// The number of resamples. It gives a standard error to within about 5 %.
    pub const SAMPLES: usize = 200;

    /// Draws each resample's rows with replacement.
    pub fn new(rows: usize, seed: u64) -> Self {
        let mut random = Random::new(seed, &["bootstrap"]);
        let mut counts = vec![[0; Self::SAMPLES]; rows];
        // A few resamples at a time are counted apart, since random places in all of `counts` would miss the cache.
        let mut block = vec![vec![0; rows]; 20];
        for first in (0..Self::SAMPLES).step_by(block.len()) {
            for sample in &mut block {
                sample.fill(0);
                (0..rows).for_each(|_| sample[random.below(rows)] += 1);
            }
            for (row, counts) in counts.iter_mut().enumerate() {
                counts[first..].iter_mut().zip(&block).for_each(|(count, sample)| *count = sample[row]);
            }
        }
        Self { counts }
    }

    /// A loss or an area on each resample, from its value on the test set and each row's influence on it.
    pub fn resample(&self, value: f64, influence: &[f64]) -> [f64; Self::SAMPLES] {
        let mut samples = [value; Self::SAMPLES];
        vectorised(
            #[inline(always)]
            || {
                for (counts, &influence) in self.counts.iter().zip(influence) {
                    for (sample, &count) in samples.iter_mut().zip(counts) {
                        *sample += f64::from(count) * influence;
                    }
                }
            },
        );
        samples.map(|sample| sample.max(0.0))
    }
}
