//! Tests of "failures/cases ≤ α" by betting, which stay valid however often they are looked at.
//!
//! A unit is a row or a group. Its margin is z = α·cases − failures, with E[z] ≥ 0 while the target holds. So for any
//! stake λ below 1/max z, Π(1 − λ·z) is a non-negative supermartingale, and by Ville's inequality it reaches 1/δ with
//! a chance of at most δ, ever. So does a mean of such products: over the stakes, and over the batch in which they
//! start. With successes in the place of failures, the same product tests that the target fails.
//!
//! Wealth is kept as its logarithm.

use serde::{Deserialize, Serialize};

/// The stakes as shares of the highest possible, and their weights. The small ones serve large samples.
const STAKES: [f64; 9] = [0.95, 0.75, 0.5, 0.25, 0.12, 0.06, 0.025, 0.008, 0.002];
const WEIGHTS: [f64; 9] = [2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 1.0, 1.0, 1.0];

/// Half of all the wealth is put in during this many batches.
const HALF_LIFE: f64 = 20.0;

/// No number of further rows is given beyond this many times those so far.
const MAX_GROWTH: f64 = 1e4;

/// The logarithm of the wealth at each stake.
type Wealth = [f64; STAKES.len()];

/// One row's or group's counts, weighted by its chance of being checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(super) struct Unit {
    pub(super) cases: f64,
    pub(super) failures: f64,
    /// The cases that surely do not fail. Of the rest, nothing is known.
    pub(super) successes: f64,
}

/// What one batch shows of one target.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    /// Each kind of unit, and how often it came.
    pub(super) units: Vec<(Unit, u64)>,
    /// The most cases that a unit could have had. It comes from the decisions and the certificate, never the answers.
    pub(super) max_cases: f64,
    /// The number of checked rows, and of the cases in them.
    pub(super) rows: usize,
    pub(super) cases: u64,
}

/// What a bet is on: that there are more of these than some share of the cases.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Failures,
    Successes,
}

impl Tally {
    fn wealth(&self, side: Side, share: f64) -> Wealth {
        STAKES.map(|stake| {
            let gain = |&(unit, times): &(Unit, u64)| {
                let count = if side == Side::Failures { unit.failures } else { unit.successes };
                // Only a row with more true labels than the certificate allows for can take more than everything.
                times as f64 * (stake * (count / share - unit.cases) / self.max_cases).max(-1.0).ln_1p()
            };
            self.units.iter().map(gain).sum()
        })
    }
}

/// One target's tallies, in the order of their batches.
pub(super) struct Evidence<'a> {
    pub(super) tallies: Vec<&'a Tally>,
    /// Whether further batches may follow. If not, all the wealth is put in at once.
    pub(super) is_ongoing: bool,
}

impl Evidence<'_> {
    /// The share of failures among the cases.
    pub(super) fn estimate(&self) -> Option<f64> {
        let units = || self.tallies.iter().flat_map(|tally| &tally.units);
        let sum =
            |count: fn(&Unit) -> f64| units().map(|(unit, times)| count(unit) * *times as f64).sum::<f64>();
        units().next().map(|_| sum(|unit| unit.failures) / sum(|unit| unit.cases))
    }

    /// The wealth that is put in before the batch at this position. It sums to 1 over all batches.
    pub(super) fn deposit(&self, batch: usize) -> f64 {
        let batch = batch as f64;
        if self.is_ongoing { HALF_LIFE / ((batch + HALF_LIFE) * (batch + HALF_LIFE + 1.0)) } else { 1.0 }
    }

    /// After each batch, the wealth from betting on failures. Fresh deposits see a late change as soon as an early one.
    fn alarm_wealth(&self, allowed: f64) -> impl Iterator<Item = Wealth> {
        let mut wealth = [f64::NEG_INFINITY; STAKES.len()];
        self.tallies.iter().enumerate().map(move |(batch, tally)| {
            wealth =
                grown(deposited(wealth, self.deposit(batch)), tally.wealth(Side::Failures, allowed), 1.0);
            wealth
        })
    }

    /// The position of the first batch after which more failures than `allowed` are shown.
    pub(super) fn first_alarm(&self, allowed: f64, level: f64) -> Option<usize> {
        self.alarm_wealth(allowed).position(|wealth| reaches(wealth, level))
    }

    /// The plain product over all batches, which speaks of their average.
    fn wealth(&self, side: Side, share: f64) -> Wealth {
        let gains = self.tallies.iter().map(|tally| tally.wealth(side, share));
        gains.fold(Wealth::default(), |wealth, gain| grown(wealth, gain, 1.0))
    }

    /// Whether there are more failures or successes than this share, on average so far.
    pub(super) fn shows(&self, side: Side, share: f64, level: f64) -> bool {
        reaches(self.wealth(side, share), level)
    }

    /// A share of failures or successes that the true one is below with a chance of `level` at most.
    pub(super) fn lower_bound(&self, side: Side, level: f64) -> f64 {
        boundary(0.0, 1.0, |share| self.shows(side, share, level))
    }

    /// How many times the rows so far it would take to show that the target holds, if further rows are like them.
    pub(super) fn growth_to_hold(&self, allowed: f64, level: f64) -> Option<f64> {
        let wealth = self.wealth(Side::Successes, 1.0 - allowed);
        growth_to_reach(wealth, wealth, level)
    }

    /// The same to show that it is broken.
    pub(super) fn growth_to_break(&self, allowed: f64, level: f64) -> Option<f64> {
        let mut wealth = self.alarm_wealth(allowed).last()?;
        if self.is_ongoing {
            wealth = deposited(wealth, self.deposit(self.tallies.len()));
        }
        growth_to_reach(wealth, self.wealth(Side::Failures, allowed), level)
    }
}

