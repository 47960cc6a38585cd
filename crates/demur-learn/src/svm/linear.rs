//! The linear SVM, in memory linear in the rows.
//!
//! Coordinate descent is the fastest on sparse or well-scaled features, but can take millions of passes on
//! others. So it gets about the time that an interior-point method would need, which then takes over.

use super::coordinate_descent::{Iterate, descend};
use super::inputs::Inputs;
use super::machine::Machine;
use super::working_set::WorkingSet;
use crate::fitted::Hyperplane;
use crate::plan::Link;
use crate::problem::Problem;
use crate::progress::{Cancelled, Progress};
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

pub(super) struct LinearSvm<'a> {
    inputs: Inputs<'a>,
    progress: &'a Progress<'a>,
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
    pub(super) fn new(problem: &'a Problem<'a>, features: &'a [Row], link: &Link, c: f64) -> Self {
        let inputs = Inputs::new(problem, features, link);
        let width = inputs.width;
        let passes = if width <= WIDEST {
            inputs.break_even(&problem.signs[link.label]).min(MOST_PASSES)
        } else {
            MOST_PASSES
        };
        let hyperplane = Hyperplane { intercept: 0.0, weights: vec![0.0; width] };
        let whole = Iterate { betas: vec![0.0; features.len()], hyperplane };
        Self {
            inputs,
            progress: &problem.progress,
            c,
            passes,
            seed: problem.seed,
            whole,
            working_set: None,
            converged: true,
        }
    }

    /// Improves the iterate. If the interior-point method takes over, its rows are returned, and the β is stale.
    fn optimise(&mut self, signs: &[i8], iterate: &mut Iterate) -> Result<Option<WorkingSet>, Cancelled> {
        let mut set = match &self.working_set {
            Some(set) => set.within(&self.inputs, signs, &self.whole.hyperplane),
            None => {
                let converged =
                    descend(&self.inputs, signs, self.c, self.passes, self.seed, iterate, self.progress)?;
                if converged || self.inputs.width > WIDEST {
                    self.converged &= converged;
                    return Ok(None);
                }
                WorkingSet::around(&self.inputs, signs, &iterate.hyperplane)
            }
        };
        let converged;
        (iterate.hyperplane, converged) = set.solve(&self.inputs, signs, self.c, self.progress)?;
        self.converged &= converged;
        Ok(Some(set))
    }
}

impl Machine for LinearSvm<'_> {
    type Solution = Hyperplane;

    fn solve(&mut self, signs: &[i8]) -> Result<Hyperplane, Cancelled> {
        let mut iterate = self.whole.clone();
        self.working_set = self.optimise(signs, &mut iterate)?;
        self.whole = iterate;
        Ok(self.whole.hyperplane.clone())
    }

    fn score_held_out(&mut self, signs: &[i8], held_out: &[usize]) -> Result<Vec<f64>, Cancelled> {
        let mut iterate = self.whole.clone();
        for &row in held_out {
            self.inputs.add_to(
                row,
                &mut iterate.hyperplane.weights,
                -std::mem::take(&mut iterate.betas[row]),
            );
        }
        self.optimise(signs, &mut iterate)?;
        let Hyperplane { intercept, weights } = iterate.hyperplane;
        Ok(held_out.iter().map(|&row| self.inputs.dot(row, &weights) + intercept).collect())
    }

    fn converged(&self) -> bool {
        self.converged
    }
}
