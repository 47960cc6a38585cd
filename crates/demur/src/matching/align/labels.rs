//! Which of the truth's columns each label is.

use std::collections::HashSet;

use demur_core::{Argument, Message, WarningKind, message, quote, some_of};
use demur_data::{DataOptions, badly_split};

use crate::Error;
use crate::context::Context;
use crate::matching::input::{Cell, Naming, Table};
use crate::matching::labels::Pairing;
use crate::matching::look::are_numbered;
use crate::matching::names::suggestion;
use crate::matching::truth_file::{Found, LoadedTruth};

/// How many of the truth's other labels a warning names.
const SHOWN: usize = 8;

/// The truth's labels that the table lacks.
#[derive(Default)]
pub(super) struct Unscored {
    pub(super) columns: Vec<usize>,
    /// What to ask about columns that may as well be features, and are left out.
    pub(super) doubt: Option<Message>,
}

/// For each label of `table`, the truth's columns that spell it, and the truth's other labels. `rows` are those in use.
///
/// The table takes the truth's names if it has none, and loses a prefix or a suffix that the truth lacks.
pub(super) fn match_labels<T: Cell>(
    table: &mut Table<'_, T>,
    LoadedTruth { table: truth, found, ignored, .. }: &LoadedTruth<'_>,
    rows: &[Option<usize>],
    options: &DataOptions,
    context: &Context<'_>,
) -> Result<(Vec<Vec<usize>>, Unscored), Error> {
    if table.naming == Naming::Unnamed {
        if truth.naming == Naming::Lists && *found != Found::Numbered {
            let fault = format!(
                "its lists have no order that {} could follow; name the columns",
                table.path.display()
            );
            return Err(Error::file(&truth.path, fault));
        }
        take_names(table, truth)?;
    }
    if truth.naming != Naming::Lists
        && let count @ 1.. = table.passed_through(&truth.labels)
    {
        let passed: Vec<String> = table.labels.drain(..count).collect();
        table.values = table.values.select_labels(&Vec::from_iter(count..table.values.ncols()));
        let message = format!(
            "{} has no {}, so that is taken to have passed through to {}, and is not scored",
            truth.path.display(),
            some_of(&passed),
            table.path.display()
        );
        context.warn(WarningKind::Matching, message);
    }
    let by_number = match found {
        Found::Numbered => as_label_numbers(table, truth, context),
        _ => as_positions(table, truth, context),
    };
    let keeps_names = table.naming == Naming::Pinned || by_number.is_some();
    let names = by_number.unwrap_or_else(|| table.labels.clone());
    let pairing = Pairing::new(&names, &truth.labels);
    context.warn_all(pairing.note(&names, &truth.labels, &truth.path));

    let (mut columns, mut never_listed) = (Vec::new(), Vec::new());
    for (label, name) in names.iter().enumerate() {
        if truth.naming == Naming::Lists {
            let spellings = pairing.spellings(label);
            if spellings.is_empty() {
                never_listed.push(name);
            }
            columns.push(spellings);
        } else {
            let column = pairing.column(label).ok_or_else(|| no_truth(name, truth, *found))?;
            columns.push(vec![column]);
        }
    }
    let used: HashSet<usize> = columns.iter().flatten().copied().collect();
    let is_other = |column: &usize| !used.contains(column) && !ignored.contains(column);
    let others: Vec<usize> = (0..truth.labels.len()).filter(is_other).collect();
    // Reviewers answer only some labels, and their names were checked when they were merged.
    let is_complete = !truth.has_answer_lists;
    if truth.naming == Naming::Lists && is_complete && !truth.is_listed && options.list_separator.is_none() {
        let suspects: Vec<&String> = others.iter().map(|&column| &truth.labels[column]).collect();
        let all_single = truth.values.rows().all(|row| row.count(|value| value == Some(true)) < 2);
        if let Some(fault) = badly_split(&suspects, &pairing.stems, all_single) {
            return Err(Error::file(&truth.path, fault));
        }
    }
    if is_complete && !never_listed.is_empty() {
        let fault =
            format!("no row lists {}; the lists name {}", some_of(&never_listed), some_of(&truth.labels));
        if used.is_empty() {
            return Err(Error::file(&truth.path, fault));
        }
        context.warn(WarningKind::Matching, format!("{}: {fault}", truth.path.display()));
    }
    if !keeps_names {
        table.labels = pairing.stems;
    }
    if others.is_empty() {
        return Ok((columns, Unscored::default()));
    }

    let (own, other) = (table.path.display(), truth.path.display());
    if *found == Found::AmongFeatures && !table.is_listed {
        let counted = count_rows(truth, &others, rows);
        let doubt = message![
            format!(
                "{other} has 0 and 1 in {counted} too, which {own} lacks; say which columns are labels with "
            ),
            Argument::Labels
        ];
        return Ok((columns, Unscored { columns: Vec::new(), doubt: Some(doubt) }));
    }
    let true_labels = |&row: &usize| truth.values.row(row).find(|value| value == Some(true));
    let true_somewhere: HashSet<usize> = rows.iter().flatten().flat_map(true_labels).collect();
    let missed = Vec::from_iter(others.iter().copied().filter(|label| true_somewhere.contains(label)));
    if !missed.is_empty() {
        let counted = count_rows(truth, &missed, rows);
        let fact = format!("{own} never names {counted} of {other}, and what it never names is missed");
        context
            .warn(WarningKind::Matching, message![fact, "; to leave a label out, give ", Argument::Ignore]);
    }
    if table.naming != Naming::Lists {
        return Ok((columns, Unscored { columns: others, doubt: None }));
    }
    // Lists of predictions say no to every label that they do not name.
    table.labels.extend(others.iter().map(|&column| truth.labels[column].clone()));
    table.values.widen(table.labels.len(), T::UNLISTED);
    columns.extend(others.iter().map(|&column| vec![column]));
    Ok((columns, Unscored::default()))
}

