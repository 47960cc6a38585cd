//! Reading a whole table of labels into memory.

use std::path::{Path, PathBuf};

use demur_core::{Event, Observer, Warning};
use demur_data::{Batch, DataOptions, Format, Identifiers, LabelChoice, TableReader, Texts, Truth};
use ndarray::Array2;

use crate::review::Error;
use crate::review::input::{Naming, Table};

/// Opens a table, and tells `observer` which files that takes.
pub(crate) fn open(
    path: &Path,
    options: &DataOptions,
    observer: &dyn Observer,
) -> Result<TableReader, Error> {
    let reader = TableReader::open(path, &options.table())?;
    for path in &files_of(&reader, options) {
        observer.notify(Event::Read { path });
    }
    Ok(reader)
}

/// The same under options that serve other tables too, and need not all fit this one.
pub(crate) fn open_shared(
    path: &Path,
    options: &DataOptions,
    observer: &dyn Observer,
) -> Result<TableReader, Error> {
    let mut options = options.clone();
    options.shared = true;
    open(path, &options, observer)
}

/// A table's file or its parts, and any file that names its labels.
pub(crate) fn files_of(reader: &TableReader, options: &DataOptions) -> Vec<PathBuf> {
    let mut files = reader.files().to_vec();
    match &options.labels {
        Some(LabelChoice::Xml(path)) => files.push(path.clone()),
        _ => files.extend(reader.declared().ok().and_then(|declared| declared.label_file)),
    }
    files
}

/// Whether the table has a column, or a record or a vector, of this name.
pub(crate) fn has_column(reader: &TableReader, name: &String) -> bool {
    reader.find_all(std::slice::from_ref(name)).is_ok()
}

/// The text of these columns.
pub(crate) fn texts(batch: &Batch, columns: &[usize]) -> Vec<Texts> {
    columns.iter().map(|&column| (0..batch.rows()).map(|row| batch.text(row, column)).collect()).collect()
}

/// The columns `ids`, and what `cells` makes of the `labels`, for all remaining rows. There must be some.
pub(crate) fn read_all<'a, T: Send>(
    reader: &mut TableReader,
    ids: &[usize],
    labels: Vec<String>,
    cells: impl Fn(&Batch) -> Result<Array2<T>, Error> + Sync,
    observer: &dyn Observer,
) -> Result<Table<'a, T>, Error> {
    let mut identifiers = Identifiers::default();
    identifiers.names = ids.iter().map(|&column| reader.names()[column].clone()).collect();
    identifiers.columns = vec![Texts::default(); ids.len()];
    let (mut values, mut rows) = (Vec::new(), 0);
    let path = reader.path().to_owned();
    reader.map_batches(
        |batch| {
            observer.check_cancelled()?;
            Ok::<_, Error>((texts(&batch, ids), cells(&batch)?))
        },
        |(id_cells, matrix)| {
            for (all, cells) in identifiers.columns.iter_mut().zip(&id_cells) {
                all.extend(cells.iter());
            }
            rows += matrix.nrows();
            demur_data::reserve(&mut values, matrix.len()).map_err(|lack| {
                Error::file(&path, format!("its further rows {lack}; take fewer rows or labels"))
            })?;
            values.extend(matrix);
            Ok(())
        },
    )?;
    if rows == 0 {
        return Err(reader.error("there are no rows below the header").into());
    }
    let values = Array2::from_shape_vec((rows, labels.len()), values).expect("whole rows were added").into();
    Ok(Table { path, labels, naming: Naming::Columns, ids: identifiers, spare: Vec::new(), values })
}

/// The column that `options` may mean as lists of labels, if this table has it.
pub(crate) fn list_column(reader: &TableReader, options: &DataOptions) -> Option<usize> {
    match &options.labels {
        Some(LabelChoice::List(name) | LabelChoice::Words(name)) => reader.position(name),
        Some(LabelChoice::Names(names)) if names.len() == 1 => reader.position(&names[0]),
        Some(_) => None,
        None => match reader.declared().ok()?.labels[..] {
            [column] if DataOptions::default().label_columns(reader).is_err() => Some(column),
            _ => None,
        },
    }
}

/// Reads the labels that `options` chooses or the file declares.
pub(crate) fn read_declared<'a>(
    reader: TableReader,
    options: &DataOptions,
    warnings: &mut Vec<Warning>,
) -> Result<Table<'a, Option<bool>>, Error> {
    let has_lists = reader.format() == Format::Libsvm || options.label_columns(&reader).is_err();
    let naming = if has_lists { Naming::Lists } else { Naming::Columns };
    let path = reader.path().to_owned();
    let Truth { ids, labels, warnings: typed_warnings, .. } = Truth::from_table(reader, options)?;
    warnings.extend(typed_warnings);
    let values = labels.values().to_owned().into();
    Ok(Table { path, labels: labels.names().to_vec(), naming, ids, spare: Vec::new(), values })
}

impl Table<'_, Option<bool>> {
    /// Whether a label applies to a row under any of its spellings. Without any it does not, unless the row's
    /// list is missing.
    pub(crate) fn value(&self, row: usize, spellings: &[usize]) -> Option<bool> {
        match spellings {
            [] => self.values[[row, 0]].map(|_| false),
            _ => spellings.iter().map(|&column| self.values[[row, column]]).max().flatten(),
        }
    }
}
