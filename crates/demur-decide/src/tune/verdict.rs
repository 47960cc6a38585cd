//! From an order's attempts to the result: the verdict, what could be had instead, and what stands in the way.

use std::collections::HashMap;

use super::held_out::HeldOut;
use super::orders::{self, Attempt, Extent};
use super::target::{Metric, Target};
use super::tuning::{Guarantee, Offer, Tuning, Verdict};
use super::walk;
use crate::{Counts, Error};

/// The steps of the bisection for looser targets.
const BISECTIONS: usize = 7;
/// The curve has one in this many of the costs.
const CURVE_STRIDE: usize = 5;

pub(super) fn reach(held_out: &HeldOut<'_>) -> Result<Tuning, Error> {
    let tuner = held_out.tuner;
    let (budgets, guarantees): (Vec<Target>, Vec<Target>) =
        tuner.targets.iter().partition(|target| target.is_budget());
    let mut attempt = orders::attempt(held_out, &guarantees, &budgets, Extent::WithAdvice)?;
    let (hindsight, rows_needed) = (attempt.hindsight, attempt.rows_needed);
    let mut certified = guarantees.clone();
    let verdict = if !attempt.failed.is_empty() {
        let has_failed =
            |target: Target| attempt.failed.iter().any(|&failed| subject(failed) == subject(target));
        certified = loosen(&guarantees, has_failed, |looser| passes(held_out, looser, &budgets))?;
        if !certified.is_empty() {
            attempt = orders::attempt(held_out, &certified, &budgets, Extent::Best)?;
        }
        // Nobody asked for it, so it must not pass for a target that failed.
        attempt.recall = None;
        Verdict::Uncertified { instead: certified.clone(), rows_needed }
    } else if !attempt.point.is_within(&budgets) {
        Verdict::OverBudget
    } else if guarantees.is_empty() {
        Verdict::WithinBudget
    } else {
        Verdict::Certified
    };

    let blocking = match verdict {
        Verdict::OverBudget => blocking(held_out, &guarantees, &budgets)?,
        // What cannot be certified at all is blocked by itself, and not by a budget.
        Verdict::Uncertified { .. } => blocking(held_out, &guarantees, &[])?,
        Verdict::Certified | Verdict::WithinBudget => Vec::new(),
    };
    let (family, mut point) = (&attempt.family, attempt.point);
    let within_budget = if point.is_within(&budgets) { None } else { offer(held_out, &certified, &budgets)? };
    let by_label = walk::counts_by_label(held_out, &family.with_costs(vec![point.cost]))?;
    // Counting from the top keeps the cost at which review ends.
    let mut curve_costs: Vec<f64> =
        family.costs.iter().rev().step_by(CURVE_STRIDE).copied().chain([point.cost]).collect();
    curve_costs.sort_by(f64::total_cmp);
    curve_costs.dedup();
    point.open_cost = family.open_cost(tuner, point.cost)?.resolve(held_out.labels);
    Ok(Tuning {
        verdict,
        point,
        loss: family.loss(tuner, held_out.labels)?,
        penalty: family.penalty(tuner, point.cost)?,
        row_effort: held_out.row_efforts[0],
        guarantees: describe(&guarantees, &certified, &attempt, &by_label),
        by_label,
        curve: walk::points(held_out, family.with_costs(curve_costs))?,
        hindsight,
        safeguards: attempt.family.safeguards,
        blocking,
        broken_budgets: budgets.into_iter().filter(|&budget| !point.is_within(&[budget])).collect(),
        within_budget,
        most_true_labels: held_out.most_true_labels,
        tested_rows: held_out.partition.testing().len(),
    })
}

/// Whether any candidate passes, within the budgets or not.
fn passes(held_out: &HeldOut<'_>, guarantees: &[Target], budgets: &[Target]) -> Result<bool, Error> {
    Ok(orders::attempt(held_out, guarantees, budgets, Extent::FirstTest)?.failed.is_empty())
}

fn subject(target: Target) -> (Metric, Option<usize>) {
    (target.metric(), target.label())
}

