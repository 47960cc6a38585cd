//! Reading what reviewers wrote: a column for each label, as on a sheet, a line for each answer, or lists.

use std::path::PathBuf;

use demur_core::{Argument, Decision, WarningKind, message, quote, some_of};
use demur_data::{Batch, DataOptions, Identifiers, TableReader, TableSource};

use super::tags::TagReader;
use crate::Error;
use crate::context::Context;
use crate::matching::Pairing;
use crate::matching::input::{Naming, Table};
use crate::matching::names::suggestion;
use crate::matching::own_columns::{
    APPLIED, BLANKS_MEAN_NO, EXPECTED_LOSS, ROW_NUMBER, SHEET_COLUMNS, SUGGESTS, YOUR_TAGS,
};
use crate::matching::provenance::{DECIDED_BY, REVIEWED_LABELS, Reason};
use crate::matching::read::{has_column, list_column, open_shared};

/// One file of answers.
#[derive(Default)]
pub(super) struct AnswerFile {
    pub(super) path: PathBuf,
    /// The columns that the decisions have too, with a cell for each line.
    pub(super) ids: Identifiers,
    /// The labels that it has a column for, increasing.
    pub(super) labels: Vec<usize>,
    pub(super) lines: Vec<AnswerLine>,
    /// Whether its lines are in an order of their own, as a sheet's and a queue's are.
    pub(super) has_own_order: bool,
    /// Those of the columns to ignore that it has.
    pub(super) ignored: Vec<String>,
}

#[derive(Default)]
pub(super) struct AnswerLine {
    /// The row's position among the decisions, if the file says.
    pub(super) row: Option<usize>,
    pub(super) reason: Reason,
    /// What demur wrote in the line, as far as the file still has it.
    pub(super) to_answer: Option<String>,
    pub(super) applied: Option<String>,
    pub(super) suggests: Option<String>,
    pub(super) row_check: Option<String>,
    blanks_mean_no: bool,
    /// Whether the reviewer listed the labels that apply, and so said no to the others that were asked for.
    pub(super) has_list: bool,
    /// Whether that list is about all labels, whatever was asked for.
    pub(super) lists_all: bool,
    /// Labels, each with its answer.
    pub(super) given: Vec<(usize, bool)>,
}

impl AnswerLine {
    pub(super) fn says_no_by_blanks(&self) -> bool {
        self.blanks_mean_no || self.has_list
    }

    /// `None` if the line no longer says what it asked for.
    pub(super) fn asks_for(&self, label: &str) -> Option<bool> {
        self.to_answer.as_ref().map(|names| format!(", {names}, ").contains(&format!(", {label}, ")))
    }
}

/// Where a file has its answers.
enum Shape {
    /// Pairs of a label and its column.
    Wide(Vec<(usize, usize)>),
    /// The columns of the label and of its answer.
    Long(usize, usize),
    /// A column that lists the labels that apply, and so says no to the others.
    Lists(usize),
}

/// The positions of a file's columns.
struct AnswerColumns {
    shape: Shape,
    ids: Vec<usize>,
    row_number: Option<usize>,
    /// Those of [`SHEET_COLUMNS`].
    sheet: [Option<usize>; SHEET_COLUMNS.len()],
    unknown: Vec<usize>,
}

