//! The formats in which each line is a row of numbers that can be parsed by itself: ARFF and LIBSVM.

use std::sync::Arc;

use crate::Error;
use crate::table::cells::{Cells, Entries};
use crate::table::schema::Schema;
use crate::table::source::{BatchSource, Opened, Unparsed, max_lines};
use crate::text::{Blocks, lines};

struct LineSource<F> {
    blocks: Blocks,
    parse: Arc<F>,
    max_lines: usize,
}

/// `parse` adds the values of a line with this number to the current row, and tells whether it is a row.
pub(super) fn open(
    schema: Schema,
    blocks: Blocks,
    parse: impl Fn(&str, u64, &mut Entries) -> Result<bool, Error> + Send + Sync + 'static,
) -> Opened {
    let source = LineSource { blocks, parse: Arc::new(parse), max_lines: max_lines(schema.names.len()) };
    Opened { schema, source: Box::new(source) }
}

impl<F: Fn(&str, u64, &mut Entries) -> Result<bool, Error> + Send + Sync + 'static> BatchSource
    for LineSource<F>
{
    fn next(&mut self) -> Result<Option<Unparsed>, Error> {
        let Some(block) = self.blocks.next_lines(self.max_lines)? else { return Ok(None) };
        let (parse, path) = (Arc::clone(&self.parse), self.blocks.path.clone());
        Ok(Some(Box::new(move || {
            let (first_line, text) = (block.first_line, block.into_text(&path)?);
            let mut entries = Entries::for_bytes(text.len());
            for (line, number) in lines(&text).zip(first_line..) {
                if parse(line, number, &mut entries)? {
                    entries.end_row(number);
                }
            }
            Ok(Cells::Entries(entries))
        })))
    }

    fn expect_row_cells(&mut self, cells: usize) {
        self.max_lines = max_lines(cells);
    }
}
