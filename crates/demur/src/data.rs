//! Where a workflow's data is, and how it is read.

use std::path::{Path, PathBuf};

use crate::review::{Scale, TruthSource};
use demur_core::{Event, Features, Labels, Observer};
use demur_data::{DataFolder, DataOptions, Dataset, Identifiers};

use crate::Error;

/// What the inputs do not say about themselves. The defaults suit most files, and all arrays of probabilities.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The roles of a file's columns, and how its cells are spelt.
    pub data: DataOptions,
    /// Where data sets are looked up by name; by default as in [`DataFolder::new`].
    pub data_dir: Option<PathBuf>,
    /// Whether a model's numbers are probabilities or log-odds.
    pub scale: Scale,
    /// The text that marks an abstention in a file of predictions, beside `?`, `NA` and an empty cell.
    pub abstain_as: String,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { data: DataOptions::default(), data_dir: None, scale: Scale::default(), abstain_as: "?".into() }
    }
}

impl ReadOptions {
    pub(crate) fn folder(&self) -> DataFolder {
        DataFolder::new(self.data_dir.clone())
    }

    /// Loads a file or a named data set, downloading it if need be, and tells `observer` of the warnings.
    pub fn load(&self, name_or_path: impl AsRef<Path>, observer: &dyn Observer) -> Result<Dataset, Error> {
        let dataset = self.folder().load(name_or_path, &self.data, observer)?;
        for path in dataset.files() {
            observer.notify(Event::Read { path });
        }
        observer.warn(&dataset.warnings);
        observer.check_cancelled()?;
        Ok(dataset)
    }

    /// The data set that `truth` names, if it is a name and not a file. `subject` is the file that it is for.
    pub(crate) fn named_truth(
        &self,
        truth: TruthSource<'_>,
        subject: Option<&Path>,
        observer: &dyn Observer,
    ) -> Result<Option<Dataset>, Error> {
        let Some(path) = truth.path() else { return Ok(None) };
        let stream = Path::new("-");
        if path == stream && subject == Some(stream) {
            return Err(Error::usage("only one of the two tables can come from standard input"));
        }
        if DataFolder::is_table(path) { Ok(None) } else { self.load(path, observer).map(Some) }
    }
}

/// Rows to train on or to predict.
///
/// A path, a string, a [`Dataset`], [`Features`], and features paired with [`Labels`] or [`Identifiers`] all
/// convert to it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Data<'a> {
    /// A file, a data set's name, or `-` for standard input.
    Path(&'a Path),
    /// A data set in memory.
    Dataset(&'a Dataset),
    /// Features in memory, with their labels if they are to be trained on.
    Arrays(&'a Features, Option<&'a Labels>),
    /// Features in memory to predict from, with identifiers that pass through to the results.
    Identified(&'a Features, &'a Identifiers),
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
