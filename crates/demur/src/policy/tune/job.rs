//! From held-out rows and a goal to a certified policy.

use demur_core::{Argument, WarningKind, message};
use demur_decide::calibrate::{Calibrator, CalibratorParams, Method};
use demur_decide::{Cost, Partition, Target, Tuner, Tuning, Verdict};

use super::goal::Goal;
use super::symptoms::{check_repeats, is_miscalibrated, warn_of_unseen_labels};
use super::tuned::Tuned;
use crate::Error;
use crate::context::Context;
use crate::matching::align::refuse_unlike_rows;
use crate::matching::held_out::HeldOut;
use crate::policy::calibration::Calibration;
use crate::policy::certificate::{Certificate, CertifiedTarget, Groups};
use crate::policy::rule::Policy;

/// With budgets alone nothing is tested, so up to this many rows all serve the calibrator.
const FEW_ROWS: usize = 5_000;

/// Refuses what no rows could make right, before any are read.
pub(super) fn check_request(policy: &Policy, goal: &Goal) -> Result<(), Error> {
    let fault = if policy.is_priced() {
        "tuning chooses what abstaining costs, so it takes no abstention costs or cap"
    } else if policy.apply_from.or(policy.drop_up_to).or(policy.allowed_error).is_some()
        || !policy.thresholds.is_empty()
    {
        "tuning chooses the thresholds, so it takes none"
    } else if goal.calibrate.is_some_and(|method| method != Method::Auto) && policy.calibration.is_some() {
        "tuning either fits a calibrator or takes one, not both"
    } else if goal.max_group_rows.is_some() && goal.group.is_none() {
        "a limit on a group's rows needs the column of groups too"
    } else {
        let targets = goal.targets.iter().copied().chain(goal.on_labels().map(|(_, target)| target));
        return tuner(policy, goal, targets.collect()).check().map_err(Error::usage);
    };
    Err(Error::usage(fault))
}

fn tuner(policy: &Policy, goal: &Goal, targets: Vec<Target>) -> Tuner {
    Tuner {
        targets,
        confidence: goal.confidence,
        open_cost: policy.open_cost.unwrap_or(Cost::ZERO),
        row_effort: goal.row_effort,
        max_applied: policy.max_applied,
        max_true_labels: goal.max_true_labels,
        ..Tuner::new(policy.loss.clone(), policy.penalty)
    }
}

pub(super) fn run(
    mut held_out: HeldOut<'_>,
    form: &Policy,
    goal: &Goal,
    context: &Context<'_>,
) -> Result<Tuned, Error> {
    let rows_without_labels = held_out.aligned.rows_without_labels();
    let mut tuner = tuner(form, goal, goal.targets_for(&held_out.labels)?);
    tuner.loss = form.resolve(&held_out.labels)?.0;
    context.warn_all(form.zero_division_warning(held_out.aligned.truth.view()));
    let has_guarantees = tuner.targets.iter().any(|target| !target.is_budget());
    if has_guarantees {
        refuse_false_guarantees(&held_out, form, &tuner.targets, context)?;
    }
    if held_out.is_listed {
        warn_of_unseen_labels(&held_out.probabilities, context);
    }
    tuner.unscored = take_unscored(&mut held_out);
    let (probabilities, truth, labels) = (&held_out.probabilities, &held_out.aligned.truth, &held_out.labels);
    if let lacking @ 1.. = tuner.incomplete_rows(truth).len() {
        let fact = "rows lack the truth of some label, and are left out of the test";
        context.warn(WarningKind::Matching, format!("{lacking} of {} {fact}", truth.nrows()));
    }
    let partition = match &held_out.groups {
        Some(groups) => Partition::of_groups(groups, goal.max_group_rows, truth)?,
        None => Partition::of_rows(truth),
    };
    let takes_all = partition.learning().is_empty() || !has_guarantees && truth.nrows() <= FEW_ROWS;
    let mut fitted_rows =
        if takes_all { (0..truth.nrows()).collect() } else { partition.learning().to_vec() };
    fitted_rows.sort_unstable();
    tuner.partition = has_guarantees.then_some(partition);
    let fit = |method| {
        let groups =
            held_out.groups.as_ref().map(|groups| fitted_rows.iter().map(|&row| groups[row]).collect());
        let params = CalibratorParams { method, groups, wants_account: false };
        params.fit(probabilities.select_rows(&fitted_rows), truth.select_rows(&fitted_rows), context)
    };
    let tune = |calibrator: Option<Calibrator>| {
        context.step("tuning", 0.0)?;
        let calibrator = calibrator.as_ref().map(Calibrator::model);
        Tuner { calibrator, ..tuner.clone() }.run(probabilities, truth, context)
    };

    let mut policy = form.clone();
    let method = goal.calibrate.filter(|&method| method != Method::None && form.calibration.is_none());
    if let Some(fit) = method.map(fit).transpose()? {
        context.warn_all(fit.warnings(labels));
        let calibration = Calibration::new(labels.clone(), fit.calibrator)?;
        policy.calibration = Some(calibration.fitted_on(&probabilities.select_rows(&fitted_rows)));
    }
    let mut tuning = tune(policy.calibrator(labels)?)?;
    let may_gain = || !tuning.verdict.is_met() || is_miscalibrated(probabilities, truth);
    // It is only advice, so rows that are too few for it are no fault.
    let trial = || tune(Some(fit(Method::Auto).ok()?.calibrator)).ok();
    let with_calibration = (policy.calibration.is_none() && may_gain()).then(trial).flatten();
    context.check_cancelled()?;

    if held_out.aligned.require_all_labels().is_err() {
        // A recall that nobody asked for is left out if the truth may have labels that it does not count.
        tuning.guarantees.truncate(tuner.targets.iter().filter(|target| !target.is_budget()).count());
    }
    let certificate = certificate(&tuning, &tuner, &held_out, goal);
    let groups = certificate.groups.clone();
    set_rule(&mut policy, &tuning, &held_out.labels)?;
    // A custom loss has no file, and so nothing to tie a certificate to.
    _ = policy.certify(certificate);
    Ok(Tuned {
        calibrator: policy.calibration.as_ref().map(Calibration::method).filter(|_| method.is_some()),
        policy: tuning.verdict.is_met().then_some(policy),
        tuning,
        goal: goal.clone(),
        rows: held_out.probabilities.nrows(),
        rows_without_labels,
        groups,
        labels: held_out.labels.clone(),
        with_calibration,
        penalty: form.penalty,
        warnings: Vec::new(),
    })
}

