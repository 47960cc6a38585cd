//! Links whose log-odds are linear in their inputs: logistic regression, and the linear SVM after Platt scaling.

use std::array::from_fn;
use std::ops::Range;

use demur_core::Matrix;
use serde::{Deserialize, Serialize};

use crate::plan::{BLOCK, Plan};
use crate::problem::Problem;
use crate::simd::{dot, sigmoid, vectorised};
use crate::values::{are_valid, dense_rows};

/// One link's solution, on centred features.
#[derive(Clone, Debug)]
pub(crate) struct Hyperplane {
    pub(crate) intercept: f64,
    /// For the features, then for the link's earlier labels.
    pub(crate) weights: Vec<f64>,
}

impl Hyperplane {
    /// With its weights multiplied by this.
    pub(crate) fn scaled(mut self, factor: f64) -> Self {
        self.weights.iter_mut().for_each(|weight| *weight *= factor);
        self
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.weights.iter().chain([&self.intercept]).all(|weight| weight.abs() <= 1e30)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LinearModels {
    /// One for each link.
    intercepts: Vec<f64>,
    /// Features × links, row by row.
    feature_weights: Vec<f64>,
    /// For each link, one for each of its earlier labels.
    label_weights: Vec<Vec<f64>>,
}

impl LinearModels {
    /// Holds weights for `width` features, of which the solvers' are those at `columns`, or all.
    pub(super) fn gather(
        problem: &Problem<'_>,
        hyperplanes: &[Hyperplane],
        width: usize,
        columns: Option<&[u32]>,
    ) -> Self {
        let (features, links) = (problem.width(), hyperplanes.len());
        let mut feature_weights = vec![0.0; width * links];
        // A block of features at a time, whose part of the result stays in cache.
        for first in (0..features).step_by(64) {
            for (link, hyperplane) in hyperplanes.iter().enumerate() {
                for feature in first..features.min(first + 64) {
                    let column = columns.map_or(feature, |columns| columns[feature] as usize);
                    feature_weights[column * links + link] = hyperplane.weights[feature];
                }
            }
        }
        let uncentred =
            |hyperplane: &Hyperplane| hyperplane.intercept - dot(&hyperplane.weights, &problem.centres);
        Self {
            intercepts: hyperplanes.iter().map(uncentred).collect(),
            feature_weights,
            label_weights: hyperplanes
                .iter()
                .map(|hyperplane| hyperplane.weights[features..].to_vec())
                .collect(),
        }
    }

    /// Whether these are the plan's links, with weights for `width` features.
    pub(super) fn is_valid_for(&self, plan: &Plan, width: usize) -> bool {
        let links = plan.links.len();
        are_valid(&self.intercepts, links)
            && width.checked_mul(links).is_some_and(|count| are_valid(&self.feature_weights, count))
            && self.label_weights.len() == links
            && self
                .label_weights
                .iter()
                .zip(&plan.links)
                .all(|(weights, link)| are_valid(weights, link.earlier.len()))
    }

    /// Fills in a [`BLOCK`] of rows at most. Only the features at `columns`, or all, have weights.
    pub(super) fn predict(
        &self,
        plan: &Plan,
        features: &Matrix,
        columns: Option<&[u32]>,
        first: usize,
        outputs: &mut [f64],
    ) {
        let scores = self.scores(features, columns, first..first + outputs.len() / plan.labels());
        if plan.label_inputs() == 0 && plan.links.iter().map(|link| link.label).eq(0..plan.labels()) {
            return sigmoids(&scores, outputs);
        }
        walk_chains(self, plan, &scores, outputs);
        plan.average(outputs);
    }

    /// The weights of a link's earlier labels.
    pub(super) fn label_weights(&self, link: usize) -> &[f64] {
        &self.label_weights[link]
    }

    /// Each link's log-odds without its earlier labels, row after row.
    pub(super) fn scores(&self, features: &Matrix, columns: Option<&[u32]>, rows: Range<usize>) -> Vec<f64> {
        let mut scores = vec![0.0; rows.len() * self.intercepts.len()];
        if let (Some(values @ [_, ..]), None) = (dense_rows(features, rows.clone()), columns) {
            weigh_dense(self, values, features.columns(), &mut scores);
            return scores;
        }
        let (mut entries, mut starts) = (Vec::new(), vec![0]);
        for row in rows {
            features.for_each_stored(row, |column, x| {
                let place = columns.map_or(Ok(column), |columns| columns.binary_search(&(column as u32)));
                entries.extend(place.map(|place| (place, x)));
            });
            starts.push(entries.len());
        }
        weigh_sparse(self, &entries, &starts, &mut scores);
        scores
    }

    /// Rows × weights, plus the intercepts. A matrix library would order its sums by the shape of the batch; here each
    /// runs from the first feature to the last.
    #[inline(always)]
    fn weigh(&self, rows: impl Iterator<Item: Iterator<Item = (usize, f64)>> + Clone, scores: &mut [f64]) {
        let link = self.weigh_tiles::<32>(0, rows.clone(), scores);
        let link = self.weigh_tiles::<16>(link, rows.clone(), scores);
        let link = self.weigh_tiles::<8>(link, rows.clone(), scores);
        let link = self.weigh_tiles::<4>(link, rows.clone(), scores);
        let link = self.weigh_tiles::<2>(link, rows.clone(), scores);
        self.weigh_tiles::<1>(link, rows, scores);
    }

    /// From `link` on, takes `WIDTH` links at a time, whose sums stay in registers. Gives the first one that is left.
    #[inline(always)]
    fn weigh_tiles<const WIDTH: usize>(
        &self,
        mut link: usize,
        rows: impl Iterator<Item: Iterator<Item = (usize, f64)>> + Clone,
        scores: &mut [f64],
    ) -> usize {
        let links = self.intercepts.len();
        while link + WIDTH <= links {
            let (weights, intercepts) = (&self.feature_weights[..], &self.intercepts[link..][..WIDTH]);
            for (entries, scores) in rows.clone().zip(scores.chunks_exact_mut(links)) {
                let mut sums = [0.0; WIDTH];
                for (feature, x) in entries {
                    let weights = &weights[feature * links + link..][..WIDTH];
                    for lane in 0..WIDTH {
                        sums[lane] += x * weights[lane];
                    }
                }
                let sums: [f64; WIDTH] = from_fn(|lane| sums[lane] + intercepts[lane]);
                scores[link..][..WIDTH].copy_from_slice(&sums);
            }
            link += WIDTH;
        }
        link
    }
}

vectorised! {
    fn weigh_dense(models: &LinearModels, values: &[f64], width: usize, scores: &mut [f64]) {
        models.weigh(values.chunks_exact(width).map(|row| row.iter().copied().enumerate()), scores);
    }

    fn weigh_sparse(models: &LinearModels, entries: &[(usize, f64)], starts: &[usize], scores: &mut [f64]) {
        models.weigh(starts.windows(2).map(|span| entries[span[0]..span[1]].iter().copied()), scores);
    }

    fn sigmoids(scores: &[f64], probabilities: &mut [f64]) {
        for (probability, &score) in probabilities.iter_mut().zip(scores) {
            *probability = sigmoid(score);
        }
    }

    /// Sums each label's probabilities over the chains, as [`Plan::walk`] does, but with each row in a lane.
    fn walk_chains(models: &LinearModels, plan: &Plan, scores: &[f64], sums: &mut [f64]) {
        let (links, labels) = (plan.links.len(), plan.labels());
        let (rows, mut inputs) = (sums.len() / labels, vec![[0.0; BLOCK]; plan.label_inputs()]);
        let mut probabilities = vec![0.0; rows];
        for &index in plan.chains.iter().flatten() {
            let (link, mut log_odds) = (&plan.links[index], [0.0; BLOCK]);
            for (weight, label) in models.label_weights[index].iter().zip(link.earlier()) {
                for (sum, input) in log_odds.iter_mut().zip(&inputs[label]) {
                    *sum += weight * input;
                }
            }
            let chained = std::hint::black_box(log_odds);
            for (row, probability) in probabilities.iter_mut().enumerate() {
                *probability = scores[row * links + index] + chained[row];
            }
            for probability in &mut probabilities {
                *probability = sigmoid(*probability);
            }
            for (row, probability) in probabilities.iter().enumerate() {
                sums[row * labels + link.label] += probability;
            }
            for (input, &p) in inputs.get_mut(link.label).into_iter().flatten().zip(&probabilities) {
                *input = if plan.on_probabilities { p } else { f64::from(p > 0.5) };
            }
        }
    }
}
