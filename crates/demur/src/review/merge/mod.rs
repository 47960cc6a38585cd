//! Joining reviewers' answers to demur's decisions.

mod answers;
mod rows;
mod write;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use demur_core::{Argument, Observer, Warning, WarningKind, message, quote};
use demur_data::{DataOptions, Identifiers};
use demur_decide::Answer;
use ndarray::Array2;
use serde::Serialize;

use self::answers::{AnswerFile, AnswerLine, Given};
use crate::review::input::Table;
use crate::review::provenance::{Reason, is_provenance};
use crate::review::sheet::BLANKS_MEAN_NO;
use crate::review::{Error, FilesRead, Input};

/// Who decided a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DecidedBy {
    /// demur, and no reviewer has answered it.
    Demur,
    /// A reviewer.
    Reviewer,
    /// It was left for review, and is not answered.
    Nobody,
}

/// Decisions with the reviewers' answers in them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Merged {
    /// The labels' names.
    pub labels: Vec<String>,
    /// The rows' identifiers.
    pub ids: Identifiers,
    /// Rows × labels, with `None` for what is still open.
    pub answers: Array2<Option<bool>>,
    /// Who decided each of them.
    pub decided_by: Array2<DecidedBy>,
    /// For each row, whether a sheet had it for the audit.
    pub audited: Vec<bool>,
    /// What the answers changed.
    pub counts: MergeCounts,
    /// What the user should be told.
    pub warnings: Vec<String>,
    #[serde(skip)]
    reasons: Vec<Reason>,
}

/// Numbers of labels, by what the answers did to them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MergeCounts {
    /// Left for review, and now answered.
    pub answered: u64,
    /// Left for review, and still open.
    pub open: u64,
    /// Decided by demur, and answered alike.
    pub confirmed: u64,
    /// Decided by demur, and answered otherwise.
    pub corrected: u64,
}

/// How [`merge`] reads, and what it writes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MergeOptions {
    /// How the tables are read. `id` names the columns to match rows by.
    pub read: DataOptions,
    /// The text that marks an abstention among the decisions, beside `?`.
    pub abstain_as: String,
    /// The table to write; `-` is standard output.
    pub output: Option<PathBuf>,
    /// A table with the rows' features, which then go into the output too, so that a model can be fitted on it.
    pub data: Option<PathBuf>,
}

impl Default for MergeOptions {
    fn default() -> Self {
        Self { read: DataOptions::default(), abstain_as: "?".into(), output: None, data: None }
    }
}

/// Puts the answers of filled-in review sheets, or of other tables, into the decisions that they were made for.
///
/// A reviewer's answer stands, whatever demur said. What nobody answered stays open. An answer that cannot be read,
/// belongs to no row, or contradicts another is an error. The decisions may be the output of an earlier merge.
pub fn merge(
    predictions: Input<'_, Answer>,
    answers: &[&Path],
    options: &MergeOptions,
    observer: &dyn Observer,
) -> Result<Merged, Error> {
    let inputs = answers.iter().copied().chain(predictions.path()).chain(options.data.as_deref());
    if inputs.filter(|&path| path == "-").count() > 1 {
        return Err(Error::Options("only one of the tables can come from standard input".into()));
    }
    if options.read.label_values.is_some() {
        let fault = "answers have fixed meanings, since a blank may be a line that nobody opened; write yes and no, or \
                     use the sheet's column blanks_mean_no";
        return Err(Error::Options(fault.into()));
    }
    let files = FilesRead::new(observer);
    let observer: &dyn Observer = &files;
    let mut warnings = Vec::new();
    let table = predictions.read(&options.abstain_as, &options.read, None, false, &mut warnings, observer)?;

    // A column to ignore may be in any of the tables. A misspelt one would stay among the features.
    let mut unseen = options.read.ignore.clone();
    unseen.retain(|name| !table.spare.contains(name));
    let mut merger = Merger::new(&table)?;
    for path in answers {
        let file = AnswerFile::read(path, &table, &options.read, &mut warnings, observer)?;
        unseen.retain(|name| !file.ignored.contains(name));
        let rows = rows::find(&file, &table, &options.read.id, &mut warnings)?;
        merger.add(&file, &rows, &mut warnings)?;
    }
    let mut merged = merger.finish();
    let features = write::features(&merged, &table.path, options, &mut unseen, &mut warnings, observer)?;
    if let Some(name) = unseen.first() {
        let fault = format!("neither it nor another table has the column {}, which ", quote(name));
        return Err(Error::file(&table.path, message![fault, Argument::Ignore, " names"]));
    }
    if let Some(output) = &options.output {
        files.refuse_overwrite(output)?;
        write::table(&merged, &features, output)?;
    }
    observer.warn(&warnings);
    merged.warnings = Warning::texts(&warnings);
    Ok(merged)
}

/// Where an answer came from, for the message if another contradicts it.
#[derive(Clone, Copy)]
struct Source {
    /// A position among the merger's files.
    file: usize,
    /// From 1, below the header.
    row: usize,
}

struct Merger<'a, 'b> {
    table: &'a Table<'b, Answer>,
    files: Vec<PathBuf>,
    /// The reviewers' answers, by row and label.
    given: HashMap<(usize, usize), (bool, Source)>,
    reasons: Vec<Reason>,
    counts: MergeCounts,
}

