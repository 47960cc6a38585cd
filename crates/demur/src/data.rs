//! Where the rows to train on or to predict are.

use std::path::{Path, PathBuf};

use demur_core::{Features, Labels};
use demur_data::{Dataset, Identifiers, MemoryTable, TableSource};

/// Rows to train on or to predict.
///
/// A path, a string, a [`Dataset`], [`Features`], and features paired with [`Labels`] or [`Identifiers`] all
/// convert to it.
#[derive(Clone, Copy, Debug)]
pub enum Data<'a> {
    /// A file, a data set's name, or `-` for standard input.
    Path(&'a Path),
    /// Named columns in memory, such as a data frame's, which are read as a file's are.
    Memory(&'a MemoryTable),
    /// A data set in memory.
    Dataset(&'a Dataset),
    /// Features in memory, with their labels if they are to be trained on.
    Arrays(&'a Features, Option<&'a Labels>),
    /// Features in memory to predict from, with identifiers that pass through to the results.
    Identified(&'a Features, &'a Identifiers),
}

impl<'a> From<&'a TableSource> for Data<'a> {
    fn from(source: &'a TableSource) -> Self {
        match source {
            TableSource::File(path) => Self::Path(path),
            TableSource::Memory(table) => Self::Memory(table),
        }
    }
}

impl<'a> From<&'a Path> for Data<'a> {
    fn from(path: &'a Path) -> Self {
        Self::Path(path)
    }
}

impl<'a> From<&'a PathBuf> for Data<'a> {
    fn from(path: &'a PathBuf) -> Self {
        Self::Path(path)
    }
}

impl<'a> From<&'a str> for Data<'a> {
    fn from(path: &'a str) -> Self {
        Self::Path(Path::new(path))
    }
}

impl<'a> From<&'a Dataset> for Data<'a> {
    fn from(dataset: &'a Dataset) -> Self {
        Self::Dataset(dataset)
    }
}

impl<'a> From<&'a Features> for Data<'a> {
    fn from(features: &'a Features) -> Self {
        Self::Arrays(features, None)
    }
}

impl<'a> From<(&'a Features, &'a Labels)> for Data<'a> {
    fn from((features, labels): (&'a Features, &'a Labels)) -> Self {
        Self::Arrays(features, Some(labels))
    }
}

impl<'a> From<(&'a Features, &'a Identifiers)> for Data<'a> {
    fn from((features, ids): (&'a Features, &'a Identifiers)) -> Self {
        Self::Identified(features, ids)
    }
}
