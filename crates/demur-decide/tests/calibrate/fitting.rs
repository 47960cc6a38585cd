//! Each method against its own objective, written out plainly.

use demur_core::ndarray::{Array2, Axis, array};
use demur_decide::calibrate::{Calibrator, Method};
use demur_decide::{Cost, Decider, FixedRule, Loss, Penalty, Sweep, evaluate};
use serde::Deserialize;

use crate::synthetic::{METHODS, Rows, sigmoid};

#[derive(Clone, Deserialize)]
struct Stored {
    slopes: Vec<f64>,
    intercepts: Vec<f64>,
    #[serde(default)]
    base_log_odds: Vec<f64>,
    #[serde(default)]
    log_alpha: f64,
    #[serde(default)]
    weights: Vec<f64>,
}

fn stored(calibrator: &Calibrator) -> Stored {
    serde_json::from_value(serde_json::to_value(calibrator).unwrap()[calibrator.method().to_string()].take())
        .unwrap()
}

fn logit(p: f64) -> f64 {
    (p / (1.0 - p)).ln()
}

#[test]
fn platt_finds_the_true_line_and_a_rare_label_borrows_it() {
    let mut rows = Rows::independent(8_000, 4, |s| sigmoid(0.5 * s - 1.0));
    rows.truth.column_mut(3).slice_mut(ndarray::s![2..]).fill(None);
    let Stored { slopes, intercepts, .. } = stored(&rows.calibrator(Method::Platt));
    for label in 0..3 {
        assert!(
            (slopes[label] - 0.5).abs() < 0.05 && (intercepts[label] + 1.0).abs() < 0.1,
            "{slopes:?} {intercepts:?}"
        );
    }
    assert!((slopes[3] - 0.5).abs() < 0.5 && (intercepts[3] + 1.0).abs() < 0.9, "{slopes:?} {intercepts:?}");
}

/// The values are from pooling by hand, with half a positive added at 0.1 and half a negative at 0.9.
#[test]
fn isotonic_pools_violators_and_joins_the_blocks() {
    let p = array![[0.1], [0.1], [0.2], [0.5], [0.8], [0.9], [0.9]];
    let truth = array![[false], [false], [true], [false], [true], [true], [true]].mapv(Some);
    let calibrator = Rows { p, truth }.calibrator(Method::Isotonic);
    let (middle, top) = (logit(0.2) / 2.0, (logit(0.8) + 2.5 * logit(0.9)) / 3.5);
    let asked = array![[0.0], [0.1], [sigmoid(middle)], [sigmoid((middle + top) / 2.0)], [1.0]];
    let expected = [0.2, 0.2, 0.5, (0.5 + 3.0 / 3.5) / 2.0, 3.0 / 3.5];
    for (found, expected) in calibrator.marginals(asked.view()).unwrap().iter().zip(expected) {
        assert!((found - expected).abs() < 1e-12, "{found} against {expected}");
    }
}

/// All 2^K sets, each with its term (c(y) + α·base(y))·exp(θ·y). The set of the row `without` is counted once less.
fn terms(model: &Stored, rows: &Rows, p: &[f64], without: Option<usize>) -> Vec<(Vec<Option<bool>>, f64)> {
    let term = |code: usize| {
        let set: Vec<_> = (0..p.len()).map(|label| Some(code >> label & 1 == 1)).collect();
        let others = rows.truth.rows().into_iter().enumerate().filter(|(row, _)| Some(*row) != without);
        let count = others.filter(|(_, truth)| truth.iter().eq(&set)).count() as f64;
        let (mut base, mut tilt) = (1.0, 0.0);
        for (label, &r) in model.base_log_odds.iter().enumerate() {
            if set[label] == Some(true) {
                base *= sigmoid(r);
                tilt += model.slopes[label] * (logit(p[label]) - r) + model.intercepts[label];
            } else {
                base *= sigmoid(-r);
            }
        }
        (set, (count + model.log_alpha.exp() * base) * tilt.exp())
    };
    (0..1 << p.len()).map(term).collect()
}

fn objective(model: &Stored, rows: &Rows) -> f64 {
    let squares = model.slopes.iter().zip(&model.intercepts).map(|(a, b)| (a - 1.0).powi(2) + b * b);
    let mut sum = squares.sum::<f64>() / 2.0;
    for (row, truth) in rows.truth.rows().into_iter().enumerate() {
        let terms = terms(model, rows, &rows.p.row(row).to_vec(), Some(row));
        let agrees = |set: &[Option<bool>]| set.iter().zip(truth).all(|(a, b)| b.is_none() || a == b);
        let agreeing: f64 = terms.iter().filter(|(set, _)| agrees(set)).map(|(_, term)| term).sum();
        sum -= (agreeing / terms.iter().map(|(_, term)| term).sum::<f64>()).ln();
    }
    sum
}

