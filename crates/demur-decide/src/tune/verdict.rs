//! From an order's attempts to the result: the verdict, what could be had instead, and what stands in the way.

use std::collections::HashMap;

use super::held_out::HeldOut;
use super::orders::{self, Attempt, Order};
use super::target::{Metric, Target};
use super::tuning::{Guarantee, Tuning, Verdict};
use crate::{Cost, Error};

/// The steps of the bisection for looser targets.
const BISECTIONS: usize = 7;

pub(super) fn reach(held_out: &HeldOut<'_>) -> Result<Tuning, Error> {
    let tuner = held_out.tuner;
    let (budgets, guarantees): (Vec<Target>, Vec<Target>) =
        tuner.targets.iter().partition(|target| target.is_budget());
    let mut order = orders::choose(held_out, &guarantees);
    let mut attempt = order.attempt(&guarantees, &budgets)?;
    let hindsight = attempt.hindsight;
    let mut certified = guarantees.clone();
    let verdict = if !attempt.failed.is_empty() {
        let needs: Option<Vec<u64>> = attempt.failed.iter().map(|failed| failed.rows_needed).collect();
        certified = loosen(order.as_mut(), &guarantees, &attempt)?;
        if !certified.is_empty() {
            attempt = order.attempt(&certified, &budgets)?;
        }
        let rows_needed = needs.and_then(|needs| needs.into_iter().max());
        Verdict::Uncertified { instead: certified.clone(), rows_needed }
    } else if !attempt.point.is_within(&budgets) {
        Verdict::OverBudget
    } else if guarantees.is_empty() {
        Verdict::WithinBudget
    } else {
        Verdict::Certified
    };
    drop(order);

    let blocking = match verdict {
        Verdict::OverBudget => blocking(held_out, &guarantees, &budgets)?,
        // What cannot be certified at all is blocked by itself, and not by a budget.
        Verdict::Uncertified { .. } => blocking(held_out, &guarantees, &[])?,
        Verdict::Certified | Verdict::WithinBudget => Vec::new(),
    };
    let point = attempt.point;
    Ok(Tuning {
        verdict,
        point,
        penalty: tuner.penalty.with_cost(Cost::new(point.cost)?).with_open_cost(tuner.open_cost),
        guarantees: describe(&guarantees, &certified, &attempt),
        loss: attempt.loss,
        curve: attempt.curve,
        hindsight,
        safeguards: attempt.safeguards,
        blocking,
        broken_budgets: budgets.into_iter().filter(|&budget| !point.is_within(&[budget])).collect(),
        tested_rows: held_out.partition.testing().len(),
    })
}

/// The guarantees with those that failed loosened together, by bisection, until all pass. Empty if they never do.
fn loosen(order: &mut dyn Order, guarantees: &[Target], attempt: &Attempt) -> Result<Vec<Target>, Error> {
    let has_failed = |target: Target| attempt.failed.iter().any(|failed| failed.target == target);
    let (mut failing, mut passing, mut found) = (0.0, 1.0, Vec::new());
    for _ in 0..BISECTIONS {
        let step = f64::midpoint(failing, passing);
        let loosen = |&target: &Target| if has_failed(target) { target.loosened(step) } else { target };
        let looser: Vec<Target> = guarantees.iter().map(loosen).collect();
        // Shares are rounded, so the last steps often give the same targets.
        if looser == found || order.passes(&looser)? {
            (passing, found) = (step, looser);
        } else {
            failing = step;
        }
    }
    Ok(found)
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
        let mut order = orders::choose(held_out, &alone);
        let is_met = if budgets.is_empty() {
            order.passes(&alone)?
        } else {
            let attempt = order.attempt(&alone, budgets)?;
            attempt.failed.is_empty() && attempt.point.is_within(budgets)
        };
        if !is_met {
            blocking.extend(alone);
        }
    }
    Ok(blocking)
}

/// Each guarantee with its estimate at the attempt's point, and with the bound that is `certified` in its place.
fn describe(guarantees: &[Target], certified: &[Target], attempt: &Attempt) -> Vec<Guarantee> {
    let subject = |target: Target| (target.metric(), target.label());
    let left: HashMap<(Metric, Option<usize>), Option<u64>> =
        attempt.left_to_review.iter().map(|left| (subject(left.target), left.rows_needed)).collect();
    let mut described = Vec::new();
    for (at, (&target, failures)) in guarantees.iter().zip(&attempt.failures).enumerate() {
        let left = left.get(&subject(target));
        described.push(Guarantee {
            target,
            estimate: failures.share().map(|share| target.restate(share)),
            bound: certified.get(at).map(|certified| certified.share()),
            cases: failures.cases,
            is_left_to_review: left.is_some(),
            rows_needed: left.copied().flatten(),
        });
    }
    described
}
