//! The calibrators against values from a separate NumPy implementation, on four outside models' scores.

use demur_decide::calibrate::{Calibrator, Method};
use demur_decide::{Cost, FixedRule, Loss, Penalty, Sweep};
use serde_json::Value;

use crate::data::Scored;
use crate::joint_model::PlainJoint;

/// Summed over a row's labels.
fn log_loss(calibrator: &Calibrator, test: &Scored) -> f64 {
    let marginals = calibrator.marginals(test.p.view()).unwrap();
    let loss = |(&p, &truth): (&f64, &Option<bool>)| {
        -(if truth == Some(true) { p } else { 1.0 - p }).max(1e-15).ln()
    };
    marginals.iter().zip(&test.truth).map(loss).sum::<f64>() / test.p.nrows() as f64
}

/// The generalised subset 0/1 loss under SEP, as a mean over these costs.
fn subset_loss(calibrator: &Calibrator, test: &Scored, costs: &[Cost]) -> f64 {
    let rules: Vec<_> = costs.iter().map(|&cost| FixedRule::Optimal(Penalty::sep(cost))).collect();
    let sweep = Sweep { rules: &rules, calibrator: Some(calibrator.model()), ..Sweep::new(&Loss::SUBSET) };
    let scores = sweep.run(test.p.view(), test.truth.view(), &demur_core::Silent).unwrap().scores;
    scores.iter().map(|scores| scores.generalised_loss).sum::<f64>() / costs.len() as f64
}

#[test]
#[ignore = "needs scores/ in DEMUR_DATA_DIR"]
fn fits_match_the_reference_and_auto_is_near_the_best() {
    let reference: Value = serde_json::from_str(include_str!("reference.json")).unwrap();
    assert_eq!(reference.as_object().unwrap().len(), 4);
    let mut misses = Vec::new();
    for (name, expected) in reference.as_object().unwrap() {
        let (fitting, test) = (Scored::read(name, "val"), Scored::read(name, "test"));
        let mut compare = |place: String, found: f64, tolerance: f64| {
            let expected = expected.pointer(&place).unwrap().as_f64().unwrap();
            if (found - expected).abs() > tolerance {
                misses.push(format!("{name}{place}: {found} against {expected}"));
            }
        };
        // At one cost, the difference between two methods has a standard error of up to 0.003.
        let (mut best, costs) = (f64::INFINITY, Loss::SUBSET.paper_costs());
        for method in [Method::None, Method::Platt, Method::Isotonic, Method::Count, Method::Joint] {
            let calibrator = fitting.calibrator(method);
            let (log_loss, subset) = (
                log_loss(&calibrator, &test),
                subset_loss(&calibrator, &test, &[format!("{}/K", 1.0).parse::<Cost>().unwrap()]),
            );
            println!("{name}, {method}: log-loss {log_loss:.4}, subset {subset:.4}");
            // The reference has no figures for these two.
            if !matches!(method, Method::Isotonic | Method::Count) {
                compare(format!("/log_loss/{method}"), log_loss, 1e-3);
                compare(format!("/subset/{method}"), subset, 0.01);
                best = best.min(subset_loss(&calibrator, &test, &costs));
            }
            if method == Method::Platt {
                let stored = serde_json::to_value(&calibrator).unwrap();
                for label in 0..calibrator.labels() {
                    compare(
                        format!("/platt/a/{label}"),
                        stored["platt"]["slopes"][label].as_f64().unwrap(),
                        1e-3,
                    );
                    compare(
                        format!("/platt/b/{label}"),
                        stored["platt"]["intercepts"][label].as_f64().unwrap(),
                        1e-3,
                    );
                }
            } else if method == Method::Joint {
                let objective = PlainJoint::new(&calibrator).objective(&fitting);
                println!("{name}, joint: objective {objective:.3}");
                compare("/joint/objective".into(), objective, 0.1);
            }
        }
        let auto = fitting.calibrator(Method::Auto);
        let behind = subset_loss(&auto, &test, &costs) - best;
        println!(
            "{name}: auto takes {}, which is {behind:.4} behind the best of none, platt and joint",
            auto.method()
        );
        if behind > 0.003 {
            misses.push(format!("{name}: auto is {behind} behind"));
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}
