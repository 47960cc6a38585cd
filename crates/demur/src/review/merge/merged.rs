//! Decisions with the reviewers' answers in them.

use demur_data::{Identifiers, Texts};
use ndarray::Array2;
use serde::Serialize;

use crate::matching::own_columns::{POLICY, REASON};
use crate::matching::provenance::{DECIDED_BY, DEMUR, REVIEWER, Reason};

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
    /// Rows × labels, with `None` for what is still open.
    pub answers: Array2<Option<bool>>,
    /// Who decided each of them.
    pub decided_by: Array2<DecidedBy>,
    /// For each row, whether a sheet had it for the audit of all labels.
    pub audited: Vec<bool>,
    /// What the answers changed.
    pub counts: MergeCounts,
    /// What the user should be told.
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(super) reasons: Vec<Reason>,
    #[serde(skip)]
    pub(super) policy_tag: Option<String>,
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
    /// The columns that say who decided each label, and why each row was looked at. As identifiers beside the
    /// answers, they make a truth of which [`check`](crate::check) and [`tune`](crate::tune) use only the audit.
    pub fn provenance(&self) -> Identifiers {
        let mut provenance = Identifiers::default();
        for (label, decided_by) in self.labels.iter().zip(self.decided_by.columns()) {
            provenance.names.push(format!("{label}{DECIDED_BY}"));
            provenance.columns.push(decided_by.iter().map(|decided_by| decided_by.text()).collect());
        }
        for (name, cells) in self.review_columns() {
            provenance.names.push(name.into());
            provenance.columns.push(cells);
        }
        provenance
    }

    /// Why each row was looked at, and for those of an audit, under which policy.
    pub(super) fn review_columns(&self) -> Vec<(&'static str, Texts)> {
        let mut columns = vec![(REASON, self.reasons.iter().map(|reason| reason.text()).collect())];
        if let Some(tag) = &self.policy_tag {
            let cells = self.reasons.iter().map(|reason| if reason.is_drawn() { tag.as_str() } else { "" });
            columns.push((POLICY, cells.collect()));
        }
        columns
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
