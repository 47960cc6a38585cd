//! The metrics against values from scikit-learn 1.9.1, on the same synthetic rows.

use demur_decide::ndarray::{Array2, array};
use demur_decide::{Error, Metrics, ZeroDivision, metrics};

use crate::oracle::assert_close;

/// Tenths, so that ties, 0, 0.5 and 1 all occur. Some rows and the last label have no positive.
fn rows() -> (Array2<f64>, Array2<Option<bool>>) {
    let mut p =
        Array2::from_shape_fn((40, 5), |(i, j)| ((7 * i * i + 3 * j * j + 5 * i * j + i) % 11) as f64 / 10.0);
    let truth = Array2::from_shape_fn((40, 5), |(i, j)| {
        Some((((13 * i + 7 * j + i * j) % 10) as f64) < 8.0 * p[[i, j]] + 0.5 && i % 9 != 0 && j != 4)
    });
    p.column_mut(4).mapv_inplace(|p| p.min(0.5));
    p.row_mut(0).fill(0.2);
    (p, truth)
}

fn values(m: Metrics) -> [Option<f64>; 10] {
    [
        m.micro_f1,
        m.macro_f1,
        m.example_f1,
        m.hamming_loss,
        m.subset_loss,
        m.roc_auc,
        m.average_precision,
        m.ranking_loss,
        m.brier_score,
        m.log_loss,
    ]
}

#[track_caller]
fn assert_values(found: Metrics, expected: &[f64]) {
    for (index, (found, &expected)) in values(found).into_iter().zip(expected).enumerate() {
        assert_close(found.unwrap(), expected, index);
    }
}

#[test]
fn metrics_equal_scikit_learns() {
    let (p, truth) = rows();
    let expected = [
        0.6394557823129252,
        0.5109164678557028,
        0.45369047619047614,
        0.265,
        0.725,
        0.7441923841514971,
        0.5820002049428327,
        0.16875,
        0.2152,
        1.2848286186337194,
    ];
    assert_values(metrics(p.view(), truth.view(), ZeroDivision::Zero).unwrap(), &expected);
    let lenient = [0.6394557823129252, 0.7109164678557027, 0.5036904761904761];
    assert_values(metrics(p.view(), truth.view(), ZeroDivision::One).unwrap(), &lenient);
}

/// scikit-learn was given the known cells of each row or label.
#[test]
fn missing_labels_are_left_out() {
    let (p, truth) = rows();
    let truth =
        Array2::from_shape_fn(p.dim(), |(i, j)| truth[[i, j]].filter(|_| (3 * i + 5 * j) % 7 != 0 && i != 5));
    let expected = [
        0.6101694915254238,
        0.4858220211161387,
        0.41367521367521365,
        0.27380952380952384,
        0.6666666666666666,
        0.7203602957714799,
        0.5412126150965437,
        0.17094017094017092,
        0.22470238095238096,
        1.2394574284507325,
    ];
    assert_values(metrics(p.view(), truth.view(), ZeroDivision::Zero).unwrap(), &expected);

    let unknown = metrics(p.view(), truth.mapv(|_| None).view(), ZeroDivision::Zero).unwrap();
    assert_eq!(values(unknown), [None; 10]);
}

#[test]
fn bad_probabilities_and_shapes_are_errors() {
    let truth = array![[Some(true), None]];
    let refusal = |p: Array2<f64>| metrics(p.view(), truth.view(), ZeroDivision::Zero).unwrap_err();
    assert!(matches!(refusal(array![[0.5, f64::NAN]]), Error::Probability { row: 0, label: 1, .. }));
    assert!(matches!(refusal(array![[0.5]]), Error::Invalid(message) if message.contains("expected")));
}
