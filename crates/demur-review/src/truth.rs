//! Finding the true labels of each row of probabilities or predictions.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use demur_core::{Labels, quote, some_of};
use demur_data::{DataOptions, Dataset, Identifiers, LabelChoice, TableReader, Texts, Truth};
use ndarray::{Array2, Axis};

use crate::columns::BOOKKEEPING;
use crate::error::suggestion;
use crate::probabilities::{id_column, whole_numbers};
use crate::{Error, Policy};

/// Where the true labels are.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum TruthSource<'a> {
    /// A file of any format that demur reads. It needs no features.
    File(&'a Path),
    /// A data set in memory.
    Dataset(&'a Dataset),
}

/// The rows for which the truth is wanted.
pub(crate) struct Subject<'a> {
    pub(crate) path: &'a Path,
    pub(crate) rows: usize,
    pub(crate) ids: &'a Identifiers,
    pub(crate) labels: &'a [String],
}

/// The options for the file that is compared with the truth. `--labels` speaks of the truth, and reaches the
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

impl TruthSource<'_> {
    /// The truth for each of the subject's rows and labels. Rows are matched by the identifier columns that both
    /// have, else by the `row` of a run's out-of-fold file, else by position.
    pub(crate) fn align(
        self,
        subject: &Subject<'_>,
        options: &DataOptions,
        warnings: &mut Vec<String>,
    ) -> Result<Array2<Option<bool>>, Error> {
        let (path, ids, labels) = self.load(subject, options, warnings)?;
        let truth = Subject { path: &path, rows: labels.rows(), ids: &ids, labels: labels.names() };
        let positions: HashMap<&String, usize> = truth.labels.iter().zip(0..).collect();
        let column = |name: &String| {
            positions.get(name).copied().ok_or_else(|| {
                let hint = suggestion(name, "labels", truth.labels);
                Error::file(&path, format!("there is no truth for the label {}; {hint}", quote(name)))
            })
        };
        let columns = subject.labels.iter().map(column).collect::<Result<Vec<_>, _>>()?;
        let rows = match_rows(subject, &truth, &options.id, warnings)?;
        let unused = truth.rows - rows.iter().collect::<HashSet<_>>().len();
        if unused > 0 {
            let (truth, rows, subject) = (path.display(), truth.rows, subject.path.display());
            warnings.push(format!(
                "{unused} of the {rows} rows of {truth} are not in {subject}, and are left out"
            ));
        }
        let values = labels.values();
        let aligned = Array2::from_shape_fn((rows.len(), columns.len()), |(row, label)| {
            values[[rows[row], columns[label]]]
        });
        // A spreadsheet's blanks may have been meant as 0.
        match aligned.iter().filter(|label| label.is_none()).count() {
            0 => {}
            missing if missing == aligned.len() => {
                return Err(Error::file(&path, "every true label of these rows is missing"));
            }
            missing => warnings.push(format!(
                "{missing} of the {} true labels in {} are missing, and are left out; write 0 where a label does \
                 not apply",
                aligned.len(),
                path.display()
            )),
        }
        Ok(aligned)
    }

    fn load(
        self,
        subject: &Subject<'_>,
        options: &DataOptions,
        warnings: &mut Vec<String>,
    ) -> Result<(PathBuf, Identifiers, Labels), Error> {
        match self {
            Self::Dataset(dataset) => {
                Ok((dataset.name.clone().into(), dataset.ids.clone(), dataset.labels.clone()))
            }
            Self::File(path) => {
                let reader = TableReader::open(path, &options.table())?;
                let (path, mut options) = (reader.path().to_owned(), options.clone());
                let shared = subject.ids.names.iter().filter_map(|name| reader.position(name));
                options.id = shared.map(|column| reader.names()[column].clone()).collect();
                let truth = Truth::from_table(reader, subject.labels, &options)?;
                warnings.extend(truth.warnings);
                Ok((path, truth.ids, truth.labels))
            }
        }
    }
}

/// For each of the subject's rows, the truth's.
fn match_rows(
    subject: &Subject<'_>,
    truth: &Subject<'_>,
    named: &[String],
    warnings: &mut Vec<String>,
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
        let message = format!(
            "its index column differs from that of {own}; give --id {} to match rows by it, or save the files \
             without an index to match rows by position",
            quote(index.name)
        );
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
        warnings.push(format!(
            "rows are matched by position, since {theirs} has no column {}",
            some_of(&unmatched)
        ));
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
        Error::file(
            path,
            format!(
                "rows {first} and {second} both have {id}; give --id with columns that tell the rows apart"
            ),
        )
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

/// Advice on 0/0, if a tenth of the rows or more have no relevant label.
pub(crate) fn empty_rows_warning(policy: &Policy, truth: &Array2<Option<bool>>) -> Option<String> {
    let empty = truth.axis_iter(Axis(0)).filter(|row| row.iter().all(|&label| label == Some(false))).count();
    let share = empty as f64 / truth.nrows() as f64;
    (share >= 0.1 && policy.may_need_zero_division()).then(|| policy.zero_division_warning(share, "have"))
}
