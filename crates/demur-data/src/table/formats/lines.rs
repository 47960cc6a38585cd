//! The formats in which each line is a row of numbers that can be parsed by itself: ARFF and LIBSVM.

use crate::Error;
use crate::table::cells::{Cells, Entries};
use crate::table::schema::Schema;
use crate::table::source::Opened;
use crate::text::{Blocks, lines};

/// `parse` adds the values of a line with this number to the current row, and tells whether it is a row.
pub(super) fn open(
    schema: Schema,
    blocks: Blocks,
    parse: impl Fn(&str, u64, &mut Entries) -> Result<bool, Error> + Send + Sync + 'static,
) -> Opened {
    Opened::in_blocks(schema, blocks, Blocks::next_lines, move |text, first_line, _| {
        let mut entries = Entries::for_bytes(text.len());
        for (line, number) in lines(&text).zip(first_line..) {
            if parse(line, number, &mut entries)? {
                entries.end_row(number);
            }
        }
        Ok(Cells::Entries(entries))
    })
}
