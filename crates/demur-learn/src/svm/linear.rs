//! The linear SVM, in memory linear in the rows.
//!
//! Coordinate descent is the fastest on sparse or well-scaled features, but can take millions of passes on
//! others. So it gets about the time that an interior-point method would need, which then takes over.

use super::coordinate_descent::{Iterate, descend};
use super::{Machine, interior_point};
use crate::fitted::Hyperplane;
use crate::plan::Link;
use crate::problem::Problem;
use crate::row::Row;

/// The interior-point method factors a matrix of this many inputs squared at most.
const WIDEST: usize = 2048;

/// The passes that coordinate descent gets where nothing can take over.
const MOST_PASSES: usize = 5000;

/// The memory that each thread takes, with `label_values` non-zero label inputs in all.
pub(crate) fn working_bytes(rows: f64, inputs: f64, label_values: f64) -> f64 {
    let system = if inputs <= WIDEST as f64 { 8.0 * inputs * (4.0 * inputs + 256.0) } else { 0.0 };
    256.0 * rows + 32.0 * inputs + 16.0 * label_values + system
}

/// A link's inputs: the features that all links share, then its earlier labels.
pub(super) struct Inputs<'a> {
    features: &'a [Row],
    /// Empty if the link has none. Their columns follow the features'.
    labels: Vec<Row>,
    pub(super) width: usize,
    pub(super) squared_norms: Vec<f64>,
}

impl Inputs<'_> {
    pub(super) fn dot(&self, row: usize, weights: &[f64]) -> f64 {
        self.features[row].dot(weights) + self.labels.get(row).map_or(0.0, |labels| labels.dot(weights))
    }

    /// target += scale · row
    pub(super) fn add_to(&self, row: usize, target: &mut [f64], scale: f64) {
        self.features[row].add_to(target, scale);
        if let Some(labels) = self.labels.get(row) {
            labels.add_to(target, scale);
        }
    }
}

pub(super) struct LinearSvm<'a> {
    inputs: Inputs<'a>,
    c: f64,
    passes: usize,
    seed: u64,
    /// The solution on all rows, if coordinate descent found it. The inner folds start from there.
    whole: Option<Iterate>,
    converged: bool,
}

impl<'a> LinearSvm<'a> {
    pub(super) fn new(problem: &Problem<'_>, features: &'a [Row], link: &Link, c: f64) -> Self {
        let width = problem.plan.features + link.earlier.len();
        let labels_of = |row| {
            let values = link.earlier().map(|label| problem.input(label, row));
            Row::Sparse((problem.plan.features as u32..).zip(values).filter(|pair| pair.1 != 0.0).collect())
        };
        let labels: Vec<Row> =
            if link.earlier.is_empty() { Vec::new() } else { (0..features.len()).map(labels_of).collect() };
        let mut squared_norms: Vec<f64> = features.iter().map(Row::squared_norm).collect();
        squared_norms.iter_mut().zip(&labels).for_each(|(norm, labels)| *norm += labels.squared_norm());

        let stored = features.iter().chain(&labels).map(Row::stored).sum::<usize>() / features.len();
        let passes =
            if width <= WIDEST { (50 + width * width / (stored + 20)).min(MOST_PASSES) } else { MOST_PASSES };
        let inputs = Inputs { features, labels, width, squared_norms };
        Self { inputs, c, passes, seed: problem.seed, whole: None, converged: true }
    }

    /// Continues from `start`, if there is one. Also returns the iterate, unless another method took over.
    fn optimise(&mut self, signs: &[i8], start: Option<Iterate>) -> (Hyperplane, Option<Iterate>) {
        if let Some(mut iterate) = start {
            let converged = descend(&self.inputs, signs, self.c, self.passes, self.seed, &mut iterate);
            if converged || self.inputs.width > WIDEST {
                self.converged &= converged;
                return (iterate.hyperplane.clone(), Some(iterate));
            }
        }
        let (hyperplane, converged) = interior_point::solve(&self.inputs, signs, self.c);
        self.converged &= converged;
        (hyperplane, None)
    }
}

impl Machine for LinearSvm<'_> {
    type Solution = Hyperplane;

    fn solve(&mut self, signs: &[i8]) -> Hyperplane {
        let hyperplane = Hyperplane { intercept: 0.0, weights: vec![0.0; self.inputs.width] };
        let solution;
        (solution, self.whole) =
            self.optimise(signs, Some(Iterate { betas: vec![0.0; signs.len()], hyperplane }));
        solution
    }

    fn score_held_out(&mut self, signs: &[i8], held_out: &[usize]) -> Vec<f64> {
        let mut start = self.whole.clone();
        if let Some(Iterate { betas, hyperplane }) = &mut start {
            for &row in held_out {
                self.inputs.add_to(row, &mut hyperplane.weights, -std::mem::take(&mut betas[row]));
            }
        }
        let (solution, _) = self.optimise(signs, start);
        held_out.iter().map(|&row| self.inputs.dot(row, &solution.weights) + solution.intercept).collect()
    }

    fn converged(&self) -> bool {
        self.converged
    }
}
