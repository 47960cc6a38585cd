//! Tuning on a partition, held against deciding each tested row by itself.

use demur_core::{LabelMatrix, Random};
use demur_decide::ndarray::{Array2, Axis};
use demur_decide::{
    Answer, Cost, Counts, Decider, Loss, Partition, PenaltyKind, Target, Tuner, Tuning, Verdict, evaluate,
};

use crate::simulation::{World, draw};

type Rows = (Array2<f64>, Array2<Option<bool>>);

/// With tied probabilities, and some of the truth missing.
fn rows() -> Rows {
    let (p, mut truth) = draw(World::Dependent, 3_000);
    let mut random = Random::new(0, &["missing"]);
    truth.mapv_inplace(|label| label.filter(|_| !random.chance(0.05)));
    (p.mapv(|p| (p * 100.0).round() / 100.0), truth)
}

/// The rows that are tested. For a row error, one with a gap has no truth at all.
fn tested((p, truth): &Rows, targets: &[Target]) -> Rows {
    let partition = Partition::of_rows(truth);
    let mut truth = truth.select(Axis(0), partition.testing());
    if targets.iter().any(|target| matches!(target, Target::MaxRowError(_))) {
        let with_gaps = truth.rows_mut().into_iter().filter(|row| row.iter().any(Option::is_none));
        with_gaps.for_each(|mut row| row.fill(None));
    }
    (p.select(Axis(0), partition.testing()), truth)
}

fn tune(tuner: Tuner, targets: &[Target], (p, truth): &Rows) -> Tuning {
    let tuner = targets.iter().copied().fold(tuner, Tuner::target);
    Tuner { partition: Some(Partition::of_rows(truth.view())), ..tuner }.tune(p.view(), truth.view()).unwrap()
}

/// A guarantee's cases, and the share of them that it speaks of.
fn count(target: Target, answers: &Array2<Answer>, truth: &Array2<Option<bool>>) -> (u64, Option<f64>) {
    let mut failures = Vec::new();
    for (answers, truth) in answers.rows().into_iter().zip(truth.rows()) {
        let labels = (0..truth.len()).filter(|&label| target.label().is_none_or(|own| own == label));
        let known: Vec<(Answer, bool)> =
            labels.filter_map(|label| Some((answers[label], truth[label]?))).collect();
        let is_wrong = |&(answer, relevant): &(Answer, bool)| answer == Answer::Label(!relevant);
        let is_case = |&&(answer, relevant): &&(Answer, bool)| match target {
            Target::MinPrecision(_) | Target::LabelPrecision(..) => answer == Answer::Label(true),
            Target::MinRecall(_) | Target::LabelRecall(..) => relevant,
            _ => answer != Answer::Abstain,
        };
        if !matches!(target, Target::MaxRowError(_)) {
            failures.extend(known.iter().filter(is_case).map(is_wrong));
        } else if !known.is_empty() && answers.iter().all(|&answer| answer != Answer::Abstain) {
            failures.push(known.iter().any(is_wrong));
        }
    }
    let share = failures.iter().filter(|&&fails| fails).count() as f64 / failures.len() as f64;
    (
        failures.len() as u64,
        (!failures.is_empty()).then_some(if target.is_floor() { 1.0 - share } else { share }),
    )
}

#[test]
fn every_figure_is_that_of_the_safeguarded_decisions() {
    let rows = rows();
    let weighted = Loss::HAMMING
        .with_error_costs(&[1.0, 4.0, 1.0, 0.5, 2.0, 1.0], &[2.0, 1.0, 1.0, 3.0, 1.0, 1.0])
        .unwrap();
    let targets = [
        Target::MaxLabelError(0.12),
        Target::MaxRowError(0.45),
        Target::MinPrecision(0.8),
        Target::MinRecall(0.8),
        Target::LabelPrecision(1, 0.9),
        Target::LabelRecall(2, 0.93),
    ];
    let (p, truth) = tested(&rows, &targets);
    for loss in [Loss::HAMMING, weighted, Loss::SUBSET, Loss::F1] {
        for kind in [PenaltyKind::Sep, PenaltyKind::Par, PenaltyKind::Row] {
            let tuning =
                tune(Tuner { max_applied: Some(3), ..Tuner::new(loss.clone(), kind) }, &targets, &rows);
            assert!(tuning.safeguards.thresholds[2].drop_up_to.is_some());
            let answers_at = |cost: f64| {
                let decider =
                    Decider::new(&tuning.loss, &kind.with_cost(Cost::new(cost).unwrap()), 6).unwrap();
                decider
                    .with_safeguards(tuning.safeguards.clone())
                    .unwrap()
                    .decide_rows(p.view())
                    .unwrap()
                    .answers
            };
            for point in tuning.curve.iter().step_by(5) {
                let scores = evaluate(answers_at(point.cost).view(), truth.view(), &loss, &tuning.penalty)
                    .unwrap()
                    .overall;
                assert_eq!(
                    (point.counts, point.abstention, point.rows_with_abstention),
                    (scores.counts, scores.abstention, scores.rows_with_abstention),
                    "{loss}, {kind}, {}",
                    point.cost
                );
            }
            let answers = answers_at(tuning.point.cost);
            for guarantee in &tuning.guarantees {
                let target = guarantee.target;
                assert_eq!(
                    (guarantee.cases, guarantee.estimate),
                    count(target, &answers, &truth),
                    "{loss}, {kind}, {target}"
                );
            }
        }
    }
}

