//! Finding the true labels of each row of probabilities or predictions.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use demur_core::{Argument, Labels, Warning, WarningKind, message, quote, some_of};
use demur_data::{DataOptions, Dataset, Identifiers, LabelChoice, TableReader, Texts, Truth};
use ndarray::Array2;

use crate::columns::BOOKKEEPING;
use crate::error::suggestion;
use crate::input::Table;
use crate::probabilities::{id_column, whole_numbers};
use crate::{Array, Error};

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

/// The rows for which the truth is wanted.
struct Subject<'a> {
    path: &'a Path,
    rows: usize,
    ids: &'a Identifiers,
    labels: &'a [String],
}

impl<'a> Subject<'a> {
    fn of<T>(table: &'a Table<'_, T>) -> Self {
        Self { path: &table.path, rows: table.values.nrows(), ids: &table.ids, labels: &table.labels }
    }
}

/// The options for the file that is compared with the truth. The choice of labels speaks of the truth, and reaches the
/// other file only where it gives names.
pub(crate) fn subject_options(options: &DataOptions) -> DataOptions {
    let mut own = DataOptions::from(options.table());
    own.id.clone_from(&options.id);
    // One name may be a column of label lists.
    own.labels = options
        .labels
        .clone()
        .filter(|choice| matches!(choice, LabelChoice::Names(names) if names.len() > 1));
    own
}

impl<'a> TruthSource<'a> {
    /// The truth for each of the subject's rows and labels. Rows are matched by the identifier columns that both
    /// have, else by the `row` of a run's out-of-fold file, else by position. A side whose labels have no names takes the other's.
    pub(crate) fn align<T>(
        self,
        table: &mut Table<'_, T>,
        options: &DataOptions,
        warnings: &mut Vec<Warning>,
    ) -> Result<Array2<Option<bool>>, Error> {
        let loaded = self.load(table, options, warnings)?;
        if !table.is_named {
            if loaded.labels.len() != table.labels.len() {
                let message = format!(
                    "there are {} labels, but {} have {} columns; name the columns, or give one for each label",
                    loaded.labels.len(),
                    table.path.display(),
                    table.labels.len()
                );
                return Err(Error::file(&loaded.path, message));
            }
            table.labels.clone_from(&loaded.labels);
        }
        let (subject, truth, path) = (&Subject::of(table), Subject::of(&loaded), &loaded.path);
        let positions: HashMap<&String, usize> = truth.labels.iter().zip(0..).collect();
        let column = |name: &String| {
            positions.get(name).copied().ok_or_else(|| {
                let hint = suggestion(name, "labels", truth.labels);
                Error::file(path, format!("there is no truth for the label {}; {hint}", quote(name)))
            })
        };
        let columns = subject.labels.iter().map(column).collect::<Result<Vec<_>, _>>()?;
        let rows = match_rows(subject, &truth, &options.id, warnings)?;
        let unused = truth.rows - rows.iter().collect::<HashSet<_>>().len();
        if unused > 0 {
            let (truth, rows, subject) = (path.display(), truth.rows, subject.path.display());
            let message =
                format!("{unused} of the {rows} rows of {truth} are not in {subject}, and are left out");
            warnings.push(Warning::new(WarningKind::Matching, message));
        }
        let values = &loaded.values;
        let aligned = Array2::from_shape_fn((rows.len(), columns.len()), |(row, label)| {
            values[[rows[row], columns[label]]]
        });
        // A spreadsheet's blanks may have been meant as 0.
        match aligned.iter().filter(|label| label.is_none()).count() {
            0 => {}
            missing if missing == aligned.len() => {
                return Err(Error::file(path, "every true label of these rows is missing"));
            }
            missing => warnings.push(Warning::new(WarningKind::Matching, format!(
                "{missing} of the {} true labels in {} are missing, and are left out; write 0 where a label does \
                 not apply",
                aligned.len(),
                path.display()))),
        }
        Ok(aligned)
    }

    fn load<T>(
        self,
        subject: &Table<'_, T>,
        options: &DataOptions,
        warnings: &mut Vec<Warning>,
    ) -> Result<Table<'a, Option<bool>>, Error> {
        match self {
            Self::Dataset(dataset) => {
                let labels = &dataset.labels;
                Array::new(labels.values())
                    .labels(labels.names())
                    .ids(&dataset.ids)
                    .table(&dataset.name, None)
            }
            Self::Labels(labels, ids) => {
                Array { values: labels.values(), labels: Some(labels.names()), ids }.table("the truth", None)
            }
            Self::Array(values) => Array::new(values.view()).table("the truth", Some(&subject.labels)),
            Self::File(path) => {
                let reader = TableReader::open(path, &options.table())?;
                let (path, mut options) = (reader.path().to_owned(), options.clone());
                let shared = subject.ids.names.iter().filter_map(|name| reader.position(name));
                options.id = shared.map(|column| reader.names()[column].clone()).collect();
                let wanted = if subject.is_named { &subject.labels[..] } else { &[] };
                let Truth { ids, labels, typed_warnings, .. } = Truth::from_table(reader, wanted, &options)?;
                warnings.extend(typed_warnings);
                let values = labels.values().to_owned().into();
                Ok(Table { path, labels: labels.names().to_vec(), is_named: true, ids, values })
            }
        }
    }

    /// The file, if it is one.
    pub fn path(&self) -> Option<&'a Path> {
        match self {
            Self::File(path) => Some(path),
            _ => None,
        }
    }
}

