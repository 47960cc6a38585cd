//! The checked rows, weighed to stand for all decisions.
//!
//! Rows that were opened because they were hard may be more likely to have a truth. So the opened and the unopened rows
//! each weigh by the inverse of their chance.

use demur_core::{Decision, LabelMatrix, LabelRow};
use demur_decide::{Counts, Failures, Metric, Target};

use super::evidence::{Tally, Unit};
use crate::matching::provenance::Reason;

/// A random sample may well have none of a kind of row of which fewer than this many are to be expected in it.
const EXPECTED_ROWS: f64 = 3.0;
/// With fewer than this many, their number says too little of their chance to weigh them by it.
const ROWS_TO_WEIGH: f64 = 10.0;

/// A row with some truth.
pub(super) struct CheckedRow<'a> {
    /// Its position among the decisions; `None` for a row that only the truth has.
    pub(super) position: Option<usize>,
    pub(super) answers: LabelRow<'a, Decision>,
    pub(super) is_opened: bool,
    pub(super) truth: LabelRow<'a, Option<bool>>,
    /// Its true labels that the decisions lack.
    pub(super) unscored: u64,
    /// Outside a merged table, every row is taken as audited.
    pub(super) reason: Reason,
    pub(super) group: usize,
}

impl CheckedRow<'_> {
    pub(super) fn has_applied_truth(&self) -> bool {
        self.answers.find(|answer| answer == Decision::Relevant).all(|label| self.truth.get(label).is_some())
    }

    /// A row that is answered only where demur abstained, or only where it was wrong, is no fair sample.
    pub(super) fn is_complete(&self) -> bool {
        self.reason.is_applied && self.has_applied_truth() || self.truth.all(|label| label.is_some())
    }

    /// Whether it has labels to review, and was on the sheet only because it was drawn.
    pub(super) fn would_wait(&self) -> bool {
        self.is_opened && !self.reason.is_unsure
    }
}

/// How the rows that nobody answered bear on recall.
///
/// They have no truth. But the sheet marks the audited rows that would have waited with them, and those have.
#[derive(Clone, Copy, Default)]
pub(super) struct Waiting {
    /// Of the rows past the sheet's capacity, the share that no audit got answered.
    pub(super) share: f64,
    /// Whether more rows wait than the marked ones stand for, as when a sheet was left unfinished.
    pub(super) is_unexplained: bool,
}

pub(super) struct Sample<'a> {
    /// The answers of all rows that were decided, and whether each has a label to review.
    pub(super) decisions: &'a LabelMatrix<'a, Decision>,
    pub(super) is_opened: &'a [bool],
    /// Where whole groups were audited, each row's reason. Their rows are unlike the others by chance, so they weigh
    /// only by their chance of being answered.
    pub(super) drawn: Option<&'a [Option<Reason>]>,
    /// The complete rows, group by group.
    pub(super) rows: Vec<CheckedRow<'a>>,
    pub(super) largest_group: usize,
    pub(super) max_true_labels: Option<usize>,
    pub(super) waiting: Waiting,
    /// Whether the truth may lack true labels that the model never names.
    pub(super) hides_misses: bool,
}

/// The opened or the unopened rows, of those that can have a case.
#[derive(Clone, Copy, Default)]
struct Stratum {
    all: f64,
    checked: f64,
    /// In any one of its rows.
    max_cases: f64,
}

