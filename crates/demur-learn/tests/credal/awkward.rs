use demur_core::ndarray::{Array2, array};
use demur_core::{Decision, Features, Labels};
use demur_learn::credal::{Bounds, CredalChain, CredalParams, Strategy};

#[test]
fn two_thousand_features_do_not_underflow() {
    // Every feature is a copy of the label, so the log-odds are 2,000 times one feature's.
    let labels = Labels::from(Array2::from_shape_fn((60, 1), |(row, _)| row % 2 == 1));
    let features = Features::from(Array2::from_shape_fn((60, 2000), |(row, _)| (row % 2) as f64));
    let chain = CredalParams::default().fit(&features, &labels, 0).unwrap();
    let bounds = chain.bounds(&features, 2.0, Strategy::Branching).unwrap();
    let mixed = |bound: f64| 0.999 * bound + 0.001 / 6.0;
    let expected = 2000.0 * (mixed(30.0 / 32.0) / mixed(2.0 / 32.0)).ln();
    assert!((bounds[[1, 0]].lower - expected).abs() < 1e-6, "{:?}", bounds[[1, 0]]);
    assert!((bounds[[0, 0]].upper + expected).abs() < 1e-6, "{:?}", bounds[[0, 0]]);
}

#[test]
fn constant_and_empty_features_and_an_unknown_label_work() {
    let features =
        Features::from(Array2::from_shape_fn((60, 3), |(row, column)| [row as f64, 7.0, f64::NAN][column]));
    let labels = Labels::from(Array2::from_shape_fn((60, 2), |(row, label)| [Some(row >= 30), None][label]));
    let chain = (0..)
        .map(|seed| CredalParams::default().fit(&features, &labels, seed).unwrap())
        .find(|chain| chain.order() == [0, 1])
        .unwrap();
    let test = Features::from(array![[1e9, 7.0, f64::NAN], [0.0, -3.0, 4.0]]);
    let bounds = chain.bounds(&test, 2.0, Strategy::Marginal).unwrap();
    assert!(bounds.iter().all(|bounds| bounds.lower.is_finite() && bounds.upper.is_finite()));
    assert_eq!(bounds.row(0).mapv(Bounds::decision), array![Decision::Relevant, Decision::Abstain]);
    // Nothing is known of the second label: an exact tie, which minimax and the precise chain break differently.
    assert!(!bounds[[0, 1]].minimax() && chain.precise(&test).unwrap()[[0, 1]]);
}

#[test]
fn bad_parameters_are_refused_by_name() {
    let (features, labels) = (Features::from(array![[0.0]]), Labels::from(array![[true]]));
    let message =
        |bins, epsilon| CredalParams { bins, epsilon }.fit(&features, &labels, 0).unwrap_err().to_string();
    assert!(message(1, 0.1).contains("`bins`"));
    assert!(message(6, 0.0).contains("`epsilon`"));
    let chain = CredalParams::default().fit(&features, &labels, 0).unwrap();
    for s in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(chain.bounds(&features, s, Strategy::Branching).unwrap_err().to_string().contains("`s`"));
    }
    assert!(chain.precise(&array![[0.0, 1.0]].into()).is_err());
}

#[test]
fn rounding_turns_minimax_towards_relevant() {
    let wide = Bounds { lower: -80.0, upper: 40.0 };
    assert!(!wide.minimax() && wide.minimax_rounded());
    let narrow = Bounds { lower: -8.0, upper: 4.0 };
    assert!(!narrow.minimax() && !narrow.minimax_rounded());
}

#[test]
fn a_classifier_does_not_depend_on_those_asked_for_before() {
    let features =
        Features::from(Array2::from_shape_fn((60, 2), |(row, column)| (row * (column + 3) % 11) as f64));
    let labels = Labels::from(Array2::from_shape_fn((60, 9), |(row, label)| row % (2 + label / 3) == 0));
    let fit = || CredalParams::default().fit(&features, &labels, 0).unwrap();
    let bounds = |chain: &CredalChain, s| chain.bounds(&features, s, Strategy::Branching).unwrap();
    let reused = fit();
    for s in [2.0, 2.0, 0.5, 2.0, 0.0] {
        assert_eq!(bounds(&reused, s), bounds(&fit(), s));
    }
    assert_ne!(bounds(&reused, 2.0), bounds(&reused, 0.5));
    assert_eq!(postcard::to_stdvec(&reused), postcard::to_stdvec(&fit()));
}
