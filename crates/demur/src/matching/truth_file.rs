//! Finding the true labels among a file's columns.

use std::sync::atomic::{AtomicBool, Ordering};

use demur_core::{Argument, Hint, Message, message, quote, some_of};
use demur_data::{Batch, DataOptions, Format, LabelChoice, LabelValues, NameIndex, TableReader, TableSource};
use ndarray::Array2;

use super::input::{Naming, Table};
use super::labels::Pairing;
use super::look::{
    are_numbered, could_identify, has_few_values, has_label_values, is_named_like_an_id, is_nearly_a_label,
};
use super::names::suggestion;
use super::options::Purpose;
use super::own_columns::{SUGGESTS, end_of_decisions};
use super::provenance::{is_provenance, merged_labels};
use super::read::{has_column, list_column, open_shared, read_all, read_declared};
use crate::Error;
use crate::context::Context;

/// Of the columns that look like identifiers and that the other table lacks, this many are read, to warn of.
const MAX_OTHER_IDS: usize = 3;
/// Of the columns that might say that a row was skipped, this many are read.
const MAX_STATUS_COLUMNS: usize = 8;

/// All the labels that the truth has.
pub(crate) struct LoadedTruth<'a> {
    pub(crate) table: Table<'a, Option<bool>>,
    pub(crate) found: Found,
    /// The listed labels that the user left out.
    pub(crate) ignored: Vec<usize>,
    /// The columns that were not read as labels, and may yet be some.
    pub(crate) unread: Vec<String>,
}

impl LoadedTruth<'_> {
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
        let message = message![
            "this is a review sheet; ",
            Hint::Workflow("merge"),
            " turns it and its decisions into a table of true labels"
        ];
        return Err(reader.error(message).into());
    }
    let list = list_column(&reader, options);
    let mut options = options.clone();
    // These options serve two tables, so each takes what the other has not used up.
    options.ignore.retain(|name| has_column(&reader, name) || !subject.spare.contains(name));
    let is_listed_label = |name: &mut String| list.is_some() && !has_column(&reader, name);
    let ignored_labels: Vec<String> = options.ignore.extract_if(.., is_listed_label).collect();
    if subject.naming == Naming::Lists && list.is_none() {
        options.labels = None;
    }
    let mut taken = Vec::from_iter(list);
    taken.extend(reader.find_all(&options.ignore)?);

    let mut ids: Vec<usize> =
        subject.side().ids.iter().filter_map(|(name, _)| reader.position(name)).collect();
    ids.retain(|column| !taken.contains(column));
    let names = |reader: &TableReader, columns: &[usize]| -> Vec<String> {
        columns.iter().map(|&column| reader.names()[column].clone()).collect()
    };
    let merged = merged_labels(reader.names());
    if !merged.is_empty() {
        ids.extend((0..reader.names().len()).filter(|&column| is_provenance(&reader.names()[column])));
        options.labels.get_or_insert(LabelChoice::Names(names(&reader, &merged)));
    }
    options.id = names(&reader, &ids);
    // The scores in JSON are what a model gave, and say nothing about the true labels beside them.
    let has_scores = options.labels.is_none() && reader.format() == Format::JsonLines && !reader.is_long();
    let declared = options.label_columns(&reader).ok().filter(|_| !has_scores);
    taken.extend(declared.iter().flatten());
    let sample = reader.peek()?;
    if let Some(sample) = sample.as_ref().filter(|_| reader.format() != Format::Libsvm) {
        let is_other_id = |column: &usize| {
            (reader.is_index(*column) || could_identify(sample, *column))
                && !ids.contains(column)
                && !taken.contains(column)
        };
        let others: Vec<usize> = (0..reader.names().len()).filter(is_other_id).take(MAX_OTHER_IDS).collect();
        ids.extend(others);
    }
    let mut statuses = Vec::new();
    if let Some(sample) = sample.as_ref().filter(|_| purpose == Purpose::Guarantee && merged.is_empty())
        && !matches!(reader.format(), Format::Libsvm | Format::Arff)
    {
        let meanings = options.label_values.clone().unwrap_or_default();
        let could_be_label = |column| {
            list.is_none()
                && declared.is_none()
                && (reader.is_numeric(column) || has_label_values(sample, column, &meanings))
        };
        let is_status = |&column: &usize| {
            !could_be_label(column)
                && !ids.contains(&column)
                && !taken.contains(&column)
                && has_few_values(sample, column)
        };
        let columns: Vec<usize> =
            (0..reader.names().len()).filter(is_status).take(MAX_STATUS_COLUMNS).collect();
        statuses = names(&reader, &columns);
        ids.extend(columns);
    }
    let own_answers = own_answers(&reader, &options).filter(|_| purpose == Purpose::Guarantee);

    let found = match (&options.labels, declared) {
        (Some(_), _) => Found::Chosen,
        (None, _) if reader.format() == Format::Libsvm => Found::Numbered,
        (None, Some(_)) => Found::Declared,
        (None, None) if list.is_some() => Found::Declared,
        (None, None) if are_numbered(reader.names()) && reader.names().len() == subject.labels.len() => {
            options.labels = Some(LabelChoice::Last(subject.labels.len()));
            ids.clear();
            Found::Declared
        }
        (None, None) => {
            context.warn_all(reader.warnings());
            let meanings = options.label_values.unwrap_or_default();
            let table = read_by_look(&mut reader, subject, ids.clone(), &taken, &meanings, context)?;
            let labels = NameIndex::new(&table.labels);
            let is_feature = |column: usize| {
                let name = &reader.names()[column];
                let is_known =
                    ids.contains(&column) || taken.contains(&column) || labels.find(name).is_some();
                reader.is_numeric(column) && !is_known && !is_named_like_an_id(name)
            };
            let found =
                if (0..reader.names().len()).any(is_feature) { Found::AmongFeatures } else { Found::ByLook };
            let is_unread = |&column: &usize| {
                let name = &reader.names()[column];
                let is_id =
                    ids.contains(&column) && !statuses.contains(name) || subject.ids.names.contains(name);
                let is_known = is_id || taken.contains(&column) || labels.find(name).is_some();
                !is_known
                    && sample
                        .as_ref()
                        .is_some_and(|sample| is_nearly_a_label(sample, column, name, &meanings))
            };
            let unread = names(&reader, &Vec::from_iter((0..reader.names().len()).filter(is_unread)));
            let loaded = finish(Table { spare: statuses, ..table }, found, own_answers, &ignored_labels)?;
            return Ok(LoadedTruth { unread, ..loaded });
        }
    };
    options.id = names(&reader, &ids);
    finish(
        Table { spare: statuses, ..read_declared(reader, &options, context)? },
        found,
        own_answers,
        &ignored_labels,
    )
}

