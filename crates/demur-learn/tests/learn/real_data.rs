//! The solvers on the paper's data sets, whose raw features are far worse conditioned than synthetic ones.

use demur_learn::ndarray::{Array2, Axis, concatenate, s};
use demur_learn::{Kernel, Logistic, Solver, Svm};

use crate::optimum::{assert_optimal, newton};
use crate::support::*;

fn read(name: &str) -> (Array2<f64>, Array2<Option<bool>>) {
    let (features, labels) = benchmark::read(name);
    (features.to_dense(), labels.values().to_owned())
}

#[test]
#[ignore = "needs the data sets under DEMUR_DATA_DIR"]
fn logistic_regression_reaches_the_optimum() {
    for name in ["emotions", "scene", "yeast", "cal500"] {
        let (x, y) = read(name);
        assert_optimal(name, &x, &y, 1.0);
    }
}

#[test]
#[ignore = "needs the data sets under DEMUR_DATA_DIR"]
fn every_link_of_a_chain_reaches_the_optimum() {
    for name in ["emotions", "scene", "yeast", "cal500"] {
        let (x, y) = read(name);
        let classifier = train(chains(Logistic::new(), 1), &x, &y);
        assert!(classifier.unconverged().is_empty());
        let (order, found) = (&classifier.chain_orders()[0], predict(&classifier, &x));
        let with = |labels: &Array2<f64>, position| {
            concatenate![Axis(1), x.view(), labels.select(Axis(1), &order[..position])]
        };
        let (truth, decided) =
            (y.mapv(|label| f64::from(label.unwrap())), found.mapv(|p| f64::from(p > 0.5)));
        for (position, &label) in order.iter().enumerate() {
            // The rows come twice: to train on with the true labels, and to predict from the chain's decisions.
            let rows = concatenate![Axis(0), with(&decided, position), with(&truth, position)];
            let known = [vec![None; x.nrows()], y.column(label).to_vec()].concat();
            let expected = newton(&rows, &known, 1.0);
            let gap =
                found.column(label).iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            assert!(gap < 1e-3, "{name}, link {position}: {gap}");
        }
    }
}

#[test]
#[ignore = "needs the data sets under DEMUR_DATA_DIR"]
fn the_svms_agree_with_linfas() {
    // On raw emotions, some labels' scores vary by no more than the tolerance at which both solvers stop.
    for (name, svm) in [("scene", Svm::new()), ("yeast", Svm::new().kernel(Kernel::Linear))] {
        let (x, y) = read(name);
        let (seen, y) = (x.slice(s![..;8, ..]).to_owned(), y.slice(s![..;8, ..2]).to_owned());
        let [found, expected] = [Solver::Demur, Solver::Linfa]
            .map(|solver| predict(&train(relevance(svm.solver(solver)), &seen, &y), &x));
        let gap = largest_gap(&found, &expected);
        assert!(gap < 5e-3, "{name}: {gap}");
    }
}