/// Refuses rows on which a test would pass without the guarantee holding.
fn refuse_false_guarantees(
    held_out: &HeldOut<'_>,
    form: &Policy,
    targets: &[Target],
    context: &Context<'_>,
) -> Result<(), Error> {
    held_out.refuse_training_rows()?;
    let (probabilities, aligned) = (&held_out.probabilities, &held_out.aligned);
    if form.calibration.as_ref().is_some_and(|calibration| calibration.is_fitted_on(probabilities)) {
        let fault = "the calibration was fitted on these very rows or on some of them, so they cannot test it; give \
                     other rows, or ";
        return Err(Error::invalid(message![fault, Argument::Calibrate.set("auto"), " in its place"]));
    }
    if targets.iter().any(|target| target.counts_all_misses()) {
        aligned.require_all_labels()?;
    }
    let has_gap =
        |label| aligned.truth.rows().any(|row| row.get(label).is_none() && row.any(|it| it.is_some()));
    if targets.iter().any(|target| !target.is_budget() && target.label().is_none_or(has_gap)) {
        refuse_unlike_rows(probabilities, &aligned.truth)?;
    }
    let is_missed_unseen =
        |label| aligned.truth.rows().skip(aligned.first_added).any(|row| row.get(label) == Some(true));
    if targets
        .iter()
        .any(|target| matches!(*target, Target::LabelRecall(label, _) if is_missed_unseen(label)))
    {
        return Err(Error::invalid(
            "a label's own recall may need all its rows reviewed, and rows without scores never are; give each of them \
             a line with an empty label, here and when deciding",
        ));
    }
    if held_out.groups.is_none() {
        check_repeats(probabilities, &aligned.truth, context)?;
    }
    Ok(())
}

/// For each row, the true labels that are missed whatever the rule: those that the model never names, and all in a
/// row that it has no scores for, which is never decided. The latter are taken out of the truth.
fn take_unscored(held_out: &mut HeldOut<'_>) -> Vec<u32> {
    let aligned = &mut held_out.aligned;
    let mut unscored = aligned.unscored_counts();
    for (row, count) in unscored.iter_mut().enumerate().skip(aligned.first_added) {
        *count += aligned.truth.row(row).count(|label| label == Some(true)) as u32;
        aligned.truth.change_row(row, |label| label.filter(|&is_true| !is_true));
    }
    unscored
}

fn set_rule(policy: &mut Policy, tuning: &Tuning, labels: &[String]) -> Result<(), Error> {
    let point = &tuning.point;
    policy.cost = Some(Cost::new(point.cost)?);
    policy.labels = Some(labels.to_vec());
    policy.zero_division = tuning.loss.zero_division();
    if point.open_cost > 0.0 {
        policy.open_cost = policy.open_cost.or(Some(Cost::new(point.open_cost)?));
    }
    policy.allowed_error = Some(point.allowed_error).filter(|&allowed| allowed > 0.0);
    if point.false_positive_cost != point.false_negative_cost {
        policy.false_positive_cost = Some(Cost::new(point.false_positive_cost)?);
        policy.false_negative_cost = Some(Cost::new(point.false_negative_cost)?);
    }
    policy.set_safeguards(&tuning.safeguards, labels);
    Ok(())
}

fn certificate(tuning: &Tuning, tuner: &Tuner, held_out: &HeldOut<'_>, goal: &Goal) -> Certificate {
    let certified = tuning.guarantees.iter().filter(|guarantee| guarantee.bound.is_some());
    let targets = [goal.budgets(), certified.map(|guarantee| guarantee.target).collect()].concat();
    let has_recall = targets.iter().any(|target| matches!(target, Target::MinRecall(_)));
    let groups = |partition: &Partition| {
        let count = held_out.groups.as_ref()?.iter().max()? + 1;
        Some(Groups { column: goal.group.clone()?, count, max_rows: partition.max_group_rows() })
    };
    Certificate {
        confidence: (tuning.verdict == Verdict::Certified).then_some(goal.confidence),
        rows: tuning.tested_rows,
        labels_to_review: Some(tuning.point.abstention),
        rows_to_review: Some(tuning.point.rows_with_abstention),
        max_true_labels: has_recall.then(|| goal.max_true_labels.unwrap_or(tuning.most_true_labels)),
        listed_scores: held_out.is_listed,
        unscored_labels: tuner.unscored.iter().any(|&count| count > 0),
        groups: tuner.partition.as_ref().and_then(groups),
        targets: targets.iter().map(|&target| CertifiedTarget::new(target, &held_out.labels)).collect(),
        ..Certificate::default()
    }
}
