//! Deciding and formatting one batch of rows, which any thread can do.

use std::sync::Arc;

use demur_core::{LabelMatrix, LabelSets, Observer, Silent, quote};
use demur_data::{Rows, Texts};
use demur_decide::{Answer, MatrixPredictions};

use super::monitor::Signs;
use crate::Error;
use crate::matching::{IdColumn, answer_lists};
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
    pub(super) labels: Arc<Texts>,
    pub(super) writes_lists: bool,
    pub(super) abstain_as: String,
    /// Whether a review queue or a sheet is written, which show probabilities.
    pub(super) is_reviewed: bool,
}

/// A batch that is decided and formatted.
pub(crate) struct DecidedBatch {
    pub(super) table: Option<Rows>,
    pub(super) ids: Vec<Texts>,
    pub(super) decided: MatrixPredictions,
    /// The probabilities, if a reviewer is to see them.
    pub(super) shown: Option<LabelMatrix<'static, f64>>,
    pub(super) signs: Signs,
}

impl BatchDecider<'_> {
    /// Decides and formats a batch: the cells of each identifier column, and the probabilities, rows × labels.
    pub(crate) fn decide(
        &self,
        ids: Vec<Texts>,
        probabilities: &LabelMatrix<'_, f64>,
    ) -> Result<DecidedBatch, Error> {
        let (policy, decider) =
            self.rule.as_ref().expect("only a writer with a policy is given probabilities");
        let answers = decider.decide(probabilities, |answer| answer, &Silent)?;
        // Calibrating again is as expensive as deciding under Hamming loss, so it is done only where it is read.
        let shown = if self.is_reviewed { decider.calibrated(probabilities)? } else { probabilities.view() };
        let signs = Signs::of(policy, decider, probabilities)?;
        Ok(DecidedBatch { signs, ..self.record(ids, &shown, answers)? })
    }

    /// The same from a joint model's sets, whose marginals are what a reviewer sees.
    pub(crate) fn decide_sets(
        &self,
        ids: Vec<Texts>,
        marginals: &LabelMatrix<'_, f64>,
        sets: &LabelSets,
        observer: &dyn Observer,
    ) -> Result<DecidedBatch, Error> {
        let (_, decider) = self.rule.as_ref().expect("only a writer with a policy is given sets");
        self.record(ids, marginals, decider.decide_sets(sets, observer)?)
    }

    /// Whether nothing is made of a sparse row that has a value for each label.
    pub(super) fn stays_sparse(&self) -> bool {
        (self.writes_lists || self.blank.is_none())
            && self.rule.iter().all(|(_, decider)| decider.keeps_zeros())
    }

    /// Formats decisions that are made already.
    pub(crate) fn record(
        &self,
        ids: Vec<Texts>,
        probabilities: &LabelMatrix<'_, f64>,
        decided: MatrixPredictions,
    ) -> Result<DecidedBatch, Error> {
        self.refuse_long_lists(&decided.answers)?;
        let mut table = self.blank.clone();
        let is_ranked = self.rule.as_ref().is_some_and(|(policy, _)| policy.loss.is_rank());
        for (row, (answers, outlook)) in decided.answers.rows().zip(&decided.outlooks).enumerate() {
            let Some(table) = &mut table else { break };
            self.write_ids(table, &ids, row)?;
            if self.writes_lists {
                answer_lists::write(table, answers, [Answer::Label(true), Answer::Abstain], &self.labels);
            } else if answers.unlisted().is_none() && !is_ranked {
                let label = |&answer| if let Answer::Label(applies) = answer { Some(applies) } else { None };
                table.labels(answers.values().iter().map(label), &self.abstain_as);
            } else {
                (0..answers.labels()).for_each(|label| self.write_answer(table, answers.get(label)));
            }
            table.integer(outlook.abstained as i64);
            table.float(tidy(outlook.expected_loss));
        }
        let shown = self.is_reviewed.then(|| probabilities.view().into_owned());
        Ok(DecidedBatch { table, ids, decided, shown, signs: Signs::default() })
    }

    /// A row that is left whole, or applied whole, names all its labels wherever answers are listed.
    fn refuse_long_lists(&self, answers: &LabelMatrix<'_, Answer>) -> Result<(), Error> {
        /// The most unlisted labels that one batch may name.
        const MAX_NAMES: usize = 20_000_000;
        let whole =
            answers.rows().filter(|row| row.unlisted().is_some_and(|it| it != Answer::Label(false))).count();
        if whole * answers.ncols() <= MAX_NAMES || !(self.writes_lists || self.is_reviewed) {
            return Ok(());
        }
        Err(Error::usage(format!(
            "in {whole} of {} rows this policy applies all {} labels, or leaves them all for review, which is too much \
             to list; raise the cost, cap the abstentions, or choose the loss hamming",
            answers.nrows(),
            answers.ncols()
        )))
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
pub(super) fn tidy(loss: f64) -> f64 {
    if loss.abs() < 1e3 { (loss * 1e12).round_ties_even() / 1e12 + 0.0 } else { loss }
}
