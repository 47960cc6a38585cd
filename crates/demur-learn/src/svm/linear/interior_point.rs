//! Mehrotra's predictor-corrector method for the linear SVM, after Ferris and Munson, *Interior-point methods
//! for massive support vector machines*. With z = (x, 1) and v = (w, b), it solves
//!
//! ```text
//! w = Σ yᵢ αᵢ xᵢ,   Σ yᵢ αᵢ = 0,   yᵢ zᵢ·v + lossᵢ − surplusᵢ = 1,   αᵢ surplusᵢ = (C − αᵢ) lossᵢ = 0
//! ```
//!
//! Each step is one system in v, and the number of steps hardly depends on how the features are scaled.

use demur_core::Cancelled;
use faer::linalg::solvers::{Llt, Solve};
use faer::{Mat, MatMut, MatRef};

use super::inputs::Inputs;
use crate::algebra::{cholesky, outer_square};
use crate::fitted::Hyperplane;
use crate::problem::known_rows;
use crate::progress::Progress;
use crate::simd::{add_scaled, dot};

/// For the duality gap as a share of the objective.
const GAP_TOLERANCE: f64 = 1e-8;

const MAX_ITERATIONS: usize = 200;

/// A step goes this share of the way to the boundary at most.
const BOUNDARY_FRACTION: f64 = 0.995;

/// Rows in one product for the system's matrix.
const BLOCK: usize = 256;

/// One row's variables, all positive, or a step in them.
#[derive(Clone, Copy, Default)]
struct Point {
    alpha: f64,
    /// C − α, kept apart so that it has digits of its own near 0.
    room: f64,
    surplus: f64,
    loss: f64,
}

impl Point {
    fn gap(self) -> f64 {
        self.alpha * self.surplus + self.room * self.loss
    }

    fn weight(self) -> f64 {
        1.0 / (self.loss / self.room + self.surplus / self.alpha)
    }

    fn moved(self, length: f64, step: Self) -> Self {
        Self {
            alpha: self.alpha + length * step.alpha,
            room: self.room + length * step.room,
            surplus: self.surplus + length * step.surplus,
            loss: self.loss + length * step.loss,
        }
    }

    /// The inverse of the longest step that keeps all four positive.
    fn inverse_max_length(self, step: Self) -> f64 {
        (-step.alpha / self.alpha)
            .max(-step.room / self.room)
            .max(-step.surplus / self.surplus)
            .max(-step.loss / self.loss)
    }
}

struct Path<'a> {
    inputs: &'a Inputs<'a>,
    /// The rows in use, and their signs.
    rows: Vec<(usize, f64)>,
    points: Vec<Point>,
    /// The weights, then the intercept.
    v: Vec<f64>,
    /// Each row's y z·v.
    margins: Vec<f64>,
}

/// A Newton step in the fields of a [`Path`].
struct Direction {
    points: Vec<Point>,
    v: Vec<f64>,
    margins: Vec<f64>,
}

/// The solution, and whether it converged.
pub(super) fn solve(
    inputs: &Inputs<'_>,
    signs: &[i8],
    progress: &Progress<'_>,
) -> Result<(Hyperplane, bool), Cancelled> {
    let rows: Vec<(usize, f64)> = known_rows(signs).map(|row| (row, f64::from(signs[row]))).collect();
    let (count, width, c) = (rows.len(), inputs.width, inputs.c);
    let points = vec![Point { alpha: c / 2.0, room: c / 2.0, surplus: 1.0, loss: 2.0 }; count];
    let mut path = Path { inputs, rows, points, v: vec![0.0; width + 1], margins: vec![0.0; count] };
    let at_rest = vec![Point::default(); count];
    // The share that is left of the first point's error in the equations.
    let mut infeasibility = 1.0;
    let mut converged = false;
    for _ in 0..MAX_ITERATIONS {
        progress.check_cancelled()?;
        let gap: f64 = path.points.iter().map(|point| point.gap()).sum();
        let losses: f64 = path.points.iter().map(|point| point.loss).sum();
        converged = infeasibility <= GAP_TOLERANCE
            && gap <= GAP_TOLERANCE * (dot(&path.v[..width], &path.v) / 2.0 + c * losses);
        if converged {
            break;
        }
        let Some(system) = path.system() else { break };
        let predictor = path.step(&system, 0.0, &at_rest);
        let length = path.length(&predictor, 1.0);
        let reached: f64 = path
            .points
            .iter()
            .zip(&predictor.points)
            .map(|(point, &step)| point.moved(length, step).gap())
            .sum();
        let step = path.step(&system, (reached / gap).powi(3) * gap / (2 * count) as f64, &predictor.points);
        if !step.v.iter().all(|entry| entry.abs() < 1e20 / inputs.features.scale) {
            break;
        }
        let length = path.length(&step, BOUNDARY_FRACTION);
        path.points.iter_mut().zip(step.points).for_each(|(point, step)| *point = point.moved(length, step));
        add_scaled(&mut path.v, length, &step.v);
        add_scaled(&mut path.margins, length, &step.margins);
        infeasibility *= 1.0 - length;
    }
    Ok((Hyperplane { intercept: path.v[width], weights: path.v[..width].to_vec() }, converged))
}

