//! Finding the true labels among a file's columns.

use std::sync::atomic::{AtomicBool, Ordering};

use demur_core::{Argument, Hint, Message, message, quote, some_of};
use demur_data::{Batch, DataOptions, Format, LabelChoice, LabelValues, NameIndex, TableReader, TableSource};

use super::answer_lists;
use super::input::{Naming, Table};
use super::labels::Pairing;
use super::look::{are_numbered, has_label_values, is_named_like_an_id, is_nearly_a_label};
use super::names::suggestion;
use super::options::Purpose;
use super::own_columns::{SUGGESTS, end_of_decisions};
use super::provenance::REVIEWED_LABELS;
use super::read::{has_column, list_column, open_shared, read_all, read_declared, settle_labels};
use super::truth_roles::{Role, Roles};
use crate::Error;
use crate::context::Context;

/// All the labels that the truth has.
pub(crate) struct LoadedTruth<'a> {
    pub(crate) table: Table<'a, Option<bool>>,
    pub(crate) found: Found,
    /// The listed labels that the user left out.
    pub(crate) ignored: Vec<usize>,
    /// The columns that were not read as labels, and may yet be some.
    pub(crate) unread: Vec<String>,
}

impl<'a> LoadedTruth<'a> {
    pub(super) fn new(table: Table<'a, Option<bool>>, found: Found) -> Self {
        Self { table, found, ignored: Vec::new(), unread: Vec::new() }
    }

    /// What to ask about the unread columns.
    pub(crate) fn doubt(&self) -> Option<Message> {
        let (path, names) = (self.table.path.display(), some_of(&self.unread));
        let fact = format!("{path} may have a label in {names} too; say which columns are labels with ");
        (!self.unread.is_empty()).then(|| message![fact, Argument::Labels])
    }
}

/// How the truth's labels were told from its other columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Found {
    /// The file or the caller says which they are.
    Declared,
    /// They are a LIBSVM file's label numbers.
    Numbered,
    /// The user's choice of labels says so.
    Chosen,
    /// They are the columns with the other table's names, and any further ones that have only a label's values.
    ByLook,
    /// The same in a table that has features too, so that those further columns may be either.
    AmongFeatures,
}

pub(super) fn read_file<'a, T: Clone>(
    source: TableSource,
    subject: &Table<'_, T>,
    purpose: Purpose,
    options: &DataOptions,
    context: &Context<'_>,
) -> Result<LoadedTruth<'a>, Error> {
    let mut reader = open_shared(source, options, context)?;
    if reader.position(SUGGESTS).is_some() {
        let fix = " turns it and its decisions into a table of true labels";
        return Err(reader.error(message!["this is a review sheet; ", Hint::Workflow("merge"), fix]).into());
    }
    if let (Some(columns), Some(_)) = (answer_lists::columns(&reader), reader.position(REVIEWED_LABELS)) {
        let table = answer_lists::read(&mut reader, columns, options, context)?;
        return Ok(LoadedTruth::new(table, Found::Declared));
    }
    let list = list_column(&reader, options);
    let mut options = options.clone();
    // These options serve two tables, so each takes what the other has not used up.
    options.ignore.retain(|name| has_column(&reader, name) || !subject.spare.contains(name));
    let is_listed_label = |name: &mut String| list.is_some() && !has_column(&reader, name);
    let ignored_labels: Vec<String> = options.ignore.extract_if(.., is_listed_label).collect();
    if subject.naming == Naming::Lists
        && list.is_none()
        && options.labels.as_ref().and_then(LabelChoice::single_name).is_some()
    {
        options.labels = None;
    }
    let roles = Roles::assign(&mut reader, &subject.side(), list, purpose, &mut options)?;
    let statuses = roles.names(&reader, &[Role::Status]);
    let is_own = own_answers(&reader, list, &options);
    options.id = roles.names(&reader, &[Role::Id, Role::Status]);

    let mut found = match options.labels {
        Some(_) => Some(Found::Chosen),
        None if reader.format() == Format::Libsvm => Some(Found::Numbered),
        None => (roles.are_labels_declared || list.is_some()).then_some(Found::Declared),
    };
    if found.is_none() && are_numbered(reader.names()) && reader.names().len() == subject.labels.len() {
        options.labels = Some(LabelChoice::Last(subject.labels.len()));
        options.id.clear();
        found = Some(Found::Declared);
    }
    let meanings = options.label_values.clone().unwrap_or_default();
    let mut truth = match found {
        Some(found) => LoadedTruth::new(read_declared(reader, &options, context)?, found),
        None => read_by_look(&mut reader, subject, roles, &meanings, context)?,
    };
    if purpose == Purpose::Guarantee && is_own(&truth) {
        let fault = "these are demur's own answers, which would agree with themselves; give labels that a person \
                     checked, such as an audit after ";
        return Err(Error::file(&truth.table.path, message![fault, Hint::Workflow("merge")]));
    }
    truth.table.spare = statuses;
    let (Table { path, labels, .. }, index) = (&truth.table, NameIndex::new(&truth.table.labels));
    for name in &ignored_labels {
        let fault =
            || format!("there is no column or label {}; {}", quote(name), suggestion(name, "labels", labels));
        truth.ignored.push(index.find(name).ok_or_else(|| Error::file(path, fault()))?);
    }
    Ok(truth)
}

