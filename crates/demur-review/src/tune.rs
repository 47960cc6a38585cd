use std::path::Path;

use demur_core::{Observer, Silent, Warning};
use demur_data::DataOptions;
use demur_decide::{Cost, PenaltyKind, Target, Tuner, Tuning, Verdict};

use crate::held_out::HeldOut;
use crate::{Error, Input, Policy, ReviewShares, Scale, TruthSource, TunedFor};

/// What to tune a policy's cost for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Goal {
    /// The targets, which must hold together.
    pub targets: Vec<Target>,
    /// The probability with which a guarantee holds; 0.95 by default.
    pub confidence: f64,
}

impl Goal {
    /// These targets, at the default confidence.
    pub fn new(targets: Vec<Target>) -> Self {
        Self { targets, confidence: 0.95 }
    }
}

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
    /// The form of the penalty.
    pub penalty: PenaltyKind,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

/// Chooses the cost for `policy` from a file of held-out probabilities and their truth; see [`Tuner`].
///
/// The policy gives the loss, the form of the penalty and any error costs. It must not be
/// [priced](Policy::is_priced) yet. Rows and labels are matched as in [`evaluate`](crate::evaluate).
///
/// ```
/// use demur_review::demur_data::DataOptions;
/// use demur_review::demur_decide::{Loss, PenaltyKind, Target};
/// use demur_review::{Goal, Policy, Scale, TruthSource, tune};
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
    let tuner = |loss| {
        let mut tuner = Tuner::new(loss, policy.penalty).confidence(goal.confidence);
        if let Some(open_cost) = policy.open_cost {
            tuner = tuner.open_cost(open_cost);
        }
        for &target in &goal.targets {
            tuner = tuner.target(target);
        }
        tuner
    };
    tuner(policy.loss.clone()).check().map_err(|error| Error::Options(error.to_string()))?;

    let mut warnings = Vec::new();
    let wanted = policy.labels.as_deref();
    let HeldOut { labels, probabilities, truth } =
        HeldOut::read(probabilities, wanted, scale, truth, options, &mut warnings, observer)?;
    let (loss, _) = policy.resolve(&labels)?;
    warnings.extend(policy.zero_division_warning(truth.view()));

    let mut tuner = tuner(loss);
    if let Some(calibrator) = policy.calibrator(&labels)? {
        tuner = tuner.through(calibrator.model());
    }
    let tuning = tuner.tune(probabilities.view(), truth.view())?;
    observer.go_on()?;
    observer.warn(&warnings);
    let mut tuned = policy.clone();
    tuned.cost = Some(Cost::new(tuning.point.cost)?);
    tuned.labels = Some(labels.clone());
    tuned.zero_division = tuning.loss.zero_division();
    if tuning.point.false_positive_cost != tuning.point.false_negative_cost {
        tuned.false_positive_cost = Some(Cost::new(tuning.point.false_positive_cost)?);
        tuned.false_negative_cost = Some(Cost::new(tuning.point.false_negative_cost)?);
    }
    tuned.tuned_for = Some(TunedFor {
        rows: truth.nrows(),
        targets: goal.targets.iter().map(Target::to_string).collect(),
        confidence: (tuning.verdict == Verdict::Certified).then_some(goal.confidence),
        review: Some(ReviewShares {
            labels: tuning.point.abstention,
            rows: tuning.point.rows_with_abstention,
        }),
    });
    Ok(Tuned {
        policy: tuning.verdict.is_met().then_some(tuned),
        tuning,
        goal: goal.clone(),
        rows: truth.nrows(),
        labels,
        penalty: policy.penalty,
        warnings: Warning::texts(&warnings),
    })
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
