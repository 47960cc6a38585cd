//! Choosing a cost from held-out rows: by a review budget, or with a guarantee on new data.
//!
//! A [`Target`] says what a case and a failure are. A walk along the costs turns the rows into evidence for it, which
//! is tested by betting or exactly. An order of testing chooses the candidates, and shares the allowed risk among them.

mod betting;
mod decimals;
mod evidence;
mod grid;
mod held_out;
mod orders;
mod partition;
mod point;
mod row;
mod target;
mod tuning;
mod verdict;
mod walk;

use demur_core::{Observer, Silent};
use ndarray::ArrayView2;

use self::held_out::HeldOut;
pub use self::held_out::Tuner;
pub use self::partition::Partition;
pub use self::point::OperatingPoint;
pub use self::target::{Metric, Target};
pub use self::tuning::{Guarantee, Tuning, Verdict};
use crate::{Cost, Error, Loss, PenaltyKind};

impl Tuner {
    /// A tuner with no targets yet, and a confidence of 0.95.
    pub fn new(loss: Loss, penalty: PenaltyKind) -> Self {
        Self {
            loss,
            penalty,
            targets: Vec::new(),
            confidence: 0.95,
            open_cost: Cost::ZERO,
            calibrator: None,
            partition: None,
            max_applied: None,
            max_true_labels: None,
            unscored: Vec::new(),
        }
    }

    /// Adds a target.
    ///
    /// With [`Target::MinPrecision`] or [`Target::MinRecall`] under plain Hamming loss, the ratio of
    /// false-positive to false-negative cost is searched too, or with a partition the [thresholds](crate::Thresholds).
    #[must_use]
    pub fn target(mut self, target: Target) -> Self {
        self.targets.push(target);
        self
    }

    /// Checks the settings, as tuning does first.
    pub fn check(&self) -> Result<(), Error> {
        if self.loss.is_rank() {
            let fix =
                "the targets count wrong labels, so choose a loss that predicts labels, such as hamming";
            return Err(Error::unsupported("tuning", &self.loss, fix));
        }
        if !(self.confidence > 0.0 && self.confidence < 1.0) {
            return Err(Error::setting(
                "the confidence",
                self.confidence,
                "above 0 and below 1, such as 0.95",
            ));
        }
        for (what, limit) in
            [("the most applied labels", self.max_applied), ("the most true labels", self.max_true_labels)]
        {
            if limit == Some(0) {
                return Err(Error::setting(what, 0, "1 or more"));
            }
        }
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
        self.run(probabilities, truth, &Silent)
    }

    /// [`Self::tune`], with an observer that can cancel.
    pub fn run(
        &self,
        probabilities: ArrayView2<'_, f64>,
        truth: ArrayView2<'_, Option<bool>>,
        observer: &dyn Observer,
    ) -> Result<Tuning, Error> {
        self.check()?;
        verdict::reach(&HeldOut::new(self, probabilities, truth, observer)?)
    }
}
