//! What some rows say of one guarantee at each of a list of candidates: a forecast, or the test itself.

use statrs::function::factorial::ln_binomial;

use super::partition::Partition;
use crate::score::Failures;
use crate::tune::betting::{Bets, Change};
use crate::tune::decimals::round_up;

/// What one row is to a guarantee, from the candidate `start` up to the row's next step. Before its first step it has
/// no cases.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Step {
    pub(super) start: u32,
    pub(super) cases: u32,
    pub(super) failures: u32,
    /// The failures that the probabilities promise, and their variance.
    pub(super) expected: f32,
    pub(super) variance: f32,
}

impl Step {
    /// Adds one case, which the probabilities give this chance of failing.
    pub(super) fn add(&mut self, fails: bool, chance: f64) {
        self.cases += 1;
        self.failures += u32::from(fails);
        self.expected += chance as f32;
        self.variance += (chance * (1.0 - chance)) as f32;
    }
}

/// That at most the share `allowed` of the cases fails, where no row can have more than `most_failures`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub(super) allowed: f64,
    /// If it is 1, no row has more than one case either.
    pub(super) most_failures: usize,
    /// Whether the probabilities are calibrated, so that what they promise is worth something in a forecast.
    pub(super) trusts_probabilities: bool,
}

/// The steps of some rows.
#[derive(Clone, Debug)]
pub(super) struct Evidence {
    candidates: usize,
    steps: Vec<Step>,
    /// Where each row's steps end.
    ends: Vec<u32>,
}

impl Evidence {
    pub(super) fn new(candidates: usize) -> Self {
        Self { candidates, steps: Vec::new(), ends: Vec::new() }
    }

    /// Adds a row, from its steps in order. One that starts past the last candidate never takes effect.
    pub(super) fn push(&mut self, steps: impl IntoIterator<Item = Step>) {
        let mut last = Step::default();
        for step in steps {
            if (step.start as usize) < self.candidates && step != (Step { start: step.start, ..last }) {
                self.steps.push(step);
                last = step;
            }
        }
        self.ends.push(self.steps.len() as u32);
    }

    pub(super) fn append(&mut self, other: Self) {
        let offset = self.steps.len() as u32;
        self.steps.extend(other.steps);
        self.ends.extend(other.ends.into_iter().map(|end| end + offset));
    }

    fn rows(&self) -> impl Iterator<Item = &[Step]> {
        let starts = std::iter::once(0).chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.steps[start as usize..end as usize])
    }

    /// The sum over the rows of some figure of a step, at each candidate.
    fn sums(&self, figure: impl Fn(&Step) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.candidates];
        for steps in self.rows() {
            let mut before = 0.0;
            for step in steps {
                sums[step.start as usize] += figure(step) - before;
                before = figure(step);
            }
        }
        for candidate in 1..sums.len() {
            sums[candidate] += sums[candidate - 1];
        }
        sums
    }

    pub(super) fn totals(&self) -> Vec<Failures> {
        let (failures, cases) = (self.sums(|step| step.failures.into()), self.sums(|step| step.cases.into()));
        let total =
            |(failures, cases): (f64, f64)| Failures { failures: failures as u64, cases: cases as u64 };
        failures.into_iter().zip(cases).map(total).collect()
    }

    /// Each candidate's p-value, if these are the partition's testing rows. `level` only tunes the stakes.
    pub(super) fn p_values(&self, claim: Claim, partition: &Partition, level: f64) -> Vec<f64> {
        if is_binomial(claim, partition) {
            return self.totals().into_iter().map(|total| binomial_tail(total, claim.allowed)).collect();
        }
        let units = partition.testing_units();
        let mut bets = Bets::new(claim.allowed, level, units, claim.most_failures, self.candidates);
        let mut rows = self.rows();
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                for unit in 0..units {
                    let size = partition.group_sizes().map_or(1, |sizes| sizes[unit]);
                    bets.observe_group(size, rows.by_ref().take(size).flat_map(changes));
                }
            },
        );
        (0..self.candidates).map(|candidate| bets.p_value(candidate)).collect()
    }

    /// For each candidate, by about how many standard errors a test of `units` rows like these would favour the claim.
    fn scores(&self, claim: Claim, partition: &Partition, units: usize) -> Vec<f64> {
        let rows = self.ends.len().max(1) as f64;
        let allowed = claim.allowed;
        // A few rows say little by their failures alone, so those are mixed with what the probabilities promise.
        let trust = if claim.trusts_probabilities { 0.5 } else { 0.0 };
        let seen = |step: &Step| allowed * f64::from(step.cases) - f64::from(step.failures);
        let promised = |step: &Step| allowed * f64::from(step.cases) - f64::from(step.expected);
        let margins = self.sums(|step| (1.0 - trust) * seen(step) + trust * promised(step));

        if is_binomial(claim, partition) {
            let score = |(margin, cases): (f64, f64)| {
                margin / rows * (units as f64 * rows / (cases.max(1.0) * allowed * (1.0 - allowed))).sqrt()
            };
            return margins.into_iter().zip(self.sums(|step| step.cases.into())).map(score).collect();
        }
        let squares = self.sums(|step| {
            (1.0 - trust) * seen(step).powi(2) + trust * (promised(step).powi(2) + f64::from(step.variance))
        });
        let highest_stake = 0.95 / (1.0 - allowed) / claim.most_failures as f64;
        let score = |(margin, square): (f64, f64)| {
            let (mean, square) = (margin / rows, (square / rows).max(1e-12));
            if mean <= 0.0 {
                return mean * (units as f64 / square).sqrt();
            }
            // The logarithm of the wealth grows by this in a row, and a normal score of s is worth s²/2 of it.
            let stake = (mean / square).min(highest_stake);
            (2.0 * units as f64 * (stake * mean - stake * stake * square / 2.0)).sqrt()
        };
        margins.into_iter().zip(squares).map(score).collect()
    }

    /// For each candidate, about the chance that the test at this level passes, if these are the learning rows.
    pub(super) fn forecast(&self, claim: Claim, partition: &Partition, level: f64) -> Vec<f64> {
        let units = partition.testing_units();
        // The test's own noise, and that of an estimate from fewer rows.
        let spread = (1.0 + units as f64 / partition.learning_units().max(1) as f64).sqrt();
        let chance = |score: f64| {
            1.0 / (1.0 + (-1.7 * (score - critical_score(claim, partition, level)) / spread).exp())
        };
        self.scores(claim, partition, units).into_iter().map(chance).collect()
    }

    /// About how many held-out rows would certify a candidate four times in five, if these are the testing rows.
    pub(super) fn rows_needed(&self, claim: Claim, partition: &Partition, level: f64) -> Option<u64> {
        let best = self.scores(claim, partition, partition.testing_units()).into_iter().fold(0.0, f64::max);
        let times = ((critical_score(claim, partition, level) + 0.84) / best).powi(2).max(1.5);
        let rows = times * (partition.learning().len() + partition.testing().len()) as f64;
        (rows < 1e12).then(|| round_up(rows).ceil() as u64)
    }
}

