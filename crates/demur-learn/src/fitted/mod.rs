//! Fitted classifiers. Their serialised form is part of the model file, so it must not change.

mod linear;
mod rbf;

use demur_core::Matrix;
pub(crate) use linear::Hyperplane;
use linear::LinearModels;
use ndarray::Array2;
pub(crate) use rbf::{Expansion, RbfModels, to_finite_f32};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Error;
use crate::plan::Plan;
use crate::problem::Problem;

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
    /// Linear models with weights only for these columns, which rise. All other features have the weight 0.
    Narrow {
        columns: Vec<u32>,
        models: LinearModels,
    },
}

/// Up to this many zeros are kept for the columns that do not occur, since prediction is faster where it need not
/// search for a column.
pub(crate) const MAX_PADDING: usize = 1 << 20;

impl Models {
    pub(crate) fn linear(problem: &Problem<'_>, hyperplanes: &[Hyperplane]) -> Self {
        let empty = problem.plan.features - problem.width();
        match &problem.columns {
            Some(columns)
                if empty > columns.len() && empty.saturating_mul(hyperplanes.len()) > MAX_PADDING =>
            {
                let models = LinearModels::gather(problem, hyperplanes, columns.len(), None);
                Self::Narrow { columns: columns.clone(), models }
            }
            columns => Self::Linear(LinearModels::gather(
                problem,
                hyperplanes,
                problem.plan.features,
                columns.as_deref(),
            )),
        }
    }
}

impl Classifier {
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
            Models::Linear(models) => models.predict(plan, features, Some, first, outputs),
            Models::Narrow { columns, models } => {
                let place = |column| columns.binary_search(&u32::try_from(column).ok()?).ok();
                models.predict(plan, features, place, first, outputs);
            }
            Models::Rbf(models) => models.predict(plan, features, first, outputs),
        })
    }
}

impl<'de> Deserialize<'de> for Classifier {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let parts = Parts::deserialize(deserializer)?;
        let valid = parts.plan.is_valid()
            && parts.unconverged.iter().all(|&label| label < parts.plan.labels())
            && match &parts.models {
                Models::Linear(models) => models.is_valid_for(&parts.plan, parts.plan.features),
                Models::Narrow { columns, models } => {
                    columns.is_sorted_by(|a, b| a < b)
                        && columns.iter().all(|&column| (column as usize) < parts.plan.features)
                        && models.is_valid_for(&parts.plan, columns.len())
                }
                Models::Rbf(models) => models.is_valid_for(&parts.plan),
            };
        if !valid {
            return Err(serde::de::Error::custom("the classifier is damaged: its parts do not fit together"));
        }
        Ok(Self(parts))
    }
}
