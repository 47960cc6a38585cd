//! Approximate inverses of a link's Hessian.

use std::sync::Arc;

use faer::Mat;

use super::design::{Design, Moments};
use super::triangle::{Triangle, backward, forward, padded};
use crate::algebra::{cholesky, outer_square};
use crate::simd::{dot, vectorised};

/// Single-precision moments are this uncertain, as a share of the diagonal.
const SLACK: f64 = 3e-7;

/// The Hessian at one point, over all label columns, in the form that links share.
pub(crate) enum Curvature {
    /// The Cholesky factor's columns for the intercept and the features, the Schur complement of the labels, and
    /// the Hessian's diagonal. Unless it `needs_factor`, a link takes only that complement's diagonal.
    Factored { head: Arc<Triangle>, schur: Mat<f64>, needs_factor: bool, diagonal: Arc<[f64]> },
    /// Each column's mean, and the inverse of the diagonal once that mean is subtracted. Without the means,
    /// every column would pull against the intercept.
    Diagonal { means: Arc<[f64]>, inverses: Arc<[f64]>, head: usize },
}

/// A [`Curvature`] cut down to one link's columns.
pub(super) enum Preconditioner {
    /// `gains` say how much more weight each of the link's label columns has gained than all rows together.
    Factored {
        head: Arc<Triangle>,
        tail: Triangle,
        diagonal: Arc<[f64]>,
        gains: Vec<f32>,
    },
    Diagonal {
        means: Arc<[f64]>,
        inverses: Arc<[f64]>,
    },
}

impl Curvature {
    /// The penalty's Hessian plus `scale` times the moments.
    pub(crate) fn new(design: &Design, moments: &Moments, scale: f64) -> Self {
        match moments {
            Moments::Diagonal { sums, squares } => Self::diagonal(design, sums, squares, scale),
            Moments::Full(full) => Self::factored(design, full, scale).unwrap_or_else(|| {
                let squares: Vec<f64> = (0..full.ncols()).map(|at| full[(at, at)]).collect();
                Self::diagonal(design, full.col_as_slice(0), &squares, scale)
            }),
        }
    }

    fn factored(design: &Design, moments: &Mat<f64>, scale: f64) -> Option<Self> {
        let (head, labels) = (design.shape.head, moments.ncols() - design.shape.head);
        let mut hessian = moments.clone();
        for (column, penalty) in design.penalties[..moments.ncols()].iter().enumerate() {
            hessian.col_as_slice_mut(column).iter_mut().for_each(|entry| *entry *= scale);
            hessian[(column, column)] += penalty;
        }
        let diagonal = hessian.diagonal().column_vector().iter().copied().collect();
        let factor = cholesky(hessian, SLACK)?;
        let mut schur = Mat::zeros(labels, labels);
        outer_square(schur.as_mut(), factor.L().submatrix(head, head, labels, labels));
        let coupling = |column: usize| {
            let below = schur.col_as_slice(column).iter().enumerate().skip(column + 1);
            below.map(|(row, entry)| entry * entry / schur[(row, row)]).sum::<f64>() / schur[(column, column)]
        };
        // With few rows for its labels, a link's own factor takes longer than the steps that it saves.
        let needs_factor =
            labels * labels < 8 * design.shape.rows || (0..labels).map(coupling).sum::<f64>() > labels as f64;
        Some(Self::Factored {
            head: Arc::new(Triangle::new(factor.L().subcols(0, head))),
            schur,
            needs_factor,
            diagonal,
        })
    }

    fn diagonal(design: &Design, sums: &[f64], squares: &[f64], scale: f64) -> Self {
        let total = sums[0].max(f64::MIN_POSITIVE);
        let mut means: Vec<f64> = sums.iter().map(|sum| sum / total).collect();
        means[0] = 0.0;
        let inverse = |at: usize| {
            let variance = (squares[at] - means[at] * sums[at]).max(SLACK * squares[at]);
            1.0 / (scale * variance + design.penalties[at]).max(f64::MIN_POSITIVE)
        };
        let inverses = (0..sums.len()).map(inverse).collect();
        Self::Diagonal { means: means.into(), inverses, head: design.shape.head }
    }

    /// The number of columns that every link uses.
    pub(super) fn head(&self) -> usize {
        match self {
            Self::Factored { head, .. } => head.columns(),
            Self::Diagonal { head, .. } => *head,
        }
    }

