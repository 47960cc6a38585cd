//! What every cost on a grid does to the held-out rows.

use std::borrow::Cow;

use demur_core::Random;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::betting::Bets;
use super::grid::{Decimals, Grid};
use super::{OperatingPoint, Target};
use crate::profile::{best_size, row_major};
use crate::score::{Ledger, check_truth};
use crate::{Confusion, Counts, Error, Loss, PenaltyKind, Profiler};

/// Rows are solved this many at a time, so that memory does not grow with their number.
const BLOCK_ROWS: usize = 512;

pub(super) struct HeldOut<'a> {
    probabilities: Cow<'a, [f64]>,
    truth: Cow<'a, [Option<bool>]>,
    labels: usize,
    /// A betting test is sequential, and files are often sorted, so rows are taken in a fixed random order.
    order: Vec<usize>,
    /// The penalty at a cost of 1, by the number of decided labels.
    unit_charges: Vec<f64>,
}

/// What each of some costs does, with the tests of each guarantee.
pub(super) struct Survey {
    pub(super) points: Vec<OperatingPoint>,
    pub(super) bets: Vec<Bets>,
}

/// A row's prediction, from the cost with the index `start` up to the next step.
#[derive(Clone, Copy)]
struct Step {
    start: usize,
    abstained: usize,
    counts: Counts,
}

impl<'a> HeldOut<'a> {
    pub(super) fn new<'p: 'a, 't: 'a>(
        loss: &Loss,
        penalty: PenaltyKind,
        probabilities: ArrayView2<'p, f64>,
        truth: ArrayView2<'t, Option<bool>>,
    ) -> Result<Self, Error> {
        let (rows, labels) = probabilities.dim();
        check_truth(truth.dim(), probabilities.dim())?;
        let probabilities = Profiler::new(loss, labels)?.check_rows(probabilities)?;
        if rows == 0 {
            return Err(Error::NothingToTune("held-out rows"));
        }
        Ok(Self {
            probabilities,
            truth: row_major(truth),
            labels,
            order: Random::new(0, &["held-out rows"]).permutation(rows),
            unit_charges: (0..=labels).rev().map(|a| penalty.charge(1.0, a, labels)).collect(),
        })
    }

    pub(super) fn rows(&self) -> usize {
        self.order.len()
    }

    /// Applies each of these rising costs to every row, and tests each guarantee with stakes tuned to `level`.
    pub(super) fn survey(
        &self,
        grid: &Grid,
        costs: &[f64],
        guarantees: &[Target],
        level: f64,
    ) -> Result<Survey, Error> {
        let shape = (self.rows(), self.labels);
        let mut bets: Vec<Bets> =
            guarantees.iter().map(|target| Bets::new(target.allowed(), level, shape, costs.len())).collect();
        // How each sum changes from one cost to the next, so that a row takes time for its steps alone.
        let mut changes = vec![Tally::default(); costs.len()];
        let profiler = Profiler::new(&grid.loss, self.labels)?;
        let rows_per_task = profiler.rows_per_task().min(BLOCK_ROWS / 4);
        let (scratch, vectors) = ((profiler, Ledger::default()), pulp::Arch::new());
        let mut steps: Vec<Vec<Step>> = vec![Vec::new(); BLOCK_ROWS];
        for block in self.order.chunks(BLOCK_ROWS) {
            let rows = steps.par_iter_mut().zip(block).with_min_len(rows_per_task);
            rows.for_each_with(scratch.clone(), |(profiler, ledger), (steps, &row)| {
                let span = row * self.labels..(row + 1) * self.labels;
                let profile = profiler.solve(&self.probabilities[span.clone()]);
                ledger.fill(&grid.loss, profile, &self.truth[span]);
                steps.clear();
                self.best_sizes(&profile.risks, costs, 0, (0, self.labels), &mut |start, decided| {
                    let abstained = self.labels - decided;
                    if steps.last().is_none_or(|step| step.abstained != abstained) {
                        steps.push(Step { start, abstained, counts: ledger.counts(profile, decided) });
                    }
                });
            });
            for steps in &steps[..block.len()] {
                let mut before = Tally::default();
                for step in steps {
                    let tally = Tally::of(step);
                    changes[step.start] = changes[step.start].plus(tally).minus(before);
                    before = tally;
                }
                for (bets, target) in bets.iter_mut().zip(guarantees) {
                    let failures = steps.iter().map(|step| (step.start, target.failures(&step.counts)));
                    vectors.dispatch(
                        #[inline(always)]
                        || bets.observe(failures),
                    );
                }
            }
        }
        let mut sum = Tally::default();
        let point = |(change, &cost): (Tally, &f64)| {
            sum = sum.plus(change);
            self.point(grid, cost, sum.left(), sum.counts())
        };
        Ok(Survey { points: changes.into_iter().zip(costs).map(point).collect(), bets })
    }

