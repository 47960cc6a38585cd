//! Where the true labels are, and reading them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use demur_core::{Argument, LabelMatrix, Labels, message, quote};
use demur_data::files::is_same_file;
use demur_data::{DataFolder, Dataset, Identifiers, MemoryTable, TableSource};
use ndarray::Array2;

use super::input::{Array, Naming, Table};
use super::options::{Purpose, ReadOptions};
use super::truth_file::{Found, LoadedTruth, read_file};
use crate::Error;
use crate::context::Context;

/// Where the true labels are.
#[derive(Clone, Copy, Debug)]
pub enum TruthSource<'a> {
    /// A file of any format that demur reads. It needs no features.
    File(&'a Path),
    /// Named columns in memory, such as a data frame's, which are read as a file's are.
    Memory(&'a MemoryTable),
    /// A data set in memory.
    Dataset(&'a Dataset),
    /// Named labels in memory, with the rows' identifiers if there are any.
    Labels(&'a Labels, Option<&'a Identifiers>),
    /// Rows × labels, in which `None` is missing. Rows and labels are matched by position.
    Array(&'a Array2<Option<bool>>),
    /// Values that may be sparse, with the labels' names and the rows' identifiers if there are any.
    Matrix(&'a LabelMatrix<'a, Option<bool>>, Option<&'a [String]>, Option<&'a Identifiers>),
}

impl<'a> TruthSource<'a> {
    /// The file, if it is one.
    pub fn path(&self) -> Option<&'a Path> {
        match self {
            Self::File(path) => Some(path),
            _ => None,
        }
    }

    /// Whether the truth is this very file.
    pub(crate) fn is_file(&self, other: &Path) -> bool {
        self.path().is_some_and(|path| is_same_file(path, other))
    }

    /// The data set that this names, if it is a name and not a file. `subject` is the file that it is the truth of.
    pub(crate) fn named_dataset(
        &self,
        subject: Option<&Path>,
        options: &ReadOptions,
        context: &Context<'_>,
    ) -> Result<Option<Dataset>, Error> {
        match self.path() {
            Some(path) if path == "-" && subject == Some(path) => {
                Err(Error::usage("only one of the two tables can come from standard input"))
            }
            Some(path) if !DataFolder::is_table(path) => options.load_in(path, context).map(Some),
            _ => Ok(None),
        }
    }

    /// Reads the truth for the rows of `subject`.
    pub(crate) fn load<T: Clone>(
        self,
        subject: &Table<'_, T>,
        purpose: Purpose,
        options: &ReadOptions,
        context: &Context<'_>,
    ) -> Result<LoadedTruth<'a>, Error> {
        let table = match self {
            Self::File(path) => {
                let truth = read_file(path.into(), subject, purpose, &options.data, context)?;
                if purpose == Purpose::Guarantee && self.is_file(&subject.path) {
                    refuse_own_columns(subject, &truth.table)?;
                }
                return Ok(truth);
            }
            Self::Memory(table) => return read_file(table.into(), subject, purpose, &options.data, context),
            Self::Dataset(dataset) => {
                let array =
                    Array::new(dataset.labels.values()).labels(dataset.labels.names()).ids(&dataset.ids);
                array.table(&dataset.name, None, context)?
            }
            Self::Labels(labels, ids) => {
                let mut array = Array::new(labels.values()).labels(labels.names());
                array.ids = ids;
                array.table("the truth", None, context)?
            }
            Self::Array(_) | Self::Matrix(_, None, _)
                if subject.has_answer_lists && subject.naming == Naming::Lists =>
            {
                let fault =
                    "its lists have no order that the truth could follow; name the truth's columns, or give ";
                return Err(Error::file(&subject.path, message![fault, Argument::Policy]));
            }
            Self::Array(values) => {
                Array::new(values.view()).table("the truth", Some(&subject.labels), context)?
            }
            Self::Matrix(values, labels, ids) => {
                let mut array = Array::of_matrix(values);
                (array.labels, array.ids) = (labels, ids);
                array.table("the truth", array.labels.is_none().then_some(&subject.labels), context)?
            }
        };
        let mut ignored = Vec::new();
        // A data set was read under these options already.
        let is_left = |name: &&String| !matches!(self, Self::Dataset(_)) && !subject.spare.contains(name);
        for name in options.data.ignore.iter().filter(is_left) {
            let fault = || {
                message![format!("there is no column {}, which ", quote(name)), Argument::Ignore, " names"]
            };
            let label = table.labels.iter().position(|label| label == name && !subject.labels.contains(name));
            ignored.push(label.ok_or_else(|| Error::file(&table.path, fault()))?);
        }
        Ok(LoadedTruth { table, found: Found::Declared, ignored, unread: Vec::new() })
    }
}

/// Refuses a column of one file that is read both as what the model says and as the truth.
fn refuse_own_columns<T: Clone>(
    subject: &Table<'_, T>,
    truth: &Table<'_, Option<bool>>,
) -> Result<(), Error> {
    let has_own_column = truth.naming == Naming::Lists && !truth.is_listed && subject.naming != Naming::Lists;
    let true_labels: HashSet<&String> = truth.labels.iter().collect();
    match subject.labels.iter().find(|label| true_labels.contains(label)) {
        Some(label) if !has_own_column => {
            let fault = format!(
                "{} would be its own truth; give another file, or name the truth's columns with ",
                quote(label)
            );
            Err(Error::file(&truth.path, message![fault, Argument::Labels]))
        }
        _ => Ok(()),
    }
}

impl<'a> From<&'a TableSource> for TruthSource<'a> {
    fn from(source: &'a TableSource) -> Self {
        match source {
            TableSource::File(path) => Self::File(path),
            TableSource::Memory(table) => Self::Memory(table),
        }
    }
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

impl<'a> From<&'a LabelMatrix<'a, Option<bool>>> for TruthSource<'a> {
    fn from(values: &'a LabelMatrix<'a, Option<bool>>) -> Self {
        Self::Matrix(values, None, None)
    }
}
