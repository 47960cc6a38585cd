//! The sheet that a reviewer fills in: a line for each row to open, the most pressing first.
//!
//! An audit adds rows at random, with all their labels to be answered. It draws from the rows that are opened
//! anyway too, since a policy's targets are about all rows.

mod audit;
mod layout;
mod row_check;
mod workbook;

use std::path::{Path, PathBuf};

use demur_core::{LabelMatrix, Random, derive_seed};
use demur_data::files::{AtomicFile, FinishedFile, refuse_unless_own};
use demur_data::{DataOptions, Dialect, Format, Identifiers, TableReader, TableSource, Texts};
use demur_decide::{Answer, Outlook};
use ndarray::Array1;

use self::audit::Sampler;
pub(super) use self::layout::list_of;
use self::layout::{Layout, Line, Suggestion};
pub(super) use self::row_check::RowChecks;
use crate::Error;
use crate::context::Context;
use crate::fingerprint::Fingerprint;
use crate::matching::Side;
use crate::matching::attached::{Host, attach};
use crate::matching::own_columns::SHEET_COLUMNS;
use crate::matching::provenance::Reason;
use crate::matching::read::open_shared;

/// Where a review sheet goes, and what it has beside the rows that demur is unsure of.
#[derive(Clone, Debug)]
pub struct ReviewSheet {
    /// The file: `.xlsx`, `.csv` or `.tsv`.
    pub path: PathBuf,
    /// The share of all rows that is drawn at random, to have all its labels answered; 0 by default.
    pub audit: f64,
    /// Changes that draw, which otherwise depends on the rows alone.
    pub seed: u64,
    /// Columns of `show_from` that the reviewer is to see, beside the identifiers.
    pub show: Vec<String>,
    /// The table that has them.
    pub show_from: Option<TableSource>,
}

impl ReviewSheet {
    /// A sheet with no audit and no further columns.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), audit: 0.0, seed: 0, show: Vec::new(), show_from: None }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let extension = self.path.extension().unwrap_or_default().to_ascii_lowercase();
        let fault = if !matches!(extension.to_str(), Some("xlsx" | "csv" | "tsv")) {
            format!("{} is no review sheet; its name must end in .xlsx, .csv or .tsv", self.path.display())
        } else if !(0.0..=1.0).contains(&self.audit) {
            format!("the share to audit is {}, and must be from 0 to 1", self.audit)
        } else if self.show.is_empty() != self.show_from.is_none() {
            "to show further columns, give both their names and the table that has them".into()
        } else if self.show_from.as_ref().and_then(TableSource::path).is_some_and(|path| path == "-") {
            "the columns to show need a file, since standard input can be read only once".into()
        } else {
            return Ok(());
        };
        Err(Error::usage(fault))
    }
}

/// How long a review sheet is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct SheetCounts {
    /// The number of rows to open.
    pub rows: usize,
    /// The number of those that are for the audit.
    pub audited: usize,
}

/// What a sheet needs to know of a batch. The matrices are rows × labels.
#[derive(Debug)]
pub(crate) struct SheetBatch {
    pub(crate) answers: LabelMatrix<'static, Answer>,
    pub(crate) forced: LabelMatrix<'static, Answer>,
    pub(crate) probabilities: LabelMatrix<'static, f64>,
}

/// Gathers a sheet's lines. It holds them in memory, since the last row may be the most pressing.
pub(crate) struct SheetWriter {
    options: ReviewSheet,
    dialect: Dialect,
    /// How the table with the columns to show is read.
    reading: DataOptions,
    labels: Vec<String>,
    /// The identifiers of the lines.
    ids: Identifiers,
    lines: Vec<Line>,
    rows: usize,
    checks: RowChecks,
    /// The seed and all rows so far. Drawing from it gives the same input the same sheet, and other rows another.
    history: Fingerprint,
    opened: Sampler,
    unopened: Sampler,
}

impl SheetWriter {
    pub(crate) fn create(
        options: &ReviewSheet,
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
        // A pipe can be read only once.
        if let Some(source) = &options.show_from
            && source.path().is_none_or(|path| path.is_file() || !path.exists())
        {
            open_shared(source.clone(), reading, context)?.find_all(&options.show)?;
        }
        let identifiers = Identifiers { names: ids.to_vec(), columns: vec![Texts::default(); ids.len()] };
        Ok(Self {
            options: options.clone(),
            dialect,
            reading: reading.clone(),
            labels: labels.to_vec(),
            ids: identifiers,
            lines: Vec::new(),
            rows: 0,
            checks: RowChecks::new(labels),
            history: Fingerprint(derive_seed(options.seed, &["audit"])),
            opened: Sampler::new(options.audit),
            unopened: Sampler::new(options.audit),
        })
    }

