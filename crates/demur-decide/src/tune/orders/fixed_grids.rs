//! Grids of costs that are fixed beforehand, tested on all the held-out rows.
//!
//! Error is not monotone in the cost, and near-total abstention never certifies, so one sequence of tests from
//! the lowest cost would stall. Each grid has several starts, which share the allowed risk. A sequence goes
//! upwards until a test fails; one that reaches the next start hands its part on (the fallback procedure).

use rayon::prelude::*;

use super::attempt::{Attempt, Order, Shortfall};
use crate::tune::betting::Bets;
use crate::tune::evidence::{Evidence, more_rows};
use crate::tune::grid::{Grid, PARTS};
use crate::tune::held_out::HeldOut;
use crate::tune::point::OperatingPoint;
use crate::tune::target::{Metric, Target};
use crate::tune::walk::{Survey, Walk};
use crate::{Error, Safeguards};

pub(super) struct FixedGrids<'a> {
    held_out: &'a HeldOut<'a>,
    /// The metrics that were last asked about, and each grid's evidence for them at its starts.
    at_starts: Option<(Vec<Metric>, Vec<Vec<Evidence>>)>,
}

/// One cost of one grid.
#[derive(Clone, Copy)]
struct Candidate {
    grid: usize,
    point: OperatingPoint,
    is_certified: bool,
}

impl<'a> FixedGrids<'a> {
    pub(super) fn new(held_out: &'a HeldOut<'a>) -> Self {
        Self { held_out, at_starts: None }
    }

    /// The grids for these guarantees, and each start's share of the allowed risk.
    fn grids(&self, guarantees: &[Target]) -> Result<(Vec<Grid>, [f64; PARTS.len()]), Error> {
        let tuner = self.held_out.tuner;
        let grids = Grid::all(&tuner.loss, tuner.penalty, self.held_out.labels, guarantees)?;
        let levels = PARTS.map(|part| part * self.held_out.level() / grids.len() as f64);
        Ok((grids, levels))
    }

    fn survey(&self, grid: &Grid, costs: &[f64], guarantees: &[Target]) -> Result<Survey, Error> {
        let (held_out, safeguards) = (self.held_out, &Safeguards::default());
        Walk { held_out, loss: &grid.loss, costs, safeguards, guarantees }.survey(&held_out.partition.testing)
    }

    fn bets(&self, evidence: &[Evidence], guarantees: &[Target], level: f64) -> Vec<Bets> {
        let bets = |(evidence, &target): (&Evidence, &Target)| {
            evidence.bets(self.held_out.claim(target, None), level)
        };
        evidence.par_iter().zip(guarantees).map(bets).collect()
    }
}

impl Order for FixedGrids<'_> {
    fn attempt(&mut self, guarantees: &[Target], budgets: &[Target]) -> Result<Attempt, Error> {
        let (grids, levels) = self.grids(guarantees)?;
        let test = |grid: &Grid| {
            let Survey { points, evidence } = self.survey(grid, &grid.costs, guarantees)?;
            Ok((points, self.bets(&evidence, guarantees, levels[0])))
        };
        let tests: Vec<_> = grids.par_iter().map(test).collect::<Result<_, Error>>()?;

        let (mut candidates, mut rows_needed) = (Vec::new(), f64::INFINITY);
        for (position, (grid, (points, bets))) in grids.iter().zip(tests).enumerate() {
            let mut level = 0.0;
            for (index, mut point) in points.into_iter().enumerate() {
                level += level_at(grid, levels, index);
                let is_certified = level > 0.0 && worst(&bets, |bets| bets.p_value(index)) <= level;
                if !is_certified {
                    level = 0.0;
                }
                point.false_positive_cost = grid.false_positive_cost;
                point.false_negative_cost = grid.false_negative_cost;
                candidates.push(Candidate { grid: position, point, is_certified });
            }
            // Nothing is certified unless a start is.
            for (start, level) in grid.starts.into_iter().zip(levels) {
                rows_needed = rows_needed.min(worst(&bets, |bets| bets.rows_needed(start, level)));
            }
        }

        let failures = |target: &Target, point: &OperatingPoint| target.metric().count(&point.counts, false);
        let meets_all = |point: &OperatingPoint| {
            point.is_within(budgets)
                && guarantees.iter().all(|target| target.is_met_by(failures(target, point)))
        };
        let certified =
            best(&candidates, |candidate| candidate.is_certified && candidate.point.is_within(budgets))
                .or_else(|| best(&candidates, |candidate| candidate.is_certified));
        let complete = candidates[grids[0].costs.len() - 1];
        let Candidate { grid, point, is_certified } =
            certified.unwrap_or(Candidate { is_certified: false, ..complete });
        let rows_needed = more_rows(rows_needed, self.held_out.rows);
        let failed =
            guarantees.iter().filter(|_| !is_certified).map(|&target| Shortfall { target, rows_needed });
        Ok(Attempt {
            loss: grids[grid].loss.clone(),
            safeguards: Safeguards::default(),
            point,
            failures: guarantees.iter().map(|target| failures(target, &point)).collect(),
            curve: candidates.iter().filter(|other| other.grid == grid).map(|other| other.point).collect(),
            hindsight: best(&candidates, |candidate| meets_all(&candidate.point)).map(|best| best.point),
            failed: failed.collect(),
            left_to_review: Vec::new(),
        })
    }

    /// The few starts show that, in a fraction of an attempt's time.
    fn passes(&mut self, guarantees: &[Target]) -> Result<bool, Error> {
        let (grids, levels) = self.grids(guarantees)?;
        let metrics: Vec<Metric> = guarantees.iter().map(|target| target.metric()).collect();
        let evidence = match self.at_starts.take() {
            Some((kept, evidence)) if kept == metrics => evidence,
            _ => {
                let at_starts = |grid: &Grid| {
                    Ok(self.survey(grid, &grid.starts.map(|start| grid.costs[start]), guarantees)?.evidence)
                };
                grids.par_iter().map(at_starts).collect::<Result<Vec<_>, Error>>()?
            }
        };
        let passes = grids.par_iter().zip(&evidence).any(|(grid, evidence)| {
            let bets = self.bets(evidence, guarantees, levels[0]);
            let mut starts = grid.starts.into_iter().enumerate();
            starts.any(|(at, start)| worst(&bets, |bets| bets.p_value(at)) <= level_at(grid, levels, start))
        });
        self.at_starts = Some((metrics, evidence));
        Ok(passes)
    }
}

/// The risk that the starts at this index of a grid bring.
fn level_at(grid: &Grid, levels: [f64; PARTS.len()], index: usize) -> f64 {
    grid.starts.into_iter().zip(levels).filter(|&(start, _)| start == index).map(|(_, part)| part).sum()
}

/// All targets must hold, so a candidate is as good as its worst.
fn worst(bets: &[Bets], figure: impl Fn(&Bets) -> f64) -> f64 {
    bets.iter().map(figure).fold(0.0, f64::max)
}

/// Of the eligible candidates: the one that decides the most, then makes the fewest mistakes, then has the mildest
/// ratio, and then the highest cost, which decides the most on new rows.
fn best(candidates: &[Candidate], is_eligible: impl Fn(&Candidate) -> bool) -> Option<Candidate> {
    let rank = |Candidate { point, .. }: &Candidate| {
        let ratio = point.false_positive_cost.max(point.false_negative_cost);
        [point.abstention, point.counts.decided.wrong() as f64, ratio, -point.cost]
    };
    let eligible = candidates.iter().copied().filter(is_eligible);
    eligible.reduce(|best, other| if rank(&other) < rank(&best) { other } else { best })
}