/// Where demur wrote this table, what shows that its own answers are read as the labels.
enum OwnAnswers {
    /// The columns of decisions, up to their last label.
    Columns(Vec<String>),
    /// A review queue that is read as a long table.
    Queue,
}

fn own_answers(reader: &TableReader, options: &DataOptions) -> Option<OwnAnswers> {
    let reads_answers = options.long.as_ref().is_some_and(|long| long.to_string().ends_with(",label,answer"));
    if reader.is_long() && reads_answers && reader.position("priority").is_some() {
        return Some(OwnAnswers::Queue);
    }
    Some(OwnAnswers::Columns(reader.names()[..end_of_decisions(reader)?].to_vec()))
}

fn finish<'a>(
    table: Table<'a, Option<bool>>,
    found: Found,
    own_answers: Option<OwnAnswers>,
    ignored: &[String],
) -> Result<LoadedTruth<'a>, Error> {
    let is_own = match own_answers {
        Some(OwnAnswers::Columns(names)) => {
            // True labels may have passed through, but then demur's own column for each comes after them.
            let later = names.rsplit(|name| table.labels.contains(name)).next().unwrap_or_default();
            let have_passed = Pairing::new(&table.labels, later).matched() == table.labels.len();
            table.naming != Naming::Lists && !(found == Found::Chosen && have_passed)
        }
        Some(OwnAnswers::Queue) => true,
        None => false,
    };
    if is_own {
        let fault = "these are demur's own answers, which would agree with themselves; give labels that a person \
                     checked, such as an audit after ";
        return Err(Error::file(&table.path, message![fault, Hint::Workflow("merge")]));
    }
    let labels = NameIndex::new(&table.labels);
    let find = |name: &String| {
        let fault = || {
            format!(
                "there is no column or label {}; {}",
                quote(name),
                suggestion(name, "labels", &table.labels)
            )
        };
        labels.find(name).ok_or_else(|| Error::file(&table.path, fault()))
    };
    let ignored = ignored.iter().map(find).collect::<Result<_, _>>()?;
    Ok(LoadedTruth { table, found, ignored, unread: Vec::new() })
}

/// Reads a table that does not say which columns are labels.
fn read_by_look<'a, T: Clone>(
    reader: &mut TableReader,
    subject: &Table<'_, T>,
    mut ids: Vec<usize>,
    ignored: &[usize],
    meanings: &LabelValues,
    context: &Context<'_>,
) -> Result<Table<'a, Option<bool>>, Error> {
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
    ids.retain(|column| columns.binary_search(column).is_err());

    let (needed, width) = (columns.len(), reader.names().len());
    if let Some(sample) = reader.peek()? {
        for column in if has_names { pairing.unused(width) } else { (0..width).collect() } {
            let is_other = ids.contains(&column)
                || ignored.contains(&column)
                || is_named_like_an_id(&reader.names()[column]);
            if !is_other && has_label_values(&sample, column, meanings) {
                columns.push(column);
            }
        }
    }
    // A further column is no label after all if a later row has another value.
    let is_label: Vec<AtomicBool> = columns.iter().map(|_| AtomicBool::new(true)).collect();
    let cells = |batch: &Batch| {
        let mut values = Array2::from_elem((batch.rows(), columns.len()), None);
        for ((row, label), value) in values.indexed_iter_mut() {
            if !is_label[label].load(Ordering::Relaxed) {
                continue;
            }
            match meanings.label(batch, row, columns[label]) {
                Ok(known) => *value = known,
                Err(error) if label < needed => return Err(error.into()),
                Err(_) => is_label[label].store(false, Ordering::Relaxed),
            }
        }
        Ok(values.into())
    };
    let names = columns.iter().map(|&column| reader.names()[column].clone()).collect();
    let mut table = read_all(reader, &ids, names, cells, context)?;
    let kept: Vec<usize> =
        (0..columns.len()).filter(|&label| is_label[label].load(Ordering::Relaxed)).collect();
    if kept.len() < columns.len() {
        table.values = table.values.select_labels(&kept);
        table.labels = kept.iter().map(|&label| table.labels[label].clone()).collect();
    }
    Ok(table)
}
