//! A sheet belongs to the decisions that it was written with. Identifiers alone do not show that: they may start
//! again each day, and the same rows may have been decided again at another cost.

use std::collections::BTreeSet;

use demur_core::{Decision, quote};

use super::answers::{AnswerFile, AnswerLine};
use crate::Error;
use crate::matching::id_value;
use crate::matching::input::Table;
use crate::matching::own_columns::{APPLIED, TO_ANSWER, YOUR_TAGS};
use crate::review::sheet::{RowChecks, list_of};

/// Refuses a file if what demur wrote in one of its lines does not fit that line's row. `rows` has each line's.
pub(super) fn check(file: &AnswerFile, rows: &[usize], decisions: &Table<'_, Decision>) -> Result<(), Error> {
    let checks = RowChecks::new(&decisions.labels, None);
    let losses = file.lines.iter().any(|line| line.row_check.is_some()).then(|| decisions.expected_losses());
    // Where an earlier merge has put in a reviewer's answers, demur's own are no longer known.
    let reviewed = decisions.reviewed(false);

    for (position, (line, &row)) in file.lines.iter().zip(rows).enumerate() {
        let is_reviewed = reviewed.as_ref().is_some_and(|all| all.row(row).any(|is_reviewed| is_reviewed));
        let answers = (!is_reviewed).then(|| decisions.values.row(row));
        let loss = losses.iter().flatten().next().map(|losses| losses[row]);
        let fits = match &line.row_check {
            Some(cell) => checks.fits(cell, answers, loss),
            None => is_reviewed || fits_in_words(line, decisions, row),
        };
        if fits && !is_reviewed && !has_own_lists(line, decisions, row) {
            let fault = format!(
                "its row {} was changed in {TO_ANSWER} or {APPLIED}, which are not read as answers; answer in \
                 {YOUR_TAGS} or under the labels, and put back what the sheet had or delete those columns",
                position + 1
            );
            return Err(Error::file(&file.path, fault));
        } else if !fits {
            let open = list_of(&decisions.labels, labels_with(Decision::Abstain, decisions, row));
            let asked = line.to_answer.as_ref().map(|asked| format!("asks for {}, and ", quote(asked)));
            let fault = format!(
                "this sheet was written for other decisions than {}: its row {} {}does not fit row {} of the decisions, \
                 which leaves {} open. Give the decisions that were written with it",
                decisions.path.display(),
                position + 1,
                asked.unwrap_or_default(),
                row + 1,
                if open.is_empty() { "nothing".into() } else { quote(&open) }
            );
            return Err(Error::file(&file.path, fault));
        }
    }
    Ok(())
}

/// Whether the labels that a line asks for and calls applied are the row's. An audited one asks for more, and shows less.
fn has_own_lists(line: &AnswerLine, decisions: &Table<'_, Decision>, row: usize) -> bool {
    let lists = |cell: &Option<String>, answer: Decision| {
        let names = list_of(&decisions.labels, labels_with(answer, decisions, row));
        // A workbook has them likeliest first.
        let parts = |list: &str| list.split(", ").map(id_value).collect::<BTreeSet<_>>();
        cell.as_ref().is_none_or(|cell| *cell == names || parts(cell) == parts(&names))
    };
    let is_plain = line.reason.is_unsure && !line.reason.is_drawn();
    !is_plain || lists(&line.to_answer, Decision::Abstain) && lists(&line.applied, Decision::Relevant)
}

/// For a line without its check: whether it also suggests just the row's open labels.
fn fits_in_words(line: &AnswerLine, decisions: &Table<'_, Decision>, row: usize) -> bool {
    let open = || labels_with(Decision::Abstain, decisions, row);
    let suggests_open = |cell: &String| {
        let names = |label: usize| {
            [": ", " ("].iter().any(|end| cell.contains(&format!("{}{end}", decisions.labels[label])))
        };
        cell.matches("%)").count() == open().count() && open().all(names)
    };
    line.suggests.as_ref().is_none_or(suggests_open) && has_own_lists(line, decisions, row)
}

fn labels_with(answer: Decision, decisions: &Table<'_, Decision>, row: usize) -> impl Iterator<Item = usize> {
    decisions.values.row(row).find(move |own| own == answer)
}
