//! A data set from a file, or from a train/test pair.

use std::collections::HashSet;
use std::path::Path;

use demur_core::ColumnKind;

use super::collect::Collector;
use super::extract::{fold_number, whole_number};
use super::layout::{Layout, Roles, stems};
use super::{DataOptions, Dataset};
use crate::error::{quote, some_of};
use crate::table::batch::Cell;
use crate::table::schema::Schema;
use crate::{Error, Format, TableOptions, TableReader};

impl Dataset {
    /// Reads a file of any format, or standard input for `-`. For a name such as `emotions`, see
    /// [`DataFolder::load`](crate::DataFolder::load).
    pub fn load(path: impl AsRef<Path>, options: &DataOptions) -> Result<Self, Error> {
        Self::from_table(TableReader::open(path, &options.table())?, options)
    }

    /// Reads the rest of an open table.
    pub fn from_table(mut reader: TableReader, options: &DataOptions) -> Result<Self, Error> {
        let mut collector = Collector::new(layout(&reader.schema, options)?, reader.schema.sparse);
        collector.read(&mut reader, "")?;
        collector.finish(stems(reader.path()).0, &reader.schema)?.completed(options)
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
        let mut layout = layout(&train.schema, options)?;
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
        collector.read(&mut train, "")?;
        let test_start = Some(collector.rows());
        collector.read(&mut test, &format!(", which {} has", train.path().display()))?;
        let (own, shared) = stems(train.path());
        let mut dataset = Self { test_start, ..collector.finish(shared.unwrap_or(own), &train.schema)? };
        if !extra.is_empty() {
            let (path, extra) = (test.path().display(), some_of(&extra));
            dataset.warnings.push(format!("{path}: the training file lacks {extra}, so that is passed over"));
        }
        dataset.completed(options)
    }

    fn completed(mut self, options: &DataOptions) -> Result<Self, Error> {
        if let Some(path) = &options.fold_file {
            if self.folds.is_some() {
                return Err(Error::Invalid("give either fold_column or fold_file, not both".into()));
            }
            self.folds = Some(read_folds(path, self.rows())?);
        }
        let suspects = self.likely_identifiers();
        self.warnings.extend(suspects.iter().map(|name| {
            format!(
                "{}: the feature {} looks like an identifier, from which nothing can be learnt; if it is \
                 one, name it with --id or --ignore",
                self.name,
                quote(name)
            )
        }).collect::<Vec<_>>());
        Ok(self)
    }

    /// Nominal features with a category for nearly every row, and numeric ones that are called an id or
    /// count the rows.
    fn likely_identifiers(&self) -> Vec<&str> {
        const ENOUGH_ROWS: usize = 10;
        let rows = self.rows();
        let dense = match self.features.matrix() {
            demur_core::Matrix::Dense(values) => Some(values),
            demur_core::Matrix::Sparse(_) => None,
        };
        let suspect = |position: usize, column: &demur_core::Column| {
            let name = column.name.to_lowercase();
            let called_id = name == "id" || name.ends_with("_id") || name.ends_with(" id");
            let enough = rows >= ENOUGH_ROWS || called_id;
            match (&column.kind, dense.map(|values| values.column(position))) {
                (ColumnKind::Nominal(categories), _) => enough && 10 * categories.len() >= 9 * rows,
                (ColumnKind::Numeric, Some(values)) if called_id => {
                    let mut seen = HashSet::new();
                    values.iter().all(|value| value.fract() == 0.0 && seen.insert(value.to_bits()))
                }
                (ColumnKind::Numeric, Some(values)) => {
                    enough
                        && values.iter().zip(values.iter().skip(1)).all(|(value, next)| *next == value + 1.0)
                }
                (ColumnKind::Numeric, None) => false,
            }
        };
        let columns = self.features.columns().iter().enumerate();
        columns.filter(|&(at, column)| suspect(at, column)).map(|(_, column)| column.name.as_str()).collect()
    }
}

fn layout(schema: &Schema, options: &DataOptions) -> Result<Layout, Error> {
    let mut roles = Roles::new(schema, options)?;
    roles.choose_labels(options.labels.as_ref())?;
    roles.with_features(&options.nominal)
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
    let is_list = reader.names().len() == 1 && reader.format() != Format::Parquet;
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
