//! A long table in memory, with the lines of each row put together.

use super::rows::write_key;
use crate::categories::Categories;
use crate::table::cells::Picked;
use crate::table::schema::Schema;
use crate::table::source::BatchSource;
use crate::{Error, memory};

/// Rows keep the order of their first lines.
pub(super) fn regroup(
    schema: &Schema,
    mut source: Box<dyn BatchSource>,
    keys: &[usize],
) -> Result<Picked, Error> {
    /// About what a cell takes, with its share of what is kept for its line.
    const CELL_BYTES: usize = 32;
    let (mut parts, mut lines) = (Vec::new(), Vec::new());
    let (mut rows, mut key, mut growth) = (Categories::default(), String::new(), memory::Growth::default());
    while let Some(unparsed) = source.next()? {
        let cells = unparsed()?;
        growth.add((cells.rows() * schema.names.len() * CELL_BYTES) as u64).map_err(|lack| {
            schema.error(format_args!("its lines {lack}; sort the table by row, in a file"))
        })?;
        for line in 0..cells.rows() {
            write_key(schema, keys, &cells, line, &mut key);
            let expected = lines.last().map_or(0, |&(row, _)| row as usize + 1);
            lines.push((rows.insert_expecting(&key, expected) as u32, (parts.len() as u32, line as u32)));
        }
        parts.push(cells);
    }
    lines.sort_by_key(|&(row, _)| row);
    Ok(Picked { parts, rows: lines.into_iter().map(|(_, place)| place).collect() })
}
