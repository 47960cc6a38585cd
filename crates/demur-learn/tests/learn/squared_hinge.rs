//! The squared hinge, held against its definition: Newton's method in double precision, and linfa's Platt scaling.

use demur_core::Random;
use demur_learn::linfa::ParamGuard;
use demur_learn::linfa::composing::platt_scaling::{Platt, platt_newton_method};
use demur_learn::ndarray::{Array2, aview1, s};
use demur_learn::{Kernel, Svm};
use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side};

use crate::support::*;

/// The optimum's scores for all rows of `x`, given the labels of some.
fn newton(x: &Array2<f64>, y: &[Option<bool>], c: f64) -> Vec<f64> {
    let z = Mat::from_fn(x.nrows(), x.ncols() + 1, |row, at| if at == 0 { 1.0 } else { x[[row, at - 1]] });
    let penalty = |at: usize| if at == 0 { 0.0 } else { 1.0 / c };
    let residuals = |weights: &Col<f64>| {
        let scores = &z * weights;
        Col::from_fn(y.len(), |row| {
            let sign = y[row].map_or(0.0, |label| if label { 1.0 } else { -1.0 });
            -2.0 * sign * f64::max(0.0, 1.0 - sign * scores[row])
        })
    };
    let gradient = |weights: &Col<f64>| {
        z.transpose() * residuals(weights) + Col::from_fn(z.ncols(), |at| penalty(at) * weights[at])
    };
    let mut weights = Col::zeros(z.ncols());
    for _ in 0..200 {
        let residuals = residuals(&weights);
        let within_margin =
            Mat::from_fn(z.nrows(), z.ncols(), |row, at| f64::from(residuals[row] != 0.0) * z[(row, at)]);
        let mut hessian = 2.0 * (z.transpose() * within_margin);
        (0..z.ncols()).for_each(|at| hessian[(at, at)] += penalty(at) + 1e-12);
        let slope = gradient(&weights);
        let mut step = hessian.llt(Side::Lower).unwrap().solve(&slope);
        if slope.transpose() * &step < 1e-15 {
            return (&z * weights).iter().copied().collect();
        }
        while gradient(&(&weights - &step)).transpose() * &step < -0.1 * (slope.transpose() * &step) {
            step *= 0.5;
        }
        weights -= step;
    }
    panic!("Newton's method did not converge");
}

fn by_definition(x: &Array2<f64>, y: &[Option<bool>], c: f64) -> Vec<f64> {
    let shuffled = Random::new(0, &["inner folds"]).permutation(y.len());
    let of_class = |class| shuffled.iter().copied().filter(move |&row| y[row] == Some(class));
    let dealt: Vec<usize> = of_class(true).chain(of_class(false)).collect();
    let (mut scores, mut truth) = (Vec::new(), Vec::new());
    for fold in 0..5 {
        let held_out: Vec<usize> = dealt[fold..].iter().copied().step_by(5).collect();
        let mut rest = y.to_vec();
        held_out.iter().for_each(|&row| rest[row] = None);
        let all = newton(x, &rest, c);
        scores.extend(held_out.iter().map(|&row| all[row]));
        truth.extend(held_out.iter().map(|&row| y[row].unwrap()));
    }
    let params = Platt::<f64, ()>::params().check().unwrap();
    let (a, b) = platt_newton_method(aview1(&scores), aview1(&truth), &params).unwrap();
    newton(x, y, c).iter().map(|score| 1.0 / (1.0 + (a * score + b).exp())).collect()
}

#[test]
fn separable_classes_get_the_widest_margin_however_large_the_features() {
    let (x, _) = synthetic(40, 4, 1, 1.0);
    let y = x.slice(s![.., ..3]).mapv(|value| Some(value > 0.0));
    // Without a loss, the two kinds of hinge have the same optimum.
    let expected = fitted(relevance(Svm::new().kernel(Kernel::Linear).c(1e4)), &x, &y);
    for scale in [1e5, 1e9] {
        let gap = largest_gap(&fitted(relevance(squared_hinge()), &(&x * scale), &y), &expected);
        assert!(gap < 5e-3, "{scale}: {gap}");
    }
}

#[test]
fn each_solver_reaches_the_optimum() {
    // L-BFGS on a Hessian, dense and sparse; L-BFGS on a diagonal; and coordinate descent.
    for (rows, features, density) in [(200, 6, 1.0), (200, 30, 0.2), (300, 270, 0.05), (90, 200, 0.1)] {
        let (mut x, mut y) = synthetic(rows, features, 1, density);
        x.column_mut(0).mapv_inplace(|value| 5.0 * value);
        y.slice_mut(s![..;9, ..]).fill(None);
        for c in [0.1, 3.0] {
            let expected =
                Array2::from_shape_vec(y.dim(), by_definition(&x, &y.column(0).to_vec(), c)).unwrap();
            for matrix in [sparse(&x), x.clone().into()] {
                let classifier = relevance(squared_hinge().c(c)).train(&matrix, &y.clone().into()).unwrap();
                let gap = largest_gap(&predict(&classifier, &x), &expected);
                assert!(
                    gap < 1e-3 && classifier.unconverged().is_empty(),
                    "{rows} × {features}, C = {c}: {gap}"
                );
            }
        }
    }
}
