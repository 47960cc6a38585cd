//! Where the true labels are, and reading them.

use std::collections::HashSet;
use std::path::Path;

use demur_core::{Argument, Labels, message, quote};
use demur_data::files::is_same_file;
use demur_data::{DataFolder, Dataset, MemoryTable};

use super::input::{Array, Input, Naming, Table};
use super::names::no_column;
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
    /// Values in memory, in which `None` is missing. Without names or identifiers they are matched by position.
    Array(Array<'a, Option<bool>>),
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

    /// The same, with a data set's name replaced by that set, which is put into `loaded`. `subject` is the file that it is
    /// the truth of.
    pub(crate) fn resolve<'b>(
        self,
        loaded: &'b mut Option<Dataset>,
        subject: Option<&Path>,
        options: &ReadOptions,
        context: &Context<'_>,
    ) -> Result<TruthSource<'b>, Error>
    where
        'a: 'b,
    {
        Ok(match self {
            Self::File(path) if path == "-" && subject == Some(path) => {
                return Err(Error::usage("only one of the two tables can come from standard input"));
            }
            Self::File(path) if DataFolder::is_table(path) => TruthSource::File(path),
            Self::File(name) => TruthSource::Dataset(loaded.insert(options.load_in(name, context)?)),
            Self::Memory(table) => TruthSource::Memory(table),
            Self::Dataset(dataset) => TruthSource::Dataset(dataset),
            Self::Array(array) => TruthSource::Array(array.reborrow()),
        })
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
            Self::Dataset(Dataset { labels, ids, name, .. }) => {
                Array::new(labels.values()).labels(labels.names()).ids(ids).table(name, None, context)?
            }
            Self::Array(Array { labels: None, .. })
                if subject.has_answer_lists && subject.naming == Naming::Lists =>
            {
                let fault =
                    "its lists have no order that the truth could follow; name the truth's columns, or give ";
                return Err(Error::file(&subject.path, message![fault, Argument::Policy]));
            }
            Self::Array(array) => {
                array.table("the truth", array.labels.is_none().then_some(&subject.labels), context)?
            }
        };
        let mut ignored = Vec::new();
        // A data set was read under these options already.
        let is_left = |name: &&String| !matches!(self, Self::Dataset(_)) && !subject.spare.contains(name);
        for name in options.data.ignore.iter().filter(is_left) {
            let label = table.labels.iter().position(|label| label == name && !subject.labels.contains(name));
            ignored.push(label.ok_or_else(|| no_column(&table.path, name, Argument::Ignore))?);
        }
        Ok(LoadedTruth { ignored, ..LoadedTruth::new(table, Found::Declared) })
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

impl<'a, I: Into<Input<'a, Option<bool>>>> From<I> for TruthSource<'a> {
    fn from(input: I) -> Self {
        match input.into() {
            Input::File(path) => Self::File(path),
            Input::Memory(table) => Self::Memory(table),
            Input::Array(array) => Self::Array(array),
        }
    }
}

impl<'a> From<&'a Dataset> for TruthSource<'a> {
    fn from(dataset: &'a Dataset) -> Self {
        Self::Dataset(dataset)
    }
}

impl<'a> From<&'a Labels> for TruthSource<'a> {
    fn from(labels: &'a Labels) -> Self {
        Self::Array(Array::new(labels.values()).labels(labels.names()))
    }
}