#[test]
fn joint_minimises_its_objective_and_gives_its_marginals() {
    for missing in [0.0, 0.15] {
        let rows = Rows::dependent(75, 4).with_missing(missing);
        let calibrator = rows.calibrator(Method::Joint);
        let model = stored(&calibrator);
        let least = objective(&model, &rows);
        for parameter in 0..9 {
            for step in [-0.3, -0.05, 0.05, 0.3] {
                let mut moved = model.clone();
                match parameter {
                    0..4 => moved.slopes[parameter] += step,
                    4..8 => moved.intercepts[parameter - 4] += step,
                    _ => moved.log_alpha += step,
                }
                assert!(
                    objective(&moved, &rows) > least - 0.005,
                    "{missing}: parameter {parameter} by {step}"
                );
            }
        }

        let p = [0.6, 0.5, 0.1, 0.3];
        let terms = terms(&model, &rows, &p, None);
        let total: f64 = terms.iter().map(|(_, term)| term).sum();
        for (label, found) in calibrator.marginals(array![p].view()).unwrap().into_iter().enumerate() {
            let with_label: f64 =
                terms.iter().filter(|(set, _)| set[label] == Some(true)).map(|(_, term)| term).sum();
            assert!((found - with_label / total).abs() < 1e-12);
        }
    }
}

/// The count model's objective over all 2^K sets, with the best γ and δ of a grid.
fn count_objective(model: &Stored, platt: &Stored, rows: &Rows) -> f64 {
    let labels = rows.p.ncols();
    let mut sum = model.weights.iter().map(|weight| weight.ln().powi(2) / 8.0).sum::<f64>();
    for (p, truth) in rows.p.rows().into_iter().zip(rows.truth.rows()) {
        let (mut agreeing, mut total) = (0.0, 0.0);
        for code in 0..1_usize << labels {
            let has = |label: usize| code >> label & 1 == 1;
            let tilt = |label: usize| model.slopes[label] * logit(p[label]) + model.intercepts[label];
            let weight = model.weights[(code.count_ones() as usize).min(model.weights.len() - 1)];
            let term = weight * (0..labels).filter(|&label| has(label)).map(tilt).sum::<f64>().exp();
            total += term;
            agreeing += term * f64::from((0..labels).all(|label| truth[label] != Some(!has(label))));
        }
        sum -= (agreeing / total).ln();
    }
    let at_centre = |line: &Stored, label: usize| {
        let known =
            rows.p.column(label).into_iter().zip(rows.truth.column(label)).filter(|(_, y)| y.is_some());
        let log_odds: Vec<f64> = known.map(|(&p, _)| logit(p)).collect();
        line.slopes[label] * log_odds.iter().sum::<f64>() / log_odds.len() as f64 + line.intercepts[label]
    };
    let shifts: Vec<f64> =
        (0..labels).map(|label| at_centre(model, label) - at_centre(platt, label)).collect();
    let least = |penalty: &dyn Fn(f64) -> f64| {
        (-1_000..1_000).map(|step| penalty(f64::from(step) / 200.0)).fold(f64::INFINITY, f64::min)
    };
    let slopes = |scale: f64| {
        model.slopes.iter().zip(&platt.slopes).map(move |(a, a0)| 2.0 * (a - scale * a0).powi(2))
    };
    sum + least(&|scale| slopes(scale).sum::<f64>() + (scale - 1.0).powi(2) / 200.0)
        + least(&|shift| {
            shifts.iter().map(|b| (b - shift).powi(2) / 2.0).sum::<f64>() + shift * shift / 200.0
        })
}

#[test]
fn count_minimises_its_objective() {
    for missing in [0.0, 0.15] {
        let rows = Rows::dependent(75, 6).with_missing(missing);
        let [model, platt] = [Method::Count, Method::Platt].map(|method| stored(&rows.calibrator(method)));
        let least = count_objective(&model, &platt, &rows);
        assert!(model.weights.len() <= 6, "some counts must share the last weight");
        for parameter in 0..12 + model.weights.len() {
            for step in [-0.3, -0.05, 0.05, 0.3] {
                let mut moved = model.clone();
                match parameter {
                    0..6 => moved.slopes[parameter] += step,
                    6..12 => moved.intercepts[parameter - 6] += step,
                    _ => moved.weights[parameter - 12] *= f64::exp(step),
                }
                let found = count_objective(&moved, &platt, &rows);
                assert!(found > least - 0.005, "{missing}: parameter {parameter} by {step}");
            }
        }
    }
}

