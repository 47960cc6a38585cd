//! How a policy applies to a model that may have a calibrator of its own.

use demur_core::{Features, LabelSets, Observer};
use ndarray::Array2;

use crate::Error;
use crate::model::Model;
use crate::policy::{Calibration, Policy};
use crate::review::takes_dependence;

/// A policy, and which of the model's probabilities it is to be given.
pub(crate) struct ModelPolicy<'a> {
    model: &'a Model,
    pub(crate) policy: Policy,
    /// Whether the policy has taken over the model's calibrator.
    takes_uncalibrated: bool,
    /// Whether it decides from the model's label sets.
    takes_sets: bool,
}

impl<'a> ModelPolicy<'a> {
    /// A joint model, or a calibrator that couples labels, knows more than the probabilities that it gives, so it takes
    /// part in deciding where the policy allows.
    pub(crate) fn new(model: &'a Model, policy: &Policy, observer: &dyn Observer) -> Result<Self, Error> {
        let mut policy = policy.clone();
        let takes_sets = model.options().gives_sets() && takes_dependence(&policy, observer);
        let coupling = model.calibrator().filter(|calibrator| {
            calibrator.method().couples_labels()
                && policy.calibration.is_none()
                && takes_dependence(&policy, observer)
        });
        if let Some(calibrator) = coupling {
            policy.calibration = Some(Calibration::new(model.labels().to_vec(), calibrator.clone())?);
        }
        Ok(Self { model, policy, takes_uncalibrated: coupling.is_some(), takes_sets })
    }

    /// What the policy decides from: probabilities, and any label sets.
    pub(crate) fn estimate(&self, features: &Features) -> Result<(Array2<f64>, Option<LabelSets>), Error> {
        if self.takes_sets {
            self.model.sets(features).map(|(marginals, sets)| (marginals, Some(sets)))
        } else if self.takes_uncalibrated {
            Ok((self.model.uncalibrated(features)?, None))
        } else {
            Ok((self.model.probabilities(features)?, None))
        }
    }
}