impl AnswerFile {
    /// Decisions in lists do not name all labels, so they get any further ones that the file has.
    pub(super) fn read(
        source: TableSource,
        decisions: &mut Table<'_, Decision>,
        options: &DataOptions,
        context: &Context<'_>,
    ) -> Result<Self, Error> {
        let mut reader = open_shared(source, options, context)?;
        context.warn_all(reader.warnings());
        let takes_further = decisions.has_answer_lists && decisions.naming == Naming::Lists;
        if takes_further {
            add_labels(decisions, further_label_columns(&reader, &decisions.labels));
        }
        let columns = AnswerColumns::of(&reader, decisions, options, context)?;
        let names = columns.ids.iter().map(|&column| reader.names()[column].clone()).collect();
        let mut file = Self {
            path: reader.path().to_owned(),
            ids: Identifiers { names, columns: vec![Default::default(); columns.ids.len()] },
            ignored: options.ignore.iter().filter(|name| has_column(&reader, name)).cloned().collect(),
            has_own_order: matches!(columns.shape, Shape::Long(..))
                || columns.sheet.iter().any(Option::is_some),
            ..Self::default()
        };
        let mut label_columns = Vec::new();
        if let Shape::Wide(pairs) = &columns.shape {
            (file.labels, label_columns) = pairs.iter().copied().unzip();
        }

        let mut labels = TagReader::new(&decisions.labels, takes_further);
        let mut has_answers = vec![false; columns.unknown.len()];
        while let Some(batch) = reader.next_batch()? {
            context.check_cancelled()?;
            let plain = batch.plain_labels(&label_columns);
            for row in 0..batch.rows() {
                let plain = &plain[row * label_columns.len()..];
                let line = columns.line(&batch, row, plain, &mut labels, options)?;
                for (has_answers, &column) in has_answers.iter_mut().zip(&columns.unknown) {
                    *has_answers |= matches!(read_answer(&batch, row, column), Ok(Some(_)));
                }
                for (cells, &column) in file.ids.columns.iter_mut().zip(&columns.ids) {
                    cells.push(&batch.text(row, column));
                }
                file.lines.push(line);
            }
        }

        let warn = |fact| context.warn(WarningKind::Matching, message![file.path.display(), ": ", fact]);
        if let Some(further) = labels.further.filter(|further| !further.is_empty()) {
            let close = demur_core::closest(&further[0], decisions.labels.iter().map(String::as_str));
            warn(message![format!(
                "no row of the decisions lists {}, so those are taken as further labels; check their spelling{}",
                some_of(&further),
                close.map(|close| format!(", as against {}", quote(close))).unwrap_or_default()
            )]);
            add_labels(decisions, further);
        }
        let unanswered = file.lines.iter().filter(|line| !line.lists_all).count();
        if matches!(columns.shape, Shape::Lists(_)) && unanswered > 0 {
            let fact = format!("the rows without a list ({unanswered} in all) count as not answered");
            warn(message![fact, "; write [] where no label applies"]);
        }
        let unread = columns.unknown.iter().zip(has_answers).filter(|&(_, has_answers)| has_answers);
        let unread: Vec<&String> = unread.map(|(&column, _)| &reader.names()[column]).collect();
        if let Some(first) = unread.first() {
            let fact = format!(
                "what looks like answers in {} is not merged, since that is no label; ",
                some_of(&unread)
            );
            let hint = suggestion(first, "labels", &decisions.labels);
            warn(message![fact, hint.trim_end_matches('?'), ". To pass over it, give ", Argument::Ignore]);
        }
        Ok(file)
    }
}

/// The columns in which a sheet has its labels, but for those of the `known` ones.
fn further_label_columns(reader: &TableReader, known: &[String]) -> Vec<String> {
    let span = reader.position(SUGGESTS).max(reader.position(APPLIED)).zip(reader.position(BLANKS_MEAN_NO));
    let names = span.and_then(|(before, end)| reader.names().get(before + 1..end)).unwrap_or_default();
    let unused =
        Pairing::new(known, names).unused(names.len()).into_iter().map(|column| names[column].clone());
    unused.filter(|name| !SHEET_COLUMNS.contains(&name.as_str())).collect()
}

fn add_labels(decisions: &mut Table<'_, Decision>, names: Vec<String>) {
    decisions.labels.extend(names);
    decisions.values.widen(decisions.labels.len(), Decision::Irrelevant);
}

impl AnswerColumns {
    fn of(
        reader: &TableReader,
        decisions: &Table<'_, Decision>,
        options: &DataOptions,
        context: &Context<'_>,
    ) -> Result<Self, Error> {
        let names = reader.names();
        if names.iter().any(|name| name.ends_with(DECIDED_BY) || name == REVIEWED_LABELS)
            || reader.position(EXPECTED_LOSS).is_some()
        {
            let fault = "this table has demur's own decisions, which would pass for a reviewer's; give the decisions \
                         first, and then the filled-in sheet";
            return Err(reader.error(fault).into());
        }
        let pairing = Pairing::new(&decisions.labels, names);
        let pairs: Vec<_> =
            (0..decisions.labels.len()).filter_map(|label| Some((label, pairing.column(label)?))).collect();
        let mut used: Vec<usize> = pairs.iter().map(|&(_, column)| column).collect();
        let mut row_number = reader.position(ROW_NUMBER);
        // A sheet may show a column of lists beside its answers.
        let lists = list_column(reader, options)
            .filter(|column| !used.contains(column) && reader.position(SUGGESTS).is_none())
            .filter(|&column| reader.position(YOUR_TAGS) != Some(column));
        let shape = match (reader.position("label"), reader.position("answer")) {
            _ if let Some(column) = lists => {
                used = vec![column];
                Shape::Lists(column)
            }
            (Some(label), Some(answer)) if pairs.len() < 2 => {
                let (probability, priority) = (reader.position("probability"), reader.position("priority"));
                if probability.and(priority).is_some() {
                    let message = message![
                        "this is a review queue, whose column \"answer\" starts as demur's own guesses, and those must \
                         not pass for a reviewer's. Empty the answers that nobody checked and delete the column \
                         \"probability\", or have a sheet from ",
                        Argument::ReviewSheet,
                        " filled in"
                    ];
                    return Err(reader.error(message).into());
                }
                // A queue numbers its rows where the decisions have no identifiers.
                row_number =
                    row_number.or(reader.position("row").filter(|_| decisions.side().ids.is_empty()));
                used = [label, answer]
                    .into_iter()
                    .chain(probability)
                    .chain(priority)
                    .chain(row_number)
                    .collect();
                Shape::Long(label, answer)
            }
            _ if pairs.is_empty() && reader.position(YOUR_TAGS).is_none() => {
                let fault = format!(
                    "no column has the name of a label, which are {}; give a sheet that was written for these decisions",
                    some_of(&decisions.labels)
                );
                return Err(reader.error(fault).into());
            }
            _ => {
                context.warn_all(pairing.note(&decisions.labels, names, reader.path()));
                Shape::Wide(pairs)
            }
        };

        let mut is_known = vec![false; names.len()];
        used.into_iter().for_each(|column| is_known[column] = true);
        let shared = decisions.side().ids.into_iter().filter_map(|(name, _)| reader.position(name));
        let ids = shared.filter(|&column| !is_known[column]).collect();
        let sheet = SHEET_COLUMNS.map(|name| reader.position(name));
        let passed = decisions.ids.names.iter().chain(&options.ignore).map(|name| reader.position(name));
        passed.chain(sheet).flatten().for_each(|column| is_known[column] = true);
        let unknown = (0..names.len()).filter(|&at| !is_known[at] && !reader.is_index(at)).collect();
        Ok(Self { shape, ids, row_number, sheet, unknown })
    }

