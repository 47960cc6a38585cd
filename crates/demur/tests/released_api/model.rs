use std::fmt::{Debug, Display};
use std::path::{Path, PathBuf};

use demur_core::ndarray::Array2;
use demur_core::{Column, Features, Labels};
use demur_credal::{Bounds, CredalChain};
use demur_data::{DataOptions, FeatureReader, TableReader};
use demur_model::*;

use crate::Plain;

released! {
    enum Error {
        Option(OptionError),
        Learn(demur_learn::Error),
        Credal(demur_credal::Error),
        Features(demur_core::Error),
        File(demur_data::Error),
        Memory { learner: String, rows: usize, needed: u64, available: u64, mend: &'static str, .. },
        Columns { position: usize, fitted: String, given: String, .. },
        Output { learner: String, gives: &'static str, asked: &'static str, .. },
        Open { path: PathBuf, reason: SealError, .. },
        Bytes(SealError),
        ..
    };
    impl Error: [Debug + std::error::Error + Display + From<OptionError> + From<demur_learn::Error>
        + From<demur_credal::Error> + From<demur_core::Error> + From<demur_data::Error> + From<SealError>
        + Send + Sync + Unpin];
}

released! {
    struct OptionError { key: String, message: String, .. };
    impl OptionError: [Clone + Debug + PartialEq + std::error::Error + Display + Plain];
}

released! {
    impl Model: [Debug + Plain];
    fn Model::to_bytes(this: &Model) -> Result<Vec<u8>, Error>;
    fn Model::from_bytes(bytes: &[u8]) -> Result<Model, Error>;
    fn Model::save(this: &Model, path: impl AsRef<Path>) -> Result<(), Error>;
    fn Model::open(path: impl AsRef<Path>) -> Result<Model, Error>;
    fn Model::fit(options: &LearnerOptions, features: &Features, labels: &Labels, seed: u64)
        -> Result<Model, Error>;
    fn Model::fit_observed(options: &LearnerOptions, features: &Features, labels: &Labels, seed: u64,
        progress: &(dyn Fn(f64) + Sync)) -> Result<Model, Error>;
    fn Model::with_identifiers(this: Model, identifiers: Vec<String>) -> Model;
    fn Model::options(this: &Model) -> &LearnerOptions;
    fn Model::columns(this: &Model) -> &[Column];
    fn Model::labels(this: &Model) -> &[String];
    fn Model::unconverged(this: &Model) -> Vec<&str>;
    fn Model::probabilities(this: &Model, features: &Features) -> Result<Array2<f64>, Error>;
    fn Model::bounds(this: &Model, features: &Features) -> Result<Array2<Bounds>, Error>;
    fn Model::credal_chain(this: &Model) -> Result<&CredalChain, Error>;
    fn Model::reader(this: &Model, table: TableReader, options: &DataOptions) -> Result<FeatureReader, Error>;
    fn Model::write_probabilities(this: &Model, reader: &mut FeatureReader, path: impl AsRef<Path>)
        -> Result<(), Error>;
    fn Model::write_bounds(this: &Model, reader: &mut FeatureReader, path: impl AsRef<Path>) -> Result<(),
        Error>;
}

released! {
    impl LearnerOptions: [Clone + Debug + PartialEq + Default + Plain];
    fn LearnerOptions::peak_bytes(this: &LearnerOptions, features: &Features, rows: usize, labels: usize)
        -> u64;
    fn LearnerOptions::check_memory(this: &LearnerOptions, features: &Features, rows: usize, labels: usize,
        available: u64) -> Result<u64, Error>;
    fn LearnerOptions::named(name: &str) -> Result<LearnerOptions, OptionError>;
    fn LearnerOptions::with(this: LearnerOptions, settings: impl IntoIterator<Item = (impl AsRef<str>,
        impl AsRef<str>)>) -> Result<LearnerOptions, OptionError>;
    fn LearnerOptions::name(this: &LearnerOptions) -> &'static str;
    fn LearnerOptions::is_credal(this: &LearnerOptions) -> bool;
    fn LearnerOptions::settings(this: &LearnerOptions) -> Vec<(&'static str, String)>;
}

released! {
    enum SealError {
        Unreadable(std::io::Error),
        Foreign,
        Newer { found: u32, known: u32, .. },
        Truncated { found: u64, expected: u64, .. },
        Altered,
        Malformed(String),
        ..
    };
    impl SealError: [Debug + std::error::Error + Display + From<std::io::Error> + Send + Sync + Unpin];
}

released! {
    fn available_memory() -> Result<u64, Error>;
    use demur_model::ndarray;
}
