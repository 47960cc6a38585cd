//! Partial predictions in memory, and how much of them is left for review.

use demur_core::LabelMatrix;
use demur_data::{Identifiers, Texts};
use demur_decide::{Answer, MatrixPredictions, Outlook};
use ndarray::{Array1, Axis};
use serde::Serialize;

use super::sheet::SheetCounts;

/// How much was left for review.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    /// The number of rows.
    pub rows: u64,
    /// The number of labels in a row.
    pub labels: usize,
    /// The number of abstentions.
    pub abstained: u64,
    /// The number of rows with any.
    pub rows_with_abstention: u64,
    /// The number of listed scores whose label the policy does not know. They are among the abstentions.
    pub unknown_scores: u64,
    /// The names of the columns that passed through.
    pub identifiers: Vec<String>,
    /// What is on the review sheet, if one was written.
    pub sheet: Option<SheetCounts>,
    /// The decisions themselves, if the outputs ask to [keep](crate::Outputs::keep_decisions) them.
    #[serde(skip)]
    pub decisions: Option<Box<Decisions>>,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

impl Summary {
    pub(crate) fn count(&mut self, outlooks: &Array1<Outlook>) {
        for outlook in outlooks {
            self.rows += 1;
            self.abstained += outlook.abstained as u64;
            self.rows_with_abstention += u64::from(outlook.abstained > 0);
        }
    }
}

/// A partial prediction for each row.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Decisions<A: Clone + 'static = Answer> {
    /// The labels' names.
    pub labels: Vec<String>,
    /// The rows' identifiers.
    pub ids: Identifiers,
    /// 1, 0 or an abstention, rows × labels. Under rank loss they are positions. It is sparse if the
    /// probabilities are.
    pub answers: LabelMatrix<'static, A>,
    /// What would be said if something had to be.
    pub forced: LabelMatrix<'static, A>,
    /// Each row's number of abstentions, expected loss and priority for review.
    pub outlooks: Array1<Outlook>,
    /// How much is left for review.
    pub summary: Summary,
}

impl<A: Copy> Decisions<A> {
    pub(crate) fn new(
        labels: Vec<String>,
        ids: Identifiers,
        MatrixPredictions { answers, forced, outlooks }: MatrixPredictions<A>,
    ) -> Self {
        let mut summary =
            Summary { labels: labels.len(), identifiers: ids.names.clone(), ..Summary::default() };
        summary.count(&outlooks);
        Self { labels, ids, answers, forced, outlooks, summary }
    }

    /// The same decisions, with each answer as `code` gives it.
    pub fn map<B: Clone>(self, code: impl Fn(A) -> B) -> Decisions<B> {
        let Self { labels, ids, answers, forced, outlooks, summary } = self;
        Decisions { labels, ids, answers: answers.map(&code), forced: forced.map(&code), outlooks, summary }
    }

    /// Adds further rows, with their cells of each identifier column.
    pub(super) fn append(&mut self, ids: &[Texts], more: &MatrixPredictions<A>) {
        if self.outlooks.is_empty() {
            self.answers = more.answers.empty_like(self.labels.len());
            self.forced = self.answers.clone();
        }
        self.answers.append(&more.answers);
        self.forced.append(&more.forced);
        self.outlooks.append(Axis(0), more.outlooks.view()).expect("both have one axis");
        self.summary.count(&more.outlooks);
        for (all, cells) in self.ids.columns.iter_mut().zip(ids) {
            all.append(cells);
        }
    }
}
