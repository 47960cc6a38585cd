//! Between a table's file and its rows.

use std::path::Path;

use demur_data::{ColumnType, TableOptions, TableReader, TableWriter};

use super::columns::Table;
use super::row::{Cell, Row, Source};
use super::rows::frontiers::EffortRow;
use crate::Error;

/// Reads a result table. Columns are found by name, and a fault names the file, the row and the column.
pub fn read<T: Table>(path: impl AsRef<Path>) -> Result<Vec<T>, Error> {
    let mut rows = Vec::new();
    read_each(path, |parsed, _| {
        rows.push(parsed);
        Ok(())
    })?;
    Ok(rows)
}

/// Hands over each row of a result table, with its place in the file for any further error.
pub(crate) fn read_each<T: Table>(
    path: impl AsRef<Path>,
    mut take: impl FnMut(T, &Row<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (path, mut number) = (path.as_ref(), 0);
    let mut reader = TableReader::open(path, &TableOptions::default())?;
    while let Some(batch) = reader.next_batch()? {
        for index in 0..batch.rows() {
            number += 1;
            let row = Row { path, number, names: reader.names(), source: Source::File(&batch, index) };
            take(T::parse(&row)?, &row)?;
        }
    }
    Ok(())
}

/// Writes a result table atomically. Without rows, there is no file.
pub fn write<T: Table>(rows: &[T], path: impl AsRef<Path>) -> Result<(), demur_data::Error> {
    let Some(first) = rows.first() else { return Ok(()) };
    let unused = unused_columns(rows);
    let columns = first.cells().into_iter().filter(|(name, _)| !unused.contains(name));
    let types = columns.map(|(name, cell)| match cell {
        Cell::Text(_) => (name, ColumnType::Text),
        Cell::Count(_) => (name, ColumnType::Integer),
        Cell::Number(_) => (name, ColumnType::Float),
    });
    let mut writer = TableWriter::create(path, types)?;
    let mut table = writer.rows();
    for (_, cell) in rows.iter().flat_map(T::cells).filter(|(name, _)| !unused.contains(name)) {
        match cell {
            Cell::Text(text) => table.text(&text),
            Cell::Count(Some(count)) => table.integer(count as i64),
            Cell::Number(Some(number)) => table.float(number),
            Cell::Count(None) | Cell::Number(None) => table.null(),
        }
    }
    writer.write(table)?;
    writer.finish().map(drop)
}

/// The columns of options that no row uses. A run without these options keeps its plain layout.
fn unused_columns<T: Table>(rows: &[T]) -> Vec<&'static str> {
    let (mut unused, mut has_noise) = (vec!["train_share", "open_cost"], false);
    for (name, cell) in rows.iter().flat_map(T::cells) {
        unused.retain(|&column| column != name || cell == Cell::Number(None));
        has_noise |= name == "noise" && cell != Cell::Text("none".into());
    }
    if T::FILE == EffortRow::FILE && !has_noise {
        unused.extend(["noise", "rate", "beta"]);
    }
    unused
}
