//! Columns that hold nothing, and labels by the hundred.

use demur_core::{Labels, Matrix, SparseMatrix};
use demur_learn::ndarray::{Array2, Axis, concatenate};
use demur_learn::{Base, Classifier, Kernel, Logistic, Svm};

use crate::optimum::newton;
use crate::support::*;

/// The same values, in every `step`-th column.
fn spread(x: &Array2<f64>, step: usize) -> SparseMatrix {
    let mut matrix = SparseMatrix::new(x.ncols() * step);
    for row in x.rows() {
        matrix.push_row(row.iter().enumerate().map(|(column, &value)| (column * step, value))).unwrap();
    }
    matrix
}

#[test]
fn empty_columns_change_no_probability() {
    let (x, y) = synthetic(60, 20, 3, 0.2);
    let labels = Labels::from(y);
    for base in [Base::default(), Svm::new().kernel(Kernel::Linear).into(), squared_hinge().into()] {
        for learner in [relevance(base), chains(base, 2)] {
            let expected = predict(&learner.train(&sparse(&x), &labels).unwrap(), &x);
            // The first model keeps a weight for each empty column, and the second does not.
            for step in [3, 250_000] {
                let mut matrix = spread(&x, step);
                let classifier = learner.train(&matrix.clone().into(), &labels).unwrap();
                let bytes = postcard::to_stdvec(&classifier).unwrap();
                assert!(bytes.len() < 4000, "{learner:?} takes {} bytes", bytes.len());

                // A value in a column that training never saw counts for nothing.
                matrix.push_row([(1, 7.0)]).unwrap();
                matrix.push_row([]).unwrap();
                let read: Classifier = postcard::from_bytes(&bytes).unwrap();
                let found = read.predict_probabilities(&matrix.into()).unwrap();
                let (seen, added) = found.view().split_at(Axis(0), x.nrows());
                assert_eq!((seen, added.row(0)), (expected.view(), added.row(1)), "{learner:?}");
            }
        }
    }
}

#[test]
fn a_matrix_of_nothing_but_empty_columns_gives_the_frequencies() {
    let (_, y) = synthetic(40, 4, 2, 1.0);
    let empty = Matrix::from(spread(&Array2::zeros((40, 2)), 1_000_000));
    let frequencies = y.mapv(|label| f64::from(label.unwrap())).mean_axis(Axis(0)).unwrap();
    for base in [Base::default(), Svm::new().kernel(Kernel::Linear).into(), squared_hinge().into()] {
        let classifier = relevance(base).train(&empty, &y.clone().into()).unwrap();
        let found = classifier.predict_probabilities(&empty).unwrap();
        assert!(classifier.unconverged().is_empty(), "{base:?}");
        assert!((&found - &frequencies).iter().all(|gap| gap.abs() < 0.1), "{base:?}: {found}");
    }
}

#[test]
fn a_chain_of_more_labels_than_rows_reaches_the_optimum() {
    let (mut x, y) = synthetic(50, 6, 270, 1.0);
    // Features that are nearly the same, and of very different scales, are the hardest for a diagonal preconditioner.
    let common = 30.0 * &x.column(0);
    for (at, mut column) in x.columns_mut().into_iter().enumerate() {
        column.assign(&((&column + &common) * 10_f64.powi(at as i32 - 2)));
    }
    let classifier = train(chains(Logistic::new(), 1), &x, &y);
    assert!(classifier.unconverged().is_empty());
    let (order, found) = (&classifier.chain_orders()[0], predict(&classifier, &x));
    let (truth, decided) = (y.mapv(|label| f64::from(label.unwrap())), found.mapv(|p| f64::from(p > 0.5)));
    for position in [1, 30, 150, order.len() - 1] {
        let with = |labels: &Array2<f64>| {
            concatenate![Axis(1), x.view(), labels.select(Axis(1), &order[..position])]
        };
        // The rows come twice: to predict from the chain's decisions, and to train on with the true labels.
        let rows = concatenate![Axis(0), with(&decided), with(&truth)];
        let expected =
            newton(&rows, &[vec![None; x.nrows()], y.column(order[position]).to_vec()].concat(), 1.0);
        let gaps = found.column(order[position]).into_iter().zip(expected).map(|(a, b)| (a - b).abs());
        let gap = gaps.fold(0.0, f64::max);
        assert!(gap < 1e-3, "link {position}: {gap}");
    }
}
