//! Sparse rows against their dense twins.

use demur_core::{LabelMatrix, Random, Silent};
use demur_decide::calibrate::{CalibratorParams, Method};
use demur_decide::{
    Answer, Cost, Decider, Loss, MatrixDecider, Penalty, PenaltyKind, Safeguards, Thresholds, ZeroDivision,
    evaluate,
};

const LOSSES: [&str; 13] = [
    "hamming",
    "subset",
    "f1",
    "f0.5",
    "jaccard",
    "precision",
    "specificity",
    "recall",
    "npv",
    "gmean",
    "informedness",
    "markedness",
    "rank",
];

/// Rows that list none to all of their labels, with ties and with listed 0s and 1s among the scores.
fn scores(random: &mut Random, rows: usize, labels: usize) -> LabelMatrix<'static, f64> {
    let mut matrix = LabelMatrix::sparse(labels);
    for row in 0..rows {
        let share = [0.0, 0.15, 0.3, 0.6, 1.0][row % 5];
        let mut listed = Vec::new();
        for label in 0..labels {
            let p = if row % 3 == 0 { (random.uniform() * 5.0).floor() / 4.0 } else { random.uniform() };
            listed.extend(random.chance(share).then_some((label, p)));
        }
        matrix.push_row(listed, 0.0);
    }
    matrix
}

/// True labels that go with the scores, some that are not listed, some blanks, and some missing lists.
fn truth(random: &mut Random, scores: &LabelMatrix<'_, f64>) -> LabelMatrix<'static, Option<bool>> {
    let mut matrix = LabelMatrix::sparse(scores.ncols());
    for row in scores.rows() {
        let is_missing = random.chance(0.05);
        let mut listed = Vec::new();
        for (label, p) in (0..row.labels()).map(|label| (label, row.get(label))).filter(|_| !is_missing) {
            let value = (!random.chance(0.03)).then_some(random.chance(0.05 + 0.8 * p * p));
            listed.extend((value != Some(false)).then_some((label, value)));
        }
        matrix.push_row(listed, (!is_missing).then_some(false));
    }
    matrix
}

fn cost(value: f64) -> Cost {
    Cost::new(value).unwrap()
}

fn penalties(labels: usize) -> Vec<Penalty> {
    let mut penalties =
        vec![Penalty::cap(2), Penalty::cap(labels), Penalty::custom(|a, _| 0.2 * (a % 3) as f64)];
    for value in [0.3 / labels as f64, 0.04, 0.2] {
        penalties.extend([
            Penalty::sep(cost(value)),
            PenaltyKind::Par.with_cost(cost(value)),
            PenaltyKind::Row.with_cost(cost(2.0 * value)),
        ]);
        penalties.push(Penalty::sep(cost(value)).with_open_cost(cost(0.1)));
        penalties.push(PenaltyKind::Par.with_cost(cost(value)).with_cap(1));
    }
    penalties
}

fn assert_same_decisions(
    scores: &LabelMatrix<'_, f64>,
    loss: &Loss,
    penalty: &Penalty,
    safeguards: &Safeguards,
) -> LabelMatrix<'static, Answer> {
    let labels = scores.ncols();
    let dense = Decider::new(loss, penalty, labels).unwrap().with_safeguards(safeguards.clone()).unwrap();
    let dense = dense.decide_rows(scores.to_dense().view()).unwrap();
    let sparse = MatrixDecider::new(loss, penalty, labels, safeguards.clone(), None).unwrap();
    let sparse = sparse.decide(scores, |answer| answer, &Silent).unwrap();
    let case = format!("{loss:?} with {penalty:?} on {labels} labels");
    assert!(sparse.answers.is_sparse());
    assert_eq!(sparse.answers.to_dense(), dense.answers, "{case}");
    assert_eq!(sparse.forced.to_dense(), dense.forced, "{case}");
    for (sparse, dense) in sparse.outlooks.iter().zip(&dense.outlooks) {
        assert_eq!(sparse.abstained, dense.abstained, "{case}");
        assert!((sparse.expected_loss - dense.expected_loss).abs() < 1e-11, "{case}");
        assert!((sparse.avoided_loss - dense.avoided_loss).abs() < 1e-11, "{case}");
    }
    sparse.answers
}

fn assert_same_scores(
    answers: &LabelMatrix<'_, Answer>,
    truth: &LabelMatrix<'_, Option<bool>>,
    loss: &Loss,
    penalty: &Penalty,
) {
    let dense = evaluate(answers.to_dense().view(), truth.to_dense().view(), loss, penalty).unwrap();
    assert_eq!(evaluate(answers, truth, loss, penalty).unwrap(), dense, "{loss:?} with {penalty:?}");
}

#[test]
fn every_loss_and_penalty_gives_the_dense_answers_and_scores() {
    let mut random = Random::new(0, &["sparse"]);
    for labels in [2, 7, 24] {
        let scores = scores(&mut random, 60, labels);
        let truth = truth(&mut random, &scores);
        for name in LOSSES {
            for zero_division in [ZeroDivision::Zero, ZeroDivision::One] {
                let loss = name.parse::<Loss>().unwrap().with_zero_division(zero_division);
                for penalty in penalties(labels) {
                    let answers = assert_same_decisions(&scores, &loss, &penalty, &Safeguards::default());
                    assert_same_scores(&answers, &truth, &loss, &penalty);
                }
            }
        }
    }
}

