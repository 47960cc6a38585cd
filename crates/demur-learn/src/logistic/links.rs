//! The order in which links are solved: in which batches, and from which starts.

use demur_core::Cancelled;
use rayon::prelude::*;

use super::dual::{Accuracy, Batch, Rows};
use crate::fitted::Hyperplane;
use crate::lbfgs::{Curvature, Descent, Design, Loss, minimise};
use crate::plan::Link;
use crate::problem::{Problem, class_sizes};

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
    let design = Design::new(problem, Loss::Logistic, c);
    let solution = |link: &Link, descent: Descent<'_>| {
        finish(link.label, descent.converged)?;
        Ok(design.hyperplane(&descent.weights, link))
    };
    let groups: Vec<&[Link]> = problem.plan.links.chunk_by(|a, b| a.label == b.label).collect();
    if design.columns() == design.head() {
        return relevance(problem, &design, &groups, |links, descent| solution(&links[0], descent));
    }

    // A label's links start from its binary-relevance solution, and share the curvature there.
    let starts = relevance(problem, &design, &groups, |_, descent| Ok(descent.weights))?;
    let (shape, width) = (design.shape, design.columns());
    let of_labels = |(groups, starts): (&[&[Link]], &[Vec<f64>])| {
        let mut prepared = Vec::new();
        for (links, start) in groups.iter().zip(starts) {
            let mut start = start.clone();
            start.resize(width, 0.0);
            let curvature = Curvature::at(&design, &start, &problem.signs[links[0].label]);
            prepared.push((start, curvature));
        }
        let mut links = Vec::new();
        for (group, prepared) in groups.iter().zip(&prepared) {
            links.extend(group.iter().map(|link| (link, prepared)));
        }

        let mut solutions = Vec::new();
        for batch in links.chunks(shape.batch_size(width, links.len(), 1)) {
            let mut descents = Vec::new();
            for &(link, (start, curvature)) in batch {
                descents.push(Descent::new(
                    &problem.signs[link.label],
                    start.clone(),
                    link.earlier(),
                    curvature,
                ));
            }
            minimise(&design, &mut descents, &problem.progress)?;
            for ((link, _), descent) in batch.iter().zip(descents) {
                solutions.push(solution(link, descent)?);
            }
        }
        Ok(solutions)
    };
    // Labels with few links share a batch, unless each brings a Hessian.
    let together = if shape.starts_factored(width) {
        1
    } else {
        (shape.max_batch_size(width) / shape.links_per_label).max(1)
    };
    let tasks = groups.par_chunks(together).zip(starts.par_chunks(together)).with_max_len(1);
    let by_task: Vec<Vec<Hyperplane>> = tasks.map(of_labels).collect::<Result<_, _>>()?;
    Ok(by_task.into_iter().flatten().collect())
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
    let by_batch: Vec<Vec<_>> =
        Batch::deal(problem).into_par_iter().with_max_len(1).map(of_batch).collect::<Result<_, _>>()?;
    drop(rows);
    let (mut hyperplanes, converged): (Vec<_>, Vec<bool>) = by_batch.into_iter().flatten().unzip();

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
        let curvature = Curvature::at(&design, &start, signs);
        Descent::new(signs, start, [].into_iter(), &curvature)
    };
    let finished = in_batches(problem, &design, &open, begin, |&at, descent| {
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
    let gram = design.moments(design.head(), &vec![1.0; design.rows()]);
    let begin = |links: &&[Link]| {
        let signs = &problem.signs[links[0].label];
        let (start, weight) = cold_start(design, signs);
        Descent::new(signs, start, [].into_iter(), &Curvature::new(design, &gram, weight))
    };
    in_batches(problem, design, groups, begin, |links, descent| keep(links, descent))
}

/// The best weights with only an intercept, and the mean of the rows' weights in the Hessian there.
pub(super) fn cold_start(design: &Design, signs: &[i8]) -> (Vec<f64>, f64) {
    let (positives, negatives) = class_sizes(signs);
    let mut start = vec![0.0; design.head()];
    start[0] = (positives / negatives).ln();
    (start, positives * negatives / (positives + negatives) / design.rows() as f64)
}

/// Runs the descent that `begin` makes of each task, on the features alone, and keeps what `keep` makes of it.
pub(super) fn in_batches<'a, Task: Sync, T: Send>(
    problem: &Problem<'_>,
    design: &Design,
    tasks: &[Task],
    begin: impl Fn(&Task) -> Descent<'a> + Sync,
    keep: impl Fn(&Task, Descent<'a>) -> Result<T, Cancelled> + Sync,
) -> Result<Vec<T>, Cancelled> {
    let of_batch = |tasks: &[Task]| {
        let mut descents: Vec<Descent<'_>> = tasks.iter().map(&begin).collect();
        minimise(design, &mut descents, &problem.progress)?;
        tasks.iter().zip(descents).map(|(task, descent)| keep(task, descent)).collect()
    };
    let size = design.shape.batch_size(design.head(), tasks.len(), design.shape.parallel_batches());
    let by_batch: Vec<Vec<T>> =
        tasks.par_chunks(size).with_max_len(1).map(of_batch).collect::<Result<_, _>>()?;
    Ok(by_batch.into_iter().flatten().collect())
}
