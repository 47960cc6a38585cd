//! Reading what reviewers wrote: a column for each label, as on a sheet, a line for each answer, or lists.

use std::path::PathBuf;

use demur_core::{Argument, WarningKind, message, quote, some_of};
use demur_data::{Batch, DataOptions, Identifiers, TableReader, TableSource};
use demur_decide::Answer;

use super::tags::{Given, TagReader, Tags};
use crate::Error;
use crate::context::Context;
use crate::matching::Pairing;
use crate::matching::input::{Naming, Table};
use crate::matching::names::suggestion;
use crate::matching::own_columns::{
    APPLIED, BLANKS_MEAN_NO, EXPECTED_LOSS, REASON, ROW_CHECK, ROW_NUMBER, SHEET_COLUMNS, SUGGESTS,
    TO_ANSWER, YOUR_TAGS,
};
use crate::matching::provenance::{DECIDED_BY, REVIEWED_LABELS, Reason};
use crate::matching::read::{has_column, list_column, open_shared};

/// One file of answers.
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
    pub(super) blanks_mean_no: bool,
    /// Whether the reviewer listed the labels that apply, and so said no to the others that were asked for.
    pub(super) has_list: bool,
    /// Whether that list is about all labels, whatever was asked for.
    pub(super) lists_all: bool,
    pub(super) given: Vec<Given>,
}

/// Where a file has its answers.
enum Shape {
    /// Pairs of a label and its column.
    Wide(Vec<(usize, usize)>),
    Long {
        label: usize,
        answer: usize,
    },
    /// A column that lists the labels that apply, and so says no to the others.
    Lists(usize),
}

/// The positions of a file's columns.
struct AnswerColumns {
    shape: Shape,
    ids: Vec<usize>,
    row_number: Option<usize>,
    reason: Option<usize>,
    to_answer: Option<usize>,
    applied: Option<usize>,
    suggests: Option<usize>,
    row_check: Option<usize>,
    blanks_mean_no: Option<usize>,
    your_tags: Option<usize>,
    unknown: Vec<usize>,
}

impl AnswerFile {
    /// Decisions in lists do not name all labels, so they get any further ones that the file has.
    pub(super) fn read(
        source: TableSource,
        decisions: &mut Table<'_, Answer>,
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
        let mut file = Self {
            path: reader.path().to_owned(),
            ids: Identifiers::default(),
            labels: Vec::new(),
            lines: Vec::new(),
            ignored: options.ignore.iter().filter(|name| has_column(&reader, name)).cloned().collect(),
            has_own_order: matches!(columns.shape, Shape::Long { .. })
                || SHEET_COLUMNS.iter().any(|name| reader.position(name).is_some()),
        };
        file.ids.names = columns.ids.iter().map(|&column| reader.names()[column].clone()).collect();
        file.ids.columns = vec![Default::default(); columns.ids.len()];
        if let Shape::Wide(pairs) = &columns.shape {
            file.labels = pairs.iter().map(|&(label, _)| label).collect();
        }

        let mut labels = TagReader::new(&decisions.labels, takes_further);
        let mut has_answers = vec![false; columns.unknown.len()];
        while let Some(batch) = reader.next_batch()? {
            context.check_cancelled()?;
            for row in 0..batch.rows() {
                let line = columns.line(&batch, row, &mut labels, options)?;
                for (has_answers, &column) in has_answers.iter_mut().zip(&columns.unknown) {
                    *has_answers |= matches!(read_answer(&batch, row, column), Ok(Some(_)));
                }
                for (cells, &column) in file.ids.columns.iter_mut().zip(&columns.ids) {
                    cells.push(&batch.text(row, column));
                }
                file.lines.push(line);
            }
        }

        if let Some(further) = labels.further.filter(|further| !further.is_empty()) {
            let close = demur_core::closest(&further[0], decisions.labels.iter().map(String::as_str));
            let message = format!(
                "{}: no row of the decisions lists {}, so those are taken as further labels; check their spelling{}",
                file.path.display(),
                some_of(&further),
                close.map(|close| format!(", as against {}", quote(close))).unwrap_or_default()
            );
            context.warn(WarningKind::Matching, message);
            add_labels(decisions, further);
        }
        let unanswered = file.lines.iter().filter(|line| !line.lists_all).count();
        if matches!(columns.shape, Shape::Lists(_)) && unanswered > 0 {
            let message = format!(
                "{}: the rows without a list ({unanswered} in all) count as not answered; write [] where no label applies",
                file.path.display()
            );
            context.warn(WarningKind::Matching, message);
        }
        let unread = columns.unknown.iter().zip(has_answers).filter(|&(_, has_answers)| has_answers);
        let unread: Vec<&String> = unread.map(|(&column, _)| &reader.names()[column]).collect();
        if let Some(first) = unread.first() {
            let message = message![
                format!(
                    "{}: what looks like answers in {} is not merged, since that is no label; {}. To pass over it, give ",
                    file.path.display(),
                    some_of(&unread),
                    suggestion(first, "labels", &decisions.labels).trim_end_matches('?')
                ),
                Argument::Ignore
            ];
            context.warn(WarningKind::Matching, message);
        }
        Ok(file)
    }
}

