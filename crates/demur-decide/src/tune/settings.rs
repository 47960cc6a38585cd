//! All that a tuner is told, but for its targets and its rows.

use std::sync::Arc;

use crate::{Cost, Error, JointModel, Loss, Penalty, PenaltyKind};

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub(super) loss: Loss,
    pub(super) penalty: PenaltyKind,
    pub(super) open_cost: Cost,
    pub(super) confidence: f64,
    pub(super) model: Option<Arc<dyn JointModel>>,
    pub(super) max_applied: Option<usize>,
    pub(super) max_true_labels: Option<usize>,
}

impl Settings {
    pub(super) fn new(loss: Loss, penalty: PenaltyKind) -> Self {
        Self {
            loss,
            penalty,
            open_cost: Cost::ZERO,
            confidence: 0.95,
            model: None,
            max_applied: None,
            max_true_labels: None,
        }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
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
        Ok(())
    }

    pub(super) fn penalty_at(&self, cost: f64) -> Result<Penalty, Error> {
        Ok(self.penalty.with_cost(Cost::new(cost)?).with_open_cost(self.open_cost))
    }
}
