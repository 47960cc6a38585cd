//! The hinge loss.
//!
//! Coordinate descent is the fastest on sparse or well-scaled features, but can take millions of passes on
//! others. So it gets about the time that an interior-point method would need, which then takes over.

use demur_core::Cancelled;
use rayon::prelude::*;

use super::coordinate_descent::{Iterate, descend};
use super::inputs::Inputs;
use super::joint_descent::JointDescent;
use super::solutions::{Solution, Task};
use super::working_set::WorkingSet;
use crate::SvmLoss;
use crate::fitted::Hyperplane;
use crate::plan::Link;
use crate::problem::known_rows;
use crate::svm::folds::InnerFolds;
use crate::svm::solver::TOLERANCE;

/// The interior-point method factors a matrix of this many inputs squared at most.
const MAX_INTERIOR_POINT_WIDTH: usize = 2048;

/// The passes that coordinate descent gets where nothing can take over.
const MAX_PASSES: usize = 5000;

/// The memory that the interior-point method takes, if it can take over.
pub(super) fn fallback_bytes(rows: f64, inputs: f64) -> f64 {
    let system =
        if inputs <= MAX_INTERIOR_POINT_WIDTH as f64 { 8.0 * inputs * (4.0 * inputs + 256.0) } else { 0.0 };
    256.0 * rows + system
}

pub(super) fn fit(task: &Task<'_>) -> Result<Vec<Hyperplane>, Cancelled> {
    let fit_link = |link: &Link| {
        let (inputs, folds) = (task.inputs(link), task.folds(link));
        let solver = Hinge { task, inputs: &inputs, folds: &folds };
        let solutions =
            if task.problem.is_sparse() { solver.solve_together()? } else { solver.solve_in_turn()? };
        task.finish(link, &inputs, &folds, solutions)
    };
    task.problem.plan.links.par_iter().with_max_len(1).map(fit_link).collect()
}

/// One link's problems.
#[derive(Clone, Copy)]
struct Hinge<'a> {
    task: &'a Task<'a>,
    inputs: &'a Inputs<'a>,
    folds: &'a InnerFolds,
}

impl Hinge<'_> {
    /// A sparse row leaves the lanes of a vector free for the problems.
    fn solve_together(&self) -> Result<Vec<Solution>, Cancelled> {
        let (problems, draws, progress) =
            (&self.folds.problems, &self.task.draws, &self.task.problem.progress);
        // Six runs would be needed, and a pass over the rows that are left is cheaper than `break_even` takes it to be.
        let passes = self.passes(12);
        let mut descent = JointDescent::new(self.inputs, SvmLoss::Hinge, self.task.c);
        let mut solved = descent.descend(problems, TOLERANCE, passes, draws, progress)?;
        // Where the best hyperplane is flat, the scores differ only by the solver's error. That must lie well within
        // the tolerance, or Platt scaling would fit a slope to it.
        if solved[0] && self.is_flat(&descent.hyperplane(0)) {
            solved = descent.descend(problems, TOLERANCE / 10.0, passes, draws, progress)?;
            // Momentum may have left a problem that stopped short outside even the usual tolerance.
            if solved.contains(&false) {
                solved = descent.descend(problems, TOLERANCE, passes, draws, progress)?;
            }
        }
        let mut solutions = Vec::new();
        for (lane, signs) in problems.iter().enumerate() {
            let mut solution = Solution { hyperplane: descent.hyperplane(lane), converged: solved[lane] };
            self.complete(&mut solution, signs)?;
            solutions.push(solution);
        }
        Ok(solutions)
    }

    /// A dense row fills the vectors by itself. Each fold then starts from the solution on all rows.
    fn solve_in_turn(&self) -> Result<Vec<Solution>, Cancelled> {
        let (Hinge { task, inputs, folds }, passes) = (*self, self.passes(1));
        let progress = &task.problem.progress;
        let improve = |signs: &[i8], iterate: &mut Iterate| {
            let converged = descend(inputs, signs, task.c, passes, task.problem.seed, iterate, progress)?;
            Ok(Solution { hyperplane: iterate.hyperplane.clone(), converged })
        };
        let hyperplane = Hyperplane { intercept: 0.0, weights: vec![0.0; inputs.width] };
        let mut whole = Iterate { betas: vec![0.0; folds.signs().len()], hyperplane };
        let mut solutions = vec![improve(folds.signs(), &mut whole)?];
        if let Some(set) = self.complete(&mut solutions[0], folds.signs())? {
            // The folds are no easier, so they go straight to the interior-point method.
            for signs in &folds.problems[1..] {
                let mut set = set.within(inputs, signs, &solutions[0].hyperplane);
                solutions.push(set.solve(inputs, signs, task.c, progress)?);
            }
            return Ok(solutions);
        }
        for (signs, held_out) in folds.problems[1..].iter().zip(&folds.held_out) {
            let mut iterate = whole.clone();
            for &row in held_out {
                let beta = std::mem::take(&mut iterate.betas[row]);
                inputs.add_to(row, &mut iterate.hyperplane.weights, -beta);
            }
            let mut solution = improve(signs, &mut iterate)?;
            self.complete(&mut solution, signs)?;
            solutions.push(solution);
        }
        Ok(solutions)
    }

    /// The passes that take as long as this many runs of the interior-point method.
    fn passes(&self, runs: usize) -> usize {
        if self.inputs.width > MAX_INTERIOR_POINT_WIDTH {
            return MAX_PASSES;
        }
        (runs * self.inputs.break_even(self.folds.signs())).min(MAX_PASSES)
    }

    fn is_flat(&self, hyperplane: &Hyperplane) -> bool {
        let mut scores = known_rows(self.folds.signs()).map(|row| self.inputs.score(row, hyperplane));
        let first = scores.next().unwrap_or_default();
        scores.all(|score| (score - first).abs() < 20.0 * TOLERANCE)
    }

    /// Has the interior-point method finish a solution that stopped short. Returns the rows on which it worked.
    fn complete(&self, solution: &mut Solution, signs: &[i8]) -> Result<Option<WorkingSet>, Cancelled> {
        if solution.converged || self.inputs.width > MAX_INTERIOR_POINT_WIDTH {
            return Ok(None);
        }
        let mut set = WorkingSet::around(self.inputs, signs, &solution.hyperplane);
        *solution = set.solve(self.inputs, signs, self.task.c, &self.task.problem.progress)?;
        Ok(Some(set))
    }
}
