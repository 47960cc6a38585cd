//! Deciding and formatting one batch of rows, which any thread can do.

use demur_core::{Decision, quote};
use demur_data::{Rows, Texts};
use demur_decide::{Answer, Outlook};
use ndarray::{Array1, ArrayView2};

use crate::review::Error;
use crate::review::decisions::Answers;
use crate::review::row_decider::RowDecider;
use crate::review::sheet::SheetBatch;
use crate::review::zero_division::expected_empty_rows;

/// A column that passes through to the outputs. From a name alone it is text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IdColumn {
    /// Its name.
    pub name: String,
    /// Whether Parquet is to store it as whole numbers.
    pub integer: bool,
}

impl<S: Into<String>> From<S> for IdColumn {
    fn from(name: S) -> Self {
        Self { name: name.into(), integer: false }
    }
}

/// The part of a [`DecisionWriter`](crate::review::DecisionWriter)'s work that can run on many threads at once.
#[derive(Clone, Debug)]
pub struct BatchDecider {
    /// `None` where the decisions come ready.
    pub(crate) decider: Option<RowDecider>,
    pub(crate) labels: usize,
    pub(crate) ids: Vec<IdColumn>,
    pub(crate) blank: Rows,
    pub(crate) abstain_as: String,
    pub(crate) keeps_queue: bool,
    pub(crate) keeps_sheet: bool,
    pub(crate) counts_empty_rows: bool,
}

/// A batch that is decided and formatted, for [`DecisionWriter::append`](crate::review::DecisionWriter::append).
#[derive(Debug)]
pub struct DecidedBatch {
    pub(crate) table: Rows,
    pub(crate) ids: Vec<Texts>,
    pub(crate) queue: Vec<Queued>,
    pub(crate) sheet: Option<SheetBatch>,
    pub(crate) outlooks: Array1<Outlook>,
    /// The expected number of rows without a relevant label, if it is asked for.
    pub(crate) empty_rows: f64,
}

/// A line of the review queue.
#[derive(Debug)]
pub(crate) struct Queued {
    pub(crate) row: usize,
    pub(crate) label: usize,
    pub(crate) probability: f64,
    pub(crate) answer: Answer,
    pub(crate) priority: f64,
}

impl BatchDecider {
    /// Decides and formats a batch: the cells of each identifier column, and the probabilities, rows × labels.
    pub fn decide(&self, ids: Vec<Texts>, probabilities: ArrayView2<'_, f64>) -> Result<DecidedBatch, Error> {
        let Some(decider) = &self.decider else {
            return Err(Error::Options("a writer without a policy only records ready decisions".into()));
        };
        let answers = decider.decide_rows(probabilities)?.into();
        // Calibrating again is as expensive as deciding under Hamming loss, so it is done only where it is read.
        if self.keeps_queue || self.keeps_sheet || self.counts_empty_rows {
            return self.format(ids, decider.calibrated(probabilities)?.view(), answers);
        }
        self.format(ids, probabilities, answers)
    }

    /// Formats decisions that were made elsewhere, as by a credal model. All matrices are rows × labels.
    ///
    /// The expected loss is left empty. In the review queue, the answers are the `forced` ones, and the
    /// priority is the sum of min(p, 1 − p) over the row's abstentions.
    pub fn record(
        &self,
        ids: Vec<Texts>,
        decisions: ArrayView2<'_, Decision>,
        forced: ArrayView2<'_, bool>,
        probabilities: ArrayView2<'_, f64>,
    ) -> Result<DecidedBatch, Error> {
        self.format(ids, probabilities, Answers::recorded(self.labels, decisions, forced, probabilities)?)
    }

    fn format(
        &self,
        ids: Vec<Texts>,
        probabilities: ArrayView2<'_, f64>,
        Answers { answers, forced, outlooks }: Answers,
    ) -> Result<DecidedBatch, Error> {
        let rows = probabilities.nrows();
        if ids.len() != self.ids.len() || ids.iter().any(|column| column.len() != rows) {
            return Err(Error::Options("each identifier column needs one cell for each row".into()));
        }
        let mut table = self.blank.clone();
        let mut queue = Vec::new();
        for (row, (answers, outlook)) in answers.rows().into_iter().zip(&outlooks).enumerate() {
            self.write_ids(&mut table, &ids, row)?;
            answers.iter().for_each(|&answer| self.write_answer(&mut table, answer));
            table.integer(outlook.abstained as i64);
            table.float(tidy(outlook.expected_loss));
            if self.keeps_queue {
                let left = (0..answers.len()).filter(|&label| answers[label] == Answer::Abstain);
                queue.extend(left.map(|label| Queued {
                    row,
                    label,
                    probability: probabilities[[row, label]],
                    answer: forced[[row, label]],
                    priority: tidy(outlook.avoided_loss),
                }));
            }
        }
        let empty_rows = if self.counts_empty_rows { expected_empty_rows(probabilities) } else { 0.0 };
        let sheet =
            self.keeps_sheet.then(|| SheetBatch { answers, forced, probabilities: probabilities.to_owned() });
        Ok(DecidedBatch { table, ids, queue, sheet, outlooks, empty_rows })
    }

    pub(crate) fn write_ids(&self, table: &mut Rows, ids: &[Texts], row: usize) -> Result<(), Error> {
        for (column, cells) in self.ids.iter().zip(ids) {
            match &cells[row] {
                "" => table.null(),
                cell if column.integer => table.integer(cell.parse().map_err(|_| {
                    let (name, cell) = (quote(&column.name), quote(cell));
                    Error::Options(format!(
                        "the identifier {name} starts with whole numbers, but has {cell} later"
                    ))
                })?),
                cell => table.text(cell),
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn write_answer(&self, table: &mut Rows, answer: Answer) {
        match answer {
            Answer::Label(relevant) => table.integer(relevant.into()),
            Answer::Position(position) => table.integer(position.into()),
            Answer::Abstain => table.null_as(&self.abstain_as),
        }
    }
}

/// Losses are exact to 1e-12, and further digits would only turn 0.3 into 0.30000000000000004.
fn tidy(loss: f64) -> f64 {
    if loss.abs() < 1e3 { (loss * 1e12).round_ties_even() / 1e12 + 0.0 } else { loss }
}
