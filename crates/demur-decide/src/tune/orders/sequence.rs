//! A guarantee that one threshold on the probabilities controls: precision on the side of the 1s, and recall on that
//! of the 0s.

use crate::safeguards::likeliest_first;
use crate::tune::evidence::{Claim, Evidence, Segment};
use crate::tune::held_out::HeldOut;
use crate::tune::partition::Part;
use crate::tune::target::{Metric, Target};
use crate::{Answer, Counts, Thresholds};

/// How many candidates are taken from the learning rows' probabilities.
const QUANTILES: usize = 100;
/// A precision whose first test is this likely to pass needs no caution, and so has one threshold for all labels.
const SURE_PASS_PROBABILITY: f64 = 0.95;
/// A calibrator that saw n positives of a label has its slope to about 1/√n. Caution allows for this many such errors.
const SLOPE_ERRORS: f64 = 2.0;

/// The thresholds to test, in order, from the one that looked safest to the loosest.
pub(super) struct Sequence<'a> {
    held_out: &'a HeldOut<'a>,
    pub(super) target: Target,
    pub(super) claim: Claim,
    /// Whether each label is left out of an overall precision, since it has one of its own. Empty if none is.
    excluded: &'a [bool],
    max_applied: Option<usize>,
    /// For each label, the factor on a threshold's log-odds. Empty if all labels take the threshold as it is.
    caution: Vec<f64>,
    pub(super) thresholds: Vec<f64>,
    /// The forecast chance that each passes.
    pub(super) chances: Vec<f64>,
    /// The cases that each had in the learning rows.
    cases: Vec<u64>,
}

impl<'a> Sequence<'a> {
    /// Learns the candidates and their order for a test at this level.
    pub(super) fn learn(
        held_out: &'a HeldOut<'a>,
        target: Target,
        excluded: &'a [bool],
        max_applied: Option<usize>,
        level: f64,
    ) -> Self {
        let mut sequence = Self {
            held_out,
            target,
            claim: held_out.claim(target, max_applied),
            excluded,
            max_applied,
            caution: Vec::new(),
            thresholds: Vec::new(),
            chances: Vec::new(),
            cases: Vec::new(),
        };
        sequence.learn_thresholds(level);
        sequence
    }

    /// Where an overall precision is in doubt, asks more of the labels of which the calibrator saw few positives.
    ///
    /// The highest probabilities are often those whose slope came out too steep by chance, and the test starts there.
    pub(super) fn add_caution(&mut self, level: f64) {
        let is_overall_precision = matches!(self.target, Target::MinPrecision(_));
        if !is_overall_precision
            || !self.claim.trusts_probabilities
            || self.chances[0] >= SURE_PASS_PROBABILITY
        {
            return;
        }
        let mut positives = vec![0_u32; self.held_out.labels];
        for &row in self.held_out.partition.learning() {
            for (count, &truth) in positives.iter_mut().zip(self.held_out.truth(row)) {
                *count += u32::from(truth == Some(true));
            }
        }
        self.caution =
            positives.iter().map(|&count| 1.0 + SLOPE_ERRORS / f64::from(count + 1).sqrt()).collect();
        self.learn_thresholds(level);
    }

    fn learn_thresholds(&mut self, level: f64) {
        let learning = self.held_out.partition.learning();
        let cells = learning.iter().flat_map(|&row| self.cells(row));
        self.thresholds = candidates(cells.map(|cell| self.discounted(&cell)).collect(), self.is_for_ones());

        let evidence = self.evidence(&self.held_out.partition.learning);
        self.chances = evidence.forecast(self.claim, &self.held_out.partition, level);
        self.cases = evidence.totals().iter().map(|total| total.cases).collect();
        // Recall only falls as the threshold rises, so its safest candidate is the first. Precision has too few cases
        // at the top.
        if self.is_for_ones() {
            let start = safest(&self.chances);
            self.thresholds.drain(..start);
            self.chances.drain(..start);
            self.cases.drain(..start);
        }
    }

    /// A probability on the scale of the thresholds.
    fn discounted(&self, cell: &Cell) -> f64 {
        match self.caution.get(cell.label) {
            Some(factor) => scale_log_odds(cell.probability, 1.0 / factor),
            None => cell.probability,
        }
    }

