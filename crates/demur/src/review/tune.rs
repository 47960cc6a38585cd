use std::path::Path;

use demur_core::{Argument, Observer, Silent, Warning, WarningKind, message};
use demur_data::DataOptions;
use demur_decide::calibrate::{CalibratorParams, Fit, Method};
use demur_decide::{Cost, Loss, Partition, PenaltyKind, Target, Tuner, Tuning, Verdict};
use ndarray::Axis;

use crate::review::held_out::{HeldOut, Request};
use crate::review::symptoms::{is_miscalibrated, repeats_warning};
use crate::review::{Calibration, Error, Goal, Input, Policy, ReviewShares, Scale, TruthSource, TunedFor};

/// With budgets alone nothing is tested, so up to this many rows all serve the calibrator.
const FEW_ROWS: usize = 5_000;

/// A cost chosen from held-out rows. It serialises to the JSON that docs/tune.md describes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuned {
    /// The verdict and the figures.
    pub tuning: Tuning,
    /// The policy at the chosen cost, if the targets are met.
    pub policy: Option<Policy>,
    /// What was asked for.
    pub goal: Goal,
    /// The number of held-out rows that were used.
    pub rows: usize,
    /// The labels' names.
    pub labels: Vec<String>,
    /// The calibrator that was fitted, if the goal asked for one.
    pub calibrator: Option<Method>,
    /// What calibrating by `auto` would give, where there is no calibration and either nothing is certified or the
    /// probabilities are clearly miscalibrated.
    pub with_calibration: Option<Tuning>,
    /// The form of the penalty.
    pub penalty: PenaltyKind,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

/// Chooses the cost for `policy` from a file of held-out probabilities and their truth; see [`Tuner`].
///
/// The policy gives the loss, the form of the penalty and any error costs. It must not be
/// [priced](Policy::is_priced) yet. Rows and labels are matched as in [`evaluate`](crate::review::evaluate).
///
/// ```
/// use demur::review::demur_data::DataOptions;
/// use demur::review::demur_decide::{Loss, PenaltyKind, Target};
/// use demur::review::{Goal, Policy, Scale, TruthSource, tune};
///
/// let folder = tempfile::tempdir()?;
/// let [held_out, truth, saved] = ["held-out.csv", "truth.csv", "policy.toml"].map(|name| folder.path().join(name));
/// std::fs::write(&held_out, "sea,sunset\n0.95,0.4\n0.1,0.75\n")?;
/// std::fs::write(&truth, "sea,sunset\n1,1\n0,1\n")?;
///
/// let policy = Policy::new(Loss::HAMMING, PenaltyKind::Sep, None);
/// let goal = Goal::new(vec![Target::RowBudget(0.5)]);
/// let options = DataOptions::default();
/// let tuned = tune(&held_out, Scale::Probabilities, TruthSource::File(&truth), &options, &policy, &goal)?;
/// assert_eq!(tuned.tuning.point.cost, 0.25);
///
/// tuned.write_policy(&saved)?;
/// assert_eq!(Policy::read(&saved)?.labels, Some(tuned.labels));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn tune(
    probabilities: impl AsRef<Path>,
    scale: Scale,
    truth: TruthSource<'_>,
    options: &DataOptions,
    policy: &Policy,
    goal: &Goal,
) -> Result<Tuned, Error> {
    tune_input(probabilities.as_ref().into(), scale, truth, options, policy, goal, &Silent)
}

