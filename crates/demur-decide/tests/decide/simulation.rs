//! Synthetic held-out sets, drawn from a finite population so that the true error of any rule is known exactly.

use demur_core::{Random, Silent};
use demur_decide::calibrate::{CalibratorParams, Method};
use demur_decide::ndarray::{Array2, Axis};
use demur_decide::{
    Answer, Cost, Decider, Loss, OperatingPoint, Partition, PenaltyKind, Target, Tuner, Verdict,
};
use rayon::prelude::*;

const LABELS: usize = 6;
const POPULATION: usize = 10_000;
const HELD_OUT: usize = 1_500;
const GROUP_ROWS: usize = 3;

/// In all of them, labels depend on each other beyond what the model sees, so mistakes come in clusters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum World {
    Dependent,
    /// The model's log-odds are also three times too large, and shifted. It is not calibrated.
    Miscalibrated,
    /// Each held-out set is also sorted by its labels, with the rows that have none first.
    Sorted,
    /// Each held-out row also comes three times, and the tuner is told so.
    Grouped,
}

const WORLDS: [World; 4] = [World::Dependent, World::Miscalibrated, World::Sorted, World::Grouped];

/// In each, the best policy lies right at the targets, where a guarantee is the most likely to fail.
fn cases() -> [(&'static str, Loss, Vec<Target>); 8] {
    use Target::{
        LabelPrecision, LabelRecall, MaxLabelError, MaxRowError, MinPrecision, MinRecall, RowBudget,
    };
    let each = (0..LABELS).flat_map(|label| [LabelPrecision(label, 0.8), LabelRecall(label, 0.85)]);
    [
        ("precision ≥ 85 %, recall ≥ 90 %", Loss::HAMMING, vec![MinPrecision(0.85), MinRecall(0.9)]),
        ("precision ≥ 85 %", Loss::HAMMING, vec![MinPrecision(0.85)]),
        ("recall ≥ 90 %", Loss::HAMMING, vec![MinRecall(0.9)]),
        ("precision ≥ 85 %, 30 % of the rows", Loss::HAMMING, vec![MinPrecision(0.85), RowBudget(0.3)]),
        ("label error ≤ 10 %", Loss::HAMMING, vec![MaxLabelError(0.1)]),
        ("row error ≤ 45 %", Loss::HAMMING, vec![MaxRowError(0.45)]),
        ("each precision ≥ 80 %, each recall ≥ 85 %", Loss::HAMMING, each.collect()),
        (
            "F1: label error ≤ 12 %, one recall ≥ 85 %",
            Loss::F1,
            vec![MaxLabelError(0.12), LabelRecall(1, 0.85)],
        ),
    ]
}

pub(crate) fn draw(world: World, rows: usize) -> (Array2<f64>, Array2<Option<bool>>) {
    let mut random = Random::new(0, &["population"]);
    let (mut p, mut truth) = (Array2::zeros((rows, LABELS)), Array2::default((rows, LABELS)));
    for row in 0..rows {
        let (seen, unseen) = (random.normal(), random.normal());
        for label in 0..LABELS {
            let score = 1.5 * seen + 3.0 * random.normal() - 0.6 * label as f64;
            truth[[row, label]] = Some(score + 1.6 * unseen + 0.7 * random.normal() > 0.0);
            let log_odds = if world == World::Miscalibrated { 3.0 * score + 1.5 } else { score };
            p[[row, label]] = 1.0 / (1.0 + (-log_odds).exp());
        }
    }
    (p, truth)
}

/// Counted here by the definitions, apart from the code under test.
fn holds(target: Target, answers: &[Answer], truth: &[Option<bool>]) -> bool {
    let is_wrong = |cell: usize| answers[cell] == Answer::Label(truth[cell] == Some(false));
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
                Target::MinPrecision(_) | Target::LabelPrecision(..) => answers[cell] == Answer::Label(true),
                Target::MinRecall(_) | Target::LabelRecall(..) => truth[cell] == Some(true),
                _ => answers[cell] != Answer::Abstain,
            };
            count(is_case, is_wrong(cell));
        }
    }
    failures <= cases * if target.is_floor() { 1.0 - target.share() } else { target.share() }
}

/// Of some held-out sets: the certified ones, those of them whose policy misses a target on the population, and those
/// whose best policy in hindsight does.
#[derive(Clone, Copy, Debug, Default)]
struct Record {
    certified: usize,
    failed: usize,
    failed_in_hindsight: usize,
}