#[test]
fn costs_and_thresholds_stay_with_their_labels() {
    const LABELS: usize = 12;
    let mut random = Random::new(1, &["sparse"]);
    let scores = scores(&mut random, 200, LABELS);
    let truth = truth(&mut random, &scores);
    let mut draw = |scale: f64| Vec::from_iter((0..LABELS).map(|_| scale * random.uniform()));
    let weighted = Loss::HAMMING.with_error_costs(&draw(3.0), &draw(3.0)).unwrap();
    let per_label = Penalty::per_label(draw(0.4)).unwrap();
    for penalty in [per_label.clone(), per_label.clone().with_cap(1), per_label.with_open_cost(cost(0.2))]
        .into_iter()
        .chain(penalties(LABELS))
    {
        let answers = assert_same_decisions(&scores, &weighted, &penalty, &Safeguards::default());
        assert_same_scores(&answers, &truth, &weighted, &penalty);
    }

    let threshold = |&share: &f64| Thresholds { apply_from: Some(0.5 + share), drop_up_to: Some(share) };
    let mut thresholds: Vec<Thresholds> = draw(0.5).iter().map(threshold).collect();
    for never_dropped in [None, Some(3)] {
        never_dropped
            .into_iter()
            .for_each(|label: usize| thresholds[label].drop_up_to = Some(Thresholds::NEVER_DROP));
        let safeguards = Safeguards { max_applied: Some(2), thresholds: thresholds.clone() };
        for loss in [&weighted, &Loss::F1, &Loss::SUBSET, &Loss::RECALL] {
            for penalty in [Penalty::sep(cost(0.03)), PenaltyKind::Par.with_cost(cost(0.2))] {
                assert_same_decisions(&scores, loss, &penalty, &safeguards);
            }
        }
    }
}

#[test]
fn rows_of_a_million_labels_stay_small() {
    let mut scores = LabelMatrix::sparse(1_000_000);
    (0..1_000).for_each(|row| scores.push_row([(row, 0.9), (999_999, 0.4)], 0.0));
    let decide = |loss: &Loss| {
        let decider =
            MatrixDecider::new(loss, &Penalty::sep(cost(0.05)), 1_000_000, Safeguards::default(), None)?;
        decider.decide(&scores, |answer| answer, &Silent)
    };
    assert_eq!(
        decide(&Loss::F1).unwrap().answers.values(),
        [Answer::Label(true), Answer::Abstain].repeat(1_000)
    );
    assert!(decide(&Loss::RANK).unwrap_err().to_string().contains("gives every label a position"));
    assert!(decide(&Loss::G_MEAN).unwrap_err().to_string().contains("takes at most 2000 labels"));
}

#[test]
fn calibration_learns_from_listed_scores_and_leaves_the_others_at_zero() {
    let mut random = Random::new(2, &["sparse"]);
    let scores = scores(&mut random, 3_000, 10);
    let truth = truth(&mut random, &scores);
    for method in [Method::Platt, Method::Isotonic, Method::Auto] {
        let calibrator = CalibratorParams::new(method).fit(&scores, &truth, &Silent).unwrap().calibrator;
        let calibrator: demur_decide::calibrate::Calibrator =
            serde_json::from_str(&serde_json::to_string(&calibrator).unwrap()).unwrap();
        let calibrated = calibrator.calibrate(&scores).unwrap();
        assert!(calibrated.is_sparse());
        assert_eq!(calibrated.to_dense(), calibrator.marginals(scores.to_dense().view()).unwrap());

        let pairs = || scores.values().iter().zip(calibrated.values());
        assert!(pairs().all(|(&p, &after)| (p == 0.0) == (after == 0.0)));
        let error =
            |(&p, &after): (&f64, &f64)| if p > 0.0 { (after - (0.05 + 0.8 * p * p)).abs() } else { 0.0 };
        let (before, after): (f64, f64) =
            (pairs().map(|(p, _)| error((p, p))).sum(), pairs().map(error).sum());
        assert!(after < 0.6 * before, "{method}: {after} against {before}");

        let penalty = Penalty::sep(cost(0.05));
        let dense = demur_decide::Decider::new(&Loss::F1, &penalty, calibrator.labels())
            .unwrap()
            .with_calibrator(calibrator.model())
            .unwrap()
            .decide_rows(scores.to_dense().view())
            .unwrap();
        let sparse =
            MatrixDecider::new(&Loss::F1, &penalty, 10, Safeguards::default(), Some(calibrator)).unwrap();
        assert_eq!(
            sparse.decide(&scores, |answer| answer, &Silent).unwrap().answers.to_dense(),
            dense.answers
        );
    }
    for method in [Method::Joint, Method::Count] {
        let refusal = CalibratorParams::new(method).fit(&scores, &truth, &Silent).unwrap_err().to_string();
        assert!(
            refusal.contains(&format!("the {method} calibrator")) && refusal.contains("not listed"),
            "{refusal}"
        );
    }
}
