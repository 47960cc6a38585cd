//! A config's data sets, loaded and split into folds.

use std::path::{Path, PathBuf};

use demur_core::{Features, Fold, Labels, Observer, Split, Warning, WarningKind, message};
use demur_data::{DataFolder, DataOptions, Dataset, Identifiers, LabelChoice, TableReader, Truth};
use demur_report::tables::{DatasetRecord, SkippedRecord};
use ndarray::Array2;

use crate::Error;
use crate::experiment::config::{DatasetEntry, Location};
use crate::experiment::{Config, folds};

/// What scoring needs of a data set, which is all but its features.
#[derive(Debug)]
pub(crate) struct Data {
    pub(crate) name: String,
    pub(crate) checksum: String,
    /// Every repeat's folds, in order.
    pub(crate) folds: Vec<Fold>,
    pub(crate) split: Split,
    pub(crate) labels: Labels,
    pub(crate) ids: Identifiers,
    /// One path for each row of an image data set.
    pub(crate) images: Vec<PathBuf>,
}

impl Data {
    /// Whether rows come in groups or in time, so that those of one fold are more alike than others.
    pub(crate) fn has_related_rows(&self) -> bool {
        matches!(self.split, Split::Grouped(_) | Split::Time(_))
    }

    pub(crate) fn repeats(&self) -> usize {
        self.folds.last().map_or(1, |fold| fold.repeat + 1)
    }

    /// The names of the user's columns that demur's files carry beside its own.
    pub(crate) fn column_names(&self) -> impl Iterator<Item = &String> + Clone {
        self.ids.names.iter().chain(self.labels.names())
    }
}

/// The name of one of demur's own columns, which gives way to the user's by taking underscores in front.
pub(crate) fn free_name<'a>(name: &str, taken: impl Iterator<Item = &'a String> + Clone) -> String {
    let mut name = name.to_owned();
    while taken.clone().any(|other| other.eq_ignore_ascii_case(&name)) {
        name.insert(0, '_');
    }
    name
}

/// Loads a config's data sets one by one, and keeps what `run.json` says of them.
pub(crate) struct Loader {
    pub(crate) folder: DataFolder,
    pub(crate) loaded: Vec<DatasetRecord>,
    pub(crate) skipped: Vec<SkippedRecord>,
}

impl Loader {
    /// A misspelt name is refused here, so that it need not wait for another set's download.
    pub(crate) fn new(config: &Config, folder: DataFolder) -> Result<Self, Error> {
        for entry in config.datasets.iter().filter(|entry| matches!(entry.location, Location::Named { .. })) {
            folder.check(&entry.name).map_err(|error| entry.place.error(error.message()))?;
        }
        Ok(Self { folder, loaded: Vec::new(), skipped: Vec::new() })
    }

    /// `None` for an optional set that cannot be had, unless that leaves the config without any.
    pub(crate) fn load(
        &mut self,
        config: &Config,
        entry: &DatasetEntry,
        observer: &dyn Observer,
    ) -> Result<Option<(Data, Dataset)>, Error> {
        let (name, outcome) = (entry.name.clone(), self.read(entry, observer));
        observer.check_cancelled()?;
        let (dataset, images) = match outcome {
            Ok(read) => read,
            Err(error) => {
                // Only the data itself may be lacking, and not something that the entry says about it.
                let (is_absent, reason) = match self.file(entry) {
                    Some(file) => (!file.exists(), "its file is not there"),
                    None => (
                        matches!(error, demur_data::Error::Unavailable { .. }),
                        "it is not in the data folder, and could not be downloaded",
                    ),
                };
                if !(entry.optional && is_absent) {
                    return Err(entry.place.error(error.message()));
                }
                let message = message![format!("going on without {name}: "), error.message()];
                observer.warn([&Warning::new(WarningKind::Download, message)]);
                // The whole message has paths of this machine, which a shared report should not.
                self.skipped.push(SkippedRecord { dataset: name, reason: reason.into() });
                if self.skipped.len() == config.datasets.len() {
                    return Err(entry.place.error("none of the data sets could be had"));
                }
                return Ok(None);
            }
        };
        let (split, checksum) = (folds::split(config, entry, &dataset)?, dataset.checksum());
        let folds = folds::all(config, entry, &dataset, &split)?;
        self.loaded.push(DatasetRecord {
            name: name.clone(),
            rows: Some(dataset.rows()),
            features: Some(dataset.features.columns().len()),
            labels: Some(dataset.labels.count()),
            folds: Some(folds.len()),
            checksum: checksum.clone(),
            synthetic: dataset.synthetic,
        });
        let (labels, ids) = (dataset.labels.clone(), dataset.ids.clone());
        Ok(Some((Data { name, checksum, folds, split, labels, ids, images }, dataset)))
    }

