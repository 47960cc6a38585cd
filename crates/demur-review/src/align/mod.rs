//! The true labels of each row of probabilities or predictions.

use std::collections::{BTreeSet, HashSet};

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

/// Which rows of a merged table serve as the truth.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rows {
    /// All in which a reviewer answered something.
    Any,
    /// Only those that were drawn at random, as a guarantee needs.
    Audited,
}

impl TruthSource<'_> {
    /// The truth for each row and label of `table`, which keeps only the rows that the truth has.
    pub(crate) fn align<T: Cell>(
        self,
        table: &mut Table<'_, T>,
        wanted: Rows,
        options: &DataOptions,
        warnings: &mut Vec<Warning>,
        observer: &dyn Observer,
    ) -> Result<Aligned, Error> {
        let mut truth = self.load(table, options, warnings, observer)?;
        let mut rows = match_rows(table, &truth.table, &options.id, warnings)?;
        let is_merged = truth.table.is_merged();
        if is_merged {
            keep_reviewed(&mut truth.table, &mut rows, wanted, warnings)?;
        }
        let kept: Vec<usize> = (0..rows.len()).filter(|&row| rows[row].is_some()).collect();
        if kept.len() < rows.len() {
            table.keep_rows(&kept);
        }
        let rows: Vec<usize> = rows.into_iter().flatten().collect();
        let columns = match_labels(table, &truth, &rows, options, warnings)?;
        let aligned = Array2::from_shape_fn((rows.len(), columns.len()), |(row, label)| {
            truth.table.value(rows[row], &columns[label])
        });

        let missing = aligned.iter().filter(|label| label.is_none()).count();
        if missing == aligned.len() {
            return Err(Error::file(&truth.table.path, "every true label of these rows is missing"));
        }
        // A spreadsheet's blanks may have been meant as 0.
        if missing > 0 && !is_merged {
            let (all, path) = (aligned.len(), truth.table.path.display());
            let fact = format!("{missing} of the {all} true labels in {path} are missing, and are left out");
            warn(
                warnings,
                message![fact, "; if a blank means no, give ", Argument::LabelValues.set("blank=0")],
            );
        }
        Ok(Aligned { truth: aligned, rows })
    }
}