    /// What one of the thresholds asks of a label's own probability, for a 1.
    fn least_for(&self, label: usize, threshold: f64) -> f64 {
        match self.caution.get(label) {
            Some(&factor) => readable(1.0 - scale_log_odds(threshold, factor), true),
            None => threshold,
        }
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
        let labels = self.target.label().map_or(0..all.len(), |label| label..label + 1);
        for label in labels.filter(|&label| self.covers(label)) {
            let thresholds = &mut all[label];
            if self.is_for_ones() {
                let least = threshold.map_or(Thresholds::NEVER_APPLY, |least| self.least_for(label, least));
                thresholds.apply_from = Some(thresholds.apply_from.map_or(least, |other| other.max(least)));
            } else {
                // Dropping less never lowers a recall, so the strictest of several guarantees serves them all.
                let most = threshold.unwrap_or(Thresholds::NEVER_DROP);
                thresholds.drop_up_to = Some(thresholds.drop_up_to.map_or(most, |other| other.min(most)));
            }
        }
    }

    pub(super) fn evidence(&self, part: &Part) -> Evidence {
        let (metric, decided) = (self.target.metric(), Answer::Label(self.is_for_ones()));
        let mut evidence = Evidence::new(self.thresholds.len());
        for &row in &part.rows {
            let mut cells: Vec<(usize, Cell)> =
                self.cells(row).into_iter().map(|cell| (self.first_to_decide(&cell), cell)).collect();
            cells.sort_by_key(|(start, _)| *start);
            let mut counts = Counts::default();
            cells.iter().for_each(|(_, cell)| counts.record(Answer::Abstain, cell.relevant));
            if self.target.label().is_none() {
                counts.decided.false_negatives = self.held_out.unscored(row).into();
            }
            let open = metric.count(&counts, true);
            let (mut expected, mut variance) = (open.failures as f64, 0.0);
            evidence.push(Segment::new(0, open, expected, variance));
            for (start, cell) in cells {
                counts.change(Answer::Abstain, decided, cell.relevant);
                // Dropping a true label always fails.
                let chance = if self.is_for_ones() { 1.0 - self.discounted(&cell) } else { 1.0 };
                expected += chance;
                variance += chance * (1.0 - chance);
                evidence.push(Segment::new(start, metric.count(&counts, true), expected, variance));
            }
            evidence.end_row();
        }
        evidence.grouped(part)
    }

    fn is_for_ones(&self) -> bool {
        self.target.metric() == Metric::Precision
    }

    fn covers(&self, label: usize) -> bool {
        self.target.label().map_or(self.excluded.get(label) != Some(&true), |own| own == label)
    }

    /// The position of the first threshold under which this label is applied, or for a recall dropped.
    fn first_to_decide(&self, &Cell { label, probability, .. }: &Cell) -> usize {
        if self.is_for_ones() {
            self.thresholds.partition_point(|&least| probability < self.least_for(label, least))
        } else {
            self.thresholds.partition_point(|&most| probability > most)
        }
    }

    /// A row's labels that can be cases: those that may be applied, likeliest first, or else the relevant ones.
    fn cells(&self, row: usize) -> Vec<Cell> {
        let (marginals, truth) = (self.held_out.marginals(row), self.held_out.truth(row));
        let labels = match self.target.label() {
            // Most rows are nothing to one label, and that is quick to see.
            Some(label) if self.is_for_ones() && marginals[label] <= 0.5 => return Vec::new(),
            Some(label) if !self.is_for_ones() && truth[label] != Some(true) => return Vec::new(),
            Some(label) if !self.is_for_ones() || self.max_applied.is_none() => vec![label],
            _ if !self.is_for_ones() => {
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
            let relevant =
                truth[label].filter(|&relevant| self.covers(label) && (relevant || self.is_for_ones()))?;
            Some(Cell { label, probability: marginals[label], relevant })
        };
        labels.into_iter().filter_map(cell).collect()
    }
}

struct Cell {
    label: usize,
    probability: f64,
    relevant: bool,
}

/// For each learning row, the number of its labels that are more likely than not.
pub(super) fn likely_labels(held_out: &HeldOut<'_>) -> impl Iterator<Item = usize> {
    let rows = held_out.partition.learning().iter();
    rows.map(|&row| held_out.marginals(row).iter().filter(|&&p| p > 0.5).count())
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

    let mut thresholds: Vec<f64> = doubts.into_iter().map(|doubt| readable(doubt, is_for_ones)).collect();
    thresholds.dedup();
    thresholds
}

/// The threshold at this distance from certainty. Three digits of the distance keep a policy readable.
fn readable(doubt: f64, is_for_ones: bool) -> f64 {
    let decimals = (2.0 - doubt.max(1e-300).log10().floor()) as usize;
    let threshold = if is_for_ones { 1.0 - doubt } else { doubt };
    format!("{threshold:.decimals$}").parse().unwrap_or(0.5)
}

/// The probability whose log-odds are this many times those of `p`.
pub(super) fn scale_log_odds(p: f64, factor: f64) -> f64 {
    1.0 / (1.0 + ((1.0 - p) / p).powf(factor))
}
