//! The sheet that a reviewer fills in: a line for each row to open, the most pressing first.
//!
//! An audit adds rows at random, with all their labels to be answered. It draws from the rows that are opened
//! anyway too, since a policy's targets are about all rows. Precision needs less: the applied labels of random rows
//! that have one.

mod audit;
mod guide;
mod layout;
mod line;
mod options;
mod row_check;
mod selection;
mod shown;
mod workbook;

use std::path::Path;

use demur_core::{Argument, LabelMatrix, Random, WarningKind, message, quote};
use demur_data::files::{AtomicFile, FinishedFile, refuse_unless_own};
use demur_data::{DataOptions, Dialect, Identifiers, NameIndex, Texts};
use demur_decide::{Answer, MatrixPredictions};

use self::audit::Lottery;
use self::layout::Layout;
pub(super) use self::layout::list_of;
use self::line::{Line, Suggestion};
pub use self::options::ReviewSheet;
pub(super) use self::row_check::{RowChecks, policy_tag, tag_of};
use self::selection::{Selection, rank};
use crate::Error;
use crate::context::Context;
use crate::fingerprint::Fingerprint;
use crate::matching::Side;
use crate::matching::attached::Host;
use crate::matching::provenance::Reason;
use crate::matching::read::open_shared;
use crate::policy::Policy;

/// How long a review sheet is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct SheetCounts {
    /// The number of rows to open.
    pub rows: usize,
    /// The number of those that are for the audit of all labels.
    pub audited: usize,
    /// The number of the others that are for the audit of the applied labels.
    pub audited_applied: usize,
    /// The number of rows with labels to review that did not fit.
    pub waiting: usize,
}

/// Gathers a sheet's lines. It holds them in memory, since the last row may be the most pressing.
pub(crate) struct SheetWriter {
    options: ReviewSheet,
    dialect: Dialect,
    /// How the table with the columns to show is read.
    reading: DataOptions,
    labels: Vec<String>,
    id_names: Vec<String>,
    /// The position of the certificate's groups among the identifiers.
    group_column: Option<usize>,
    rows: usize,
    unsure_rows: usize,
    is_sparse: bool,
    checks: RowChecks,
    lottery: Lottery,
    selection: Selection,
}

impl SheetWriter {
    pub(crate) fn create(
        options: &ReviewSheet,
        policy: Option<&Policy>,
        labels: &[String],
        ids: &[String],
        dialect: Dialect,
        reading: &DataOptions,
        context: &Context<'_>,
    ) -> Result<Self, Error> {
        layout::check_names(labels, ids, &options.show)?;
        // Tried first, so that a wrong path or name does not cost the deciding.
        drop(AtomicFile::create(&options.path)?);
        refuse_unless_own(&options.path)?;
        if let Some(source) = options.show_from.as_ref().filter(|source| shown::can_reopen(source)) {
            open_shared(source.clone(), reading, context)?.find_all(&options.show)?;
        }
        let audited_policy = policy.filter(|_| options.has_audit());
        let groups = audited_policy.and_then(|policy| policy.certificate()?.groups.as_ref());
        let group_column = groups.and_then(|groups| NameIndex::new(ids).find(&groups.column));
        if let (Some(groups), None) = (groups, group_column) {
            let column = quote(&groups.column);
            let fact = format!(
                "the policy's groups are in the column {column}, which these rows lack, so the audit draws single rows. \
                 A check needs that column: add it here, or when merging, with "
            );
            context.warn(WarningKind::Matching, message![fact, Argument::Data]);
        }
        let max_group_rows = group_column.and(groups).map_or(1, |groups| groups.max_rows);
        Ok(Self {
            options: options.clone(),
            dialect,
            reading: reading.clone(),
            labels: labels.to_vec(),
            id_names: ids.to_vec(),
            group_column,
            rows: 0,
            unsure_rows: 0,
            is_sparse: false,
            checks: RowChecks::new(labels, audited_policy.and_then(policy_tag)),
            lottery: Lottery::new(options.audit, options.seed),
            selection: Selection::new(options, max_group_rows),
        })
    }