/// Sets of targets that go through each order of testing, with the default row effort.
fn requests() -> Vec<Tuner> {
    use Target::{
        LabelPrecision, LabelRecall, MaxLabelError, MaxRowError, MinPrecision, MinRecall, RowBudget,
    };
    let request = |loss: Loss, penalty, targets: &[Target]| Tuner {
        targets: targets.to_vec(),
        row_effort: None,
        ..Tuner::new(loss, penalty)
    };
    let plain = |targets: &[Target]| request(Loss::HAMMING, PenaltyKind::Sep, targets);
    vec![
        plain(&[MinPrecision(0.85), MinRecall(0.7)]),
        Tuner { max_applied: Some(2), ..plain(&[MinPrecision(0.9), RowBudget(0.6)]) },
        plain(&[MaxRowError(0.5), MaxLabelError(0.15)]),
        plain(&[LabelPrecision(1, 0.85), LabelRecall(2, 0.6), MinRecall(0.7)]),
        plain(&[LabelPrecision(1, 0.85), MinPrecision(0.8)]),
        plain(&[RowBudget(0.3)]),
        request(Loss::F1, PenaltyKind::Sep, &[MinPrecision(0.8)]),
        request(Loss::SUBSET, PenaltyKind::Par, &[MaxLabelError(0.15), LabelRecall(0, 0.6)]),
        request(Loss::G_MEAN, PenaltyKind::Row, &[RowBudget(0.3)]),
    ]
}

#[test]
fn each_labels_counts_are_those_of_the_policy_that_is_returned() {
    let rows = rows();
    for tuner in requests() {
        let (p, truth) = tested(&rows, &tuner.targets);
        let tuning = tune(tuner.clone(), &[], &rows);
        assert!(tuning.verdict.is_met(), "{tuner:?}");
        let decider = Decider::new(&tuning.loss, &tuning.penalty, 6).unwrap();
        let answers =
            decider.with_safeguards(tuning.safeguards).unwrap().decide_rows(p.view()).unwrap().answers;
        let (mut all, mut by_label) = (Counts::default(), vec![Counts::default(); 6]);
        for ((row, label), relevant) in truth.indexed_iter().filter_map(|(at, truth)| Some((at, (*truth)?))) {
            all.record(answers[[row, label]], relevant);
            by_label[label].record(answers[[row, label]], relevant);
        }
        assert_eq!((tuning.point.counts, tuning.by_label), (all, by_label), "{tuner:?}");
    }
}

#[test]
fn sparse_rows_give_the_policy_of_their_dense_twins() {
    let (mut p, truth) = draw(World::Dependent, 1_500);
    p.mapv_inplace(|p| if p > 0.15 { p } else { 0.0 });
    let (mut listed, mut tags) = (LabelMatrix::sparse(6), LabelMatrix::sparse(6));
    for (p, truth) in p.rows().into_iter().zip(truth.rows()) {
        listed.push_row(p.iter().copied().enumerate().filter(|&(_, p)| p > 0.0), 0.0);
        tags.push_row(
            truth.iter().copied().enumerate().filter(|&(_, truth)| truth == Some(true)),
            Some(false),
        );
    }
    for tuner in requests() {
        let (dense, sparse) = (tuner.tune(&p, &truth).unwrap(), tuner.tune(&listed, &tags).unwrap());
        assert_eq!((dense.point, dense.curve), (sparse.point, sparse.curve), "{tuner:?}");
        assert_eq!((dense.guarantees, dense.by_label), (sparse.guarantees, sparse.by_label), "{tuner:?}");
    }
}

/// Whatever the testing rows hold, the same candidates are tested in the same order, so the first is the same.
#[test]
fn the_first_test_does_not_depend_on_the_testing_rows() {
    let (p, truth) = rows();
    let partition = Partition::of_rows(&truth);
    let first_rule = |factor: f64| {
        let (mut p, mut truth) = (p.clone(), truth.clone());
        for &row in partition.testing() {
            p.row_mut(row).mapv_inplace(|p| p.powf(factor));
            truth.row_mut(row).fill(Some(false));
        }
        let tuner = Tuner { partition: Some(partition.clone()), ..requests().remove(0) };
        let tuning = tuner.tune(&p, &truth).unwrap();
        assert!(matches!(&tuning.verdict, Verdict::Uncertified { instead, .. } if instead.is_empty()));
        (tuning.point.cost, tuning.loss, tuning.safeguards)
    };
    assert_eq!(first_rule(1.0), first_rule(0.2));
}

#[test]
fn what_is_offered_instead_is_what_asking_for_it_gives() {
    let rows = rows();
    let tuner = || Tuner::new(Loss::HAMMING, PenaltyKind::Par);
    let refused = tune(tuner(), &[Target::MaxLabelError(1e-5), Target::LabelRecall(0, 0.9)], &rows);
    let Verdict::Uncertified { instead, .. } = &refused.verdict else { panic!("{:?}", refused.verdict) };
    let granted = tune(tuner(), instead, &rows);
    assert_eq!(granted.verdict, Verdict::Certified);
    assert_eq!((granted.point, granted.safeguards), (refused.point, refused.safeguards));
}
