//! Any guarantees under any loss and penalty, where the cost is all that the test chooses.
//!
//! The learning rows fix the safeguards and the safest cost. From there one sequence goes upwards at the whole level,
//! and a cost passes if every guarantee does.

use rayon::prelude::*;

use super::evidence::{Claim, Evidence};
use super::rows::{Attempt, Rows, Shortfall};
use super::sequence::{Sequence, safest};
use super::walk::Walk;
use crate::tune::grid::Grid;
use crate::tune::point::{OperatingPoint, Tally};
use crate::tune::steps::best_sizes;
use crate::tune::target::Target;
use crate::{Error, Profiler, Safeguards, Thresholds};

/// One label that fails stops the whole sequence, so its threshold must be this likely to pass.
const LEAST_CHANCE: f64 = 0.8;
/// The share of the rows with a likely label that a limit on applied labels may open.
const OPENED_BY_LIMIT: f64 = 0.01;

/// `kept` has the surveys of the attempt before, which serve again if only the guarantees' shares have changed.
pub(super) fn attempt(
    rows: &Rows<'_>,
    guarantees: &[Target],
    budgets: &[Target],
    kept: &mut Option<Surveys>,
) -> Result<Attempt, Error> {
    let (settings, partition, level) = (rows.settings, rows.partition, rows.level());
    let costs = Grid::all(&settings.loss, settings.penalty, rows.labels(), &[])?.swap_remove(0).costs;
    let (safeguards, left_to_review) = learn_safeguards(rows, guarantees);
    let is_tested = |target: Target| left_to_review.iter().all(|left| left.target != target);
    let tested: Vec<usize> = (0..guarantees.len()).filter(|&at| is_tested(guarantees[at])).collect();
    let claims: Vec<Claim> =
        guarantees.iter().map(|&target| rows.claim(target, safeguards.max_applied)).collect();

    let kinds: Vec<Target> = guarantees.iter().map(|target| target.with_share(0.0)).collect();
    kept.take_if(|kept| kept.kinds != kinds || kept.safeguards != safeguards);
    let Surveys { learning, testing: Survey { points, evidence }, .. } = &*match kept {
        Some(surveys) => surveys,
        None => kept.insert(Surveys {
            learning: Survey::of(rows, partition.learning(), &costs, &safeguards, guarantees)?,
            testing: Survey::of(rows, partition.testing(), &costs, &safeguards, guarantees)?,
            safeguards: safeguards.clone(),
            kinds,
        }),
    };
    let mut chances = vec![1.0; costs.len()];
    for &at in &tested {
        for (all, chance) in
            chances.iter_mut().zip(learning.evidence[at].forecast(claims[at], partition, level))
        {
            *all *= chance;
        }
    }
    let start = safest(&chances);

    let p_values: Vec<Vec<f64>> =
        tested.par_iter().map(|&at| evidence[at].p_values(claims[at], partition, level)).collect();
    let passes = |cost: &usize| p_values.iter().all(|p_values| p_values[*cost] <= level);
    let is_within_budgets = |cost: usize| budgets.iter().all(|budget| budget.is_met_at(&points[cost]));
    let chosen = if guarantees.is_empty() {
        (0..costs.len()).find(|&cost| is_within_budgets(cost)).unwrap_or(costs.len() - 1)
    } else {
        (start..costs.len()).take_while(passes).last().unwrap_or(start)
    };

    let mut failed = Vec::new();
    for (&at, _) in tested.iter().zip(&p_values).filter(|(_, p_values)| p_values[start] > level) {
        failed.push(Shortfall {
            target: guarantees[at],
            rows_needed: evidence[at].rows_needed(claims[at], partition, level),
        });
    }
    let totals: Vec<_> = evidence.iter().map(Evidence::totals).collect();
    let meets_all = |&cost: &usize| {
        let meets = |&at: &usize| totals[at][cost].share().is_some_and(|share| share <= claims[at].allowed);
        is_within_budgets(cost) && tested.iter().all(meets)
    };
    Ok(Attempt {
        loss: settings.loss.clone(),
        safeguards,
        point: points[chosen],
        failures: totals.iter().map(|totals| totals[chosen]).collect(),
        hindsight: (0..costs.len()).rfind(meets_all).map(|cost| points[cost]),
        curve: points.clone(),
        failed,
        left_to_review,
    })
}

