//! Which row of the decisions each line of answers is for.

use std::borrow::Cow;

use demur_core::{Argument, Decision, message};
use demur_data::simplified;

use super::answers::AnswerFile;
use super::ownership;
use crate::Error;
use crate::context::Context;
use crate::matching::input::Table;
use crate::matching::own_columns::ROW_NUMBER;
use crate::matching::{RowIndex, RowMatcher, Side, id_value};

/// For each line of `file`, its row. `named` are the columns that the user chose to match by.
pub(super) fn find(
    file: &AnswerFile,
    decisions: &Table<'_, Decision>,
    named: &[String],
    context: &Context<'_>,
) -> Result<Vec<usize>, Error> {
    if file.lines.is_empty() {
        return Ok(Vec::new());
    }
    let numbers: Option<Vec<usize>> = file.lines.iter().map(|line| line.row).collect();
    if named.iter().any(|name| name == ROW_NUMBER) {
        let fault = format!("not every row has a {ROW_NUMBER}, which ");
        let fault = message![fault, Argument::Id, " names; put back what the sheet had"];
        let numbers = numbers.ok_or_else(|| Error::file(&file.path, fault))?;
        return check_numbers(file, decisions, &numbers).map(|()| numbers);
    }
    let fit = |numbers: &Vec<usize>| {
        check_numbers(file, decisions, numbers).is_ok() && ownership::check(file, numbers, decisions).is_ok()
    };
    by_identifiers(file, decisions, named, numbers.clone(), context).map_err(|error| {
        let advice = ". If a spreadsheet has changed the identifiers, keep those of the decisions with ";
        let advised = || Error::invalid(message![error.message(), advice, Argument::Id.set(ROW_NUMBER)]);
        numbers.as_ref().is_some_and(fit).then(advised).unwrap_or(error)
    })
}

fn by_identifiers(
    file: &AnswerFile,
    decisions: &Table<'_, Decision>,
    named: &[String],
    numbers: Option<Vec<usize>>,
    context: &Context<'_>,
) -> Result<Vec<usize>, Error> {
    let (own, other) = (Side::new(&file.path, file.lines.len(), &file.ids, &[]), decisions.side());

    // A sheet shows text that people and spreadsheets may change, so one column that names the rows is enough.
    let mut key = named.to_vec();
    let is_named = |name: &str| named.is_empty() || named.iter().any(|id| simplified(id) == simplified(name));
    let naming = other.ids.iter().filter(|(name, _)| is_named(name)).find_map(|&(name, cells)| {
        let &(_, given) = own.ids.iter().find(|(own, _)| simplified(own) == simplified(name))?;
        RowIndex::new(Cow::Borrowed(cells)).is_ok().then_some((name, cells, given))
    });
    if let Some((name, cells, given)) = naming {
        // A spreadsheet turns 007 into 7, and the row's number shows that this is all that happened.
        let agrees = |(line, &row): (usize, &usize)| {
            row < cells.len()
                && (cells[row] == given[line] || id_value(&cells[row]) == id_value(&given[line]))
        };
        if let Some(numbers) = numbers.as_ref().filter(|numbers| numbers.iter().enumerate().all(agrees)) {
            return Ok(numbers.clone());
        }
        if key.is_empty() {
            key.push(name.to_owned());
        }
    }

    let mut matcher = RowMatcher::new(own, other);
    matcher.key = &key;
    if let Some(numbers) = numbers.filter(|_| key.is_empty() || !matcher.has_key()) {
        check_numbers(file, decisions, &numbers)?;
        matcher.numbers = Some(numbers);
    }
    if file.has_own_order {
        matcher.positions = None;
        if !matcher.has_key()
            && let Some(line) = file.lines.iter().position(|line| line.row.is_none())
        {
            let fault = format!(
                "row {} has neither an identifier nor a {ROW_NUMBER}, so nothing says what it answers; put back what \
                 the sheet had",
                line + 1
            );
            return Err(Error::file(&file.path, fault));
        }
    }
    // A row may come again, as in two reviewers' sheets pasted together. Its answers must then agree.
    matcher.repeats = Some((0..file.lines.len()).collect());
    let found = matcher.rows(context)?;
    if let Some(line) = found.iter().position(Option::is_none) {
        let (id, path) = (matcher.describe(line), decisions.path.display());
        let fault = format!("row {} has {id}, and no row of {path} does; correct or remove it", line + 1);
        return Err(Error::file(&file.path, fault));
    }
    Ok(found.into_iter().flatten().collect())
}

fn check_numbers(file: &AnswerFile, decisions: &Table<'_, Decision>, numbers: &[usize]) -> Result<(), Error> {
    let (path, rows) = (decisions.path.display(), decisions.values.nrows());
    let Some(position) = numbers.iter().position(|&row| row >= rows) else { return Ok(()) };
    let fault = format!(
        "row {} is for row {} of the decisions, but {path} has only {rows}; give the decisions that this sheet was \
         written with, in their order",
        position + 1,
        numbers[position] + 1
    );
    Err(Error::file(&file.path, fault))
}