/// [`tune`] on a file or an array, with an observer.
pub fn tune_input(
    probabilities: Input<'_, f64>,
    scale: Scale,
    truth: TruthSource<'_>,
    options: &DataOptions,
    policy: &Policy,
    goal: &Goal,
    observer: &dyn Observer,
) -> Result<Tuned, Error> {
    if policy.is_priced() {
        return Err(Error::Options(
            "tuning chooses what abstaining costs, so it takes no abstention costs or cap".into(),
        ));
    }
    if policy.apply_from.or(policy.drop_up_to).is_some() || !policy.thresholds.is_empty() {
        return Err(Error::Options("tuning chooses the thresholds, so it takes none".into()));
    }
    if goal.calibrate.is_some() && policy.calibration.is_some() {
        return Err(Error::Options("tuning either fits a calibrator or takes one, not both".into()));
    }
    let unread = tuner(policy, policy.loss.clone(), goal, goal.shares());
    unread.check().map_err(|error| Error::Options(error.to_string()))?;

    let mut warnings = Vec::new();
    let request = Request { wanted: policy.labels.as_deref(), scale, options, group: goal.group.as_deref() };
    let held_out = HeldOut::read(probabilities, truth, request, &mut warnings, observer)?;
    let (loss, _) = policy.resolve(&held_out.labels)?;
    let targets = goal.targets_for(&held_out.labels)?;
    let job = Job {
        tuner: tuner(policy, loss, goal, targets.iter().copied()),
        held_out: &held_out,
        targets: &targets,
        observer,
    };
    warnings.extend(job.warnings(policy));

    let mut tuned = policy.clone();
    let tuning = match goal.calibrate {
        Some(method) => {
            let (tuning, fit) = job.calibrated(method)?;
            warnings.extend(fit.warnings(&held_out.labels));
            tuned.calibration = Some(Calibration::new(held_out.labels.clone(), fit.calibrator)?);
            tuning
        }
        None => job.as_given(policy)?,
    };
    observer.check_cancelled()?;
    let may_gain =
        !tuning.verdict.is_met() || is_miscalibrated(held_out.probabilities.view(), held_out.truth.view());
    // It is only advice, so rows that are too few for it are no fault.
    let with_calibration =
        (tuned.calibration.is_none() && may_gain).then(|| job.calibrated(Method::Auto).ok()).flatten();
    observer.check_cancelled()?;
    observer.warn(&warnings);

    let HeldOut { labels, truth, .. } = &held_out;
    tuned.cost = Some(Cost::new(tuning.point.cost)?);
    tuned.labels = Some(labels.clone());
    tuned.zero_division = tuning.loss.zero_division();
    if tuning.point.false_positive_cost != tuning.point.false_negative_cost {
        tuned.false_positive_cost = Some(Cost::new(tuning.point.false_positive_cost)?);
        tuned.false_negative_cost = Some(Cost::new(tuning.point.false_negative_cost)?);
    }
    tuned.set_safeguards(&tuning.safeguards, labels);
    let has_recall = targets.iter().any(|target| matches!(target, Target::MinRecall(_)));
    let true_labels =
        truth.rows().into_iter().map(|row| row.iter().filter(|&&label| label == Some(true)).count());
    tuned.tuned_for = Some(TunedFor {
        max_true_labels: goal.max_true_labels.or(true_labels.max()).filter(|_| has_recall),
        rows: tuning.tested_rows,
        targets: targets.iter().map(|target| target.describe(labels)).collect(),
        confidence: (tuning.verdict == Verdict::Certified).then_some(goal.confidence),
        review: Some(ReviewShares {
            labels: tuning.point.abstention,
            rows: tuning.point.rows_with_abstention,
        }),
    });
    Ok(Tuned {
        calibrator: tuned.calibration.as_ref().map(Calibration::method).filter(|_| goal.calibrate.is_some()),
        policy: tuning.verdict.is_met().then_some(tuned),
        tuning,
        goal: goal.clone(),
        rows: truth.nrows(),
        labels: labels.clone(),
        with_calibration: with_calibration.map(|(tuning, _)| tuning),
        penalty: policy.penalty,
        warnings: Warning::texts(&warnings),
    })
}

