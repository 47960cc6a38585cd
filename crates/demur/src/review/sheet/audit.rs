//! Random samples of a stream whose length is not known.

use demur_core::derive_seed;

use crate::fingerprint::Fingerprint;

/// A row's place in a random order in which each group stays together. A row without a group is one of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Lot {
    pub(super) group: Fingerprint,
    row: Fingerprint,
}

/// What chance says of a row.
#[derive(Clone, Copy)]
pub(super) struct Draw {
    /// Whether all its labels are to be answered.
    pub(super) is_audit: bool,
    /// An audit that is too large keeps the lowest lots.
    pub(super) lot: Lot,
    /// If it has an applied label, another lot, of which the lowest are asked about those.
    pub(super) applied_lot: Option<Lot>,
}

/// Draws from the seed and all rows so far, which gives the same input the same sheet, and other rows another.
pub(super) struct Lottery {
    share: f64,
    pub(super) history: Fingerprint,
    /// The history after the first row. With it, a group's draw is the same for all its rows and new in each batch.
    salt: Option<Fingerprint>,
    /// For the unopened and the opened rows.
    samplers: [Sampler; 2],
}

impl Lottery {
    pub(super) fn new(share: f64, seed: u64) -> Self {
        let history = Fingerprint(derive_seed(seed, &["audit"]));
        Self { share, history, salt: None, samplers: Default::default() }
    }

    /// Draws for the next row, whose probabilities and identifiers make this history.
    pub(super) fn draw(
        &mut self,
        row: Fingerprint,
        group: Option<&str>,
        is_opened: bool,
        has_applied: bool,
    ) -> Draw {
        self.history = row;
        let (group, is_audit) = match group {
            Some(name) => {
                let group = self.salt.get_or_insert(row).with_text(name);
                (group, group.uniform() < self.share)
            }
            None => (row, self.samplers[usize::from(is_opened)].draws_next(self.share, row.uniform())),
        };
        let lot = |order: u64| Lot { group: group.with(order), row: row.with(order) };
        Draw { is_audit, lot: lot(1), applied_lot: has_applied.then(|| lot(2)) }
    }
}

/// Draws each row with the same probability, and after any number of rows has drawn that share of them, to within
/// one. This is Chromy's sequential sampling.
#[derive(Default)]
struct Sampler {
    seen: u64,
    drawn: u64,
}

impl Sampler {
    /// Whether the next row is drawn, given a random number in [0, 1) for it.
    ///
    /// The number drawn is always the whole part of the number due, or one more with the probability of its
    /// fraction. The chances below keep that so.
    fn draws_next(&mut self, share: f64, uniform: f64) -> bool {
        let before = share * self.seen as f64;
        self.seen += 1;
        let after = share * self.seen as f64;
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
                let (mut sampler, mut random) = (Sampler::default(), Random::new(seed, &["test"]));
                for count in &mut times {
                    *count += u64::from(sampler.draws_next(share, random.uniform()));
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
