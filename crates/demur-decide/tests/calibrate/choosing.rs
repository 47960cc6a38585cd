//! What `auto` chooses, and the account of it.

use std::sync::atomic::{AtomicUsize, Ordering};

use demur_core::ndarray::{Array2, Axis};
use demur_core::{Event, Observer, Silent};
use demur_decide::Error;
use demur_decide::calibrate::{CalibratorParams, Method, Reason};

use crate::synthetic::{Rows, assert_warns_only, sigmoid, warnings};

#[test]
fn auto_takes_the_method_that_the_rows_call_for() {
    // One label copies another now and then.
    let mut slightly_dependent = Rows::independent(3_000, 6, |s| sigmoid(0.4 * s));
    slightly_dependent.truth.rows_mut().into_iter().step_by(3).for_each(|mut truth| truth[1] = truth[0]);
    let mut seldom_empty = Rows::independent(4_000, 20, |s| sigmoid(0.4 * s));
    seldom_empty.truth.rows_mut().into_iter().step_by(200).for_each(|mut truth| truth.fill(Some(false)));
    let cases = [
        (slightly_dependent, Method::Platt, Reason::JointGainsLittle),
        (seldom_empty, Method::Platt, Reason::CountGainsLittle),
        (Rows::independent(1_000, 8, |s| sigmoid(0.4 * s)), Method::Platt, Reason::NothingBeatsPlatt),
        (Rows::independent(600, 30, sigmoid), Method::None, Reason::BeatsPlatt),
        (
            Rows::independent(2_000, 3, |s| if s > 0.0 { 0.9 } else { 0.1 }),
            Method::Isotonic,
            Reason::BeatsPlatt,
        ),
        (Rows::with_few_labels(600, 10), Method::Count, Reason::BeatsPlatt),
        (Rows::dependent(600, 6), Method::Joint, Reason::BeatsPlatt),
        (Rows::dependent(9, 6), Method::Platt, Reason::TooFewRows),
    ];
    for (rows, method, reason) in cases {
        let fit = rows.fit(Method::Auto);
        let account = fit.account.clone().unwrap();
        assert_eq!((account.chosen, account.reason), (method, reason), "{account:?}");
        assert_eq!(fit.calibrator, rows.calibrator(method));
        assert!(account.to_string().starts_with(&format!("{method}, since")));
        assert_eq!(warnings(&fit).is_empty(), reason != Reason::TooFewRows);
    }
}

#[test]
fn auto_tries_joint_only_where_sets_repeat_beyond_chance() {
    let tries_joint = |rows: Rows| {
        rows.fit(Method::Auto).account.unwrap().candidates.iter().any(|tried| tried.method == Method::Joint)
    };
    assert!(tries_joint(Rows::dependent(300, 6)));
    assert!(!tries_joint(Rows::independent(1_000, 6, sigmoid)));
}

#[test]
fn the_account_is_of_rows_that_were_not_fitted() {
    let rows = Rows::dependent(300, 4).with_missing(0.1);
    let folds: Vec<usize> = (0..300).map(|row| 7 * (row % 3)).collect();
    let fit = CalibratorParams { method: Method::Isotonic, groups: Some(folds.clone()), wants_account: true }
        .fit(rows.p.view(), rows.truth.view(), &Silent);
    let account = fit.unwrap().account.unwrap();
    assert_eq!(
        (account.reason, account.folds, account.scored_rows, account.candidates.len()),
        (Reason::Named, 3, 300, 2)
    );

    let mut calibrated = rows.p.clone();
    for fold in [0, 7, 14] {
        let (scored, fitted): (Vec<usize>, Vec<usize>) = (0..300).partition(|&row| folds[row] == fold);
        let others = Rows { p: rows.p.select(Axis(0), &fitted), truth: rows.truth.select(Axis(0), &fitted) };
        let marginals = others.calibrator(Method::Isotonic).marginals(rows.p.view()).unwrap();
        for row in scored {
            calibrated.row_mut(row).assign(&marginals.row(row));
        }
    }
    let losses = |p: &Array2<f64>| {
        Array2::from_shape_fn(p.dim(), |cell| {
            rows.truth[cell].map_or(0.0, |y| -(if y { p[cell] } else { 1.0 - p[cell] }).ln())
        })
    };
    let close =
        |found: f64, expected: f64| assert!((found - expected).abs() < 1e-12, "{found} against {expected}");
    for (candidate, p) in [(&account.candidates[0], &rows.p), (account.after().unwrap(), &calibrated)] {
        let by_row = losses(p).sum_axis(Axis(1));
        close(candidate.set_log_loss.mean, by_row.mean().unwrap());
        close(candidate.set_log_loss.standard_error, by_row.std(1.0) / 300_f64.sqrt());
        close(candidate.label_log_loss.mean, by_row.sum() / rows.truth.iter().flatten().count() as f64);
        close(
            candidate.by_label[2],
            losses(p).column(2).sum() / rows.truth.column(2).iter().flatten().count() as f64,
        );
        let gains = losses(&rows.p).sum_axis(Axis(1)) - by_row;
        close(candidate.gain_over_none.standard_error, gains.std(1.0) / 300_f64.sqrt());
    }
}

#[test]
fn repeated_rows_mislead_unless_their_groups_are_given() {
    let distinct = Rows::independent(60, 12, sigmoid);
    let originals: Vec<usize> = (0..600).map(|row| row / 10).collect();
    let rows =
        Rows { p: distinct.p.select(Axis(0), &originals), truth: distinct.truth.select(Axis(0), &originals) };
    assert_eq!(rows.fit(Method::Auto).calibrator.method(), Method::Joint);
    let grouped = CalibratorParams { method: Method::Auto, groups: Some(originals), wants_account: true }
        .fit(rows.p.view(), rows.truth.view(), &Silent);
    assert_eq!(grouped.unwrap().calibrator.method(), Method::None);
}

#[test]
fn a_named_method_that_does_harm_is_warned_of() {
    let rows = Rows::independent(150, 20, sigmoid);
    assert_warns_only(&rows.fit(Method::Isotonic), &["isotonic made the probabilities worse"]);
    let quick = CalibratorParams { method: Method::Isotonic, groups: None, wants_account: false }.fit(
        rows.p.view(),
        rows.truth.view(),
        &Silent,
    );
    assert_eq!(quick.unwrap().account, None);
}

#[test]
fn on_many_rows_only_enough_folds_are_scored() {
    let account = Rows::independent(30_000, 1, sigmoid).fit(Method::Platt).account.unwrap();
    assert_eq!((account.rows, account.scored_rows, account.folds), (30_000, 6_000, 5));
}

/// Cancels from the given question on.
struct Impatient {
    asked: AtomicUsize,
    patience: usize,
}

impl Observer for Impatient {
    fn notify(&self, _event: Event<'_>) {}

    fn is_cancelled(&self) -> bool {
        self.asked.fetch_add(1, Ordering::Relaxed) >= self.patience
    }
}

#[test]
fn a_fit_can_be_cancelled_at_any_time() {
    let rows = Rows::dependent(100, 4);
    let run = |patience| {
        let observer = Impatient { asked: AtomicUsize::new(0), patience };
        let fit = CalibratorParams::new(Method::Auto).fit(rows.p.view(), rows.truth.view(), &observer);
        (fit, observer.asked.into_inner())
    };
    let questions = run(usize::MAX).1;
    for patience in (0..questions).step_by(questions / 15) {
        let (fit, asked) = run(patience);
        assert!(matches!(fit, Err(Error::Cancelled(_))) && asked < patience + 110);
    }
}
