//! Synthetic held-out rows.

use demur_core::ndarray::Array2;
use demur_core::{Random, Silent};
use demur_decide::calibrate::{Calibrator, CalibratorParams, Fit, Method};

pub(crate) const METHODS: [Method; 5] =
    [Method::Auto, Method::None, Method::Platt, Method::Isotonic, Method::Joint];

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

    pub(crate) fn with_missing(self, share: f64) -> Self {
        let mut random = Random::new(0, &["missing"]);
        Self { truth: self.truth.mapv(|y| y.filter(|_| !random.chance(share))), ..self }
    }

    pub(crate) fn fit(&self, method: Method) -> Fit {
        CalibratorParams::new(method).fit(self.p.view(), self.truth.view(), &Silent).unwrap()
    }

    pub(crate) fn calibrator(&self, method: Method) -> Calibrator {
        CalibratorParams::new(method)
            .without_account()
            .fit(self.p.view(), self.truth.view(), &Silent)
            .unwrap()
            .calibrator
    }
}