fn changes(steps: &[Step]) -> impl Iterator<Item = Change> {
    let before = std::iter::once(Step::default()).chain(steps.iter().copied());
    steps.iter().zip(before).map(|(step, before)| Change {
        at: step.start as usize,
        cases: f64::from(step.cases) - f64::from(before.cases),
        failures: f64::from(step.failures) - f64::from(before.failures),
    })
}

/// With at most one case in each independent row, the failures among the cases are binomial.
fn is_binomial(claim: Claim, partition: &Partition) -> bool {
    claim.most_failures == 1 && partition.group_sizes().is_none()
}

/// The score that a test needs. The exact test's is the normal quantile, which lies about 0.8 below the bet's.
fn critical_score(claim: Claim, partition: &Partition, level: f64) -> f64 {
    let for_a_bet = (-2.0 * level.ln()).sqrt();
    if is_binomial(claim, partition) { for_a_bet - 0.8 } else { for_a_bet }
}

/// The chance of no more failures than these if each case failed with the chance `allowed`, or 1 if that is over a half.
fn binomial_tail(Failures { failures, cases }: Failures, allowed: f64) -> f64 {
    if failures as f64 >= allowed * cases as f64 {
        return 1.0;
    }
    let (k, n) = (failures as f64, cases as f64);
    let mut term = (ln_binomial(cases, failures) + k * allowed.ln() + (n - k) * (-allowed).ln_1p()).exp();
    let mut sum = term;
    // Below the mean the terms only fall.
    for fewer in (0..failures).rev() {
        term *= (fewer + 1) as f64 / (cases - fewer) as f64 * (1.0 - allowed) / allowed;
        sum += term;
        if term <= 1e-17 * sum {
            break;
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_binomial_tail_is_scipys() {
        // scipy.stats.binom.cdf(failures, cases, allowed)
        for (failures, cases, allowed, expected) in [
            (0, 59, 0.05, 0.04849452524942),
            (13, 603, 0.05, 0.0002864828840693),
            (17200, 70000, 0.25, 0.004415412420825),
        ] {
            let tail = binomial_tail(Failures { failures, cases }, allowed);
            assert!((tail / expected - 1.0).abs() < 1e-8, "{failures} of {cases}: {tail}");
        }
        assert_eq!(binomial_tail(Failures { failures: 0, cases: 0 }, 0.1), 1.0);
    }
}