/// What tells, once the table is read, whether its labels are demur's own answers: a review queue that is read as a long
/// table, one of the lists in its decisions, or their columns.
fn own_answers(
    reader: &TableReader,
    list: Option<usize>,
    options: &DataOptions,
) -> impl Fn(&LoadedTruth<'_>) -> bool + use<> {
    let reads_answers = options.long.as_ref().is_some_and(|long| long.to_string().ends_with(",label,answer"));
    let is_queue = reader.is_long() && reads_answers && reader.position("priority").is_some();
    let is_own_list = answer_lists::columns(reader).zip(list).is_some_and(|(own, list)| own.contains(&list));
    let decisions = end_of_decisions(reader).map(|end| reader.names()[..end].to_vec());
    move |LoadedTruth { table, found, .. }| {
        let Some(names) = &decisions else { return is_queue };
        // True labels may have passed through, but then demur's own column for each comes after them.
        let later = names.rsplit(|name| table.labels.contains(name)).next().unwrap_or_default();
        let have_passed = Pairing::new(&table.labels, later).matched() == table.labels.len();
        is_queue || is_own_list || table.naming != Naming::Lists && !(*found == Found::Chosen && have_passed)
    }
}

/// Reads a table that does not say which columns are labels.
fn read_by_look<'a, T: Clone>(
    reader: &mut TableReader,
    subject: &Table<'_, T>,
    mut roles: Roles,
    meanings: &LabelValues,
    context: &Context<'_>,
) -> Result<LoadedTruth<'a>, Error> {
    context.warn_all(reader.warnings());
    let (mut columns, others) = named_columns(reader, subject)?;
    roles.give(Role::Settled, columns.iter().copied());
    let (needed, sample) = (columns.len(), reader.peek()?);
    let names = reader.names().to_vec();
    let looks_like_a_label = |&column: &usize| {
        roles.columns[column] == Role::Open
            && !is_named_like_an_id(&names[column])
            && sample.as_ref().is_some_and(|sample| has_label_values(sample, column, meanings))
    };
    columns.extend(others.into_iter().filter(looks_like_a_label));
    let ids = Vec::from_iter(roles.with(&[Role::Id, Role::Status]));
    let table = read_columns(reader, &ids, &mut columns, needed, meanings, context)?;
    roles.give(Role::Settled, columns);

    let is_feature = |column: usize| reader.is_numeric(column) && !is_named_like_an_id(&names[column]);
    let found = if roles.with(&[Role::Open]).any(is_feature) { Found::AmongFeatures } else { Found::ByLook };
    let is_unread = |sample, at: usize| {
        !subject.ids.names.contains(&names[at]) && is_nearly_a_label(sample, at, &names[at], meanings)
    };
    let unread =
        roles.with(&[Role::Open, Role::Status]).filter(|&at| sample.iter().any(|it| is_unread(it, at)));
    Ok(LoadedTruth { unread: unread.map(|at| names[at].clone()).collect(), ..LoadedTruth::new(table, found) })
}

/// The columns that have the names of the subject's labels, and those that stand for none of them.
fn named_columns<T: Clone>(
    reader: &TableReader,
    subject: &Table<'_, T>,
) -> Result<(Vec<usize>, Vec<usize>), Error> {
    let labels = &subject.labels[subject.passed_through(reader.names())..];
    let pairing = Pairing::new(labels, reader.names());
    let mut columns = Vec::new();
    // Without names to look for, the labels are all the columns that look like some.
    let has_names = subject.naming != Naming::Unnamed && !(are_numbered(labels) && pairing.matched() == 0);
    for (label, name) in labels.iter().enumerate().filter(|_| has_names) {
        let Some(column) = pairing.column(label) else {
            let message = message![
                format!("there is no column {} with the truth for that label (for lists, give ", quote(name)),
                Argument::Labels.set("list:COLUMN"),
                format!("); {}", suggestion(name, "columns", reader.names()))
            ];
            return Err(reader.error(message).into());
        };
        columns.push(column);
    }
    columns.sort_unstable();
    let width = reader.names().len();
    Ok((columns, if has_names { pairing.unused(width) } else { (0..width).collect() }))
}

/// Reads these columns as labels. Past the first `needed`, one is taken out again if a row has another value in it.
fn read_columns<'a>(
    reader: &mut TableReader,
    ids: &[usize],
    columns: &mut Vec<usize>,
    needed: usize,
    meanings: &LabelValues,
    context: &Context<'_>,
) -> Result<Table<'a, Option<bool>>, Error> {
    let is_label: Vec<AtomicBool> = columns.iter().map(|_| AtomicBool::new(true)).collect();
    let cells = |batch: &Batch| {
        let read = |row, label: usize| {
            if !is_label[label].load(Ordering::Relaxed) {
                return Ok(None);
            }
            let known = meanings.label(batch, row, columns[label]);
            if known.is_err() && label >= needed {
                is_label[label].store(false, Ordering::Relaxed);
                return Ok(None);
            }
            Ok(known?)
        };
        settle_labels(&meanings.plain(batch, columns), (batch.rows(), columns.len()), read)
    };
    let names = columns.iter().map(|&column| reader.names()[column].clone()).collect();
    let mut table = read_all(reader, ids, names, cells, context)?;
    let kept: Vec<usize> =
        (0..columns.len()).filter(|&label| is_label[label].load(Ordering::Relaxed)).collect();
    if kept.len() < columns.len() {
        table.values = table.values.select_labels(&kept);
        table.labels = kept.iter().map(|&label| table.labels[label].clone()).collect();
        *columns = kept.iter().map(|&label| columns[label]).collect();
    }
    Ok(table)
}
