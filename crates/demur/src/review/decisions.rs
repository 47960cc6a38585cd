//! Partial predictions in memory, and how much of them is left for review.

use demur_core::Decision;
use demur_data::{Identifiers, Texts};
use demur_decide::{Answer, Outlook, Predictions};
use ndarray::{Array1, Array2, ArrayView2, Axis};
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
pub struct Decisions<A = Answer> {
    /// The labels' names.
    pub labels: Vec<String>,
    /// The rows' identifiers.
    pub ids: Identifiers,
    /// 1, 0 or an abstention, rows × labels. Under rank loss they are positions.
    pub answers: Array2<A>,
    /// What would be said if something had to be.
    pub forced: Array2<A>,
    /// Each row's number of abstentions, expected loss and priority for review.
    pub outlooks: Array1<Outlook>,
    /// How much is left for review.
    pub summary: Summary,
}

impl<A: Copy> Decisions<A> {
    pub(crate) fn new(
        labels: Vec<String>,
        ids: Identifiers,
        Answers { answers, forced, outlooks }: Answers<A>,
    ) -> Self {
        let mut summary =
            Summary { labels: labels.len(), identifiers: ids.names.clone(), ..Summary::default() };
        summary.count(&outlooks);
        Self { labels, ids, answers, forced, outlooks, summary }
    }

    /// The same decisions, with each answer as `code` gives it.
    pub fn map<B>(self, code: impl Fn(A) -> B) -> Decisions<B> {
        let Self { labels, ids, answers, forced, outlooks, summary } = self;
        Decisions { labels, ids, answers: answers.mapv(&code), forced: forced.mapv(&code), outlooks, summary }
    }

    /// Adds further rows, with their cells of each identifier column.
    pub(super) fn append(&mut self, ids: &[Texts], more: &Answers<A>) {
        const SAME_LABELS: &str = "every batch has the same labels";
        self.answers.append(Axis(0), more.answers.view()).expect(SAME_LABELS);
        self.forced.append(Axis(0), more.forced.view()).expect(SAME_LABELS);
        self.outlooks.append(Axis(0), more.outlooks.view()).expect(SAME_LABELS);
        self.summary.count(&more.outlooks);
        for (all, cells) in self.ids.columns.iter_mut().zip(ids) {
            all.extend(cells.iter());
        }
    }
}

/// What is said of some rows, whatever decided them.
#[derive(Clone)]
pub(crate) struct Answers<A = Answer> {
    pub(crate) answers: Array2<A>,
    pub(crate) forced: Array2<A>,
    pub(crate) outlooks: Array1<Outlook>,
}

impl Answers {
    /// Decisions that were made elsewhere, as by a credal model. All matrices are rows × labels.
    ///
    /// The priority for review is the sum of min(p, 1 − p) over the row's abstentions.
    pub(crate) fn recorded(
        decisions: ArrayView2<'_, Decision>,
        forced: ArrayView2<'_, bool>,
        probabilities: ArrayView2<'_, f64>,
    ) -> Self {
        let mut outlooks = Array1::from_elem(decisions.nrows(), Outlook::default());
        for (row, outlook) in outlooks.iter_mut().enumerate() {
            // Nothing says what abstaining costs, so there is no expected loss.
            outlook.expected_loss = f64::NAN;
            for (decision, p) in decisions.row(row).into_iter().zip(probabilities.row(row)) {
                if !decision.is_decided() {
                    outlook.abstained += 1;
                    outlook.avoided_loss += p.min(1.0 - p);
                }
            }
        }
        Self { answers: decisions.mapv(Answer::from), forced: forced.mapv(Answer::Label), outlooks }
    }
}

impl<A> From<Predictions<A>> for Answers<A> {
    fn from(Predictions { answers, forced, outlooks, .. }: Predictions<A>) -> Self {
        Self { answers, forced, outlooks }
    }
}