impl Path<'_> {
    /// target += scale · z
    fn add_row(&self, row: usize, target: &mut [f64], scale: f64) {
        self.inputs.add_to(row, target, scale);
        target[self.inputs.width] += scale;
    }

    /// Factors the penalty's Hessian plus Σ weight · z zᵀ.
    fn system(&self) -> Option<Llt<f64>> {
        let size = self.v.len();
        let mut total = Mat::<f64>::identity(size, size);
        total[(size - 1, size - 1)] = 0.0;
        if self.inputs.features.is_sparse {
            self.add_sparse_squares(&mut total);
        } else {
            self.add_dense_squares(&mut total);
        }
        cholesky(total, 1e-15)
    }

    fn add_sparse_squares(&self, total: &mut Mat<f64>) {
        let mut z = Vec::new();
        for (&(row, _), point) in self.rows.iter().zip(&self.points) {
            z.clear();
            z.extend(
                self.inputs
                    .parts(row)
                    .into_iter()
                    .flatten()
                    .map(|&(column, x)| (column as usize, f64::from(x))),
            );
            z.push((self.inputs.width, 1.0));
            let weight = point.weight();
            for (at, &(column, x)) in z.iter().enumerate() {
                let (sums, scale) = (total.col_as_slice_mut(column), weight * x);
                z[at..].iter().for_each(|&(other, x)| sums[other] += scale * x);
            }
        }
    }

    fn add_dense_squares(&self, total: &mut Mat<f64>) {
        let size = self.v.len();
        let mut part = Mat::zeros(size, size);
        let mut block = vec![0.0; BLOCK * size];
        for (rows, points) in self.rows.chunks(BLOCK).zip(self.points.chunks(BLOCK)) {
            let block = &mut block[..rows.len() * size];
            block.fill(0.0);
            for ((target, &(row, _)), point) in block.chunks_mut(size).zip(rows).zip(points) {
                self.add_row(row, target, point.weight().sqrt());
            }
            outer_square(part.as_mut(), MatRef::from_column_major_slice(block, size, rows.len()));
            (0..size).for_each(|at| {
                add_scaled(&mut total.col_as_slice_mut(at)[at..], 1.0, &part.col_as_slice(at)[at..])
            });
        }
    }

    /// The Newton step to where both products of each row equal `target`, corrected for the step `predictor`.
    fn step(&self, system: &Llt<f64>, target: f64, predictor: &[Point]) -> Direction {
        let width = self.inputs.width;
        // The changes of surplus and loss if α stayed, and the change of margin that the row would then need.
        let right_sides = |at: usize| {
            let (point, predictor) = (self.points[at], predictor[at]);
            let surplus = (target - predictor.alpha * predictor.surplus) / point.alpha - point.surplus;
            let loss = (target - predictor.room * predictor.loss) / point.room - point.loss;
            (surplus, loss, 1.0 - self.margins[at] + (point.surplus + surplus) - (point.loss + loss))
        };
        let mut v: Vec<f64> = self.v.iter().map(|entry| -entry).collect();
        v[width] = 0.0;
        for (at, (&(row, sign), point)) in self.rows.iter().zip(&self.points).enumerate() {
            self.add_row(row, &mut v, sign * (point.alpha + point.weight() * right_sides(at).2));
        }
        system.solve_in_place(MatMut::from_column_major_slice_mut(&mut v, width + 1, 1));

        let margins: Vec<f64> =
            self.rows.iter().map(|&(row, sign)| sign * (self.inputs.dot(row, &v) + v[width])).collect();
        let change = |(at, point): (usize, &Point)| {
            let (surplus, loss, margin) = right_sides(at);
            let alpha = point.weight() * (margin - margins[at]);
            let surplus = surplus - alpha * point.surplus / point.alpha;
            Point { alpha, room: -alpha, surplus, loss: loss + alpha * point.loss / point.room }
        };
        Direction { points: self.points.iter().enumerate().map(change).collect(), v, margins }
    }

    /// How much of a step goes this share of the way to the boundary, 1 at most.
    fn length(&self, step: &Direction, share: f64) -> f64 {
        share
            / self
                .points
                .iter()
                .zip(&step.points)
                .map(|(point, &step)| point.inverse_max_length(step))
                .fold(share, f64::max)
    }
}
