//! The true labels of each row of probabilities or predictions.

use std::collections::HashSet;

use demur_core::{Argument, Message, Observer, Warning, WarningKind, message, quote, some_of};
use demur_data::DataOptions;
use demur_decide::Answer;
use ndarray::Array2;

use crate::columns::Bookkeeping;
use crate::error::suggestion;
use crate::input::{Naming, Table};
use crate::matching::{Pairing, RowMatcher, simplified};
use crate::probabilities::whole_numbers;
use crate::truth::{Found, LoadedTruth};
use crate::{Error, TruthSource};

/// How many of the truth's other labels a warning names.
const SHOWN: usize = 8;

/// What a table has for each row and label.
pub(crate) trait Cell: Clone {
    /// What a row with this cell has for a label that its list leaves out.
    fn unlisted(&self) -> Self;
}

impl Cell for f64 {
    fn unlisted(&self) -> Self {
        0.0
    }
}

impl Cell for Answer {
    fn unlisted(&self) -> Self {
        if *self == Self::Abstain { Self::Abstain } else { Self::Label(false) }
    }
}

/// The truth for a table.
pub(crate) struct Aligned {
    /// The table's rows × its labels.
    pub(crate) truth: Array2<Option<bool>>,
    /// Where each of those rows is in the truth.
    pub(crate) rows: Vec<usize>,
}

impl TruthSource<'_> {
    /// The truth for each row and label of `table`, which keeps only the rows that the truth has.
    pub(crate) fn align<T: Cell>(
        self,
        table: &mut Table<'_, T>,
        options: &DataOptions,
        warnings: &mut Vec<Warning>,
        observer: &dyn Observer,
    ) -> Result<Aligned, Error> {
        let truth = self.load(table, options, warnings, observer)?;
        let rows = match_rows(table, &truth.table, &options.id, warnings)?;
        let kept: Vec<usize> = (0..rows.len()).filter(|&row| rows[row].is_some()).collect();
        if kept.len() < rows.len() {
            table.keep_rows(&kept);
        }
        let rows: Vec<usize> = rows.into_iter().flatten().collect();
        let columns = match_labels(table, &truth, &rows, warnings)?;
        let aligned = Array2::from_shape_fn((rows.len(), columns.len()), |(row, label)| {
            truth.table.value(rows[row], &columns[label])
        });

        let missing = aligned.iter().filter(|label| label.is_none()).count();
        if missing == aligned.len() {
            return Err(Error::file(&truth.table.path, "every true label of these rows is missing"));
        }
        // A spreadsheet's blanks may have been meant as 0.
        if missing > 0 {
            let message = format!(
                "{missing} of the {} true labels in {} are missing, and are left out; write 0 where a label does \
                 not apply",
                aligned.len(),
                truth.table.path.display()
            );
            warn(warnings, message);
        }
        Ok(Aligned { truth: aligned, rows })
    }
}

/// Each row's repeat, if the table has the column.
pub(crate) fn repeats<T>(table: &Table<'_, T>) -> Result<Option<Vec<usize>>, Error> {
    match Bookkeeping::among(&table.ids.names) {
        Some(names) => whole_numbers(&table.path, &table.ids, &names.repeat),
        // Outside a run's file, a column of this name may hold anything.
        None => Ok(whole_numbers(&table.path, &table.ids, "repeat").unwrap_or(None)),
    }
}

