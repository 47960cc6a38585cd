//! Any guarantees under any loss and penalty, where the cost is all that the test chooses.
//!
//! The learning rows fix the safeguards and the safest cost. From there one sequence goes upwards at the whole level,
//! and a cost passes if every guarantee does.

use rayon::prelude::*;

use super::attempt::{Attempt, Order, Shortfall};
use super::sequence::{Sequence, likely_labels, safest};
use crate::tune::evidence::Evidence;
use crate::tune::grid::Grid;
use crate::tune::held_out::HeldOut;
use crate::tune::target::Target;
use crate::tune::walk::{Survey, Walk};
use crate::{Error, Safeguards, Thresholds};

/// One label that fails stops the whole sequence, so its threshold must be this likely to pass.
const MIN_PASS_PROBABILITY: f64 = 0.8;
/// The share of the rows with a likely label that a limit on applied labels may open.
const OPENED_BY_LIMIT: f64 = 0.01;

pub(super) struct LearnedCost<'a> {
    held_out: &'a HeldOut<'a>,
    last: Option<Surveys>,
}

/// The surveys of both parts of the rows, and all that they depend on.
struct Surveys {
    /// The guarantees without their shares.
    kinds: Vec<Target>,
    safeguards: Safeguards,
    learning: Survey,
    testing: Survey,
}

impl<'a> LearnedCost<'a> {
    pub(super) fn new(held_out: &'a HeldOut<'a>) -> Self {
        Self { held_out, last: None }
    }

    fn surveys(&mut self, guarantees: &[Target], safeguards: &Safeguards) -> Result<&Surveys, Error> {
        let (held_out, loss) = (self.held_out, &self.held_out.tuner.loss);
        let kinds: Vec<Target> = guarantees.iter().map(|target| target.with_share(0.0)).collect();
        let surveys =
            match self.last.take().filter(|last| last.kinds == kinds && last.safeguards == *safeguards) {
                Some(last) => last,
                None => {
                    let costs = &Grid::plain(loss, held_out.tuner.penalty, held_out.labels).costs;
                    let walk = Walk { held_out, loss, costs, safeguards, guarantees };
                    let learning = walk.survey(&held_out.partition.learning)?;
                    let testing = walk.survey(&held_out.partition.testing)?;
                    Surveys { kinds, safeguards: safeguards.clone(), learning, testing }
                }
            };
        Ok(self.last.insert(surveys))
    }
}

impl Order for LearnedCost<'_> {
    fn attempt(&mut self, guarantees: &[Target], budgets: &[Target]) -> Result<Attempt, Error> {
        let (held_out, level) = (self.held_out, self.held_out.level());
        let Learned { safeguards, tested, left_to_review } = learn(held_out, guarantees);
        let Surveys { learning, testing: Survey { points, evidence }, .. } =
            self.surveys(guarantees, &safeguards)?;
        let claim = |at: usize| held_out.claim(guarantees[at], safeguards.max_applied);

        let mut chances = vec![1.0; points.len()];
        for &at in &tested {
            let forecast = learning.evidence[at].forecast(claim(at), &held_out.partition, level);
            chances.iter_mut().zip(forecast).for_each(|(all, chance)| *all *= chance);
        }
        let start = safest(&chances);

        let p_values: Vec<Vec<f64>> =
            tested.par_iter().map(|&at| evidence[at].p_values(claim(at), level)).collect();
        let passes = |cost: &usize| p_values.iter().all(|p_values| p_values[*cost] <= level);
        let chosen = if guarantees.is_empty() {
            points.iter().position(|point| point.is_within(budgets)).unwrap_or(points.len() - 1)
        } else {
            (start..points.len()).take_while(passes).last().unwrap_or(start)
        };

        let mut failed = Vec::new();
        for (&at, _) in tested.iter().zip(&p_values).filter(|(_, p_values)| p_values[start] > level) {
            let rows_needed = evidence[at].rows_needed(claim(at), held_out.rows, level);
            failed.push(Shortfall { target: guarantees[at], rows_needed });
        }
        let totals: Vec<_> = evidence.iter().map(Evidence::totals).collect();
        let meets_all = |&cost: &usize| {
            points[cost].is_within(budgets)
                && tested.iter().all(|&at| guarantees[at].is_met_by(totals[at][cost]))
        };
        Ok(Attempt {
            loss: held_out.tuner.loss.clone(),
            point: points[chosen],
            failures: totals.iter().map(|totals| totals[chosen]).collect(),
            hindsight: (0..points.len()).rfind(meets_all).map(|cost| points[cost]),
            curve: points.clone(),
            safeguards,
            failed,
            left_to_review,
        })
    }
}

/// What is fixed before the test.
struct Learned {
    safeguards: Safeguards,
    /// The positions of the guarantees that are not left to review.
    tested: Vec<usize>,
    left_to_review: Vec<Shortfall>,
}

/// A limit on applied labels that hardly ever binds, and for each label with a guarantee the loosest threshold that
/// looks safe.
fn learn(held_out: &HeldOut<'_>, guarantees: &[Target]) -> Learned {
    let mut max_applied = held_out.tuner.max_applied;
    if max_applied.is_none() && guarantees.iter().any(|target| matches!(target, Target::MinPrecision(_))) {
        let mut counts: Vec<usize> = likely_labels(held_out).filter(|&count| count > 0).collect();
        counts.sort_unstable_by(|a, b| b.cmp(a));
        max_applied =
            Some(counts.get((OPENED_BY_LIMIT * counts.len() as f64) as usize).copied().unwrap_or(1));
    }

    let (mut thresholds, mut tested, mut left_to_review) = (Vec::new(), Vec::new(), Vec::new());
    for (at, &target) in guarantees.iter().enumerate() {
        if target.label().is_none() {
            tested.push(at);
            continue;
        }
        let sequence = Sequence::learn(held_out, target, &[], max_applied, held_out.level());
        let safe = sequence.chances.iter().take_while(|&&chance| chance >= MIN_PASS_PROBABILITY).count();
        thresholds.resize(held_out.labels, Thresholds::default());
        sequence.impose(sequence.thresholds[..safe].last().copied(), &mut thresholds);
        if safe > 0 {
            tested.push(at);
        } else {
            let evidence = sequence.evidence(&held_out.partition.testing);
            let rows_needed = evidence.rows_needed(sequence.claim, held_out.rows, held_out.level());
            left_to_review.push(Shortfall { target, rows_needed });
        }
    }
    Learned { safeguards: Safeguards { max_applied, thresholds }, tested, left_to_review }
}
