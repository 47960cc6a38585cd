//! demur's solvers, held against linfa's on the same problems.

use demur_core::Labels;
use demur_learn::ndarray::{Array2, s};
use demur_learn::{Base, Kernel, Logistic, Solver, Svm};

use crate::support::*;

/// The largest gap between the two solvers' probabilities, on the training rows and on twenty others.
fn gap(base: impl Fn(Solver) -> Base, x: &Array2<f64>, y: &Array2<Option<bool>>) -> f64 {
    let (seen, labels) = (x.slice(s![20.., ..]).to_owned(), Labels::from(y.slice(s![20.., ..]).to_owned()));
    let mut largest = 0.0_f64;
    for learner in [relevance, |base| chains(base, 2)] as [fn(Base) -> _; 2] {
        let expected = learner(base(Solver::Linfa)).train(&seen.clone().into(), &labels).unwrap();
        assert!(expected.unconverged().is_empty());
        for features in [sparse(&seen), seen.clone().into()] {
            let found = learner(base(Solver::Demur)).train(&features, &labels).unwrap();
            assert!(found.unconverged().is_empty());
            largest = largest.max(largest_gap(&predict(&found, x), &predict(&expected, x)));
        }
    }
    largest
}

/// Dense, sparse, and so wide that no Hessian is formed. Each has some labels missing.
fn data_sets() -> [(Array2<f64>, Array2<Option<bool>>); 3] {
    [(100, 6, 1.0), (90, 30, 0.2), (60, 300, 0.05)].map(|(rows, features, density)| {
        let (x, mut y) = synthetic(rows, features, 3, density);
        y.slice_mut(s![..;9, 1]).fill(None);
        (x, y)
    })
}

#[test]
fn logistic_regression_agrees() {
    for (x, y) in data_sets() {
        for c in [0.05, 1.0, 20.0] {
            let gap = gap(|solver| Logistic::new().c(c).solver(solver).into(), &x, &y);
            assert!(gap < 1e-3, "{:?}, C = {c}: {gap}", x.dim());
        }
    }
}

// Both SVM solvers stop when their scores are optimal to 1e-3, and Platt's slope multiplies that.

#[test]
fn the_rbf_svm_agrees() {
    for (x, y) in data_sets() {
        for svm in [Svm::new(), Svm::new().c(10.0).gamma(0.02)] {
            let gap = gap(|solver| svm.solver(solver).into(), &x, &y);
            assert!(gap < 5e-3, "{:?}, {svm:?}: {gap}", x.dim());
        }
    }
}

#[test]
fn the_linear_svm_agrees() {
    for (x, y) in data_sets() {
        for c in [0.3, 3.0] {
            let gap = gap(|solver| Svm::new().kernel(Kernel::Linear).c(c).solver(solver).into(), &x, &y);
            assert!(gap < 5e-3, "{:?}, C = {c}: {gap}", x.dim());
        }
    }
}

#[test]
fn the_linear_svm_agrees_on_features_that_stall_coordinate_descent() {
    // With this many rows for so few features, the interior-point method works on a part of them.
    for (mut x, y) in [synthetic(220, 3, 2, 1.0), synthetic(160, 8, 2, 0.25)] {
        x.column_mut(0).mapv_inplace(|value| 8.0 * value);
        let gap = gap(|solver| Svm::new().kernel(Kernel::Linear).solver(solver).into(), &x, &y);
        assert!(gap < 5e-3, "{gap}");
    }
}

#[test]
fn the_linear_svm_agrees_on_sparse_rows_that_need_momentum() {
    let (x, y) = synthetic(260, 60, 2, 0.15);
    let gap = gap(|solver| Svm::new().kernel(Kernel::Linear).solver(solver).into(), &x, &y);
    assert!(gap < 5e-3, "{gap}");
}

#[test]
fn the_default_gamma_is_one_over_features_times_variance() {
    let (x, y) = synthetic(60, 20, 2, 0.2);
    let x = x.mapv(|value| 3.0 * value.abs());
    let expected = fitted(relevance(Svm::new().gamma(1.0 / (20.0 * x.var(0.0)))), &x, &y);
    for features in [sparse(&x), x.clone().into()] {
        let classifier = relevance(Svm::new()).train(&features, &y.clone().into()).unwrap();
        assert!(largest_gap(&predict(&classifier, &x), &expected) < 2e-3);
    }
    assert!(largest_gap(&fitted(relevance(Svm::new().gamma(0.05)), &x, &y), &expected) > 2e-2);
}

#[test]
fn a_fit_that_stops_short_is_reported_for_its_label() {
    let (x, mut y) = synthetic(30, 3, 3, 1.0);
    y.column_mut(1).fill(Some(true));
    // linfa's line search fails at this scale. Label 1 is constant, and needs no fit.
    let classifier = train(relevance(Logistic::new().solver(Solver::Linfa)), &(&x * 1e90), &y);
    assert_eq!(classifier.unconverged(), [0, 2]);
    predict(&classifier, &x);
}