    /// `plain` starts with the [plain labels](Batch::plain_labels) of a wide row.
    fn line(
        &self,
        batch: &Batch,
        row: usize,
        plain: &[Option<Option<bool>>],
        labels: &mut TagReader<'_>,
        options: &DataOptions,
    ) -> Result<AnswerLine, Error> {
        let [reason, to_answer, applied, suggests, your_tags, blanks_mean_no, _, _, row_check] = self.sheet;
        let text = |column: Option<usize>| column.map(|column| batch.text(row, column).into_owned());
        let mut line = AnswerLine {
            to_answer: text(to_answer),
            applied: text(applied),
            suggests: text(suggests),
            row_check: text(row_check).filter(|cell| !cell.is_empty()),
            ..AnswerLine::default()
        };
        let at = |column| move |fault: String| batch.error(row, column, fault);
        match self.shape {
            Shape::Wide(ref pairs) => {
                for (&(label, column), plain) in pairs.iter().zip(plain) {
                    if let Some(value) = plain.map_or_else(|| read_answer(batch, row, column), Ok)? {
                        line.given.push((label, value));
                    }
                }
            }
            // An empty cell may be a line that nobody opened.
            Shape::Lists(column) if batch.is_missing(row, column) => {}
            Shape::Lists(column) => {
                if let Some(names) = options.listed_labels(batch, row, column)? {
                    (line.has_list, line.lists_all) = (true, true);
                    for name in names.iter() {
                        line.given.push((labels.find(name).map_err(at(column))?, true));
                    }
                }
            }
            Shape::Long(column, answer) => {
                let label = labels.find(&batch.text(row, column)).map_err(at(column))?;
                line.given.extend(read_answer(batch, row, answer)?.map(|value| (label, value)));
            }
        }
        if let Some(column) = your_tags {
            let (given, is_list) = labels.read(&batch.text(row, column)).map_err(at(column))?;
            line.given.extend(given);
            line.has_list |= is_list;
        }
        let changed = |column, what: &str| {
            at(column)(format!(
                "{} is no {what}; put back what the sheet had",
                quote(&batch.text(row, column))
            ))
        };
        if let Some(column) = self.row_number.filter(|&column| !batch.is_missing(row, column)) {
            let number = batch.number(row, column).ok().filter(|&it| it.fract() == 0.0 && it >= 1.0);
            line.row = Some(number.ok_or_else(|| changed(column, "row's number"))? as usize - 1);
        }
        if let Some(column) = reason.filter(|&column| !batch.is_missing(row, column)) {
            let reason = Reason::parse(&batch.text(row, column));
            line.reason = reason.ok_or_else(|| changed(column, "reason for review"))?;
        }
        if let Some(column) = blanks_mean_no {
            line.blanks_mean_no = read_answer(batch, row, column)? == Some(true);
        }
        Ok(line)
    }
}

/// A reviewer's yes or no, or `None` for a cell that was left open.
fn read_answer(batch: &Batch, row: usize, column: usize) -> Result<Option<bool>, Error> {
    let text = batch.text(row, column);
    let is_one_of = |words: &[&str]| words.iter().any(|word| text.trim().eq_ignore_ascii_case(word));
    match &*text {
        "" => Ok(None),
        digit @ ("0" | "1") => Ok(Some(digit == "1")),
        _ if is_one_of(&["", "?", "na", "nan"]) => Ok(None),
        _ if is_one_of(&["x", "y", "✓", "✔"]) => Ok(Some(true)),
        _ if is_one_of(&["n"]) => Ok(Some(false)),
        // A dash or "none" reads as missing elsewhere, but a reviewer may well mean no by it.
        _ if let Ok(Some(value)) = batch.label(row, column) => Ok(Some(value)),
        _ => {
            let fault = " is no answer; write x, yes or 1, or no or 0, or leave the cell empty";
            Err(batch.error(row, column, quote(&text) + fault).into())
        }
    }
}