/// The guarantees with some loosened together, by bisection, until they pass. If that is not enough, all are. It is
/// empty if they never pass.
fn loosen(
    guarantees: &[Target],
    is_first: impl Fn(Target) -> bool,
    passes: impl Fn(&[Target]) -> Result<bool, Error>,
) -> Result<Vec<Target>, Error> {
    let first = guarantees.iter().filter(|&&target| is_first(target)).count();
    let mut found = Vec::new();
    for takes_all in [false, true] {
        if !found.is_empty() || first == if takes_all { guarantees.len() } else { 0 } {
            continue;
        }
        let (mut failing, mut passing) = (0.0, 1.0);
        for _ in 0..BISECTIONS {
            let step = f64::midpoint(failing, passing);
            let loosen =
                |&target: &Target| if takes_all || is_first(target) { target.loosened(step) } else { target };
            let looser: Vec<Target> = guarantees.iter().map(loosen).collect();
            // Shares are rounded, so the last steps often give the same targets.
            if looser == found || passes(&looser)? {
                (passing, found) = (step, looser);
            } else {
                failing = step;
            }
        }
    }
    Ok(found)
}

/// What can be certified within the budgets. Review buys recall above all, so that gives way first.
fn offer(held_out: &HeldOut<'_>, guarantees: &[Target], budgets: &[Target]) -> Result<Option<Offer>, Error> {
    let attempt = |targets: &[Target]| orders::attempt(held_out, targets, budgets, Extent::Best);
    let is_recall = |target: Target| target.metric() == Metric::Recall;
    let targets = loosen(guarantees, is_recall, |looser| Ok(attempt(looser)?.is_met(budgets)))?;
    Ok(if targets.is_empty() { None } else { Some(Offer { point: attempt(&targets)?.point, targets }) })
}

/// The guarantees that cannot be had even if those of their kind are the only ones.
fn blocking(held_out: &HeldOut<'_>, guarantees: &[Target], budgets: &[Target]) -> Result<Vec<Target>, Error> {
    let kind = |target: &Target| (target.metric(), target.label().is_some());
    let mut kinds = Vec::new();
    for target in guarantees {
        if !kinds.contains(&kind(target)) {
            kinds.push(kind(target));
        }
    }
    if kinds.len() == 1 {
        return Ok(guarantees.to_vec());
    }
    let mut blocking = Vec::new();
    for wanted in kinds {
        let alone: Vec<Target> = guarantees.iter().copied().filter(|target| kind(target) == wanted).collect();
        let is_met = if budgets.is_empty() {
            passes(held_out, &alone, budgets)?
        } else {
            orders::attempt(held_out, &alone, budgets, Extent::Best)?.is_met(budgets)
        };
        if !is_met {
            blocking.extend(alone);
        }
    }
    Ok(blocking)
}

/// Each guarantee with its estimate at the attempt's point, and with the bound that is `certified` in its place.
fn describe(
    guarantees: &[Target],
    certified: &[Target],
    attempt: &Attempt,
    by_label: &[Counts],
) -> Vec<Guarantee> {
    let left: HashMap<_, Option<u64>> =
        attempt.left_to_review.iter().map(|&(target, rows)| (subject(target), rows)).collect();
    let bounds = certified.iter().copied().chain(attempt.recall).map(Some).chain(std::iter::repeat(None));
    let describe = |(target, bound): (Target, Option<Target>)| {
        let (metric, left) = (target.metric(), left.get(&subject(target)));
        let failures = target
            .label()
            .map_or(attempt.point.failures(metric), |label| metric.count(&by_label[label], false));
        let is_never_applied = left.is_some() && metric == Metric::Precision;
        Guarantee {
            target,
            estimate: failures.share().map(|share| target.restate(share)),
            bound: bound.filter(|_| !is_never_applied).map(Target::share),
            cases: failures.cases,
            is_left_to_review: left.is_some(),
            rows_needed: left.copied().flatten(),
        }
    };
    guarantees.iter().copied().chain(attempt.recall).zip(bounds).map(describe).collect()
}
