//! What some rows say of one guarantee at each of a list of candidates: a forecast, or the test itself.

use statrs::function::factorial::ln_binomial;

use super::betting::{Bets, highest_stake};
use super::decimals::round_up;
use super::partition::{Part, Partition};
use crate::score::Failures;

/// The logistic function of this many times a score is close to the normal distribution function.
const LOGISTIC_SCALE: f64 = 1.7;
/// A normal score that is reached four times in five.
const SCORE_FOR_80_PERCENT: f64 = 0.84;
/// The exact test needs about this much less of a score than a bet does.
const EXACT_TEST_GAIN: f64 = 0.8;

/// A row's cases of a guarantee, from the candidate `start` up to its next segment. Before its first it has none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Segment {
    pub(super) start: u32,
    pub(super) cases: u32,
    pub(super) failures: u32,
    /// The failures that the probabilities promise, and their variance.
    pub(super) expected: f32,
    pub(super) variance: f32,
}

impl Segment {
    pub(super) fn new(
        start: usize,
        Failures { failures, cases }: Failures,
        expected: f64,
        variance: f64,
    ) -> Self {
        Self {
            start: start as u32,
            cases: cases as u32,
            failures: failures as u32,
            expected: expected as f32,
            variance: variance as f32,
        }
    }

    /// Replaces a part of this sum by the segment that follows that part.
    fn exchange(&mut self, before: &Self, after: &Self) {
        self.start = after.start;
        self.cases = self.cases + after.cases - before.cases;
        self.failures = self.failures + after.failures - before.failures;
        self.expected += after.expected - before.expected;
        self.variance += after.variance - before.variance;
    }
}

/// That at most the share `allowed` of the cases fails, where no row or group has more than `max_cases`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub(super) allowed: f64,
    pub(super) max_cases: usize,
    /// Whether the probabilities are calibrated, so that what they promise is worth something in a forecast.
    pub(super) trusts_probabilities: bool,
}

impl Claim {
    /// With at most one case in each independent row, the failures among the cases are binomial.
    fn is_binomial(self) -> bool {
        self.max_cases == 1
    }

    /// The normal score that its test needs.
    fn critical_score(self, level: f64) -> f64 {
        let for_a_bet = (-2.0 * level.ln()).sqrt();
        if self.is_binomial() { for_a_bet - EXACT_TEST_GAIN } else { for_a_bet }
    }
}

/// The segments of some independent units, which are rows or groups.
#[derive(Clone, Debug)]
pub(super) struct Evidence {
    candidates: usize,
    segments: Vec<Segment>,
    /// Where each unit's segments end.
    ends: Vec<usize>,
}

impl Evidence {
    pub(super) fn new(candidates: usize) -> Self {
        Self { candidates, segments: Vec::new(), ends: Vec::new() }
    }

    /// Adds a segment to the present row, in place of one with the same start. One that changes nothing is left out.
    #[inline]
    pub(super) fn push(&mut self, segment: Segment) {
        let first = self.ends.last().copied().unwrap_or(0);
        let own = &mut self.segments[first..];
        let last = own.last().copied().unwrap_or_default();
        if segment.start as usize >= self.candidates || segment == (Segment { start: segment.start, ..last })
        {
            return;
        }
        match own.last_mut() {
            Some(last) if last.start == segment.start => *last = segment,
            _ => self.segments.push(segment),
        }
    }

    pub(super) fn end_row(&mut self) {
        self.ends.push(self.segments.len());
    }

    pub(super) fn append(&mut self, other: Self) {
        let offset = self.segments.len();
        self.segments.extend(other.segments);
        self.ends.extend(other.ends.into_iter().map(|end| end + offset));
    }

    /// The evidence of `part`'s groups, from that of its rows. A group weighs as its rows do, so it has their sums.
    pub(super) fn grouped(self, part: &Part) -> Self {
        if part.group_sizes.len() == self.ends.len() {
            return self;
        }
        let (mut groups, mut rows) = (Self::new(self.candidates), self.units());
        for &size in &part.group_sizes {
            let mut changes = Vec::new();
            for segments in rows.by_ref().take(size) {
                changes
                    .extend([Segment::default()].into_iter().chain(segments.iter().copied()).zip(segments));
            }
            changes.sort_by_key(|(_, after)| after.start);
            let mut sum = Segment::default();
            for (before, after) in changes {
                sum.exchange(&before, after);
                groups.push(sum);
            }
            groups.end_row();
        }
        groups
    }

