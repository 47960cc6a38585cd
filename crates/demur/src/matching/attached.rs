//! Columns of a further table, such as a ticket's text or its features, lined up with some rows.

use demur_data::{Batch, ColumnType, DataOptions, TableReader, TableSource, Texts};
use ndarray::Array2;

use crate::Error;
use crate::context::Context;
use crate::matching::read::{names_of, open_shared, read_all};
use crate::matching::{RowMatcher, Side};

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
    /// The type that holds every cell exactly.
    pub(crate) kind: ColumnType,
    /// Numbers have a decimal point here, whatever they had in the file.
    pub(crate) cells: Texts,
}

/// Reads the columns that `choose` picks from a table, which must have each of the host's rows.
pub(crate) fn attach(
    host: Host<'_>,
    source: TableSource,
    options: &DataOptions,
    choose: impl FnOnce(&mut TableReader) -> Result<Vec<usize>, Error>,
    context: &Context<'_>,
) -> Result<Vec<Attached>, Error> {
    let mut reader = open_shared(source, options, context)?;
    context.warn_all(reader.warnings());
    let chosen = choose(&mut reader)?;
    let shared: Vec<usize> = host.side.ids.iter().filter_map(|(name, _)| reader.position(name)).collect();
    let nominal: Vec<usize> = options.nominal.iter().filter_map(|name| reader.position(name)).collect();
    let is_numeric: Vec<bool> =
        chosen.iter().map(|column| reader.is_numeric(*column) && !nominal.contains(column)).collect();
    let names = names_of(&reader, &chosen);
    let cells = |batch: &Batch| {
        let cell = |(row, at): (usize, usize)| cell(batch, row, chosen[at], is_numeric[at]);
        Ok(Array2::from_shape_fn((batch.rows(), chosen.len()), cell).into())
    };
    let table = read_all(&mut reader, &shared, names, cells, context)?;

    let own = host.side.path.display();
    let mut matcher = RowMatcher::new(host.side, table.side());
    matcher.key = &options.id;
    matcher.positions = (table.values.nrows() == host.input_rows).then(|| host.positions.clone());
    let found = if host.positions.is_empty() { Vec::new() } else { matcher.rows(context)? };
    let lacking = (0..found.len()).filter(|&row| found[row].is_none());
    if let Some(row) = lacking.min_by_key(|&row| host.positions[row]) {
        let fault =
            format!("no row has {}, as one of {own} does; give a table with all rows", matcher.describe(row));
        return Err(Error::file(&table.path, fault));
    }
    let rows: Vec<usize> = found.into_iter().flatten().collect();
    let column = |at: usize| {
        let cells: Texts = rows.iter().map(|&row| &table.values[[row, at]]).collect();
        let kind = if is_numeric[at] && !rows.is_empty() { exact_type(&cells) } else { ColumnType::Text };
        Attached { name: table.labels[at].clone(), kind, cells }
    };
    Ok((0..chosen.len()).map(column).collect())
}

/// The type of a column of numbers. It is text if a number would lose something, as `00501` its zeros.
fn exact_type(cells: &Texts) -> ColumnType {
    /// A double holds any number of this many digits.
    const EXACT_DIGITS: usize = 15;
    let is_plain = |cell: &str| {
        let digits = cell.strip_prefix('-').unwrap_or(cell).as_bytes();
        !matches!(digits, [b'+', ..] | [b'0', b'0'..=b'9', ..])
    };
    let is_exact = |cell: &str| cell.len() <= EXACT_DIGITS || cell.contains(['.', 'e', 'E']);
    let given = || cells.iter().filter(|cell| !cell.is_empty());
    if given().all(|cell| is_plain(cell) && is_exact(cell) && cell.parse::<f64>().is_ok()) {
        ColumnType::Float
    } else if given().all(|cell| is_plain(cell) && cell.parse::<i64>().is_ok()) {
        ColumnType::Integer
    } else {
        ColumnType::Text
    }
}

/// A cell as it is written, unless it is a number that only its file's conventions make one, such as `0,5`.
pub(crate) fn cell(batch: &Batch, row: usize, column: usize, is_numeric: bool) -> Box<str> {
    let text = batch.text(row, column);
    match batch.number(row, column) {
        Ok(number) if is_numeric && number.is_nan() => "".into(),
        Ok(number) if is_numeric && text.parse::<f64>().is_err() => number.to_string().into(),
        _ => text.into(),
    }
}
