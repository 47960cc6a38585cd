//! The sheet that a reviewer fills in: a line for each row to open, the most pressing first.
//!
//! An audit adds rows at random, with all their labels to be answered. It draws from the rows that are opened
//! anyway too, since a policy's targets are about all rows.

mod audit;
mod layout;
mod workbook;

use std::path::{Path, PathBuf};

use demur_core::{Observer, Random, Silent, Warning};
use demur_data::files::FinishedFile;
use demur_data::{DataOptions, Dialect, Format, Identifiers, TableOptions, TableReader, Texts};
use demur_decide::{Answer, Outlook};
use ndarray::{Array1, Array2};

use self::audit::Sampler;
pub(crate) use self::layout::{BLANKS_MEAN_NO, OWN_COLUMNS, ROW_NUMBER, SUGGESTS, TO_ANSWER, list_of};
use self::layout::{Layout, Line, Suggestion};
use crate::review::Error;
use crate::review::attached::{Host, attach};
use crate::review::matching::Side;
use crate::review::provenance::Reason;
use crate::review::read::open_shared;

/// Where a review sheet goes, and what it has beside the rows that demur is unsure of.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReviewSheet {
    /// The file: `.xlsx`, `.csv` or `.tsv`.
    pub path: PathBuf,
    /// The share of all rows that is drawn at random, to have all its labels answered; 0 by default.
    pub audit: f64,
    /// Fixes that draw.
    pub seed: u64,
    /// Columns of `show_from` that the reviewer is to see, beside the identifiers.
    pub show: Vec<String>,
    /// The table that has them.
    pub show_from: Option<PathBuf>,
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
        } else if self.show_from.as_ref().is_some_and(|path| path == "-") {
            "the columns to show need a file, since standard input can be read only once".into()
        } else {
            return Ok(());
        };
        Err(Error::Options(fault))
    }
}

/// How long a review sheet is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct SheetCounts {
    /// The number of rows to open.
    pub rows: usize,
    /// The number of those that are for the audit.
    pub audited: usize,
}

/// What a sheet needs to know of a batch. The matrices are rows × labels.
#[derive(Debug)]
pub(crate) struct SheetBatch {
    pub(crate) answers: Array2<Answer>,
    pub(crate) forced: Array2<Answer>,
    pub(crate) probabilities: Array2<f64>,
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
    ) -> Result<Self, Error> {
        layout::check_names(labels, ids, &options.show)?;
        // Tried first, so that a wrong path or name does not cost the deciding.
        drop(demur_data::files::AtomicFile::create(&options.path)?);
        refuse_filled_in(&options.path)?;
        // A pipe can be read only once.
        if let Some(path) = options.show_from.as_ref().filter(|path| path.is_file() || !path.exists()) {
            shown_columns(&open_shared(path, reading, &Silent)?, &options.show)?;
        }
        let mut identifiers = Identifiers::default();
        identifiers.names = ids.to_vec();
        identifiers.columns = vec![Texts::default(); ids.len()];
        Ok(Self {
            options: options.clone(),
            dialect,
            reading: reading.clone(),
            labels: labels.to_vec(),
            ids: identifiers,
            lines: Vec::new(),
            rows: 0,
            opened: Sampler::new(options.audit, Random::new(options.seed, &["audit", "opened"])),
            unopened: Sampler::new(options.audit, Random::new(options.seed, &["audit", "unopened"])),
        })
    }

    pub(crate) fn append(&mut self, batch: &SheetBatch, ids: &[Texts], outlooks: &Array1<Outlook>) {
        for (row, outlook) in outlooks.iter().enumerate() {
            let is_unsure = outlook.abstained > 0;
            let is_audit = if is_unsure { self.opened.draws_next() } else { self.unopened.draws_next() };
            if !is_unsure && !is_audit {
                continue;
            }
            let mut line = Line {
                index: self.lines.len(),
                row: self.rows + row,
                reason: Reason { is_unsure, is_audit },
                priority: outlook.avoided_loss,
                applied: Vec::new(),
                suggestions: Vec::new(),
            };
            for (label, answer) in batch.answers.row(row).into_iter().enumerate() {
                match answer {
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
    }

    pub(crate) fn counts(&self) -> SheetCounts {
        SheetCounts {
            rows: self.lines.len(),
            audited: self.lines.iter().filter(|line| line.reason.is_audit).count(),
        }
    }

    pub(crate) fn complete(
        mut self,
        warnings: &mut Vec<Warning>,
        observer: &dyn Observer,
    ) -> Result<FinishedFile, Error> {
        if let Some(path) = &self.options.show_from {
            let side = Side::new(Path::new("the decisions"), self.lines.len(), &self.ids);
            let positions = self.lines.iter().map(|line| line.row).collect();
            let host = Host { side, positions, input_rows: self.rows };
            let choose = |reader: &mut TableReader| shown_columns(reader, &self.options.show);
            for column in attach(host, path, &self.reading, choose, warnings, observer)? {
                if !self.ids.names.contains(&column.name) {
                    self.ids.names.push(column.name);
                    self.ids.columns.push(column.cells);
                }
            }
        }
        let lines = in_order(self.lines, Random::new(self.options.seed, &["audit", "places"]));
        let layout = Layout { ids: &self.ids, labels: &self.labels };
        observer.check_cancelled()?;
        if Format::of(&self.options.path) == Some(Format::Workbook) {
            workbook::write(&self.options.path, &layout, &lines)
        } else {
            layout.write_text(&self.options.path, self.dialect, &lines)
        }
    }
}

/// Deciding again with the same flags must not cost a reviewer's work.
fn refuse_filled_in(path: &Path) -> Result<(), Error> {
    // What cannot be read as a sheet is replaced as any output is.
    if path.is_file() && is_filled_in(path).unwrap_or(false) {
        return Err(Error::file(
            path,
            "this sheet has a reviewer's answers in it; move it away, or name another file",
        ));
    }
    Ok(())
}

fn is_filled_in(path: &Path) -> Result<bool, Error> {
    let mut reader = TableReader::open(path, &TableOptions::default())?;
    let Some(suggests) = reader.position(SUGGESTS) else { return Ok(false) };
    // All that the reviewer may write in follows demur's suggestions.
    let is_for_reviewer = |name: &str| name == BLANKS_MEAN_NO || !OWN_COLUMNS.contains(&name);
    let columns: Vec<usize> =
        (suggests..reader.names().len()).filter(|&column| is_for_reviewer(&reader.names()[column])).collect();
    while let Some(batch) = reader.next_batch()? {
        if (0..batch.rows()).any(|row| columns.iter().any(|&column| !batch.is_missing(row, column))) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn shown_columns(reader: &TableReader, names: &[String]) -> Result<Vec<usize>, Error> {
    Ok(reader.find_all(names)?)
}

/// The opened rows by falling priority, with the others among them at random, so that a reviewer who stops halfway
/// has still done part of the audit.
fn in_order(lines: Vec<Line>, mut random: Random) -> Vec<Line> {
    let mut is_opened: Vec<bool> = lines.iter().map(|line| line.reason.is_unsure).collect();
    let (mut opened, mut unopened): (Vec<_>, Vec<_>) =
        lines.into_iter().partition(|line| line.reason.is_unsure);
    opened.sort_by(|a, b| b.priority.total_cmp(&a.priority));
    random.shuffle(&mut unopened);
    random.shuffle(&mut is_opened);
    let (mut opened, mut unopened) = (opened.into_iter(), unopened.into_iter());
    is_opened
        .into_iter()
        .filter_map(|is_opened| if is_opened { opened.next() } else { unopened.next() })
        .collect()
}
