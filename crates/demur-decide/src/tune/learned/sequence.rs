//! A guarantee that one threshold on the probabilities controls: precision on the side of the 1s, and recall on that
//! of the 0s.

use super::evidence::{Claim, Evidence, Step};
use super::rows::Rows;
use crate::Thresholds;
use crate::safeguards::likeliest_first;
use crate::tune::target::Target;

/// How many candidates are taken from the learning rows' probabilities.
const QUANTILES: usize = 100;

/// The thresholds to test, in order, from the one that looked safest to the loosest.
pub(super) struct Sequence {
    pub(super) target: Target,
    pub(super) claim: Claim,
    /// Whether it speaks of each label.
    pub(super) covers: Vec<bool>,
    max_applied: Option<usize>,
    pub(super) thresholds: Vec<f64>,
    /// The forecast chance that each passes.
    pub(super) chances: Vec<f64>,
    /// The cases that each had in the learning rows.
    cases: Vec<u64>,
}

impl Sequence {
    /// Learns the candidates and their order for a test at this level.
    pub(super) fn learn(
        rows: &Rows<'_>,
        target: Target,
        covers: Vec<bool>,
        max_applied: Option<usize>,
        level: f64,
    ) -> Self {
        let claim = rows.claim(target, max_applied);
        let mut sequence = Self {
            target,
            claim,
            covers,
            max_applied,
            thresholds: Vec::new(),
            chances: Vec::new(),
            cases: Vec::new(),
        };
        let learning = rows.partition.learning();
        let seen =
            learning.iter().flat_map(|&row| sequence.cells(rows, row)).map(|cell| cell.probability).collect();
        sequence.thresholds = candidates(seen, target.is_precision());

        let evidence = sequence.evidence(rows, learning);
        sequence.chances = evidence.forecast(claim, rows.partition, level);
        sequence.cases = evidence.totals().iter().map(|total| total.cases).collect();
        // Recall only falls as the threshold rises, so its safest candidate is the first. Precision has too few cases
        // at the top.
        if target.is_precision() {
            let start = safest(&sequence.chances);
            sequence.thresholds.drain(..start);
            sequence.chances.drain(..start);
            sequence.cases.drain(..start);
        }
        sequence
    }

    /// The forecast number of the learning rows' cases under the threshold that the test will end at.
    pub(super) fn expected_cases(&self) -> f64 {
        let (mut expected, mut reached, mut before) = (0.0, 1.0_f64, 0);
        for (&chance, &cases) in self.chances.iter().zip(&self.cases) {
            reached = reached.min(chance);
            expected += reached * (cases - before) as f64;
            before = cases;
        }
        expected
    }

    /// Holds the labels that it covers to a threshold, or with `None` to one that nothing passes.
    pub(super) fn impose(&self, threshold: Option<f64>, all: &mut [Thresholds]) {
        for (thresholds, _) in all.iter_mut().zip(&self.covers).filter(|(_, covers)| **covers) {
            if self.target.is_precision() {
                let least = threshold.unwrap_or(Thresholds::NEVER_APPLY);
                thresholds.apply_from = Some(thresholds.apply_from.map_or(least, |other| other.max(least)));
            } else {
                // Dropping less never lowers a recall, so the strictest of several guarantees serves them all.
                let most = threshold.unwrap_or(Thresholds::NEVER_DROP);
                thresholds.drop_up_to = Some(thresholds.drop_up_to.map_or(most, |other| other.min(most)));
            }
        }
    }

    pub(super) fn evidence(&self, rows: &Rows<'_>, part: &[usize]) -> Evidence {
        let mut evidence = Evidence::new(self.thresholds.len());
        let mut steps = Vec::new();
        for &row in part {
            let mut cells = self.cells(rows, row);
            let mut step = Step::default();
            if self.target.is_recall() && !cells.is_empty() {
                step.cases = cells.len() as u32;
                steps.push(step);
                cells.sort_by(|a, b| a.probability.total_cmp(&b.probability));
            }
            for Cell { probability, relevant } in cells {
                let start;
                if self.target.is_precision() {
                    start = self.thresholds.partition_point(|&least| probability < least);
                    step.add(!relevant, 1.0 - probability);
                } else {
                    start = self.thresholds.partition_point(|&most| probability > most);
                    step.failures += 1;
                    step.expected += 1.0;
                }
                step.start = start as u32;
                steps.push(step);
            }
            evidence.push(steps.drain(..));
        }
        evidence
    }

    /// A row's labels that can be cases: those that may be applied, likeliest first, or else the relevant ones.
    fn cells(&self, rows: &Rows<'_>, row: usize) -> Vec<Cell> {
        let (marginals, truth) = (rows.marginals(row), rows.truth(row));
        let labels = match self.target.label() {
            // Most rows are nothing to one label, and that is quick to see.
            Some(label) if self.target.is_precision() && marginals[label] <= 0.5 => return Vec::new(),
            Some(label) if self.target.is_recall() => vec![label],
            _ if self.target.is_recall() => {
                (0..marginals.len()).filter(|&label| truth[label] == Some(true)).collect()
            }
            _ => {
                let mut likely =
                    likeliest_first((0..marginals.len()).filter(|&label| marginals[label] > 0.5), marginals);
                likely.truncate(self.max_applied.unwrap_or(usize::MAX));
                likely
            }
        };
        let cell = |label: usize| {
            let relevant = truth[label]
                .filter(|&relevant| self.covers[label] && (relevant || self.target.is_precision()))?;
            Some(Cell { probability: marginals[label], relevant })
        };
        labels.into_iter().filter_map(cell).collect()
    }
}

struct Cell {
    probability: f64,
    relevant: bool,
}

/// The position of the last of the greatest chances, since of two that look equally safe the later one gives more.
pub(super) fn safest(chances: &[f64]) -> usize {
    (0..chances.len()).max_by(|&a, &b| chances[a].total_cmp(&chances[b])).unwrap_or(0)
}

/// Thresholds from the strictest to ½: quantiles of the probabilities that were seen, which suit any scale, and a
/// fixed grid, for labels that were seldom seen.
fn candidates(seen: Vec<f64>, is_for_ones: bool) -> Vec<f64> {
    let doubt = |p: f64| if is_for_ones { 1.0 - p } else { p };
    let mut seen: Vec<f64> = seen.into_iter().map(doubt).filter(|&doubt| doubt < 0.5).collect();
    seen.sort_by(f64::total_cmp);
    let mut doubts: Vec<f64> = seen.iter().step_by(seen.len().div_ceil(QUANTILES).max(1)).copied().collect();
    doubts.extend((1..=25).map(|step| f64::from(step) / 50.0));
    doubts.extend((0..12).map(|step| 0.01 * 0.5_f64.powi(step)));
    doubts.sort_by(f64::total_cmp);

    // Three digits of the distance from certainty keep a policy readable.
    let threshold = |distance: f64| {
        let decimals = (2.0 - distance.max(1e-300).log10().floor()) as usize;
        format!("{:.decimals$}", doubt(distance)).parse().unwrap_or(0.5)
    };
    let mut thresholds: Vec<f64> = doubts.into_iter().map(threshold).collect();
    thresholds.dedup();
    thresholds
}