/// The columns in which a sheet has its labels, but for those of the `known` ones.
fn further_label_columns(reader: &TableReader, known: &[String]) -> Vec<String> {
    let (Some(before), Some(end)) =
        (reader.position(SUGGESTS).max(reader.position(APPLIED)), reader.position(BLANKS_MEAN_NO))
    else {
        return Vec::new();
    };
    let names = reader.names().get(before + 1..end).unwrap_or_default();
    let unused =
        Pairing::new(known, names).unused(names.len()).into_iter().map(|column| names[column].clone());
    unused.filter(|name| !SHEET_COLUMNS.contains(&name.as_str())).collect()
}

fn add_labels(decisions: &mut Table<'_, Answer>, names: Vec<String>) {
    decisions.labels.extend(names);
    decisions.values.widen(decisions.labels.len(), Answer::Label(false));
}

impl AnswerColumns {
    fn of(
        reader: &TableReader,
        decisions: &Table<'_, Answer>,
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
                used = [Some(label), Some(answer), probability, priority, row_number]
                    .into_iter()
                    .flatten()
                    .collect();
                Shape::Long { label, answer }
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
        for column in used {
            is_known[column] = true;
        }
        let mut ids: Vec<usize> =
            decisions.side().ids.iter().filter_map(|(name, _)| reader.position(name)).collect();
        ids.retain(|&column| !is_known[column]);
        let passed =
            decisions.ids.names.iter().chain(&options.ignore).map(String::as_str).chain(SHEET_COLUMNS);
        for column in passed.filter_map(|name| reader.position(name)) {
            is_known[column] = true;
        }
        Ok(Self {
            shape,
            ids,
            row_number,
            reason: reader.position(REASON),
            to_answer: reader.position(TO_ANSWER),
            applied: reader.position(APPLIED),
            suggests: reader.position(SUGGESTS),
            row_check: reader.position(ROW_CHECK),
            blanks_mean_no: reader.position(BLANKS_MEAN_NO),
            your_tags: reader.position(YOUR_TAGS),
            unknown: (0..names.len())
                .filter(|&column| !is_known[column] && !reader.is_index(column))
                .collect(),
        })
    }

    fn line(
        &self,
        batch: &Batch,
        row: usize,
        labels: &mut TagReader<'_>,
        options: &DataOptions,
    ) -> Result<AnswerLine, Error> {
        let mut line = AnswerLine::default();
        let fault = |column: usize, fault: &str| {
            Error::from(batch.error(row, column, format!("{} {fault}", quote(&batch.text(row, column)))))
        };
        match self.shape {
            Shape::Wide(ref pairs) => {
                for &(label, column) in pairs {
                    line.given.extend(read_answer(batch, row, column)?.map(|value| Given { label, value }));
                }
            }
            // An empty cell may be a line that nobody opened.
            Shape::Lists(column) if batch.is_missing(row, column) => {}
            Shape::Lists(column) => {
                if let Some(names) = options.listed_labels(batch, row, column)? {
                    (line.has_list, line.lists_all) = (true, true);
                    for name in names.iter() {
                        let label = labels.find(name).map_err(|fault| batch.error(row, column, fault))?;
                        line.given.push(Given { label, value: true });
                    }
                }
            }
            Shape::Long { label: column, answer } => {
                let label =
                    labels.find(&batch.text(row, column)).map_err(|fault| batch.error(row, column, fault))?;
                line.given.extend(read_answer(batch, row, answer)?.map(|value| Given { label, value }));
            }
        }
        if let Some(column) = self.your_tags {
            let Tags { given, is_list } =
                labels.read(&batch.text(row, column)).map_err(|fault| batch.error(row, column, fault))?;
            line.given.extend(given);
            line.has_list = is_list;
        }
        if let Some(column) = self.row_number.filter(|&column| !batch.is_missing(row, column)) {
            let number =
                batch.number(row, column).ok().filter(|number| number.fract() == 0.0 && *number >= 1.0);
            line.row = Some(
                number.ok_or_else(|| fault(column, "is no row's number; put back what the sheet had"))?
                    as usize
                    - 1,
            );
        }
        if let Some(column) = self.reason.filter(|&column| !batch.is_missing(row, column)) {
            let reason = Reason::parse(&batch.text(row, column));
            line.reason = reason
                .ok_or_else(|| fault(column, "is no reason for review; put back what the sheet had"))?;
        }
        let text = |column: Option<usize>| column.map(|column| batch.text(row, column).into_owned());
        (line.to_answer, line.applied, line.suggests) =
            (text(self.to_answer), text(self.applied), text(self.suggests));
        line.row_check = text(self.row_check).filter(|cell| !cell.is_empty());
        if let Some(column) = self.blanks_mean_no {
            line.blanks_mean_no = read_answer(batch, row, column)? == Some(true);
        }
        Ok(line)
    }
}

/// A reviewer's yes or no, or `None` for a cell that was left open.
fn read_answer(batch: &Batch, row: usize, column: usize) -> Result<Option<bool>, Error> {
    let text = batch.text(row, column);
    match text.trim().to_lowercase().as_str() {
        "" | "?" | "na" | "nan" => Ok(None),
        "x" | "y" | "✓" | "✔" => Ok(Some(true)),
        "n" => Ok(Some(false)),
        // A dash or "none" reads as missing elsewhere, but a reviewer may well mean no by it.
        _ => match batch.label(row, column) {
            Ok(Some(value)) => Ok(Some(value)),
            _ => {
                let fault = format!(
                    "{} is no answer; write x, yes or 1, or no or 0, or leave the cell empty",
                    quote(&text)
                );
                Err(batch.error(row, column, fault).into())
            }
        },
    }
}
