//! Choosing a cost from held-out rows: by a review budget, or with a guarantee on new data.

mod betting;
mod certify;
mod grid;
mod held_out;
mod target;

use std::sync::Arc;

use ndarray::ArrayView2;
use serde::Serialize;

use self::certify::Search;
use self::grid::Grid;
use self::held_out::HeldOut;
pub use self::target::Target;
use crate::{Cost, Counts, Error, JointModel, Loss, Penalty, PenaltyKind};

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
    loss: Loss,
    penalty: PenaltyKind,
    targets: Vec<Target>,
    confidence: f64,
    open_cost: Cost,
    model: Option<Arc<dyn JointModel>>,
}

/// A cost, and what it does on the held-out rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OperatingPoint {
    /// The constant in the penalty's own formula.
    pub cost: f64,
    /// What a false positive costs, where the ratio of error costs was searched; else 1.
    pub false_positive_cost: f64,
    /// What a false negative costs, where the ratio of error costs was searched; else 1.
    pub false_negative_cost: f64,
    /// The share of labels left for review.
    pub abstention: f64,
    /// The share of rows with any abstention.
    pub rows_with_abstention: f64,
    /// The source of label error, precision and missed positives.
    pub counts: Counts,
}

/// What came of tuning.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuning {
    /// Whether the targets are met. It says what `point` is.
    pub verdict: Verdict,
    /// The chosen cost, or else the nearest thing to one.
    pub point: OperatingPoint,
    /// The loss at `point`, with its error costs.
    pub loss: Loss,
    /// The penalty at `point`, with any open cost.
    pub penalty: Penalty,
    /// The costs on the grid, from low to high, at the error costs of `point`.
    pub curve: Vec<OperatingPoint>,
    /// The point on the grid that decides the most while it meets the targets on these very rows. It has no
    /// guarantee, and shows what the guarantee costs.
    pub hindsight: Option<OperatingPoint>,
}

/// Whether a [`Tuning`] meets its targets.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Verdict {
    /// The guarantee holds, and any budget is kept on the held-out rows.
    Certified,
    /// Only budgets were given. They are kept on the held-out rows.
    WithinBudget,
    /// The guarantee holds at the point, but every certified cost needs more review than a budget allows.
    OverBudget,
    /// No cost could be certified.
    #[non_exhaustive]
    Uncertified {
        /// Looser targets that these rows do certify, at the point. If it is empty, the point is the complete
        /// prediction.
        instead: Vec<Target>,
        /// Roughly how many rows would certify the targets. `None` if more rows are unlikely to help.
        rows_needed: Option<u64>,
    },
}

impl Verdict {
    /// Whether every target is met, so that the cost is fit for use.
    pub fn is_met(&self) -> bool {
        matches!(self, Self::Certified | Self::WithinBudget)
    }
}

impl Tuner {
    /// A tuner with no targets yet, and a confidence of 0.95.
    pub fn new(loss: Loss, penalty: PenaltyKind) -> Self {
        Self { loss, penalty, targets: Vec::new(), confidence: 0.95, open_cost: Cost::ZERO, model: None }
    }

    /// Adds a target. All of them must hold together.
    ///
    /// With [`Target::MinPrecision`] or [`Target::MinRecall`] under plain Hamming loss, the ratio of
    /// false-positive to false-negative cost is searched too.
    #[must_use]
    pub fn target(mut self, target: Target) -> Self {
        self.targets.push(target);
        self
    }

    /// Sets the probability, over the draw of the held-out rows, with which the guarantee holds.
    #[must_use]
    pub fn confidence(self, confidence: f64) -> Self {
        Self { confidence, ..self }
    }

    /// Holds this charge for opening a row fixed while the penalty's own cost is chosen.
    #[must_use]
    pub fn open_cost(self, open_cost: Cost) -> Self {
        Self { open_cost, ..self }
    }

    /// Sends each row of probabilities through this model first, such as a calibrator. A guarantee needs a model
    /// that was fitted on other rows, and holds for decisions that go through the same one.
    #[must_use]
    pub fn through(self, model: Arc<dyn JointModel>) -> Self {
        Self { model: Some(model), ..self }
    }

    /// Checks the settings, as [`Self::tune`] does first.
    pub fn check(&self) -> Result<(), Error> {
        if self.loss.is_rank() {
            let fix =
                "the targets count wrong labels, so choose a loss that predicts labels, such as hamming";
            return Err(Error::Unsupported { what: "tuning", loss: self.loss.to_string(), mend: fix });
        }
        if !(self.confidence > 0.0 && self.confidence < 1.0) {
            return Err(Error::setting(
                "the confidence",
                self.confidence,
                "above 0 and below 1, such as 0.95",
            ));
        }
        if self.targets.is_empty() {
            return Err(Error::NothingToTune("a target"));
        }
        self.targets.iter().try_for_each(|target| target.check())
    }

    /// Chooses the cost. Both matrices are rows × labels, and `None` is a missing truth, which is not counted.
    pub fn tune(
        &self,
        probabilities: ArrayView2<'_, f64>,
        truth: ArrayView2<'_, Option<bool>>,
    ) -> Result<Tuning, Error> {
        self.check()?;
        let held_out =
            HeldOut::new(&self.loss, self.penalty, self.open_cost, self.model.clone(), probabilities, truth)?;
        let (budgets, guarantees): (Vec<Target>, Vec<Target>) =
            self.targets.iter().partition(|target| target.is_budget());
        let grids = Grid::all(&self.loss, self.penalty, probabilities.ncols(), &guarantees)?;
        let search = Search::run(&held_out, &grids, &guarantees, self.confidence)?;

        let (verdict, point) = if guarantees.is_empty() {
            (Verdict::WithinBudget, held_out.lowest_cost_within(&grids[0], &budgets)?)
        } else if let Some(point) = search.best_certified(&budgets) {
            (Verdict::Certified, point)
        } else if let Some(point) = search.best_certified(&[]) {
            (Verdict::OverBudget, point)
        } else {
            let (instead, point) = certify::loosen(&held_out, &grids, &guarantees, self.confidence)?
                .unwrap_or_else(|| (Vec::new(), search.complete()));
            (Verdict::Uncertified { instead, rows_needed: search.rows_needed }, point)
        };
        let grid = grids.iter().find(|grid| grid.holds(&point)).unwrap_or(&grids[0]);
        Ok(Tuning {
            verdict,
            point,
            loss: grid.loss.clone(),
            penalty: self.penalty.with_cost(Cost::new(point.cost)?).with_open_cost(self.open_cost),
            curve: search.points().filter(|point| grid.holds(point)).collect(),
            hindsight: search.best_in_hindsight(&self.targets),
        })
    }
}
