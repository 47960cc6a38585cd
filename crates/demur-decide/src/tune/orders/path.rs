//! One fixed sequence of tests along a path that the learning rows choose.
//!
//! Among all candidates, the path takes at each price the one that is likeliest to pass, from the safest to the
//! cheapest. A step passes if every guarantee does, and the first that fails ends the sequence. A false certificate
//! needs the first false step to pass, and so one false claim that was fixed before the test: no level is divided.

use super::attempt::{Attempt, Extent};
use super::candidates::Frame;
use crate::tune::evidence::Test;
use crate::tune::family::Family;
use crate::tune::forecast::{Forecast, Moments, log_chance_of, more_rows};
use crate::tune::held_out::HeldOut;
use crate::tune::partition::{MAX_LEARNING_ROWS, Part};
use crate::{Error, Metric, OperatingPoint, Target};

use crate::tune::walk::Walk;

/// The path starts at the cheapest step whose chance to pass is within this share of the best. A failure there would
/// leave nothing, and the forecast is too hopeful, since the calibrator has seen its rows.
const START_TOLERANCE: f64 = 1e-5;
/// It ends where the chance has fallen to this share of the best.
const END_CHANCE: f64 = 1e-4;
/// Each step is a further chance to fail, so it must lower the price by this share.
const MIN_GAIN: f64 = 0.005;
/// A recall that a budget is spent on is certified in this many even steps.
const RECALL_STEPS: u32 = 200;
/// It is not, unless a recall of this many steps is within reach.
const MIN_RECALL_STEPS: u32 = 10;

/// A step over the budget does not end the sequence, so each recall gets a second, which weighs that risk by this.
const BOLD_BUDGET_WEIGHT: f64 = 0.05;

/// What is to be made least.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Objective {
    Effort,
    /// The true labels that are not applied. A precision alone needs no review, so effort cannot choose.
    Unapplied,
    /// The true labels that are lost, within the budgets.
    Missed,
}

struct Path<'a> {
    held_out: &'a HeldOut<'a>,
    budgets: &'a [Target],
    objective: Objective,
    /// Those that were asked for, followed by a recall if the budgets are spent on one.
    guarantees: Vec<Target>,
    asked: usize,
    level: f64,
    families: Vec<Family>,
}

/// A candidate, and the recall that is claimed besides or else 0.
type Step = (usize, f64);

pub(super) fn attempt(
    frame: &Frame<'_>,
    asked: &[Target],
    objective: Objective,
    level: f64,
    extent: Extent,
) -> Result<Attempt, Error> {
    let (held_out, budgets, mut guarantees) = (frame.held_out, frame.budgets, asked.to_vec());
    guarantees.extend((objective == Objective::Missed).then_some(Target::MinRecall(0.0)));
    let families = frame.families(asked, objective != Objective::Unapplied);
    let path = Path { held_out, budgets, objective, guarantees, asked: asked.len(), level, families };
    let steps = path.learn()?;
    let mut attempt = path.test(if extent == Extent::FirstTest { &steps[..1] } else { &steps })?;
    if extent == Extent::WithAdvice {
        path.advise(&mut attempt)?;
    }
    Ok(attempt)
}

