//! Which of the truth's rows each row is.

use std::collections::HashSet;

use demur_core::Warning;

use super::warn;
use crate::review::Error;
use crate::review::columns::Bookkeeping;
use crate::review::input::Table;
use crate::review::matching::RowMatcher;
use crate::review::probabilities::whole_numbers;

/// Each row's repeat, if the table has the column.
pub(crate) fn repeats<T>(table: &Table<'_, T>) -> Result<Option<Vec<usize>>, Error> {
    match Bookkeeping::among(&table.ids.names) {
        Some(names) => whole_numbers(&table.path, &table.ids, &names.repeat),
        // Outside a run's file, a column of this name may hold anything.
        None => Ok(whole_numbers(&table.path, &table.ids, "repeat").unwrap_or(None)),
    }
}

/// For each row of `table` the truth's, if it has one. Rows that only one side has are counted in a warning.
pub(super) fn match_rows<T: Clone>(
    table: &Table<'_, T>,
    truth: &Table<'_, Option<bool>>,
    key: &[String],
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Option<usize>>, Error> {
    let (own, other) = (table.path.display(), truth.path.display());
    let mut matcher = RowMatcher::new(table.side(), truth.side());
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
            warn(warnings, message);
        }
    }
    let rows = matcher.rows(warnings)?;

    if let Some(first) = rows.iter().position(Option::is_none) {
        let (lacking, all) = (rows.iter().filter(|row| row.is_none()).count(), rows.len());
        let message = format!(
            "{lacking} of the {all} rows of {own} are not in {other}, and are left out, such as {}; the rest stand \
             for all only if they were drawn at random",
            matcher.describe(first)
        );
        warn(warnings, message);
    }
    let all = truth.values.nrows();
    let unused = all - rows.iter().flatten().collect::<HashSet<_>>().len();
    if unused > 0 {
        warn(warnings, format!("{unused} of the {all} rows of {other} are not in {own}, and are left out"));
    }
    Ok(rows)
}

/// The first of `numbers`, if they run on from there through just as many rows as the truth has.
fn first_of_test_file(numbers: &[usize], rows: usize) -> Option<usize> {
    let (&first, &last) = (numbers.iter().min()?, numbers.iter().max()?);
    (first > 0 && numbers.len() == rows && last - first + 1 == rows).then_some(first)
}
