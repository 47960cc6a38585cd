//! The probabilistic chain, against the product of one plain fit for each link.

use demur_core::LabelSets;
use demur_learn::ndarray::{Array2, Axis, concatenate, s};
use demur_learn::{Classifier, Logistic};

use crate::support::*;

/// The chance of each of the 2^K sets for the first row. A set's bits are its labels.
fn enumerated(classifier: &Classifier, x: &Array2<f64>, y: &Array2<Option<bool>>) -> Vec<f64> {
    let (labels, order) = (y.ncols(), &classifier.chain_orders()[0]);
    let sets = Array2::from_shape_fn((1 << labels, labels), |(set, label)| (set >> label & 1) as f64);
    let row = x.select(Axis(0), &vec![0; 1 << labels]);
    let truth = y.mapv(|label| f64::from(label == Some(true)));
    let mut chances = vec![1.0; 1 << labels];
    for label in 0..labels {
        let earlier = &order[..order.iter().position(|&other| other == label).unwrap_or(0)];
        let with =
            |x: &Array2<f64>, y: &Array2<f64>| concatenate![Axis(1), x.view(), y.select(Axis(1), earlier)];
        let link = train(relevance(Logistic::new()), &with(x, &truth), &y.select(Axis(1), &[label]));
        for (set, &p) in predict(&link, &with(&row, &sets)).iter().enumerate() {
            chances[set] *= if set >> label & 1 == 1 { p } else { 1.0 - p };
        }
    }
    chances
}

fn first_row(sets: &LabelSets) -> Vec<f64> {
    let mut chances = vec![0.0; 1 << sets.dim().1];
    for (set, weight) in sets.row(0) {
        chances[set.iter().map(|label| 1 << label).sum::<usize>()] += weight;
    }
    chances
}

#[test]
fn the_sets_are_the_chains_distribution() {
    // Listed sets differ only by the solver's tolerance. Samples may be off by a few of the 1,024.
    for (labels, tolerance) in [(1, 2e-3), (5, 2e-3), (10, 2e-3), (12, 0.01)] {
        let (x, mut y) = synthetic(150, 4, labels, 1.0);
        if labels > 1 {
            let copied = y.column(0).to_owned();
            y.column_mut(1).assign(&copied);
            y.column_mut(2).fill(Some(false));
        }
        let classifier = train(chains(Logistic::new(), 1), &x, &y);
        let (marginals, sets) = classifier.predict_sets(&x.clone().into()).unwrap();
        assert_eq!(sets.row(0).count() == 1 << labels, labels <= 10);

        let (found, expected) = (first_row(&sets), enumerated(&classifier, &x, &y));
        assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < tolerance), "{labels}");
        let chance = |all: &[f64], bits: usize| {
            (0..all.len()).filter(|set| set & bits == bits).map(|set| all[set]).sum::<f64>()
        };
        for label in 0..labels {
            assert!(
                (marginals[[0, label]] - chance(&expected, 1 << label)).abs() < tolerance,
                "{labels}: {label}"
            );
            let pair = 1 << label | 1;
            assert!(
                (chance(&found, pair) - chance(&expected, pair)).abs() < 3.0 * tolerance,
                "{labels}: {label}"
            );
        }
    }
}

#[test]
fn a_rows_samples_depend_on_nothing_but_the_row() {
    let (x, y) = synthetic(60, 4, 14, 0.5);
    let classifier = train(chains(Logistic::new(), 1), &x, &y);
    let (marginals, sets) = classifier.predict_sets(&x.clone().into()).unwrap();
    let (alone, own_sets) = classifier.predict_sets(&sparse(&x.slice(s![41..42, ..]).to_owned())).unwrap();
    assert!(alone.row(0) == marginals.row(41) && own_sets == sets.select(&[41]));
}

#[test]
fn an_ensemble_of_chains_has_no_sets() {
    let (x, y) = synthetic(30, 2, 3, 1.0);
    let refusal = train(chains(Logistic::new(), 2), &x, &y).predict_sets(&x.into()).unwrap_err();
    assert!(refusal.to_string().contains("only one chain"));
}
