//! A guarantee on one label, which a threshold of its own controls: precision on the side of the 1s, and recall on that
//! of the 0s.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::tune::evidence::{Evidence, Segment, Test};
use crate::tune::forecast::{Forecast, Moments, more_rows};
use crate::tune::held_out::HeldOut;
use crate::tune::partition::Part;

use crate::{Failures, Metric, Target, Thresholds};

/// How many candidates are taken from the learning rows' probabilities.
const QUANTILES: usize = 100;

/// The thresholds to test, in order, from the one that looked safest to the loosest.
pub(super) struct LabelSequence<'a> {
    held_out: &'a HeldOut<'a>,
    pub(super) target: Target,
    thresholds: Vec<f64>,
    /// The forecast chance that each passes.
    pub(super) chances: Vec<f64>,
    testing: Vec<Cell>,
}

/// A row's label that can be a case: one that may be applied, or for a recall a true one.
struct Cell {
    /// The position of its row or group in their part.
    unit: usize,
    probability: f64,
    relevant: bool,
}

impl<'a> LabelSequence<'a> {
    /// Learns each target's candidates and their order, for tests at this level. No two may differ only in their share.
    pub(super) fn learn(held_out: &'a HeldOut<'a>, targets: &[Target], level: f64) -> Vec<Self> {
        let (learning, testing) = (held_out.partition.learning_part(), held_out.partition.testing_part());
        let learn = |(&target, seen, to_test): (&Target, Vec<Cell>, Vec<Cell>)| {
            let thresholds = candidates(&seen, target.metric() == Metric::Precision);
            let mut sequence = Self { held_out, target, thresholds, chances: Vec::new(), testing: to_test };
            let chance = |moments: Moments| {
                moments.log_chance(held_out.claim(target, None), level, testing.units()).exp()
            };
            let chances: Vec<f64> =
                sequence.moments(&seen, learning, held_out.is_calibrated()).into_iter().map(chance).collect();
            // Recall only falls as the threshold rises, so its safest candidate is the first. Precision has too few
            // cases at the top.
            let safest = (0..chances.len()).max_by(|&a, &b| chances[a].total_cmp(&chances[b]));
            let start = safest.filter(|_| sequence.is_for_ones()).unwrap_or(0);
            sequence.thresholds.drain(..start);
            sequence.chances = chances[start..].to_vec();
            sequence
        };
        let [seen, to_test] = [learning, testing].map(|part| cells(held_out, targets, part));
        (targets, seen, to_test).into_par_iter().map(learn).collect()
    }

    /// How many of the thresholds pass, one after another.
    pub(super) fn test(&self, level: f64) -> usize {
        let part = self.held_out.partition.testing_part();
        let claims = self.thresholds.iter().map(|_| self.held_out.claim(self.target, None));
        let mut test = Test::new(claims, level, part.units());
        test.observe(&self.evidence(&self.testing));
        test.passes().into_iter().take_while(|&passes| passes).count()
    }

    pub(super) fn rows_needed(&self, level: f64) -> Option<u64> {
        let (held_out, claim) = (self.held_out, self.held_out.claim(self.target, None));
        let moments = self.moments(&self.testing, held_out.partition.testing_part(), false);
        let growths = moments.into_iter().map(|moments| moments.growth_needed(claim, level));
        more_rows(growths.fold(f64::INFINITY, f64::min) * held_out.rows as f64, held_out.rows)
    }

    /// Holds its label to the last of the first `count` thresholds, or with none to one that nothing passes.
    pub(super) fn impose(&self, count: usize, all: &mut [Thresholds]) {
        let (Some(label), threshold) = (self.target.label(), self.thresholds[..count].last().copied()) else {
            return;
        };
        if self.is_for_ones() {
            all[label].apply_from = Some(threshold.unwrap_or(Thresholds::NEVER_APPLY));
        } else {
            all[label].drop_up_to = Some(threshold.unwrap_or(Thresholds::NEVER_DROP));
        }
    }

    fn is_for_ones(&self) -> bool {
        self.target.metric() == Metric::Precision
    }

    fn moments(&self, cells: &[Cell], part: Part<'_>, trusts_probabilities: bool) -> Vec<Moments> {
        let mut forecast = Forecast::new(self.thresholds.len(), part.units(), trusts_probabilities);
        forecast.observe(&self.evidence(cells));
        forecast.moments()
    }