/// Takes out of a merged table what demur decided, which would agree with itself, and out of `rows` those that are
/// not `wanted`.
fn keep_reviewed(
    truth: &mut Table<'_, Option<bool>>,
    rows: &mut [Option<usize>],
    wanted: Rows,
    warnings: &mut Vec<Warning>,
) -> Result<(), Error> {
    for label in 0..truth.labels.len() {
        for (row, is_reviewed) in truth.reviewed(label).into_iter().flatten().enumerate() {
            if !is_reviewed {
                truth.values[[row, label]] = None;
            }
        }
    }
    let reasons = truth.reasons();
    let is_answered = |row: usize| truth.values.row(row).iter().any(Option::is_some);
    let unanswered = rows.iter().flatten().filter(|&&row| reasons[row].is_audit && !is_answered(row)).count();
    for row in rows.iter_mut() {
        *row = row.filter(|&row| is_answered(row) && (wanted == Rows::Any || reasons[row].is_audit));
    }

    let (kept, path) = (rows.iter().flatten().count(), truth.path.display());
    match wanted {
        Rows::Audited if kept == 0 => {
            let message = message![
                "no audited row has answers, and rows that were opened because they were hard are no fair sample; write the sheet with ",
                Argument::Audit
            ];
            return Err(Error::file(&truth.path, message));
        }
        Rows::Audited if unanswered > 0 => {
            warn(
                warnings,
                format!(
                    "{unanswered} of the {} audited rows of {path} have no answers; the rest stand for all only if these are no easier or harder",
                    kept + unanswered
                ),
            );
        }
        Rows::Audited => {}
        Rows::Any if kept == 0 => {
            return Err(Error::file(&truth.path, "no reviewer has answered any of these rows"));
        }
        Rows::Any => {
            let fact = format!("only the reviewers' answers in {kept} rows of {path} count as the truth");
            warn(
                warnings,
                message![
                    fact,
                    ", so hard rows weigh too much here; ",
                    Argument::Check,
                    " uses the audited rows alone"
                ],
            );
        }
    }
    Ok(())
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
fn match_rows<T: Clone>(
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
fn match_labels<T: Cell>(
    table: &mut Table<'_, T>,
    LoadedTruth { table: truth, found }: &LoadedTruth<'_>,
    rows: &[usize],
    options: &DataOptions,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Vec<usize>>, Error> {
    if table.naming == Naming::Unnamed {
        take_names(table, truth)?;
    }
    let by_number = match found {
        Found::Numbered => as_label_numbers(table, truth, warnings),
        _ => as_positions(table, truth, warnings),
    };
    let keeps_names = table.naming == Naming::Pinned || by_number.is_some();
    let names = by_number.unwrap_or_else(|| table.labels.clone());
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
    if truth.naming == Naming::Lists && options.list_separator.is_none() {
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
    if !keeps_names {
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

/// The names in a LIBSVM file of labels that are known by number. Scores that are written as `3:0.9` read as the
/// feature `x3`, and mean the label 3.
fn as_label_numbers<T>(
    table: &Table<'_, T>,
    truth: &Table<'_, Option<bool>>,
    warnings: &mut Vec<Warning>,
) -> Option<Vec<String>> {
    let number =
        |name: &String| Some(format!("y{}", name.strip_prefix('x').unwrap_or(name).parse::<usize>().ok()?));
    let names: Vec<String> = table.labels.iter().map(number).collect::<Option<_>>()?;
    let (first, path) = (quote(table.labels.first()?), truth.path.display());
    warn(warnings, format!("{first} is taken for the label {} of {path}, and so on", &names[0][1..]));
    Some(names)
}

/// The truth's names, for columns that are only numbered from 0, as those of a NumPy array are.
fn as_positions<T>(
    table: &Table<'_, T>,
    truth: &Table<'_, Option<bool>>,
    warnings: &mut Vec<Warning>,
) -> Option<Vec<String>> {
    let is_numbered =
        table.labels.iter().zip(0..).all(|(name, number)| name.parse() == Ok::<usize, _>(number));
    let has_words = truth.labels.iter().all(|name| name.parse::<usize>().is_err());
    // The labels of lists have no order of their own.
    let are_columns = table.naming != Naming::Lists && truth.naming != Naming::Lists;
    if !(is_numbered && has_words && are_columns) || table.labels.len() != truth.labels.len() {
        return None;
    }
    let (own, other) = (table.path.display(), truth.path.display());
    warn(
        warnings,
        format!(
            "labels are matched by position, since {own} only numbers them; in {other} they are {}",
            some_of(&truth.labels)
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

/// A name such as `billing#login` is two labels. Taken for one, it would make both look irrelevant.
fn refuse_unsplit_lists(
    labels: &[String],
    truth: &Table<'_, Option<bool>>,
    others: &[usize],
) -> Result<(), Error> {
    let known: HashSet<String> = labels.iter().map(|label| simplified(label)).collect();
    // If no row has two labels, then nothing was split at all.
    let are_single = truth
        .values
        .rows()
        .into_iter()
        .all(|row| row.iter().filter(|&&value| value == Some(true)).count() < 2);
    for name in others.iter().map(|&column| &truth.labels[column]) {
        let marks: BTreeSet<char> = name.chars().filter(|c| !c.is_alphanumeric()).collect();
        for mark in marks {
            let parts: Vec<String> =
                name.split(mark).map(simplified).filter(|part| !part.is_empty()).collect();
            let found = parts.iter().filter(|&part| known.contains(part)).count();
            let is_unsplit = match mark {
                // These also join the words of one name.
                '-' | '_' | '.' | ' ' => found == parts.len() && are_single,
                _ => found == parts.len() || found > 0 && are_single,
            };
            if parts.len() < 2 || !is_unsplit {
                continue;
            }
            let fix = match mark {
                ' ' => Argument::Labels.set("words:COLUMN"),
                _ => Argument::ListSeparator.set(quote(&mark.to_string())),
            };
            let fault = format!(
                "{} reads as one label, but has labels as its parts; to split it, give ",
                quote(name)
            );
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
