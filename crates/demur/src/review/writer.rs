//! From batches of probabilities to the table of decisions, the review queue, the review sheet and a summary.

use demur_core::{Observer, Silent, Warning};
use demur_data::{ColumnType, TableWriter, Texts};
use ndarray::ArrayView2;

use crate::review::outputs::{QUEUE_COLUMNS, RESULT_COLUMNS, refuse_clash};
use crate::review::sheet::SheetWriter;
use crate::review::{BatchDecider, DecidedBatch, Error, IdColumn, Outputs, Policy, Summary, zero_division};

/// Decides batches of probabilities and writes them as they come. The files appear on
/// [`finish`](Self::finish), or not at all.
///
/// Call [`write`](Self::write) for each batch. To work in parallel, let threads [`decide`](BatchDecider::decide)
/// with a [`decider`](Self::decider), and [`append`](Self::append) the results in order.
pub struct DecisionWriter {
    decider: BatchDecider,
    decisions: TableWriter,
    queue: Option<TableWriter>,
    sheet: Option<SheetWriter>,
    labels: Vec<String>,
    policy: Option<Policy>,
    summary: Summary,
    empty_rows: f64,
    warnings: Vec<Warning>,
}

impl DecisionWriter {
    /// Starts the outputs for these labels and identifier columns.
    pub fn create(
        policy: &Policy,
        labels: &[String],
        ids: &[IdColumn],
        outputs: &Outputs,
    ) -> Result<Self, Error> {
        if policy.loss.is_rank() && outputs.review_sheet.is_some() {
            return Err(Error::Options(
                "a review sheet asks yes or no, so it needs a loss other than rank".into(),
            ));
        }
        let mut warnings = Vec::new();
        let decider = policy.row_decider(labels, &mut warnings)?;
        let mut writer = Self::without_policy(labels, ids, outputs)?;
        writer.decider.decider = Some(decider);
        writer.decider.counts_empty_rows = policy.may_need_zero_division();
        writer.warnings = warnings;
        writer.policy = Some(policy.clone());
        Ok(writer)
    }

    /// The same for decisions that come ready, which go through [`BatchDecider::record`].
    pub fn without_policy(labels: &[String], ids: &[IdColumn], outputs: &Outputs) -> Result<Self, Error> {
        outputs.check()?;
        let identifiers: Vec<String> = ids.iter().map(|id| id.name.clone()).collect();
        refuse_clash("a label", labels, &RESULT_COLUMNS)?;
        refuse_clash("an identifier", &identifiers, &RESULT_COLUMNS)?;

        let id_type = |id: &IdColumn| if id.integer { ColumnType::Integer } else { ColumnType::Text };
        let id_columns = || ids.iter().map(|id| (id.name.as_str(), id_type(id)));
        let queue = outputs.review_queue.as_ref().map(|path| {
            refuse_clash("an identifier", &identifiers, &QUEUE_COLUMNS)?;
            let number = ids.is_empty().then_some(("row", ColumnType::Integer));
            Ok::<_, Error>(TableWriter::create_in(
                path,
                id_columns().chain(number).chain(QUEUE_COLUMNS),
                outputs.dialect,
            )?)
        });
        let queue = queue.transpose()?;
        let sheet = outputs
            .review_sheet
            .as_ref()
            .map(|sheet| SheetWriter::create(sheet, labels, &identifiers, outputs.dialect, &outputs.reading));
        let sheet = sheet.transpose()?;
        let label_columns = labels.iter().map(|label| (label.as_str(), ColumnType::Integer));
        let decisions = TableWriter::create_in(
            &outputs.decisions,
            id_columns().chain(label_columns).chain(RESULT_COLUMNS),
            outputs.dialect,
        )?;

        Ok(Self {
            decider: BatchDecider {
                decider: None,
                labels: labels.len(),
                ids: ids.to_vec(),
                blank: decisions.rows(),
                abstain_as: outputs.abstain_as.clone(),
                keeps_queue: queue.is_some(),
                keeps_sheet: sheet.is_some(),
                counts_empty_rows: false,
            },
            decisions,
            queue,
            sheet,
            labels: labels.to_vec(),
            policy: None,
            summary: Summary { labels: labels.len(), identifiers, ..Summary::default() },
            empty_rows: 0.0,
            warnings: Vec::new(),
        })
    }

    /// Decides and writes a batch: the cells of each identifier column, and the probabilities, rows × labels.
    pub fn write(&mut self, ids: Vec<Texts>, probabilities: ArrayView2<'_, f64>) -> Result<(), Error> {
        let batch = self.decider.decide(ids, probabilities)?;
        self.append(batch)
    }

    /// Adds warnings from before the deciding, such as those of reading.
    pub(crate) fn warn_first(&mut self, warnings: Vec<Warning>) {
        self.warnings.splice(..0, warnings);
    }

    /// What decides batches for this writer.
    pub fn decider(&self) -> BatchDecider {
        self.decider.clone()
    }

    /// Writes a batch that this writer's [`decider`](Self::decider) has decided.
    pub fn append(&mut self, batch: DecidedBatch) -> Result<(), Error> {
        self.decisions.write(batch.table)?;
        if let Some(queue) = &mut self.queue {
            let mut table = queue.rows();
            for queued in batch.queue {
                self.decider.write_ids(&mut table, &batch.ids, queued.row)?;
                if batch.ids.is_empty() {
                    table.integer((self.summary.rows + queued.row as u64 + 1) as i64);
                }
                table.text(&self.labels[queued.label]);
                table.float(queued.probability);
                self.decider.write_answer(&mut table, queued.answer);
                table.float(queued.priority);
            }
            queue.write(table)?;
        }
        if let (Some(sheet), Some(rows)) = (&mut self.sheet, &batch.sheet) {
            sheet.append(rows, &batch.ids, &batch.outlooks);
        }
        self.summary.count(&batch.outlooks);
        self.empty_rows += batch.empty_rows;
        Ok(())
    }

    /// Puts the files in their places.
    pub fn finish(self) -> Result<Summary, Error> {
        self.finish_observed(&Silent)
    }

    /// The same, and tells `observer` of the warnings.
    #[doc(hidden)]
    pub fn finish_observed(mut self, observer: &dyn Observer) -> Result<Summary, Error> {
        observer.check_cancelled()?;
        let mut files = vec![self.decisions.complete()?];
        files.extend(self.queue.map(TableWriter::complete).transpose()?);
        if let Some(sheet) = self.sheet {
            self.summary.sheet = Some(sheet.counts());
            files.push(sheet.complete(&mut self.warnings, observer)?);
        }
        demur_data::files::commit_together(files)?;
        if let Some(policy) = &self.policy {
            let share = self.empty_rows / self.summary.rows as f64;
            self.warnings.extend(zero_division::expected_warning(&policy.loss, share));
            self.warnings
                .extend(policy.tuned_for.as_ref().and_then(|tuned| tuned.shift_warning(&self.summary)));
        }
        observer.warn(&self.warnings);
        self.summary.warnings = Warning::texts(&self.warnings);
        Ok(self.summary)
    }
}
