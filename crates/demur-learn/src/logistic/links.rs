//! The order in which links are solved: in which batches, and from which starts.

use demur_core::Cancelled;
use rayon::prelude::*;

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
        let (positives, negatives) = class_sizes(signs);
        let mut start = vec![0.0; design.head()];
        start[0] = (positives / negatives).ln();
        let weight = positives * negatives / (positives + negatives) / design.rows() as f64;
        Descent::new(signs, start, [].into_iter(), &Curvature::new(design, &gram, weight))
    };
    let of_batch = |groups: &[&[Link]]| {
        let mut descents: Vec<Descent<'_>> = groups.iter().map(begin).collect();
        minimise(design, &mut descents, &problem.progress)?;
        groups.iter().zip(descents).map(|(links, descent)| keep(links, descent)).collect()
    };
    let size = design.shape.batch_size(design.head(), groups.len(), design.shape.parallel_batches());
    let by_batch: Vec<Vec<T>> =
        groups.par_chunks(size).with_max_len(1).map(of_batch).collect::<Result<_, _>>()?;
    Ok(by_batch.into_iter().flatten().collect())
}
