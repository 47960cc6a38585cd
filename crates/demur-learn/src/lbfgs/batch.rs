//! Models that step together, so that they share each product with the design matrix.

use demur_core::Cancelled;

use super::descent::Descent;
use super::design::Design;
use super::loss;
use super::preconditioner::Curvature;
use super::sparse::Lanes;
use crate::progress::Progress;
use crate::simd::Aligned;

/// How often a model may restart with a new preconditioner.
const MAX_RESTARTS: usize = 30;

/// After this many rounds on a diagonal preconditioner, a model gets the whole Hessian if that can be factored.
const DIAGONAL_RESTARTS: usize = 5;

/// Runs the descents until they converge or give up.
pub(crate) fn minimise(
    design: &Design,
    descents: &mut [Descent<'_>],
    progress: &Progress<'_>,
) -> Result<(), Cancelled> {
    let (shape, rows, width) = (design.shape, design.rows(), descents[0].weights.len());
    let mut batch = Batch {
        design,
        width,
        scores: Aligned::zeros(rows * descents.len()),
        work: Aligned::zeros(rows * descents.len()),
        residuals: Aligned::zeros(rows),
        vectors: Vec::with_capacity(width * descents.len()),
        sums: vec![0.0; width * descents.len()],
        lanes: Lanes::default(),
    };
    let mut open: Vec<&mut Descent<'_>> = descents.iter_mut().collect();
    let mut factored = shape.starts_factored(width);
    for round in 0..MAX_RESTARTS {
        // A new Hessian costs about as much as width / 4 steps; a new diagonal is cheap, but loses the history.
        let steps = if factored { (width / 4).max(12) } else { 10 << round.min(5) };
        batch.descend(&mut open, steps, progress)?;
        factored |= round + 1 >= DIAGONAL_RESTARTS && shape.can_factor(width);
        batch.verify_convergence(&mut open, factored, progress)?;
        open.retain(|descent| !descent.converged);
        if open.is_empty() {
            break;
        }
    }
    Ok(())
}

struct Batch<'a> {
    design: &'a Design,
    width: usize,
    /// Each model's scores, one model after another.
    scores: Aligned,
    /// By turns the changes of the scores and the residuals, for the models still moving.
    work: Aligned,
    residuals: Aligned,
    /// Their weights or directions, in single precision.
    vectors: Vec<f32>,
    /// Their sums over the rows, for each column.
    sums: Vec<f64>,
    lanes: Lanes,
}

impl Batch<'_> {
    /// Takes up to `steps` steps, and marks the descents that seem to have converged.
    fn descend(
        &mut self,
        open: &mut [&mut Descent<'_>],
        steps: usize,
        progress: &Progress<'_>,
    ) -> Result<(), Cancelled> {
        let (design, width, tolerance, rows) =
            (self.design, self.width, self.design.tolerance, self.design.rows());
        let Self { scores, work, residuals, vectors, sums, lanes, .. } = self;
        let scores = &mut scores[..open.len() * rows];
        vectors.clear();
        for descent in open.iter() {
            vectors.extend(descent.weights.iter().map(|&weight| weight as f32));
        }
        design.scores(width, vectors, scores, lanes);
        let mut moving: Vec<_> = open.iter_mut().zip(scores.chunks_mut(rows)).collect();
        for ((descent, scores), work) in moving.iter_mut().zip(work.chunks_mut(rows)) {
            descent.direction.clear();
            loss::residuals(design.loss, descent.signs, scores, work);
        }

        for steps_left in (0..=steps).rev() {
            progress.check_cancelled()?;
            let gradients = &mut sums[..moving.len() * width];
            design.column_sums(width, &work[..moving.len() * rows], false, gradients, lanes);
            let mut gradients = gradients.chunks(width);
            vectors.clear();
            moving.retain_mut(|(descent, _)| {
                descent.update_gradient(design, gradients.next().expect("a gradient for each model"));
                let decrement = descent.two_loop_recursion();
                descent.converged = (0.0..=tolerance).contains(&decrement);
                let continues = decrement > tolerance && decrement.is_finite();
                if continues {
                    vectors.extend(descent.direction.iter().map(|&entry| entry as f32));
                }
                continues
            });
            if moving.is_empty() || steps_left == 0 {
                break;
            }
            let changes = &mut work[..moving.len() * rows];
            design.scores(width, vectors, changes, lanes);
            for ((descent, scores), changes) in moving.iter_mut().zip(changes.chunks_mut(rows)) {
                descent.line_search(design, scores, changes, residuals);
            }
        }
        Ok(())
    }

    /// Holds each claim of convergence against the Hessian's present diagonal, since an old preconditioner can
    /// hide a slope in a direction that has flattened. Gives those that go on a new preconditioner.
    fn verify_convergence(
        &mut self,
        open: &mut [&mut Descent<'_>],
        factored: bool,
        progress: &Progress<'_>,
    ) -> Result<(), Cancelled> {
        let (design, width, rows) = (self.design, self.width, self.design.rows());
        let weights = &mut self.scores[..open.len() * rows];
        for (descent, scores) in open.iter().zip(weights.chunks_mut(rows)) {
            loss::weigh(design.loss, descent.signs, scores);
        }
        let squares = &mut self.sums[..open.len() * width];
        design.column_sums(width, weights, true, squares, &mut self.lanes);
        for (descent, squares) in open.iter_mut().zip(squares.chunks(width)) {
            let mut columns = descent.gradient.iter().zip(squares).zip(&design.penalties);
            descent.converged &= columns
                .all(|((slope, square), penalty)| slope * slope <= design.tolerance * (square + penalty));
        }

        let mut sums = Vec::new();
        if !factored && open.iter().any(|descent| !descent.converged) {
            sums = vec![0.0; squares.len()];
            design.column_sums(width, weights, false, &mut sums, &mut self.lanes);
        }
        for (at, descent) in open.iter_mut().enumerate().filter(|(_, descent)| !descent.converged) {
            progress.check_cancelled()?;
            let curvature = if factored {
                Curvature::new(design, &design.full_moments(width, &weights[at * rows..][..rows]), 1.0)
            } else {
                Curvature::diagonal(
                    design,
                    &sums[at * width..][..width],
                    &squares[at * width..][..width],
                    1.0,
                )
            };
            descent.restart(&curvature);
        }
        Ok(())
    }
}
