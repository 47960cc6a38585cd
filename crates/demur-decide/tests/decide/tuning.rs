use demur_decide::ndarray::{Array2, Axis};
use demur_decide::{
    Cost, Error, FixedRule, Loss, Partition, PenaltyKind, Scores, Target, Tuner, Tuning, Verdict,
};

use crate::oracle::sweep;

use crate::simulation::{World, draw};

type Rows = (Array2<f64>, Array2<Option<bool>>);

fn tune(loss: &Loss, penalty: PenaltyKind, targets: &[Target], (p, truth): &Rows) -> Tuning {
    let tuner = targets.iter().copied().fold(Tuner::new(loss.clone(), penalty), Tuner::target);
    tuner.tune(p.view(), truth.view()).unwrap()
}

/// The rows that the figures of a guarantee are from.
fn tested((p, truth): &Rows) -> Rows {
    let partition = Partition::of_rows(truth);
    (p.select(Axis(0), partition.testing()), truth.select(Axis(0), partition.testing()))
}

fn scores(loss: &Loss, penalty: PenaltyKind, cost: f64, (p, truth): &Rows) -> Scores {
    let rule = FixedRule::Optimal(penalty.with_cost(Cost::new(cost).unwrap()));
    sweep(p.view(), truth.view(), loss, &[rule]).unwrap().remove(0)
}

#[test]
fn whole_rows_and_open_costs_are_tuned_as_they_are_decided() {
    let (p, truth) = draw(World::Dependent, 2_000);
    for loss in [Loss::HAMMING, Loss::F1] {
        let complete = sweep(p.view(), truth.view(), &loss, &[FixedRule::Complete]).unwrap();
        let error = Target::MaxLabelError(0.9 * complete[0].counts.label_error().unwrap());
        for (kind, open_cost) in [(PenaltyKind::Row, 0.0), (PenaltyKind::Sep, 0.05), (PenaltyKind::Par, 0.05)]
        {
            let open_cost = Cost::new(open_cost).unwrap();
            for target in [error, Target::RowBudget(0.3)] {
                let tuner = Tuner { open_cost, ..Tuner::new(loss.clone(), kind).target(target) };
                let tuning = tuner.tune(p.view(), truth.view()).unwrap();
                assert!(tuning.verdict.is_met() || !loss.is_hamming(), "{kind}, {target}");
                assert_eq!(tuning.curve.last().unwrap().abstention, 0.0);

                let (p, truth) = if target.is_budget() {
                    (p.clone(), truth.clone())
                } else {
                    tested(&(p.clone(), truth.clone()))
                };
                let mut points: Vec<_> = tuning.curve.iter().copied().step_by(7).collect();
                let at = |cost| kind.with_cost(Cost::new(cost).unwrap()).with_open_cost(open_cost);
                let mut rules: Vec<_> =
                    points.iter().map(|point| FixedRule::Optimal(at(point.cost))).collect();
                points.push(tuning.point);
                rules.push(FixedRule::Optimal(tuning.penalty));
                for (point, scores) in
                    points.iter().zip(sweep(p.view(), truth.view(), &loss, &rules).unwrap())
                {
                    assert_eq!((point.abstention, point.counts), (scores.abstention, scores.counts));
                }
            }
        }
    }
}

#[test]
fn a_budget_gives_the_lowest_cost_that_keeps_to_it() {
    let rows = draw(World::Dependent, 500);
    for loss in [Loss::HAMMING, Loss::SUBSET, Loss::F1, Loss::G_MEAN] {
        for penalty in [PenaltyKind::Sep, PenaltyKind::Par, PenaltyKind::Row] {
            for (labels, share_of_rows) in [(0.1, 1.0), (1.0, 0.25), (0.05, 0.3), (0.0, 1.0)] {
                let targets = [Target::LabelBudget(labels), Target::RowBudget(share_of_rows)];
                let tuning = tune(&loss, penalty, &targets, &rows);
                let within = |cost| {
                    let scores = scores(&loss, penalty, cost, &rows);
                    scores.abstention <= labels && scores.rows_with_abstention <= share_of_rows
                };
                assert_eq!(tuning.verdict, Verdict::WithinBudget);
                assert!(
                    within(tuning.point.cost) && !within(tuning.point.cost * 0.9999),
                    "{loss} {targets:?}"
                );
            }
        }
    }
    assert_eq!(tune(&Loss::HAMMING, PenaltyKind::Sep, &[Target::LabelBudget(1.0)], &rows).point.cost, 0.0);
}

