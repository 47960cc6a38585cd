//! The image ensemble as a learner: its frozen part runs once, and is kept in the store.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use demur_core::{Features, Labels, Observer};
use demur_data::{DataOptions, Dataset, LabelChoice, TableReader, Truth};
use demur_vision::{Inputs, Member, Options, Prepared};
use ndarray::Array2;
use serde_bytes::ByteBuf;
use serde_json::{Value, json};

use crate::Error;
use crate::experiment::store::{Key, Lookup, Store};

/// Reads a table of images and their labels, as a data set without features and each row's image.
///
/// The first identifier names the file. By default that is the first column, and all others are labels.
pub(crate) fn read_table(
    name: &str,
    table: &Path,
    folder: &Path,
    options: &DataOptions,
) -> Result<(Dataset, Vec<PathBuf>), demur_data::Error> {
    let reader = TableReader::open(table, &options.table())?;
    let mut options = options.clone();
    let named = (0..reader.names().len()).filter(|&at| !reader.is_index(at)).map(|at| &reader.names()[at]);
    let mut others = named.filter(|name| !options.ignore.contains(name)).cloned().collect::<Vec<_>>();
    options.id.extend(others.first().filter(|_| options.id.is_empty()).cloned());
    let column = options.id.first().ok_or_else(|| reader.error("it has no column of file names"))?;
    let column = reader.names()[reader.find(column)?].clone();
    others.retain(|name| *name != column && !options.id.contains(name));
    options.labels.get_or_insert(LabelChoice::Names(others));

    let Truth { ids, labels, warnings, .. } = Truth::from_table(reader, &options)?;
    let files = ids
        .names
        .iter()
        .zip(&ids.columns)
        .filter(|(name, _)| **name == column)
        .flat_map(|(_, files)| files.iter());
    let paths = files.map(|file| folder.join(file)).collect();
    let mut dataset = Dataset::new(name, Features::from(Array2::zeros((labels.rows(), 0))), labels)?;
    dataset.ids = ids;
    dataset.warnings = warnings;
    Ok((dataset, paths))
}

/// One data set's images, checked for one encoder.
#[derive(Debug)]
pub(crate) struct Images {
    inputs: Inputs,
    prepared: Mutex<Option<Arc<Prepared>>>,
}

impl Images {
    pub(crate) fn check(
        options: &Options,
        paths: &[PathBuf],
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        demur_vision::fetch_weights(options, observer)?;
        let inputs = demur_vision::check(options, paths, &|event| observer.notify(event))?;
        Ok(Self { inputs, prepared: Mutex::default() })
    }

    /// What determines a member's result: the content of the files rather than their names, and not the size of
    /// the ensemble, which can therefore grow, or the device.
    pub(crate) fn key_inputs(&self, options: &Options) -> Value {
        let mut settings = options.settings();
        settings.retain(|(key, _)| !["weights", "members", "device"].contains(key));
        json!([self.inputs.images_checksum(), self.inputs.weights_checksum(), settings])
    }

    /// The frozen part's output. The first caller makes or loads it, and the others wait.
    pub(crate) fn prepared(&self, store: &Store, observer: &dyn Observer) -> Result<Arc<Prepared>, Error> {
        let mut slot = self.prepared.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(prepared) = &*slot {
            return Ok(Arc::clone(prepared));
        }
        let key = Key::of(&json!(["prepared", self.inputs.key()]));
        let prepared = if let Lookup::Whole(bytes) = store.get::<ByteBuf>(&key) {
            Prepared::from_bytes(&bytes)?
        } else {
            let prepared = self.inputs.prepare(&|event| observer.notify(event))?;
            store.put(&key, &ByteBuf::from(prepared.to_bytes()?))?;
            prepared
        };
        Ok(Arc::clone(slot.insert(Arc::new(prepared))))
    }
}

/// Trains one network, and gives its probabilities for the test rows.
pub(crate) fn member(
    options: &Options,
    prepared: &Prepared,
    rows: &[usize],
    labels: &Labels,
    test: &[usize],
    seed: u64,
    observer: &dyn Observer,
) -> Result<Array2<f64>, Error> {
    let mut member = Member::new(options, prepared, labels.count(), seed)?.cancelled_by(observer);
    member.train(rows, labels, &|event| observer.notify(event))?;
    Ok(member.predict(test)?)
}