fn take_names<T: Clone>(table: &mut Table<'_, T>, truth: &Table<'_, Option<bool>>) -> Result<(), Error> {
    if truth.labels.len() != table.labels.len() {
        let message = format!(
            "there are {} labels, but {} have {} columns; name the columns, or give one for each label",
            truth.labels.len(),
            table.path.display(),
            table.labels.len()
        );
        return Err(Error::file(&truth.path, message));
    }
    table.labels.clone_from(&truth.labels);
    Ok(())
}

/// The names in a LIBSVM file of labels that are known by number. Scores that are written as `3:0.9` read as the
/// feature `x3`, and mean the label 3.
fn as_label_numbers<T: Clone>(
    table: &Table<'_, T>,
    truth: &Table<'_, Option<bool>>,
    context: &Context<'_>,
) -> Option<Vec<String>> {
    let number =
        |name: &String| Some(format!("y{}", name.strip_prefix('x').unwrap_or(name).parse::<usize>().ok()?));
    let names: Vec<String> = table.labels.iter().map(number).collect::<Option<_>>()?;
    let (first, path) = (quote(table.labels.first()?), truth.path.display());
    context.warn(
        WarningKind::Matching,
        format!("{first} is taken for the label {} of {path}, and so on", &names[0][1..]),
    );
    Some(names)
}

/// The truth's names, where either side's columns are only numbered, as those of a NumPy array are.
fn as_positions<T: Clone>(
    table: &Table<'_, T>,
    truth: &Table<'_, Option<bool>>,
    context: &Context<'_>,
) -> Option<Vec<String>> {
    // The labels of lists have no order of their own.
    if table.naming == Naming::Lists
        || truth.naming == Naming::Lists
        || table.labels.len() != truth.labels.len()
    {
        return None;
    }
    // `label_1` is the column 1 wherever it stands.
    if Pairing::new(&table.labels, &truth.labels).matched() == table.labels.len() {
        return None;
    }
    let are_words = |names: &[String]| names.iter().all(|name| name.parse::<usize>().is_err());
    let (numbered, named, names) = if are_numbered(&table.labels) && are_words(&truth.labels) {
        (table.path.display(), truth.path.display(), &truth.labels)
    } else if are_numbered(&truth.labels) && are_words(&table.labels) {
        (truth.path.display(), table.path.display(), &table.labels)
    } else {
        return None;
    };
    let names = some_of(names);
    context.warn(
        WarningKind::Matching,
        format!(
            "labels are matched by position, since {numbered} only numbers them; in {named} they are {names}"
        ),
    );
    Some(truth.labels.clone())
}

fn no_truth(name: &str, truth: &Table<'_, Option<bool>>, found: Found) -> Error {
    let advice = suggestion(name, "labels", &truth.labels);
    let message = if found == Found::Chosen {
        message![Argument::Labels, format!(" leaves out {}, which is needed; {advice}", quote(name))]
    } else {
        format!("there is no truth for the label {}; {advice}", quote(name)).into()
    };
    Error::file(&truth.path, message)
}

/// The first few of these labels, each with the number of `rows` to which it applies.
fn count_rows(truth: &Table<'_, Option<bool>>, labels: &[usize], rows: &[Option<usize>]) -> String {
    let mut parts = Vec::new();
    for &label in labels.iter().take(SHOWN) {
        let count = rows.iter().flatten().filter(|&&row| truth.values[[row, label]] == Some(true)).count();
        parts.push(format!(
            "{} ({count} row{})",
            quote(&truth.labels[label]),
            if count == 1 { "" } else { "s" }
        ));
    }
    match labels.len().saturating_sub(SHOWN) {
        0 => parts.join(", "),
        more => format!("{} and {more} more", parts.join(", ")),
    }
}
