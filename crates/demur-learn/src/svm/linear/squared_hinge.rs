//! The squared hinge loss.
//!
//! It is smooth, so batched L-BFGS serves, as for logistic regression. Coordinate descent comes first only on sparse
//! rows of which few will be support vectors, since it sets all the others aside.

use demur_core::Cancelled;
use rayon::prelude::*;

use super::descent::{DualDescent, MAX_PASSES};
use super::inputs::Inputs;
use super::solutions::{Solution, Task};
use crate::SvmLoss;
use crate::fitted::Hyperplane;
use crate::lbfgs::{Curvature, Descent, Design, Loss, Shape, minimise};
use crate::plan::Link;
use crate::problem::{class_sizes, known_rows};
use crate::progress::concat;
use crate::simd::dot;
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
    let by_dual = task.problem.each_link(|link| by_coordinate_descent(task, link))?;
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
    let solutions = descend(task, &inputs, &folds.problems, PASSES)?;
    solutions.map(|solutions| task.finish(link, &inputs, &folds, solutions)).transpose()
}

/// The problems' solutions, if all are found.
fn descend(
    task: &Task<'_>,
    inputs: &Inputs<'_>,
    problems: &[Vec<i8>],
    passes: usize,
) -> Result<Option<Vec<Solution>>, Cancelled> {
    let mut descent = DualDescent::new(inputs, SvmLoss::SquaredHinge, &problems[0]);
    let solved = descent.descend(problems, TOLERANCE, passes, &task.draws, &task.problem.progress)?;
    let solution = |lane| Solution { hyperplane: descent.hyperplane(lane), converged: true };
    Ok((!solved.contains(&false)).then(|| (0..problems.len()).map(solution).collect()))
}

fn by_lbfgs(task: &Task<'_>, links: &[&Link]) -> Result<Vec<Hyperplane>, Cancelled> {
    if links.is_empty() {
        return Ok(Vec::new());
    }
    let design = Design::new(task.problem, Loss::SquaredHinge, task.c);
    let width = design.shape.columns();
    // With only an intercept, every row is within the margin, so all problems start from one Hessian.
    let curvature = Curvature::new(&design, &design.moments(width, &vec![1.0; design.shape.rows]), 2.0);

    let of_links = |links: &[&Link]| {
        let folds: Vec<InnerFolds> = links.iter().map(|link| task.folds(link)).collect();
        let mut problems = Vec::new();
        for (&link, folds) in links.iter().zip(&folds) {
            problems.extend(folds.problems.iter().map(|signs| (link, signs)));
        }
        let begin = |&(link, signs): &(&Link, _)| {
            let signs: &Vec<i8> = signs;
            let (positives, negatives) = class_sizes(signs);
            let mut start = vec![0.0; width];
            start[0] = (positives - negatives) / (positives + negatives);
            Descent::new(signs, start, link.earlier(), &curvature)
        };
        let solutions =
            minimise(&design, &problems, 1, &task.problem.progress, begin, |(link, _), descent| {
                let hyperplane = design.hyperplane(&descent.weights, link).scaled(1.0 / task.features.scale);
                Ok(Solution { hyperplane, converged: descent.converged })
            });
        let mut solutions = solutions?.into_iter();
        let finish = |(link, folds): (&&Link, &InnerFolds)| {
            let (inputs, mut own) = (task.inputs(link), Vec::new());
            for (signs, mut solution) in folds.problems.iter().zip(&mut solutions) {
                if costs_nothing(&inputs, signs, &solution.hyperplane) {
                    let widest = descend(task, &inputs, std::slice::from_ref(signs), MAX_PASSES)?;
                    solution =
                        widest.map_or(Solution { converged: false, ..solution }, |mut found| found.remove(0));
                }
                own.push(solution);
            }
            task.finish(link, &inputs, folds, own)
        };
        links.iter().zip(&folds).map(finish).collect()
    };
    let batches = links.len().div_ceil(LINKS_TOGETHER).next_multiple_of(rayon::current_num_threads());
    concat(links.par_chunks(links.len().div_ceil(batches)).map(of_links))
}

/// Whether the hyperplane separates the classes, with a penalty too small for L-BFGS's tolerance. Any other that
/// separates them would then have passed for the optimum too.
fn costs_nothing(inputs: &Inputs<'_>, signs: &[i8], hyperplane: &Hyperplane) -> bool {
    dot(&hyperplane.weights, &hyperplane.weights) < 1e-3 * inputs.c
        && known_rows(signs).all(|row| f64::from(signs[row]) * inputs.score(row, hyperplane) > 0.9)
}