#[test]
fn joint_keeps_a_bounded_number_of_the_most_frequent_sets() {
    let mut rows = Rows::independent(2_600, 24, sigmoid);
    rows.truth.slice_mut(ndarray::s![2_500.., ..]).fill(Some(true));
    let stored = serde_json::to_value(rows.calibrator(Method::Joint)).unwrap()["joint"].take();
    assert_eq!(stored["sets"].as_array().unwrap().len(), 2_048);
    assert_eq!((stored["counts"][0].as_u64(), stored["sets"][0].as_array().unwrap().len()), (Some(100), 24));
}

#[test]
fn decisions_and_scores_go_through_the_calibrator() {
    let rows = Rows::dependent(400, 6);
    let penalty = Penalty::sep(Cost::new(0.1).unwrap());
    for method in METHODS {
        let calibrator = rows.calibrator(method);
        let marginals = calibrator.marginals(rows.p.view()).unwrap();
        assert_eq!(marginals == rows.p, method == Method::None);
        for loss in [Loss::HAMMING, Loss::SUBSET, Loss::F1, Loss::RANK] {
            let through = demur_decide::Decider::new(&loss, &penalty, calibrator.labels())
                .unwrap()
                .with_calibrator(calibrator.model())
                .unwrap()
                .decide_rows(rows.p.view())
                .unwrap();
            let plain = Decider::new(&loss, &penalty, 6).unwrap().decide_rows(marginals.view()).unwrap();
            assert_eq!(
                through == plain,
                loss.is_hamming() || !calibrator.method().couples_labels(),
                "{method}, {loss}"
            );

            let rules = [FixedRule::Optimal(penalty.clone())];
            let sweep = Sweep { rules: &rules, calibrator: Some(calibrator.model()), ..Sweep::new(&loss) };
            let swept =
                sweep.run(rows.p.view(), rows.truth.view(), &demur_core::Silent).unwrap().scores.remove(0);
            let evaluated =
                evaluate(through.answers.view(), rows.truth.view(), &loss, &penalty).unwrap().overall;
            assert!((swept.generalised_loss - evaluated.generalised_loss).abs() < 1e-12);
        }
    }
}

#[test]
fn joint_lowers_subset_loss_on_new_dependent_rows_and_keeps_its_promise() {
    let all = Rows::dependent(5_000, 6);
    let part = |range: std::ops::Range<usize>| {
        let rows = ndarray::s![range, ..];
        Rows { p: all.p.slice(rows).to_owned(), truth: all.truth.slice(rows).to_owned() }
    };
    let (fitting, new) = (part(0..2_000), part(2_000..5_000));
    let rules = [FixedRule::Optimal(Penalty::sep(Cost::new(0.2).unwrap()))];
    let [platt, joint] = [Method::Platt, Method::Joint].map(|method| {
        let sweep = Sweep {
            rules: &rules,
            calibrator: Some(fitting.calibrator(method).model()),
            ..Sweep::new(&Loss::SUBSET)
        };
        sweep.run(new.p.view(), new.truth.view(), &demur_core::Silent).unwrap().scores.remove(0)
    });
    assert!(joint.generalised_loss < platt.generalised_loss - 0.03, "{joint:?} {platt:?}");
    assert!((joint.generalised_loss - joint.expected_loss.unwrap()).abs() < 0.03, "{joint:?}");
}

#[test]
fn a_reordered_calibrator_takes_reordered_columns() {
    let (rows, order) = (Rows::dependent(200, 4), [2, 0, 3, 1]);
    for method in METHODS {
        let calibrator = rows.calibrator(method);
        let expected = calibrator.marginals(rows.p.view()).unwrap().select(Axis(1), &order);
        let found =
            calibrator.reordered(&order).unwrap().marginals(rows.p.select(Axis(1), &order).view()).unwrap();
        assert!((found - expected).iter().all(|difference| difference.abs() < 1e-14), "{method}");
        for bad in [&[0, 1, 2][..], &[0, 1, 2, 2], &[0, 1, 2, 4]] {
            assert!(calibrator.reordered(bad).unwrap_err().to_string().contains("an order of labels"));
        }
    }
}

#[test]
fn neither_threads_nor_layout_nor_batch_change_a_bit() {
    let rows = Rows::dependent(700, 5).with_missing(0.05);
    let by_column: Array2<f64> = rows.p.t().as_standard_layout().into_owned().reversed_axes();
    let run = |threads, rows: &Rows| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| rows.fit(Method::Auto))
    };
    let alone = run(1, &rows);
    assert!(alone == run(3, &Rows { p: by_column, ..rows.clone() }));
    let last = alone.calibrator.marginals(rows.p.slice(ndarray::s![699.., ..])).unwrap();
    assert_eq!(last.row(0), alone.calibrator.marginals(rows.p.view()).unwrap().row(699));
}
