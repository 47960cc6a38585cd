//! What some rows say of one guarantee at each of a list of candidates, and the test of it.

use statrs::function::factorial::ln_binomial;

use super::betting::{Bet, Claim};
use crate::score::Failures;

/// The stakes are slow to work out, so it is done at most this often.
const MAX_RESTAKES: usize = 256;

/// A row's cases of a guarantee, from the candidate `start` up to its next segment. Before its first it has none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Segment {
    pub(super) start: u32,
    /// The failures that the probabilities promise.
    pub(super) expected: f32,
    pub(super) cases: f64,
    pub(super) failures: f64,
}

impl Segment {
    #[inline]
    pub(super) fn new(start: usize, Failures { failures, cases }: Failures, expected: f64) -> Self {
        let (start, expected) = (start as u32, expected as f32);
        Self { start, expected, cases: cases as f64, failures: failures as f64 }
    }
}

/// The segments of some independent units, which are rows or groups.
#[derive(Clone, Debug, Default)]
pub(super) struct Evidence {
    segments: Vec<Segment>,
    /// Where each unit's segments end.
    ends: Vec<usize>,
}

impl Evidence {
    /// Adds a segment to the present unit, in place of one with the same start. One that changes nothing is left out.
    #[inline]
    pub(super) fn push(&mut self, segment: Segment) {
        let first = self.ends.last().copied().unwrap_or(0);
        let own = &mut self.segments[first..];
        if segment == (Segment { start: segment.start, ..own.last().copied().unwrap_or_default() }) {
            return;
        }
        match own.last_mut() {
            Some(last) if last.start == segment.start => *last = segment,
            _ => self.segments.push(segment),
        }
    }

    pub(super) fn end_unit(&mut self) {
        self.ends.push(self.segments.len());
    }

    /// The evidence of groups of these sizes, from that of their rows. A group has the sums of its rows.
    pub(super) fn grouped(self, sizes: &[usize]) -> Self {
        if sizes.len() == self.ends.len() {
            return self;
        }
        let (mut groups, mut rows) = (Self::default(), self.units());
        for &size in sizes {
            let mut changes = Vec::new();
            for segments in rows.by_ref().take(size) {
                changes
                    .extend([Segment::default()].into_iter().chain(segments.iter().copied()).zip(segments));
            }
            changes.sort_by_key(|(_, after)| after.start);
            let mut sum = Segment::default();
            for (before, after) in changes {
                sum.start = after.start;
                sum.expected += after.expected - before.expected;
                sum.cases += after.cases - before.cases;
                sum.failures += after.failures - before.failures;
                groups.push(sum);
            }
            groups.end_unit();
        }
        groups
    }

    #[inline]
    pub(super) fn units(&self) -> impl ExactSizeIterator<Item = &[Segment]> {
        let start = |unit: usize| unit.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.ends.iter().enumerate().map(move |(unit, &end)| &self.segments[start(unit)..end])
    }

    /// Adds some figures of each unit to `changes`, whose running sum is then their total at each candidate.
    pub(super) fn add_to<const N: usize>(
        &self,
        changes: &mut [[f64; N]],
        figures: impl Fn(&Segment) -> [f64; N],
    ) {
        for segments in self.units() {
            let mut before = [0.0; N];
            for segment in segments {
                let (change, after) = (&mut changes[segment.start as usize], figures(segment));
                (0..N).for_each(|at| change[at] += after[at] - before[at]);
                before = after;
            }
        }
    }
}

pub(super) fn running_sums<const N: usize>(changes: &[[f64; N]]) -> impl Iterator<Item = [f64; N]> {
    changes.iter().scan([0.0; N], |sum, change| {
        (0..N).for_each(|at| sum[at] += change[at]);
        Some(*sum)
    })
}

/// The test of one claim at each candidate: by betting, or exact where no unit has more than one case, since the
/// failures among the cases are then binomial.
pub(super) struct Test {
    level: f64,
    units: usize,
    seen: usize,
    bets: Vec<Bet>,
    /// The changes in the failures and the cases.
    changes: Vec<[f64; 2]>,
}

impl Test {
    /// For this many units to come.
    pub(super) fn new(claims: impl Iterator<Item = Claim>, level: f64, units: usize) -> Self {
        let bets: Vec<Bet> = claims.map(|claim| Bet::new(claim, level)).collect();
        Self { level, units, seen: 0, changes: vec![[0.0; 2]; bets.len()], bets }
    }

    pub(super) fn observe(&mut self, evidence: &Evidence) {
        evidence.add_to(&mut self.changes, |segment| [segment.failures, segment.cases]);
        if self.bets.iter().all(|bet| bet.claim.max_cases == 1) {
            return;
        }
        for segments in evidence.units() {
            if self.seen.is_multiple_of(self.units.div_ceil(MAX_RESTAKES)) {
                self.bets.iter_mut().for_each(|bet| bet.restake(self.seen, self.units - self.seen));
            }
            self.seen += 1;
            let mut end = self.bets.len();
            for &Segment { start, cases, failures, .. } in segments.iter().rev() {
                self.bets[start as usize..end].iter_mut().for_each(|bet| bet.settle(cases, failures));
                end = start as usize;
            }
        }
    }

    /// Whether each candidate passes.
    pub(super) fn passes(&self) -> Vec<bool> {
        let passes = |(bet, [failures, cases]): (&Bet, [f64; 2])| match bet.claim {
            Claim { allowed: 1.0.., .. } => true,
            Claim { allowed, max_cases: 1 } => {
                binomial_tail(failures as u64, cases as u64, allowed) <= self.level
            }
            _ => bet.is_won(),
        };
        self.bets.iter().zip(running_sums(&self.changes)).map(passes).collect()
    }
}

/// The chance of no more failures than these if each case failed with the chance `allowed`, or 1 if that is over a half.
fn binomial_tail(failures: u64, cases: u64, allowed: f64) -> f64 {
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
            let tail = binomial_tail(failures, cases, allowed);
            assert!((tail / expected - 1.0).abs() < 1e-8, "{failures} of {cases}: {tail}");
        }
        assert_eq!(binomial_tail(0, 0, 0.1), 1.0);
    }
}
