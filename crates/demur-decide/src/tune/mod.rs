//! Choosing a cost from held-out rows: by a review budget, or with a guarantee on new data.

mod betting;
mod certify;
mod decimals;
mod grid;
mod held_out;
mod learned;
mod point;
mod settings;
mod steps;
mod target;
mod tuning;

use std::mem::discriminant;
use std::sync::Arc;

use demur_core::{Observer, Silent};
use ndarray::ArrayView2;

use self::held_out::HeldOut;
pub use self::learned::Partition;
pub use self::point::OperatingPoint;
use self::settings::Settings;
pub use self::target::Target;
pub use self::tuning::{Guarantee, Tuning, Verdict};
use crate::{Cost, Error, JointModel, Loss, PenaltyKind};

/// Chooses the cost of abstention from held-out probabilities and their true labels.
///
/// With budgets alone, the result is the lowest cost that keeps to them on these rows. With any other
/// [`Target`], it is the cost that decides the most labels while, with probability `confidence` over the draw
/// of the held-out rows, all those targets hold on new data. That needs no calibration and no independence
/// between labels. It does need **rows that are drawn independently, like future ones, and were unseen in training**.
///
/// The method is Learn-then-Test (Angelopoulos, Bates, Candès, Jordan and Lei) with a betting test (Waudby-Smith
/// and Ramdas).
///
/// ```
/// use demur_decide::ndarray::Array2;
/// use demur_decide::{Decider, Loss, PenaltyKind, Target, Tuner, Verdict};
///
/// // Synthetic held-out rows, whose labels follow their probabilities.
/// let mut random = demur_core::Random::new(0, &["example"]);
/// let probabilities = Array2::from_shape_simple_fn((2_000, 5), || random.uniform().powi(3));
/// let truth = probabilities.mapv(|p| Some(random.chance(p)));
///
/// let tuner = Tuner::new(Loss::HAMMING, PenaltyKind::Sep).target(Target::MaxLabelError(0.05));
/// let tuning = tuner.tune(probabilities.view(), truth.view())?;
/// assert_eq!(tuning.verdict, Verdict::Certified);
/// assert!(tuning.point.abstention < 0.5);
///
/// let decider = Decider::new(&tuning.loss, &tuning.penalty, 5)?;
/// assert_eq!(decider.decide(&[0.99, 0.5, 0.01, 0.02, 0.4])?.to_string(), "1 ? 0 0 ?");
/// # Ok::<(), demur_decide::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tuner {
    settings: Settings,
    targets: Vec<Target>,
    partition: Option<Partition>,
}

impl Tuner {
    /// A tuner with no targets yet, and a confidence of 0.95.
    pub fn new(loss: Loss, penalty: PenaltyKind) -> Self {
        Self { settings: Settings::new(loss, penalty), targets: Vec::new(), partition: None }
    }

    /// Adds a target. All of them must hold together.
    ///
    /// With [`Target::MinPrecision`] or [`Target::MinRecall`] under plain Hamming loss, the ratio of
    /// false-positive to false-negative cost is searched too, or with a partition the [thresholds](crate::Thresholds).
    #[must_use]
    pub fn target(mut self, target: Target) -> Self {
        self.targets.push(target);
        self
    }

    /// Sets the probability, over the draw of the held-out rows, with which the guarantee holds.
    #[must_use]
    pub fn confidence(mut self, confidence: f64) -> Self {
        self.settings.confidence = confidence;
        self
    }

    /// Charges this for opening a row, on top of the penalty whose cost is chosen.
    #[must_use]
    pub fn open_cost(mut self, open_cost: Cost) -> Self {
        self.settings.open_cost = open_cost;
        self
    }

    /// Sends each row of probabilities through this model first, such as a calibrator. A guarantee needs a model
    /// that was fitted on other rows, or on a [partition](Self::partition)'s learning rows, and holds for decisions
    /// that go through the same one.
    #[must_use]
    pub fn through(mut self, model: Arc<dyn JointModel>) -> Self {
        self.settings.model = Some(model);
        self
    }

