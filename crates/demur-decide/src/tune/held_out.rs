//! What every cost on a grid does to the held-out rows.

use std::borrow::Cow;
use std::sync::Arc;

use demur_core::{Observer, Random};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::betting::Bets;
use super::decimals::Decimals;
use super::grid::Grid;
use super::point::{OperatingPoint, Tally};
use super::steps::{Step, StepFinder};
use super::target::Target;
use crate::profile::best_size;
use crate::profiler::row_major;
use crate::{Cost, Counts, Error, JointModel, Loss, PenaltyKind, Profiler};

/// Rows are solved this many at a time, so that memory does not grow with their number.
const BLOCK_ROWS: usize = 512;

pub(super) struct HeldOut<'a> {
    probabilities: Cow<'a, [f64]>,
    truth: Cow<'a, [Option<bool>]>,
    labels: usize,
    /// A betting test is sequential, and files are often sorted, so rows are taken in a fixed random order.
    order: Vec<usize>,
    penalty: PenaltyKind,
    open_cost: f64,
    model: Option<Arc<dyn JointModel>>,
    /// Asked between blocks of rows whether to go on.
    pub(super) observer: &'a dyn Observer,
}

/// What each of some costs does, with the tests of each guarantee.
pub(super) struct Survey {
    pub(super) points: Vec<OperatingPoint>,
    pub(super) bets: Vec<Bets>,
}

impl<'a> HeldOut<'a> {
    pub(super) fn new<'p: 'a, 't: 'a>(
        loss: &Loss,
        penalty: PenaltyKind,
        open_cost: Cost,
        model: Option<Arc<dyn JointModel>>,
        probabilities: ArrayView2<'p, f64>,
        truth: ArrayView2<'t, Option<bool>>,
        observer: &'a dyn Observer,
    ) -> Result<Self, Error> {
        let (rows, labels) = probabilities.dim();
        Error::check_truth(truth, probabilities)?;
        let probabilities = Profiler::with_model(loss, labels, model.as_ref())?.check_rows(probabilities)?;
        if rows == 0 {
            return Err(Error::Invalid("a cost cannot be chosen without held-out rows".into()));
        }
        Ok(Self {
            probabilities,
            truth: row_major(truth),
            labels,
            order: Random::new(0, &["held-out rows"]).permutation(rows),
            penalty,
            open_cost: open_cost.resolve(labels),
            model,
            observer,
        })
    }

    /// One row's probabilities, before any model.
    pub(super) fn probabilities(&self, row: usize) -> &[f64] {
        &self.probabilities[row * self.labels..][..self.labels]
    }

    pub(super) fn truth(&self, row: usize) -> &[Option<bool>] {
        &self.truth[row * self.labels..][..self.labels]
    }

    pub(super) fn labels(&self) -> usize {
        self.labels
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
        let bets =
            |target: &Target| Bets::new(target.allowed(), level, self.rows(), self.labels, costs.len());
        let mut bets: Vec<Bets> = guarantees.iter().map(bets).collect();
        // What enters and leaves the sums at each cost, so that a row takes time for its steps alone.
        let mut entering = vec![Tally::default(); costs.len()];
        let mut leaving = entering.clone();
        let profiler = self.profiler(grid)?;
        let rows_per_task = profiler.rows_per_task().min(BLOCK_ROWS / 4);
        let finder = StepFinder::new(profiler, self.penalty, self.open_cost, costs);
        let vectors = pulp::Arch::new();
        let mut steps: Vec<Vec<Step>> = vec![Vec::new(); BLOCK_ROWS];
        for block in self.order.chunks(BLOCK_ROWS) {
            self.observer.check_cancelled()?;
            let rows = steps.par_iter_mut().zip(block).with_min_len(rows_per_task);
            rows.try_for_each_with(finder.clone(), |finder, (steps, &row)| {
                finder.find(self.probabilities(row), self.truth(row), steps)
            })?;
            for steps in &steps[..block.len()] {
                for (index, step) in steps.iter().enumerate() {
                    let tally = Tally::of_row(step.abstained, step.counts);
                    entering[step.start].add(&tally);
                    if let Some(next) = steps.get(index + 1) {
                        leaving[next.start].add(&tally);
                    }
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
        let mut points = Vec::with_capacity(costs.len());
        for (index, &cost) in costs.iter().enumerate() {
            sum.add(&entering[index]);
            sum.remove(&leaving[index]);
            points.push(self.point(grid, cost, &sum));
        }
        Ok(Survey { points, bets })
    }

    fn profiler(&self, grid: &Grid) -> Result<Profiler, Error> {
        Profiler::with_model(&grid.loss, self.labels, self.model.as_ref())
    }

    /// The lowest cost, to six digits, that keeps to the budgets. Abstention never rises with the cost.
    pub(super) fn lowest_cost_within(
        &self,
        grid: &Grid,
        budgets: &[Target],
    ) -> Result<OperatingPoint, Error> {
        let profiler = self.profiler(grid)?;
        let rows_per_task = profiler.rows_per_task();
        let mut risks = vec![0.0; self.rows() * (self.labels + 1)];
        let rows = risks.par_chunks_mut(self.labels + 1).zip(self.probabilities.par_chunks(self.labels));
        rows.with_min_len(rows_per_task).try_for_each_with(
            profiler,
            |profiler, (risks, probabilities)| {
                self.observer.check_cancelled()?;
                profiler.solve(probabilities)?.profile.write_risks_with_open_cost(self.open_cost, risks);
                Ok::<_, Error>(())
            },
        )?;
        let unit_charges = self.penalty.unit_charges(self.labels);
        let within = |cost: f64| {
            let tally = risks
                .par_chunks(self.labels + 1)
                .map(|risks| self.labels - best_size(risks, &unit_charges, cost))
                .map(|abstained| Tally::of_row(abstained, Counts::default()))
                .reduce(Tally::default, |mut sum, row| {
                    sum.add(&row);
                    sum
                });
            let point = self.point(grid, cost, &tally);
            budgets.iter().all(|budget| budget.is_met_at(&point))
        };
        let decimals = Decimals { digits: 6 };
        let cost = if within(0.0) { 0.0 } else { decimals.value(decimals.first_where(within)) };
        Ok(self.survey(grid, &[cost], &[], 1.0)?.points[0])
    }

    fn point(&self, grid: &Grid, cost: f64, tally: &Tally) -> OperatingPoint {
        OperatingPoint {
            false_positive_cost: grid.false_positive_cost,
            false_negative_cost: grid.false_negative_cost,
            ..tally.point(cost, self.rows(), self.labels)
        }
    }
}
