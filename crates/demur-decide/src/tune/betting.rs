//! A test of "failures/cases ≤ α" by betting (Waudby-Smith and Ramdas, *Estimating means of bounded random
//! variables by betting*).
//!
//! A row's margin is z = α·cases − failures, and no row has over B failures, so z ≥ (α − 1)·B. If the target fails,
//! E[z] ≤ 0, so the wealth Π(1 + λᵢ·zᵢ) is a non-negative supermartingale for any stakes λᵢ < 1/((1 − α)·B) chosen from
//! earlier rows. By Ville's inequality, it then reaches 1/δ with a chance of at most δ.
//!
//! A group of rows takes the place of a row, with the sums of its rows' cases and failures.

use statrs::distribution::{Continuous, ContinuousCDF, Normal};

/// That at most the share `allowed` of the cases fails, where no row or group has more than `max_cases`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub(super) allowed: f64,
    pub(super) max_cases: usize,
}

impl Claim {
    /// A row in which everything fails leaves a hundredth of the wealth.
    pub(super) fn highest_stake(self) -> f64 {
        0.99 / ((1.0 - self.allowed) * self.max_cases as f64)
    }
}

/// The test of one claim.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bet {
    pub(super) claim: Claim,
    /// The wealth times δ, which must reach 1.
    progress: f64,
    stake: f64,
    /// Of the margins so far.
    sum: f64,
    squares: f64,
    worst: f64,
}

impl Bet {
    pub(super) fn new(claim: Claim, level: f64) -> Self {
        Self { claim, progress: level, stake: 0.0, sum: 0.0, squares: 0.0, worst: 0.0 }
    }

    pub(super) fn is_won(&self) -> bool {
        self.progress >= 1.0
    }

    /// Takes in one row. A bet that is won stays so.
    #[inline]
    pub(super) fn settle(&mut self, cases: f64, failures: f64) {
        if !self.is_won() {
            let margin = self.claim.allowed * cases - failures;
            self.progress *= 1.0 + self.stake * margin;
            self.sum += margin;
            self.squares += margin * margin;
            self.worst = self.worst.min(margin);
        }
    }

    /// Aims the stake at winning by the last row: bolder when behind, and more careful when ahead. If the margins were
    /// normal, the progress would follow the chance that the ordinary z-test rejects in the end.
    pub(super) fn restake(&mut self, rows_seen: usize, rows_left: usize) {
        // Nobody comes back from below, and subnormal numbers are slow.
        if !(1e-12..1.0).contains(&self.progress) {
            self.stake = 0.0;
            return;
        }
        // One made-up row with a large variance keeps the first stakes modest.
        let (made_up, rows) = (0.25 * self.claim.max_cases as f64, rows_seen as f64 + 1.0);
        let variance = (made_up + self.squares - self.sum * self.sum / rows) / rows;
        let density = Normal::standard().pdf(Normal::standard().inverse_cdf(self.progress));
        let aimed = density / (self.progress * (rows_left as f64 * variance).sqrt());
        // A row like the worst so far is to be expected again, and must leave a quarter.
        self.stake = aimed.min(self.claim.highest_stake()).min(0.75 / self.worst.abs());
    }
}

#[cfg(test)]
mod tests {
    use demur_core::Random;

    use super::*;

    /// The share of 2,000 samples of 400 rows in which "at most a tenth fails" is accepted at the level 0.1.
    fn accepted(chance_of_failure: f64) -> f64 {
        let mut random = Random::new(0, &["bets"]);
        let mut accepts = || {
            let mut bet = Bet::new(Claim { allowed: 0.1, max_cases: 5 }, 0.1);
            for row in 0..400 {
                bet.restake(row, 400 - row);
                // All of a row's labels fail together, which is the hardest case.
                bet.settle(5.0, 5.0 * f64::from(random.chance(chance_of_failure)));
            }
            bet.is_won()
        };
        (0..2_000).filter(|_| accepts()).count() as f64 / 2_000.0
    }

    #[test]
    fn the_test_keeps_its_level_at_the_boundary_and_has_power_inside_it() {
        let at_the_boundary = accepted(0.1);
        assert!(at_the_boundary > 0.06 && at_the_boundary <= 0.1, "{at_the_boundary}");
        assert!(accepted(0.05) > 0.95);
    }
}
