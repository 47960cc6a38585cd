//! Guarantees on synthetic held-out sets. They are drawn from a finite population, so that the true error of any
//! policy is known exactly.

use demur::demur_core::Random;
use demur::demur_data::Texts;
use demur::ndarray::{Array2, Axis};
use demur::{
    Answer, Array, CalibrationMethod, Goal, Identifiers, Loss, PenaltyKind, Policy, ReadOptions, Silent,
    Target, TuneOptions, Tuned,
};

const LABELS: usize = 4;
const POPULATION: usize = 20_000;

/// In all of them, labels depend on each other beyond what the model sees, so mistakes come in clusters.
#[derive(Clone, Copy, Debug, PartialEq)]
enum World {
    Dependent,
    /// The model's log-odds are also three times too large, and shifted.
    Miscalibrated,
    /// Each held-out set is also sorted by its labels.
    Sorted,
    /// Each held-out row also comes eight times, and the tuner is told so.
    Grouped,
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

/// A held-out set, with the column of its groups.
fn draw(all: &Rows, world: World, set: usize) -> (Rows, Identifiers) {
    let mut random = Random::new(set as u64, &["held-out set"]);
    let copies = if world == World::Grouped { 8 } else { 1 };
    let drawn = if copies > 1 { 600 } else { 1_500 };
    let mut rows: Vec<usize> = (0..drawn).flat_map(|_| vec![random.below(POPULATION); copies]).collect();
    if world == World::Sorted {
        rows.sort_by_cached_key(|&row| all.truth.row(row).to_vec());
    }
    let mut ids = Identifiers::default();
    if world == World::Grouped {
        ids.names.push("customer".into());
        ids.columns.push((0..rows.len()).map(|row| (row / copies).to_string()).collect::<Texts>());
    }
    (Rows { p: all.p.select(Axis(0), &rows), truth: all.truth.select(Axis(0), &rows) }, ids)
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

/// Counted here by the definitions, apart from the code under test.
fn holds(targets: &[Target], answers: &Array2<Answer>, truth: &Array2<Option<bool>>) -> bool {
    let (answers, truth) = (answers.as_slice().unwrap(), truth.as_slice().unwrap());
    let is_wrong = |cell: usize| answers[cell] == Answer::Label(truth[cell] == Some(false));
    targets.iter().filter(|target| !target.is_budget()).all(|&target| {
        let (mut cases, mut failures) = (0.0, 0.0);
        let mut count = |is_case: bool, fails: bool| {
            cases += f64::from(is_case);
            failures += f64::from(is_case && fails);
        };
        for first in (0..answers.len()).step_by(LABELS) {
            let row = first..first + LABELS;
            if matches!(target, Target::MaxRowError(_)) {
                count(!answers[row.clone()].contains(&Answer::Abstain), row.into_iter().any(is_wrong));
                continue;
            }
            for cell in target.label().map_or(row, |label| first + label..first + label + 1) {
                let is_case = match target {
                    Target::MinPrecision(_) | Target::LabelPrecision(..) => {
                        answers[cell] == Answer::Label(true)
                    }
                    Target::MinRecall(_) | Target::LabelRecall(..) => truth[cell] == Some(true),
                    _ => answers[cell] != Answer::Abstain,
                };
                count(is_case, is_wrong(cell));
            }
        }
        failures <= cases * if target.is_floor() { 1.0 - target.share() } else { target.share() }
    })
}

fn tune(rows: &Rows, ids: &Identifiers, penalty: PenaltyKind, targets: &[Target]) -> Tuned {
    let mut goal = Goal::new(targets.to_vec());
    goal.calibrate = Some(CalibrationMethod::Platt);
    goal.group = ids.names.first().cloned();
    let form = Policy::new(Loss::HAMMING, penalty, None);
    let probabilities = Array::new(rows.p.view()).ids(ids);
    demur::tune(probabilities, &rows.truth, &form, &goal, &TuneOptions::default(), &Silent).unwrap()
}

fn decide(rows: &Rows, policy: &Policy) -> Array2<Answer> {
    demur::decide(&rows.p, policy, &ReadOptions::default(), &Silent).unwrap().answers.into_dense()
}

/// The highest cost that meets the targets on the held-out rows as they are, by bisection.
fn without_the_test(rows: &Rows, penalty: PenaltyKind, targets: &[Target]) -> Policy {
    let at =
        |log_cost: f64| Policy::new(Loss::HAMMING, penalty, Some(demur::Cost::new(log_cost.exp()).unwrap()));
    let (mut low, mut high) = (-20.0, 1.0);
    for _ in 0..11 {
        let middle = f64::midpoint(low, high);
        if holds(targets, &decide(rows, &at(middle)), &rows.truth) {
            low = middle;
        } else {
            high = middle;
        }
    }
    at(low)
}

#[derive(Debug, Default)]
struct Record {
    certified: usize,
    failed: usize,
    failed_without_the_test: usize,
    decided: f64,
}

fn simulate(world: World, penalty: PenaltyKind, targets: &[Target], sets: usize) -> Record {
    let all = population(world);
    let mut record = Record::default();
    for set in 0..sets {
        let (rows, ids) = draw(&all, world, set);
        let tuned = tune(&rows, &ids, penalty, targets);
        if let Some(policy) = &tuned.policy {
            record.certified += 1;
            // They include a recall that a budget was spent on.
            let claimed: Vec<Target> =
                tuned.tuning.guarantees.iter().map(|guarantee| guarantee.target).collect();
            record.failed += usize::from(!holds(&claimed, &decide(&all, policy), &all.truth));
            record.decided += 1.0 - tuned.tuning.point.abstention;
        }
        let untested = without_the_test(&rows, penalty, targets);
        record.failed_without_the_test += usize::from(!holds(targets, &decide(&all, &untested), &all.truth));
    }
    record.decided /= record.certified as f64;
    record
}

/// With `--nocapture`, this prints the table in docs/tune.md.
#[test]
#[ignore = "tunes thousands of times"]
fn each_learned_guarantee_keeps_its_confidence() {
    const SETS: usize = 100;
    let allowed = 0.05 + 2.0 * (0.05 * 0.95 / SETS as f64).sqrt();
    let worlds = [World::Dependent, World::Miscalibrated, World::Sorted, World::Grouped];
    for (name, penalty, targets) in cases() {
        let records = worlds.map(|world| simulate(world, penalty, &targets, SETS));
        let cells = records
            .each_ref()
            .map(|it| format!("{} of {} ({})", it.failed, it.certified, it.failed_without_the_test));
        println!("| {name} | {} | {:.0} % |", cells.join(" | "), 100.0 * records[0].decided);
        for record in records {
            assert!(
                record.failed as f64 <= allowed * SETS as f64 && record.certified >= SETS / 2,
                "{record:?}"
            );
            assert!(record.failed_without_the_test as f64 > allowed * SETS as f64, "{record:?}");
        }
    }
}

#[test]
fn learned_guarantees_fail_no_more_often_than_allowed() {
    const SETS: usize = 8;
    let worlds = [World::Sorted, World::Grouped, World::Miscalibrated].into_iter().cycle();
    let (mut failed, mut failed_without_the_test, mut runs) = (0, 0, 0);
    for (world, (name, penalty, targets)) in worlds.zip(cases()) {
        let record = simulate(world, penalty, &targets, SETS);
        assert!(record.certified >= SETS * 8 / 10 && record.decided > 0.3, "{name}: {record:?}");
        failed += record.failed;
        failed_without_the_test += record.failed_without_the_test;
        runs += SETS;
    }
    // At the boundary the tests use nearly all of their 5 %, so so few runs may well have a failure or two more.
    let allowed = 0.05 + 2.0 * (0.05 * 0.95 / runs as f64).sqrt();
    assert!(
        failed as f64 <= allowed * runs as f64 && failed_without_the_test * 2 > runs,
        "{failed}, {failed_without_the_test} of {runs}"
    );
}

#[test]
fn a_saved_policy_does_what_the_tuning_says() {
    let (mut rows, ids) = draw(&population(World::Miscalibrated), World::Miscalibrated, 0);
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
        let tuned = tune(&rows, &ids, penalty, &targets);
        tuned.policy.as_ref().expect(name).save(folder.path("policy.toml")).unwrap();
        let policy = Policy::read(folder.path("policy.toml")).unwrap();
        let answers = decide(&tested, &policy);
        let scores =
            demur::evaluate(&answers, &tested.truth, &policy, &ReadOptions::default(), &Silent).unwrap();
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
        let (rows, _) = draw(&all, World::Sorted, set);
        for &row in demur::demur_decide::Partition::of_rows(rows.truth.view()).testing() {
            times_tested[row] += 1;
        }
    }
    assert!(times_tested.iter().all(|times| (10..SETS).contains(times)));
}
