//! What every cost on a grid does to the held-out rows.

use std::borrow::Cow;

use demur_core::Random;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::betting::Bettor;
use super::grid::{Decimals, Grid};
use super::{OperatingPoint, Target};
use crate::profile::{best_size, row_major};
use crate::score::{Ledger, check_truth};
use crate::{Counts, Error, Loss, PenaltyKind, Profiler};

/// Rows are solved this many at a time, so that memory does not grow with their number.
const BLOCK_ROWS: usize = 128;

pub(super) struct HeldOut<'a> {
    probabilities: Cow<'a, [f64]>,
    truth: Cow<'a, [Option<bool>]>,
    labels: usize,
    /// A betting test is sequential, and files are often sorted, so rows are taken in a fixed random order.
    order: Vec<usize>,
    /// The penalty at a cost of 1, by the number of decided labels.
    unit_charges: Vec<f64>,
}

/// One cost, with a test for each guarantee.
pub(super) struct Candidate {
    pub(super) point: OperatingPoint,
    pub(super) bettors: Vec<Bettor>,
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
    ) -> Result<Vec<Candidate>, Error> {
        let bettor = |target: &Target| Bettor::new(target.allowed(), level, self.rows(), self.labels);
        let blank = Tally { bettors: guarantees.iter().map(bettor).collect(), ..Tally::default() };
        let mut tallies = vec![blank; costs.len()];
        let profiler = Profiler::new(&grid.loss, self.labels)?;
        let rows_per_task = profiler.rows_per_task().min(BLOCK_ROWS / 4);
        let scratch = (profiler, Ledger::default(), vec![0; costs.len()]);
        let mut cells = vec![(Counts::default(), 0); BLOCK_ROWS * costs.len()];
        for block in self.order.chunks(BLOCK_ROWS) {
            let rows = cells.par_chunks_mut(costs.len()).zip(block).with_min_len(rows_per_task);
            rows.for_each_with(scratch.clone(), |(profiler, ledger, sizes), (cells, &row)| {
                let span = row * self.labels..(row + 1) * self.labels;
                let profile = profiler.solve(&self.probabilities[span.clone()]);
                ledger.fill(&grid.loss, profile, &self.truth[span]);
                self.best_sizes(&profile.risks, costs, (0, self.labels), sizes);
                for (cell, &decided) in cells.iter_mut().zip(&*sizes) {
                    *cell = (ledger.counts(profile, decided), self.labels - decided);
                }
            });
            tallies.par_chunks_mut(32).enumerate().for_each(|(chunk, tallies)| {
                for row in cells.chunks(costs.len()).take(block.len()) {
                    for (tally, (counts, abstained)) in tallies.iter_mut().zip(&row[chunk * 32..]) {
                        tally.record(counts, *abstained, guarantees);
                    }
                }
            });
        }
        let candidate = |(tally, &cost): (Tally, &f64)| Candidate {
            point: self.point(grid, cost, &tally),
            bettors: tally.bettors,
        };
        Ok(tallies.into_iter().zip(costs).map(candidate).collect())
    }

    /// The number of decided labels at each cost. It never falls as the cost rises, so each answer narrows the
    /// search for the costs on either side.
    fn best_sizes(&self, risks: &[f64], costs: &[f64], (least, most): (usize, usize), sizes: &mut [usize]) {
        if least == most || costs.is_empty() {
            return sizes.fill(least);
        }
        let middle = costs.len() / 2;
        let size = least + best_size(&risks[least..=most], &self.unit_charges[least..=most], costs[middle]);
        sizes[middle] = size;
        self.best_sizes(risks, &costs[..middle], (least, size), &mut sizes[..middle]);
        self.best_sizes(risks, &costs[middle + 1..], (size, most), &mut sizes[middle + 1..]);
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
            let (labels_left, rows_left) = risks
                .par_chunks(self.labels + 1)
                .map(|risks| self.labels - best_size(risks, &self.unit_charges, cost))
                .map(|abstained| (abstained, usize::from(abstained > 0)))
                .reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
            let point = self.point(grid, cost, &Tally { labels_left, rows_left, ..Tally::default() });
            budgets.iter().all(|budget| budget.is_met_at(&point))
        };
        let decimals = Decimals { digits: 6 };
        let cost = if within(0.0) { 0.0 } else { decimals.value(decimals.first_where(within)) };
        Ok(self.survey(grid, &[cost], &[], 1.0)?[0].point)
    }

    fn point(&self, grid: &Grid, cost: f64, tally: &Tally) -> OperatingPoint {
        OperatingPoint {
            cost,
            false_positive_cost: grid.error_costs.0,
            false_negative_cost: grid.error_costs.1,
            abstention: tally.labels_left as f64 / self.probabilities.len() as f64,
            rows_with_abstention: tally.rows_left as f64 / self.rows() as f64,
            counts: tally.counts,
        }
    }
}

/// One cost's sums over the rows so far.
#[derive(Clone, Default)]
struct Tally {
    counts: Counts,
    labels_left: usize,
    rows_left: usize,
    bettors: Vec<Bettor>,
}

impl Tally {
    fn record(&mut self, counts: &Counts, abstained: usize, guarantees: &[Target]) {
        self.counts.add(counts);
        self.labels_left += abstained;
        self.rows_left += usize::from(abstained > 0);
        for (bettor, target) in self.bettors.iter_mut().zip(guarantees) {
            bettor.observe(target.failures(counts));
        }
    }
}