impl<'a, 'b> Merger<'a, 'b> {
    fn new(table: &'a Table<'b, Answer>) -> Result<Self, Error> {
        if table.values.iter().any(|answer| matches!(answer, Answer::Position(_))) {
            return Err(Error::Options(
                "a ranking has no labels to answer; decide under another loss".into(),
            ));
        }
        let mut merger = Self {
            table,
            files: vec![table.path.clone()],
            given: HashMap::new(),
            reasons: table.reasons(),
            counts: MergeCounts::default(),
        };
        for label in 0..table.labels.len() {
            for (row, is_reviewed) in table.reviewed(label).into_iter().flatten().enumerate() {
                if let (true, Answer::Label(value)) = (is_reviewed, table.values[[row, label]]) {
                    merger.given.insert((row, label), (value, Source { file: 0, row: row + 1 }));
                }
            }
        }
        Ok(merger)
    }

    /// Takes in a file whose lines are for these rows.
    fn add(&mut self, file: &AnswerFile, rows: &[usize], warnings: &mut Vec<Warning>) -> Result<(), Error> {
        self.files.push(file.path.clone());
        let (mut has_yes, mut has_no, mut blanks_left) = (false, false, 0);
        for (position, (line, &row)) in file.lines.iter().zip(rows).enumerate() {
            let source = Source { file: self.files.len() - 1, row: position + 1 };
            let reason = &mut self.reasons[row];
            reason.is_audit |= line.reason.is_audit;
            reason.is_unsure |= line.reason.is_unsure;

            let mut given = line.given.clone();
            let blanks = self.asked_and_blank(file, line, row);
            if line.blanks_mean_no {
                given.extend(blanks.into_iter().map(|label| Given { label, value: false }));
            } else {
                blanks_left += blanks.len();
            }
            for answer in given {
                has_yes |= answer.value;
                has_no |= !answer.value;
                self.answer(row, answer, source)?;
            }
        }

        let path = file.path.display();
        let message = match (has_yes, has_no) {
            (false, false) if !file.lines.is_empty() => {
                format!("{path} has no answers; was it saved after it was filled in?")
            }
            (true, false) if blanks_left > 0 => format!(
                "{path} never says no, and leaves {blanks_left} labels that were asked for blank; if a blank means \
                 no, put x in the column {BLANKS_MEAN_NO}"
            ),
            _ => return Ok(()),
        };
        warnings.push(Warning::new(WarningKind::Matching, message));
        Ok(())
    }

    /// The labels that a line was to answer and did not. One whose column was deleted has no blank cell.
    fn asked_and_blank(&self, file: &AnswerFile, line: &AnswerLine, row: usize) -> Vec<usize> {
        let decisions = self.table.values.row(row);
        let mut is_asked: Vec<bool> =
            decisions.iter().map(|&answer| line.reason.is_audit || answer == Answer::Abstain).collect();
        for answer in &line.given {
            is_asked[answer.label] = false;
        }
        file.labels.iter().copied().filter(|&label| is_asked[label]).collect()
    }

    fn answer(&mut self, row: usize, Given { label, value }: Given, source: Source) -> Result<(), Error> {
        let word = |value: bool| if value { "yes" } else { "no" };
        match self.given.get(&(row, label)) {
            Some(&(earlier, _)) if earlier == value => return Ok(()),
            Some(&(earlier, first)) => {
                let id =
                    self.table.side().ids.first().map(|(_, cells)| format!(" of {}", quote(&cells[row])));
                let fault = format!(
                    "row {} says {} for {}{}, and row {} of {} says {}; keep one answer",
                    source.row,
                    word(value),
                    quote(&self.table.labels[label]),
                    id.unwrap_or_default(),
                    first.row,
                    self.files[first.file].display(),
                    word(earlier)
                );
                return Err(Error::file(&self.files[source.file], fault));
            }
            None => {}
        }
        self.given.insert((row, label), (value, source));
        match self.table.values[[row, label]] {
            Answer::Label(decided) if decided == value => self.counts.confirmed += 1,
            Answer::Label(_) => self.counts.corrected += 1,
            _ => self.counts.answered += 1,
        }
        Ok(())
    }

    fn finish(mut self) -> Merged {
        let mut answers =
            self.table.values.mapv(|answer| answer.decision().and_then(|decision| decision.answer()));
        let mut decided_by =
            answers.mapv(|answer| if answer.is_some() { DecidedBy::Demur } else { DecidedBy::Nobody });
        for (&place, &(value, _)) in &self.given {
            answers[place] = Some(value);
            decided_by[place] = DecidedBy::Reviewer;
        }
        self.counts.open = answers.iter().filter(|answer| answer.is_none()).count() as u64;
        for (reason, decisions) in self.reasons.iter_mut().zip(self.table.values.rows()) {
            reason.is_unsure |= decisions.iter().any(|&answer| answer == Answer::Abstain);
        }
        let mut ids = Identifiers::default();
        for (name, cells) in self.table.ids.names.iter().zip(&self.table.ids.columns) {
            if !is_provenance(name) {
                ids.names.push(name.clone());
                ids.columns.push(cells.clone());
            }
        }
        Merged {
            labels: self.table.labels.clone(),
            ids,
            answers,
            decided_by,
            audited: self.reasons.iter().map(|reason| reason.is_audit).collect(),
            counts: self.counts,
            warnings: Vec::new(),
            reasons: self.reasons,
        }
    }
}
