//! Logistic regression comes within 1e-3 of the optimum's probabilities, as Newton's method finds them in
//! double precision.

use demur_core::{Random, Silent};
use demur_learn::ndarray::{Array2, Axis, concatenate, s};
use demur_learn::{Logistic, LogisticPath};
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

/// Rows of length 1 with a common word, of which some come twice and may disagree, as short texts do.
fn like_texts(labels: usize) -> (Array2<f64>, Array2<Option<bool>>) {
    let (mut x, y) = synthetic(120, 330, labels, 0.05);
    x.column_mut(0).fill(1.0);
    for mut row in x.rows_mut() {
        let length = row.dot(&row).sqrt();
        row.mapv_inplace(|value| value.abs() / length);
    }
    let repeated = x.slice(s![20..23, ..]).to_owned();
    x.slice_mut(s![30..33, ..]).assign(&repeated);
    (x, y)
}

#[test]
fn on_rows_like_texts() {
    let (x, y) = like_texts(3);
    for c in [0.01, 3.0, 1000.0] {
        assert_optimal("texts", &x, &y, c);
    }
}

#[test]
fn a_label_of_wide_rows_has_the_same_bits_whatever_others_come_with_it() {
    let (x, y) = like_texts(37);
    let fit = |y: Array2<Option<bool>>| {
        predict(&relevance(Logistic::new().c(30.0)).train(&sparse(&x), &y.into()).unwrap(), &x)
    };
    assert_eq!(fit(y.slice(s![.., 5..8]).to_owned()), fit(y.clone()).slice(s![.., 5..8]));
}

#[test]
fn on_every_link_of_tall_chains() {
    // The rows fill many blocks and a part of one, and the links fill a group of lanes and a part of one.
    let (x, y) = synthetic(6300, 7, 6, 1.0);
    let classifier = train(chains(Logistic::new(), 5), &x, &y);
    assert!(classifier.unconverged().is_empty());
    let (truth, seen) = (y.mapv(|label| f64::from(label.unwrap())), x.slice(s![..50, ..]).to_owned());
    let mut expected = Array2::zeros((50, 6));
    for order in classifier.chain_orders() {
        let mut decided = Array2::zeros(expected.dim());
        for (position, &label) in order.iter().enumerate() {
            let with = |x: &Array2<f64>, labels: &Array2<f64>| {
                concatenate![Axis(1), x.view(), labels.select(Axis(1), &order[..position])]
            };
            let rows = concatenate![Axis(0), with(&seen, &decided), with(&x, &truth)];
            let optimum = newton(&rows, &[vec![None; 50], y.column(label).to_vec()].concat(), 1.0);
            for (row, &p) in optimum[..50].iter().enumerate() {
                decided[[row, label]] = f64::from(p > 0.5);
                expected[[row, label]] += p / 5.0;
            }
        }
    }
    let gap = largest_gap(&predict(&classifier, &seen), &expected);
    assert!(gap < 1e-4, "{gap}");
}

#[test]
fn a_path_stays_near_the_optimum() {
    for (x, mut y) in [like_texts(2), synthetic(200, 10, 2, 1.0)] {
        y.slice_mut(s![..20, ..]).fill(None);
        let (features, labels) = (sparse(&x), y.clone().into());
        let mut path = LogisticPath::new(&features, &labels, &Silent).unwrap();
        for c in [0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0] {
            let found = path.probabilities(c, &features).unwrap();
            let gaps = found.column(1).into_iter().zip(newton(&x, &y.column(1).to_vec(), c));
            let gap = gaps.map(|(a, b)| (a - b).abs()).sum::<f64>() / x.nrows() as f64;
            assert!(gap < 0.01, "{} features, C = {c}: {gap}", x.ncols());
        }
    }
}
