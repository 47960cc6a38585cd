//! The order in which links are solved: in which batches, and from which starts.

use rayon::prelude::*;

use super::batch::Batch;
use super::descent::{self, Descent};
use super::design::{self, Design};
use super::preconditioner::Curvature;
use crate::fitted::Hyperplane;
use crate::plan::Link;
use crate::problem::{Problem, class_sizes};
use crate::progress::Cancelled;

/// Solves each link, and calls `finish(label, converged)` for it.
pub(super) fn solve(
    problem: &Problem<'_>,
    c: f64,
    finish: &(dyn Fn(usize, bool) -> Result<(), Cancelled> + Sync),
) -> Result<Vec<Hyperplane>, Cancelled> {
    let design = Design::new(problem, c);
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
    let of_label = |(links, mut start): (&&[Link], Vec<f64>)| {
        let signs = &problem.signs[links[0].label];
        start.resize(design.columns(), 0.0);
        let curvature = Curvature::at(&design, &start, signs);
        let mut solutions = Vec::new();
        for links in links.chunks(batch_size(&design, design.columns(), links.len(), 1)) {
            let begin = |link| Descent::new(signs, start.clone(), Link::earlier(link), &curvature);
            let mut descents: Vec<Descent<'_>> = links.iter().map(begin).collect();
            Batch::minimise(&design, &mut descents, &problem.progress)?;
            for (link, descent) in links.iter().zip(descents) {
                solutions.push(solution(link, descent)?);
            }
        }
        Ok(solutions)
    };
    let by_label: Vec<Vec<Hyperplane>> =
        groups.par_iter().zip(starts).with_max_len(1).map(of_label).collect::<Result<_, _>>()?;
    Ok(by_label.into_iter().flatten().collect())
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
        Batch::minimise(design, &mut descents, &problem.progress)?;
        groups.iter().zip(descents).map(|(links, descent)| keep(links, descent)).collect()
    };
    let size = batch_size(design, design.head(), groups.len(), 2);
    let by_batch: Vec<Vec<T>> =
        groups.par_chunks(size).with_max_len(1).map(of_batch).collect::<Result<_, _>>()?;
    Ok(by_batch.into_iter().flatten().collect())
}

/// Splits `models` evenly into a multiple of `multiple` batches. The threads have no say in this, since a
/// matrix product's rounding may depend on its shape.
fn batch_size(design: &Design, columns: usize, models: usize, multiple: usize) -> usize {
    let most = largest_batch(design.rows() as f64, columns as f64, design.is_sparse());
    models.div_ceil(models.div_ceil(most).next_multiple_of(multiple).max(1)).max(1)
}

fn largest_batch(rows: f64, columns: f64, sparse: bool) -> usize {
    const BUDGET: f64 = (64 << 20) as f64;
    let most = if sparse { crate::simd::LANES } else { 64 };
    // Tall data may exceed the budget, since reading its matrix for only a few models would be slow.
    let least = if rows > 8.0 * columns { 16 } else { 1 };
    ((BUDGET / model_bytes(rows, columns, sparse)) as usize).clamp(least, most)
}

/// The memory of one model while it is fitted.
fn model_bytes(rows: f64, columns: f64, sparse: bool) -> f64 {
    let factor =
        if design::uses_hessian(columns as usize, sparse) { 2.0 * columns * (columns + 32.0) } else { 0.0 };
    8.0 * rows + 8.0 * (2 * descent::MEMORY + 10) as f64 * columns + factor
}

/// The memory that all threads share, and that each thread takes, for a matrix [1 | X | Y] of this size.
/// `stored` is given if the matrix stays sparse.
pub(crate) fn working_bytes(rows: f64, columns: f64, stored: Option<f64>, batched: f64) -> (f64, f64) {
    let sparse = stored.is_some();
    let hessian = if design::uses_hessian(columns as usize, sparse) { 8.0 * columns * columns } else { 0.0 };
    let design = stored.map_or(4.0 * rows * columns, |stored| 8.0 * (stored + rows));
    let batch = batched.min(largest_batch(rows, columns, sparse) as f64) * model_bytes(rows, columns, sparse);
    // A block of rows is copied, weighted for the Hessian or squared for its diagonal.
    let block = if sparse && hessian == 0.0 { 0.0 } else { 4.0 * rows.min(design::BLOCK as f64) * columns };
    (design + hessian, batch + block + 4.0 * hessian + 8.0 * rows + 192.0 * columns)
}