    /// The set's file, unless it is looked up by name.
    pub(crate) fn file(&self, entry: &DatasetEntry) -> Option<PathBuf> {
        match &entry.location {
            Location::Named { .. } => None,
            Location::Within { file } => Some(self.folder.path().join(&entry.name).join(file)),
            Location::Path { path, .. } => Some(path.clone()),
        }
    }

    fn read(
        &self,
        entry: &DatasetEntry,
        observer: &dyn Observer,
    ) -> Result<(Dataset, Vec<PathBuf>), demur_data::Error> {
        let (name, mut options) = (&entry.name, entry.options.clone());
        // As an identifier the column is kept as text, and is no feature.
        options.id.extend(entry.split_column().filter(|column| !entry.options.id.contains(column)).cloned());
        let dataset = match (&entry.location, self.file(entry), &entry.images) {
            (Location::Named { test: true }, ..) => self.folder.load_pair(name, &options),
            (_, None, _) => self.folder.load(name, &options, observer),
            (Location::Path { path, test: Some(test) }, ..) => Dataset::load_pair(path, test, &options),
            (_, Some(file), None) => Dataset::load(file, &options),
            (Location::Within { .. }, Some(file), Some(images)) => {
                return read_image_table(name, &file, &self.folder.path().join(name).join(images), options);
            }
            (_, Some(file), Some(images)) => return read_image_table(name, &file, images, options),
        };
        Ok((dataset?, Vec::new()))
    }
}

/// Reads a table of images and their labels, as a data set without features and each row's image.
///
/// The first identifier names the file. By default that is the first column, and all others are labels.
fn read_image_table(
    name: &str,
    table: &Path,
    folder: &Path,
    mut options: DataOptions,
) -> Result<(Dataset, Vec<PathBuf>), demur_data::Error> {
    let reader = TableReader::open(table, &options.table())?;
    let named = (0..reader.names().len()).filter(|&at| !reader.is_index(at)).map(|at| &reader.names()[at]);
    let mut others = named.filter(|name| !options.ignore.contains(name)).cloned().collect::<Vec<_>>();
    options.id.extend(others.first().filter(|_| options.id.is_empty()).cloned());
    let column = options.id.first().ok_or_else(|| reader.error("it has no column of file names"))?;
    let column = reader.names()[reader.find(column)?].clone();
    others.retain(|name| *name != column && !options.id.contains(name));
    options.labels.get_or_insert(LabelChoice::Names(others));

    let Truth { ids, labels, warnings, .. } = Truth::from_table(reader, &options)?;
    let files = ids.names.iter().zip(&ids.columns).filter(|(name, _)| **name == column);
    let paths = files.flat_map(|(_, files)| files.iter()).map(|file| folder.join(file)).collect();
    let mut dataset = Dataset::new(name, Features::from(Array2::zeros((labels.rows(), 0))), labels)?;
    (dataset.ids, dataset.warnings) = (ids, warnings);
    Ok((dataset, paths))
}
