//! The matrix products and factorisations that faer does, each on one thread.

use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::{matmul, triangular};
use faer::traits::ComplexField;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};

/// product = left · right
pub(crate) fn multiply<T: ComplexField>(product: MatMut<'_, T>, left: MatRef<'_, T>, right: MatRef<'_, T>) {
    matmul(product, Accum::Replace, left, right, T::one_impl(), Par::Seq);
}

/// The lower triangle of factor · factorᵀ.
pub(crate) fn outer_square<T: ComplexField>(square: MatMut<'_, T>, factor: MatRef<'_, T>) {
    let (right, one) = (factor.transpose(), T::one_impl());
    triangular::matmul(
        square,
        TriangularLower,
        Accum::Replace,
        factor,
        Rectangular,
        right,
        Rectangular,
        one,
        Par::Seq,
    );
}

/// The Cholesky factor of a matrix given by its lower triangle. The diagonal is raised by the share `slack`,
/// and by more if rounding has left the matrix indefinite. `None` only for a matrix that is not finite or has
/// a diagonal entry that is not positive.
pub(crate) fn cholesky(mut matrix: Mat<f64>, mut slack: f64) -> Option<faer::linalg::solvers::Llt<f64>> {
    while slack < 1e6 {
        (0..matrix.nrows()).for_each(|at| matrix[(at, at)] *= 1.0 + slack);
        if let Ok(factor) = matrix.llt(Side::Lower) {
            return Some(factor);
        }
        slack *= 30.0;
    }
    None
}
