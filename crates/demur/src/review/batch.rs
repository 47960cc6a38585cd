//! Deciding and formatting one batch of rows, which any thread can do.

use demur_core::{Silent, quote};
use demur_data::{Rows, Texts};
use demur_decide::{Answer, Outlook};
use ndarray::{Array1, ArrayView2};

use super::decisions::Answers;
use super::monitor::Signs;
use super::sheet::SheetBatch;
use crate::Error;
use crate::matching::IdColumn;
use crate::policy::Policy;
use crate::policy::row_decider::RowDecider;

/// The part of a `DecisionWriter`'s work that can run on many threads at once.
#[derive(Clone)]
pub(crate) struct BatchDecider<'a> {
    /// `None` where the decisions come ready.
    pub(super) rule: Option<(&'a Policy, RowDecider)>,
    pub(super) ids: Vec<IdColumn>,
    /// `None` if no table of decisions is written.
    pub(super) blank: Option<Rows>,
    pub(super) abstain_as: String,
    pub(super) keeps_queue: bool,
    pub(super) keeps_sheet: bool,
    pub(super) keeps_answers: bool,
}

/// A batch that is decided and formatted.
pub(crate) struct DecidedBatch {
    pub(super) table: Option<Rows>,
    pub(super) ids: Vec<Texts>,
    pub(super) queue: Vec<Queued>,
    pub(super) sheet: Option<SheetBatch>,
    pub(super) kept: Option<Answers>,
    pub(super) outlooks: Array1<Outlook>,
    pub(super) signs: Signs,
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

impl BatchDecider<'_> {
    /// Decides and formats a batch: the cells of each identifier column, and the probabilities, rows × labels.
    pub(crate) fn decide(
        &self,
        ids: Vec<Texts>,
        probabilities: ArrayView2<'_, f64>,
    ) -> Result<DecidedBatch, Error> {
        let (policy, decider) =
            self.rule.as_ref().expect("only a writer with a policy is given probabilities");
        let answers = decider.decide(probabilities, |answer| answer, &Silent)?.into();
        // Calibrating again is as expensive as deciding under Hamming loss, so it is done only where it is read.
        let shown = if self.keeps_queue || self.keeps_sheet {
            decider.calibrated(probabilities)?
        } else {
            probabilities.into()
        };
        let signs = Signs::of(policy, decider, probabilities)?;
        Ok(DecidedBatch { signs, ..self.record(ids, shown.view(), answers)? })
    }

    /// Formats decisions that are made already.
    pub(crate) fn record(
        &self,
        ids: Vec<Texts>,
        probabilities: ArrayView2<'_, f64>,
        decided: Answers,
    ) -> Result<DecidedBatch, Error> {
        let kept = self.keeps_answers.then(|| decided.clone());
        let Answers { answers, forced, outlooks } = decided;
        let mut table = self.blank.clone();
        let mut queue = Vec::new();
        for (row, (answers, outlook)) in answers.rows().into_iter().zip(&outlooks).enumerate() {
            if let Some(table) = &mut table {
                self.write_ids(table, &ids, row)?;
                answers.iter().for_each(|&answer| self.write_answer(table, answer));
                table.integer(outlook.abstained as i64);
                table.float(tidy(outlook.expected_loss));
            }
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
        let sheet =
            self.keeps_sheet.then(|| SheetBatch { answers, forced, probabilities: probabilities.to_owned() });
        Ok(DecidedBatch { table, ids, queue, sheet, kept, outlooks, signs: Signs::default() })
    }

    pub(crate) fn write_ids(&self, table: &mut Rows, ids: &[Texts], row: usize) -> Result<(), Error> {
        for (column, cells) in self.ids.iter().zip(ids) {
            match &cells[row] {
                "" => table.null(),
                cell if column.integer => table.integer(cell.parse().map_err(|_| {
                    let (name, cell) = (quote(&column.name), quote(cell));
                    Error::usage(format!(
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
