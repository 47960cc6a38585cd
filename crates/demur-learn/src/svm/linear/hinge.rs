//! The hinge loss.
//!
//! Coordinate descent is the fastest on sparse or well-scaled features, but can take millions of passes on
//! others. So it gets about the time that an interior-point method would need, which then takes over.

use demur_core::Cancelled;

use super::descent::{DualDescent, MAX_PASSES};
use super::inputs::Inputs;
use super::solutions::{Solution, Task};
use super::working_set::WorkingSet;
use crate::SvmLoss;
use crate::fitted::Hyperplane;
use crate::plan::Link;
use crate::problem::known_rows;
use crate::svm::solver::TOLERANCE;

/// The interior-point method factors a matrix of this many inputs squared at most.
const MAX_INTERIOR_POINT_WIDTH: usize = 2048;

/// The memory that the interior-point method takes, if it can take over.
pub(super) fn fallback_bytes(rows: f64, inputs: f64) -> f64 {
    let system =
        if inputs <= MAX_INTERIOR_POINT_WIDTH as f64 { 8.0 * inputs * (4.0 * inputs + 256.0) } else { 0.0 };
    256.0 * rows + system
}

pub(super) fn fit(task: &Task<'_>, link: &Link) -> Result<Hyperplane, Cancelled> {
    let (inputs, folds, progress) = (task.inputs(link), task.folds(link), &task.problem.progress);
    let can_fall_back = inputs.width <= MAX_INTERIOR_POINT_WIDTH;
    // Six runs would be needed. Dense features stall coordinate descent far more often than sparse ones.
    let runs = if task.features.is_sparse { 8.0 } else { 2.0 };
    let passes = if can_fall_back {
        MAX_PASSES.min((runs * inputs.break_even(folds.signs())) as usize)
    } else {
        MAX_PASSES
    };
    let descend = |descent: &mut DualDescent<'_>, tolerance| {
        descent.descend(&folds.problems, tolerance, passes, &task.draws, progress)
    };
    let mut descent = DualDescent::new(&inputs, SvmLoss::Hinge, folds.signs());
    let mut solved = descend(&mut descent, TOLERANCE)?;
    // Where the best hyperplane is flat, the scores differ only by the solver's error. That must lie well within
    // the tolerance, or Platt scaling would fit a slope to it.
    if solved[0] && is_flat(&inputs, folds.signs(), &descent.hyperplane(0)) {
        solved = descend(&mut descent, TOLERANCE / 10.0)?;
        // Momentum may have left a problem that stopped short outside even the usual tolerance.
        if solved.contains(&false) {
            solved = descend(&mut descent, TOLERANCE)?;
        }
    }

    let (mut solutions, mut whole_set) = (Vec::<Solution>::new(), None::<WorkingSet>);
    for (lane, signs) in folds.problems.iter().enumerate() {
        let mut solution = Solution { hyperplane: descent.hyperplane(lane), converged: solved[lane] };
        if !solution.converged && can_fall_back {
            let mut set = match &whole_set {
                Some(whole) => whole.within(&inputs, signs, &solutions[0].hyperplane),
                None => WorkingSet::around(&inputs, signs, &solution.hyperplane),
            };
            solution = set.solve(&inputs, signs, progress)?;
            if lane == 0 {
                whole_set = Some(set);
            }
        }
        solutions.push(solution);
    }
    task.finish(link, &inputs, &folds, solutions)
}

fn is_flat(inputs: &Inputs<'_>, signs: &[i8], hyperplane: &Hyperplane) -> bool {
    let mut scores = known_rows(signs).map(|row| inputs.score(row, hyperplane));
    let first = scores.next().unwrap_or_default();
    scores.all(|score| (score - first).abs() < 20.0 * TOLERANCE)
}
