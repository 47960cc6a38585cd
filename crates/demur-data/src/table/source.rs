//! What a file format gives to the reader.

use std::sync::Arc;

use super::cells::{Cells, Mixed};
use super::schema::Schema;
use crate::Error;

/// About how many cells a batch has, where its format leaves that open.
pub(crate) const BATCH_CELLS: usize = 1 << 16;

/// The most lines for a batch, in a format in which a short line can stand for a row with this many cells.
pub(crate) fn max_lines(row_cells: usize) -> usize {
    const MAX_CELLS: usize = 1 << 20;
    MAX_CELLS.div_ceil(row_cells.max(1))
}

/// The rows of one file, in order.
pub(crate) trait BatchSource: Send {
    /// The next rows, or `None` at the end. Where they end must not depend on the threads.
    fn next(&mut self) -> Result<Option<Unparsed>, Error>;

    /// Whether a live pipe has paused after the last rows, so that those should be answered before more are asked for.
    fn paused(&self) -> bool {
        false
    }

    /// Tells that no one will look at these columns, for a format that then has less to do.
    fn skip(&mut self, _columns: &[usize]) {}

    /// Tells that only this many cells are made of each row, beside those that it stores. A sparse format can then
    /// give more rows at once.
    fn expect_row_cells(&mut self, _cells: usize) {}
}

/// The parsing of rows that have been read. Only one thread can read, but any can do this.
pub(crate) type Unparsed = Box<dyn FnOnce() -> Result<Cells, Error> + Send>;

/// A file whose header has been read.
pub(crate) struct Opened {
    pub(crate) schema: Schema,
    pub(crate) source: Box<dyn BatchSource>,
}

impl Opened {
    /// A table that had to be read whole.
    pub(crate) fn in_memory(mut schema: Schema, rows: Mixed) -> Self {
        schema.rows = Some(rows.rows());
        let batch_rows = BATCH_CELLS.div_ceil(schema.names.len().max(1));
        Self { schema, source: Box::new(MemorySource { rows: rows.into(), batch_rows, next_row: 0 }) }
    }
}

struct MemorySource {
    rows: Arc<Mixed>,
    batch_rows: usize,
    next_row: usize,
}

impl BatchSource for MemorySource {
    fn next(&mut self) -> Result<Option<Unparsed>, Error> {
        let start = self.next_row;
        if start == self.rows.rows() {
            return Ok(None);
        }
        self.next_row = self.rows.rows().min(start + self.batch_rows);
        Ok(Some(parsed(Cells::Mixed(Arc::clone(&self.rows), start..self.next_row))))
    }
}

/// Rows that need no more parsing.
pub(crate) fn parsed(cells: Cells) -> Unparsed {
    Box::new(|| Ok(cells))
}
