//! Links whose log-odds are a weighted sum of RBF kernels at training rows.

use demur_core::{Matrix, sigmoid};
use serde::{Deserialize, Serialize};

use crate::plan::Plan;
use crate::problem::Problem;
use crate::row::Row;
use crate::simd::{dot, exp, sum_pairs, vectorised};
use crate::values::are_valid;

/// intercept + Σ coefficient · exp(−gamma · squared distance to the row)
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Expansion {
    pub(crate) gamma: f64,
    pub(crate) intercept: f64,
    /// One for each row.
    pub(crate) coefficients: Vec<f32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RbfModels {
    /// What was subtracted from each feature of `rows`.
    centres: Vec<f64>,
    /// The training rows that are a support vector of some link.
    rows: Vec<Row>,
    /// For each label, its value in those rows. Empty for binary relevance.
    label_inputs: Vec<Vec<f32>>,
    /// One for each link.
    expansions: Vec<Expansion>,
}

impl RbfModels {
    pub(crate) fn gather(problem: &Problem<'_>, rows: Vec<Row>, mut expansions: Vec<Expansion>) -> Self {
        let supports = |row: usize| expansions.iter().any(|expansion| expansion.coefficients[row] != 0.0);
        let (kept, rows): (Vec<usize>, Vec<Row>) =
            rows.into_iter().enumerate().filter(|&(row, _)| supports(row)).unzip();
        for expansion in &mut expansions {
            let coefficients = &mut expansion.coefficients;
            kept.iter().enumerate().for_each(|(at, &row)| coefficients[at] = coefficients[row]);
            coefficients.truncate(kept.len());
            coefficients.shrink_to_fit();
        }
        let label_inputs = (0..problem.plan.label_inputs())
            .map(|label| kept.iter().map(|&row| problem.input(label, row) as f32).collect())
            .collect();
        Self { centres: problem.centres.clone(), rows, label_inputs, expansions }
    }

    pub(super) fn is_valid_for(&self, plan: &Plan) -> bool {
        let valid_row = |row: &Row| match row {
            Row::Dense(values) => are_valid(values, plan.features),
            Row::Sparse(pairs) => {
                pairs.iter().all(|&(column, x)| (column as usize) < plan.features && are_valid(&[x], 1))
            }
        };
        let one_a_row = |values: &[f32], limit: f32| {
            values.len() == self.rows.len() && values.iter().all(|value| value.abs() <= limit)
        };
        let valid_expansion = |Expansion { gamma, intercept, coefficients }: &Expansion| {
            gamma.is_normal() && *gamma > 0.0 && intercept.is_finite() && one_a_row(coefficients, 1e28)
        };
        are_valid(&self.centres, plan.features)
            && self.rows.iter().all(valid_row)
            && self.label_inputs.len() == plan.label_inputs()
            && self.label_inputs.iter().all(|inputs| one_a_row(inputs, 1.0))
            && self.expansions.len() == plan.links.len()
            && self.expansions.iter().all(valid_expansion)
    }

    pub(super) fn predict(&self, plan: &Plan, features: &Matrix, first: usize, outputs: &mut [f64]) {
        // Distances are kept times one link's γ, which brings them within the range of single precision.
        let unit = self.expansions.first().map_or(1.0, |expansion| expansion.gamma);
        let [mut distances, mut disagreements, mut kernel] = [(); 3].map(|()| vec![0.0; self.rows.len()]);
        let mut query = vec![0.0; plan.features];
        let mut measured = None;
        plan.walk(outputs, |row, step| {
            if measured.replace(row) != Some(row) {
                query.iter_mut().zip(&self.centres).for_each(|(x, centre)| *x = -centre);
                features.for_each_stored(first + row, |column, x| query[column] += x);
                let squared_norm = dot(&query, &query);
                for (distance, row) in distances.iter_mut().zip(&self.rows) {
                    *distance = to_finite_f32(unit * row.squared_distance(&query, squared_norm));
                }
            }
            match step.previous {
                None => disagreements.fill(0.0),
                Some(label) => {
                    disagree(&mut disagreements, &self.label_inputs[label], step.inputs[label] as f32)
                }
            }
            let Expansion { gamma, intercept, coefficients } = &self.expansions[step.index];
            let rates = [to_finite_f32(gamma / unit), to_finite_f32(*gamma)];
            sigmoid(
                intercept + f64::from(expand(coefficients, rates, &distances, &disagreements, &mut kernel)),
            )
        });
    }
}

/// A number that is not negative in single precision, kept finite so that its product with 0 is 0.
pub(crate) fn to_finite_f32(value: f64) -> f32 {
    (value as f32).min(f32::MAX)
}

vectorised! {
    fn disagree(disagreements: &mut [f32], inputs: &[f32], own: f32) {
        disagreements.iter_mut().zip(inputs).for_each(|(sum, input)| *sum += (input - own) * (input - own));
    }

    fn expand(coefficients: &[f32], rates: [f32; 2], distances: &[f32], disagreements: &[f32], kernel: &mut [f32]) -> f32 {
        for ((kernel, distance), disagreement) in kernel.iter_mut().zip(distances).zip(disagreements) {
            *kernel = exp(-(rates[0] * distance + rates[1] * disagreement));
        }
        sum_pairs(coefficients, kernel, |coefficient, kernel| coefficient * kernel)
    }
}