    /// Learns what to test from one part of the rows, and tests it on the other. That certifies far more where labels
    /// are rare, and is the only way to respect groups.
    ///
    /// Targets on rows or on single labels, and the two limits below, bring a partition of their own if none is given.
    #[must_use]
    pub fn partition(self, partition: Partition) -> Self {
        Self { partition: Some(partition), ..self }
    }

    /// Applies at most this many labels in a row, and sends the others to review. Without it, a precision target on a
    /// partition chooses the number.
    #[must_use]
    pub fn max_applied(mut self, labels: usize) -> Self {
        self.settings.max_applied = Some(labels);
        self
    }

    /// States that no row, now or later, has more relevant labels than this. Recall then needs far fewer rows.
    #[must_use]
    pub fn max_true_labels(mut self, labels: usize) -> Self {
        self.settings.max_true_labels = Some(labels);
        self
    }

    /// Checks the settings, as [`Self::tune`] does first.
    pub fn check(&self) -> Result<(), Error> {
        self.settings.check()?;
        if self.targets.is_empty() {
            return Err(Error::Invalid("a cost cannot be chosen without a target".into()));
        }
        self.targets.iter().try_for_each(|target| target.check())
    }

    /// Chooses the cost. Both matrices are rows × labels, and `None` is a missing truth, which is not counted.
    pub fn tune(
        &self,
        probabilities: ArrayView2<'_, f64>,
        truth: ArrayView2<'_, Option<bool>>,
    ) -> Result<Tuning, Error> {
        self.tune_observed(probabilities, truth, &Silent)
    }

    /// [`Self::tune`], with an observer that can cancel.
    pub fn tune_observed(
        &self,
        probabilities: ArrayView2<'_, f64>,
        truth: ArrayView2<'_, Option<bool>>,
        observer: &dyn Observer,
    ) -> Result<Tuning, Error> {
        self.check()?;
        let Settings { loss, penalty, open_cost, model, max_applied, max_true_labels, .. } = &self.settings;
        let held_out =
            HeldOut::new(loss, *penalty, *open_cost, model.clone(), probabilities, truth, observer)?;
        let needs_partition = max_applied.or(*max_true_labels).is_some()
            || self.targets.iter().any(|target| target.needs_partition());
        let own = (needs_partition && self.partition.is_none()).then(|| Partition::of_rows(truth));
        let Some(partition) = self.partition.as_ref().or(own.as_ref()) else {
            let tuning = certify::tune(&self.settings, &held_out, &self.targets)?;
            return self.explained(tuning, |targets| certify::is_met(&self.settings, &held_out, targets));
        };
        let problem = learned::Problem::new(&self.settings, &held_out, partition, &self.targets)?;
        self.explained(problem.tune(&self.targets)?, |targets| problem.is_met(targets))
    }

    /// Adds which targets stand in the way, by trying each kind alone.
    fn explained(
        &self,
        mut tuning: Tuning,
        is_met: impl Fn(&[Target]) -> Result<bool, Error>,
    ) -> Result<Tuning, Error> {
        let (budgets, guarantees): (Vec<Target>, Vec<Target>) =
            self.targets.iter().partition(|target| target.is_budget());
        tuning.broken_budgets =
            budgets.iter().copied().filter(|budget| !budget.is_met_at(&tuning.point)).collect();
        if tuning.verdict.is_met() {
            return Ok(tuning);
        }
        let mut kinds = Vec::new();
        for target in &guarantees {
            if !kinds.contains(&discriminant(target)) {
                kinds.push(discriminant(target));
            }
        }
        for &kind in &kinds {
            let alone: Vec<Target> =
                guarantees.iter().copied().filter(|target| discriminant(target) == kind).collect();
            // What cannot be certified at all is blocked by itself, and not by a budget.
            let within = if tuning.verdict == Verdict::OverBudget { &budgets[..] } else { &[] };
            if kinds.len() == 1 || !is_met(&[&alone[..], within].concat())? {
                tuning.blocking.extend(alone);
            }
        }
        Ok(tuning)
    }
}