/// A limit on applied labels that hardly ever binds, and for each label with a guarantee the loosest threshold that
/// looks safe.
fn learn_safeguards(rows: &Rows<'_>, guarantees: &[Target]) -> (Safeguards, Vec<Shortfall>) {
    let mut safeguards = Safeguards { max_applied: rows.settings.max_applied, thresholds: Vec::new() };
    if safeguards.max_applied.is_none()
        && guarantees.iter().any(|target| matches!(target, Target::MinPrecision(_)))
    {
        let likely = |&row: &usize| rows.marginals(row).iter().filter(|&&p| p > 0.5).count();
        let mut counts: Vec<usize> =
            rows.partition.learning().iter().map(likely).filter(|&count| count > 0).collect();
        counts.sort_unstable_by(|a, b| b.cmp(a));
        safeguards.max_applied =
            Some(counts.get((OPENED_BY_LIMIT * counts.len() as f64) as usize).copied().unwrap_or(1));
    }

    let mut left_to_review = Vec::new();
    for &target in guarantees {
        let Some(label) = target.label() else { continue };
        let covers = (0..rows.labels()).map(|other| other == label).collect();
        let sequence = Sequence::learn(rows, target, covers, safeguards.max_applied, rows.level());
        let safe = sequence.chances.iter().take_while(|&&chance| chance >= LEAST_CHANCE).count();
        safeguards.thresholds.resize(rows.labels(), Thresholds::default());
        sequence
            .impose(safe.checked_sub(1).map(|last| sequence.thresholds[last]), &mut safeguards.thresholds);
        if safe == 0 {
            let evidence = sequence.evidence(rows, rows.partition.testing());
            let rows_needed = evidence.rows_needed(sequence.claim, rows.partition, rows.level());
            left_to_review.push(Shortfall { target, rows_needed });
        }
    }
    (safeguards, left_to_review)
}

/// The surveys of both parts of the rows, and all that they depend on.
pub(super) struct Surveys {
    /// The guarantees without their shares.
    kinds: Vec<Target>,
    safeguards: Safeguards,
    learning: Survey,
    testing: Survey,
}

/// What each cost does on some rows.
struct Survey {
    points: Vec<OperatingPoint>,
    /// For each guarantee.
    evidence: Vec<Evidence>,
}

/// A survey of some of the rows. What enters and leaves the sums is kept, so that a row takes time for its steps alone.
struct Part {
    entering: Vec<Tally>,
    leaving: Vec<Tally>,
    evidence: Vec<Evidence>,
}

impl Survey {
    fn of(
        rows: &Rows<'_>,
        part: &[usize],
        costs: &[f64],
        safeguards: &Safeguards,
        guarantees: &[Target],
    ) -> Result<Self, Error> {
        let chunks = part.par_chunks(2048).map(|chunk| {
            rows.held_out.observer.check_cancelled()?;
            Part::of(rows, chunk, costs, safeguards, guarantees)
        });
        let parts: Vec<Part> = chunks.collect::<Result<_, _>>()?;
        let mut sum = Tally::default();
        let mut points = Vec::new();
        for (index, &cost) in costs.iter().enumerate() {
            for part in &parts {
                sum.add(&part.entering[index]);
                sum.remove(&part.leaving[index]);
            }
            points.push(sum.point(cost, part.len(), rows.labels()));
        }
        let mut evidence = vec![Evidence::new(costs.len()); guarantees.len()];
        for part in parts {
            evidence.iter_mut().zip(part.evidence).for_each(|(all, some)| all.append(some));
        }
        Ok(Self { points, evidence })
    }
}

impl Part {
    fn of(
        rows: &Rows<'_>,
        chunk: &[usize],
        costs: &[f64],
        safeguards: &Safeguards,
        guarantees: &[Target],
    ) -> Result<Self, Error> {
        let (settings, labels) = (rows.settings, rows.labels());
        // Hamming loss needs only the marginals, which are at hand.
        let model = settings.model.as_ref().filter(|_| !settings.loss.is_hamming());
        let mut profiler = Profiler::with_model(&settings.loss, labels, model)?;
        let unit_charges = settings.penalty.unit_charges(labels);
        let mut part = Self {
            entering: vec![Tally::default(); costs.len()],
            leaving: vec![Tally::default(); costs.len()],
            evidence: vec![Evidence::new(costs.len()); guarantees.len()],
        };
        let mut risks = vec![0.0; labels + 1];
        let mut walk = Walk::new(rows, safeguards, guarantees);
        for &row in chunk {
            let given = if model.is_some() { rows.held_out.probabilities(row) } else { rows.marginals(row) };
            let profile = profiler.solve(given)?.profile;
            profile.write_risks_with_open_cost(settings.open_cost.resolve(labels), &mut risks);
            walk.start(row);
            let mut last: Option<(usize, Tally)> = None;
            best_sizes(&risks, &unit_charges, costs, 0, 0..=labels, &mut |start, decided| {
                match last {
                    Some((size, _)) if size == decided => return,
                    Some((_, tally)) => part.leaving[start].add(&tally),
                    None => {}
                }
                let tally = walk.advance(profile, decided, start);
                part.entering[start].add(&tally);
                last = Some((decided, tally));
            });
            for (evidence, steps) in part.evidence.iter_mut().zip(walk.steps()) {
                evidence.push(steps.iter().copied());
            }
        }
        Ok(part)
    }
}
