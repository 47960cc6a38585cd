//! A tuned policy on synthetic held-out sets, from the request to its file.

use demur::demur_core::Random;
use demur::ndarray::{Array2, Axis};
use demur::{
    Answer, CalibrationMethod, Goal, Loss, PenaltyKind, Policy, ReadOptions, Silent, Target, TuneOptions,
    Tuned,
};

const LABELS: usize = 4;
const POPULATION: usize = 20_000;

/// In each, labels depend on each other beyond what the model sees, so mistakes come in clusters.
#[derive(Clone, Copy, Debug, PartialEq)]
enum World {
    /// The model's log-odds are also three times too large, and shifted.
    Miscalibrated,
    /// Each held-out set is also sorted by its labels.
    Sorted,
}

struct Rows {
    p: Array2<f64>,
    truth: Array2<Option<bool>>,
}

fn population(world: World) -> Rows {
    let mut random = Random::new(0, &["population"]);
    let (mut p, mut truth) = (Array2::zeros((POPULATION, LABELS)), Array2::default((POPULATION, LABELS)));
    for row in 0..POPULATION {
        let (seen, unseen) = (random.normal(), random.normal());
        for label in 0..LABELS {
            let score = 1.5 * seen + 3.0 * random.normal() - 0.6 * label as f64;
            truth[[row, label]] = Some(score + 1.6 * unseen + 0.7 * random.normal() > 0.0);
            let log_odds = if world == World::Miscalibrated { 3.0 * score + 1.5 } else { score };
            p[[row, label]] = 1.0 / (1.0 + (-log_odds).exp());
        }
    }
    Rows { p, truth }
}

fn draw(all: &Rows, world: World, set: usize) -> Rows {
    let mut random = Random::new(set as u64, &["held-out set"]);
    let mut rows: Vec<usize> = (0..1_500).map(|_| random.below(POPULATION)).collect();
    if world == World::Sorted {
        rows.sort_by_cached_key(|&row| all.truth.row(row).to_vec());
    }
    Rows { p: all.p.select(Axis(0), &rows), truth: all.truth.select(Axis(0), &rows) }
}

fn cases() -> Vec<(&'static str, PenaltyKind, Vec<Target>)> {
    let each =
        |target: fn(usize, f64) -> Target, share| (0..LABELS).map(|label| target(label, share)).collect();
    vec![
        ("precision ≥ 90 %", PenaltyKind::Sep, vec![Target::MinPrecision(0.9)]),
        (
            "precision and recall ≥ 90 %",
            PenaltyKind::Sep,
            vec![Target::MinPrecision(0.9), Target::MinRecall(0.9)],
        ),
        (
            "precision ≥ 90 %, 30 % of the rows",
            PenaltyKind::Sep,
            vec![Target::MinPrecision(0.9), Target::RowBudget(0.3)],
        ),
        ("label error ≤ 8 %", PenaltyKind::Sep, vec![Target::MaxLabelError(0.08)]),
        ("row error ≤ 35 %", PenaltyKind::Sep, vec![Target::MaxRowError(0.35)]),
        ("each precision ≥ 90 %", PenaltyKind::Sep, each(Target::LabelPrecision, 0.9)),
        ("each recall ≥ 90 %", PenaltyKind::Sep, each(Target::LabelRecall, 0.9)),
        (
            "label error ≤ 8 %, one recall ≥ 90 %",
            PenaltyKind::Par,
            vec![Target::MaxLabelError(0.08), Target::LabelRecall(1, 0.9)],
        ),
    ]
}

fn tune(rows: &Rows, penalty: PenaltyKind, targets: &[Target]) -> Tuned {
    let mut goal = Goal::new(targets.to_vec());
    goal.calibrate = Some(CalibrationMethod::Platt);
    let form = Policy::new(Loss::HAMMING, penalty, None);
    demur::tune(&rows.p, &rows.truth, &form, &goal, &TuneOptions::default(), &Silent).unwrap()
}

fn decide(rows: &Rows, policy: &Policy) -> Array2<Answer> {
    demur::decide(&rows.p, policy, &ReadOptions::default(), &Silent).unwrap().answers.into_dense()
}

#[test]
fn a_saved_policy_does_what_the_tuning_says() {
    let mut rows = draw(&population(World::Miscalibrated), World::Miscalibrated, 0);
    rows.truth.iter_mut().step_by(17).for_each(|truth| *truth = None);
    let tested = demur::demur_decide::Partition::of_rows(rows.truth.view()).testing().to_vec();
    let tested = Rows { p: rows.p.select(Axis(0), &tested), truth: rows.truth.select(Axis(0), &tested) };
    let folder = crate::Folder::new();
    let mut cases = cases();
    cases.push((
        "within a budget",
        PenaltyKind::Sep,
        vec![Target::MinPrecision(0.9), Target::LabelBudget(0.04)],
    ));
    cases.push((
        "own and overall",
        PenaltyKind::Sep,
        vec![Target::MinPrecision(0.9), Target::LabelPrecision(2, 0.8)],
    ));
    for (name, penalty, targets) in cases {
        let tuned = tune(&rows, penalty, &targets);
        tuned.policy.as_ref().expect(name).save(folder.path("policy.toml")).unwrap();
        let policy = Policy::read(folder.path("policy.toml")).unwrap();
        let answers = decide(&tested, &policy);
        let mut truth = tested.truth.clone();
        if let [Target::MaxRowError(_)] = targets[..] {
            let with_gaps = truth.rows_mut().into_iter().filter(|row| row.iter().any(Option::is_none));
            with_gaps.for_each(|mut row| row.fill(None));
        }
        let options =
            ReadOptions { rows_without_truth: Some(demur::AbsentRows::NotSampled), ..Default::default() };
        let scores = demur::evaluate(&answers, &truth, &policy, &options, &Silent).unwrap();
        let (scores, point) = (scores.evaluation.overall, tuned.tuning.point);
        assert_eq!((scores.counts, scores.abstention), (point.counts, point.abstention), "{name}");
    }
}

#[test]
fn sorted_files_are_not_all_tested_at_the_same_places() {
    const SETS: usize = 40;
    let all = population(World::Sorted);
    let mut times_tested = [0; 1_500];
    for set in 0..SETS {
        let rows = draw(&all, World::Sorted, set);
        for &row in demur::demur_decide::Partition::of_rows(rows.truth.view()).testing() {
            times_tested[row] += 1;
        }
    }
    assert!(times_tested.iter().all(|times| (10..SETS).contains(times)));
}
