//! Logistic regression comes within 1e-3 of the optimum's probabilities, as Newton's method finds them in
//! double precision.

use demur_core::Random;
use demur_learn::Logistic;
use demur_learn::ndarray::{Array2, s};
use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side};

use crate::support::*;

/// The optimum's probabilities for all rows of `x`, given the labels of some.
pub(crate) fn newton(x: &Array2<f64>, y: &[Option<bool>], c: f64) -> Vec<f64> {
    // Moving the origin to a row changes only the intercept, which is not penalised.
    let origin = x.row(x.nrows() / 2);
    let z =
        Mat::from_fn(
            x.nrows(),
            x.ncols() + 1,
            |row, at| {
                if at == 0 { 1.0 } else { x[[row, at - 1]] - origin[at - 1] }
            },
        );
    let penalty = |at: usize| if at == 0 { 0.0 } else { 1.0 / c };
    let probabilities = |weights: &Col<f64>| -> Vec<f64> {
        (&z * weights).iter().map(|score| 1.0 / (1.0 + (-score).exp())).collect()
    };
    let gradient = |weights: &Col<f64>| {
        let p = probabilities(weights);
        let residuals = Col::from_fn(y.len(), |row| y[row].map_or(0.0, |label| p[row] - f64::from(label)));
        z.transpose() * residuals + Col::from_fn(z.ncols(), |at| penalty(at) * weights[at])
    };
    let mut weights = Col::zeros(z.ncols());
    for _ in 0..200 {
        let p = probabilities(&weights);
        let bend = |row: usize| y[row].map_or(0.0, |_| p[row] * (1.0 - p[row]));
        let mut hessian =
            z.transpose() * Mat::from_fn(z.nrows(), z.ncols(), |row, at| bend(row) * z[(row, at)]);
        (0..z.ncols()).for_each(|at| hessian[(at, at)] = hessian[(at, at)] * (1.0 + 1e-14) + penalty(at));
        let slope = gradient(&weights);
        let mut step = hessian.llt(Side::Lower).unwrap().solve(&slope);
        let decrement = slope.transpose() * &step;
        if decrement < 1e-15 {
            return p;
        }
        while gradient(&(&weights - &step)).transpose() * &step < -0.1 * (slope.transpose() * &step) {
            step *= 0.5;
        }
        weights -= step;
    }
    panic!("Newton's method did not converge");
}

/// Holds the first tenth of the rows out, and compares them too.
pub(crate) fn assert_optimal(case: &str, x: &Array2<f64>, y: &Array2<Option<bool>>, c: f64) {
    let mut y = y.clone();
    y.slice_mut(s![..x.nrows() / 10, ..]).fill(None);
    let expected: Vec<Vec<f64>> = y.columns().into_iter().map(|y| newton(x, &y.to_vec(), c)).collect();
    let expected = Array2::from_shape_fn(y.dim(), |(row, label)| expected[label][row]);
    for features in [sparse(x), x.clone().into()] {
        let classifier = relevance(Logistic::new().c(c)).train(&features, &y.clone().into()).unwrap();
        let gap = largest_gap(&predict(&classifier, x), &expected);
        assert!(gap < 1e-3 && classifier.unconverged().is_empty(), "{case}, C = {c}: {gap}");
    }
}

#[test]
fn on_features_of_very_different_scales() {
    let (mut x, y) = synthetic(600, 10, 3, 1.0);
    for (at, mut column) in x.columns_mut().into_iter().enumerate() {
        column.mapv_inplace(|value| (value + 3.0) * 10_f64.powi(at as i32 - 3));
    }
    for c in [1e-4, 1.0, 1e4] {
        assert_optimal("scales", &x, &y, c);
    }
}

#[test]
fn on_features_that_are_nearly_the_same() {
    let (mut x, y) = synthetic(300, 10, 3, 1.0);
    let mut random = Random::new(0, &["common"]);
    x.rows_mut().into_iter().for_each(|mut row| row += 300.0 * random.normal());
    assert_optimal("collinear", &x, &y, 1.0);
}

#[test]
fn on_separable_and_rare_labels() {
    let (x, _) = synthetic(200, 6, 1, 1.0);
    let mut y = x.slice(s![.., ..3]).mapv(|value| Some(value > 0.0));
    y.column_mut(2).fill(Some(false));
    y[[77, 2]] = Some(true);
    for c in [1.0, 100.0] {
        assert_optimal("separable", &x, &y, c);
    }
}

#[test]
fn on_a_timestamp_that_is_once_zero() {
    let (mut x, _) = synthetic(200, 12, 1, 0.1);
    let (times, mut y) = synthetic(200, 1, 2, 1.0);
    x.column_mut(5).assign(&(&times.column(0) + 1e9));
    x[[50, 5]] = 0.0;
    // One label agrees with the trend in that row, and the other does not.
    let first = y.column(0).to_owned();
    y.column_mut(1).assign(&first);
    (y[[50, 0]], y[[50, 1]]) = (Some(true), Some(false));
    assert_optimal("timestamp", &x, &y, 1.0);
}

#[test]
fn on_wide_sparse_features() {
    let (x, y) = synthetic(150, 270, 2, 0.04);
    for c in [1.0, 100.0] {
        assert_optimal("wide", &x, &y, c);
    }
}
