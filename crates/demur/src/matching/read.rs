//! Reading a whole table of labels into memory.

use std::cmp::Reverse;
use std::path::PathBuf;

use demur_core::LabelMatrix;
use demur_data::{
    Batch, DataOptions, Format, Growth, Identifiers, LabelChoice, TableOptions, TableReader, TableSource,
    Texts, TruthMatrix,
};
use ndarray::Array2;

use crate::Error;
use crate::context::Context;
use crate::matching::input::{Naming, Table};
use crate::matching::options::ReadOptions;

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
    table.unlisted_score = Some(options.scale.unlisted());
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

pub(crate) fn names_of(reader: &TableReader, columns: &[usize]) -> Vec<String> {
    columns.iter().map(|&column| reader.names()[column].clone()).collect()
}

/// The text of these columns.
pub(crate) fn texts(batch: &Batch, columns: &[usize]) -> Vec<Texts> {
    columns.iter().map(|&column| batch.texts(column)).collect()
}

/// The columns `ids`, and what `cells` makes of the `labels`, for all remaining rows. There must be some.
pub(crate) fn read_all<'a, T: Clone + Send + Sync + 'static>(
    reader: &mut TableReader,
    ids: &[usize],
    labels: Vec<String>,
    cells: impl Fn(&Batch) -> Result<LabelMatrix<'static, T>, Error> + Sync,
    context: &Context<'_>,
) -> Result<Table<'a, T>, Error> {
    let mut identifiers =
        Identifiers { names: names_of(reader, ids), columns: vec![Texts::default(); ids.len()] };
    let (mut values, mut growth) = (None, Growth::default());
    let path = reader.path().to_owned();
    reader.map_batches(
        |batch| {
            context.check_cancelled()?;
            Ok::<_, Error>((texts(&batch, ids), cells(&batch)?))
        },
        |(id_cells, matrix)| {
            identifiers.columns.iter_mut().zip(&id_cells).for_each(|(all, more)| all.append(more));
            growth.add(size_of_val(matrix.values()) as u64).map_err(|lack| {
                Error::file(&path, format!("its further rows {lack}; take fewer rows or labels"))
            })?;
            values.get_or_insert_with(|| matrix.empty_like(labels.len())).append(&matrix);
            Ok(())
        },
    )?;
    let mut values = values.unwrap_or_else(|| LabelMatrix::dense(labels.len()));
    values.make_dense_if_full();
    // A program may well have a batch without rows, where a file without any is a slip.
    if values.nrows() == 0 && !reader.files().is_empty() {
        return Err(reader.error("there are no rows below the header").into());
    }
    Ok(Table { is_listed: reader.has_listed_scores(), ..Table::new(path, labels, identifiers, values) })
}

/// A batch's [plain labels](Batch::plain_labels), with what `read` makes of each other cell's row and label.
pub(super) fn settle_labels(
    plain: &[Option<Option<bool>>],
    (rows, labels): (usize, usize),
    read: impl Fn(usize, usize) -> Result<Option<bool>, Error>,
) -> Result<LabelMatrix<'static, Option<bool>>, Error> {
    let mut values = Vec::from_iter(plain.iter().map(|value| value.flatten()));
    // Without an early exit the usual case is vectorised.
    if plain.iter().fold(false, |any, value| any | value.is_none()) {
        for (at, _) in plain.iter().enumerate().filter(|(_, value)| value.is_none()) {
            values[at] = read(at / labels, at % labels)?;
        }
    }
    Ok(Array2::from_shape_vec((rows, labels), values).expect("one for each cell").into())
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
    let TruthMatrix { ids, names, values, warnings } = TruthMatrix::from_table(reader, options)?;
    context.warn_all(warnings);
    // A long table that leaves nothing open lists each row's labels too.
    let is_complete = || values.rows().all(|row| row.all(|value| value.is_some()));
    let naming = if has_lists || is_listed && is_complete() { Naming::Lists } else { Naming::Columns };
    Ok(Table { naming, is_listed, ..Table::new(path, names, ids, values) })
}

impl Table<'_, Option<bool>> {
    /// The values of other labels in these `rows`, where `None` is a row of blanks.
    ///
    /// A label applies if any of its `spellings` among the table's own labels does. Without any it does not, unless
    /// the row's list is missing.
    pub(crate) fn gather(
        &self,
        rows: impl Iterator<Item = Option<usize>>,
        spellings: &[Vec<usize>],
        is_sparse: bool,
    ) -> LabelMatrix<'static, Option<bool>> {
        let mut targets = vec![None; self.labels.len()];
        for (label, columns) in spellings.iter().enumerate() {
            columns.iter().for_each(|&column| targets[column] = Some(label));
        }
        let empty = if is_sparse { LabelMatrix::sparse } else { LabelMatrix::dense };
        let mut gathered = empty(spellings.len());
        let is_copy = !is_sparse
            && spellings.len() == targets.len()
            && targets.iter().zip(0..).all(|(&target, at)| target == Some(at));
        let mut cells = Vec::new();
        for row in rows {
            let Some(row) = row.map(|row| self.values.row(row)) else {
                gathered.push_row([], None);
                continue;
            };
            if is_copy {
                gathered.push(row);
                continue;
            }
            let unlisted =
                row.unlisted().unwrap_or_else(|| row.any(|value| value.is_some()).then_some(false));
            let stated = row.listed().filter(|&(_, value)| value != unlisted);
            cells.extend(stated.filter_map(|(column, value)| Some((targets[column]?, value))));
            cells.sort_unstable_by_key(|&(label, value)| (label, Reverse(value)));
            cells.dedup_by_key(|&mut (label, _)| label);
            gathered.push_row(cells.drain(..), unlisted);
        }
        gathered
    }
}
