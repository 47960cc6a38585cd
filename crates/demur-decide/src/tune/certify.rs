//! Learn-then-Test: which costs can be certified together, at a family-wise error rate of 1 − confidence.
//!
//! Error is not monotone in the cost, and near-total abstention never certifies, so one sequence of tests from
//! the lowest cost would stall. Each grid has several starts, which share the allowed risk. A sequence goes
//! upwards until a test fails; one that reaches the next start hands its part on (the fallback procedure).

use rayon::prelude::*;

use super::betting::Bets;
use super::decimals::round_up;
use super::grid::{Grid, PARTS};
use super::held_out::{HeldOut, Survey};
use super::point::OperatingPoint;
use super::settings::Settings;
use super::target::Target;
use super::tuning::{Guarantee, Tuning, Verdict};
use crate::{Error, Safeguards};

/// Tunes on all the held-out rows, with candidates that are fixed beforehand.
pub(super) fn tune(settings: &Settings, held_out: &HeldOut<'_>, targets: &[Target]) -> Result<Tuning, Error> {
    let (budgets, guarantees): (Vec<Target>, Vec<Target>) =
        targets.iter().partition(|target| target.is_budget());
    let grids = Grid::all(&settings.loss, settings.penalty, held_out.labels(), &guarantees)?;
    let test = Test::new(held_out, &grids, settings.confidence);
    let search = test.search(&test.grids, &guarantees)?;

    let mut certified = guarantees.clone();
    let (verdict, point) = if guarantees.is_empty() {
        (Verdict::WithinBudget, held_out.lowest_cost_within(&grids[0], &budgets)?)
    } else if let Some(point) = search.best_certified(&budgets) {
        (Verdict::Certified, point)
    } else if let Some(point) = search.best_certified(&[]) {
        (Verdict::OverBudget, point)
    } else {
        let (instead, point) = test.loosen(&guarantees)?.unwrap_or_else(|| (Vec::new(), search.complete()));
        certified.clone_from(&instead);
        (Verdict::Uncertified { instead, rows_needed: search.rows_needed }, point)
    };
    let guarantee = |(position, &target): (usize, &Target)| Guarantee {
        bound: certified.get(position).map(|certified| certified.share()),
        ..Guarantee::estimated(target, target.failures(&point.counts))
    };
    let grid = grids.iter().find(|grid| grid.holds(&point)).unwrap_or(&grids[0]);
    Ok(Tuning {
        verdict,
        point,
        loss: grid.loss.clone(),
        penalty: settings.penalty_at(point.cost)?,
        curve: search.points().filter(|point| grid.holds(point)).collect(),
        hindsight: search.best_in_hindsight(targets),
        safeguards: Safeguards::default(),
        guarantees: guarantees.iter().enumerate().map(guarantee).collect(),
        blocking: Vec::new(),
        broken_budgets: Vec::new(),
        tested_rows: held_out.rows(),
    })
}

/// Whether these targets can be certified within their budgets.
pub(super) fn is_met(settings: &Settings, held_out: &HeldOut<'_>, targets: &[Target]) -> Result<bool, Error> {
    let (budgets, guarantees): (Vec<Target>, Vec<Target>) =
        targets.iter().partition(|target| target.is_budget());
    let grids = Grid::all(&settings.loss, settings.penalty, held_out.labels(), &guarantees)?;
    let test = Test::new(held_out, &grids, settings.confidence);
    let started = test.started(&guarantees)?;
    if budgets.is_empty() {
        return Ok(!started.is_empty());
    }
    Ok(test.search(&started, &guarantees)?.best_certified(&budgets).is_some())
}

/// The rows, the candidates, and each start's share of the allowed risk.
struct Test<'a> {
    held_out: &'a HeldOut<'a>,
    grids: Vec<&'a Grid>,
    levels: [f64; PARTS.len()],
}

impl<'a> Test<'a> {
    fn new(held_out: &'a HeldOut<'a>, grids: &'a [Grid], confidence: f64) -> Self {
        let levels = PARTS.map(|part| part * (1.0 - confidence) / grids.len() as f64);
        Self { held_out, grids: grids.iter().collect(), levels }
    }

    /// The risk that the starts at this index of a grid bring.
    fn level_at(&self, grid: &Grid, index: usize) -> f64 {
        grid.starts
            .into_iter()
            .zip(self.levels)
            .filter(|&(start, _)| start == index)
            .map(|(_, part)| part)
            .sum()
    }

