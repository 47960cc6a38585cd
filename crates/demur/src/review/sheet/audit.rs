//! A random sample of a stream whose length is not known.

/// Draws each row with the same probability, and after any number of rows has drawn that share of them, to within
/// one. This is Chromy's sequential sampling.
pub(super) struct Sampler {
    share: f64,
    seen: u64,
    drawn: u64,
}

impl Sampler {
    pub(super) fn new(share: f64) -> Self {
        Self { share, seen: 0, drawn: 0 }
    }

    /// Whether the next row is drawn, given a random number in [0, 1) for it.
    ///
    /// The number drawn is always the whole part of the number due, or one more with the probability of its
    /// fraction. The chances below keep that so.
    pub(super) fn draws_next(&mut self, uniform: f64) -> bool {
        let before = self.share * self.seen as f64;
        self.seen += 1;
        let after = self.share * self.seen as f64;
        let is_ahead = self.drawn as f64 > before.floor();
        let chance = match (after.floor() > before.floor(), is_ahead) {
            (true, false) => 1.0,
            (true, true) => after.fract() / before.fract(),
            (false, false) => (after.fract() - before.fract()) / (1.0 - before.fract()),
            (false, true) => 0.0,
        };
        let is_drawn = uniform < chance;
        self.drawn += u64::from(is_drawn);
        is_drawn
    }
}

#[cfg(test)]
mod tests {
    use demur_core::Random;

    use super::*;

    #[test]
    fn every_row_has_the_same_chance_and_the_count_is_the_share() {
        const SEEDS: u64 = 4000;
        for share in [0.0, 0.03, 0.1, 0.37, 0.8, 1.0] {
            let mut times = [0; 50];
            for seed in 0..SEEDS {
                let (mut sampler, mut random) = (Sampler::new(share), Random::new(seed, &["test"]));
                for count in &mut times {
                    *count += u64::from(sampler.draws_next(random.uniform()));
                }
                assert!((sampler.drawn as f64 - 50.0 * share).abs() < 1.0);
            }
            let allowed = 4.0 * (share * (1.0 - share) / SEEDS as f64).sqrt();
            assert!(
                times.iter().all(|&count| (count as f64 / SEEDS as f64 - share).abs() <= allowed),
                "{share}: {times:?}"
            );
        }
    }
}
