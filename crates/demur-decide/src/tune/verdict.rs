//! From an order's attempts to the result: the verdict, what could be had instead, and what stands in the way.

use std::collections::{BTreeSet, HashMap};

use super::held_out::HeldOut;
use super::orders::{self, Attempt, Extent};
use super::target::{Metric, Target};
use super::tuning::{Guarantee, Offer, Tuning, Verdict};
use super::walk;
use crate::{Cost, Counts, Error};

/// The steps of the bisection for looser targets, and of that which then tightens each kind again.
const BISECTIONS: usize = 7;
const TIGHTENINGS: usize = 3;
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
        certified = loosen(&guarantees, has_failed, |looser| passes(held_out, looser, &budgets, false))?;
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
    let open_cost = family.open_cost(tuner, point.cost)?;
    point.open_cost = open_cost.resolve(held_out.labels);
    Ok(Tuning {
        verdict,
        point,
        loss: family.loss(tuner, held_out.labels)?,
        penalty: tuner.penalty.with_cost(Cost::new(point.cost)?).with_open_cost(open_cost),
        row_effort: held_out.row_efforts[0],
        guarantees: describe(&guarantees, &certified, &attempt, &by_label),
        by_label,
        curve: walk::points(held_out, family, curve_costs)?,
        hindsight,
        safeguards: attempt.family.safeguards,
        blocking,
        broken_budgets: budgets.into_iter().filter(|&budget| !point.is_within(&[budget])).collect(),
        within_budget,
        most_true_labels: held_out.most_true_labels,
        tested_rows: held_out.partition.testing().len(),
    })
}

/// Whether any candidate passes. It may have to keep to the budgets too.
fn passes(
    held_out: &HeldOut<'_>,
    targets: &[Target],
    budgets: &[Target],
    is_within: bool,
) -> Result<bool, Error> {
    let extent = if is_within { Extent::Best } else { Extent::FirstTest };
    let attempt = orders::attempt(held_out, targets, budgets, extent)?;
    Ok(attempt.failed.is_empty() && (!is_within || attempt.point.is_within(budgets)))
}

fn subject(target: Target) -> (Metric, Option<usize>) {
    (target.metric(), target.label())
}

/// Targets are of one kind if they differ only in their labels and shares.
fn kind(target: Target) -> (&'static str, bool) {
    (target.metric().name(), target.label().is_some())
}

/// The guarantees with some loosened together, by bisection, until they pass. If that is not enough, all are. Each kind
/// is then tightened again as far as it goes. It is empty if they never pass.
fn loosen(
    guarantees: &[Target],
    is_first: impl Fn(Target) -> bool,
    passes: impl Fn(&[Target]) -> Result<bool, Error>,
) -> Result<Vec<Target>, Error> {
    // Moves some targets between what was asked and the step `passing`, and gives the lowest step that passed.
    let bisect = |found: &mut Vec<Target>, moves: &dyn Fn(Target) -> bool, mut passing: f64, times| {
        let mut failing = 0.0;
        for _ in 0..times {
            let (step, kept) =
                (f64::midpoint(failing, passing), if found.is_empty() { guarantees } else { &found[..] });
            let choose = |(&asked, &kept)| if moves(asked) { Target::loosened(asked, step) } else { kept };
            let looser: Vec<Target> = guarantees.iter().zip(kept).map(choose).collect();
            // Shares are rounded, so the last steps often give the same targets.
            if looser == *found || passes(&looser)? {
                (passing, *found) = (step, looser);
            } else {
                failing = step;
            }
        }
        Ok::<_, Error>(passing)
    };
    let (mut found, first) = (Vec::new(), guarantees.iter().filter(|&&target| is_first(target)).count());
    let mut step = if first > 0 { bisect(&mut found, &is_first, 1.0, BISECTIONS)? } else { 1.0 };
    if found.is_empty() && first < guarantees.len() {
        step = bisect(&mut found, &|_| true, 1.0, BISECTIONS)?;
    }
    let moved = guarantees.iter().zip(&found).filter(|(asked, found)| asked != found);
    let kinds = BTreeSet::from_iter(moved.map(|(&asked, _)| kind(asked)));
    for &own in kinds.iter().filter(|_| kinds.len() > 1) {
        bisect(&mut found, &|target| kind(target) == own, step, TIGHTENINGS)?;
    }
    Ok(found)
}

/// What can be certified within the budgets. Review buys recall above all, so that gives way first.
fn offer(held_out: &HeldOut<'_>, guarantees: &[Target], budgets: &[Target]) -> Result<Option<Offer>, Error> {
    let is_recall = |target: Target| target.metric() == Metric::Recall;
    let targets = loosen(guarantees, is_recall, |looser| passes(held_out, looser, budgets, true))?;
    let attempt = (!targets.is_empty()).then(|| orders::attempt(held_out, &targets, budgets, Extent::Best));
    Ok(attempt.transpose()?.map(|Attempt { point, .. }| Offer { targets, point }))
}

/// The guarantees that cannot be had even if those of their kind are the only ones.
fn blocking(held_out: &HeldOut<'_>, guarantees: &[Target], budgets: &[Target]) -> Result<Vec<Target>, Error> {
    let mut blocking = guarantees.to_vec();
    for own in BTreeSet::from_iter(guarantees.iter().copied().map(kind)) {
        let alone = Vec::from_iter(guarantees.iter().copied().filter(|&target| kind(target) == own));
        if alone.len() < guarantees.len() && passes(held_out, &alone, budgets, !budgets.is_empty())? {
            blocking.retain(|&target| kind(target) != own);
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
