//! Little to learn from, and input that must be refused.

use demur_core::Silent;
use demur_core::ndarray::{Array2, array};
use demur_decide::calibrate::{CalibratorParams, Fit, Method};
use demur_decide::{Cost, Error, Loss, PenaltyKind, Sweep};

use crate::synthetic::{METHODS, Rows, assert_warns_only, sigmoid, warnings};

/// Fits, and checks that all that comes of it is finite, also on probabilities more extreme than any it saw.
fn finite_fit(rows: &Rows, method: Method) -> Fit {
    let fit = rows.fit(method);
    assert!(!warnings(&fit).concat().contains("converged"));
    for candidate in &fit.account.as_ref().unwrap().candidates {
        let estimates = [candidate.label_log_loss, candidate.set_log_loss, candidate.gain_over_none];
        assert!(
            estimates.iter().all(|e| e.mean.is_finite() && e.standard_error.is_finite()),
            "{candidate:?}"
        );
    }
    let extremes = Array2::from_shape_fn((9, rows.p.ncols()), |(row, label)| {
        [0.0, 0.5, 1.0][(row + row / 3 * label) % 3]
    });
    assert!(fit.calibrator.marginals(extremes.view()).unwrap().iter().all(|p| (0.0..=1.0).contains(p)));
    for loss in [Loss::HAMMING, Loss::SUBSET, Loss::F1] {
        let decider = demur_decide::Decider::new(
            &loss,
            &PenaltyKind::Par.with_cost(Cost::new(0.1).unwrap()),
            fit.calibrator.labels(),
        )
        .unwrap()
        .with_calibrator(fit.calibrator.model())
        .unwrap();
        let outlooks = decider.decide_rows(extremes.view()).unwrap().outlooks;
        assert!(
            outlooks
                .iter()
                .all(|outlook| outlook.expected_loss.is_finite() && outlook.avoided_loss.is_finite())
        );
    }
    let stored = serde_json::to_string(&fit.calibrator).unwrap();
    assert_eq!(fit.calibrator, serde_json::from_str(&stored).unwrap());
    fit
}

#[test]
fn labels_with_one_class_or_no_truth_are_named() {
    let mut rows = Rows::dependent(300, 6);
    rows.truth.column_mut(1).fill(Some(false));
    rows.truth.column_mut(2).fill(Some(true));
    let mut with_unknown = rows.clone();
    with_unknown.truth.column_mut(4).fill(None);
    for method in METHODS {
        let fit = finite_fit(&rows, method);
        assert_warns_only(&fit, &["no positive of \"b\", so", "no negative of \"c\", so"]);
        if method != Method::None {
            let means = fit.calibrator.marginals(rows.p.view()).unwrap().mean_axis(ndarray::Axis(0)).unwrap();
            assert!(
                means[1] > 0.0 && means[1] < 0.03 && means[2] > 0.97 && means[2] < 1.0,
                "{method}: {means}"
            );
        }

        let said = warnings(&finite_fit(&with_unknown, method)).concat();
        assert!(said.contains("no truth for \"e\", so"));
        assert!(method != Method::Joint || said.contains("no missing label, and there are only 0"));
    }
}

#[test]
fn zeros_and_ones_become_how_often_they_were_right() {
    let mut rows = Rows::independent(3_000, 3, |s| if s > 0.0 { 0.8 } else { 0.1 });
    rows.p.mapv_inplace(f64::round);
    for method in [Method::Auto, Method::Platt, Method::Isotonic, Method::Count, Method::Joint] {
        let fit = finite_fit(&rows, method);
        assert_warns_only(&fit, &["every probability is 0 or 1"]);
        let p = fit.calibrator.marginals(array![[0.0, 1.0, 0.0]].view()).unwrap();
        assert!((p[[0, 0]] - 0.1).abs() < 0.04 && (p[[0, 1]] - 0.8).abs() < 0.04, "{method}: {p}");
    }
}

#[test]
fn constant_probabilities_become_the_frequency() {
    for constant in [0.0, 0.5, 1.0] {
        let mut rows = Rows::independent(1_000, 2, |_| 0.3);
        rows.p.fill(constant);
        for method in [Method::Auto, Method::Platt, Method::Isotonic, Method::Count, Method::Joint] {
            let p = finite_fit(&rows, method).calibrator.marginals(rows.p.view()).unwrap();
            assert!((p[[0, 0]] - 0.3).abs() < 0.04, "{method} at {constant}: {}", p[[0, 0]]);
        }
    }
}

#[test]
fn a_few_rows_give_a_rough_fit_and_a_warning() {
    for count in [1, 2, 10, 20] {
        for method in METHODS {
            let rows = Rows::dependent(count, 5);
            assert!(warnings(&finite_fit(&rows, method))[0].contains(&format!("only {count} row")));
        }
    }
    // Twenty rows must not spoil probabilities that were right.
    let new = Rows::independent(2_000, 5, sigmoid);
    let calibrator = Rows::independent(20, 5, sigmoid).calibrator(Method::Auto);
    assert!((calibrator.marginals(new.p.view()).unwrap() - &new.p).mapv(f64::abs).mean().unwrap() < 0.1);
}