/// For each row of `table` the truth's, if it has one. Rows that only one side has are counted in a warning.
pub(crate) fn match_rows<T: Clone>(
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

/// For each label of `table`, the truth's columns that spell it. `rows` are the truth's that are used.
///
/// The table takes the truth's names if it has none, and loses a prefix or a suffix that the truth lacks.
pub(crate) fn match_labels<T: Cell>(
    table: &mut Table<'_, T>,
    LoadedTruth { table: truth, found }: &LoadedTruth<'_>,
    rows: &[usize],
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Vec<usize>>, Error> {
    if table.naming == Naming::Unnamed {
        take_names(table, truth)?;
    }
    let names = if *found == Found::Numbered {
        as_label_numbers(table, truth, warnings)
    } else {
        table.labels.clone()
    };
    let pairing = Pairing::new(&names, &truth.labels);
    warnings.extend(pairing.note(&names, &truth.labels, &truth.path));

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
    let others: Vec<usize> = (0..truth.labels.len()).filter(|column| !used.contains(column)).collect();
    if truth.naming == Naming::Lists {
        refuse_unsplit_lists(&pairing.stems, truth, &others)?;
    }
    if !never_listed.is_empty() {
        let fault =
            format!("no row lists {}; the lists name {}", some_of(&never_listed), some_of(&truth.labels));
        if used.is_empty() {
            return Err(Error::file(&truth.path, fault));
        }
        warn(warnings, format!("{}: {fault}", truth.path.display()));
    }
    if table.naming != Naming::Pinned && *found != Found::Numbered {
        table.labels = pairing.stems;
    }
    if others.is_empty() {
        return Ok(columns);
    }

    let (own, other) = (table.path.display(), truth.path.display());
    let counted = count_rows(truth, &others, rows);
    if table.naming == Naming::Lists {
        warn(
            warnings,
            format!("no row of {own} lists {counted} of {other}, which is scored as never predicted"),
        );
        add_unlisted(table, others.iter().map(|&column| truth.labels[column].clone()));
        columns.extend(others.iter().map(|&column| vec![column]));
        return Ok(columns);
    }
    let covered = format!("the figures, and any guarantee, cover only {}", some_of(&table.labels));
    let message = if *found == Found::ByLook {
        message![
            format!(
                "{other} has 0 and 1 in {counted} too, which {own} lacks; {covered}. If those are no labels, say which are with "
            ),
            Argument::Labels
        ]
    } else {
        format!("{other} has the label {counted}, which {own} lacks; {covered}").into()
    };
    warn(warnings, message);
    Ok(columns)
}

fn take_names<T>(table: &mut Table<'_, T>, truth: &Table<'_, Option<bool>>) -> Result<(), Error> {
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

/// Scores that are written as `3:0.9` read as the feature `x3`, and mean the label 3.
fn as_label_numbers<T>(
    table: &Table<'_, T>,
    truth: &Table<'_, Option<bool>>,
    warnings: &mut Vec<Warning>,
) -> Vec<String> {
    let number = |name: &String| Some(format!("y{}", name.strip_prefix('x')?.parse::<usize>().ok()?));
    let Some(names) = table.labels.iter().map(number).collect::<Option<Vec<_>>>() else {
        return table.labels.clone();
    };
    let message = format!(
        "{} is taken for the label {} of {}, not for its feature, and so on",
        quote(&table.labels[0]),
        &names[0][1..],
        truth.path.display()
    );
    warn(warnings, message);
    names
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

/// A name such as `billing#login` is two labels. Taken for one, it would make both look irrelevant.
fn refuse_unsplit_lists(
    labels: &[String],
    truth: &Table<'_, Option<bool>>,
    others: &[usize],
) -> Result<(), Error> {
    let known: HashSet<String> = labels.iter().map(|label| simplified(label)).collect();
    for name in others.iter().map(|&column| &truth.labels[column]) {
        // Hyphens, points and underscores join the words of one name.
        let mut marks: Vec<char> =
            name.chars().filter(|&c| !c.is_alphanumeric() && !"-_.".contains(c)).collect();
        marks.sort_unstable();
        marks.dedup();
        for mark in marks {
            let parts: Vec<String> =
                name.split(mark).map(simplified).filter(|part| !part.is_empty()).collect();
            if parts.len() < 2 || !parts.iter().all(|part| known.contains(part)) {
                continue;
            }
            let fix = match mark {
                ' ' => Argument::Labels.set("words:COLUMN"),
                _ => Argument::ListSeparator.set(quote(&mark.to_string())),
            };
            let fault =
                format!("{} reads as one label, but its parts are labels; to split it, give ", quote(name));
            return Err(Error::file(&truth.path, message![fault, fix]));
        }
    }
    Ok(())
}

/// The first few of these labels, each with the number of `rows` to which it applies.
fn count_rows(truth: &Table<'_, Option<bool>>, labels: &[usize], rows: &[usize]) -> String {
    let mut parts = Vec::new();
    for &label in labels.iter().take(SHOWN) {
        let count = rows.iter().filter(|&&row| truth.values[[row, label]] == Some(true)).count();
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

fn add_unlisted<T: Cell>(table: &mut Table<'_, T>, labels: impl Iterator<Item = String>) {
    let listed = table.labels.len();
    table.labels.extend(labels);
    let cell = |(row, label): (usize, usize)| {
        if label < listed { table.values[[row, label]].clone() } else { table.values[[row, 0]].unlisted() }
    };
    table.values = Array2::from_shape_fn((table.values.nrows(), table.labels.len()), cell).into();
}

fn warn(warnings: &mut Vec<Warning>, message: impl Into<Message>) {
    warnings.push(Warning::new(WarningKind::Matching, message));
}
