//! The checked rows, weighed to stand for all decisions.
//!
//! Rows that were opened because they were hard are more likely to have a truth. So the opened and the unopened rows
//! each weigh as much as they do among all decisions.

use demur_core::{LabelMatrix, LabelRow};
use demur_decide::{Answer, Counts, Failures, Metric, Target};

use super::bound::Count;
use crate::matching::align::Aligned;

/// A random sample may well have none of a kind of row of which fewer than this many are to be expected in it.
const EXPECTED_ROWS: f64 = 3.0;

pub(super) struct Sample<'a> {
    /// The answers of all rows that were decided.
    decisions: &'a LabelMatrix<'a, Answer>,
    rows: Vec<CheckedRow<'a>>,
    /// The unopened rows, and the opened ones.
    strata: [Stratum; 2],
    largest_group: usize,
}

#[derive(Clone, Copy, Default)]
struct Stratum {
    all: usize,
    checked: usize,
}

/// A row with a truth for every label.
struct CheckedRow<'a> {
    answers: LabelRow<'a, Answer>,
    truth: LabelRow<'a, Option<bool>>,
    /// Its true labels that the decisions lack.
    unscored: u64,
    /// `None` for a row that only the truth has.
    stratum: Option<usize>,
    group: usize,
}

/// One target's weighted counts, for each independent row or group.
#[derive(Default)]
pub(super) struct Weighted {
    pub(super) units: Vec<Count>,
    /// The most that any one unit could weigh, had it been checked. A small sample may well miss the few large ones.
    pub(super) largest: f64,
    /// The number of cases in the checked rows.
    pub(super) cases: u64,
}

impl<'a> Sample<'a> {
    /// `answers` are those of the rows that `aligned` has a truth for, and `groups` their groups.
    pub(super) fn new(
        decisions: &'a LabelMatrix<'a, Answer>,
        answers: &'a LabelMatrix<'a, Answer>,
        aligned: &'a Aligned,
        groups: Option<&[usize]>,
        largest_group: usize,
    ) -> Self {
        let mut strata = [Stratum::default(); 2];
        for answers in decisions.rows() {
            strata[usize::from(is_opened(answers))].all += 1;
        }
        let mut rows = Vec::new();
        for (row, unscored) in aligned.unscored_counts().into_iter().enumerate() {
            let (answers, truth) = (answers.row(row), aligned.truth.row(row));
            // A row that is answered only where demur abstained, or only where it was wrong, is no fair sample.
            if truth.all(|label| label.is_some()) {
                let stratum = (row < aligned.first_added).then(|| usize::from(is_opened(answers)));
                stratum.into_iter().for_each(|stratum| strata[stratum].checked += 1);
                let group = groups.map_or(row, |groups| groups[row]);
                rows.push(CheckedRow { answers, truth, unscored: unscored.into(), stratum, group });
            }
        }
        rows.sort_by_key(|row| row.group);
        Self { decisions, rows, strata, largest_group }
    }

    pub(super) fn rows(&self) -> usize {
        self.rows.len()
    }

    /// How many rows a checked one stands for.
    fn weight(&self, stratum: Option<usize>) -> f64 {
        let [unopened, opened] = self.strata;
        let both = Stratum { all: unopened.all + opened.all, checked: unopened.checked + opened.checked };
        let Stratum { all, checked } = stratum.map_or(both, |stratum| self.strata[stratum]);
        all as f64 / checked.max(1) as f64
    }

    /// The kind of row that bears on the target, is too common to be missed by chance, and has no checked row.
    pub(super) fn unseen_stratum(&self, target: Target) -> Option<&'static str> {
        for (is_open, kind) in [(false, "unopened"), (true, "opened")] {
            let Stratum { all, checked } = self.strata[usize::from(is_open)];
            let can_count = |answers| is_opened(answers) == is_open && most_cases(target, answers, None) > 0;
            let expected = all as f64 / self.weight(None);
            if checked == 0 && expected >= EXPECTED_ROWS && self.decisions.rows().any(can_count) {
                return Some(kind);
            }
        }
        None
    }

    /// It is empty if the checked rows cannot speak for all.
    pub(super) fn counts(&self, target: Target, max_true_labels: Option<usize>) -> Weighted {
        let mut weighted = Weighted::default();
        if self.unseen_stratum(target).is_some() {
            return weighted;
        }
        for group in self.rows.chunk_by(|a, b| a.group == b.group) {
            let mut sum = Count::default();
            for row in group {
                let Failures { failures, cases } =
                    count(target, row.answers, |label| row.truth.get(label) == Some(true), row.unscored);
                sum.failures += self.weight(row.stratum) * failures as f64;
                sum.cases += self.weight(row.stratum) * cases as f64;
                weighted.cases += cases;
            }
            weighted.units.push(sum);
        }
        for answers in self.decisions.rows() {
            let rows = self.weight(Some(usize::from(is_opened(answers)))).max(self.largest_group as f64);
            weighted.largest =
                weighted.largest.max(rows * most_cases(target, answers, max_true_labels) as f64);
        }
        weighted
    }
}

fn is_opened(answers: LabelRow<'_, Answer>) -> bool {
    answers.any(|answer| answer == Answer::Abstain)
}

fn count(
    target: Target,
    answers: LabelRow<'_, Answer>,
    is_true: impl Fn(usize) -> bool,
    unscored: u64,
) -> Failures {
    let mut counts = Counts::default();
    match target.label() {
        Some(label) => counts.record(answers.get(label), is_true(label)),
        None => {
            answers
                .all_values()
                .enumerate()
                .for_each(|(label, answer)| counts.record(answer, is_true(label)));
            counts.decided.false_negatives += unscored;
        }
    }
    target.metric().count(&counts, counts.abstained_positives + counts.abstained_negatives > 0)
}

/// The most cases that a row with these answers can have, whatever its truth.
fn most_cases(target: Target, answers: LabelRow<'_, Answer>, max_true_labels: Option<usize>) -> u64 {
    match max_true_labels {
        Some(labels) if target.metric() == Metric::Recall && target.label().is_none() => labels as u64,
        _ => count(target, answers, |_| true, 0).cases,
    }
}
