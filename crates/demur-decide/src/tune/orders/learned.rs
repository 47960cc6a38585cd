//! Testing after learning: a [`Path`] for the guarantees on all labels together, and thresholds for those on single ones.
//!
//! Where the path and the thresholds cannot change each other's cases, each has a sequence of tests and a part of the
//! level. Elsewhere the learning rows fix the thresholds, and the path tests all guarantees together.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::attempt::{Attempt, Extent};
use super::candidates::Frame;
use super::label_sequence::LabelSequence;
use super::path::{self, Objective};
use crate::loss::LabelErrorCosts;
use crate::tune::decimals::significant;
use crate::tune::family::Family;
use crate::tune::held_out::HeldOut;

use crate::tune::walk::points;
use crate::{Error, Metric, OperatingPoint, Target, Thresholds};

/// A label whose first test is less likely than this to pass would only take some of the others' level.
const MIN_PASS_PROBABILITY: f64 = 0.2;
/// One label that fails stops a path, so the thresholds that are fixed for it may have this chance to fail in all.
const MAX_FAIL_PROBABILITY: f64 = 0.2;
/// A 1 above ½ carries no risk, so it stands at every cost. The line lies just below ½.
const SAFE_ONES: LabelErrorCosts =
    LabelErrorCosts { false_positive: 1_000.0, false_negative: 1.0, allowed_error: 0.5 };

/// Tests the candidates in order, and takes the best that passes.
pub(crate) fn attempt(
    held_out: &HeldOut<'_>,
    guarantees: &[Target],
    budgets: &[Target],
    extent: Extent,
) -> Result<Attempt, Error> {
    if guarantees.is_empty() {
        return super::budget::attempt(held_out, budgets);
    }
    let (overall, on_labels) = scopes(held_out, guarantees);
    let is_precision = |target: &Target| target.metric() == Metric::Precision;
    let has_own_precision = on_labels.iter().any(is_precision);
    // A recall's threshold only withdraws 0s, which raises any recall and changes no precision. A precision's only
    // withdraws 1s, which changes no recall; but nothing else may withdraw that label's.
    let are_apart = held_out.tuner.is_plain()
        && overall.iter().all(|target| target.is_floor())
        && !(has_own_precision && (overall.iter().any(is_precision) || held_out.tuner.max_applied.is_some()));
    let objective = match &overall[..] {
        [Target::MinPrecision(_)] if are_apart && on_labels.is_empty() && !budgets.is_empty() => {
            Objective::Missed
        }
        [Target::MinPrecision(_)] if are_apart => Objective::Unapplied,
        _ => Objective::Effort,
    };
    let errors = if are_apart && has_own_precision { SAFE_ONES } else { LabelErrorCosts::UNIT };
    let frame = Frame { held_out, budgets, thresholds: Vec::new(), errors };
    let mut attempt = match &on_labels[..] {
        [] => path::attempt(&frame, &overall, objective, held_out.level(), extent)?,
        _ if are_apart => apart(&frame, &overall, &on_labels, objective, extent)?,
        _ => together(frame, overall, &on_labels, extent)?,
    };

    // A label that is never applied has no precision to certify, and some label must have one.
    let unapplied: Vec<_> =
        attempt.left_to_review.iter().filter(|(target, _)| is_precision(target)).collect();
    if unapplied.len() == held_out.labels || unapplied.len() == guarantees.len() {
        attempt.rows_needed = unapplied.iter().filter_map(|(_, rows_needed)| *rows_needed).min();
        attempt.failed.extend(guarantees.iter().copied().filter(is_precision));
        attempt.hindsight = None;
    }
    Ok(attempt)
}

/// The strictest target of each kind: for all labels together, and for single ones.
///
/// If every label has a precision of its own, each is held to the overall one too, which then needs no test.
fn scopes(held_out: &HeldOut<'_>, guarantees: &[Target]) -> (Vec<Target>, Vec<Target>) {
    let mut strictest = BTreeMap::new();
    for &target in guarantees {
        let kept = strictest.entry((target.label(), target.metric().name())).or_insert(target);
        *kept = if target.allowed() < kept.allowed() { target } else { *kept };
    }
    let is_own_precision = |target: &Target| matches!(target, Target::LabelPrecision(..));
    if strictest.values().filter(|target| is_own_precision(target)).count() == held_out.labels
        && let Some(overall) = strictest.remove(&(None, Metric::Precision.name()))
    {
        for own in strictest.values_mut().filter(|target| is_own_precision(target)) {
            *own = own.with_share(own.share().max(overall.share()));
        }
    }
    strictest.into_values().partition(|target| target.label().is_none())
}

