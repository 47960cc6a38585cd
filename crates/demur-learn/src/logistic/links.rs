//! The order in which links are solved: in which batches, and from which starts.

use std::sync::Arc;

use demur_core::Cancelled;
use rayon::prelude::*;

use super::dual::{Accuracy, Batch, Rows};
use crate::fitted::Hyperplane;
use crate::lbfgs::{Curvature, Descent, Design, Loss, Start, minimise, tolerance};
use crate::plan::Link;
use crate::problem::{Problem, class_sizes};
use crate::progress::concat;

/// A square of the Newton decrement at which the weights are within a tenth of a standard error of the optimum's. No
/// held-out loss can tell them from it.
pub(super) const ROUGH_TOLERANCE: f64 = 0.01;

/// Solves each link, and calls `finish(label, converged)` for it.
pub(super) fn solve(
    problem: &Problem<'_>,
    c: f64,
    finish: &(dyn Fn(usize, bool) -> Result<(), Cancelled> + Sync),
) -> Result<Vec<Hyperplane>, Cancelled> {
    if problem.plan.label_inputs() == 0
        && let Some(rows) = Rows::if_suited(problem)
    {
        return in_the_dual(problem, rows, c, finish);
    }
    let mut design = Design::new(problem, Loss::Logistic, c);
    let solution = |design: &Design, link: &Link, descent: Descent<'_>| {
        finish(link.label, descent.converged)?;
        Ok(design.hyperplane(&descent.weights, link))
    };
    let groups: Vec<&[Link]> = problem.plan.links.chunk_by(|a, b| a.label == b.label).collect();
    if design.shape.columns() == design.shape.head {
        return relevance(problem, &design, &groups, |links, descent| solution(&design, &links[0], descent));
    }

    // A label's links start from its binary-relevance solution, and share the gradient and the curvature there.
    let (shape, usual) = (design.shape, tolerance(c, problem.rows()));
    // Only a factored Hessian is sure to see what a rough start leaves to do. Under a diagonal one, L-BFGS can
    // underestimate the decrement tenfold where dense features are much alike.
    let (first, last) = match shape.starts_factored(shape.columns()) {
        true => (ROUGH_TOLERANCE, usual),
        false if shape.is_sparse() => (usual, usual),
        false => (usual, tolerance(100.0, shape.rows)),
    };
    design.set_c(c, first);
    let starts = relevance(problem, &design, &groups, |_, descent| Ok(descent.weights))?;
    design.set_c(c, last);
    let of_labels = |(groups, starts): (&[&[Link]], &[Vec<f64>])| {
        let mut links = Vec::new();
        for (group, weights) in groups.iter().zip(starts) {
            let mut weights = weights.clone();
            weights.resize(design.shape.columns(), 0.0);
            let start = Start::new(&design, weights, &problem.signs[group[0].label]);
            links.extend(group.iter().map(|link| (link, Arc::clone(&start))));
        }
        let begin =
            |(link, start): &(&Link, _)| Descent::from(start, &problem.signs[link.label], link.earlier());
        minimise(&design, &links, 1, &problem.progress, begin, |(link, _), descent| {
            solution(&design, link, descent)
        })
    };
    let together = design.shape.labels_together();
    concat(groups.par_chunks(together).zip(starts.par_chunks(together)).map(of_labels))
}

/// Binary relevance by coordinate descent. L-BFGS finishes the labels on which that stalls.
fn in_the_dual(
    problem: &Problem<'_>,
    rows: Rows,
    c: f64,
    finish: &(dyn Fn(usize, bool) -> Result<(), Cancelled> + Sync),
) -> Result<Vec<Hyperplane>, Cancelled> {
    let of_batch = |labels: Vec<usize>| {
        let mut batch = Batch::new(problem, labels.clone());
        batch.solve(problem, &rows, c, Accuracy::Full)?;
        let solutions = batch.solutions();
        for (&label, _) in labels.iter().zip(&solutions).filter(|(_, (_, converged))| *converged) {
            finish(label, true)?;
        }
        Ok(solutions)
    };
    let solutions = concat(Batch::deal(problem).into_par_iter().map(of_batch))?;
    drop(rows);
    let (mut hyperplanes, converged): (Vec<_>, Vec<bool>) = solutions.into_iter().unzip();

    let open = Vec::from_iter((0..converged.len()).filter(|&at| !converged[at]));
    if open.is_empty() {
        return Ok(hyperplanes);
    }
    let (design, links) = (Design::new(problem, Loss::Logistic, c), &problem.plan.links);
    let begin = |&at: &usize| {
        let signs = &problem.signs[links[at].label];
        let start = match &hyperplanes[at] {
            reached if reached.is_valid() => design.weights(reached),
            _ => cold_start(&design, signs).0,
        };
        Descent::from(&Start::new(&design, start, signs), signs, [].into_iter())
    };
    let finished =
        minimise(&design, &open, rayon::current_num_threads(), &problem.progress, begin, |&at, descent| {
            finish(links[at].label, descent.converged)?;
            Ok(design.hyperplane(&descent.weights, &links[at]))
        })?;
    for (at, hyperplane) in open.into_iter().zip(finished) {
        hyperplanes[at] = hyperplane;
    }
    Ok(hyperplanes)
}

/// Fits each group's label on the features alone, and keeps what `keep` makes of it.
fn relevance<T: Send>(
    problem: &Problem<'_>,
    design: &Design,
    groups: &[&[Link]],
    keep: impl Fn(&[Link], Descent<'_>) -> Result<T, Cancelled> + Sync,
) -> Result<Vec<T>, Cancelled> {
    // With only an intercept, every row has the same weight in the Hessian, so one Gram matrix serves all labels.
    let gram = design.moments(design.shape.head, &vec![1.0; design.shape.rows]);
    let begin = |links: &&[Link]| {
        let signs = &problem.signs[links[0].label];
        let (start, weight) = cold_start(design, signs);
        Descent::new(signs, start, [].into_iter(), &Curvature::new(design, &gram, weight))
    };
    minimise(design, groups, rayon::current_num_threads(), &problem.progress, begin, |links, descent| {
        keep(links, descent)
    })
}

/// The best weights with only an intercept, and the mean of the rows' weights in the Hessian there.
pub(super) fn cold_start(design: &Design, signs: &[i8]) -> (Vec<f64>, f64) {
    let (positives, negatives) = class_sizes(signs);
    let mut start = vec![0.0; design.shape.head];
    start[0] = (positives / negatives).ln();
    (start, positives * negatives / (positives + negatives) / design.shape.rows as f64)
}
