//! How a policy applies to a model that may have a calibrator of its own.

use demur_core::{Features, Observer, Warning, WarningKind};
use ndarray::Array2;

use crate::Error;
use crate::model::Model;
use crate::policy::{Calibration, Policy};

/// A policy, and which of the model's probabilities it is to be given.
pub(crate) struct ModelPolicy<'a> {
    model: &'a Model,
    pub(crate) policy: Policy,
    /// Whether the policy has taken over the model's calibrator.
    takes_uncalibrated: bool,
}

impl<'a> ModelPolicy<'a> {
    /// A joint or count calibrator knows more than the probabilities that it gives, so it takes part in deciding.
    ///
    /// But a policy that was tuned, or has a calibration, was made from those probabilities alone. Its cost and its
    /// guarantee hold only for decisions that are made from them.
    pub(crate) fn new(model: &'a Model, policy: &Policy, observer: &dyn Observer) -> Result<Self, Error> {
        let mut policy = policy.clone();
        let joint = model.calibrator().filter(|calibrator| calibrator.method().couples_labels());
        let Some(joint) = joint.filter(|_| !policy.loss.is_hamming() && policy.calibration.is_none()) else {
            return Ok(Self { model, policy, takes_uncalibrated: false });
        };
        if policy.labels.is_some() {
            let message = "the policy was tuned on this model's probabilities, so it decides from those alone, and \
                           not from what its calibrator knows of labels that go together";
            observer.warn([&Warning::new(WarningKind::Calibration, message)]);
            return Ok(Self { model, policy, takes_uncalibrated: false });
        }
        policy.calibration = Some(Calibration::new(model.labels().to_vec(), joint.clone())?);
        Ok(Self { model, policy, takes_uncalibrated: true })
    }

    /// What the policy decides from.
    pub(crate) fn probabilities(&self, features: &Features) -> Result<Array2<f64>, Error> {
        if self.takes_uncalibrated {
            self.model.uncalibrated(features)
        } else {
            self.model.probabilities(features)
        }
    }
}
