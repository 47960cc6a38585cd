//! Links that step together, so that they share each product with the design matrix.

use super::descent::Descent;
use super::design::{Design, uses_hessian};
use super::loss;
use super::preconditioner::Curvature;
use crate::progress::{Cancelled, Progress};
use crate::simd::Aligned;

/// Near the optimum, a Newton decrement λ bounds the error in a training row's probability by λ/2, and the
/// usual error is a tenth of that. The rest of the way to 1e-3 is room for L-BFGS to underestimate λ.
const DECREMENT: f64 = 3e-4;

/// How often a link may restart with a new preconditioner.
const ROUNDS: usize = 30;

pub(super) struct Batch<'a> {
    design: &'a Design,
    width: usize,
    /// For the square of the decrement.
    tolerance: f64,
    /// Each link's scores, one link after another.
    scores: Aligned,
    /// By turns the changes of the scores, the residuals and the rows' weights, for the links still moving.
    work: Aligned,
    residuals: Aligned,
}

impl<'a> Batch<'a> {
    /// Runs the descents until they converge or give up.
    pub(super) fn minimise(
        design: &'a Design,
        descents: &mut [Descent<'_>],
        progress: &Progress<'_>,
    ) -> Result<(), Cancelled> {
        let (rows, width) = (design.rows(), descents[0].weights.len());
        // Only the penalty holds the weights in directions that the training rows hardly cover, so the error in
        // a new row grows with the root of C.
        let tolerance = DECREMENT * DECREMENT / design.c.clamp(1.0, 100.0);
        let mut batch = Self {
            design,
            width,
            // Rounding in the scores of very many rows adds up to more than the usual tolerance.
            tolerance: tolerance.max(1e-12 * rows as f64),
            scores: Aligned::zeros(rows * descents.len()),
            work: Aligned::zeros(rows * descents.len()),
            residuals: Aligned::zeros(rows),
        };
        let mut open: Vec<&mut Descent<'_>> = descents.iter_mut().collect();
        for round in 0..ROUNDS {
            // A new Hessian costs about as much as width / 4 steps; a new diagonal is cheap, but loses the history.
            let steps = if batch.uses_hessian() { (width / 4).max(12) } else { 10 << round.min(5) };
            batch.descend(&mut open, steps, progress)?;
            batch.review(&mut open);
            open.retain(|descent| !descent.converged);
            if open.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn uses_hessian(&self) -> bool {
        uses_hessian(self.width, self.design.is_sparse())
    }

    /// Takes up to `steps` steps, and marks the descents that seem to have converged.
    fn descend(
        &mut self,
        open: &mut [&mut Descent<'_>],
        steps: usize,
        progress: &Progress<'_>,
    ) -> Result<(), Cancelled> {
        let Self { design, width, tolerance, ref mut scores, ref mut work, ref mut residuals } = *self;
        let rows = design.rows();
        let scores = &mut scores[..open.len() * rows];
        design.scores(width, &narrow(open.iter().map(|descent| &descent.weights)), scores);
        let mut moving: Vec<_> = open.iter_mut().zip(scores.chunks_mut(rows)).collect();
        for ((descent, scores), work) in moving.iter_mut().zip(work.chunks_mut(rows)) {
            descent.direction.clear();
            loss::residuals(descent.signs, scores, work);
        }
        for steps_left in (0..=steps).rev() {
            progress.poll()?;
            let gradients = design.column_sums(width, &work[..moving.len() * rows], false);
            let mut gradients = gradients.chunks(width);
            moving.retain_mut(|(descent, _)| {
                descent.observe(gradients.next().expect("a gradient for each link"), &design.penalties);
                let decrement = descent.aim();
                descent.converged = (0.0..=tolerance).contains(&decrement);
                decrement > tolerance && decrement.is_finite()
            });
            if moving.is_empty() || steps_left == 0 {
                break;
            }
            let changes = &mut work[..moving.len() * rows];
            design.scores(width, &narrow(moving.iter().map(|(descent, _)| &descent.direction)), changes);
            for ((descent, scores), changes) in moving.iter_mut().zip(changes.chunks_mut(rows)) {
                descent.search(&design.penalties, scores, changes, residuals);
            }
        }
        Ok(())
    }

    /// Holds each claim of convergence against the Hessian's present diagonal, since an old preconditioner can
    /// hide a slope in a direction that has flattened. Gives those that go on a new preconditioner.
    fn review(&mut self, open: &mut [&mut Descent<'_>]) {
        let (design, width, rows) = (self.design, self.width, self.design.rows());
        let uses_hessian = self.uses_hessian();
        let weights = &mut self.scores[..open.len() * rows];
        open.iter()
            .zip(weights.chunks_mut(rows))
            .for_each(|(descent, scores)| loss::weigh(descent.signs, scores));
        let squares = design.column_sums(width, weights, true);
        let sums = (!uses_hessian).then(|| design.column_sums(width, weights, false));

        for (at, descent) in open.iter_mut().enumerate() {
            let squares = &squares[at * width..][..width];
            let mut columns = descent.gradient.iter().zip(squares).zip(&design.penalties);
            descent.converged &= columns
                .all(|((slope, square), penalty)| slope * slope <= self.tolerance * (square + penalty));
            if !descent.converged {
                descent.restart(&match &sums {
                    Some(sums) => Curvature::diagonal(design, &sums[at * width..][..width], squares, 1.0),
                    None => {
                        Curvature::new(design, &design.moments(width, &weights[at * rows..][..rows]), 1.0)
                    }
                });
            }
        }
    }
}

fn narrow<'a>(vectors: impl Iterator<Item = &'a Vec<f64>>) -> Vec<f32> {
    let mut narrow = Vec::new();
    vectors.for_each(|vector| narrow.extend(vector.iter().map(|&entry| entry as f32)));
    narrow
}