fn deposited(wealth: Wealth, deposit: f64) -> Wealth {
    wealth.map(|own| own.max(deposit.ln()) + (-(own - deposit.ln()).abs()).exp().ln_1p())
}

fn grown(wealth: Wealth, gain: Wealth, times: f64) -> Wealth {
    std::array::from_fn(|stake| wealth[stake] + times * gain[stake])
}

/// Whether the mean wealth over the stakes is at least 1/level.
fn reaches(wealth: Wealth, level: f64) -> bool {
    let excess = WEIGHTS.iter().zip(wealth).map(|(weight, wealth)| weight * (level * wealth.exp() - 1.0));
    excess.sum::<f64>() >= 0.0
}

fn growth_to_reach(wealth: Wealth, gain: Wealth, level: f64) -> Option<f64> {
    let is_enough = |times: f64| reaches(grown(wealth, gain, times), level);
    is_enough(MAX_GROWTH).then(|| boundary(0.0, MAX_GROWTH, |times| !is_enough(times)))
}

/// The highest value that passes, where all lower ones do too; `low` if none does.
fn boundary(mut low: f64, mut high: f64, passes: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..40 {
        let middle = f64::midpoint(low, high);
        (low, high) = if passes(middle) { (middle, high) } else { (low, middle) };
    }
    low
}

#[cfg(test)]
mod tests {
    use demur_core::Random;

    use super::*;

    /// Rows of one case each.
    fn tally(failures: u64, rows: u64) -> Tally {
        let unit = |failures: f64| Unit { cases: 1.0, failures, successes: 1.0 - failures };
        let units = vec![(unit(1.0), failures), (unit(0.0), rows - failures)];
        Tally { units, max_cases: 1.0, rows: rows as usize, cases: rows }
    }

    fn once(tally: &Tally) -> Evidence<'_> {
        Evidence { tallies: vec![tally], is_ongoing: false }
    }

    #[test]
    fn the_bounds_are_wider_than_the_exact_binomial_ones_but_not_twice() {
        // scipy.stats.binomtest(k, n).proportion_ci(0.9)
        for (failures, rows, low, high) in [
            (0, 20, 0.0, 0.139108),
            (3, 40, 0.020754, 0.182587),
            (31, 100, 0.234009, 0.394672),
            (7, 7, 0.651836, 1.0),
            (30_000, 100_000, 0.297616, 0.302393),
        ] {
            let tally = tally(failures, rows);
            let [lower, successes] =
                [Side::Failures, Side::Successes].map(|side| once(&tally).lower_bound(side, 0.05));
            let upper = 1.0 - successes;
            assert!(lower <= low && upper >= high, "{failures} of {rows}: {lower} to {upper}");
            assert!(upper - lower < 2.3 * (high - low), "{failures} of {rows}: {lower} to {upper}");
        }
    }

    #[test]
    fn the_alarm_is_the_recursion_in_plain_numbers() {
        let failures = [9, 12, 8, 10, 16, 19, 17, 21];
        let tallies = failures.map(|failures| tally(failures, 100));
        let evidence = Evidence { tallies: tallies.iter().collect(), is_ongoing: true };
        let mut plain = [0.0; STAKES.len()];
        for ((failures, logs), j) in failures.into_iter().zip(evidence.alarm_wealth(0.1)).zip(1..) {
            for ((wealth, share), log) in plain.iter_mut().zip(STAKES).zip(logs) {
                let factor = |margin: f64| 1.0 - share / 0.1 * margin;
                let product = factor(-0.9).powi(failures as i32) * factor(0.1).powi(100 - failures as i32);
                *wealth = (*wealth + 20.0 / f64::from((j + 19) * (j + 20))) * product;
                assert!((wealth.ln() - log).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn a_year_at_the_boundary_seldom_shows_either_verdict() {
        const YEARS: usize = 400;
        let mut random = Random::new(0, &["years"]);
        let (mut broken, mut held) = (0, 0);
        for _ in 0..YEARS {
            let week = |_| tally((0..100).filter(|_| random.chance(0.1)).count() as u64, 100);
            let tallies: Vec<Tally> = (0..52).map(week).collect();
            let evidence = Evidence { tallies: tallies.iter().collect(), is_ongoing: true };
            broken += usize::from(evidence.first_alarm(0.1, 0.05).is_some());
            let mut wealth = [0.0; STAKES.len()];
            held += usize::from(tallies.iter().any(|tally| {
                wealth = grown(wealth, tally.wealth(Side::Successes, 0.9), 1.0);
                reaches(wealth, 0.05)
            }));
        }
        assert!(broken <= YEARS / 20 && held <= YEARS / 20, "{broken} and {held}");
    }

    #[test]
    fn the_rows_that_are_said_to_tell_do() {
        let (good, bad) = (tally(7, 100), tally(13, 100));
        let more = |growth: Option<f64>, factor: f64| (factor * (1.0 + growth.unwrap())).round() as u64;
        for (factor, tells) in [(0.8, false), (1.2, true)] {
            let times = more(once(&good).growth_to_hold(0.1, 0.05), factor);
            assert_eq!(once(&tally(7 * times, 100 * times)).lower_bound(Side::Successes, 0.05) > 0.9, tells);
            let times = more(once(&bad).growth_to_break(0.1, 0.05), factor);
            assert_eq!(once(&tally(13 * times, 100 * times)).first_alarm(0.1, 0.05).is_some(), tells);
        }
        assert_eq!(once(&bad).growth_to_hold(0.1, 0.05), None);
    }
}
