//! Chains, held against their definition: one plain fit for each link, one link after another.

use demur_learn::linfa::prelude::*;
use demur_learn::ndarray::{Array1, Array2, ArrayView1, Axis, concatenate, s};
use demur_learn::{Base, Chains, Classifier, Error, Logistic, Solver};
use linfa_logistic::{FittedLogisticRegression, LogisticRegression};

use crate::support::*;

type Labels = Array2<Option<bool>>;

fn by_definition(
    base: Base,
    orders: &[Vec<usize>],
    on_probabilities: bool,
    x: &Array2<f64>,
    y: &Labels,
) -> Array2<f64> {
    let mut truth = y.mapv(|value| value.map_or(f64::NAN, f64::from));
    for mut column in truth.columns_mut() {
        let frequency = column.iter().copied().filter(|value| !value.is_nan()).collect::<Array1<_>>().mean();
        column.mapv_inplace(|value| if value.is_nan() { frequency.unwrap() } else { value });
    }
    let mut sums = Array2::zeros(y.dim());
    for order in orders {
        let mut passed = Array2::zeros(y.dim());
        for (position, &label) in order.iter().enumerate() {
            let with = |labels: &Array2<f64>| {
                concatenate![Axis(1), x.view(), labels.select(Axis(1), &order[..position])]
            };
            let link = train(relevance(base), &with(&truth), &y.select(Axis(1), &[label]));
            for (row, &p) in predict(&link, &with(&passed)).iter().enumerate() {
                passed[[row, label]] = if on_probabilities { p } else { f64::from(p > 0.5) };
                sums[[row, label]] += p;
            }
        }
    }
    sums / orders.len() as f64
}

#[test]
fn links_train_on_true_labels_and_predict_from_their_own() {
    let (x, mut y) = synthetic(70, 4, 5, 1.0);
    y.slice_mut(s![..;7, 2]).fill(None);
    for base in bases(Solver::Demur) {
        let [decided, soft] = [false, true].map(|on_probabilities| {
            let chains = Chains::new(4).on_probabilities(on_probabilities);
            let classifier = train(Classifier::params().base(base).chains(chains).check().unwrap(), &x, &y);
            let expected = by_definition(base, &classifier.chain_orders(), on_probabilities, &x, &y);
            let gap = largest_gap(&predict(&classifier, &x), &expected);
            assert!(gap < 2e-3, "{base:?}, {on_probabilities}: {gap}");
            expected
        });
        assert!(largest_gap(&decided, &soft) > 2e-2, "{base:?}");
    }
}

#[test]
fn each_chain_orders_all_the_labels_that_vary() {
    let (x, mut y) = synthetic(30, 2, 7, 1.0);
    y.column_mut(3).fill(Some(false));
    let learner = Classifier::params().chains(Chains::new(50)).check().unwrap();
    let mut orders = train(learner, &x, &y).chain_orders();
    assert_eq!(orders.len(), 50);
    for label in [0, 1, 2, 4, 5, 6] {
        assert!(orders.iter().any(|order| order[0] == label));
    }
    orders.iter_mut().for_each(|order| order.sort_unstable());
    assert!(orders.iter().all(|order| order == &[0, 1, 2, 4, 5, 6]));
}

fn relevant(model: &FittedLogisticRegression<f64, bool>, row: ArrayView1<'_, f64>) -> f64 {
    let majority = model.predict_probabilities(&row.insert_axis(Axis(0)))[0];
    if model.labels().pos.class { majority } else { 1.0 - majority }
}

#[test]
fn an_adapted_classifier_makes_the_same_chains() {
    let (x, mut y) = synthetic(60, 4, 4, 1.0);
    y.slice_mut(s![..;7, 2]).fill(None);
    y.column_mut(0).fill(Some(true));
    let params = Classifier::params().chains(Chains::new(3)).seed(5);
    let adapted = params.adapt(LogisticRegression::new(), relevant).unwrap();
    let found = adapted.train(&sparse(&x), &y.clone().into()).unwrap().predict_probabilities(&sparse(&x));
    assert!(largest_gap(&found.unwrap(), &fitted(params.check().unwrap(), &x, &y)) < 1e-3);
}

#[test]
fn an_adapted_classifiers_failures_are_errors() {
    let (x, y) = synthetic(30, 2, 2, 1.0);
    let (x, y) = (x.into(), demur_core::Labels::new(vec!["sea".into(), "sky".into()], y).unwrap());
    let refusing = Classifier::params().adapt(LogisticRegression::new().alpha(-1.0), relevant).unwrap();
    assert!(
        matches!(refusing.train(&x, &y), Err(Error::Data(message)) if message.contains("on label \"sea\""))
    );

    let scoring = Classifier::params().adapt(LogisticRegression::<f64>::new(), |_, _| 1.5).unwrap();
    let error = scoring.train(&x, &y).unwrap().predict_probabilities(&x).unwrap_err();
    assert!(error.to_string().contains("gave 1.5 as a probability"), "{error}");
}

#[test]
fn linfas_traits_give_what_the_learners_own_methods_do() {
    let (x, y) = synthetic(40, 4, 3, 1.0);
    let dataset = Dataset::new(x.clone(), y.mapv(Option::unwrap));
    for base in bases(Solver::Demur) {
        let classifier = Classifier::params().base(base).chains(Chains::new(3)).fit(&dataset).unwrap();
        assert_eq!(classifier, train(chains(base, 3), &x, &y));
        let narrow: Array2<Pr> = classifier.predict(&x);
        assert_eq!(narrow.mapv(|p| *p), predict(&classifier, &x).mapv(|p| p as f32));
    }
    let refused = Classifier::params().base(Logistic::new().c(0.0)).fit(&dataset);
    assert!(matches!(refused, Err(Error::Parameter { name: "c", .. })));
}
