//! Where the true labels are, and reading them.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use demur_core::{Argument, Hint, Labels, Observer, Warning, message, quote};
use demur_data::{Batch, DataOptions, Dataset, Format, Identifiers, LabelChoice, LabelValues, TableReader};
use ndarray::{Array2, Axis};

use crate::review::error::suggestion;
use crate::review::input::{Naming, Table};
use crate::review::look::{are_numbered, could_identify, has_label_values, is_named_like_an_id};
use crate::review::matching::Pairing;
use crate::review::provenance::{is_provenance, merged_labels};
use crate::review::read::{has_column, list_column, open_shared, read_all, read_declared};
use crate::review::sheet::SUGGESTS;
use crate::review::{Array, Error};

/// Of the columns that look like identifiers and that the other table lacks, this many are read, to warn of.
const MOST_OTHER_IDS: usize = 3;

/// Where the true labels are.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum TruthSource<'a> {
    /// A file of any format that demur reads. It needs no features.
    File(&'a Path),
    /// A data set in memory.
    Dataset(&'a Dataset),
    /// Named labels in memory, with the rows' identifiers if there are any.
    Labels(&'a Labels, Option<&'a Identifiers>),
    /// Rows × labels, in which `None` is missing. Rows and labels are matched by position.
    Array(&'a Array2<Option<bool>>),
}

/// All the labels that the truth has.
pub(crate) struct LoadedTruth<'a> {
    pub(crate) table: Table<'a, Option<bool>>,
    pub(crate) found: Found,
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
}

impl<'a> TruthSource<'a> {
    /// The file, if it is one.
    pub fn path(&self) -> Option<&'a Path> {
        match self {
            Self::File(path) => Some(path),
            _ => None,
        }
    }

    /// Reads the truth for the rows of `subject`.
    pub(crate) fn load<T: Clone>(
        self,
        subject: &Table<'_, T>,
        options: &DataOptions,
        warnings: &mut Vec<Warning>,
        observer: &dyn Observer,
    ) -> Result<LoadedTruth<'a>, Error> {
        let table = match self {
            Self::File(path) => return read_file(path, subject, options, warnings, observer),
            Self::Dataset(dataset) => {
                let array =
                    Array::new(dataset.labels.values()).labels(dataset.labels.names()).ids(&dataset.ids);
                array.table(&dataset.name, None, warnings)?
            }
            Self::Labels(labels, ids) => {
                let array = Array { values: labels.values(), labels: Some(labels.names()), ids };
                array.table("the truth", None, warnings)?
            }
            Self::Array(values) => {
                Array::new(values.view()).table("the truth", Some(&subject.labels), warnings)?
            }
        };
        Ok(LoadedTruth { table, found: Found::Declared })
    }
}

fn read_file<'a, T: Clone>(
    path: &Path,
    subject: &Table<'_, T>,
    options: &DataOptions,
    warnings: &mut Vec<Warning>,
    observer: &dyn Observer,
) -> Result<LoadedTruth<'a>, Error> {
    let mut reader = open_shared(path, options, observer)?;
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
        let others: Vec<usize> = (0..reader.names().len()).filter(is_other_id).take(MOST_OTHER_IDS).collect();
        ids.extend(others);
    }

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
        // Without names to look for, the reader says how to choose the labels.
        (None, None) if subject.naming == Naming::Unnamed => Found::Declared,
        (None, None) => {
            warnings.extend_from_slice(reader.warnings());
            let meanings = options.label_values.unwrap_or_default();
            let table = read_by_look(&mut reader, subject, ids, &taken, &meanings, observer)?;
            return Ok(LoadedTruth { table, found: Found::ByLook });
        }
    };
    options.id = names(&reader, &ids);
    Ok(LoadedTruth { table: read_declared(reader, &options, warnings)?, found })
}

/// Reads a table that does not say which columns are labels.
fn read_by_look<'a, T>(
    reader: &mut TableReader,
    subject: &Table<'_, T>,
    mut ids: Vec<usize>,
    ignored: &[usize],
    meanings: &LabelValues,
    observer: &dyn Observer,
) -> Result<Table<'a, Option<bool>>, Error> {
    let pairing = Pairing::new(&subject.labels, reader.names());
    let mut columns = Vec::new();
    for (label, name) in subject.labels.iter().enumerate() {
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

    let needed = columns.len();
    if let Some(sample) = reader.peek()? {
        for column in pairing.unused(reader.names().len()) {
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
        Ok(values)
    };
    let names = columns.iter().map(|&column| reader.names()[column].clone()).collect();
    let mut table = read_all(reader, &ids, names, cells, observer)?;
    let kept: Vec<usize> =
        (0..columns.len()).filter(|&label| is_label[label].load(Ordering::Relaxed)).collect();
    if kept.len() < columns.len() {
        table.values = table.values.select(Axis(1), &kept).into();
        table.labels = kept.iter().map(|&label| table.labels[label].clone()).collect();
    }
    Ok(table)
}

impl<'a> From<&'a Path> for TruthSource<'a> {
    fn from(path: &'a Path) -> Self {
        Self::File(path)
    }
}

impl<'a> From<&'a PathBuf> for TruthSource<'a> {
    fn from(path: &'a PathBuf) -> Self {
        Self::File(path)
    }
}

impl<'a> From<&'a str> for TruthSource<'a> {
    fn from(path: &'a str) -> Self {
        Self::File(Path::new(path))
    }
}

impl<'a> From<&'a Dataset> for TruthSource<'a> {
    fn from(dataset: &'a Dataset) -> Self {
        Self::Dataset(dataset)
    }
}

impl<'a> From<&'a Labels> for TruthSource<'a> {
    fn from(labels: &'a Labels) -> Self {
        Self::Labels(labels, None)
    }
}

impl<'a> From<&'a Array2<Option<bool>>> for TruthSource<'a> {
    fn from(values: &'a Array2<Option<bool>>) -> Self {
        Self::Array(values)
    }
}
