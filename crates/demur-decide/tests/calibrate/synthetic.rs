//! Synthetic held-out rows.

use demur_core::ndarray::{Array2, Axis};
use demur_core::{Random, Silent};
use demur_decide::calibrate::{Calibrator, CalibratorParams, Fit, Method};

pub(crate) const METHODS: [Method; 6] =
    [Method::Auto, Method::None, Method::Platt, Method::Isotonic, Method::Count, Method::Joint];

#[derive(Clone)]
pub(crate) struct Rows {
    pub(crate) p: Array2<f64>,
    pub(crate) truth: Array2<Option<bool>>,
}

pub(crate) fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

impl Rows {
    /// Independent labels, whose true chance is this function of the model's log-odds.
    pub(crate) fn independent(rows: usize, labels: usize, chance: impl Fn(f64) -> f64) -> Self {
        let mut random = Random::new(0, &["independent"]);
        let log_odds = Array2::from_shape_simple_fn((rows, labels), || 2.0 * random.normal() - 1.0);
        Self { p: log_odds.mapv(sigmoid), truth: log_odds.mapv(|s| Some(random.chance(chance(s)))) }
    }

    /// Most rows have one label or two neighbouring ones, and the model sees each label through its own noise.
    pub(crate) fn dependent(rows: usize, labels: usize) -> Self {
        let mut random = Random::new(0, &["dependent"]);
        let mut truth = Array2::from_shape_simple_fn((rows, labels), || Some(random.chance(0.02)));
        for mut row in truth.rows_mut() {
            let first = random.below(labels);
            row[first] = Some(true);
            if random.chance(0.3) {
                row[(first + 1) % labels] = Some(true);
            }
        }
        let p = truth.mapv(|y| sigmoid(1.5 * random.normal() + if y == Some(true) { 0.5 } else { -2.0 }));
        Self { p, truth }
    }

    /// Of independent rows, those with one or two labels.
    pub(crate) fn with_few_labels(rows: usize, labels: usize) -> Self {
        let all = Self::independent(10 * rows, labels, sigmoid);
        let count = |row: usize| all.truth.row(row).iter().filter(|&&label| label == Some(true)).count();
        let kept: Vec<usize> =
            (0..10 * rows).filter(|&row| (1..=2).contains(&count(row))).take(rows).collect();
        Self { p: all.p.select(Axis(0), &kept), truth: all.truth.select(Axis(0), &kept) }
    }

    pub(crate) fn with_missing(self, share: f64) -> Self {
        let mut random = Random::new(0, &["missing"]);
        Self { truth: self.truth.mapv(|y| y.filter(|_| !random.chance(share))), ..self }
    }

    pub(crate) fn fit(&self, method: Method) -> Fit {
        CalibratorParams::new(method).fit(self.p.view(), self.truth.view(), &Silent).unwrap()
    }

    pub(crate) fn calibrator(&self, method: Method) -> Calibrator {
        CalibratorParams { method, groups: None, wants_account: false }
            .fit(self.p.view(), self.truth.view(), &Silent)
            .unwrap()
            .calibrator
    }
}

/// A fit's warnings, with the labels named a, b, c and so on.
pub(crate) fn warnings(fit: &Fit) -> Vec<String> {
    demur_core::Warning::texts(&fit.warnings(&Vec::from_iter(('a'..='z').map(String::from))))
}

#[track_caller]
pub(crate) fn assert_warns_only(fit: &Fit, phrases: &[&str]) {
    let found = warnings(fit);
    assert_eq!(found.len(), phrases.len(), "{found:?}");
    assert!(found.iter().zip(phrases).all(|(text, phrase)| text.contains(phrase)), "{found:?}");
}
