//! Columns of a further table, such as a ticket's text or its features, lined up with some rows.

use std::path::Path;

use demur_core::{Observer, Warning};
use demur_data::{Batch, DataOptions, TableReader, Texts};
use ndarray::Array2;

use crate::review::Error;
use crate::review::matching::{RowMatcher, Side};
use crate::review::read::{open_shared, read_all};

/// The rows to attach columns to.
pub(crate) struct Host<'a> {
    pub(crate) side: Side<'a>,
    /// Each row's position in the input that it came from.
    pub(crate) positions: Vec<usize>,
    /// The number of rows in that input.
    pub(crate) input_rows: usize,
}

/// A column with a cell for each of the host's rows.
pub(crate) struct Attached {
    pub(crate) name: String,
    pub(crate) is_numeric: bool,
    /// Numbers have a decimal point here, whatever they had in the file.
    pub(crate) cells: Texts,
}

/// Reads the columns that `choose` picks from the table at `path`, which must have each of the host's rows.
pub(crate) fn attach(
    host: Host<'_>,
    path: &Path,
    options: &DataOptions,
    choose: impl FnOnce(&mut TableReader) -> Result<Vec<usize>, Error>,
    warnings: &mut Vec<Warning>,
    observer: &dyn Observer,
) -> Result<Vec<Attached>, Error> {
    let mut reader = open_shared(path, options, observer)?;
    warnings.extend_from_slice(reader.warnings());
    let chosen = choose(&mut reader)?;
    let shared: Vec<usize> = host.side.ids.iter().filter_map(|(name, _)| reader.position(name)).collect();
    let is_numeric: Vec<bool> = chosen.iter().map(|&column| reader.is_numeric(column)).collect();
    let names = chosen.iter().map(|&column| reader.names()[column].clone()).collect();
    let cells = |batch: &Batch| {
        Ok(Array2::from_shape_fn((batch.rows(), chosen.len()), |(row, at)| {
            cell(batch, row, chosen[at], is_numeric[at])
        }))
    };
    let table = read_all(&mut reader, &shared, names, cells, observer)?;

    if host.side.rows == 0 {
        let empty =
            |name: &String| Attached { name: name.clone(), is_numeric: false, cells: Texts::default() };
        return Ok(table.labels.iter().map(empty).collect());
    }

    let own = host.side.path.display();
    let mut matcher = RowMatcher::new(host.side, table.side());
    matcher.key = &options.id;
    matcher.positions = (table.values.nrows() == host.input_rows).then_some(host.positions);
    let mut rows = Vec::new();
    for (row, found) in matcher.rows(warnings)?.into_iter().enumerate() {
        let lacking = || {
            format!("no row has {}, as one of {own} does; give a table with all rows", matcher.describe(row))
        };
        rows.push(found.ok_or_else(|| Error::file(&table.path, lacking()))?);
    }
    let column = |at: usize| {
        let cells: Texts = rows.iter().map(|&row| &table.values[[row, at]]).collect();
        let is_numeric =
            is_numeric[at] && cells.iter().all(|cell| cell.is_empty() || cell.parse::<f64>().is_ok());
        Attached { name: table.labels[at].clone(), is_numeric, cells }
    };
    Ok((0..chosen.len()).map(column).collect())
}

/// A cell as it is written, unless it is a number that only its file's conventions make one, such as `0,5`.
fn cell(batch: &Batch, row: usize, column: usize, is_numeric: bool) -> Box<str> {
    let text = batch.text(row, column);
    match batch.number(row, column) {
        Ok(number) if is_numeric && number.is_nan() => "".into(),
        Ok(number) if is_numeric && text.parse() != Ok(number) => number.to_string().into(),
        _ => text.into(),
    }
}