fn simulate(world: World, loss: &Loss, targets: &[Target], sets: usize) -> Record {
    let (p, truth) = draw(world, POPULATION);
    let of_set = |set: usize| {
        let mut random =
            Random::new(set as u64, &["held-out set", &format!("{world:?}"), &targets[0].to_string()]);
        let copies = if world == World::Grouped { GROUP_ROWS } else { 1 };
        let mut rows: Vec<usize> =
            (0..HELD_OUT / copies).flat_map(|_| vec![random.below(POPULATION); copies]).collect();
        if world == World::Sorted {
            rows.sort_by_cached_key(|&row| truth.row(row).to_vec());
        }
        let (held_out, labels) = (p.select(Axis(0), &rows), truth.select(Axis(0), &rows));
        let groups: Vec<usize> = (0..HELD_OUT).map(|row| row / copies).collect();
        let partition = Partition::of_groups(&groups, None, &labels).unwrap();
        let learning =
            (held_out.select(Axis(0), partition.learning()), labels.select(Axis(0), partition.learning()));
        let method = if world == World::Miscalibrated { Method::None } else { Method::Platt };
        let fit = CalibratorParams { method, groups: None, wants_account: false }
            .fit(learning.0, learning.1.view(), &Silent)
            .unwrap();
        let tuner = Tuner {
            targets: targets.to_vec(),
            row_effort: None,
            calibrator: (method != Method::None).then(|| fit.calibrator.model()),
            partition: Some(partition),
            ..Tuner::new(loss.clone(), PenaltyKind::Sep)
        };
        let tuning = tuner.tune(&held_out, &labels).unwrap();

        let calibrated = fit.calibrator.marginals(p.view()).unwrap();
        // The guarantees include a recall that a budget was spent on.
        let fails = |decider: Decider| {
            let answers = decider.decide_rows(calibrated.view()).unwrap().answers;
            let holds = |target| holds(target, answers.as_slice().unwrap(), truth.as_slice().unwrap());
            !tuning.guarantees.iter().all(|guarantee| holds(guarantee.target))
        };
        let is_certified = tuning.verdict == Verdict::Certified;
        let decider = Decider::new(&tuning.loss, &tuning.penalty, LABELS).unwrap();
        [
            is_certified,
            is_certified && fails(decider.with_safeguards(tuning.safeguards.clone()).unwrap()),
            tuning.hindsight.is_some_and(|point| fails(decider_at(loss, point))),
        ]
    };
    let outcomes: Vec<[bool; 3]> = (0..sets).into_par_iter().map(of_set).collect();
    let count = |at: usize| outcomes.iter().filter(|outcome| outcome[at]).count();
    Record { certified: count(0), failed: count(1), failed_in_hindsight: count(2) }
}

fn decider_at(loss: &Loss, point: OperatingPoint) -> Decider {
    let weighted = loss.clone().with_error_costs(&[point.false_positive_cost; LABELS], &[1.0; LABELS]);
    let loss = weighted
        .and_then(|loss| loss.with_allowed_error(point.allowed_error, LABELS))
        .unwrap_or(loss.clone());
    let [cost, open_cost] = [point.cost, point.open_cost].map(|cost| Cost::new(cost).unwrap());
    Decider::new(&loss, &PenaltyKind::Sep.with_cost(cost).with_open_cost(open_cost), LABELS).unwrap()
}

/// What 95 % confidence allows among this many sets, with two standard errors.
fn allowed_failures(sets: usize) -> f64 {
    0.05 * sets as f64 + 2.0 * (0.05 * 0.95 * sets as f64).sqrt()
}

/// With `--nocapture`, this prints the table that docs/algorithms.md sums up.
#[test]
#[ignore = "tunes thousands of times"]
fn each_guarantee_keeps_its_confidence() {
    const SETS: usize = 100;
    for (name, loss, targets) in cases() {
        let records = WORLDS.map(|world| simulate(world, &loss, &targets, SETS));
        let cells =
            records.map(|it| format!("{} of {} ({})", it.failed, it.certified, it.failed_in_hindsight));
        println!("| {name} | {} |", cells.join(" | "));
        let failed: usize = records.iter().map(|record| record.failed).sum();
        assert!(failed as f64 <= allowed_failures(WORLDS.len() * SETS), "{records:?}");
    }
}

#[test]
fn guarantees_fail_no_more_often_than_allowed() {
    const SETS: usize = 15;
    let simulate = |(world, (_, loss, targets)): (World, (&str, Loss, Vec<Target>))| {
        simulate(world, &loss, &targets, SETS)
    };
    let records: Vec<Record> = WORLDS.into_iter().cycle().zip(cases()).map(simulate).collect();
    let (runs, sum) =
        (SETS * records.len(), |count: fn(&Record) -> usize| records.iter().map(count).sum::<usize>());
    assert!(sum(|it| it.certified) * 10 >= runs * 8 && sum(|it| it.failed) * 20 <= runs, "{records:?}");
    // The simulation can tell: without the test, the same rows mislead far more often.
    assert!(sum(|it| it.failed_in_hindsight) * 5 > runs, "{records:?}");
}
