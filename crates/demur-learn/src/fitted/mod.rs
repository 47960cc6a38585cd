//! Fitted classifiers. Their serialised form is part of the model file, so it must not change.

mod linear;
mod rbf;

use demur_core::Matrix;
pub(crate) use linear::{Hyperplane, LinearModels};
use ndarray::Array2;
pub(crate) use rbf::{Expansion, RbfModels, single};
use serde::{Deserialize, Deserializer, Serialize};

use crate::plan::Plan;
use crate::{ClassifierParams, Error};

/// A fitted multi-label classifier.
///
/// It can be serialised with serde in any format. Deserialising checks it, so a damaged file gives an error.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Classifier(Parts);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Parts {
    plan: Plan,
    models: Models,
    unconverged: Vec<usize>,
}

/// A binary model for each link of a plan. Each gives the log-odds of its label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Models {
    Linear(LinearModels),
    Rbf(RbfModels),
}

impl Classifier {
    /// The default parameters: binary relevance on logistic regression.
    pub fn params() -> ClassifierParams {
        ClassifierParams::default()
    }

    pub(crate) fn new(plan: Plan, models: Models, unconverged: Vec<usize>) -> Self {
        Self(Parts { plan, models, unconverged })
    }

    /// The number of features that it takes.
    pub fn features(&self) -> usize {
        self.0.plan.features
    }

    /// The number of labels that it predicts.
    pub fn labels(&self) -> usize {
        self.0.plan.labels()
    }

    /// Each chain's labels, from first to last. Under binary relevance each label is a chain of its own. A label
    /// that had one class in training is in none.
    pub fn chain_orders(&self) -> Vec<Vec<usize>> {
        self.0.plan.orders()
    }

    /// The indices, rising, of the labels for which some fit stopped short of its tolerance.
    pub fn unconverged(&self) -> &[usize] {
        &self.0.unconverged
    }

    /// The probability that each label is relevant: rows × labels, in the order of the training labels.
    ///
    /// A row gives the same bits whatever rows come with it, and whether it is dense or sparse.
    pub fn predict_probabilities(&self, features: &Matrix) -> Result<Array2<f64>, Error> {
        let plan = &self.0.plan;
        plan.predict(features, |first, outputs| match &self.0.models {
            Models::Linear(models) => models.predict(plan, features, first, outputs),
            Models::Rbf(models) => models.predict(plan, features, first, outputs),
        })
    }
}

impl<'de> Deserialize<'de> for Classifier {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parts = Parts::deserialize(deserializer)?;
        let sound = parts.plan.is_sound()
            && parts.unconverged.iter().all(|&label| label < parts.plan.labels())
            && match &parts.models {
                Models::Linear(models) => models.suit(&parts.plan),
                Models::Rbf(models) => models.suit(&parts.plan),
            };
        if !sound {
            return Err(serde::de::Error::custom("the classifier is damaged: its parts do not fit together"));
        }
        Ok(Self(parts))
    }
}
