//! From batches of probabilities to the table of decisions, the review queue, the review sheet and a summary.

use std::sync::Arc;

use demur_core::{Argument, LabelMatrix, message};
use demur_data::files::commit_together;
use demur_data::{ColumnType, Identifiers, TableWriter, Texts};
use demur_decide::{Answer, MatrixPredictions};
use ndarray::Array1;

use super::batch::{BatchDecider, DecidedBatch, tidy};
use super::decisions::{Decisions, Summary};
use super::monitor::Monitor;
use super::outputs::Outputs;
use super::sheet::SheetWriter;
use crate::Error;
use crate::context::Context;
use crate::matching::IdColumn;
use crate::matching::own_columns::{LIST_COLUMNS, QUEUE_COLUMNS, RESULT_COLUMNS, refuse_clash};
use crate::policy::Policy;

/// Writes decided batches as they come. The files appear on [`finish`](Self::finish), or not at all.
///
/// Threads decide batches with its [`decider`](Self::decider), and the results are appended in order.
pub(crate) struct DecisionWriter<'a> {
    decider: BatchDecider<'a>,
    decisions: Option<TableWriter>,
    queue: Option<TableWriter>,
    sheet: Option<SheetWriter>,
    monitor: Option<Monitor<'a>>,
    summary: Summary,
}

impl<'a> DecisionWriter<'a> {
    /// Starts the outputs for these labels, of which the policy does not know the last few, and these identifiers.
    /// Without a policy the decisions come ready, and go through [`BatchDecider::record`].
    pub(crate) fn create(
        policy: Option<&'a Policy>,
        labels: &[String],
        unknown_labels: usize,
        ids: &[IdColumn],
        outputs: &Outputs,
        context: &Context<'_>,
    ) -> Result<Self, Error> {
        let is_ranked = policy.is_some_and(|policy| policy.loss.is_rank());
        if is_ranked && outputs.review_sheet.is_some() {
            return Err(Error::usage("a review sheet asks yes or no, so it needs a loss other than rank"));
        } else if is_ranked && outputs.lists {
            let fault = " has no place for positions, so it needs a loss other than rank";
            return Err(Error::usage(message![Argument::Lists, fault]));
        }
        let (known, unknown) = labels.split_at(labels.len() - unknown_labels);
        let rule =
            policy.map(|policy| Ok::<_, Error>((policy, policy.row_decider(known, context)?))).transpose()?;
        outputs.check()?;
        let identifiers: Vec<String> = ids.iter().map(|id| id.name.clone()).collect();
        let answer_columns = if outputs.lists {
            refuse_clash("an identifier", &identifiers, &LIST_COLUMNS.map(|(name, _)| name))?;
            LIST_COLUMNS.to_vec()
        } else {
            refuse_clash("a label", labels, &RESULT_COLUMNS.map(|(name, _)| name))?;
            labels.iter().map(|label| (label.as_str(), ColumnType::Integer)).collect()
        };
        refuse_clash("an identifier", &identifiers, &RESULT_COLUMNS.map(|(name, _)| name))?;

        let id_type = |id: &IdColumn| if id.integer { ColumnType::Integer } else { ColumnType::Text };
        let id_columns = || ids.iter().map(|id| (id.name.as_str(), id_type(id)));
        let (dialect, mut queue) = (outputs.dialect, None);
        if let Some(path) = &outputs.review_queue {
            refuse_clash("an identifier", &identifiers, &QUEUE_COLUMNS.map(|(name, _)| name))?;
            let number = ids.is_empty().then_some(("row", ColumnType::Integer));
            queue =
                Some(TableWriter::create_in(path, id_columns().chain(number).chain(QUEUE_COLUMNS), dialect)?);
        }
        let create = |sheet| {
            SheetWriter::create(sheet, policy, labels, &identifiers, dialect, &outputs.reading, context)
        };
        let sheet = outputs.review_sheet.as_ref().map(create).transpose()?;
        let columns = id_columns().chain(answer_columns).chain(RESULT_COLUMNS);
        let decisions =
            outputs.table().map(|path| TableWriter::create_in(path, columns, dialect)).transpose()?;
        let kept = outputs.keep_decisions.then(|| {
            let none = LabelMatrix::dense(labels.len());
            let answers =
                MatrixPredictions { answers: none.clone(), forced: none, outlooks: Array1::default(0) };
            let ids = Identifiers { names: identifiers.clone(), columns: vec![Texts::default(); ids.len()] };
            Box::new(Decisions::new(labels.to_vec(), ids, answers))
        });

        Ok(Self {
            decider: BatchDecider {
                rule,
                ids: ids.to_vec(),
                blank: decisions.as_ref().map(TableWriter::rows),
                labels: Arc::new(labels.iter().collect()),
                writes_lists: outputs.lists,
                abstain_as: outputs.abstain_as.clone(),
                is_reviewed: queue.is_some() || sheet.is_some(),
            },
            decisions,
            queue,
            sheet,
            monitor: policy.map(|policy| Monitor::new(policy, unknown, &identifiers)),
            summary: Summary { labels: labels.len(), identifiers, decisions: kept, ..Summary::default() },
        })
    }

    pub(crate) fn decider(&self) -> BatchDecider<'a> {
        self.decider.clone()
    }

    pub(crate) fn append(&mut self, batch: DecidedBatch) -> Result<(), Error> {
        let DecidedBatch { table, ids, decided, shown, signs } = batch;
        if let (Some(decisions), Some(table)) = (&mut self.decisions, table) {
            decisions.write(table)?;
        }
        if let Some(decisions) = &mut self.summary.decisions {
            decisions.append(&ids, &decided);
        }
        let MatrixPredictions { answers, forced, outlooks } = &decided;
        if let (Some(queue), Some(probabilities)) = (&mut self.queue, &shown) {
            let mut table = queue.rows();
            for (row, outlook) in outlooks.iter().enumerate() {
                for label in answers.row(row).find(|answer| answer == Answer::Abstain) {
                    self.decider.write_ids(&mut table, &ids, row)?;
                    if ids.is_empty() {
                        table.integer((self.summary.rows + row as u64 + 1) as i64);
                    }
                    table.text(&self.decider.labels[label]);
                    table.float(probabilities[[row, label]]);
                    self.decider.write_answer(&mut table, forced[[row, label]]);
                    table.float(tidy(outlook.avoided_loss));
                }
            }
            queue.write(table)?;
        }
        if let (Some(sheet), Some(probabilities)) = (&mut self.sheet, shown) {
            sheet.append(&decided, &probabilities, &ids)?;
        }
        if let Some(monitor) = &mut self.monitor {
            monitor.add(signs, &ids);
        }
        self.summary.count(outlooks);
        Ok(())
    }

    /// Puts the files in their places.
    pub(crate) fn finish(mut self, context: &Context<'_>) -> Result<Summary, Error> {
        context.check_cancelled()?;
        let tables = self.decisions.into_iter().chain(self.queue);
        let mut files = tables.map(TableWriter::complete).collect::<Result<Vec<_>, _>>()?;
        if let Some(sheet) = self.sheet {
            let (file, counts) = sheet.complete(context)?;
            files.push(file);
            self.summary.sheet = Some(counts);
        }
        context.warn_all(commit_together(files)?);
        if let Some(monitor) = self.monitor {
            monitor.finish(&mut self.summary, context);
        }
        self.summary.warnings = context.warnings();
        Ok(self.summary)
    }
}
