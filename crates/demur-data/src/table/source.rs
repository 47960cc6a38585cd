//! What a file format gives to the reader.

use super::cells::Cells;
use super::schema::Schema;
use crate::Error;

/// The rows of one file, in order.
pub(crate) trait BatchSource: Send {
    /// The next rows, or `None` at the end. Where they end must depend on the file alone.
    fn next(&mut self) -> Result<Option<Unparsed>, Error>;
}

/// The parsing of rows that have been read. Only one thread can read, but any can do this.
pub(crate) type Unparsed = Box<dyn FnOnce() -> Result<Cells, Error> + Send>;

/// A file whose header has been read.
pub(crate) struct Opened {
    pub(crate) schema: Schema,
    pub(crate) source: Box<dyn BatchSource>,
}