impl Path<'_> {
    fn walk(&self) -> Walk<'_> {
        Walk { held_out: self.held_out, families: &self.families, guarantees: &self.guarantees }
    }

    /// Each candidate's point on some rows, and each guarantee's moments at each candidate.
    fn survey(
        &self,
        part: Part<'_>,
        trusts_probabilities: bool,
    ) -> Result<(Vec<OperatingPoint>, Vec<Vec<Moments>>), Error> {
        let forecast = |_| Forecast::new(self.walk().len(), part.units(), trusts_probabilities);
        let mut forecasts: Vec<Forecast> = self.guarantees.iter().map(forecast).collect();
        let points = self.walk().run(part, |at, evidence| forecasts[at].observe(evidence))?;
        Ok((points, forecasts.iter().map(Forecast::moments).collect()))
    }

    /// From 0 to 1 within the budgets. Beyond them it is more, and says how far.
    fn price(&self, point: &OperatingPoint, recall: f64) -> f64 {
        let overrun = |&budget: &Target| (point.spent(budget) + 1e-9) / (budget.share() + 1e-9);
        let relevant = point.failures(Metric::Recall).cases.max(1) as f64;
        match self.objective {
            _ if !point.is_within(self.budgets) => 1.0 + self.budgets.iter().map(overrun).fold(0.0, f64::max),
            Objective::Effort => point.effort,
            Objective::Unapplied => 1.0 - point.counts.decided.true_positives as f64 / relevant,
            Objective::Missed if recall > 0.0 => (1.0 - recall) / 2.0,
            Objective::Missed => (1.0 + point.counts.decided.false_negatives as f64 / relevant) / 2.0,
        }
    }

    /// The steps. They depend on the learning rows alone, and on the number of the others.
    fn learn(&self) -> Result<Vec<Step>, Error> {
        let (held_out, learning) = (self.held_out, self.held_out.partition.learning_part());
        let units = held_out.partition.testing_part().units();
        let (points, moments) = self.survey(learning, held_out.is_calibrated())?;
        let (mut chances, mut within) = (Vec::new(), Vec::new());
        for (candidate, ((family, _), point)) in self.walk().candidates().zip(&points).enumerate() {
            let claim = |target| held_out.claim(target, family.safeguards.max_applied);
            let of_guarantee =
                |at: usize| moments[at][candidate].log_chance(claim(self.guarantees[at]), self.level, units);
            let budgets = self.budgets.iter().filter(|_| self.objective == Objective::Missed);
            within.push(budgets.map(|&it| log_chance_within(point, it, [learning.units(), units])).sum());
            chances.push((0..self.asked).map(of_guarantee).sum::<f64>() + within[candidate]);
        }
        if let Some(steps) =
            moments.get(self.asked).and_then(|all| self.rising_recalls(&chances, &within, all))
        {
            return Ok(steps);
        }

        let prices: Vec<f64> = points.iter().map(|point| self.price(point, 0.0)).collect();
        let mut order: Vec<usize> = (0..points.len()).collect();
        order.sort_by(|&a, &b| prices[a].total_cmp(&prices[b]).then(chances[b].total_cmp(&chances[a])));
        let (best, mut frontier) = (chances.iter().copied().fold(f64::MIN, f64::max), Vec::<usize>::new());
        for candidate in order {
            let last = frontier.last().copied();
            if last.is_some_and(|last| chances[last] >= best - START_TOLERANCE) {
                break;
            } else if last.is_none_or(|last| chances[candidate] > chances[last]) {
                frontier.push(candidate);
            }
        }
        frontier.reverse();
        frontier.retain(|&candidate| chances[candidate] >= best + END_CHANCE.ln());
        frontier.dedup_by(|next, kept| prices[*next] > (1.0 - MIN_GAIN) * prices[*kept]);
        Ok(frontier.into_iter().map(|candidate| (candidate, 0.0)).collect())
    }

    /// For each recall, the candidate that is likeliest to pass with it. The first step claims none.
    /// `within` is the part of the `chances` that is of keeping to the budgets.
    fn rising_recalls(&self, chances: &[f64], within: &[f64], recalls: &[Moments]) -> Option<Vec<Step>> {
        let units = self.held_out.partition.testing_part().units();
        let safest = (0..chances.len()).max_by(|&a, &b| chances[a].total_cmp(&chances[b]))?;
        let (best, end) = (chances[safest], chances[safest] + END_CHANCE.ln());
        let hopeful: Vec<usize> = (0..chances.len()).filter(|&candidate| chances[candidate] >= end).collect();
        let mut steps = vec![(safest, 0.0)];
        for count in MIN_RECALL_STEPS..RECALL_STEPS {
            let recall = f64::from(count) / f64::from(RECALL_STEPS);
            let claim = self.held_out.claim(Target::MinRecall(recall), None);
            let of_recall =
                |&at: &usize| (at, chances[at] + recalls[at].log_chance(claim, self.level, units));
            let all = Vec::from_iter(hopeful.iter().map(of_recall));
            let &(candidate, chance) = all.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
            let boldly = |&(at, chance): &(usize, f64)| chance - (1.0 - BOLD_BUDGET_WEIGHT) * within[at];
            let &(bold, _) = all.iter().max_by(|a, b| boldly(a).total_cmp(&boldly(b)))?;
            if count == MIN_RECALL_STEPS && chance < best + 0.5_f64.ln() {
                return None;
            } else if chance < end {
                break;
            } else if chance >= best - START_TOLERANCE {
                steps.truncate(1);
            }
            steps.extend([(candidate, recall), (bold, recall)]);
        }
        Some(steps)
    }

    fn test(&self, steps: &[Step]) -> Result<Attempt, Error> {
        let (held_out, testing, walk) = (self.held_out, self.held_out.partition.testing_part(), self.walk());
        let candidates: Vec<(&Family, f64)> = walk.candidates().collect();
        // The walk takes the steps by family and cost.
        let mut order: Vec<usize> = (0..steps.len()).collect();
        order.sort_by_key(|&step| steps[step].0);
        let rule = |step: usize| candidates[steps[step].0];
        let family =
            |alike: &[usize]| rule(alike[0]).0.with_costs(alike.iter().map(|&step| rule(step).1).collect());
        let families: Vec<Family> =
            order.chunk_by(|&a, &b| std::ptr::eq(rule(a).0, rule(b).0)).map(family).collect();

        let test = |(at, &target): (usize, &Target)| {
            let claim = |&step: &usize| {
                let target = if at < self.asked { target } else { target.with_share(steps[step].1) };
                held_out.claim(target, rule(step).0.safeguards.max_applied)
            };
            Test::new(order.iter().map(claim), self.level, testing.units())
        };
        let mut tests: Vec<Test> = self.guarantees.iter().enumerate().map(test).collect();
        let points =
            Walk { families: &families, ..walk }.run(testing, |at, evidence| tests[at].observe(evidence))?;
        let passes: Vec<Vec<bool>> = tests.iter().map(Test::passes).collect();

        let mut places = vec![0; steps.len()];
        order.iter().enumerate().for_each(|(place, &step)| places[step] = place);
        let passed = places.iter().take_while(|&&place| passes.iter().all(|passes| passes[place])).count();
        // All steps that passed are certified together, so the testing rows may choose among them.
        let price = |step: usize| self.price(&points[places[step]], steps[step].1);
        let chosen = (0..passed).rev().min_by(|&a, &b| price(a).total_cmp(&price(b))).unwrap_or(0);
        let failed = self.guarantees.iter().zip(&passes).filter(|(_, passes)| !passes[places[0]]);
        let family = rule(chosen).0;
        let family = family.with_costs(Family::new(held_out, family.errors, family.row_effort).costs);
        Ok(Attempt {
            failed: failed.map(|(&target, _)| target).collect(),
            recall: Some(Target::MinRecall(steps[chosen].1)).filter(|recall| recall.share() > 0.0),
            ..Attempt::new(family, points[places[chosen]])
        })
    }

    /// Adds the best candidate in hindsight, and if the test failed the rows that the likeliest would need.
    fn advise(&self, attempt: &mut Attempt) -> Result<(), Error> {
        let (held_out, testing) = (self.held_out, self.held_out.partition.testing_part());
        let (part, asked) = (testing.first(MAX_LEARNING_ROWS, usize::MAX), &self.guarantees[..self.asked]);
        let (points, moments) = self.survey(part, false)?;
        let meeting = points.iter().filter(|point| point.meets(asked, self.budgets));
        attempt.hindsight = meeting.min_by(|a, b| self.price(a, 0.0).total_cmp(&self.price(b, 0.0))).copied();
        if !attempt.failed.is_empty() {
            let growth = |(candidate, (family, _)): (usize, (&Family, f64))| {
                let claim = |target| held_out.claim(target, family.safeguards.max_applied);
                let each = asked.iter().zip(&moments);
                each.map(|(&target, moments)| moments[candidate].growth_needed(claim(target), self.level))
                    .fold(0.0, f64::max)
            };
            let growth = self.walk().candidates().enumerate().map(growth).fold(f64::INFINITY, f64::min);
            let rows = held_out.rows as f64 * part.rows.len() as f64 / testing.rows.len() as f64;
            attempt.rows_needed = more_rows(growth * rows, held_out.rows);
        }
        Ok(())
    }
}

/// The logarithm of the chance that a point of the learning rows keeps to a budget on the testing rows.
fn log_chance_within(point: &OperatingPoint, budget: Target, units: [usize; 2]) -> f64 {
    let (spent, opened) = (point.spent(budget), point.rows_with_abstention);
    if spent == 0.0 || budget.share() == 1.0 {
        return 0.0;
    }
    // Opened rows differ in their labels to review, which is taken to add a half to the mean square.
    let spread = if budget.metric() == Metric::RowsToReview { 1.0 } else { 1.5 };
    let variance = spent * spent * (spread / opened - 1.0 + 1.0 / units[0] as f64);
    log_chance_of(budget.share() - spent, variance, units)
}
