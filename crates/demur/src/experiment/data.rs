//! A config's data sets, loaded and split into folds.

use std::path::{Path, PathBuf};

use demur_core::{Features, Fold, Labels, Observer, Split, Warning, WarningKind, message};
use demur_data::{DataFolder, Dataset, Identifiers};
use demur_report::tables::SkippedRecord;

use crate::Error;
use crate::experiment::config::{DatasetEntry, Location};
use crate::experiment::{Config, folds, image_table};

#[derive(Debug)]
pub(crate) struct Data {
    pub(crate) name: String,
    pub(crate) checksum: String,
    /// Every repeat's folds, in order.
    pub(crate) folds: Vec<Fold>,
    pub(crate) split: Split,
    pub(crate) dataset: Dataset,
    /// One path for each row of an image data set.
    pub(crate) images: Vec<PathBuf>,
}

impl Data {
    /// Loads these of the config's data sets.
    pub(crate) fn load(
        config: &Config,
        entries: &[DatasetEntry],
        folder: &DataFolder,
        observer: &dyn Observer,
    ) -> Result<(Vec<Self>, Vec<SkippedRecord>), Error> {
        Self::check_names(entries, folder)?;
        let (mut loaded, mut skipped) = (Vec::new(), Vec::new());
        for entry in entries {
            let outcome = read(entry, folder, observer);
            observer.check_cancelled()?;
            match outcome {
                Ok((dataset, images)) => {
                    let split = folds::split(config, entry, &dataset)?;
                    let folds = folds::all(config, entry, &dataset, &split)?;
                    loaded.push(Self {
                        name: entry.name.clone(),
                        checksum: dataset.checksum(),
                        folds,
                        split,
                        dataset,
                        images,
                    });
                }
                Err(error) if entry.optional && is_absent(entry, folder, &error) => {
                    let message = message![format!("going on without {}: ", entry.name), error.message()];
                    observer.warn([&Warning::new(WarningKind::Download, message)]);
                    // The whole message has paths of this machine, which a shared report should not.
                    let reason = match entry.location {
                        Location::Named { .. } => "it is not in the data folder, and could not be downloaded",
                        _ => "its file is not there",
                    };
                    skipped.push(SkippedRecord { dataset: entry.name.clone(), reason: reason.into() });
                }
                Err(error) => return Err(entry.place.error(error.message())),
            }
        }
        Self::check_some_left(config, skipped.len())?;
        Ok((loaded, skipped))
    }

    /// A misspelt name should not have to wait for another set's download.
    pub(crate) fn check_names(entries: &[DatasetEntry], folder: &DataFolder) -> Result<(), Error> {
        for entry in entries.iter().filter(|entry| matches!(entry.location, Location::Named { .. })) {
            folder.check(&entry.name).map_err(|error| entry.place.error(error.message()))?;
        }
        Ok(())
    }

    /// Fails if the sets that were skipped are all that the config has.
    pub(crate) fn check_some_left(config: &Config, skipped: usize) -> Result<(), Error> {
        match config.datasets.first() {
            Some(first) if skipped == config.datasets.len() => {
                Err(first.place.error("none of the data sets could be had"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn features(&self) -> &Features {
        &self.dataset.features
    }

    pub(crate) fn labels(&self) -> &Labels {
        &self.dataset.labels
    }

    pub(crate) fn ids(&self) -> &Identifiers {
        &self.dataset.ids
    }

    /// Whether rows come in groups or in time, so that those of one fold are more alike than others.
    pub(crate) fn has_related_rows(&self) -> bool {
        matches!(self.split, Split::Grouped(_) | Split::Time(_))
    }

    pub(crate) fn repeats(&self) -> usize {
        self.folds.last().map_or(1, |fold| fold.repeat + 1)
    }

    /// The names of the user's columns that demur's files carry beside its own.
    pub(crate) fn column_names(&self) -> impl Iterator<Item = &String> + Clone {
        self.ids().names.iter().chain(self.labels().names())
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

/// Whether the data itself is lacking, rather than something that the entry says about it.
fn is_absent(entry: &DatasetEntry, folder: &DataFolder, error: &demur_data::Error) -> bool {
    match &entry.location {
        Location::Named { .. } => matches!(error, demur_data::Error::Unavailable { .. }),
        Location::Within { file } => !folder.path().join(&entry.name).join(file).exists(),
        Location::Path { path, .. } => !path.exists(),
    }
}

fn read(
    entry: &DatasetEntry,
    folder: &DataFolder,
    observer: &dyn Observer,
) -> Result<(Dataset, Vec<PathBuf>), demur_data::Error> {
    let mut options = entry.options.clone();
    // As an identifier the column is kept as text, and is no feature. An image table's first one names the files.
    if let Some(column) = entry.split_column().filter(|column| !options.id.contains(column)) {
        if entry.images.is_some() && options.id.is_empty() {
            return Err(demur_data::Error::Invalid(
                "beside `group` or `time`, name the column of images with `id`".into(),
            ));
        }
        options.id.push(column.clone());
    }
    let (name, options) = (&entry.name, &options);
    let single = |table: &Path, base: &Path| match &entry.images {
        Some(folder) => image_table::read(name, table, &base.join(folder), options),
        None => Ok((Dataset::load(table, options)?, Vec::new())),
    };
    let dataset = match &entry.location {
        Location::Named { test: false } => folder.load(name, options, observer),
        Location::Named { test: true } => folder.load_pair(name, options),
        Location::Path { path, test: Some(test) } => Dataset::load_pair(path, test, options),
        Location::Path { path, test: None } => return single(path, Path::new("")),
        Location::Within { file } => {
            let own = folder.path().join(name);
            return single(&own.join(file), &own);
        }
    };
    Ok((dataset?, Vec::new()))
}
