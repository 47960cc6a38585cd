//! Reading a whole table of labels into memory.

use std::path::PathBuf;

use demur_data::{
    Batch, DataOptions, Format, Identifiers, LabelChoice, TableOptions, TableReader, TableSource, Texts,
    Truth,
};
use ndarray::Array2;

use crate::Error;
use crate::context::Context;
use crate::matching::input::{Naming, Table};
use crate::matching::options::{ReadOptions, Scale};

/// Opens a table, and notes which files that takes. The options serve other tables too, and need not all fit it.
pub(crate) fn open_shared(
    source: impl Into<TableSource>,
    options: &DataOptions,
    context: &Context<'_>,
) -> Result<TableReader, Error> {
    let mut table = options.table();
    table.shared = true;
    open_as(source, &table, options, context)
}

/// The same for a model's scores, among which a label that is not listed has the probability 0.
pub(crate) fn open_scores(
    source: impl Into<TableSource>,
    options: &ReadOptions,
    context: &Context<'_>,
) -> Result<TableReader, Error> {
    let mut table = options.data.table();
    table.unlisted_score = Some(if options.scale == Scale::Logits { f64::NEG_INFINITY } else { 0.0 });
    open_as(source, &table, &options.data, context)
}

fn open_as(
    source: impl Into<TableSource>,
    table: &TableOptions,
    options: &DataOptions,
    context: &Context<'_>,
) -> Result<TableReader, Error> {
    let reader = source.into().open(table)?;
    context.add_inputs(files_of(&reader, options));
    Ok(reader)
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

/// The columns `ids`, and what `cells` makes of the `labels` in row-major order, for all remaining rows. There must be some.
pub(crate) fn read_all<'a, T: Send>(
    reader: &mut TableReader,
    ids: &[usize],
    labels: Vec<String>,
    cells: impl Fn(&Batch) -> Result<Array2<T>, Error> + Sync,
    context: &Context<'_>,
) -> Result<Table<'a, T>, Error> {
    let mut identifiers = Identifiers {
        names: ids.iter().map(|&column| reader.names()[column].clone()).collect(),
        columns: vec![Texts::default(); ids.len()],
    };
    let (mut values, mut rows) = (Vec::new(), 0);
    let path = reader.path().to_owned();
    reader.map_batches(
        |batch| {
            context.check_cancelled()?;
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
            debug_assert!(matrix.is_standard_layout());
            values.append(&mut matrix.into_raw_vec_and_offset().0);
            Ok(())
        },
    )?;
    // A program may well have a batch without rows, where a file without any is a slip.
    if rows == 0 && !reader.files().is_empty() {
        return Err(reader.error("there are no rows below the header").into());
    }
    let values = Array2::from_shape_vec((rows, labels.len()), values).expect("whole rows were added").into();
    Ok(Table { is_listed: reader.has_listed_scores(), ..Table::new(path, labels, identifiers, values) })
}

/// The column that `options` may mean as lists of labels, if this table has it.
pub(crate) fn list_column(reader: &TableReader, options: &DataOptions) -> Option<usize> {
    match &options.labels {
        Some(choice) => reader.position(choice.single_name()?),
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
    context: &Context<'_>,
) -> Result<Table<'a, Option<bool>>, Error> {
    let has_lists = reader.format() == Format::Libsvm || options.label_columns(&reader).is_err();
    let (path, is_listed) = (reader.path().to_owned(), reader.is_long());
    let Truth { ids, labels, warnings, .. } = Truth::from_table(reader, options)?;
    context.warn_all(warnings);
    let values = labels.values().to_owned().into();
    // A long table that leaves nothing open lists each row's labels too.
    let is_complete = || labels.values().iter().all(Option::is_some);
    let naming = if has_lists || is_listed && is_complete() { Naming::Lists } else { Naming::Columns };
    Ok(Table { naming, is_listed, ..Table::new(path, labels.names().to_vec(), ids, values) })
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