#[test]
fn the_figures_are_those_of_the_rule_that_is_returned() {
    let mut rows = draw(World::Miscalibrated, 1_000);
    rows.1.iter_mut().step_by(17).for_each(|truth| *truth = None);
    for (loss, penalty, targets) in [
        (Loss::HAMMING, PenaltyKind::Sep, vec![Target::MaxLabelError(0.08)]),
        (Loss::F1, PenaltyKind::Par, vec![Target::MaxLabelError(0.1)]),
        (Loss::SUBSET, PenaltyKind::Sep, vec![Target::MinPrecision(0.85)]),
        (Loss::SUBSET, PenaltyKind::Par, vec![Target::MinRecall(0.92)]),
        (Loss::HAMMING, PenaltyKind::Sep, vec![Target::MinPrecision(0.85), Target::MinRecall(0.9)]),
    ] {
        let tuning = tune(&loss, penalty, &targets, &rows);
        assert_eq!(tuning.verdict, Verdict::Certified);
        for guarantee in &tuning.guarantees {
            assert_eq!(guarantee.estimate > guarantee.bound, guarantee.target.is_floor());
        }
        assert!(tuning.hindsight.unwrap().abstention <= tuning.point.abstention);
        assert_eq!(tuning.curve.last().unwrap().abstention, 0.0);
        for point in tuning.curve.iter().step_by(7).chain([&tuning.point]) {
            let scores = scores(&tuning.loss, penalty, point.cost, &tested(&rows));
            assert_eq!(
                (scores.counts, scores.abstention, scores.rows_with_abstention),
                (point.counts, point.abstention, point.rows_with_abstention)
            );
        }
    }
}

#[test]
fn a_precision_alone_needs_no_review_and_a_recall_alone_applies_no_unlikely_label() {
    let rows = draw(World::Dependent, 2_000);
    let point = |target| tune(&Loss::HAMMING, PenaltyKind::Sep, &[target], &rows).point;
    let (careful, eager) = (point(Target::MinPrecision(0.9)), point(Target::MinRecall(0.9)));
    assert!(careful.false_positive_cost > 1.0 && careful.abstention == 0.0);
    assert!(eager.false_positive_cost == 1.0 && eager.abstention > 0.0);
}

fn least_effort(targets: &[Target], (p, truth): &Rows) -> Tuning {
    let tuner =
        Tuner { targets: targets.to_vec(), row_effort: None, ..Tuner::new(Loss::HAMMING, PenaltyKind::Sep) };
    Tuner { partition: Some(Partition::of_rows(truth)), ..tuner }.tune(p, truth).unwrap()
}

#[test]
fn a_row_effort_trades_labels_for_rows() {
    let rows = draw(World::Dependent, 3_000);
    for targets in
        [&[Target::MinPrecision(0.85), Target::MinRecall(0.92)][..], &[Target::MaxLabelError(0.08)]]
    {
        let (by_rows, by_labels) =
            (least_effort(targets, &rows), tune(&Loss::HAMMING, PenaltyKind::Sep, targets, &rows));
        let (point, other) = (by_rows.point, by_labels.point);
        assert_eq!(
            (by_rows.verdict, by_rows.row_effort, by_labels.row_effort),
            (Verdict::Certified, 6.0, 0.0)
        );
        assert!(point.rows_with_abstention < 0.9 * other.rows_with_abstention, "{point:?} {other:?}");
        assert!((point.effort - f64::midpoint(point.rows_with_abstention, point.abstention)).abs() < 1e-12);
        assert_eq!(other.effort, other.abstention);
    }
}

#[test]
fn a_budget_beside_a_precision_is_spent_on_a_certified_recall() {
    let rows = draw(World::Dependent, 3_000);
    let mut lower = 0.0;
    for budget in [0.0, 0.2, 0.5] {
        let tuning = least_effort(&[Target::MinPrecision(0.85), Target::RowBudget(budget)], &rows);
        assert_eq!(tuning.verdict, Verdict::Certified);
        assert!((budget - 0.03..=budget).contains(&tuning.point.rows_with_abstention), "{:?}", tuning.point);
        let recall = tuning.guarantees[1];
        let (bound, estimate) = (recall.bound.unwrap(), recall.estimate.unwrap());
        assert!(recall.target == Target::MinRecall(bound) && bound > lower, "{recall:?}");
        assert!(bound < estimate && estimate < bound + 0.06, "{recall:?}");
        lower = bound;
    }
}

#[test]
fn what_is_offered_within_a_budget_can_be_had() {
    let (rows, budget) = (draw(World::Dependent, 2_000), Target::RowBudget(0.1));
    let refused = least_effort(&[Target::MinPrecision(0.85), Target::MinRecall(0.97), budget], &rows);
    let offer = refused.within_budget.unwrap();
    assert_eq!((refused.verdict, offer.targets[0]), (Verdict::OverBudget, Target::MinPrecision(0.85)));
    assert!(offer.targets[1].share() > 0.6, "{offer:?}");
    let granted = least_effort(&[offer.targets, vec![budget]].concat(), &rows);
    assert_eq!((granted.verdict, granted.point.counts), (Verdict::Certified, offer.point.counts));
}

