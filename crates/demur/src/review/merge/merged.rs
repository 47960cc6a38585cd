//! Decisions with the reviewers' answers in them.

use std::collections::HashMap;

use demur_core::{LabelMatrix, LabelRow};
use demur_data::{Identifiers, Texts};
use serde::Serialize;

use crate::matching::own_columns::{POLICY, REASON};
use crate::matching::provenance::{DEMUR, EVERY_LABEL, REVIEWED_LABELS, REVIEWER, Reason};

/// Who decided a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DecidedBy {
    /// demur, and no reviewer has answered it.
    Demur,
    /// A reviewer.
    Reviewer,
    /// It was left for review, and is not answered.
    Nobody,
}

/// Decisions with the reviewers' answers in them.
#[derive(Clone, Debug, Serialize)]
pub struct Merged {
    /// The labels' names.
    pub labels: Vec<String>,
    /// The rows' identifiers.
    pub ids: Identifiers,
    /// Rows × labels, with `None` for what is still open. It is sparse if the decisions are lists.
    pub answers: LabelMatrix<'static, Option<bool>>,
    /// Who decided each of them.
    pub decided_by: LabelMatrix<'static, DecidedBy>,
    /// For each row, whether a sheet had it for the audit of all labels.
    pub audited: Vec<bool>,
    /// What the answers changed.
    pub counts: MergeCounts,
    /// What the user should be told.
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(super) reasons: Vec<Reason>,
    #[serde(skip)]
    pub(super) policy_tags: HashMap<usize, String>,
}

/// Numbers of labels, by what the answers did to them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct MergeCounts {
    /// Left for review, and now answered.
    pub answered: u64,
    /// Left for review, and still open.
    pub open: u64,
    /// Decided by demur, and answered alike.
    pub confirmed: u64,
    /// Decided by demur, and answered otherwise.
    pub corrected: u64,
}

impl Merged {
    /// The last columns of the merged table: why each row was looked at, and for those on a sheet with an audit, under
    /// which policy. Before those, lists say which labels a reviewer decided.
    pub fn review_columns(&self) -> Identifiers {
        let mut columns: Vec<(&str, Texts)> = Vec::new();
        if self.answers.is_sparse() {
            columns.push((
                REVIEWED_LABELS,
                self.decided_by.rows().map(|row| self.reviewed_labels(row)).collect(),
            ));
        }
        columns.push((REASON, self.reasons.iter().map(|reason| reason.text()).collect()));
        if !self.policy_tags.is_empty() {
            let tag = |row| self.policy_tags.get(&row).map_or("", String::as_str);
            columns.push((POLICY, (0..self.reasons.len()).map(tag).collect()));
        }
        let (names, columns) = columns.into_iter().map(|(name, cells)| (name.into(), cells)).unzip();
        Identifiers { names, columns }
    }

    fn reviewed_labels(&self, decided_by: LabelRow<'_, DecidedBy>) -> String {
        if decided_by.unlisted() == Some(DecidedBy::Reviewer) {
            return EVERY_LABEL.into();
        }
        let names = decided_by.find(|by| by == DecidedBy::Reviewer).map(|label| self.labels[label].as_str());
        serde_json::Value::from_iter(names).to_string()
    }
}

impl DecidedBy {
    pub(super) fn text(self) -> &'static str {
        match self {
            Self::Demur => DEMUR,
            Self::Reviewer => REVIEWER,
            Self::Nobody => "",
        }
    }
}
