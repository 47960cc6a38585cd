//! How a test is likely to go, judging by other rows. It only chooses what to test, so no guarantee rests on it.

use super::betting::Claim;
use super::decimals::round_up;
use super::evidence::{Evidence, running_sums};

/// The logistic function of this many times a score is close to the normal distribution function, with heavier tails.
const LOGISTIC_SCALE: f64 = 1.7;
/// A normal score that is reached four times in five.
const SCORE_FOR_80_PERCENT: f64 = 0.84;
/// Aimed stakes and the exact test need about this many standard errors less than the best fixed stake does.
const AIMED_GAIN: f64 = 0.6;
/// What calibrated probabilities promise counts as much as the failures in this many rows.
const PROMISE_ROWS: f64 = 1_000.0;
/// A forecast of more than this many times the rows rests on noise, and no more rows are promised to help.
const MAX_GROWTH: f64 = 500.0;

/// Gathers one guarantee's [`Moments`] at each candidate.
pub(super) struct Forecast {
    /// The weight of what the probabilities promise, beside the failures that were seen.
    trust: f64,
    units: usize,
    changes: Vec<[f64; 5]>,
}

impl Forecast {
    /// For evidence from this many units.
    pub(super) fn new(candidates: usize, units: usize, trusts_probabilities: bool) -> Self {
        let trust = if trusts_probabilities { PROMISE_ROWS / (PROMISE_ROWS + units as f64) } else { 0.0 };
        Self { trust, units, changes: vec![[0.0; 5]; candidates] }
    }

    pub(super) fn observe(&mut self, evidence: &Evidence) {
        let mix = |seen: f64, promised: f64| seen + self.trust * (promised - seen);
        evidence.add_to(&mut self.changes, |segment| {
            let (cases, seen, promised) = (segment.cases, segment.failures, f64::from(segment.expected));
            let promised_square = promised * (promised + 1.0 - promised / cases.max(1.0));
            let failures = mix(seen, promised);
            [cases, failures, cases * cases, cases * failures, mix(seen * seen, promised_square)]
        });
    }

    pub(super) fn moments(&self) -> Vec<Moments> {
        let units = self.units as f64;
        running_sums(&self.changes)
            .map(|sums| Moments { means: sums.map(|sum| sum / units), units })
            .collect()
    }
}

/// The means over the units of cases c and failures f, and of c², c·f and f².
#[derive(Clone, Copy)]
pub(super) struct Moments {
    means: [f64; 5],
    units: f64,
}

impl Moments {
    /// By how much the mean margin exceeds what a test of this many units needs, and the margin's variance.
    fn surplus(self, claim @ Claim { allowed, .. }: Claim, level: f64, units: f64) -> (f64, f64) {
        let [cases, failures, cases_squared, product, failures_squared] = self.means;
        let mean = allowed * cases - failures;
        let square = allowed * allowed * cases_squared - 2.0 * allowed * product + failures_squared;
        // One made-up failure keeps a few flawless rows from looking certain.
        let variance = (square - mean * mean).max(0.0) + 1.0 / self.units;
        // The logarithm of the wealth grows by stake·mean − stake²·variance/2 in a unit, and must reach −ln(level).
        let best = (-2.0 * level.ln() / (units * variance)).sqrt();
        let stake = best.min(claim.highest_stake());
        let needed = -level.ln() / (units * stake) + stake * variance / 2.0;
        let gain = AIMED_GAIN * (variance / units).sqrt() * (stake / best).powi(2);
        (mean - needed + gain, variance)
    }

    /// The logarithm of the chance that a test of this many other units passes.
    pub(super) fn log_chance(self, claim: Claim, level: f64, units: usize) -> f64 {
        let (surplus, variance) = self.surplus(claim, level, units as f64);
        log_chance_of(surplus, variance, [self.units as usize, units])
    }

    /// About how many times as many units would pass four times in five. It is infinite if too many.
    pub(super) fn growth_needed(self, claim: Claim, level: f64) -> f64 {
        let is_enough = |growth: &f64| {
            let (surplus, variance) = self.surplus(claim, level, growth * self.units);
            surplus >= SCORE_FOR_80_PERCENT * (variance / (growth * self.units)).sqrt()
        };
        let growths = std::iter::successors(Some(1.0), |growth| Some(growth * 1.2));
        growths.take_while(|&growth| growth < MAX_GROWTH).find(is_enough).unwrap_or(f64::INFINITY)
    }
}

/// The logarithm of the chance that a mean is above 0 in the second of two samples, if it is `mean` in the first.
pub(super) fn log_chance_of(mean: f64, variance: f64, [seen, to_come]: [usize; 2]) -> f64 {
    let standard_error = (variance * (1.0 / seen as f64 + 1.0 / to_come as f64)).sqrt();
    let log_odds = LOGISTIC_SCALE * mean / standard_error;
    log_odds.min(0.0) - (-log_odds.abs()).exp().ln_1p()
}

/// A round number of rows that is at least `needed`, and clearly more than there are. `None` if it is out of reach.
pub(super) fn more_rows(needed: f64, rows: usize) -> Option<u64> {
    needed.is_finite().then(|| round_up(needed.max(1.5 * rows as f64)).ceil() as u64)
}
