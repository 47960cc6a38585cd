//! What of a merged table is the truth.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use demur_core::{Argument, LabelMatrix, WarningKind, message};

use super::blanks::STANDARD_ERRORS;
use crate::Error;
use crate::context::Context;
use crate::matching::input::Table;
use crate::matching::options::{AbsentRows, Purpose, ReadOptions};
use crate::matching::own_columns::BLANKS_MEAN_NO;
use crate::matching::provenance::Reason;

/// A reviewer may overlook a cell in one audited line out of this many.
pub(crate) const LINES_PER_SLIP: usize = 20;

/// What a merged table says of some decisions, beside the reviewers' answers.
pub(crate) struct Review {
    pub(crate) path: PathBuf,
    /// For each row of the decisions that it has, why that was looked at.
    pub(crate) reasons: Vec<Option<Reason>>,
    /// The number of those rows with a label that is still open.
    pub(crate) waiting: usize,
    /// How many of them were on a sheet with an audit, and so did not wait for lack of room.
    pub(crate) unfinished: usize,
    /// The hash of the policy of that sheet.
    pub(crate) policy_tag: Option<String>,
}

impl Review {
    pub(super) fn of(merged: &Table<'_, Option<bool>>, rows: &[Option<usize>]) -> Self {
        let reasons = merged.reasons();
        let is_waiting = |&&row: &&usize| merged.values.row(row).any(|label| label.is_none());
        Self {
            path: merged.path.clone(),
            reasons: rows.iter().map(|row| row.map(|row| reasons[row])).collect(),
            waiting: rows.iter().flatten().filter(is_waiting).count(),
            unfinished: merged.policy_tags().filter(|(row, _)| is_waiting(&row)).count(),
            policy_tag: merged.policy_tags().next().map(|(_, tag)| split_tag(tag).0.into()),
        }
    }
}

/// Takes out of a merged table what demur decided, which would agree with itself, and out of `rows` those that do
/// not serve the `purpose`. `seems_empty` says of each row whether the model finds no label in it.
pub(super) fn keep_reviewed(
    truth: &mut Table<'_, Option<bool>>,
    rows: &mut [Option<usize>],
    seems_empty: &[bool],
    purpose: Purpose,
    options: &ReadOptions,
    context: &Context<'_>,
) -> Result<(), Error> {
    let mut answered = truth.values.empty_like(truth.labels.len());
    for (values, reviewed) in truth.values.rows().zip(truth.reviewed(true).iter().flat_map(LabelMatrix::rows))
    {
        let mut cells = Vec::new();
        values.zip(reviewed, |label, value, is_reviewed| cells.push((label, value.filter(|_| is_reviewed))));
        answered.push_row(cells, values.unlisted().flatten().filter(|_| reviewed.unlisted() == Some(true)));
    }
    truth.values = answered;
    if purpose == Purpose::Scoring {
        return keep_answered(truth, rows, context);
    }
    let reasons = truth.reasons();
    let is_stated = options.rows_without_truth == Some(AbsentRows::NotSampled);
    if purpose == Purpose::Checking {
        keep_drawn(truth, &reasons, rows, is_stated, context)?;
    } else {
        keep_audited(truth, &reasons, rows, is_stated, context)?;
    }
    if !is_stated && let Some(fact) = deleted_lines(truth, &reasons, rows, seems_empty) {
        return Err(ask_about_blanks(&truth.path, fact));
    }
    Ok(())
}

/// Keeps the audited rows, and those that were drawn for their applied labels and have any answer.
fn keep_drawn(
    truth: &Table<'_, Option<bool>>,
    reasons: &[Reason],
    rows: &mut [Option<usize>],
    is_stated: bool,
    context: &Context<'_>,
) -> Result<(), Error> {
    let mut applied = rows.to_vec();
    let has_applied = keep(&mut applied, |row| reasons[row].is_applied) > 0;
    if keep(rows, |row| reasons[row].is_audit) > 0 || !has_applied {
        keep_audited(truth, reasons, rows, is_stated, context)?;
    }
    keep(&mut applied, |row| truth.values.row(row).any(|label| label.is_some()));
    for (row, applied) in rows.iter_mut().zip(applied) {
        *row = row.or(applied);
    }
    Ok(())
}

fn keep_answered(
    truth: &Table<'_, Option<bool>>,
    rows: &mut [Option<usize>],
    context: &Context<'_>,
) -> Result<(), Error> {
    let kept = keep(rows, |row| truth.values.row(row).any(|label| label.is_some()));
    if kept == 0 {
        return Err(Error::file(&truth.path, "no reviewer has answered any of these rows"));
    }
    let fact =
        format!("only the reviewers' answers in {kept} rows of {} count as the truth", truth.path.display());
    let advice =
        message![", so hard rows weigh too much here; ", Argument::Check, " uses the audited rows alone"];
    context.warn(WarningKind::Matching, message![fact, advice]);
    Ok(())
}

