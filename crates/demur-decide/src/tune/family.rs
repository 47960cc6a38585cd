//! The candidates: families of rules that differ only in their cost.

use super::decimals::significant;
use super::held_out::{HeldOut, Tuner};
use crate::loss::LabelErrorCosts;
use crate::{Cost, Error, Loss, PenaltyKind, Safeguards};

/// The ratios of neighbouring costs. They are coarse where nearly every row is opened, or nearly none.
const COARSE_STEP: f64 = 1.25;
const FINE_STEP: f64 = 1.02;
const TIMID_STEP: f64 = 1.004;

/// The tuner's loss and penalty, at each of some costs.
#[derive(Clone, Debug)]
pub(super) struct Family {
    /// What every label's mistakes cost. They are other than 1 only under plain Hamming loss.
    pub(super) errors: LabelErrorCosts,
    /// Opening a row costs as much as asking for this many labels.
    pub(super) row_effort: f64,
    pub(super) safeguards: Safeguards,
    /// From low to high.
    pub(super) costs: Vec<f64>,
}

impl Family {
    /// With no safeguards, and costs in even logarithmic steps from full review to none.
    pub(super) fn new(held_out: &HeldOut<'_>, errors: LabelErrorCosts, row_effort: f64) -> Self {
        let Tuner { loss, penalty, .. } = held_out.tuner;
        let (low, high) = loss.useful_costs(*penalty, held_out.labels).into_inner();
        // No label's risk exceeds this cost.
        let top = match penalty {
            _ if errors != LabelErrorCosts::UNIT => 1.0,
            _ if loss.is_hamming() => high.max(1e-12),
            PenaltyKind::Par => 2.0,
            _ => 1.0,
        };
        let (mut cost, mut costs) = (low.max(1e-15) / (20.0 * (1.0 + row_effort)), Vec::new());
        while cost < top {
            costs.push(significant(cost, 3));
            let opening_cost = cost * (1.0 + row_effort);
            cost *= match (0.75 * high..high).contains(&cost) {
                // All that a timid model has to say lies just below the top.
                true if row_effort == 0.0 && !held_out.is_calibrated() => TIMID_STEP,
                _ if (10.0 * low..8.0 * top).contains(&opening_cost) => FINE_STEP,
                _ => COARSE_STEP,
            };
        }
        costs.retain(|&cost| cost < top);
        costs.push(top);
        Self { errors, row_effort, safeguards: Safeguards::default(), costs }
    }

    pub(super) fn with_costs(&self, costs: Vec<f64>) -> Self {
        Self { costs, safeguards: self.safeguards.clone(), ..*self }
    }

    pub(super) fn loss(&self, tuner: &Tuner, labels: usize) -> Result<Loss, Error> {
        if self.errors == LabelErrorCosts::UNIT {
            return Ok(tuner.loss.clone());
        }
        let LabelErrorCosts { false_positive, false_negative, allowed_error } = self.errors;
        Loss::HAMMING
            .with_error_costs(&vec![false_positive; labels], &vec![false_negative; labels])?
            .with_allowed_error(allowed_error, labels)
    }

    pub(super) fn open_cost(&self, tuner: &Tuner, cost: f64) -> Result<Cost, Error> {
        if self.row_effort == 0.0 {
            return Ok(tuner.open_cost);
        }
        // Without its rounding error, the product reads well in a policy.
        Cost::new(significant(cost * self.row_effort, 15))
    }
}