    pub(crate) fn append(
        &mut self,
        batch: &SheetBatch,
        ids: &[Texts],
        outlooks: &Array1<Outlook>,
    ) -> Result<(), Error> {
        for (row, outlook) in outlooks.iter().enumerate() {
            let is_unsure = outlook.abstained > 0;
            let is_audit = self.options.audit > 0.0 && {
                let history = self.history.with(Fingerprint::of_row(batch.probabilities.row(row).values()).0);
                self.history = ids.iter().fold(history, |history, cells| history.with_text(&cells[row]));
                let sampler = if is_unsure { &mut self.opened } else { &mut self.unopened };
                sampler.draws_next(self.history.uniform())
            };
            if !is_unsure && !is_audit {
                continue;
            }
            let mut line = Line {
                index: self.lines.len(),
                row: self.rows + row,
                reason: Reason { is_unsure, is_audit },
                priority: outlook.avoided_loss,
                check: self.checks.cell(batch.answers.row(row), outlook.expected_loss),
                applied: Vec::new(),
                suggestions: Vec::new(),
            };
            for label in batch.answers.row(row).find(|answer| answer != Answer::Label(false)) {
                match batch.answers[[row, label]] {
                    Answer::Abstain => line.suggestions.push(Suggestion {
                        label,
                        applies: batch.forced[[row, label]] == Answer::Label(true),
                        probability: batch.probabilities[[row, label]],
                    }),
                    // An auditor who sees demur's answers tends to agree with them.
                    Answer::Label(true) if !is_audit => line.applied.push(label),
                    _ => {}
                }
            }
            self.lines.push(line);
            for (all, cells) in self.ids.columns.iter_mut().zip(ids) {
                all.push(&cells[row]);
            }
        }
        self.rows += outlooks.len();
        if self.is_workbook() {
            let columns =
                self.ids.names.len() + self.options.show.len() + self.labels.len() + SHEET_COLUMNS.len();
            workbook::check_size(&self.options.path, self.lines.len(), columns)?;
        }
        Ok(())
    }

    fn is_workbook(&self) -> bool {
        Format::of(&self.options.path) == Some(Format::Workbook)
    }

    pub(crate) fn counts(&self) -> SheetCounts {
        SheetCounts {
            rows: self.lines.len(),
            audited: self.lines.iter().filter(|line| line.reason.is_audit).count(),
        }
    }

    pub(crate) fn complete(mut self, context: &Context<'_>) -> Result<FinishedFile, Error> {
        if let Some(source) = self.options.show_from.clone() {
            let side = Side::new(Path::new("the decisions"), self.lines.len(), &self.ids);
            let positions = self.lines.iter().map(|line| line.row).collect();
            let host = Host { side, positions, input_rows: self.rows };
            let choose = |reader: &mut TableReader| Ok(reader.find_all(&self.options.show)?);
            for column in attach(host, source, &self.reading, choose, context)? {
                if !self.ids.names.contains(&column.name) {
                    self.ids.names.push(column.name);
                    self.ids.columns.push(column.cells);
                }
            }
        }
        let (is_workbook, path) = (self.is_workbook(), &self.options.path);
        let lines = in_order(self.lines, Random::new(self.history.0, &["audit", "places"]));
        let layout = Layout { ids: &self.ids, labels: &self.labels };
        context.check_cancelled()?;
        let file = if is_workbook {
            workbook::write(path, &layout, &lines)
        } else {
            layout.write_text(path, self.dialect, &lines)
        };
        // With new decisions beside it, a sheet that was kept under another name could no longer be merged.
        Ok(file?.replacing_only_own())
    }
}

/// The lines by falling priority, but with the audit among them in a random order, so that any first part of the
/// sheet holds a random part of it.
fn in_order(lines: Vec<Line>, mut random: Random) -> Vec<Line> {
    let mut is_audit: Vec<bool> = lines.iter().map(|line| line.reason.is_audit).collect();
    let (mut audited, mut others): (Vec<_>, Vec<_>) =
        lines.into_iter().partition(|line| line.reason.is_audit);
    others.sort_by(|a, b| b.priority.total_cmp(&a.priority));
    random.shuffle(&mut audited);
    random.shuffle(&mut is_audit);
    let (mut audited, mut others) = (audited.into_iter(), others.into_iter());
    is_audit
        .into_iter()
        .filter_map(|is_audit| if is_audit { audited.next() } else { others.next() })
        .collect()
}
