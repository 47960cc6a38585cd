//! The columns that say who decided each label of a merged table, and why its row was looked at.

use std::collections::HashSet;

use demur_core::LabelMatrix;
use demur_data::{NameIndex, Texts};

use super::own_columns::{POLICY, REASON, SCORE_ORIGIN};

/// What follows a label's name in the column that has [`DEMUR`], [`REVIEWER`] or nothing.
pub(crate) const DECIDED_BY: &str = "_decided_by";
pub(crate) const DEMUR: &str = "demur";
pub(crate) const REVIEWER: &str = "reviewer";

/// The column that a merged table of lists has in their place, with the names as JSON, or else [`EVERY_LABEL`].
pub(crate) const REVIEWED_LABELS: &str = "reviewed_labels";
pub(crate) const EVERY_LABEL: &str = "every label";

/// Why a row is on a review sheet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reason {
    /// demur abstained on some of its labels. A drawn row that would otherwise have had to wait does not have this.
    pub(crate) is_unsure: bool,
    /// It was drawn at random, and all its labels are to be answered.
    pub(crate) is_audit: bool,
    /// It was drawn at random from the rows with an applied label, and those labels are to be answered.
    pub(crate) is_applied: bool,
}

/// Those of no draw and of the two audits, each without and with an abstention.
const REASONS: [&str; 6] = ["", "unsure", "applied", "unsure+applied", "audit", "unsure+audit"];

impl Reason {
    pub(crate) fn is_drawn(self) -> bool {
        self.is_audit || self.is_applied
    }

    /// The audit of all labels includes that of the applied ones.
    pub(crate) fn text(self) -> &'static str {
        let draw = if self.is_audit { 2 } else { usize::from(self.is_applied) };
        REASONS[2 * draw + usize::from(self.is_unsure)]
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let at = REASONS.iter().position(|reason| reason.eq_ignore_ascii_case(text.trim()))?;
        Some(Self { is_unsure: at % 2 == 1, is_applied: at / 2 == 1, is_audit: at / 2 == 2 })
    }
}

/// Whether a column of this name is one of these, and so neither a label nor part of a key.
pub(crate) fn is_provenance(name: &str) -> bool {
    [REASON, POLICY, REVIEWED_LABELS, SCORE_ORIGIN].contains(&name) || name.ends_with(DECIDED_BY)
}

/// Of a table's columns, those that a merged table has as its labels.
pub(crate) fn merged_labels(names: &[String]) -> Vec<usize> {
    let labels: HashSet<&str> = names.iter().filter_map(|name| name.strip_suffix(DECIDED_BY)).collect();
    (0..names.len()).filter(|&column| labels.contains(names[column].as_str())).collect()
}

/// The labels that each cell of a merged table's [`REVIEWED_LABELS`] names.
pub(super) fn listed_as_reviewed(cells: &Texts, labels: &[String]) -> LabelMatrix<'static, bool> {
    let (index, mut reviewed) = (NameIndex::new(labels), LabelMatrix::sparse(labels.len()));
    for cell in cells.iter() {
        let mut named = Vec::from_iter(reviewed_names(cell).iter().filter_map(|name| index.find(name)));
        named.sort_unstable();
        named.dedup();
        reviewed.push_row(named.into_iter().map(|label| (label, true)), cell == EVERY_LABEL);
    }
    reviewed
}

/// What is no list names nothing, and so makes no truth of demur's own answers.
pub(super) fn reviewed_names(cell: &str) -> Vec<String> {
    if cell.starts_with('[') { serde_json::from_str(cell).unwrap_or_default() } else { Vec::new() }
}
