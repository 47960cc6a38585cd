//! What a tuned policy means for a team: the rows that a person opens, and what becomes of the true labels.

use std::cmp::Reverse;

use demur_core::quote;
use demur_decide::Counts;

use super::tuned::Tuned;
use super::words::verdict;
use crate::words::{counted, percent};

/// Beyond so many, a sentence counts the labels that it does not name.
const MAX_NAMED_LABELS: usize = 40;

/// What became of the true labels.
#[derive(Clone, Copy)]
pub(crate) struct TrueLabels {
    pub(super) applied: u64,
    pub(super) reviewed: u64,
    pub(super) lost: u64,
}

impl TrueLabels {
    pub(crate) fn of(counts: &Counts) -> Self {
        Self {
            applied: counts.decided.true_positives,
            reviewed: counts.abstained_positives,
            lost: counts.decided.false_negatives,
        }
    }

    pub(super) fn total(self) -> u64 {
        self.applied + self.reviewed + self.lost
    }

    /// The shares that are applied, reviewed and lost.
    pub(crate) fn shares(self) -> [Option<f64>; 3] {
        let total = self.total();
        [self.applied, self.reviewed, self.lost].map(|count| (total > 0).then(|| count as f64 / total as f64))
    }
}

fn is_ever_used(counts: &Counts) -> bool {
    let applied = counts.decided.true_positives + counts.decided.false_positives;
    applied + counts.abstained_positives + counts.abstained_negatives > 0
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
        labels.sort_by_key(|(_, counts)| Reverse(TrueLabels::of(counts).total()));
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
    let true_labels = TrueLabels::of(&tuning.point.counts);
    if true_labels.total() > 0 {
        let [applied, reviewed, lost] = true_labels.shares().map(percent);
        lines.push(format!(
            "Of the true labels, {applied} are applied with no person, {reviewed} go to the person, and {lost} are lost."
        ));
    }
    lines
}

/// The labels that the policy gives up, which an average over all labels hides.
pub(crate) fn dropped_labels(tuned: &Tuned) -> Vec<String> {
    let (used, unused): (Vec<_>, Vec<_>) =
        tuned.labels_by_frequency().into_iter().partition(|(_, counts)| is_ever_used(counts));
    let is_always_lost = |(_, counts): &(&str, &Counts)| {
        let true_labels = TrueLabels::of(counts);
        true_labels.lost > 0 && true_labels.lost == true_labels.total()
    };
    let always_lost: Vec<_> = used.into_iter().filter(is_always_lost).collect();

    let mut lines = Vec::new();
    if !unused.is_empty() {
        lines.push(format!("Never applied nor reviewed on these rows: {}.", with_true_cases(&unused)));
    }
    if !always_lost.is_empty() {
        lines.push(format!("Lost in every row where they are true: {}.", with_true_cases(&always_lost)));
    }
    lines
}

/// Such as `"legal" (true in 12 rows), "spam" (3)`.
fn with_true_cases(labels: &[(&str, &Counts)]) -> String {
    let mut words = Vec::new();
    for (name, counts) in labels.iter().take(MAX_NAMED_LABELS) {
        let cases = TrueLabels::of(counts).total() as usize;
        words.push(if words.is_empty() {
            format!("{} (true in {})", quote(name), counted(cases, "row"))
        } else {
            format!("{} ({cases})", quote(name))
        });
    }
    if labels.len() > MAX_NAMED_LABELS {
        words.push(format!("and {} more", labels.len() - MAX_NAMED_LABELS));
    }
    words.join(", ")
}
