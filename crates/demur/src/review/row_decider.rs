//! What decides rows under a policy.

use demur_decide::calibrate::Calibrator;
use demur_decide::{Decider, Loss, Penalty, Predictions, Safeguards};
use ndarray::{ArrayView2, CowArray, Ix2};

use crate::review::Error;

#[derive(Clone, Debug)]
pub(crate) struct RowDecider {
    pub(crate) decider: Decider,
    calibrator: Option<Calibrator>,
}

impl RowDecider {
    pub(crate) fn new(
        loss: &Loss,
        penalty: &Penalty,
        labels: usize,
        calibrator: Option<Calibrator>,
        safeguards: Safeguards,
    ) -> Result<Self, Error> {
        let decider = match &calibrator {
            Some(calibrator) => calibrator.decider(loss, penalty)?,
            None => Decider::new(loss, penalty, labels)?,
        };
        Ok(Self { decider: decider.with_safeguards(safeguards)?, calibrator })
    }

    /// Takes the model's own probabilities, from which a joint calibrator makes more than their marginals.
    pub(crate) fn decide_rows(&self, probabilities: ArrayView2<'_, f64>) -> Result<Predictions, Error> {
        Ok(self.decider.decide_rows(probabilities)?)
    }

    /// The probabilities that the decisions rest on, which are those to show a reviewer.
    pub(crate) fn calibrated<'a>(
        &self,
        probabilities: ArrayView2<'a, f64>,
    ) -> Result<CowArray<'a, f64, Ix2>, Error> {
        match &self.calibrator {
            Some(calibrator) => Ok(calibrator.marginals(probabilities)?.into()),
            None => Ok(probabilities.into()),
        }
    }
}
