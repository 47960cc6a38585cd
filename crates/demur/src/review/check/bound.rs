//! Confidence bounds on a share of failures, where a row's cases may fail together.
//!
//! For the upper bound, add one row in which everything fails, as large as the largest there is. Then take the quantile
//! of the beta distribution that has the ratio's mean and its variance between rows. Where each row has at most one
//! case and all weigh alike, this is exactly Clopper and Pearson's bound. Otherwise it is an approximation, in the
//! manner of Korn and Graubard's for surveys, and the tests below measure its level.

use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::beta::beta_reg;

/// One row's or group's failures among its cases, each weighted by its chance of being checked.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Count {
    pub(super) failures: f64,
    pub(super) cases: f64,
}

/// With this many failures and successes the beta distribution is as good as normal, and slow to compute.
const MANY: f64 = 5_000.0;

/// A share that the true one exceeds with probability `level` at most. Some row must have a case.
///
/// `unseen` is the most cases known of any row outside the sample, since a small one may miss the few large rows.
pub(super) fn upper(rows: &[Count], unseen: f64, level: f64) -> f64 {
    let largest = rows.iter().map(|row| row.cases).fold(unseen, f64::max);
    let worst = Count { failures: largest, cases: largest };
    let all = || rows.iter().chain([&worst]);
    let cases: f64 = all().map(|row| row.cases).sum();
    let mean = all().map(|row| row.failures).sum::<f64>() / cases;
    if mean >= 1.0 {
        return 1.0;
    }
    let variance = all().map(|row| (row.failures - mean * row.cases).powi(2)).sum::<f64>() / cases.powi(2);
    // The number of independent cases that would give this variance.
    let size = mean * (1.0 - mean) / variance;
    let (failures, successes) = (mean * size, (1.0 - mean) * size);
    if failures.min(successes) > MANY {
        return mean + Normal::standard().inverse_cdf(1.0 - level) * variance.sqrt();
    }
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..50 {
        let middle = f64::midpoint(low, high);
        if beta_reg(failures, successes, middle) < 1.0 - level {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}

/// The same from below.
pub(super) fn lower(rows: &[Count], unseen: f64, level: f64) -> f64 {
    let successes: Vec<Count> =
        rows.iter().map(|row| Count { failures: row.cases - row.failures, cases: row.cases }).collect();
    1.0 - upper(&successes, unseen, level)
}

#[cfg(test)]
mod tests {
    use demur_core::Random;

    use super::*;

    #[test]
    fn single_cases_have_the_exact_binomial_bounds() {
        // scipy.stats.binomtest(k, n).proportion_ci(0.9)
        for (failures, cases, low, high) in [
            (0, 20, 0.000000, 0.139108),
            (3, 40, 0.020754, 0.182587),
            (31, 100, 0.234009, 0.394672),
            (7, 7, 0.651836, 1.000000),
            (12, 200000, 0.000035, 0.000097),
            (30000, 100000, 0.297616, 0.302393),
        ] {
            let rows: Vec<Count> =
                (0..cases).map(|row| Count { failures: f64::from(row < failures), cases: 1.0 }).collect();
            let bounds = (lower(&rows, 1.0, 0.05), upper(&rows, 1.0, 0.05));
            assert!(
                (bounds.0 - low).abs() < 2e-5 && (bounds.1 - high).abs() < 2e-5,
                "{failures} of {cases}: {bounds:?}"
            );
        }
    }

    /// How often each bound at the level 0.05 is on the wrong side of `truth`.
    fn misses(rows: usize, largest: f64, truth: f64, draw: impl Fn(&mut Random) -> Count) -> [f64; 2] {
        const SAMPLES: usize = 1000;
        let mut random = Random::new(0, &["bounds"]);
        let mut misses = [0.0; 2];
        for _ in 0..SAMPLES {
            let sample: Vec<Count> = (0..rows).map(|_| draw(&mut random)).collect();
            misses[0] += f64::from(lower(&sample, largest, 0.05) > truth) / SAMPLES as f64;
            misses[1] += f64::from(upper(&sample, largest, 0.05) < truth) / SAMPLES as f64;
        }
        misses
    }

    #[test]
    fn the_bounds_keep_their_level_when_cases_fail_together() {
        let independent = |random: &mut Random| Count {
            failures: (0..6).filter(|_| random.chance(0.1)).count() as f64,
            cases: 6.0,
        };
        let together = |random: &mut Random| {
            let cases = (1 + random.below(8)) as f64;
            Count { failures: if random.chance(0.1) { cases } else { 0.0 }, cases }
        };
        // One row in twenty has ten cases, and those rows fail far more often: 0.05·10·0.25 + 0.95·0.021 of 1.45.
        let uneven = |random: &mut Random| {
            let (cases, chance) = if random.chance(0.05) { (10.0, 0.25) } else { (1.0, 0.02 / 0.95) };
            Count { failures: if random.chance(chance) { cases } else { 0.0 }, cases }
        };
        for rows in [30, 100, 500] {
            let all = [
                misses(rows, 6.0, 0.1, independent),
                misses(rows, 8.0, 0.1, together),
                misses(rows, 10.0, 0.1, uneven),
            ];
            // Three standard errors of a thousand samples above the level.
            assert!(all.as_flattened().iter().all(|&share| share < 0.071), "{rows} rows: {all:?}");
        }
    }
}