    fn units(&self) -> impl Iterator<Item = &[Segment]> {
        let starts = std::iter::once(0).chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(start, &end)| &self.segments[start..end])
    }

    /// The sum over the units of some figure of a segment, at each candidate.
    fn sums(&self, figure: impl Fn(&Segment) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.candidates];
        for segments in self.units() {
            let mut before = 0.0;
            for segment in segments {
                sums[segment.start as usize] += figure(segment) - before;
                before = figure(segment);
            }
        }
        for candidate in 1..sums.len() {
            sums[candidate] += sums[candidate - 1];
        }
        sums
    }

    pub(super) fn totals(&self) -> Vec<Failures> {
        let failures = self.sums(|segment| segment.failures.into());
        let cases = self.sums(|segment| segment.cases.into());
        let total =
            |(failures, cases): (f64, f64)| Failures { failures: failures as u64, cases: cases as u64 };
        failures.into_iter().zip(cases).map(total).collect()
    }

    /// The betting test at each candidate. `level` only tunes the stakes.
    pub(super) fn bets(&self, claim: Claim, level: f64) -> Bets {
        let mut bets = Bets::new(claim.allowed, level, self.ends.len(), claim.max_cases, self.candidates);
        let count = |segment: &Segment| {
            (
                segment.start as usize,
                Failures { failures: segment.failures.into(), cases: segment.cases.into() },
            )
        };
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                for segments in self.units() {
                    bets.observe(segments.iter().map(count));
                }
            },
        );
        bets
    }

    /// Each candidate's p-value: exact where the failures are binomial, and else by betting.
    pub(super) fn p_values(&self, claim: Claim, level: f64) -> Vec<f64> {
        if claim.is_binomial() {
            return self.totals().into_iter().map(|total| binomial_tail(total, claim.allowed)).collect();
        }
        let bets = self.bets(claim, level);
        (0..self.candidates).map(|candidate| bets.p_value(candidate)).collect()
    }

    /// For each candidate, by about how many standard errors a test of `units` like these would favour the claim.
    fn scores(&self, claim: Claim, units: usize) -> Vec<f64> {
        let (seen_units, units, allowed) = (self.ends.len().max(1) as f64, units as f64, claim.allowed);
        // A few rows say little by their failures alone, so those are mixed with what the probabilities promise.
        let trust = if claim.trusts_probabilities { 0.5 } else { 0.0 };
        let seen = |segment: &Segment| allowed * f64::from(segment.cases) - f64::from(segment.failures);
        let promised = |segment: &Segment| allowed * f64::from(segment.cases) - f64::from(segment.expected);
        let margins = self.sums(|segment| (1.0 - trust) * seen(segment) + trust * promised(segment));

        if claim.is_binomial() {
            let score = |(margin, cases): (f64, f64)| {
                margin / seen_units
                    * (units * seen_units / (cases.max(1.0) * allowed * (1.0 - allowed))).sqrt()
            };
            return margins.into_iter().zip(self.sums(|segment| segment.cases.into())).map(score).collect();
        }
        let squares = self.sums(|segment| {
            (1.0 - trust) * seen(segment).powi(2)
                + trust * (promised(segment).powi(2) + f64::from(segment.variance))
        });
        let highest_stake = highest_stake(allowed) / claim.max_cases as f64;
        let score = |(margin, square): (f64, f64)| {
            let (mean, square) = (margin / seen_units, (square / seen_units).max(1e-12));
            if mean <= 0.0 {
                return mean * (units / square).sqrt();
            }
            // The logarithm of the wealth grows by this in a unit, and a normal score of s is worth s²/2 of it.
            let stake = (mean / square).min(highest_stake);
            (2.0 * units * (stake * mean - stake * stake * square / 2.0)).sqrt()
        };
        margins.into_iter().zip(squares).map(score).collect()
    }

    /// For each candidate, about the chance that the test at this level passes, if these are the learning rows.
    pub(super) fn forecast(&self, claim: Claim, partition: &Partition, level: f64) -> Vec<f64> {
        let units = partition.testing.group_sizes.len();
        // The test's own noise, and that of an estimate from fewer rows.
        let spread = (1.0 + units as f64 / self.ends.len().max(1) as f64).sqrt();
        let chance =
            |score: f64| demur_core::sigmoid(LOGISTIC_SCALE * (score - claim.critical_score(level)) / spread);
        self.scores(claim, units).into_iter().map(chance).collect()
    }

    /// About how many held-out rows would certify a candidate four times in five, if these are the testing rows out
    /// of `rows`.
    pub(super) fn rows_needed(&self, claim: Claim, rows: usize, level: f64) -> Option<u64> {
        let best = self.scores(claim, self.ends.len()).into_iter().fold(0.0, f64::max);
        more_rows(((claim.critical_score(level) + SCORE_FOR_80_PERCENT) / best).powi(2) * rows as f64, rows)
    }
}

/// A round number of rows that is at least `needed`, and clearly more than there are. `None` if it is out of reach.
pub(super) fn more_rows(needed: f64, rows: usize) -> Option<u64> {
    let more = needed.max(1.5 * rows as f64);
    (more < 1e12).then(|| round_up(more).ceil() as u64)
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
