//! Fitted classifiers. Their serialised form is part of the model file, so it must not change.

mod joint;
mod linear;
mod rbf;

use demur_core::{LabelSets, Matrix};
use joint::RowJoint;
pub(crate) use linear::Hyperplane;
use linear::LinearModels;
use ndarray::Array2;
use rayon::prelude::*;
pub(crate) use rbf::{Expansion, RbfModels, to_finite_f32};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Error;
use crate::plan::Plan;
use crate::problem::Problem;
use crate::values::check_values;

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
    /// The columns that have weights, unless all have.
    fn columns(&self) -> Option<&[u32]> {
        if let Self::Narrow { columns, .. } = self { Some(columns) } else { None }
    }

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
        let Plan { chains, links, .. } = &self.0.plan;
        chains.iter().map(|chain| chain.iter().map(|&index| links[index].label).collect()).collect()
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
            Models::Linear(models) | Models::Narrow { models, .. } => {
                models.predict(plan, features, self.0.models.columns(), first, outputs);
            }
            Models::Rbf(models) => models.predict(plan, features, first, outputs),
        })
    }

    /// Takes one chain of linear links as a probabilistic classifier chain, and gives each label's probability under
    /// it, rows × labels, and each row's label sets.
    ///
    /// Up to 10 labels, these are all sets with their exact weights. Beyond, they are 1,024 samples that the row seeds.
    pub fn predict_sets(&self, features: &Matrix) -> Result<(Array2<f64>, LabelSets), Error> {
        let (plan, refuse) = (&self.0.plan, |error: demur_core::Error| Error::Data(error.to_string()));
        let (Some(links), Models::Linear(models) | Models::Narrow { models, .. }) =
            (plan.chained_links(), &self.0.models)
        else {
            return Err(Error::Data("only one chain of linear links gives label sets".into()));
        };
        Error::check_width(plan.features, features.columns())?;
        check_values(features)?;
        let columns = self.0.models.columns();
        let mut sets = LabelSets::new(plan.labels()).map_err(refuse)?;
        let of_row = |row: usize| {
            let joint = RowJoint::new(plan, &links, models, &models.scores(features, columns, row..row + 1));
            let mut own = sets.clone();
            own.push_row(joint.sets).map_err(refuse)?;
            Ok((joint.marginals, own))
        };
        let rows: Vec<_> = (0..features.rows()).into_par_iter().map(of_row).collect::<Result<_, Error>>()?;
        let marginals = Array2::from_shape_fn((rows.len(), plan.labels()), |(row, label)| rows[row].0[label]);
        rows.into_iter().for_each(|(_, own)| sets.append(own));
        Ok((marginals, sets))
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
