//! A data set from a file, or from a train/test pair.

use std::path::Path;

use demur_core::Message;

use super::collect::Collector;
use super::extract::{fold_number, whole_number};
use super::layout::Layout;
use super::prepare::{spread_features, spread_wanted};
use super::roles::Roles;
use super::warnings::spelt_twice;
use super::{DataOptions, Dataset};
use crate::error::some_of;
use crate::table::cell::Cell;
use crate::table::format::stems;
use crate::table::schema::{Content, Schema};
use crate::{Error, Format, Place, TableOptions, TableReader};

impl Dataset {
    /// Reads a file of any format, or standard input for `-`. For a name such as `emotions`, see
    /// [`DataFolder::load`](crate::DataFolder::load).
    pub fn load(path: impl AsRef<Path>, options: &DataOptions) -> Result<Self, Error> {
        Self::from_table(TableReader::open(path, &options.table())?, options)
    }

    /// Reads the rest of an open table.
    pub fn from_table(mut reader: TableReader, options: &DataOptions) -> Result<Self, Error> {
        let layout = layout(&mut reader, options)?;
        Self::collect(reader, layout, options)
    }

    /// Reads the rest of a table that has only features and identifiers, so that the data set has no labels.
    pub fn without_labels(mut reader: TableReader, options: &DataOptions) -> Result<Self, Error> {
        reader.spread_vectors(&[&options.id[..], &options.ignore].concat())?;
        let layout = Roles::new(&reader.schema, options)?.with_texts()?.with_features()?;
        Self::collect(reader, layout, options)
    }

    fn collect(mut reader: TableReader, layout: Layout, options: &DataOptions) -> Result<Self, Error> {
        let mut collector = Collector::new(layout, reader.schema.sparse);
        collector.read(&mut reader, &Message::default())?;
        let dataset = collector.finish(&reader.schema)?;
        Self { name: stems(reader.path()).0, ..dataset }.completed(&reader.schema, options)
    }

    /// Reads a training file and a test file as one data set, whose [`test_start`](Self::test_start) tells
    /// them apart. Columns are matched by name, and categories are those of both files.
    pub fn load_pair(
        train: impl AsRef<Path>,
        test: impl AsRef<Path>,
        options: &DataOptions,
    ) -> Result<Self, Error> {
        let mut train = TableReader::open(train, &options.table())?;
        let mut test = TableReader::open(test, &options.table())?;
        let mut layout = layout(&mut train, options)?;
        spread_wanted(&mut test, &layout.features, options)?;
        let mut extra = Vec::new();
        if (train.format(), test.format()) == (Format::Libsvm, Format::Libsvm) {
            add_numbered(&mut layout, &train.schema, &test.schema, options);
        } else {
            let names = test.names().iter().enumerate();
            extra.extend(
                names
                    .filter(|(at, name)| train.position(name).is_none() && !test.is_index(*at))
                    .map(|(_, name)| name.clone()),
            );
        }
        // An index may have been saved with one file only.
        layout.ids.retain(|name| {
            test.position(name).is_some() || !train.position(name).is_some_and(|at| train.is_index(at))
        });

        let mut collector = Collector::new(layout, train.schema.sparse);
        collector.read(&mut train, &Message::default())?;
        let test_start = Some(collector.rows());
        collector.read(&mut test, &format!(", which {} has", train.path().display()).into())?;
        let (own, shared) = stems(train.path());
        let dataset = collector.finish(&train.schema)?;
        let mut dataset = Self { name: shared.unwrap_or(own), test_start, ..dataset };
        if !extra.is_empty() {
            let message = format!("the training file lacks {}, so that is passed over", some_of(&extra));
            dataset.warnings.push(Place::file(test.path()).warning(message));
        }
        dataset.completed(&train.schema, options)
    }

    fn completed(mut self, schema: &Schema, options: &DataOptions) -> Result<Self, Error> {
        if let Some(path) = &options.fold_file {
            if self.folds.is_some() {
                return Err(Error::Invalid("give either fold_column or fold_file, not both".into()));
            }
            self.folds = Some(read_folds(path, self.rows())?);
            self.origin.files.push(path.clone());
        }
        let guessed = |name: &str| {
            let column = schema.position(name);
            column.is_some_and(|column| matches!(schema.contents[column], Content::Words { .. }))
                && !options.nominal.iter().any(|given| schema.position(given) == column)
        };
        let columns = self.features.columns().iter().enumerate();
        let texts = columns.filter(|(at, column)| self.is_free_text(*at, column) && guessed(&column.name));
        self.origin.free_text = texts.map(|(_, column)| column.name.clone()).collect();
        self.warnings.extend(self.reading_warnings(guessed));
        // Two columns are two labels on purpose, where two spellings in lists are a slip.
        let is_listed = |name: &String| schema.position(name).is_none();
        if self.labels.names().iter().any(is_listed)
            && let Some(message) = spelt_twice(self.labels.names())
        {
            self.warnings.push(Place::file(&schema.path).warning(message));
        }
        Ok(self)
    }
}

fn layout(table: &mut TableReader, options: &DataOptions) -> Result<Layout, Error> {
    spread_features(table, options)?;
    let mut roles = Roles::new(&table.schema, options)?.with_texts()?;
    roles.choose_labels()?;
    roles.with_features()
}

/// Two LIBSVM files of one set need not mention the same numbers, so the test file's own are added.
fn add_numbered(layout: &mut Layout, train: &Schema, test: &Schema, options: &DataOptions) {
    for name in test.names.iter().filter(|name| train.position(name).is_none()) {
        if name.starts_with('x') {
            layout.features.push(demur_core::Column::numeric(name));
        } else if options.labels.is_none() {
            layout.labels.push(name.clone());
        }
    }
    // The shorter of two numbers is the smaller.
    layout.features.sort_by_cached_key(|feature| (feature.name.len(), feature.name.clone()));
    layout.labels.sort_by_cached_key(|name| (name.len(), name.clone()));
}

fn read_folds(path: &Path, rows: usize) -> Result<Vec<usize>, Error> {
    let mut reader = TableReader::open(path, &TableOptions::default())?;
    let named: Vec<_> = (0..reader.names().len()).filter(|&column| !reader.is_index(column)).collect();
    let column = if let [only] = named[..] { only } else { reader.find("fold")? };
    // In a plain list of numbers, the first was taken for the column's name.
    let is_list = reader.names().len() == 1 && !matches!(reader.format(), Format::Parquet | Format::Npy);
    let mut folds = Vec::from_iter(whole_number(Cell::Text(&reader.names()[column])).filter(|_| is_list));
    while let Some(batch) = reader.next_batch()? {
        for row in 0..batch.rows() {
            folds.push(fold_number(&batch, row, column)?);
        }
    }
    if folds.len() != rows {
        let count = folds.len();
        return Err(
            reader.error(format_args!("it has {count} fold numbers for {rows} rows; give one for each row"))
        );
    }
    Ok(folds)
}
