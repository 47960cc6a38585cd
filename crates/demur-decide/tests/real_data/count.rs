//! The count calibrator's log-loss of whole label sets, against a separate NumPy implementation's.

use demur_core::Silent;
use demur_decide::calibrate::{Calibrator, CalibratorParams, Method};
use ndarray::s;

use crate::data::{Scored, Setting};

/// From the stored parameters, by the definition. Platt's method has no weights.
fn set_log_loss(calibrator: &Calibrator, test: &Scored) -> f64 {
    let stored = serde_json::to_value(calibrator).unwrap()[calibrator.method().to_string()].take();
    let list = |key: &str| serde_json::from_value::<Vec<f64>>(stored[key].clone());
    let (slopes, intercepts) = (list("slopes").unwrap(), list("intercepts").unwrap());
    let weights = list("weights").unwrap_or(vec![1.0]);
    let weight = |count: usize| weights[count.min(weights.len() - 1)];
    let margin = |key: &str| stored["clip"][key].as_f64().unwrap();
    let mut sum = 0.0;
    for (p, truth) in test.p.rows().into_iter().zip(test.truth.rows()) {
        let mut counts = vec![1.0];
        for label in 0..p.len() {
            let p = p[label].clamp(margin("above_zero"), 1.0 - margin("below_one"));
            let q = demur_core::sigmoid(slopes[label] * (p / (1.0 - p)).ln() + intercepts[label]);
            sum += demur_core::log_loss(q, truth[label] == Some(true));
            let at = |count: usize| counts.get(count).copied().unwrap_or(0.0);
            counts = (0..=counts.len()).map(|n| at(n) * (1.0 - q) + at(n.wrapping_sub(1)) * q).collect();
        }
        let total: f64 = counts.iter().enumerate().map(|(count, chance)| chance * weight(count)).sum();
        sum -= (weight(truth.iter().filter(|&&label| label == Some(true)).count()) / total).ln();
    }
    sum / test.p.nrows() as f64
}

/// Out-of-fold probabilities in a random order: 1,500 rows or half to fit on, and the others.
fn halves(name: &str) -> (Scored, Scored) {
    let all = Setting::new(name, 0.3, false).out_of_fold(5);
    let cut = (all.p.nrows() / 2).min(1_500);
    let part = |rows| Scored { p: all.p.slice(rows).to_owned(), truth: all.truth.slice(rows).to_owned() };
    (part(s![..cut, ..]), part(s![cut.., ..]))
}

/// The reference's splits are not known, so what is compared is how far count is below Platt on the same split.
#[test]
#[ignore = "needs scores/, bibtex, medical, scene and yeast in DEMUR_DATA_DIR"]
fn count_gains_as_much_as_the_reference() {
    let ptbxl = (Scored::read("ptbxl/network", "val"), Scored::read("ptbxl/network", "test"));
    let mut cases = vec![("ptbxl", ptbxl, [4.01, 3.92])];
    let others = [
        ("bibtex", [6.90, 6.79]),
        ("medical", [1.71, 1.41]),
        ("scene", [1.44, 1.00]),
        ("yeast", [6.18, 5.93]),
    ];
    cases.extend(others.map(|(name, expected)| (name, halves(name), expected)));
    let mut misses = Vec::new();
    for (name, (fitting, test), expected) in cases {
        let [platt, count] =
            [Method::Platt, Method::Count].map(|method| set_log_loss(&fitting.calibrator(method), &test));
        let auto = CalibratorParams::new(Method::Auto).fit(fitting.p.view(), fitting.truth.view(), &Silent);
        let chosen = auto.unwrap().calibrator.method();
        println!("{name}: platt {platt:.3} and count {count:.3}, against {expected:?}; auto takes {chosen}");
        if platt - count < expected[0] - expected[1] - 0.02 {
            misses.push(name);
        }
    }
    assert!(misses.is_empty(), "{misses:?}");
}
