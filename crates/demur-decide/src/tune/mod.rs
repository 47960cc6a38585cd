//! Choosing a policy from held-out rows: by a review budget, or with a guarantee on new data.
//!
//! A [`Target`] says what a case and a failure are. A walk along the candidates turns the rows into evidence for it,
//! which is tested by betting or exactly. An order of testing chooses the candidates, and shares the allowed risk among
//! them.

mod betting;
mod decimals;
mod evidence;
mod family;
mod forecast;
mod gaps;
mod held_out;
mod orders;
mod partition;
mod point;
mod profiled_row;
mod sorted_row;
mod target;
mod tuning;
mod verdict;
mod walk;

use demur_core::{LabelMatrix, Observer, Silent};

use self::held_out::HeldOut;
pub use self::held_out::Tuner;
pub use self::partition::Partition;
pub use self::point::OperatingPoint;
pub use self::target::{Metric, Target};
pub use self::tuning::{Guarantee, Offer, Tuning, Verdict};
use crate::{Cost, Error, Loss, PenaltyKind};

impl Tuner {
    /// A tuner with no targets yet, no row effort, and a confidence of 0.95.
    pub fn new(loss: Loss, penalty: PenaltyKind) -> Self {
        Self {
            loss,
            penalty,
            targets: Vec::new(),
            confidence: 0.95,
            open_cost: Cost::ZERO,
            row_effort: Some(Cost::ZERO),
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
    /// false-positive to false-negative cost is searched too.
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
            let expected = "above 0 and below 1, such as 0.95";
            return Err(Error::setting("the confidence", self.confidence, expected));
        }
        if self.max_applied == Some(0) || self.max_true_labels == Some(0) {
            return Err(Error::setting("a limit on a row's applied or true labels", 0, "1 or more"));
        }
        let charges_rows = self.penalty == PenaltyKind::Row || self.open_cost != Cost::ZERO;
        if let Some(effort) = self.row_effort.filter(|effort| charges_rows && effort.resolve(1) > 0.0) {
            let expected =
                "left out beside an open cost or the penalty row, which charge for opening a row already";
            return Err(Error::setting("the row effort", effort, expected));
        }
        if self.targets.is_empty() {
            return Err(Error::Invalid("a policy cannot be chosen without a target".into()));
        }
        self.targets.iter().try_for_each(|target| target.check())
    }

    /// Chooses the policy. Both matrices are rows × labels, and `None` is a missing truth, which is not counted and
    /// may leave its [whole row](Self::incomplete_rows) out.
    pub fn tune<'p, 't>(
        &self,
        probabilities: impl Into<LabelMatrix<'p, f64>>,
        truth: impl Into<LabelMatrix<'t, Option<bool>>>,
    ) -> Result<Tuning, Error> {
        self.run(probabilities, truth, &Silent)
    }

    /// [`Self::tune`], with an observer that can cancel.
    pub fn run<'p, 't>(
        &self,
        probabilities: impl Into<LabelMatrix<'p, f64>>,
        truth: impl Into<LabelMatrix<'t, Option<bool>>>,
        observer: &dyn Observer,
    ) -> Result<Tuning, Error> {
        self.check()?;
        let (probabilities, truth) = (probabilities.into(), truth.into());
        verdict::reach(&HeldOut::new(self, probabilities.view(), truth.view(), observer)?)
    }

    /// Whether the loss and the penalty are Hamming and SEP, with the same costs for every label.
    fn is_plain(&self) -> bool {
        self.loss == Loss::HAMMING && self.penalty == PenaltyKind::Sep
    }

    /// The row effort, followed by any others that may keep to the budgets where it does not.
    fn row_efforts(&self, labels: usize) -> Vec<f64> {
        if let Some(effort) = self.row_effort {
            return vec![effort.resolve(labels)];
        }
        let has = |metric| self.targets.iter().any(|target| target.metric() == metric);
        let times_k: &[f64] = match (has(Metric::LabelsToReview), has(Metric::RowsToReview)) {
            _ if self.penalty != PenaltyKind::Sep || self.open_cost != Cost::ZERO => &[0.0],
            (false, false) => &[1.0],
            (false, true) => &[1.0, 16.0],
            (true, false) => &[0.0],
            (true, true) => &[0.0, 0.0625, 0.25, 1.0],
        };
        times_k.iter().map(|factor| factor * labels as f64).collect()
    }
}