    /// For the link that uses these label columns, counted from the start of the design matrix.
    pub(super) fn restrict(&self, columns: &[usize]) -> Preconditioner {
        match self {
            Self::Diagonal { means, inverses, .. } => {
                Preconditioner::Diagonal { means: Arc::clone(means), inverses: Arc::clone(inverses) }
            }
            Self::Factored { head, schur, needs_factor, diagonal } => {
                let (size, offset) = (columns.len(), self.head());
                let factor = needs_factor.then(|| {
                    let mut own = Mat::zeros(size, size);
                    for (at, &column) in columns.iter().enumerate() {
                        let source = schur.col_as_slice(column - offset);
                        let targets = own.col_as_slice_mut(at)[at..].iter_mut();
                        targets.zip(&columns[at..]).for_each(|(target, &row)| *target = source[row - offset]);
                    }
                    cholesky(own, 1e-12)
                });
                let tail = match factor.flatten() {
                    Some(factor) => Triangle::new(factor.L()),
                    None => Triangle::diagonal(
                        columns.iter().map(|column| schur[(column - offset, column - offset)].sqrt()),
                    ),
                };
                let (head, diagonal) = (Arc::clone(head), Arc::clone(diagonal));
                Preconditioner::Factored { head, tail, diagonal, gains: vec![1.0; size] }
            }
        }
    }
}

impl Preconditioner {
    /// Follows the Hessian to where it has this entry for the intercept, and `now(column)` on its diagonal for a label.
    /// Gives the factor for the steps that the intercept's entry calls for, unless that has changed too much to tell.
    ///
    /// As a link learns its labels' weights, the rows of each label gain or lose weight together, by a factor of two or
    /// more. In the features' part of the Hessian such changes average out. So scaling the labels' part serves as
    /// well as a new Hessian, and costs only a sum over their non-zeros.
    pub(super) fn follow(
        &mut self,
        columns: &[usize],
        weight: f64,
        now: impl Fn(usize) -> f64,
    ) -> Option<f64> {
        let Self::Factored { diagonal, gains, .. } = self else { return None };
        let stretch = (diagonal[0] / weight).clamp(0.5, 2.0);
        for (gain, &column) in gains.iter_mut().zip(columns) {
            *gain = (stretch * now(column) / diagonal[column]).clamp(0.01, 100.0) as f32;
        }
        (0.5 < stretch && stretch < 2.0).then_some(stretch)
    }

    /// Takes the labels' mean gains over the first step, in which Newton's method expects `increase(column)` on the
    /// diagonal. Were the rows' weights exponential in their scores, that step would then be exact for each label alone.
    pub(super) fn anticipate(&mut self, columns: &[usize], increase: impl Fn(usize) -> f64) {
        let Self::Factored { diagonal, gains, .. } = self else { return };
        for (gain, &column) in gains.iter_mut().zip(columns) {
            let share = (increase(column) / diagonal[column]).clamp(-0.8, 500.0);
            *gain = if share.abs() > 1e-6 { (share / share.ln_1p()) as f32 } else { 1.0 };
        }
    }

    /// Multiplies by the approximate inverse Hessian. Entries outside the link's `columns` are 0, before and after.
    pub(super) fn apply(&self, vector: &mut [f64], columns: &[usize]) {
        match self {
            // A label's gain multiplies its row of the head's factor, and its entry on the Schur complement's diagonal.
            Self::Factored { head, tail, gains, .. } => {
                let mut all = padded(vector.iter().map(|&entry| entry as f32));
                forward(head, &mut all);
                let entries = all.as_flattened_mut();
                let reduced = |(&column, gain): (&usize, &f32)| {
                    (gain * entries[column] + (1.0 - gain) * vector[column] as f32) / gain.sqrt()
                };
                let mut own = padded(columns.iter().zip(gains).map(reduced));
                forward(tail, &mut own);
                backward(tail, &mut own);
                entries[head.columns()..].fill(0.0);
                for ((&column, gain), entry) in columns.iter().zip(gains).zip(own.as_flattened()) {
                    entries[column] = entry * gain.sqrt();
                }
                backward(head, &mut all);
                vector
                    .iter_mut()
                    .zip(all.as_flattened())
                    .for_each(|(target, &entry)| *target = f64::from(entry));
                columns.iter().zip(gains).for_each(|(&column, &gain)| vector[column] /= f64::from(gain));
            }
            Self::Diagonal { means, inverses } => {
                divide_centred(vector, means, inverses);
                vector[0] -= dot(vector, means);
            }
        }
    }
}

vectorised! {
    fn divide_centred(vector: &mut [f64], means: &[f64], inverses: &[f64]) {
        let intercept = vector[0];
        for ((entry, mean), inverse) in vector.iter_mut().zip(means).zip(inverses) {
            let divided = (*entry - mean * intercept) * inverse;
            *entry = if *entry == 0.0 { 0.0 } else { divided };
        }
    }
}
