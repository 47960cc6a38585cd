//! Synthetic held-out sets, drawn from a finite population so that the true error of any rule is known exactly.

use demur_core::Random;
use demur_decide::ndarray::{Array2, Axis};
use demur_decide::{
    Cost, Counts, FixedRule, Loss, OperatingPoint, PenaltyKind, Target, Tuner, Verdict, sweep,
};
use rayon::prelude::*;

const LABELS: usize = 6;
const POPULATION: usize = 10_000;
const HELD_OUT: usize = 1_000;

/// In all of them, labels depend on each other beyond what the model sees, so mistakes come in clusters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum World {
    Dependent,
    /// The model's log-odds are also three times too large, and shifted.
    Miscalibrated,
    /// Each held-out set is also sorted by its labels, with the rows that have none first.
    Sorted,
}

pub(crate) const WORLDS: [World; 3] = [World::Dependent, World::Miscalibrated, World::Sorted];

/// In each, the best cost lies right at the target, where a guarantee is the most likely to fail.
pub(crate) fn cases() -> [(Loss, PenaltyKind, Vec<Target>); 5] {
    [
        (Loss::HAMMING, PenaltyKind::Sep, vec![Target::MaxLabelError(0.08)]),
        (Loss::F1, PenaltyKind::Par, vec![Target::MaxLabelError(0.1)]),
        (Loss::SUBSET, PenaltyKind::Sep, vec![Target::MinPrecision(0.85)]),
        (Loss::SUBSET, PenaltyKind::Par, vec![Target::MinRecall(0.92)]),
        (Loss::HAMMING, PenaltyKind::Sep, vec![Target::MinPrecision(0.85), Target::MinRecall(0.9)]),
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

pub(crate) fn holds(targets: &[Target], counts: &Counts) -> bool {
    targets.iter().all(|target| match *target {
        Target::MaxLabelError(most) => counts.label_error().is_none_or(|error| error <= most),
        Target::MinPrecision(least) => counts.precision().is_none_or(|precision| precision >= least),
        Target::MinRecall(least) => counts.missed_positives().is_none_or(|missed| 1.0 - missed >= least),
        _ => unreachable!("a budget is no guarantee"),
    })
}

#[derive(Debug, Default)]
pub(crate) struct Record {
    pub(crate) certified: usize,
    /// The certified sets whose rule misses a target on the population.
    pub(crate) failed: usize,
    /// The same for the best cost on the held-out rows, taken without a test.
    pub(crate) failed_in_hindsight: usize,
    /// The mean share of the held-out labels that a certified rule decides.
    pub(crate) decided: f64,
}

pub(crate) fn simulate(
    world: World,
    loss: &Loss,
    penalty: PenaltyKind,
    targets: &[Target],
    sets: usize,
) -> Record {
    let (p, truth) = draw(world, POPULATION);
    let tuner = Tuner { targets: targets.to_vec(), row_effort: None, ..Tuner::new(loss.clone(), penalty) };
    let tune = |set: usize| {
        let mut random = Random::new(set as u64, &["held-out set"]);
        let mut rows: Vec<usize> = (0..HELD_OUT).map(|_| random.below(POPULATION)).collect();
        if world == World::Sorted {
            rows.sort_by_cached_key(|&row| truth.row(row).to_vec());
        }
        let tuning =
            tuner.tune(p.select(Axis(0), &rows).view(), truth.select(Axis(0), &rows).view()).unwrap();
        (Some(tuning.point).filter(|_| tuning.verdict == Verdict::Certified), tuning.hindsight)
    };
    let fails = |point: OperatingPoint| {
        let weighted = loss.clone().with_error_costs(&[point.false_positive_cost; LABELS], &[1.0; LABELS]);
        let loss = weighted
            .and_then(|loss| loss.with_allowed_error(point.allowed_error, LABELS))
            .unwrap_or(loss.clone());
        let [cost, open_cost] = [point.cost, point.open_cost].map(|cost| Cost::new(cost).unwrap());
        let rule = FixedRule::Optimal(penalty.with_cost(cost).with_open_cost(open_cost));
        usize::from(!holds(targets, &sweep(p.view(), truth.view(), &loss, &[rule]).unwrap()[0].counts))
    };
    let mut record = Record::default();
    for (certified, hindsight) in (0..sets).into_par_iter().map(tune).collect::<Vec<_>>() {
        record.failed_in_hindsight += hindsight.map_or(0, fails);
        if let Some(point) = certified {
            record.certified += 1;
            record.failed += fails(point);
            record.decided += 1.0 - point.abstention;
        }
    }
    record.decided /= record.certified as f64;
    record
}