#[test]
fn a_model_that_has_it_backwards_is_flattened_and_warned_of() {
    let fit = finite_fit(&Rows::independent(500, 2, |s| sigmoid(-s)), Method::Platt);
    assert_warns_only(&fit, &["\"a\", \"b\" were no more often right"]);
    let p = fit.calibrator.marginals(array![[0.01, 0.01], [0.99, 0.99]].view()).unwrap();
    assert_eq!(p.row(0), p.row(1));
}

#[test]
fn perfect_and_overconfident_models_stay_finite() {
    let mut perfect = Rows::independent(300, 4, |s| f64::from(s > 0.0));
    let mut overconfident = Rows::dependent(300, 12);
    for rows in [&mut perfect, &mut overconfident] {
        rows.p.mapv_inplace(|p| sigmoid(60.0 * (p / (1.0 - p)).ln()));
        for method in METHODS {
            finite_fit(rows, method);
        }
    }
}

#[test]
fn labels_missing_at_random_change_the_fit_little() {
    let rows = Rows::dependent(3_000, 6);
    for method in [Method::Platt, Method::Isotonic, Method::Count, Method::Joint] {
        let whole = rows.calibrator(method).marginals(rows.p.view()).unwrap();
        let partial =
            finite_fit(&rows.clone().with_missing(0.2), method).calibrator.marginals(rows.p.view()).unwrap();
        assert!((whole - partial).mapv(f64::abs).mean().unwrap() < 0.015, "{method}");
    }
}

#[test]
fn bad_input_is_refused() {
    let refusal = |calibration: CalibratorParams, p: Array2<f64>, truth: Array2<Option<bool>>| {
        calibration.fit(p.view(), truth.view(), &Silent).unwrap_err()
    };
    let auto = || CalibratorParams::new(Method::Auto);
    assert!(refusal(auto(), array![[0.5]], array![[None]]).to_string().contains("without a row"));
    assert!(
        refusal(auto(), Array2::zeros((0, 3)), Array2::default((0, 3))).to_string().contains("without a row")
    );
    assert!(
        refusal(auto(), Array2::zeros((3, 0)), Array2::default((3, 0))).to_string().contains("without a row")
    );
    assert!(
        refusal(auto(), array![[f64::NAN]], array![[Some(true)]]).to_string().contains("between 0 and 1")
    );
    assert!(
        refusal(auto(), array![[0.5, 0.5]], array![[Some(true)]])
            .to_string()
            .contains("expected 2 true labels")
    );
    assert!(
        refusal(CalibratorParams { groups: Some(vec![0, 1]), ..auto() }, array![[0.5]], array![[Some(true)]])
            .to_string()
            .contains("groups")
    );

    let wide = Rows::independent(12, 1_001, sigmoid);
    let tried = wide.fit(Method::Auto).account.unwrap().candidates;
    assert_eq!(
        tried.iter().map(|c| c.method).collect::<Vec<_>>(),
        [Method::None, Method::Platt, Method::Isotonic, Method::Count]
    );
    assert!(matches!(
        refusal(CalibratorParams::new(Method::Joint), wide.p, wide.truth),
        Error::Invalid(message) if message.contains("at most 1000")
    ));

    let calibrator = Rows::dependent(50, 3).calibrator(Method::Joint);
    assert!(calibrator.marginals(array![[0.5, 0.5]].view()).unwrap_err().to_string().contains("expected 3"));
    let sweep = Sweep { calibrator: Some(calibrator.model()), ..Sweep::new(&Loss::F1) };
    assert!(sweep.run(array![[0.5]].view(), array![[None]].view(), &demur_core::Silent).is_err());
    assert!("plat".parse::<Method>().unwrap_err().to_string().contains("did you mean \"platt\"?"));
}

/// A set's term is beyond e^700 here, and the scores tell far less than the two sets do.
#[test]
fn joint_learns_sets_whose_terms_would_overflow() {
    let mut random = demur_core::Random::new(0, &["large sets"]);
    let truth = Array2::from_shape_fn((100, 1_000), |(row, label)| Some(row % 2 == label % 2));
    let p = truth.mapv(|y| sigmoid(2.0 * random.normal() + if y == Some(true) { 2.0 } else { -2.0 }));
    let fit = Rows { p, truth }.fit(Method::Joint);
    assert_warns_only(&fit, &[]);
    let account = fit.account.unwrap();
    assert!(account.candidates[0].set_log_loss.mean > 300.0);
    assert!(account.after().unwrap().set_log_loss.mean < 1.0, "{account:?}");
}
