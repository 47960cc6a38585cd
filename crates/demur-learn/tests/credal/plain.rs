//! The classifier as its definition reads: no logarithms, no shared counts, no sparse trick.

use demur_core::{ColumnKind, Features, Labels};

const EPSILON: f64 = 0.001;

/// One attribute: its value in each training row, its value in the test row, and how many values it has.
struct Attribute {
    training: Vec<Option<usize>>,
    test: Option<usize>,
    values: usize,
}

fn feature(features: &Features, column: usize, test_row: usize) -> Attribute {
    let numbers = features.matrix().to_dense().column(column).to_vec();
    let known = |number: &f64| Some(*number).filter(|number| !number.is_nan());
    let (training, values): (Vec<_>, _) = match &features.columns()[column].kind {
        ColumnKind::Nominal(categories) => {
            (numbers.iter().map(|x| known(x).map(|x| x as usize)).collect(), categories.len())
        }
        ColumnKind::Numeric | ColumnKind::Text => {
            let mut sorted: Vec<f64> = numbers.iter().filter_map(known).collect();
            sorted.sort_by(f64::total_cmp);
            let bin = |x: f64| (1..6).filter(|i| sorted[(i * sorted.len() / 6).max(1) - 1] < x).count();
            (numbers.iter().map(|x| known(x).map(bin)).collect(), 6)
        }
    };
    Attribute { test: training[test_row], training, values }
}

/// The lower and upper odds of `label` for one of the training rows, given these values of other labels.
pub(crate) fn odds(
    (features, labels): (&Features, &Labels),
    row: usize,
    label: usize,
    history: &[(usize, bool)],
    s: f64,
) -> (f64, f64) {
    let truth = labels.values().column(label).to_vec();
    let earlier = history.iter().map(|&(other, value)| Attribute {
        training: labels.values().column(other).iter().map(|value| value.map(usize::from)).collect(),
        test: Some(usize::from(value)),
        values: 2,
    });
    let class_size = |class| truth.iter().filter(|&&y| y == Some(class)).count() as f64;
    let prior = (class_size(true) + 1.0) / (class_size(true) + class_size(false) + 2.0);
    let (mut lower, mut upper) = (prior / (1.0 - prior), prior / (1.0 - prior));
    for attribute in (0..features.columns().len()).map(|column| feature(features, column, row)).chain(earlier)
    {
        if attribute.test.is_none() {
            continue;
        }
        let probability = |class: bool, extra: f64| {
            let rows =
                || attribute.training.iter().zip(&truth).filter(|(v, y)| v.is_some() && **y == Some(class));
            let matching = rows().filter(|(v, _)| **v == attribute.test).count() as f64;
            let (total, uniform) = (rows().count() as f64 + s, 1.0 / attribute.values as f64);
            (1.0 - EPSILON) * if total == 0.0 { uniform } else { (matching + extra) / total }
                + EPSILON * uniform
        };
        lower *= probability(true, 0.0) / probability(false, s);
        upper *= probability(true, s) / probability(false, 0.0);
    }
    (lower, upper)
}
