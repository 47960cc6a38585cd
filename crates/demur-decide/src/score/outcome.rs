//! A rule's outcomes on some rows. The first is full review, and each further one is given by its changes.

use ndarray::ArrayView2;

use crate::Answer;

/// A part of what sets an outcome apart from the one before, in which more was left for review.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Change {
    pub(super) row: u32,
    /// How many more labels the row decides.
    pub(super) decided: i32,
    /// The same among the labels whose truth is known.
    pub(super) known_decided: i32,
    /// 1 if the row now decides all its labels, and −1 if it no longer does.
    pub(super) closes: i8,
    pub(super) decided_loss: f64,
    pub(super) reviewed_loss: f64,
    /// What is added to the true positives, false positives and false negatives of `label`.
    pub(super) counts: [i8; 3],
    pub(super) label: u32,
}

impl Change {
    /// What another answer adds to a label's counts. Most become true negatives, which no score needs label by label.
    #[inline]
    pub(super) fn of_label(
        row: u32,
        label: usize,
        before: Answer,
        after: Answer,
        truth: Option<bool>,
    ) -> Option<Self> {
        let relevant = truth?;
        let added =
            |answer| i8::from(after == Answer::Label(answer)) - i8::from(before == Answer::Label(answer));
        let counts = if relevant { [added(true), 0, added(false)] } else { [0, added(true), 0] };
        (counts != [0; 3]).then(|| Self { row, counts, label: label as u32, ..Self::default() })
    }
}

/// What sums over the rows are divided by.
#[derive(Debug, PartialEq)]
pub(super) struct TruthCounts {
    pub(super) rows: usize,
    pub(super) labels: usize,
    /// For each row, whether any of its labels is known.
    pub(super) has_truth: Vec<bool>,
    pub(super) rows_with_truth: f64,
    pub(super) known_labels: f64,
    /// For each label, the rows to which it is relevant.
    pub(super) positives: Vec<f64>,
}

impl TruthCounts {
    pub(super) fn new(truth: ArrayView2<'_, Option<bool>>) -> Self {
        let has_truth: Vec<_> = truth.outer_iter().map(|row| row.iter().any(Option::is_some)).collect();
        let mut positives = vec![0.0; truth.ncols()];
        for ((_, label), &relevant) in truth.indexed_iter() {
            positives[label] += f64::from(relevant == Some(true));
        }
        Self {
            rows: truth.nrows(),
            labels: truth.ncols(),
            rows_with_truth: has_truth.iter().filter(|&&has_truth| has_truth).count() as f64,
            has_truth,
            known_labels: truth.iter().flatten().count() as f64,
            positives,
        }
    }
}
