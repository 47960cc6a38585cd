//! From held-out rows and a goal to a certified policy.

use demur_core::{Argument, LabelMatrix, message};
use demur_decide::calibrate::{Calibrator, CalibratorParams, Fit, Method};
use demur_decide::{Cost, Metric, Partition, Target, Tuner, Tuning, Verdict};

use super::goal::Goal;
use super::symptoms::{check_repeats, is_miscalibrated, warn_of_unseen_labels};
use super::tuned::Tuned;
use crate::Error;
use crate::context::Context;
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
        return tuner(policy, goal, goal.shares().collect()).check().map_err(Error::usage);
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
    let job = Job { tuner, has_guarantees, held_out: &held_out, goal, context };

    let mut policy = form.clone();
    let method = goal.calibrate.filter(|&method| method != Method::None && form.calibration.is_none());
    let mut tuning = match method {
        Some(method) => {
            let (tuning, fit, rows) = job.calibrated(method)?;
            context.warn_all(fit.warnings(&held_out.labels));
            let calibration = Calibration::new(held_out.labels.clone(), fit.calibrator)?;
            policy.calibration = Some(calibration.fitted_on(&held_out.probabilities.select_rows(&rows)));
            tuning
        }
        None => job.run(form.calibrator(&held_out.labels)?.as_ref(), job.partition()?)?,
    };
    let may_gain = || !tuning.verdict.is_met() || is_miscalibrated(&held_out.probabilities, job.truth());
    // It is only advice, so rows that are too few for it are no fault.
    let trial =
        (policy.calibration.is_none() && may_gain()).then(|| job.calibrated(Method::Auto).ok()).flatten();
    context.check_cancelled()?;

    if held_out.aligned.require_all_labels().is_err() {
        // A recall that nobody asked for is left out if the truth may have labels that it does not count.
        tuning.guarantees.truncate(job.tuner.targets.iter().filter(|target| !target.is_budget()).count());
    }
    let certificate = job.certificate(&tuning);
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
        with_calibration: trial.map(|(tuning, ..)| tuning),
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
    let is_missed_unseen =
        |label| aligned.truth.rows().skip(aligned.first_added).any(|row| row.get(label) == Some(true));
    if targets
        .iter()
        .any(|target| target.metric() == Metric::Recall && target.label().is_some_and(is_missed_unseen))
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

/// A tuner and its rows, which can be tuned on with a new calibrator or without.
struct Job<'a, 'b> {
    tuner: Tuner,
    has_guarantees: bool,
    held_out: &'a HeldOut<'b>,
    goal: &'a Goal,
    context: &'a Context<'a>,
}

impl Job<'_, '_> {
    fn truth(&self) -> &LabelMatrix<'_, Option<bool>> {
        &self.held_out.aligned.truth
    }

    fn partition(&self) -> Result<Partition, Error> {
        Ok(match &self.held_out.groups {
            Some(groups) => Partition::of_groups(groups, self.goal.max_group_rows, self.truth())?,
            None => Partition::of_rows(self.truth()),
        })
    }

    fn run(&self, calibrator: Option<&Calibrator>, partition: Partition) -> Result<Tuning, Error> {
        self.context.step("tuning", 0.0)?;
        let (calibrator, partition) =
            (calibrator.map(Calibrator::model), self.has_guarantees.then_some(partition));
        let tuner = Tuner { calibrator, partition, ..self.tuner.clone() };
        Ok(tuner.run(&self.held_out.probabilities, self.truth(), self.context)?)
    }

    /// The tuning with a new calibrator, its fit, and the rows that it was fitted on.
    fn calibrated(&self, method: Method) -> Result<(Tuning, Fit, Vec<usize>), Error> {
        let (partition, truth) = (self.partition()?, self.truth());
        let takes_all = partition.learning().is_empty() || !self.has_guarantees && truth.nrows() <= FEW_ROWS;
        let mut rows = if takes_all { (0..truth.nrows()).collect() } else { partition.learning().to_vec() };
        rows.sort_unstable();
        let mut params = CalibratorParams::new(method).without_account();
        if let Some(groups) = &self.held_out.groups {
            params = params.groups(rows.iter().map(|&row| groups[row]).collect());
        }
        let (probabilities, truth) =
            (self.held_out.probabilities.select_rows(&rows), truth.select_rows(&rows));
        let fit = params.fit(&probabilities, &truth, self.context)?;
        Ok((self.run(Some(&fit.calibrator), partition)?, fit, rows))
    }

    fn certificate(&self, tuning: &Tuning) -> Certificate {
        let (HeldOut { labels, groups, is_listed, .. }, Tuner { targets, unscored, .. }) =
            (self.held_out, &self.tuner);
        let certified = tuning.guarantees.iter().filter(|guarantee| guarantee.bound.is_some());
        let budgets = targets.iter().copied().filter(|target| target.is_budget());
        let targets: Vec<Target> = budgets.chain(certified.map(|guarantee| guarantee.target)).collect();
        let has_recall = targets.iter().any(|target| matches!(target, Target::MinRecall(_)));
        let groups = groups.as_deref().zip(self.goal.group.clone()).map(|(groups, column)| Groups {
            column,
            count: groups.iter().max().map_or(0, |last| last + 1),
            max_rows: self
                .goal
                .max_group_rows
                .unwrap_or_else(|| crate::matching::groups::largest_numbered(groups)),
        });
        Certificate {
            confidence: (tuning.verdict == Verdict::Certified).then_some(self.goal.confidence),
            rows: tuning.tested_rows,
            labels_to_review: Some(tuning.point.abstention),
            rows_to_review: Some(tuning.point.rows_with_abstention),
            max_true_labels: self
                .goal
                .max_true_labels
                .or(Some(tuning.most_true_labels))
                .filter(|_| has_recall),
            listed_scores: *is_listed,
            unscored_labels: unscored.iter().any(|&count| count > 0),
            groups: groups.filter(|_| self.has_guarantees),
            targets: targets.iter().map(|&target| CertifiedTarget::new(target, labels)).collect(),
            hash: Default::default(),
        }
    }
}
