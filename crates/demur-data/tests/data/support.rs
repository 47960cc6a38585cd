use std::path::{Path, PathBuf};

use demur_core::{Column, ColumnKind, Warning};
use demur_data::{
    ColumnType, DataOptions, Dataset, Error, FeatureReader, TableOptions, TableReader, TableWriter,
};
use proptest::test_runner::{Config, RngSeed};

/// An empty folder.
pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}

/// A table's names, and then each row's cells, as text.
pub(crate) fn cells(path: impl AsRef<Path>) -> Result<Vec<Vec<String>>, Error> {
    let mut reader = TableReader::open(path, &TableOptions::default())?;
    let mut lines = vec![reader.names().to_vec()];
    while let Some(batch) = reader.next_batch()? {
        for row in 0..batch.rows() {
            lines.push((0..lines[0].len()).map(|column| batch.text(row, column).into_owned()).collect());
        }
    }
    Ok(lines)
}

/// Writes a table. Each cell is given as text, and parsed to its column's type.
pub(crate) fn write_table(path: impl AsRef<Path>, columns: &[(&str, ColumnType)], cells: &[&str]) {
    let mut writer = TableWriter::create(path, columns.iter().copied()).unwrap();
    let mut rows = writer.rows();
    for (cell, (_, kind)) in cells.iter().zip(columns.iter().cycle()) {
        match kind {
            ColumnType::Integer if cell.is_empty() => rows.null(),
            ColumnType::Integer => rows.integer(cell.parse().unwrap()),
            ColumnType::Float => rows.float(cell.parse().unwrap()),
            _ => rows.text(cell),
        }
    }
    writer.write(rows).unwrap();
    writer.finish().unwrap();
}

pub(crate) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(name)
}

/// Options from blank-separated `key=value` pairs, through the keys of a config.
pub(crate) fn options(text: &str) -> DataOptions {
    let pairs = text.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    let pairs = pairs.map(|(key, value)| (key.into(), value.parse::<u64>().map_or(value.into(), Into::into)));
    serde_json::from_value(serde_json::Value::Object(pairs.collect())).unwrap()
}

pub(crate) fn load(name: &str, content: impl AsRef<[u8]>, settings: &str) -> Result<Dataset, Error> {
    Dataset::load(Folder::new().write(name, content), &options(settings))
}

/// A file that another program has saved.
pub(crate) fn saved(name: &str, settings: &str) -> Result<Dataset, Error> {
    Dataset::load(fixture("saved").join(name), &options(settings))
}

/// The [`show`]n data set of a file that must load.
#[track_caller]
pub(crate) fn read(name: &str, content: impl AsRef<[u8]>, settings: &str) -> String {
    match load(name, content, settings) {
        Ok(dataset) => show(&dataset),
        Err(error) => panic!("{error}"),
    }
}

#[track_caller]
pub(crate) fn assert_refused<T>(outcome: Result<T, Error>, parts: &[&str]) {
    let Err(error) = outcome else { panic!("it was accepted, but should say {parts:?}") };
    assert_eq!(error.to_string(), error.message().plain());
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "{parts:?} not in: {error}");
}

#[track_caller]
pub(crate) fn assert_mentions(warnings: &[Warning], part: &str) {
    let messages = Warning::texts(warnings);
    assert!(messages.iter().any(|message| message.contains(part)), "{part:?} not in {messages:?}");
}

/// Names and then rows, with ` / ` between them and `|` between the cells. An identifier's name has `#` before it,
/// a nominal feature's `~` and a label's `+`. What is missing is `?`.
pub(crate) fn show(dataset: &Dataset) -> String {
    let (columns, matrix) = (dataset.features.columns(), dataset.features.matrix().to_dense());
    let mut names: Vec<_> = dataset.ids.names.iter().map(|name| format!("#{name}")).collect();
    names.extend(columns.iter().map(|column| match column.kind {
        ColumnKind::Numeric | ColumnKind::Text => column.name.clone(),
        ColumnKind::Nominal(_) => format!("~{}", column.name),
    }));
    names.extend(dataset.labels.names().iter().map(|name| format!("+{name}")));
    let mut lines = vec![names.join("|")];
    for (row, labels) in dataset.labels.values().rows().into_iter().enumerate() {
        let mut cells: Vec<_> = dataset.ids.row(row).map(String::from).collect();
        cells.extend(columns.iter().zip(matrix.row(row)).map(|(column, &value)| match &column.kind {
            _ if value.is_nan() => "?".into(),
            ColumnKind::Numeric | ColumnKind::Text => value.to_string(),
            ColumnKind::Nominal(names) => names[value as usize].clone(),
        }));
        cells.extend(labels.iter().map(|label| label.map_or("?".into(), |yes| u8::from(yes).to_string())));
        lines.push(cells.join("|"));
    }
    lines.join(" / ")
}

pub(crate) fn features(path: PathBuf, columns: &[Column], settings: &str) -> Result<FeatureReader, Error> {
    let options = options(settings);
    FeatureReader::from_table(TableReader::open(path, &options.table())?, columns, &options)
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}
