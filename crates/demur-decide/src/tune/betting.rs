//! A test of "failures/cases ≤ α" by betting (Waudby-Smith and Ramdas, *Estimating means of bounded random
//! variables by betting*).
//!
//! A row's margin is z = (α·cases − failures)/B, where no row has over B failures, so z ≥ α − 1. If the target fails,
//! E[z] ≤ 0, so the wealth Π(1 + λᵢ·zᵢ) is a non-negative supermartingale for any stakes λᵢ < 1/(1 − α) chosen from
//! earlier rows. By Ville's inequality, 1/(its peak) is then a p-value.
//!
//! A group of rows takes the place of a row, with the sums of its rows' cases and failures.

use crate::score::Failures;

/// The stakes are worked out again after this many rows.
const ROWS_PER_STAKE: u64 = 16;

/// How many costs are worked on at once.
const LANES: usize = 8;

/// A row in which everything fails leaves a twentieth of the wealth.
pub(super) fn highest_stake(allowed: f64) -> f64 {
    0.95 / (1.0 - allowed)
}

/// One target's test at each cost of a grid.
#[derive(Clone, Debug)]
pub(super) struct Bets {
    allowed: f64,
    per_case: f64,
    /// The stakes are tuned to reach a level by the last row: this is 2·ln(1/level)/rows. Any level may be tested.
    pace: f64,
    rows: u64,
    /// The present row's margin at each cost.
    margins: Vec<f64>,
    accounts: Vec<Accounts>,
}

/// The state of the test at some neighbouring costs, side by side so that they are updated as vectors.
#[derive(Clone, Copy, Debug, Default)]
struct Accounts {
    stake: [f64; LANES],
    wealth: [f64; LANES],
    peak: [f64; LANES],
    sum: [f64; LANES],
    squares: [f64; LANES],
    /// The worst margin so far, as a positive number.
    setback: [f64; LANES],
}

impl Bets {
    pub(super) fn new(allowed: f64, level: f64, rows: usize, max_cases: usize, costs: usize) -> Self {
        let opening = Accounts { wealth: [1.0; LANES], peak: [1.0; LANES], ..Accounts::default() };
        Self {
            allowed,
            per_case: 1.0 / max_cases as f64,
            pace: -2.0 * level.ln() / rows as f64,
            rows: 0,
            margins: vec![0.0; costs.next_multiple_of(LANES)],
            accounts: vec![opening; costs.div_ceil(LANES)],
        }
    }

    /// Takes in one row: what happens in it from each of some rising cost indices on. Before the first it has
    /// no cases.
    #[inline(always)]
    pub(super) fn observe(&mut self, steps: impl DoubleEndedIterator<Item = (usize, Failures)>) {
        let mut end = self.margins.len();
        for (start, Failures { failures, cases }) in steps.rev() {
            self.margins[start..end].fill((self.allowed * cases as f64 - failures as f64) * self.per_case);
            end = start;
        }
        self.margins[..end].fill(0.0);
        if self.rows.is_multiple_of(ROWS_PER_STAKE) {
            self.restake();
        }
        self.rows += 1;
        let greater = |a: f64, b: f64| if b > a { b } else { a };
        for (accounts, &margins) in self.accounts.iter_mut().zip(self.margins.as_chunks::<LANES>().0) {
            for (lane, margin) in margins.into_iter().enumerate() {
                accounts.wealth[lane] *= 1.0 + accounts.stake[lane] * margin;
                accounts.peak[lane] = greater(accounts.peak[lane], accounts.wealth[lane]);
                accounts.sum[lane] += margin;
                accounts.squares[lane] += margin * margin;
                accounts.setback[lane] = greater(accounts.setback[lane], -margin);
            }
        }
    }

    #[inline(always)]
    fn restake(&mut self) {
        let (per_row, highest) = (1.0 / (self.rows as f64 + 1.0), highest_stake(self.allowed));
        for Accounts { stake, wealth, sum, squares, setback, .. } in &mut self.accounts {
            for lane in 0..LANES {
                // One made-up row with a large variance keeps the first stakes modest.
                let variance = (0.05 + squares[lane] - sum[lane] * sum[lane] * per_row) * per_row;
                // A row like the worst so far is to be expected again, and must leave a quarter.
                stake[lane] = (self.pace / variance).sqrt().min(highest).min(0.75 / setback[lane]);
                // Subnormal numbers are slow, and nobody comes back from here.
                wealth[lane] = if wealth[lane] < 1e-100 { 0.0 } else { wealth[lane] };
            }
        }
    }

    pub(super) fn p_value(&self, cost: usize) -> f64 {
        1.0 / self.accounts[cost / LANES].peak[cost % LANES]
    }

    /// About how many rows like those seen would reach the level: twice what the best fixed stake needs on
    /// average, since half of all samples do worse than average.
    pub(super) fn rows_needed(&self, cost: usize, level: f64) -> f64 {
        let accounts = &self.accounts[cost / LANES];
        let (sum, squares) = (accounts.sum[cost % LANES], accounts.squares[cost % LANES]);
        if sum <= 0.0 {
            return f64::INFINITY;
        }
        let stake = (sum / squares).min(highest_stake(self.allowed));
        let growth = (stake * sum - stake * stake * squares / 2.0) / self.rows as f64;
        -2.0 * level.ln() / growth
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
            let mut bets = Bets::new(0.1, 0.1, 400, 5, 1);
            for _ in 0..400 {
                // All of a row's labels fail together, which is the hardest case.
                let failures = 5 * u64::from(random.chance(chance_of_failure));
                bets.observe([(0, Failures { failures, cases: 5 })].into_iter());
            }
            bets.p_value(0) <= 0.1
        };
        (0..2_000).filter(|_| accepts()).count() as f64 / 2_000.0
    }

    #[test]
    fn the_test_keeps_its_level_at_the_boundary_and_has_power_inside_it() {
        let at_the_boundary = accepted(0.1);
        assert!(at_the_boundary > 0.02 && at_the_boundary <= 0.1, "{at_the_boundary}");
        let inside = accepted(0.05);
        assert!(inside > 0.85, "{inside}");
    }
}
