//! What a file format gives to the reader.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::cells::{Cells, Mixed};
use super::schema::Schema;
use crate::Error;
use crate::text::{Block, Blocks};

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
    /// A text whose rows come in blocks. `cut` takes the next, of at most so many lines where a short line may stand for
    /// many cells, and `parse` is given it as text, with its first line's number and the file's path.
    pub(crate) fn in_blocks(
        schema: Schema,
        blocks: Blocks,
        cut: impl Fn(&mut Blocks, usize) -> Result<Option<Block>, Error> + Send + 'static,
        parse: impl Fn(String, u64, &Path) -> Result<Cells, Error> + Send + Sync + 'static,
    ) -> Self {
        let source =
            BlockSource { blocks, cut, parse: Arc::new(parse), max_lines: max_lines(schema.names.len()) };
        Self { schema, source: Box::new(source) }
    }

    /// A table that had to be read whole.
    pub(crate) fn in_memory(schema: Schema, rows: Mixed) -> Self {
        let rows = Arc::new(rows);
        Self::sliced(schema, rows.rows(), move |range| Cells::Mixed(Arc::clone(&rows), range))
    }

    /// A table of this many rows, of which `slice` gives any.
    pub(crate) fn sliced(
        mut schema: Schema,
        rows: usize,
        slice: impl Fn(Range<usize>) -> Cells + Send + 'static,
    ) -> Self {
        schema.rows = Some(rows);
        let step = BATCH_CELLS.div_ceil(schema.names.len().max(1));
        let batches = (0..rows).step_by(step).map(move |start| slice(start..rows.min(start + step)));
        Self { schema, source: Box::new(Parsed(batches)) }
    }
}

struct BlockSource<C, P> {
    blocks: Blocks,
    cut: C,
    parse: Arc<P>,
    max_lines: usize,
}

impl<C, P> BatchSource for BlockSource<C, P>
where
    C: Fn(&mut Blocks, usize) -> Result<Option<Block>, Error> + Send,
    P: Fn(String, u64, &Path) -> Result<Cells, Error> + Send + Sync + 'static,
{
    fn next(&mut self) -> Result<Option<Unparsed>, Error> {
        let Some(block) = (self.cut)(&mut self.blocks, self.max_lines)? else { return Ok(None) };
        let (parse, path, first_line) = (Arc::clone(&self.parse), self.blocks.path.clone(), block.first_line);
        Ok(Some(Box::new(move || parse(block.into_text(&path)?, first_line, &path))))
    }

    fn paused(&self) -> bool {
        self.blocks.paused
    }

    fn expect_row_cells(&mut self, cells: usize) {
        self.max_lines = max_lines(cells);
    }
}

/// A source of batches that need no more parsing.
pub(crate) struct Parsed<I>(pub(crate) I);

impl<I: Iterator<Item = Cells> + Send> BatchSource for Parsed<I> {
    fn next(&mut self) -> Result<Option<Unparsed>, Error> {
        Ok(self.0.next().map(parsed))
    }
}

/// Rows that need no more parsing.
pub(crate) fn parsed(cells: Cells) -> Unparsed {
    Box::new(|| Ok(cells))
}
