//! A row to open.

use demur_data::Texts;

use crate::matching::provenance::Reason;

/// A row to open, with all that the sheet says of it.
#[derive(Clone)]
pub(super) struct Line {
    /// Its position in the input.
    pub(super) row: usize,
    /// Its cell of each identifier column.
    pub(super) ids: Texts,
    pub(super) reason: Reason,
    pub(super) priority: f64,
    pub(super) check: String,
    /// The labels that demur applied.
    pub(super) applied: Vec<usize>,
    /// One for each abstention, by label.
    pub(super) suggestions: Vec<Suggestion>,
}

#[derive(Clone)]
pub(super) struct Suggestion {
    pub(super) label: usize,
    pub(super) applies: bool,
    pub(super) probability: f64,
}

impl Line {
    /// Whether the reviewer is to answer this label.
    pub(super) fn asks_for(&self, label: usize) -> bool {
        self.reason.is_audit
            || self.reason.is_applied && self.applied.contains(&label)
            || self.suggestions.iter().any(|suggestion| suggestion.label == label)
    }
}