impl Sample<'_> {
    /// The error names the kind of row that is too common to be missed by chance, and has no checked row.
    pub(super) fn tally(&self, target: Target) -> Result<Tally, &'static str> {
        let serves =
            |reason: Reason| reason.is_audit || reason.is_applied && target.metric() == Metric::Precision;
        let mut strata = [Stratum::default(); 2];
        for (row, (answers, &is_opened)) in self.decisions.rows().zip(self.is_opened).enumerate() {
            let (stratum, cases) =
                (&mut strata[usize::from(is_opened)], self.max_cases(target, answers, is_opened));
            stratum.max_cases = stratum.max_cases.max(cases as f64);
            stratum.all +=
                f64::from(cases > 0 && self.drawn.is_none_or(|drawn| drawn[row].is_some_and(serves)));
        }
        let can_count = |row: &CheckedRow<'_>| self.max_cases(target, row.answers, row.is_opened) > 0;
        // For precision, only rows with an applied label are among those that it would take more of.
        let is_used = |row: &&CheckedRow<'_>| {
            serves(row.reason) && (target.metric() != Metric::Precision || can_count(row))
        };
        for row in self.rows.iter().filter(is_used).filter(|row| row.position.is_some() && can_count(row)) {
            strata[usize::from(row.is_opened)].checked += 1.0;
        }
        let weights = weights(strata)?;

        let (mut tally, mut units) = (Tally::default(), Vec::new());
        for group in self.rows.chunk_by(|a, b| a.group == b.group) {
            let mut sum = Unit::default();
            for row in group.iter().filter(is_used) {
                let weight = row.position.map_or(1.0, |_| weights[usize::from(row.is_opened)]);
                let unit = self.unit(target, row);
                sum.cases += weight * unit.cases;
                sum.failures += weight * unit.failures;
                sum.successes += weight * unit.successes;
                tally.cases += unit.cases as u64;
                tally.rows += 1;
            }
            units.extend(Some(sum).filter(|sum| sum.cases > 0.0));
        }
        units.sort_by_key(|unit| [unit.cases, unit.failures, unit.successes].map(f64::to_bits));
        tally.units = units.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as u64)).collect();
        let heaviest = (weights[0] * strata[0].max_cases).max(weights[1] * strata[1].max_cases);
        tally.max_cases = heaviest.max(1.0) * self.largest_group as f64;
        Ok(tally)
    }

    fn unit(&self, target: Target, row: &CheckedRow<'_>) -> Unit {
        let mut counts = Counts::default();
        match target.label() {
            Some(label) => counts.record(row.answers.get(label).into(), row.truth.get(label) == Some(true)),
            None => {
                let is_decided_no = |answer| answer == Decision::Irrelevant;
                for label in row.answers.find(move |answer| !is_decided_no(answer)) {
                    counts.record(row.answers.get(label).into(), row.truth.get(label) == Some(true));
                }
                let true_labels = row.truth.find(|truth| truth == Some(true));
                let missed =
                    true_labels.filter(|&label| is_decided_no(row.answers.get(label))).count() as u64;
                counts.decided.true_negatives = row.answers.count(is_decided_no) as u64 - missed;
                counts.decided.false_negatives = missed + row.unscored;
            }
        }
        let Failures { failures, cases } = target.metric().count(&counts, row.is_opened);
        let (cases, mut failures) = (cases as f64, failures as f64);
        let mut successes = cases - failures;
        if target.metric() == Metric::Recall {
            let open = counts.abstained_positives as f64;
            let waiting = if row.would_wait() { self.waiting.share * open } else { 0.0 };
            failures += waiting;
            successes -= if self.waiting.is_unexplained { open } else { waiting };
        }
        if self.hides_misses && target.counts_all_misses() {
            successes = 0.0;
        }
        Unit { cases, failures, successes }
    }

    /// The most cases that a row with these answers can have, whatever its truth.
    fn max_cases(&self, target: Target, answers: LabelRow<'_, Decision>, is_opened: bool) -> u64 {
        let mut counts = Counts::default();
        match (target.label(), self.max_true_labels) {
            (Some(label), _) => counts.record(answers.get(label).into(), true),
            (None, Some(labels)) if target.metric() == Metric::Recall => return labels as u64,
            (None, _) => {
                let count = |wanted: Decision| answers.count(|answer| answer == wanted) as u64;
                counts.decided.true_positives = count(Decision::Relevant);
                counts.decided.false_negatives = count(Decision::Irrelevant);
                counts.abstained_positives = count(Decision::Abstain);
            }
        }
        target.metric().count(&counts, is_opened).cases
    }
}

/// The weights of an unopened and an opened row, which are 1 on average.
fn weights(strata: [Stratum; 2]) -> Result<[f64; 2], &'static str> {
    let chance = (strata[0].checked + strata[1].checked) / (strata[0].all + strata[1].all).max(1.0);
    for (stratum, kind) in strata.into_iter().zip(["unopened", "opened"]) {
        if stratum.checked == 0.0 && chance * stratum.all >= EXPECTED_ROWS {
            return Err(kind);
        }
    }
    // Weights from a few rows would hold down a rare kind where it shows, and could not make up for it where it does
    // not. Over many small batches that adds up.
    let is_rare_by_chance = |stratum: &Stratum| {
        let expected = chance * stratum.all;
        expected < ROWS_TO_WEIGH && (stratum.checked - expected).abs() <= 1.0 + 3.0 * expected.sqrt()
    };
    if strata.iter().any(is_rare_by_chance) {
        return Ok([1.0; 2]);
    }
    Ok(strata.map(|stratum| chance * stratum.all / stratum.checked))
}
