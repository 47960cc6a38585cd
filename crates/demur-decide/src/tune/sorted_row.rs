//! A row's predictions under plain Hamming loss and SEP, read off its labels in order of probability.
//!
//! Every such prediction applies the likeliest labels, asks for the next, and drops the rest. So one sort serves all
//! families, and each prediction takes constant time.

use std::ops::Range;

use super::family::Family;
use super::held_out::HeldOut;
use super::point::Outcome;
use crate::{Confusion, Counts, TIE};

pub(super) struct SortedRow<'a> {
    held_out: &'a HeldOut<'a>,
    /// Less likely labels are dropped by every candidate, so they need no sorting.
    floor: f64,
    /// The other labels' probabilities and truth, likeliest first.
    cells: Vec<(f64, Option<bool>)>,
    /// The sums over the first 0, 1, … of them.
    before: Vec<Sums>,
    /// The sums over all of the row's labels.
    all: Sums,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    probability: f64,
    /// Of 1 − p, which the other sum would give with too few digits.
    doubt: f64,
    /// Of p, where the truth is known.
    expected_positives: f64,
    positives: u64,
    negatives: u64,
}

impl Sums {
    fn plus(self, p: f64, truth: Option<bool>) -> Self {
        Self {
            probability: self.probability + p,
            doubt: self.doubt + (1.0 - p),
            expected_positives: self.expected_positives + if truth.is_some() { p } else { 0.0 },
            positives: self.positives + u64::from(truth == Some(true)),
            negatives: self.negatives + u64::from(truth == Some(false)),
        }
    }
}

impl<'a> SortedRow<'a> {
    pub(super) fn new(held_out: &'a HeldOut<'a>, families: &[Family]) -> Self {
        let floor =
            |family: &Family| family.errors.line().min(family.costs[0] / family.errors.false_negative);
        let floor = families.iter().map(floor).fold(1.0, f64::min) * (1.0 - 1e-9);
        Self { held_out, floor, cells: Vec::new(), before: Vec::new(), all: Sums::default() }
    }

    pub(super) fn load(&mut self, row: usize) {
        let mut all = Sums::default();
        self.cells.clear();
        let rest = self.held_out.marginals(row).zip(self.held_out.truth(row), |_, p, truth| {
            all = all.plus(p, truth);
            if p > self.floor {
                self.cells.push((p, truth));
            }
        });
        match rest {
            Some((count, _, Some(true))) => all.positives += count as u64,
            Some((count, _, Some(false))) => all.negatives += count as u64,
            _ => {}
        }
        let unscored = self.held_out.unscored(row);
        all.positives += u64::from(unscored);
        all.expected_positives += f64::from(unscored);
        self.all = all;

        // Equal probabilities keep label order, as they do under a limit on applied labels.
        self.cells.sort_by_key(|&(p, _)| std::cmp::Reverse(p.to_bits()));
        self.before.clear();
        self.before.push(Sums::default());
        for (at, &(p, truth)) in self.cells.iter().enumerate() {
            self.before.push(self.before[at].plus(p, truth));
        }
    }

    /// Calls `visit` with each run of the family's costs that gives one prediction.
    #[inline]
    pub(super) fn walk(&self, family: &Family, mut visit: impl FnMut(Range<usize>, &Outcome)) {
        let Family { errors, row_effort, safeguards, costs } = family;
        let (cells, before) = (&self.cells, &self.before);
        let limit = safeguards.max_applied.unwrap_or(usize::MAX);
        let open_cost = self.held_out.tuner.open_cost.resolve(self.held_out.labels);
        let ones = cells.partition_point(|&(p, _)| errors.best(p).0);
        // The labels from `sure` up to `end` are worth asking for, once the row is open.
        let (mut sure, mut end, mut at) = (0, cells.len(), 0);
        while let Some(&cost) = costs.get(at) {
            sure += cells[sure..ones].partition_point(|&(p, _)| errors.risk(true, p) <= cost + TIE);
            end = ones + cells[ones..end].partition_point(|&(p, _)| errors.risk(false, p) > cost + TIE);
            let excess_doubt =
                before[ones].doubt - before[sure].doubt - errors.allowed_error * (ones - sure) as f64;
            let risk = errors.false_positive * excess_doubt
                + errors.false_negative * (before[end].probability - before[ones].probability);
            let closing_cost = (risk - open_cost - TIE) / ((end - sure) as f64 + row_effort);
            if sure == end || cost >= closing_cost {
                return visit(at..costs.len(), &self.outcome(ones.min(limit), ones));
            }
            let mut change = closing_cost;
            if sure < ones {
                change = change.min(errors.risk(true, cells[sure].0) - TIE);
            }
            if end > ones {
                change = change.min(errors.risk(false, cells[end - 1].0) - TIE);
            }
            let next = at + 1 + costs[at + 1..].partition_point(|&cost| cost < change);
            visit(at..next, &self.outcome(sure.min(limit), end));
            at = next;
        }
    }

    /// That of applying the first labels, and asking for the others up to `end`.
    #[inline]
    fn outcome(&self, applied: usize, end: usize) -> Outcome {
        let (ones, found, all) = (self.before[applied], self.before[end], self.all);
        let decided = Confusion {
            true_positives: ones.positives,
            false_positives: ones.negatives,
            false_negatives: all.positives - found.positives,
            true_negatives: all.negatives - found.negatives,
        };
        Outcome {
            abstained: end - applied,
            counts: Counts {
                decided,
                abstained_positives: found.positives - ones.positives,
                abstained_negatives: found.negatives - ones.negatives,
            },
            expected_misses: all.expected_positives - found.expected_positives,
            expected_false_positives: (ones.positives + ones.negatives) as f64 - ones.expected_positives,
        }
    }
}
