//! Budgets alone, which need no test: the lowest cost that keeps to them, to six digits.

use rayon::prelude::*;

use super::attempt::{Attempt, Order};
use crate::profile::best_size;
use crate::tune::decimals::Decimals;
use crate::tune::grid::Grid;
use crate::tune::held_out::HeldOut;
use crate::tune::point::Tally;
use crate::tune::target::Target;
use crate::tune::walk::Walk;
use crate::{Counts, Error, Safeguards};

pub(super) struct LowestCost<'a>(pub(super) &'a HeldOut<'a>);

impl Order for LowestCost<'_> {
    fn attempt(&mut self, _guarantees: &[Target], budgets: &[Target]) -> Result<Attempt, Error> {
        let (held_out, loss, safeguards) = (self.0, &self.0.tuner.loss, Safeguards::default());
        let points = |costs: &[f64]| {
            let walk = Walk { held_out, loss, costs, safeguards: &safeguards, guarantees: &[] };
            walk.survey(&held_out.partition.testing).map(|survey| survey.points)
        };
        let curve = points(&Grid::plain(loss, held_out.tuner.penalty, held_out.labels).costs)?;
        Ok(Attempt {
            loss: loss.clone(),
            point: points(&[lowest_cost(held_out, budgets)?])?[0],
            failures: Vec::new(),
            hindsight: curve.last().copied(),
            curve,
            safeguards,
            failed: Vec::new(),
            left_to_review: Vec::new(),
        })
    }
}

/// Abstention never rises with the cost, so this is a bisection.
fn lowest_cost(held_out: &HeldOut<'_>, budgets: &[Target]) -> Result<f64, Error> {
    let (tuner, rows, labels) = (held_out.tuner, held_out.rows, held_out.labels);
    let profiler = held_out.profiler(&tuner.loss)?;
    let rows_per_task = profiler.rows_per_task();
    let mut risks = vec![0.0; rows * (labels + 1)];
    risks.par_chunks_mut(labels + 1).enumerate().with_min_len(rows_per_task).try_for_each_with(
        profiler,
        |profiler, (row, risks)| {
            held_out.observer.check_cancelled()?;
            let profile = profiler.solve(held_out.inputs(&tuner.loss, row))?.profile;
            profile.write_risks_with_open_cost(tuner.open_cost.resolve(labels), risks);
            Ok::<_, Error>(())
        },
    )?;
    let unit_charges = tuner.penalty.unit_charges(labels);
    let is_enough = |cost: f64| {
        let tally = risks
            .par_chunks(labels + 1)
            .map(|risks| Tally::of_row(labels - best_size(risks, &unit_charges, cost), Counts::default()))
            .reduce(Tally::default, |mut sum, row| {
                sum.add(&row);
                sum
            });
        tally.point(cost, rows, labels).is_within(budgets)
    };
    let decimals = Decimals { digits: 6 };
    Ok(if is_enough(0.0) { 0.0 } else { decimals.value(decimals.first_where(is_enough)) })
}
