//! Which of the truth's rows each row is.

use demur_core::{Argument, WarningKind, message};

use crate::Error;
use crate::context::Context;
use crate::matching::columns::Bookkeeping;
use crate::matching::input::{Cell, Table, whole_numbers};
use crate::matching::options::{AbsentRows, Purpose, ReadOptions};
use crate::matching::rows::RowMatcher;

/// Each row's repeat, if the table has the column.
pub(crate) fn repeats<T: Clone>(table: &Table<'_, T>) -> Result<Option<Vec<usize>>, Error> {
    match Bookkeeping::among(&table.ids.names) {
        Some(names) => whole_numbers(&table.path, &table.ids, &names.repeat),
        // Outside a run's file, a column of this name may hold anything.
        None => Ok(whole_numbers(&table.path, &table.ids, "repeat").unwrap_or(None)),
    }
}

/// For each row of `table` the truth's, if it has one, and in words the first that has none.
pub(super) fn match_rows<T: Clone>(
    table: &Table<'_, T>,
    truth: &Table<'_, Option<bool>>,
    key: &[String],
    context: &Context<'_>,
) -> Result<(Vec<Option<usize>>, Option<String>), Error> {
    let (own, other) = (table.path.display(), truth.path.display());
    let mut matcher = RowMatcher::new(table.side(), truth.side());
    // A bare array can only go by position, so the other's identifiers are no cause for doubt.
    if table.is_array && matcher.own.ids.is_empty() || truth.is_array && matcher.other.ids.is_empty() {
        (matcher.own.ids, matcher.other.ids) = Default::default();
    }
    matcher.key = key;
    matcher.repeats = repeats(table)?;
    if let Some(names) = Bookkeeping::among(&table.ids.names) {
        matcher.numbers = whole_numbers(&table.path, &table.ids, &names.row)?;
    }
    // A run counts a test file's rows on from its training file's.
    let has_key = matcher.has_key();
    if let Some(numbers) = &mut matcher.numbers
        && let Some(first) = first_of_test_file(numbers, truth.values.nrows())
    {
        for number in numbers {
            *number -= first;
        }
        if !has_key {
            let message = format!(
                "the column \"row\" of {own} starts at {first}, as it does after a training file of that many rows, \
                 so {other} is taken for the test file"
            );
            context.warn(WarningKind::Matching, message);
        }
    }
    let rows = matcher.rows(context)?;
    let first_absent = rows.iter().position(Option::is_none).map(|row| matcher.describe(row));
    Ok((rows, first_absent))
}

/// Settles the rows that only the truth has. If they count, they are added to the table with no label listed.
///
/// A table of lists has no line for a row in which the model found nothing, and leaving those out would hide misses.
pub(super) fn add_unscored_rows<T: Cell>(
    table: &mut Table<'_, T>,
    rows: &mut Vec<Option<usize>>,
    truth: &Table<'_, Option<bool>>,
    purpose: Purpose,
    options: &ReadOptions,
    context: &Context<'_>,
) -> Result<(), Error> {
    let all = truth.values.nrows();
    let mut is_scored = vec![false; all];
    rows.iter().flatten().for_each(|&row| is_scored[row] = true);
    let unscored: Vec<usize> = (0..all).filter(|&row| !is_scored[row]).collect();
    if unscored.is_empty() {
        return Ok(());
    }
    let (own, other) = (table.path.display(), truth.path.display());
    let question = message![
        format!(
            "{} of the {all} rows of {other} are not in {own}; if the model found nothing in them, give ",
            unscored.len()
        ),
        Argument::RowsWithoutScores.set(AbsentRows::NoLabels),
        ", and if it never saw them, ",
        Argument::RowsWithoutScores.set(AbsentRows::NotSampled)
    ];
    match options.rows_without_scores {
        None if purpose == Purpose::Guarantee
            && (table.is_listed || have_far_fewer_labels(truth, &is_scored)) =>
        {
            return Err(Error::invalid(question));
        }
        None => context.warn(WarningKind::Matching, message![question, ". Here they are left out"]),
        Some(AbsentRows::NotSampled) => {}
        Some(AbsentRows::NoLabels) => {
            unscored.iter().for_each(|_| table.values.push_row([], T::UNLISTED));
            for cells in &mut table.ids.columns {
                cells.extend(unscored.iter().map(|_| ""));
            }
            rows.extend(unscored.into_iter().map(Some));
        }
    }
    Ok(())
}

/// Whether the rows without scores have under half as many true labels as the others, beyond chance. That is how
/// they look when only the rows with a detection were saved.
fn have_far_fewer_labels(truth: &Table<'_, Option<bool>>, is_scored: &[bool]) -> bool {
    const STANDARD_ERRORS: f64 = 4.0;
    let (mut rows, mut labels) = ([0.0_f64; 2], [0.0_f64; 2]);
    for (row, &is_scored) in truth.values.rows().zip(is_scored) {
        if row.any(|label| label.is_some()) {
            rows[usize::from(is_scored)] += 1.0;
            labels[usize::from(is_scored)] += row.count(|label| label == Some(true)) as f64;
        }
    }
    let expected = rows[0] * labels[1] / rows[1];
    let standard_error = (expected * (1.0 + rows[0] / rows[1])).sqrt();
    2.0 * labels[0] < expected && expected - labels[0] > STANDARD_ERRORS * standard_error
}

/// The first of `numbers`, if they run on from there through just as many rows as the truth has.
fn first_of_test_file(numbers: &[usize], rows: usize) -> Option<usize> {
    let (&first, &last) = (numbers.iter().min()?, numbers.iter().max()?);
    (first > 0 && numbers.len() == rows && last - first + 1 == rows).then_some(first)
}