/// For each of the subject's rows, the truth's.
fn match_rows(
    subject: &Subject<'_>,
    truth: &Subject<'_>,
    named: &[String],
    warnings: &mut Vec<Warning>,
) -> Result<Vec<usize>, Error> {
    let is_index = |name: &str| matches!(name, "" | "Unnamed: 0") || name.starts_with("__index_level_");
    let alike = |a: &str, b: &str| a.to_lowercase().replace('_', " ") == b.to_lowercase().replace('_', " ");
    let mut shared = Vec::new();
    for (name, own) in subject.ids.names.iter().zip(&subject.ids.columns) {
        let wanted = if named.is_empty() { name != "fold" } else { named.iter().any(|id| alike(id, name)) };
        if let Some(position) = truth.ids.names.iter().position(|other| wanted && alike(other, name)) {
            shared.push(Key { name, own, theirs: &truth.ids.columns[position] });
        }
    }
    if !shared.is_empty() && shared.iter().all(|key| key.own == key.theirs) {
        return Ok((0..subject.rows).collect());
    }
    // A saved index may be a row's identity or a mere count, so it never reorders rows unasked.
    let (indices, keys): (Vec<_>, Vec<_>) =
        shared.into_iter().partition(|key| named.is_empty() && is_index(key.name));
    if !keys.is_empty() {
        return match_by_keys(subject, truth, &keys);
    }
    let (own, theirs) = (subject.path.display(), truth.path.display());
    if BOOKKEEPING.iter().all(|name| id_column(subject.ids, name).is_some())
        && let Some(rows) = whole_numbers(subject.path, subject.ids, "row")?
    {
        if let Some(row) = rows.iter().find(|&&row| row >= truth.rows) {
            let message = format!(
                "the column \"row\" has {row}, but {theirs} has only {} rows, counted from 0; give the data that \
                 these rows came from",
                truth.rows
            );
            return Err(Error::file(subject.path, message));
        }
        return Ok(rows);
    }
    if subject.rows != truth.rows {
        let message = format!(
            "there are {} rows, but {own} has {}; give both files the same rows in the same order, or a common \
             identifier column",
            truth.rows, subject.rows
        );
        return Err(Error::file(truth.path, message));
    }
    if let Some(index) = indices.first() {
        let message = message![
            format!("its index column differs from that of {own}; give "),
            Argument::Id.set(quote(index.name)),
            " to match rows by it, or save the files without an index to match rows by position"
        ];
        return Err(Error::file(truth.path, message));
    }
    // An index that counts the rows, from 0 in pandas or from 1 in R, says no more than their positions do.
    let counts = |cells: &Texts| {
        [0, 1]
            .into_iter()
            .any(|first| cells.iter().zip(first..).all(|(cell, row)| cell.parse() == Ok::<usize, _>(row)))
    };
    let own_ids = subject.ids.names.iter().zip(&subject.ids.columns);
    let unmatched: Vec<_> =
        own_ids.filter(|(name, cells)| !(is_index(name) && counts(cells))).map(|(name, _)| name).collect();
    if !unmatched.is_empty() {
        let message =
            format!("rows are matched by position, since {theirs} has no column {}", some_of(&unmatched));
        warnings.push(Warning::new(WarningKind::Matching, message));
    }
    Ok((0..subject.rows).collect())
}

/// An identifier column that both files have.
struct Key<'a> {
    name: &'a str,
    own: &'a Texts,
    theirs: &'a Texts,
}

fn match_by_keys(subject: &Subject<'_>, truth: &Subject<'_>, keys: &[Key<'_>]) -> Result<Vec<usize>, Error> {
    let describe = |cells: &[&str]| {
        let parts =
            keys.iter().zip(cells).map(|(key, cell)| format!("{} = {}", quote(key.name), quote(cell)));
        parts.collect::<Vec<_>>().join(" and ")
    };
    let twice = |path, first: usize, second: usize, cells: &[&str]| {
        let (first, second, id) = (first + 1, second + 1, describe(cells));
        let fault = format!("rows {first} and {second} both have {id}");
        Error::file(path, message![fault, "; give ", Argument::Id, " with columns that tell the rows apart"])
    };
    let mut positions = HashMap::with_capacity(truth.rows);
    for row in 0..truth.rows {
        let cells: Vec<&str> = keys.iter().map(|key| &key.theirs[row]).collect();
        if let Some(first) = positions.insert(cells.clone(), row) {
            return Err(twice(truth.path, first, row, &cells));
        }
    }
    // A run's out-of-fold file has each row once in every repeat.
    let (repeats, mut taken) = (id_column(subject.ids, "repeat"), HashMap::with_capacity(subject.rows));
    let find = |row: usize| {
        let cells: Vec<&str> = keys.iter().map(|key| &key.own[row]).collect();
        let Some(&position) = positions.get(&cells) else {
            let (id, own) = (describe(&cells), subject.path.display());
            return Err(Error::file(
                truth.path,
                format!("no row has {id}, as row {} of {own} does", row + 1),
            ));
        };
        match taken.insert((position, repeats.map(|repeats| &repeats[row])), row) {
            Some(first) => Err(twice(subject.path, first, row, &cells)),
            None => Ok(position),
        }
    };
    (0..subject.rows).map(find).collect()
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
