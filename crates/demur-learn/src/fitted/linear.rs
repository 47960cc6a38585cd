//! Links whose log-odds are linear in their inputs: logistic regression, and the linear SVM after Platt scaling.

use demur_core::{Matrix, sigmoid};
use serde::{Deserialize, Serialize};

use crate::plan::Plan;
use crate::problem::Problem;
use crate::simd::{dot, vectorised};
use crate::values::are_valid;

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

    /// `place` finds a column among the features that have weights.
    pub(super) fn predict(
        &self,
        plan: &Plan,
        features: &Matrix,
        place: impl Fn(usize) -> Option<usize>,
        first: usize,
        outputs: &mut [f64],
    ) {
        let scores = self.scores(features, place, first..first + outputs.len() / plan.labels());
        plan.walk(outputs, |row, step| {
            let weights = self.label_weights[step.index].iter().zip(step.link.earlier());
            let chained: f64 = weights.map(|(weight, label)| weight * step.inputs[label]).sum();
            sigmoid(scores[row * plan.links.len() + step.index] + chained)
        });
    }

    /// The weights of a link's earlier labels.
    pub(super) fn label_weights(&self, link: usize) -> &[f64] {
        &self.label_weights[link]
    }

    /// Each link's log-odds without its earlier labels, row after row.
    pub(super) fn scores(
        &self,
        features: &Matrix,
        place: impl Fn(usize) -> Option<usize>,
        rows: std::ops::Range<usize>,
    ) -> Vec<f64> {
        let links = self.intercepts.len();
        let mut entries = Vec::new();
        let mut starts = vec![0];
        for row in rows.clone() {
            features.for_each_stored(row, |column, x| {
                if let Some(place) = place(column) {
                    entries.push((place * links, x));
                }
            });
            starts.push(entries.len());
        }
        let mut scores = vec![0.0; rows.len() * links];
        weigh(&self.feature_weights, &entries, &starts, &mut scores);
        for (score, intercept) in scores.iter_mut().zip(self.intercepts.iter().cycle()) {
            *score += intercept;
        }
        scores
    }
}

vectorised! {
    /// Rows × weights. A matrix library would order its sums by the shape of the batch; here each runs from
    /// the first feature to the last. An entry is a feature's offset in `weights`, and its value.
    fn weigh(weights: &[f64], entries: &[(usize, f64)], starts: &[usize], scores: &mut [f64]) {
        let mut link = 0;
        weigh_tiles::<32>(&mut link, weights, entries, starts, scores);
        weigh_tiles::<16>(&mut link, weights, entries, starts, scores);
        weigh_tiles::<8>(&mut link, weights, entries, starts, scores);
        weigh_tiles::<4>(&mut link, weights, entries, starts, scores);
        weigh_tiles::<2>(&mut link, weights, entries, starts, scores);
        weigh_tiles::<1>(&mut link, weights, entries, starts, scores);
    }
}

/// Takes `WIDTH` links at a time, whose sums stay in registers, for as long as there are that many left.
#[inline(always)]
fn weigh_tiles<const WIDTH: usize>(
    link: &mut usize,
    weights: &[f64],
    entries: &[(usize, f64)],
    starts: &[usize],
    scores: &mut [f64],
) {
    let links = scores.len() / (starts.len() - 1);
    while *link + WIDTH <= links {
        for (span, scores) in starts.windows(2).zip(scores.chunks_exact_mut(links)) {
            let mut sums = [0.0; WIDTH];
            for &(offset, x) in &entries[span[0]..span[1]] {
                let weights = &weights[offset + *link..][..WIDTH];
                for lane in 0..WIDTH {
                    sums[lane] += x * weights[lane];
                }
            }
            scores[*link..][..WIDTH].copy_from_slice(&sums);
        }
        *link += WIDTH;
    }
}