    /// Tests every candidate of these grids.
    fn search(&self, grids: &[&Grid], guarantees: &[Target]) -> Result<Search, Error> {
        let survey = |grid: &&Grid| self.held_out.survey(grid, &grid.costs, guarantees, self.levels[0]);
        let surveys = grids.par_iter().map(survey).collect::<Result<Vec<_>, _>>()?;
        let (mut tested, mut rows_needed) = (Vec::new(), f64::INFINITY);
        for (grid, Survey { points, bets }) in grids.iter().zip(surveys) {
            let mut level = 0.0;
            let test = |(index, point)| {
                level += self.level_at(grid, index);
                let certified = level > 0.0 && worst(&bets, |bets| bets.p_value(index)) <= level;
                if !certified {
                    level = 0.0;
                }
                (point, certified)
            };
            tested.push(points.into_iter().enumerate().map(test).collect());
            // Nothing is certified unless a start is.
            for (start, level) in grid.starts.into_iter().zip(self.levels) {
                rows_needed = rows_needed.min(worst(&bets, |bets| bets.rows_needed(start, level)));
            }
        }
        let more = rows_needed.max(1.5 * self.held_out.rows() as f64);
        Ok(Search { grids: tested, rows_needed: (more < 1e12).then(|| round_up(more).ceil() as u64) })
    }

    /// The grids in which anything is certified. Their few starts show that, in a fraction of a search's time.
    fn started(&self, guarantees: &[Target]) -> Result<Vec<&'a Grid>, Error> {
        let if_started = |&grid: &&'a Grid| {
            let costs = grid.starts.map(|start| grid.costs[start]);
            let Survey { bets, .. } = self.held_out.survey(grid, &costs, guarantees, self.levels[0])?;
            let passes =
                |at: usize| worst(&bets, |bets| bets.p_value(at)) <= self.level_at(grid, grid.starts[at]);
            Ok((0..costs.len()).any(passes).then_some(grid))
        };
        let grids: Vec<Option<&Grid>> =
            self.grids.par_iter().map(if_started).collect::<Result<_, Error>>()?;
        Ok(grids.into_iter().flatten().collect())
    }

    /// The guarantees loosened together, by bisection, until they can be certified.
    fn loosen(&self, guarantees: &[Target]) -> Result<Option<(Vec<Target>, OperatingPoint)>, Error> {
        let (mut failing, mut passing, mut found) = (0.0, 1.0, None);
        for _ in 0..7 {
            let step = (failing + passing) / 2.0;
            let looser: Vec<Target> = guarantees.iter().map(|target| target.loosened(step)).collect();
            let started = self.started(&looser)?;
            if started.is_empty() {
                failing = step;
            } else {
                passing = step;
                found = Some((looser, started));
            }
        }
        let Some((looser, started)) = found else { return Ok(None) };
        Ok(self.search(&started, &looser)?.best_certified(&[]).map(|point| (looser, point)))
    }
}

/// All targets must hold, so a candidate is as good as its worst.
fn worst(bets: &[Bets], figure: impl Fn(&Bets) -> f64) -> f64 {
    bets.iter().map(figure).fold(0.0, f64::max)
}

/// Every candidate of some grids, and whether it is certified.
struct Search {
    grids: Vec<Vec<(OperatingPoint, bool)>>,
    rows_needed: Option<u64>,
}

impl Search {
    fn points(&self) -> impl Iterator<Item = OperatingPoint> {
        self.grids.iter().flatten().map(|&(point, _)| point)
    }

    /// The given loss's complete prediction.
    fn complete(&self) -> OperatingPoint {
        self.grids[0][self.grids[0].len() - 1].0
    }

    fn best_certified(&self, budgets: &[Target]) -> Option<OperatingPoint> {
        best(
            self.grids.iter().flatten().filter(|(_, certified)| *certified).map(|&(point, _)| point),
            budgets,
        )
    }

    fn best_in_hindsight(&self, targets: &[Target]) -> Option<OperatingPoint> {
        best(self.points(), targets)
    }
}

/// Of the points that meet the targets on the held-out rows: the one that decides the most, then makes the
/// fewest mistakes, then has the mildest ratio, and then the highest cost, which decides the most on new rows.
fn best(points: impl Iterator<Item = OperatingPoint>, targets: &[Target]) -> Option<OperatingPoint> {
    let rank = |point: &OperatingPoint| {
        let ratio = point.false_positive_cost.max(point.false_negative_cost);
        [point.abstention, point.counts.decided.wrong() as f64, ratio, -point.cost]
    };
    points
        .filter(|point| targets.iter().all(|target| target.is_met_at(point)))
        .reduce(|best, point| if rank(&point) < rank(&best) { point } else { best })
}
