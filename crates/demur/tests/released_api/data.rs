use std::borrow::Cow;
use std::fmt::{Debug, Display};
use std::ops::Index;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use demur_core::ndarray::Array2;
use demur_core::{Column, Features, Labels};
use demur_data::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Plain;

released! {
    struct CatalogueEntry { name: &'static str, rows: usize, features: usize, labels: usize,
        citation: &'static str, .. };
    impl CatalogueEntry: [Clone + Debug + PartialEq + Eq + Plain];
    fn CatalogueEntry::bytes(this: &CatalogueEntry) -> u64;
}

released! {
    impl DataFolder: [Clone + Debug + PartialEq + Eq + Plain];
    fn DataFolder::new(chosen: Option<PathBuf>) -> DataFolder;
    fn DataFolder::offline(this: DataFolder) -> DataFolder;
    fn DataFolder::path(this: &DataFolder) -> &Path;
    fn DataFolder::has(this: &DataFolder, name: &str) -> bool;
    fn DataFolder::check(this: &DataFolder, name: &str) -> Result<(), Error>;
    fn DataFolder::load(this: &DataFolder, name_or_path: impl AsRef<Path>, options: &DataOptions,
        observer: &mut dyn DownloadObserver) -> Result<Dataset, Error>;
    fn DataFolder::load_pair(this: &DataFolder, name: &str, options: &DataOptions) -> Result<Dataset, Error>;
    fn DataFolder::open(this: &DataFolder, name_or_path: impl AsRef<Path>, options: &TableOptions,
        observer: &mut dyn DownloadObserver) -> Result<TableReader, Error>;
    fn DataFolder::fetch(this: &DataFolder, name: &str, observer: &mut dyn DownloadObserver)
        -> Result<PathBuf, Error>;
}

released! {
    struct DataOptions { labels: Option<LabelChoice>, id: Vec<String>, ignore: Vec<String>,
        nominal: Vec<String>, fold_column: Option<String>, fold_file: Option<PathBuf>,
        delimiter: Option<Delimiter>, decimal: Option<Decimal>, header_line: Option<u64>, .. };
    impl DataOptions: [Clone + Debug + Default + PartialEq + Eq + Serialize + From<TableOptions> + Plain];
    fn DataOptions::label_columns(this: &DataOptions, table: &TableReader) -> Result<Vec<usize>, Error>;
    fn DataOptions::table(this: &DataOptions) -> TableOptions;
    fn DataOptions::relative_to(this: DataOptions, folder: &Path) -> DataOptions;
    impl DataOptions: [DeserializeOwned];
}

released! {
    struct Dataset { name: String, features: Features, labels: Labels, ids: Identifiers,
        folds: Option<Vec<usize>>, test_start: Option<usize>, synthetic: bool, warnings: Vec<String>, .. };
    impl Dataset: [Clone + Debug + PartialEq + Plain];
    fn Dataset::save(this: &Dataset, path: impl AsRef<Path>) -> Result<Vec<String>, Error>;
    fn Dataset::load(path: impl AsRef<Path>, options: &DataOptions) -> Result<Dataset, Error>;
    fn Dataset::from_table(reader: TableReader, options: &DataOptions) -> Result<Dataset, Error>;
    fn Dataset::load_pair(train: impl AsRef<Path>, test: impl AsRef<Path>, options: &DataOptions)
        -> Result<Dataset, Error>;
    fn Dataset::summary(this: &Dataset, folds: usize) -> Summary;
    fn Dataset::new(name: impl Into<String>, features: Features, labels: Labels) -> Result<Dataset, Error>;
    fn Dataset::rows(this: &Dataset) -> usize;
    fn Dataset::checksum(this: &Dataset) -> String;
}

released! {
    struct FeatureBatch { ids: Identifiers, features: Features, .. };
    impl FeatureBatch: [Clone + Debug + PartialEq + Plain];
}

released! {
    impl FeatureReader: [Debug + Send + Unpin];
    fn FeatureReader::open(path: impl AsRef<Path>, columns: &[Column], options: &DataOptions)
        -> Result<FeatureReader, Error>;
    fn FeatureReader::from_table(table: TableReader, columns: &[Column], options: &DataOptions)
        -> Result<FeatureReader, Error>;
    fn FeatureReader::id_names(this: &FeatureReader) -> &[String];
    for [T: Send, E: From<Error> + Send] fn FeatureReader::map_batches(this: &mut FeatureReader,
        map: impl Fn(FeatureBatch) -> Result<T, E> + Sync, consume: impl FnMut(T) -> Result<(), E> + Send)
        -> Result<(), E>;
    fn FeatureReader::warnings(this: &FeatureReader) -> Vec<String>;
}

released! {
    struct Identifiers { names: Vec<String>, columns: Vec<Texts>, .. };
    impl Identifiers: [Clone + Debug + Default + PartialEq + Eq + Plain];
    fn Identifiers::row(this: &Identifiers, row: usize) -> impl Iterator<Item = &str>;
}

released! {
    enum LabelChoice {
        Xml(PathBuf),
        First(usize),
        Last(usize),
        Names(Vec<String>),
        List(String),
        Words(String),
        ..
    };
    impl LabelChoice: [Clone + Debug + PartialEq + Eq + FromStr<Err = Error> + Display + Serialize
        + DeserializeOwned + Plain];
}

released! {
    struct LabelSummary { name: String, positives: usize, missing: usize, .. };
    impl LabelSummary: [Clone + Debug + PartialEq + Eq + Serialize + Plain];
}

released! {
    struct Summary { name: String, synthetic: bool, rows: usize, ids: Vec<String>, features: usize,
        nominal_features: usize, sparse: bool, filled: f64, missing_values: usize, cardinality: f64,
        density: f64, distinct_label_sets: usize, labels: Vec<LabelSummary>, warnings: Vec<String>, .. };
    impl Summary: [Clone + Debug + PartialEq + Serialize + Plain];
}

released! {
    struct Truth { ids: Identifiers, labels: Labels, warnings: Vec<String>, .. };
    impl Truth: [Clone + Debug + PartialEq + Plain];
    fn Truth::read(path: impl AsRef<Path>, names: &[String], options: &DataOptions) -> Result<Truth, Error>;
    fn Truth::from_table(reader: TableReader, names: &[String], options: &DataOptions) -> Result<Truth,
        Error>;
}

released! {
    enum Error {
        Io { action: &'static str, path: PathBuf, source: std::io::Error, .. },
        Content { place: Box<Place>, message: String, .. },
        Invalid(String),
        UnknownDataset(String),
        Unavailable(String),
        ..
    };
    impl Error: [Debug + std::error::Error + Display + Send + Sync + Unpin];
}

released! {
    struct Place { path: PathBuf, line: Option<u64>, row: Option<u64>, column: Option<String>, .. };
    impl Place: [Clone + Debug + PartialEq + Eq + Display + Plain];
}

released! {
    impl AtomicFile: [Debug + std::io::Write + Plain];
    fn AtomicFile::create(path: impl AsRef<Path>) -> Result<AtomicFile, Error>;
    fn AtomicFile::append(this: &mut AtomicFile, bytes: impl AsRef<[u8]>) -> Result<(), Error>;
    fn AtomicFile::commit(this: AtomicFile) -> Result<(), Error>;
}

released! {
    impl Frame: [Clone + Debug + Default + Send + Sync + Unpin];
    for [S: AsRef<str>] fn Frame::new(columns: impl IntoIterator<Item = (S, Values)>) -> Result<Frame, Error>;
    fn Frame::read(path: impl AsRef<Path>) -> Result<Frame, Error>;
    fn Frame::rows(this: &Frame) -> usize;
    fn Frame::names(this: &Frame) -> Vec<&str>;
    fn Frame::has(this: &Frame, name: &str) -> bool;
    fn Frame::values(this: &Frame, name: &str) -> Result<Values, Error>;
    fn Frame::texts(this: &Frame, name: &str) -> Result<Vec<String>, Error>;
    fn Frame::numbers(this: &Frame, name: &str) -> Result<Vec<f64>, Error>;
    fn Frame::group_by(this: &Frame, keys: &[&str], statistics: &[(&str, Statistic, &str)]) -> Result<Frame,
        Error>;
    fn Frame::to_csv(this: &Frame) -> Result<Vec<u8>, Error>;
    fn Frame::write(this: &Frame, path: impl AsRef<Path>) -> Result<(), Error>;
}

released! {
    enum Statistic { Mean, Sd, Count, .. };
    impl Statistic: [Clone + Copy + Debug + PartialEq + Eq + Plain];
}

released! {
    enum Values { Text(Vec<Option<String>>), Integer(Vec<Option<i64>>), Float(Vec<Option<f64>>), .. };
    impl Values: [Clone + Debug + PartialEq + From<Vec<Option<String>>> + From<Vec<String>>
        + From<Vec<Option<&'static str>>> + From<Vec<&'static str>> + From<Vec<Option<i64>>> + From<Vec<i64>>
        + From<Vec<Option<f64>>> + From<Vec<f64>> + Plain];
}

released! {
    struct Synthetic { rows: usize, features: usize, labels: usize, density: f64, cardinality: Option<f64>,
        seed: u64, .. };
    impl Synthetic: [Clone + Debug + PartialEq + Default + Plain];
    fn Synthetic::generate(this: &Synthetic) -> Result<Dataset, Error>;
}

released! {
    impl Batch: [Debug + Plain];
    fn Batch::rows(this: &Batch) -> usize;
    fn Batch::text(this: &Batch, row: usize, column: usize) -> Cow<'_, str>;
    fn Batch::is_missing(this: &Batch, row: usize, column: usize) -> bool;
    fn Batch::number(this: &Batch, row: usize, column: usize) -> Result<f64, Error>;
    fn Batch::label(this: &Batch, row: usize, column: usize) -> Result<Option<bool>, Error>;
    fn Batch::numbers(this: &Batch, columns: &[usize]) -> Result<Array2<f64>, Error>;
    fn Batch::labels(this: &Batch, columns: &[usize]) -> Result<Array2<Option<bool>>, Error>;
    fn Batch::error(this: &Batch, row: usize, column: usize, message: impl ToString) -> Error;
}

released! {
    enum ColumnType { Text, Integer, Float, .. };
    impl ColumnType: [Clone + Copy + Debug + PartialEq + Eq + Plain];
}

released! {
    enum Decimal { Point, Comma };
    impl Decimal: [Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned
        + FromStr<Err = Error> + Plain];
}

released! {
    impl Delimiter: [Clone + Copy + Debug + PartialEq + Eq + Serialize + DeserializeOwned
        + FromStr<Err = Error> + TryFrom<String, Error = Error> + Plain];
    impl String: [From<Delimiter>];
}

released! {
    enum Format { Csv, Tsv, Parquet, Arff, Libsvm, .. };
    impl Format: [Clone + Copy + Debug + PartialEq + Eq + Plain];
    fn Format::of(path: impl AsRef<Path>) -> Option<Format>;
}

released! {
    impl Rows: [Clone + Debug + Plain];
    fn Rows::text(this: &mut Rows, text: &str);
    fn Rows::integer(this: &mut Rows, number: i64);
    fn Rows::float(this: &mut Rows, number: f64);
    fn Rows::null(this: &mut Rows);
    fn Rows::null_as(this: &mut Rows, mark: &str);
}

released! {
    struct TableOptions { delimiter: Option<Delimiter>, decimal: Option<Decimal>, header_line: Option<u64>,
        .. };
    impl TableOptions: [Clone + Debug + Default + PartialEq + Eq + Plain];
}

released! {
    impl TableReader: [Debug + Send + Unpin];
    fn TableReader::open(path: impl AsRef<Path>, options: &TableOptions) -> Result<TableReader, Error>;
    fn TableReader::path(this: &TableReader) -> &Path;
    fn TableReader::format(this: &TableReader) -> Format;
    fn TableReader::names(this: &TableReader) -> &[String];
    fn TableReader::position(this: &TableReader, name: &str) -> Option<usize>;
    fn TableReader::find(this: &TableReader, name: &str) -> Result<usize, Error>;
    fn TableReader::is_numeric(this: &TableReader, column: usize) -> bool;
    fn TableReader::is_index(this: &TableReader, column: usize) -> bool;
    fn TableReader::warnings(this: &TableReader) -> &[String];
    fn TableReader::error(this: &TableReader, message: impl ToString) -> Error;
    fn TableReader::next_batch(this: &mut TableReader) -> Result<Option<Batch>, Error>;
    fn TableReader::peek(this: &mut TableReader) -> Result<Option<Batch>, Error>;
    for [T: Send, E: From<Error> + Send] fn TableReader::map_batches(this: &mut TableReader,
        map: impl Fn(Batch) -> Result<T, E> + Sync, consume: impl FnMut(T) -> Result<(), E> + Send)
        -> Result<(), E>;
}

released! {
    impl TableWriter: [Debug + Send + Unpin + UnwindSafe + RefUnwindSafe];
    for [S: Into<String>] fn TableWriter::create(path: impl AsRef<Path>,
        columns: impl IntoIterator<Item = (S, ColumnType)>) -> Result<TableWriter, Error>;
    fn TableWriter::rows(this: &TableWriter) -> Rows;
    fn TableWriter::write(this: &mut TableWriter, rows: Rows) -> Result<(), Error>;
    fn TableWriter::finish(this: TableWriter) -> Result<(), Error>;
}

released! {
    impl Texts: [Clone + Debug + Default + PartialEq + Eq + Index<usize, Output = str> + Plain];
    fn Texts::push(this: &mut Texts, text: &str);
    fn Texts::len(this: &Texts) -> usize;
    fn Texts::is_empty(this: &Texts) -> bool;
    fn Texts::iter(this: &Texts) -> impl ExactSizeIterator<Item = &str>;
    for [S: AsRef<str>] impl Texts: [Extend<S>];
    for [S: AsRef<str>] impl Texts: [FromIterator<S>];
}

released! {
    const limits::MAX_LINE_BYTES: usize;
    const limits::MAX_COLUMNS: usize;
    const limits::MAX_VALUES: usize;
    const limits::FREE_EXPANSION_BYTES: u64;
    const limits::MAX_EXPANSION: u64;
    fn catalogue() -> &'static [CatalogueEntry];
    fn write_atomic(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), Error>;
    fn read_text(path: impl AsRef<Path>) -> Result<String, Error>;
    const limits::MAX_XML_DEPTH: usize;
}

/// An observer may leave out every method, and is used as a trait object.
struct Silent;

impl DownloadObserver for Silent {}

struct Watching;

impl DownloadObserver for Watching {
    fn started(&mut self, _file: &str, _address: &str, _bytes: u64) {}
    fn advanced(&mut self, _bytes: u64) {}
    fn failed(&mut self, _reason: &str) {}
    fn finished(&mut self, _path: &Path) {}
}

const _: [&dyn DownloadObserver; 3] = [&Silent, &Watching, &()];