    fn evidence(&self, cells: &[Cell]) -> Evidence {
        let (mut evidence, is_for_ones) = (Evidence::default(), self.is_for_ones());
        // The position of the first threshold under which a label is applied, or for a recall dropped.
        let first_to_decide = |&Cell { probability, .. }: &Cell| {
            self.thresholds
                .partition_point(|&other| if is_for_ones { probability < other } else { probability > other })
        };
        for unit in cells.chunk_by(|a, b| a.unit == b.unit) {
            // Bets depend on how many units are still to come. The exact test can do without the empty ones.
            while self.held_out.partition.max_group_rows() > 1 && evidence.units().len() < unit[0].unit {
                evidence.end_unit();
            }
            let mut decided: Vec<(usize, &Cell)> =
                unit.iter().map(|cell| (first_to_decide(cell), cell)).collect();
            decided.retain(|&(start, _)| start < self.thresholds.len());
            decided.sort_by_key(|&(start, _)| start);
            let (mut sum, mut expected) =
                (Failures { failures: 0, cases: if is_for_ones { 0 } else { unit.len() as u64 } }, 0.0);
            evidence.push(Segment::new(0, sum, expected));
            for (start, cell) in decided {
                sum.cases += u64::from(is_for_ones);
                sum.failures += u64::from(cell.relevant != is_for_ones);
                // Dropping a true label always fails.
                expected += if is_for_ones { 1.0 - cell.probability } else { 1.0 };
                evidence.push(Segment::new(start, sum, expected));
            }
            evidence.end_unit();
        }
        evidence
    }
}

/// Each target's cells in `part`, from one pass over what its rows list.
fn cells(held_out: &HeldOut<'_>, targets: &[Target], part: Part<'_>) -> Vec<Vec<Cell>> {
    let positions: HashMap<_, usize> =
        targets.iter().map(|target| (target.metric(), target.label())).zip(0..).collect();
    let mut cells: Vec<Vec<Cell>> = targets.iter().map(|_| Vec::new()).collect();
    let units = part.group_sizes.iter().enumerate().flat_map(|(unit, &size)| std::iter::repeat_n(unit, size));
    for (&row, unit) in part.rows.iter().zip(units) {
        let (marginals, truth) = (held_out.marginals(row), held_out.truth(row));
        let likely = marginals.find(|p| p >= 0.5).map(|label| (Metric::Precision, label));
        for (metric, label) in
            likely.chain(truth.find(|truth| truth == Some(true)).map(|label| (Metric::Recall, label)))
        {
            if let (Some(&at), Some(relevant)) = (positions.get(&(metric, Some(label))), truth.get(label)) {
                cells[at].push(Cell { unit, probability: marginals.get(label), relevant });
            }
        }
    }
    cells
}

/// Thresholds from the strictest to ½: quantiles of the probabilities that were seen, which suit any scale, and a
/// fixed grid, for labels that were seldom seen.
fn candidates(seen: &[Cell], is_for_ones: bool) -> Vec<f64> {
    let doubt = |cell: &Cell| if is_for_ones { 1.0 - cell.probability } else { cell.probability };
    let mut seen: Vec<f64> = seen.iter().map(doubt).filter(|&doubt| doubt < 0.5).collect();
    seen.sort_by(f64::total_cmp);
    let mut doubts: Vec<f64> = seen.iter().step_by(seen.len().div_ceil(QUANTILES).max(1)).copied().collect();
    doubts.extend((1..=25).map(|step| f64::from(step) / 50.0));
    doubts.extend((0..12).map(|step| 0.01 * 0.5_f64.powi(step)));
    doubts.sort_by(f64::total_cmp);

    let mut thresholds: Vec<f64> = doubts.into_iter().map(|doubt| readable(doubt, is_for_ones)).collect();
    thresholds.dedup();
    thresholds
}

/// The threshold at this distance from certainty. Three digits of the distance keep a policy readable.
fn readable(doubt: f64, is_for_ones: bool) -> f64 {
    let decimals = (2.0 - doubt.max(1e-300).log10().floor()) as usize;
    // A 1 needs a probability above ½ in any case.
    let threshold = if is_for_ones { 1.0 - doubt.min(0.499) } else { doubt };
    format!("{threshold:.decimals$}").parse().unwrap_or(0.5)
}