    pub(crate) fn append(
        &mut self,
        batch: &MatrixPredictions,
        probabilities: &LabelMatrix<'_, f64>,
        ids: &[Texts],
    ) -> Result<(), Error> {
        for (row, outlook) in batch.outlooks.iter().enumerate() {
            let (answers, is_unsure) = (batch.answers.row(row), outlook.abstained > 0);
            let labels_with = |wanted: Answer| answers.find(move |answer| answer == wanted);
            let draw = self.options.has_audit().then(|| {
                let history =
                    self.lottery.history.with(Fingerprint::of_row(probabilities.row(row).values()).0);
                let history = ids.iter().fold(history, |history, cells| history.with_text(&cells[row]));
                let has_applied =
                    self.options.audit_applied > 0 && answers.any(|it| it == Answer::Label(true));
                self.lottery.draw(history, self.group_column.map(|at| &ids[at][row]), is_unsure, has_applied)
            });
            let suggestion = |label: usize| Suggestion {
                label,
                applies: batch.forced[[row, label]] == Answer::Label(true),
                probability: probabilities[[row, label]],
            };
            let rank = rank(outlook.avoided_loss, self.rows + row);
            self.selection.offer(is_unsure.then_some(rank), draw, || Line {
                row: self.rows + row,
                ids: ids.iter().map(|cells| &cells[row]).collect(),
                reason: Reason { is_unsure, ..Reason::default() },
                priority: outlook.avoided_loss,
                check: self.checks.cell(answers, outlook.expected_loss),
                applied: labels_with(Answer::Label(true)).collect(),
                suggestions: labels_with(Answer::Abstain).map(suggestion).collect(),
            });
            self.unsure_rows += usize::from(is_unsure);
        }
        self.rows += batch.outlooks.len();
        self.is_sparse = batch.answers.is_sparse();
        if !self.options.is_workbook() {
            return Ok(());
        }
        let ids = self.id_names.len() + self.options.show.len();
        workbook::check_size(&self.options.path, self.selection.fewest_lines(), ids, self.labels.len())
    }

    pub(crate) fn complete(self, context: &Context<'_>) -> Result<(FinishedFile, SheetCounts), Error> {
        let (options, labels, is_workbook) = (&self.options, &self.labels, self.options.is_workbook());
        let mut lines = self.selection.into_lines(Random::new(self.lottery.history.0, &["audit", "places"]));
        self.checks.complete(&mut lines);
        let cells = |column: usize| lines.iter().map(|line| &line.ids[column]).collect();
        let mut ids =
            Identifiers { columns: (0..self.id_names.len()).map(cells).collect(), names: self.id_names };
        if let Some(source) = &options.show_from {
            let side = Side::new(Path::new("the decisions"), lines.len(), &ids, &[]);
            let positions = lines.iter().map(|line| line.row).collect();
            let host = Host { side, positions, input_rows: self.rows };
            let shown = shown::read(host, source, &options.show, &self.reading, context)?;
            for (name, cells) in shown.names.into_iter().zip(shown.columns) {
                if !ids.names.contains(&name) {
                    ids.names.push(name);
                    ids.columns.push(cells);
                }
            }
        }
        context.check_cancelled()?;
        let layout = Layout { ids: &ids, labels, lines: &lines, is_workbook };
        let file = if is_workbook {
            workbook::write(&options.path, &layout, &options.show)?
        } else {
            layout.write_text(&options.path, self.dialect, self.is_sparse)?
        };
        let count = |passes: fn(&Line) -> bool| lines.iter().filter(|line| passes(line)).count();
        let counts = SheetCounts {
            rows: lines.len(),
            audited: count(|line| line.reason.is_audit),
            audited_applied: count(|line| line.reason.is_applied),
            waiting: self.unsure_rows - count(|line| !line.suggestions.is_empty()),
        };
        if counts.waiting > 0 && counts.rows > 0 && counts.audited + counts.audited_applied == counts.rows {
            let fact = "the audit fills the sheet, and leaves no room for the most pressing rows; audit fewer, or raise ";
            context.warn(WarningKind::Matching, message![fact, Argument::MaxRows]);
        }
        // With new decisions beside it, a sheet that was kept under another name could no longer be merged.
        Ok((file.replacing_only_own(), counts))
    }
}