#[test]
fn two_budgets_are_kept_by_a_row_effort_between_theirs() {
    let rows = draw(World::Dependent, 4_000);
    let (error, tuner) = (Target::MaxLabelError(0.08), Tuner::new(Loss::HAMMING, PenaltyKind::Sep));
    let at = |effort: f64| {
        let row_effort = Some(Cost::new(effort).unwrap());
        Tuner { row_effort, ..tuner.clone().target(error) }.tune(&rows.0, &rows.1).unwrap().point
    };
    let (by_labels, between, by_rows) = (at(0.0), at(1.5), at(100.0));
    let (labels, opened) = (1.06 * between.abstention, 1.06 * between.rows_with_abstention);
    assert!(by_labels.rows_with_abstention > opened && by_rows.abstention > labels);
    let tuning = least_effort(&[error, Target::LabelBudget(labels), Target::RowBudget(opened)], &rows);
    assert_eq!(tuning.verdict, Verdict::Certified);
}

#[test]
fn too_few_rows_get_advice_that_works() {
    let (targets, few) = ([Target::MaxLabelError(0.03)], draw(World::Dependent, 150));
    let verdict = |targets: &[Target], rows| tune(&Loss::HAMMING, PenaltyKind::Sep, targets, rows).verdict;
    let Verdict::Uncertified { instead, rows_needed: Some(needed), .. } = verdict(&targets, &few) else {
        panic!()
    };
    assert!(instead[0].share() > 0.03 && instead[0].share() < 0.12, "{instead:?}");
    assert_eq!(verdict(&instead, &few), Verdict::Certified);
    assert!(needed < 5_000, "{needed}");
    assert_eq!(verdict(&targets, &draw(World::Dependent, needed as usize)), Verdict::Certified);
}

#[test]
fn a_timid_model_is_certified_like_a_bold_one() {
    let (p, truth) = draw(World::Dependent, 1_000);
    let decided = |factor: f64| {
        let rows = (p.mapv(|p| 1.0 / (1.0 + ((1.0 - p) / p).powf(factor))), truth.clone());
        let tuning = tune(&Loss::HAMMING, PenaltyKind::Sep, &[Target::MaxLabelError(0.08)], &rows);
        assert_eq!(tuning.verdict, Verdict::Certified, "{factor}");
        1.0 - tuning.point.abstention
    };
    // Scaling the log-odds keeps the labels' order, so the same predictions are within reach.
    for factor in [0.05, 0.1, 0.3, 3.0, 6.0] {
        assert!(decided(factor) > decided(1.0) - 0.1, "{factor}: {} {}", decided(factor), decided(1.0));
    }
}

#[test]
fn a_model_that_knows_nothing_is_never_certified() {
    let (p, truth) = draw(World::Dependent, 1_000);
    let rows = (p.mapv(|p| 1.0 - p), truth);
    let tuning = tune(&Loss::HAMMING, PenaltyKind::Sep, &[Target::MaxLabelError(0.1)], &rows);
    assert!(
        matches!(tuning.verdict, Verdict::Uncertified { rows_needed: None, .. })
            && tuning.hindsight.is_none()
    );
}

#[test]
fn a_guarantee_can_be_over_budget() {
    let rows = draw(World::Dependent, 1_000);
    let verdict = |budget| {
        tune(
            &Loss::HAMMING,
            PenaltyKind::Sep,
            &[Target::MaxLabelError(0.05), Target::LabelBudget(budget)],
            &rows,
        )
        .verdict
    };
    assert_eq!((verdict(0.01), verdict(0.9)), (Verdict::OverBudget, Verdict::Certified));
}

#[test]
fn settings_are_checked() {
    let tuner = |loss, target| Tuner::new(loss, PenaltyKind::Sep).target(target);
    assert!(
        matches!(tuner(Loss::RANK, Target::LabelBudget(0.1)).check(), Err(Error::Invalid(message)) if message.contains("cannot be used"))
    );
    assert!(Tuner::new(Loss::F1, PenaltyKind::Sep).check().is_err());
    for target in [Target::MaxLabelError(0.0), Target::MinRecall(95.0), Target::RowBudget(f64::NAN)] {
        assert!(tuner(Loss::F1, target).check().is_err(), "{target:?}");
    }
    assert!(Tuner { confidence: 1.0, ..tuner(Loss::F1, Target::MinRecall(0.9)) }.check().is_err());
    let (p, truth) = draw(World::Dependent, 0);
    assert!(tuner(Loss::F1, Target::MinRecall(0.9)).tune(p.view(), truth.view()).is_err());
}
