//! What a tuned policy means for a team: the rows that a person opens, and what becomes of the true labels.

use std::cmp::Reverse;

use demur_core::quote;
use demur_decide::{Counts, Metric};

use super::tuned::Tuned;
use super::words::verdict;
use crate::words::{counted, percent};

/// Beyond so many, a sentence counts the labels that it does not name.
const MAX_NAMED_LABELS: usize = 40;

pub(super) fn true_labels(counts: &Counts) -> u64 {
    Metric::Recall.count(counts, false).cases
}

/// The shares of the true labels that are applied, reviewed and lost.
pub(crate) fn shares(counts: &Counts) -> [Option<f64>; 3] {
    let share =
        |count: u64| Some(count as f64 / true_labels(counts) as f64).filter(|share| share.is_finite());
    [share(counts.decided.true_positives), share(counts.abstained_positives), counts.missed_positives()]
}

fn is_ever_used(counts: &Counts) -> bool {
    Metric::Precision.count(counts, false).cases + counts.abstained_positives + counts.abstained_negatives > 0
}

impl Tuned {
    /// The labels that are neither applied nor sent for review in any tested row, the most often true first.
    pub fn never_applied_or_reviewed(&self) -> Vec<&str> {
        let unused = self.labels_by_frequency().into_iter().filter(|(_, counts)| !is_ever_used(counts));
        unused.map(|(name, _)| name).collect()
    }

    /// Each label with its counts on the tested rows, the most often true first.
    pub(super) fn labels_by_frequency(&self) -> Vec<(&str, &Counts)> {
        let mut labels: Vec<_> = self.labels.iter().map(String::as_str).zip(&self.tuning.by_label).collect();
        labels.sort_by_key(|(_, counts)| Reverse(true_labels(counts)));
        labels
    }
}

/// The figures that a manager asks for first, and the verdict. A policy that cannot be used opens with the verdict.
pub(crate) fn opening(tuned: &Tuned) -> Vec<String> {
    if tuned.tuning.verdict.is_met() {
        return [headline(tuned, "A person opens"), verdict(tuned)].concat();
    }
    [verdict(tuned), headline(tuned, "With the policy below, a person would open")].concat()
}

fn headline(Tuned { tuning, .. }: &Tuned, person_opens: &str) -> Vec<String> {
    let mut lines =
        vec![format!("{person_opens} {} of the rows.", percent(tuning.point.rows_with_abstention))];
    if true_labels(&tuning.point.counts) > 0 {
        let [applied, reviewed, lost] = shares(&tuning.point.counts).map(percent);
        lines.push(format!(
            "Of the true labels, {applied} are applied with no person, {reviewed} go to the person, and {lost} are lost."
        ));
    }
    lines
}

/// The labels that the policy gives up, which an average over all labels hides.
pub(crate) fn dropped_labels(tuned: &Tuned) -> Vec<String> {
    let (mut lost, unused): (Vec<_>, Vec<_>) =
        tuned.labels_by_frequency().into_iter().partition(|(_, counts)| is_ever_used(counts));
    lost.retain(|(_, counts)| counts.missed_positives() == Some(1.0));
    let kinds = [
        ("Never applied nor reviewed on these rows", unused),
        ("Lost in every row where they are true", lost),
    ];
    let found = kinds.iter().filter(|(_, labels)| !labels.is_empty());
    found.map(|(kind, labels)| format!("{kind}: {}.", with_true_cases(labels))).collect()
}

/// Such as `"legal" (true in 12 rows), "spam" (3)`.
fn with_true_cases(labels: &[(&str, &Counts)]) -> String {
    let describe = |((name, counts), position): (&(&str, &Counts), usize)| match true_labels(counts) {
        cases if position == 0 => format!("{} (true in {})", quote(name), counted(cases as usize, "row")),
        cases => format!("{} ({cases})", quote(name)),
    };
    let mut words = Vec::from_iter(labels.iter().zip(0..MAX_NAMED_LABELS).map(describe));
    if labels.len() > MAX_NAMED_LABELS {
        words.push(format!("and {} more", labels.len() - MAX_NAMED_LABELS));
    }
    words.join(", ")
}