/// Keeps the rows that were drawn at random and answered in full. `is_stated` if the user says that those are a random
/// sample.
fn keep_audited(
    truth: &Table<'_, Option<bool>>,
    reasons: &[Reason],
    rows: &mut [Option<usize>],
    is_stated: bool,
    context: &Context<'_>,
) -> Result<(), Error> {
    let audited = keep(rows, |row| reasons[row].is_audit);
    if audited == 0 {
        let fault = "no row was audited for all its labels, and rows that were opened because they were hard, or had a \
                     label applied, are no fair sample";
        return Err(Error::file(&truth.path, message![fault, "; write the sheet with ", Argument::Audit]));
    }
    // Lines that nobody reached are a random part of the audit, but only the user can tell them from those that were
    // left empty since no label applies. And someone who marks only what applies, or only demur's mistakes, completes
    // some kinds of row more often than others.
    let started = keep(rows, |row| truth.values.row(row).any(|label| label.is_some()));
    let complete = keep(rows, |row| truth.values.row(row).all(|label| label.is_some()));
    let has_a_no = rows.iter().flatten().any(|&row| truth.values.row(row).any(|label| label == Some(false)));
    let is_overlooked = started + 1 == audited && says_none(truth, rows.iter().flatten().copied());
    let is_fair =
        has_a_no && (is_stated || (started == audited || is_overlooked) && are_slips(complete, audited));
    if complete < audited && !is_fair {
        let fact = format!("{} of its {audited} audited rows lack answers", audited - complete);
        return Err(ask_about_blanks(&truth.path, fact));
    }
    if complete < audited {
        let (lacking, path) = (audited - complete, truth.path.display());
        let message =
            format!("{lacking} of the {audited} audited rows of {path} lack answers, and are left out");
        context.warn(WarningKind::Matching, message);
    }
    Ok(())
}

/// What shows that lines were deleted. Those in which no label applies may be, and there every applied label is wrong.
fn deleted_lines(
    truth: &Table<'_, Option<bool>>,
    reasons: &[Reason],
    rows: &[Option<usize>],
    seems_empty: &[bool],
) -> Option<String> {
    let mut found = BTreeMap::<usize, usize>::new();
    for (row, tag) in truth.policy_tags() {
        if let Some(size @ 1..) = split_tag(tag).1 {
            *found.entry(size).or_default() += usize::from(reasons[row].is_drawn());
        }
    }
    if !found.is_empty() {
        // The table may join several batches, whose audits have the same size.
        let (size, found) = found.into_iter().find(|&(size, found)| found == 0 || found % size > 0)?;
        return Some(format!(
            "{} of the {size} lines of an audit seem to be deleted, or not merged",
            size - found % size
        ));
    }

    // Without the sheet's `row_check`, that shows only where the model finds no label either.
    let audited = || {
        rows.iter()
            .zip(seems_empty)
            .filter_map(|(row, &is_empty)| Some((row.filter(|&row| reasons[row].is_audit)?, is_empty)))
    };
    let says_none = says_none(truth, audited().map(|(row, _)| row));
    let share = seems_empty.iter().filter(|&&is_empty| is_empty).count() as f64 / seems_empty.len() as f64;
    let expected = share * audited().count() as f64;
    let lacking = expected - audited().filter(|&(_, is_empty)| is_empty).count() as f64;
    let fact =
        "its audit has too few of the rows in which the model finds no label, so lines seem to be deleted";
    (!says_none && lacking > 2.0 + STANDARD_ERRORS * (expected * (1.0 - share)).sqrt()).then(|| fact.into())
}

/// Whether the reviewers are known to write it down when no label applies.
fn says_none(truth: &Table<'_, Option<bool>>, mut rows: impl Iterator<Item = usize>) -> bool {
    rows.any(|row| truth.values.row(row).all(|label| label == Some(false)))
}

/// The hash of a sheet's policy, and the number of its lines that were drawn at random.
fn split_tag(tag: &str) -> (&str, Option<usize>) {
    tag.split_once('-').map_or((tag, None), |(policy, drawn)| (policy, drawn.parse().ok()))
}

/// Whether so few of some lines lack answers that a reviewer may have overlooked them.
pub(crate) fn are_slips(complete: usize, lines: usize) -> bool {
    lines - complete <= (lines / LINES_PER_SLIP).max(1)
}

/// The error for an audit whose answered rows may be of one kind.
pub(crate) fn ask_about_blanks(path: &Path, fact: impl Display) -> Error {
    let question = format!(
        "{fact}; have them answered, with \"none\" where no label applies, or if a blank means no, put x in the sheet's \
         column {BLANKS_MEAN_NO}, and merge again. If the other rows are a random sample, as when the sheet was \
         answered from the top and not finished, give "
    );
    Error::file(path, message![question, Argument::RowsWithoutTruth.set(AbsentRows::NotSampled)])
}

/// Forgets the rows that are not wanted, and counts the rest.
fn keep(rows: &mut [Option<usize>], is_wanted: impl Fn(usize) -> bool) -> usize {
    for row in rows.iter_mut() {
        *row = row.filter(|&row| is_wanted(row));
    }
    rows.iter().flatten().count()
}