    /// Calls `found(index, decided)` for each run of costs, in order; `costs` starts at the index `first`. The
    /// number decided never falls as the cost rises, so each answer narrows the search on either side.
    fn best_sizes(
        &self,
        risks: &[f64],
        costs: &[f64],
        first: usize,
        (least, most): (usize, usize),
        found: &mut impl FnMut(usize, usize),
    ) {
        if costs.is_empty() {
            return;
        } else if least == most {
            return found(first, least);
        }
        let middle = costs.len() / 2;
        let size = least + best_size(&risks[least..=most], &self.unit_charges[least..=most], costs[middle]);
        self.best_sizes(risks, &costs[..middle], first, (least, size), found);
        found(first + middle, size);
        self.best_sizes(risks, &costs[middle + 1..], first + middle + 1, (size, most), found);
    }

    /// The lowest cost, to six digits, that keeps to the budgets. Abstention never rises with the cost.
    pub(super) fn lowest_cost_within(
        &self,
        grid: &Grid,
        budgets: &[Target],
    ) -> Result<OperatingPoint, Error> {
        let profiler = Profiler::new(&grid.loss, self.labels)?;
        let rows_per_task = profiler.rows_per_task();
        let mut risks = vec![0.0; self.rows() * (self.labels + 1)];
        let rows = risks.par_chunks_mut(self.labels + 1).zip(self.probabilities.par_chunks(self.labels));
        rows.with_min_len(rows_per_task).for_each_with(profiler, |profiler, (risks, probabilities)| {
            risks.copy_from_slice(&profiler.solve(probabilities).risks);
        });
        let within = |cost: f64| {
            let left = risks
                .par_chunks(self.labels + 1)
                .map(|risks| self.labels - best_size(risks, &self.unit_charges, cost))
                .map(|abstained| (abstained as u64, u64::from(abstained > 0)))
                .reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
            let point = self.point(grid, cost, left, Counts::default());
            budgets.iter().all(|budget| budget.is_met_at(&point))
        };
        let decimals = Decimals { digits: 6 };
        let cost = if within(0.0) { 0.0 } else { decimals.value(decimals.first_where(within)) };
        Ok(self.survey(grid, &[cost], &[], 1.0)?.points[0])
    }

    /// `left` counts the labels and the rows that go to review.
    fn point(&self, grid: &Grid, cost: f64, left: (u64, u64), counts: Counts) -> OperatingPoint {
        OperatingPoint {
            cost,
            false_positive_cost: grid.error_costs.0,
            false_negative_cost: grid.error_costs.1,
            abstention: left.0 as f64 / self.probabilities.len() as f64,
            rows_with_abstention: left.1 as f64 / self.rows() as f64,
            counts,
        }
    }
}

/// The sums that make an operating point, or a difference of such sums, which wraps where it is negative.
#[derive(Clone, Copy, Default)]
struct Tally([u64; 8]);

impl Tally {
    fn of(&Step { abstained, counts, .. }: &Step) -> Self {
        Self([
            abstained as u64,
            u64::from(abstained > 0),
            counts.decided.true_positives,
            counts.decided.false_negatives,
            counts.decided.false_positives,
            counts.decided.true_negatives,
            counts.abstained_positives,
            counts.abstained_negatives,
        ])
    }

    fn left(self) -> (u64, u64) {
        (self.0[0], self.0[1])
    }

    fn counts(self) -> Counts {
        let [_, _, true_positives, false_negatives, false_positives, true_negatives, positives, negatives] =
            self.0;
        Counts {
            decided: Confusion { true_positives, false_negatives, false_positives, true_negatives },
            abstained_positives: positives,
            abstained_negatives: negatives,
        }
    }

    fn plus(self, other: Self) -> Self {
        Self(std::array::from_fn(|sum| self.0[sum].wrapping_add(other.0[sum])))
    }

    fn minus(self, other: Self) -> Self {
        Self(std::array::from_fn(|sum| self.0[sum].wrapping_sub(other.0[sum])))
    }
}
