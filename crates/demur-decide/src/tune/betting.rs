//! A test of "failures/cases ≤ α" by betting (Waudby-Smith and Ramdas, *Estimating means of bounded random
//! variables by betting*).
//!
//! A row's margin is z = (α·cases − failures)/K, which is at least α − 1. If the target fails, E[z] ≤ 0, so the
//! wealth Π(1 + λᵢ·zᵢ) is a non-negative supermartingale for any stakes λᵢ < 1/(1 − α) chosen from earlier rows.
//! By Ville's inequality, 1/(its peak) is then a p-value.

use crate::score::Failures;

/// The stake is worked out again after this many rows.
const ROWS_PER_STAKE: u64 = 16;

#[derive(Clone, Debug)]
pub(super) struct Bettor {
    allowed: f64,
    per_label: f64,
    /// The level that the stakes are tuned to reach by the last row. Any level may be tested.
    level: f64,
    planned_rows: f64,
    stake: f64,
    wealth: f64,
    peak: f64,
    rows: u64,
    sum: f64,
    squares: f64,
}

impl Bettor {
    pub(super) fn new(allowed: f64, level: f64, rows: usize, labels: usize) -> Self {
        Self {
            allowed,
            per_label: 1.0 / labels as f64,
            level,
            planned_rows: rows as f64,
            stake: 0.0,
            wealth: 1.0,
            peak: 1.0,
            rows: 0,
            sum: 0.0,
            squares: 0.0,
        }
    }

    /// A row in which everything fails leaves a twentieth of the wealth.
    fn highest_stake(&self) -> f64 {
        0.95 / (1.0 - self.allowed)
    }

    #[inline]
    pub(super) fn observe(&mut self, (failures, cases): Failures) {
        if self.rows.is_multiple_of(ROWS_PER_STAKE) {
            self.restake();
        }
        let margin = (self.allowed * cases as f64 - failures as f64) * self.per_label;
        self.wealth *= 1.0 + self.stake * margin;
        if self.wealth > self.peak {
            self.peak = self.wealth;
        }
        self.rows += 1;
        self.sum += margin;
        self.squares += margin * margin;
    }

    fn restake(&mut self) {
        // One made-up row with a large variance keeps the first stakes modest.
        let seen = self.rows as f64 + 1.0;
        let variance = (0.05 + self.squares - self.sum * self.sum / seen) / seen;
        self.stake =
            (-2.0 * self.level.ln() / (self.planned_rows * variance)).sqrt().min(self.highest_stake());
        // Subnormal numbers are slow, and nobody comes back from here.
        if self.wealth < 1e-100 {
            self.wealth = 0.0;
        }
    }

    pub(super) fn p_value(&self) -> f64 {
        1.0 / self.peak
    }

    /// About how many rows like those seen would reach the level: twice what the best fixed stake needs on
    /// average, since half of all samples do worse than average.
    pub(super) fn rows_needed(&self) -> f64 {
        if self.sum <= 0.0 {
            return f64::INFINITY;
        }
        let stake = (self.sum / self.squares).min(self.highest_stake());
        let growth = (stake * self.sum - stake * stake * self.squares / 2.0) / self.rows as f64;
        -2.0 * self.level.ln() / growth
    }
}
