//! The linear SVM, in memory linear in the rows.
//!
//! Coordinate descent is the fastest on sparse or well-scaled features, but can take millions of passes on
//! others. So it gets about the time that an interior-point method would need, which then takes over.

use super::Machine;
use super::coordinate_descent::{Iterate, descend};
use super::working_set::WorkingSet;
use crate::fitted::Hyperplane;
use crate::plan::Link;
use crate::problem::{Problem, class_sizes};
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

    /// A row's pairs of column and value from left to right, if the features are sparse.
    pub(super) fn pairs(&self, row: usize) -> Option<impl Iterator<Item = &(u32, f64)>> {
        let labels = self.labels.get(row).and_then(Row::pairs).unwrap_or_default();
        Some(self.features[row].pairs()?.iter().chain(labels))
    }

    /// How many passes of coordinate descent take as long as the interior-point method does.
    fn break_even(&self, signs: &[i8]) -> usize {
        let (rows, width) = (self.features.len() as f64, self.width as f64);
        let stored = self.features.iter().chain(&self.labels).map(Row::stored).sum::<usize>() as f64 / rows;
        // Rough nanoseconds for one row: its product with a vector, and its share of the system's matrix.
        let (product, square) = if self.pairs(0).is_some() {
            (stored, stored * stored / 2.0)
        } else {
            (stored / 5.0, width * width / 50.0)
        };
        let (positives, negatives) = class_sizes(signs);
        let working_share = ((3.0 * positives.min(negatives) + 4.0 * width) / rows).min(1.0);
        let iteration = working_share * (40.0 + 5.0 * product + square) + width.powi(3) / 90.0 / rows;
        (15.0 * iteration / (15.0 + 2.0 * product)) as usize + 3
    }
}

pub(super) struct LinearSvm<'a> {
    inputs: Inputs<'a>,
    c: f64,
    passes: usize,
    seed: u64,
    /// The solution on all rows, from which the inner folds start.
    whole: Iterate,
    /// The rows on which the interior-point method found that solution, if it had to take over.
    working_set: Option<WorkingSet>,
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

        let inputs = Inputs { features, labels, width, squared_norms };
        let passes = if width <= WIDEST {
            inputs.break_even(&problem.signs[link.label]).min(MOST_PASSES)
        } else {
            MOST_PASSES
        };
        let hyperplane = Hyperplane { intercept: 0.0, weights: vec![0.0; width] };
        let whole = Iterate { betas: vec![0.0; features.len()], hyperplane };
        Self { inputs, c, passes, seed: problem.seed, whole, working_set: None, converged: true }
    }

    /// Improves the iterate. If the interior-point method takes over, its rows are returned, and the β is stale.
    fn optimise(&mut self, signs: &[i8], iterate: &mut Iterate) -> Option<WorkingSet> {
        let mut set = match &self.working_set {
            Some(set) => set.within(&self.inputs, signs, &self.whole.hyperplane),
            None => {
                let converged = descend(&self.inputs, signs, self.c, self.passes, self.seed, iterate);
                if converged || self.inputs.width > WIDEST {
                    self.converged &= converged;
                    return None;
                }
                WorkingSet::around(&self.inputs, signs, &iterate.hyperplane)
            }
        };
        let converged;
        (iterate.hyperplane, converged) = set.solve(&self.inputs, signs, self.c);
        self.converged &= converged;
        Some(set)
    }
}

impl Machine for LinearSvm<'_> {
    type Solution = Hyperplane;

    fn solve(&mut self, signs: &[i8]) -> Hyperplane {
        let mut iterate = self.whole.clone();
        self.working_set = self.optimise(signs, &mut iterate);
        self.whole = iterate;
        self.whole.hyperplane.clone()
    }

    fn score_held_out(&mut self, signs: &[i8], held_out: &[usize]) -> Vec<f64> {
        let mut iterate = self.whole.clone();
        for &row in held_out {
            self.inputs.add_to(
                row,
                &mut iterate.hyperplane.weights,
                -std::mem::take(&mut iterate.betas[row]),
            );
        }
        self.optimise(signs, &mut iterate);
        let Hyperplane { intercept, weights } = iterate.hyperplane;
        held_out.iter().map(|&row| self.inputs.dot(row, &weights) + intercept).collect()
    }

    fn converged(&self) -> bool {
        self.converged
    }
}
