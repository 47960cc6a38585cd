//! The squared hinge loss.
//!
//! It is smooth, so batched L-BFGS serves, as for logistic regression. Coordinate descent comes first only on sparse
//! rows of which few will be support vectors, since it sets all the others aside.

use demur_core::Cancelled;
use rayon::prelude::*;

use super::joint_descent::JointDescent;
use super::solutions::{Solution, Task};
use crate::SvmLoss;
use crate::fitted::Hyperplane;
use crate::lbfgs::{Curvature, Descent, Design, Loss, Shape, minimise};
use crate::plan::Link;
use crate::problem::class_sizes;
use crate::svm::folds::{FOLDS, InnerFolds};
use crate::svm::solver::TOLERANCE;

/// The passes that coordinate descent gets before L-BFGS takes over.
const PASSES: usize = 400;

/// The links of a batch are as many as fill the lanes of the sparse products three times.
const LINKS_TOGETHER: usize = 8;

/// The memory that all threads share for L-BFGS, and that each thread takes.
pub(super) fn working_bytes(shape: Shape) -> (f64, f64) {
    let (shared, per_thread) = shape.working_bytes(LINKS_TOGETHER * (1 + FOLDS));
    let per_link = 16.0 * shape.rows as f64 + 8.0 * (1 + FOLDS) as f64 * shape.columns() as f64;
    (shared, per_thread + LINKS_TOGETHER as f64 * per_link)
}

pub(super) fn fit(task: &Task<'_>) -> Result<Vec<Hyperplane>, Cancelled> {
    let links = &task.problem.plan.links;
    let by_dual: Vec<Option<Hyperplane>> = links
        .par_iter()
        .with_max_len(1)
        .map(|link| by_coordinate_descent(task, link))
        .collect::<Result<_, _>>()?;
    let rest: Vec<&Link> =
        links.iter().zip(&by_dual).filter(|(_, found)| found.is_none()).map(|(link, _)| link).collect();
    let mut by_primal = by_lbfgs(task, &rest)?.into_iter();
    Ok(by_dual.into_iter().filter_map(|found| found.or_else(|| by_primal.next())).collect())
}

/// The link's model, if coordinate descent suits it and converges.
fn by_coordinate_descent(task: &Task<'_>, link: &Link) -> Result<Option<Hyperplane>, Cancelled> {
    // The support vectors are a few times the smaller class. Far more of them than features make the dual slow.
    let (positives, negatives) = class_sizes(&task.problem.signs[link.label]);
    if !task.problem.is_sparse() || 4.0 * positives.min(negatives) > task.problem.width() as f64 {
        return Ok(None);
    }
    let (inputs, folds) = (task.inputs(link), task.folds(link));
    let mut descent = JointDescent::new(&inputs, SvmLoss::SquaredHinge, task.c);
    let solved = descent.descend(&folds.problems, TOLERANCE, PASSES, &task.draws, &task.problem.progress)?;
    if solved.contains(&false) {
        return Ok(None);
    }
    let solution = |lane| Solution { hyperplane: descent.hyperplane(lane), converged: true };
    let solutions = (0..folds.problems.len()).map(solution).collect();
    task.finish(link, &inputs, &folds, solutions).map(Some)
}

fn by_lbfgs(task: &Task<'_>, links: &[&Link]) -> Result<Vec<Hyperplane>, Cancelled> {
    if links.is_empty() {
        return Ok(Vec::new());
    }
    let design = Design::new(task.problem, Loss::SquaredHinge, task.c);
    let (shape, width) = (design.shape, design.columns());
    // With only an intercept, every row is within the margin, so all problems start from one Hessian.
    let curvature = Curvature::new(&design, &design.moments(width, &vec![1.0; design.rows()]), 2.0);

    let of_links = |links: &[&Link]| {
        let folds: Vec<InnerFolds> = links.iter().map(|link| task.folds(link)).collect();
        let mut problems = Vec::new();
        for (&link, folds) in links.iter().zip(&folds) {
            problems.extend(folds.problems.iter().map(|signs| (link, signs)));
        }
        let mut solutions = Vec::new();
        for batch in problems.chunks(shape.batch_size(width, problems.len(), 1)) {
            let mut descents = Vec::new();
            for &(link, signs) in batch {
                let (positives, negatives) = class_sizes(signs);
                let mut start = vec![0.0; width];
                start[0] = (positives - negatives) / (positives + negatives);
                descents.push(Descent::new(signs, start, link.earlier(), &curvature));
            }
            minimise(&design, &mut descents, &task.problem.progress)?;
            for ((link, _), descent) in batch.iter().zip(descents) {
                solutions.push(Solution {
                    hyperplane: design.hyperplane(&descent.weights, link),
                    converged: descent.converged,
                });
            }
        }

        let mut solutions = solutions.into_iter();
        let mut hyperplanes = Vec::new();
        for (link, folds) in links.iter().zip(&folds) {
            let own = solutions.by_ref().take(folds.problems.len()).collect();
            hyperplanes.push(task.finish(link, &task.inputs(link), folds, own)?);
        }
        Ok(hyperplanes)
    };
    let batches = links.len().div_ceil(LINKS_TOGETHER).next_multiple_of(shape.parallel_batches());
    let tasks = links.par_chunks(links.len().div_ceil(batches)).with_max_len(1);
    let by_task: Vec<Vec<Hyperplane>> = tasks.map(of_links).collect::<Result<_, Cancelled>>()?;
    Ok(by_task.into_iter().flatten().collect())
}