/// The path has half of the level if there is one, and the labels that may pass share the rest.
fn apart(
    frame: &Frame<'_>,
    overall: &[Target],
    on_labels: &[Target],
    objective: Objective,
    extent: Extent,
) -> Result<Attempt, Error> {
    let held_out = frame.held_out;
    let for_labels = held_out.level() / if overall.is_empty() { 1.0 } else { 2.0 };
    let sequences = LabelSequence::learn(held_out, on_labels, for_labels / on_labels.len() as f64);
    let is_tried =
        |sequence: &LabelSequence<'_>| sequence.chances[0] >= MIN_PASS_PROBABILITY || sequences.len() == 1;
    let level = for_labels / sequences.iter().filter(|sequence| is_tried(sequence)).count().max(1) as f64;
    let test = |sequence: &LabelSequence<'_>| if is_tried(sequence) { sequence.test(level) } else { 0 };
    let passed: Vec<usize> = sequences.par_iter().map(test).collect();
    let (thresholds, left_to_review) = impose(held_out, &sequences, &passed, level);

    let mut attempt = if overall.is_empty() {
        let family = Family::new(held_out, LabelErrorCosts::UNIT, held_out.row_efforts[0]);
        // No label's risk reaches this cost.
        Attempt::new(family.clone(), point_at(held_out, &family, 1.0)?)
    } else {
        path::attempt(frame, overall, objective, held_out.level() - for_labels, extent)?
    };
    let Attempt { family, point, .. } = &mut attempt;
    family.safeguards.max_applied = family.safeguards.max_applied.or(held_out.tuner.max_applied);
    family.safeguards.thresholds = thresholds;
    *point = point_at(held_out, family, point.cost)?;
    if overall.is_empty() && !point.is_within(frame.budgets) {
        // The 1s that no threshold lets stand become 0s rather than go to review. That changes no applied label, and
        // drops none that a recall's threshold protects.
        let apply_from = family.safeguards.thresholds.iter().map(|own| own.apply_from.unwrap_or(0.5));
        let lowest = apply_from.fold(0.999, f64::min);
        family.errors.false_positive = significant(0.99 * lowest / (1.0 - lowest), 3).max(1.0);
        *point = point_at(held_out, family, point.cost)?;
    }
    // The path's hindsight knows nothing of the thresholds.
    Ok(Attempt {
        left_to_review,
        hindsight: attempt.hindsight.filter(|_| !attempt.failed.is_empty()),
        ..attempt
    })
}

fn point_at(held_out: &HeldOut<'_>, family: &Family, cost: f64) -> Result<OperatingPoint, Error> {
    Ok(points(held_out, family, vec![cost])?[0])
}

/// Each label takes the loosest threshold that looks safe.
fn together(
    frame: Frame<'_>,
    mut tested: Vec<Target>,
    on_labels: &[Target],
    extent: Extent,
) -> Result<Attempt, Error> {
    let (held_out, level) = (frame.held_out, frame.held_out.level());
    let sequences = LabelSequence::learn(held_out, on_labels, level);
    let count_safe = |sequence: &LabelSequence<'_>, least: f64| {
        sequence.chances.iter().take_while(|&&chance| chance >= least).count()
    };
    let hopeful =
        sequences.iter().filter(|sequence| count_safe(sequence, 1.0 - MAX_FAIL_PROBABILITY) > 0).count();
    let least = 1.0 - MAX_FAIL_PROBABILITY / hopeful.max(1) as f64;
    let safe: Vec<usize> = sequences.iter().map(|sequence| count_safe(sequence, least)).collect();
    let (thresholds, left_to_review) = impose(held_out, &sequences, &safe, level);
    tested.extend((0..safe.len()).filter(|&at| safe[at] > 0).map(|at| sequences[at].target));
    let attempt = path::attempt(&Frame { thresholds, ..frame }, &tested, Objective::Effort, level, extent)?;
    Ok(Attempt { left_to_review, ..attempt })
}

/// Each label's thresholds after this many steps of each sequence, and the guarantees that have taken none.
fn impose(
    held_out: &HeldOut<'_>,
    sequences: &[LabelSequence<'_>],
    steps: &[usize],
    level: f64,
) -> (Vec<Thresholds>, Vec<(Target, Option<u64>)>) {
    let (mut thresholds, mut left_to_review) = (vec![Thresholds::default(); held_out.labels], Vec::new());
    for (sequence, &steps) in sequences.iter().zip(steps) {
        sequence.impose(steps, &mut thresholds);
        if steps == 0 {
            left_to_review.push((sequence.target, sequence.rows_needed(level)));
        }
    }
    (thresholds, left_to_review)
}