fn tuner(policy: &Policy, loss: Loss, goal: &Goal, targets: impl Iterator<Item = Target>) -> Tuner {
    let mut tuner = Tuner::new(loss, policy.penalty).confidence(goal.confidence);
    if let Some(open_cost) = policy.open_cost {
        tuner = tuner.open_cost(open_cost);
    }
    if let Some(labels) = policy.max_applied {
        tuner = tuner.max_applied(labels);
    }
    if let Some(labels) = goal.max_true_labels {
        tuner = tuner.max_true_labels(labels);
    }
    for target in targets {
        tuner = tuner.target(target);
    }
    tuner
}

/// A tuner and its rows, which can be tuned on with a new calibrator or without.
struct Job<'a, 'b> {
    tuner: Tuner,
    held_out: &'a HeldOut<'b>,
    targets: &'a [Target],
    observer: &'a dyn Observer,
}

impl Job<'_, '_> {
    fn has_guarantees(&self) -> bool {
        self.targets.iter().any(|target| !target.is_budget())
    }

    fn partition(&self) -> Partition {
        match &self.held_out.groups {
            Some(groups) => Partition::of_groups(groups, self.held_out.truth.view()),
            None => Partition::of_rows(self.held_out.truth.view()),
        }
    }

    fn run(&self, tuner: &Tuner) -> Result<Tuning, Error> {
        self.observer.step("tuning", 0.0)?;
        Ok(tuner.tune_observed(
            self.held_out.probabilities.view(),
            self.held_out.truth.view(),
            self.observer,
        )?)
    }

    fn as_given(&self, policy: &Policy) -> Result<Tuning, Error> {
        let mut tuner = self.tuner.clone();
        if let Some(calibrator) = policy.calibrator(&self.held_out.labels)? {
            tuner = tuner.through(calibrator.model());
        }
        if self.held_out.groups.is_some() && self.has_guarantees() {
            tuner = tuner.partition(self.partition());
        }
        self.run(&tuner)
    }

    fn calibrated(&self, method: Method) -> Result<(Tuning, Fit), Error> {
        let HeldOut { probabilities, truth, groups, .. } = self.held_out;
        let partition = self.partition();
        let mut tuner = self.tuner.clone();
        let mut rows = partition.learning().to_vec();
        if self.has_guarantees() {
            tuner = tuner.partition(partition);
        } else if truth.nrows() <= FEW_ROWS {
            rows = (0..truth.nrows()).collect();
        }
        let mut params = CalibratorParams::new(method).without_account();
        if let Some(groups) = groups {
            params = params.groups(rows.iter().map(|&row| groups[row]).collect());
        }
        let fit = params.fit(
            probabilities.select(Axis(0), &rows).view(),
            truth.select(Axis(0), &rows).view(),
            self.observer,
        );
        self.observer.check_cancelled()?;
        let fit = fit?;
        Ok((self.run(&tuner.through(fit.calibrator.model()))?, fit))
    }

    fn warnings(&self, policy: &Policy) -> Vec<Warning> {
        let (probabilities, truth) = (self.held_out.probabilities.view(), self.held_out.truth.view());
        let mut warnings = Vec::from_iter(policy.zero_division_warning(truth));
        if !self.has_guarantees() {
            return warnings;
        }
        if self.held_out.groups.is_none() {
            warnings.extend(repeats_warning(probabilities, truth));
        }
        if policy.calibration.as_ref().is_some_and(|calibration| calibration.is_fitted_on(probabilities)) {
            let fault = "the calibration was fitted on these very rows, so the guarantee does not hold; give other rows, or ";
            warnings.push(Warning::new(
                WarningKind::Calibration,
                message![fault, Argument::Calibrate.set("auto"), " in its place"],
            ));
        }
        warnings
    }
}

impl Tuned {
    /// Writes the policy file, with a comment on what it was tuned for. It is an error if there is no policy.
    pub fn write_policy(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let Some(policy) = &self.policy else {
            return Err(Error::file(path.as_ref(), "no policy is written, since no cost meets the targets"));
        };
        Ok(demur_data::write_atomic(path, policy.to_toml()?)?)
    }
}
