//! Approximate inverses of a link's Hessian.

use std::sync::Arc;

use faer::Mat;

use super::design::{Design, Moments};
use super::loss;
use super::sparse::Lanes;
use super::triangle::{Triangle, backward, forward, padded};
use crate::algebra::{cholesky, outer_square};
use crate::simd::{dot, vectorised};

/// Single-precision moments are this uncertain, as a share of the diagonal.
const SLACK: f64 = 3e-7;

/// The Hessian at one point, over all label columns, in the form that links share.
pub(crate) enum Curvature {
    /// The Cholesky factor's columns for the intercept and the features, and the Schur complement of the labels.
    Factored { head: Arc<Triangle>, schur: Mat<f64> },
    /// Each column's mean, and the inverse of the diagonal once that mean is subtracted. Without the means,
    /// every column would pull against the intercept.
    Diagonal { means: Arc<[f64]>, inverses: Arc<[f64]>, head: usize },
}

/// A [`Curvature`] cut down to one link's columns.
pub(super) enum Preconditioner {
    Factored { head: Arc<Triangle>, tail: Triangle, columns: Vec<usize> },
    Diagonal { means: Arc<[f64]>, inverses: Arc<[f64]> },
}

impl Curvature {
    /// The Hessian of a label's objective at these weights.
    pub(crate) fn at(design: &Design, weights: &[f64], signs: &[i8]) -> Self {
        let mut rows = vec![0.0; design.rows()];
        design.scores(
            weights.len(),
            &weights.iter().map(|&weight| weight as f32).collect::<Vec<_>>(),
            &mut rows,
            &mut Lanes::default(),
        );
        loss::weigh(design.loss, signs, &mut rows);
        Self::new(design, &design.moments(weights.len(), &rows), 1.0)
    }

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
        let (head, labels) = (design.head(), moments.ncols() - design.head());
        let mut hessian = moments.clone();
        for (column, penalty) in design.penalties[..moments.ncols()].iter().enumerate() {
            hessian.col_as_slice_mut(column).iter_mut().for_each(|entry| *entry *= scale);
            hessian[(column, column)] += penalty;
        }
        let factor = cholesky(hessian, SLACK)?;
        let mut schur = Mat::zeros(labels, labels);
        outer_square(schur.as_mut(), factor.L().submatrix(head, head, labels, labels));
        Some(Self::Factored { head: Arc::new(Triangle::new(factor.L().subcols(0, head))), schur })
    }

    pub(super) fn diagonal(design: &Design, sums: &[f64], squares: &[f64], scale: f64) -> Self {
        let total = sums[0].max(f64::MIN_POSITIVE);
        let mut means: Vec<f64> = sums.iter().map(|sum| sum / total).collect();
        means[0] = 0.0;
        let inverse = |at: usize| {
            let variance = (squares[at] - means[at] * sums[at]).max(SLACK * squares[at]);
            1.0 / (scale * variance + design.penalties[at]).max(f64::MIN_POSITIVE)
        };
        let inverses = (0..sums.len()).map(inverse).collect();
        Self::Diagonal { means: means.into(), inverses, head: design.head() }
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
            Self::Factored { head, schur } => {
                let (size, offset) = (columns.len(), self.head());
                let mut own = Mat::zeros(size, size);
                for (at, &column) in columns.iter().enumerate() {
                    let source = schur.col_as_slice(column - offset);
                    let targets = own.col_as_slice_mut(at)[at..].iter_mut();
                    targets.zip(&columns[at..]).for_each(|(target, &row)| *target = source[row - offset]);
                }
                let tail = match cholesky(own, 1e-12) {
                    Some(factor) => Triangle::new(factor.L()),
                    None => Triangle::new(Mat::identity(size, size).as_ref()),
                };
                Preconditioner::Factored { head: Arc::clone(head), tail, columns: columns.to_vec() }
            }
        }
    }
}

impl Preconditioner {
    /// Multiplies by the approximate inverse Hessian. Entries outside the link's columns are 0, before and after.
    pub(super) fn apply(&self, vector: &mut [f64]) {
        match self {
            Self::Factored { head, tail, columns } => {
                let mut all = padded(vector.iter().map(|&entry| entry as f32));
                forward(head, &mut all);
                let entries = all.as_flattened_mut();
                let mut own = padded(columns.iter().map(|&column| entries[column]));
                forward(tail, &mut own);
                backward(tail, &mut own);
                entries[head.columns()..].fill(0.0);
                columns.iter().zip(own.as_flattened()).for_each(|(&column, &entry)| entries[column] = entry);
                backward(head, &mut all);
                vector
                    .iter_mut()
                    .zip(all.as_flattened())
                    .for_each(|(target, &entry)| *target = f64::from(entry));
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
