//! The further columns that the reviewer sees, such as a ticket's text.

use std::collections::HashMap;

use demur_data::files::is_stream;
use demur_data::{DataOptions, Identifiers, TableReader, TableSource, Texts};

use crate::Error;
use crate::context::Context;
use crate::matching::attached::{Host, attach, cell};
use crate::matching::read::open_shared;

/// Whether the table can be opened more than once, as a pipe cannot.
pub(super) fn can_reopen(source: &TableSource) -> bool {
    !source.path().is_some_and(is_stream)
}

/// The columns `names` of `source`, with a cell for each of the host's rows.
pub(super) fn read(
    host: Host<'_>,
    source: &TableSource,
    names: &[String],
    options: &DataOptions,
    context: &Context<'_>,
) -> Result<Identifiers, Error> {
    if can_reopen(source)
        && let Some(shown) =
            in_input_order(&host, open_shared(source.clone(), options, context)?, names, context)?
    {
        return Ok(shown);
    }
    let choose = |reader: &mut TableReader| Ok(reader.find_all(names)?);
    let columns = attach(host, source.clone(), options, choose, context)?;
    let (names, columns) = columns.into_iter().map(|column| (column.name, column.cells)).unzip();
    Ok(Identifiers { names, columns })
}

/// The columns, if the table has its rows where the input has them. It then streams, while any other is held whole.
fn in_input_order(
    host: &Host<'_>,
    mut reader: TableReader,
    names: &[String],
    context: &Context<'_>,
) -> Result<Option<Identifiers>, Error> {
    let chosen = reader.find_all(names)?;
    let shared = host.side.ids.iter().filter_map(|&(name, cells)| Some((reader.position(name)?, cells)));
    let ids = Vec::from_iter(shared);
    if ids.is_empty() && !host.side.ids.is_empty() {
        return Ok(None);
    }
    let lines: HashMap<usize, usize> = host.positions.iter().copied().zip(0..).collect();
    let (mut cells, mut rows) = (vec![Texts::default(); lines.len()], 0);
    while let Some(batch) = reader.next_batch()? {
        context.check_cancelled()?;
        for (row, &line) in (0..batch.rows()).filter_map(|row| Some((row, lines.get(&(rows + row))?))) {
            if ids.iter().any(|&(column, own)| batch.text(row, column) != own[line]) {
                return Ok(None);
            }
            cells[line] =
                chosen.iter().map(|&column| cell(&batch, row, column, reader.is_numeric(column))).collect();
        }
        rows += batch.rows();
    }
    if rows != host.input_rows {
        return Ok(None);
    }
    context.warn_all(reader.warnings());
    Ok(Some(Identifiers {
        names: chosen.iter().map(|&column| reader.names()[column].clone()).collect(),
        columns: (0..chosen.len()).map(|column| cells.iter().map(|line| &line[column]).collect()).collect(),
    }))
}
