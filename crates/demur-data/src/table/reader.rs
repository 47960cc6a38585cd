use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use demur_core::{Message, Warning};
use rayon::prelude::*;

use super::batch::Batch;
use super::reopen::Reopen;
use super::schema::{Content, Schema};
use super::source::{BatchSource, Opened, Unparsed};
use super::{Dialect, Format, TableOptions, formats, long};
use crate::Error;
use crate::files::is_stream;
use crate::input::Input;

/// Reads a table of any length and any [`Format`], plain or compressed.
///
/// Only workbooks, JSON that is not in lines, long tables whose rows lie scattered, and listed scores from a pipe are
/// held in memory whole.
///
/// The format, the delimiter, the header and the decimal mark are told from the content.
/// Where batches end depends on the file alone.
pub struct TableReader {
    pub(crate) schema: Arc<Schema>,
    pub(super) source: Box<dyn BatchSource>,
    pub(super) unlisted_score: f64,
    /// The next rows, if they have been looked at.
    peeked: Option<Batch>,
    /// `None` once the columns are no longer those of the file.
    pub(super) reopen: Option<Reopen>,
}

impl TableReader {
    /// Opens a file, a folder of Parquet parts, or standard input for `-`, and reads its header.
    pub fn open(path: impl AsRef<Path>, options: &TableOptions) -> Result<Self, Error> {
        let path = path.as_ref();
        let reopen = Reopen(path.to_owned(), options.clone());
        Self::new(reopen.open()?, options, (!is_stream(path)).then_some(reopen))
    }

    pub(crate) fn from_input(input: Input, options: &TableOptions) -> Result<Self, Error> {
        Self::new(formats::open(input, options)?, options, None)
    }

    pub(super) fn new(
        opened: Opened,
        options: &TableOptions,
        mut reopen: Option<Reopen>,
    ) -> Result<Self, Error> {
        let Opened { schema, source } = match &options.long {
            Some(long) if !options.shared || long::fits(&opened.schema, long) => {
                long::widen(opened, long, options, reopen.take())?
            }
            _ => opened,
        };
        Ok(Self {
            schema: schema.into(),
            source,
            unlisted_score: options.unlisted_score.unwrap_or(0.0),
            peeked: None,
            reopen,
        })
    }

    /// The files that are read, which no output should replace: the one that was opened, or a folder's parts.
    pub fn files(&self) -> &[PathBuf] {
        &self.schema.files
    }

    /// The number of all rows, where it is known before they are read.
    pub fn rows(&self) -> Option<usize> {
        self.schema.rows
    }

    /// The delimiter and the decimal mark, if the file is delimited text.
    pub fn dialect(&self) -> Option<Dialect> {
        self.schema.dialect
    }

    /// Whether the file is read as a [long](TableOptions::long) table.
    pub fn is_long(&self) -> bool {
        self.schema.long
    }

    /// Whether the scores came as lists or as a long table, so that a row may leave labels out. Some lists are found
    /// only by [`prepare_scores`](crate::DataOptions::prepare_scores).
    pub fn has_listed_scores(&self) -> bool {
        self.schema.long || self.schema.has_score_lists
    }

    /// The columns of the innermost record that this column is a field of, if it is one.
    pub fn record_of(&self, column: usize) -> Option<Range<usize>> {
        self.schema.groups.iter().map(|group| group.columns.clone()).find(|columns| columns.contains(&column))
    }

    /// What messages call the file: its path, or "standard input".
    pub fn path(&self) -> &Path {
        &self.schema.path
    }

    /// The format that the file turned out to have.
    pub fn format(&self) -> Format {
        self.schema.format
    }

    /// The columns' names, which are distinct. An unnamed index column has the empty name.
    pub fn names(&self) -> &[String] {
        &self.schema.names
    }

    /// The column of this name, or else the only one whose name differs just in case, blanks or underscores.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.schema.position(name)
    }

    /// The [`position`](Self::position) of a column that must be there, or an error that suggests another.
    pub fn find(&self, name: &str) -> Result<usize, Error> {
        self.schema.find(name, &Message::default())
    }

    /// The columns of these names. The name of a record or of a vector stands for all of its columns.
    pub fn find_all(&self, names: &[String]) -> Result<Vec<usize>, Error> {
        self.schema.find_all(names, &Message::default())
    }

    /// Promises not to look at these columns, so that Parquet need not decode them. They may read as missing.
    pub fn skip(&mut self, columns: &[usize]) {
        self.source.skip(columns);
    }

    /// Skips all columns but these.
    pub(crate) fn keep_only(&mut self, columns: impl IntoIterator<Item = usize>) {
        let mut kept = vec![false; self.names().len()];
        for column in columns {
            kept[column] = true;
        }
        self.skip(&(0..kept.len()).filter(|&column| !kept[column]).collect::<Vec<_>>());
    }

    /// Promises to make only this many cells of each row, beside those that a sparse row stores.
    pub fn expect_row_cells(&mut self, cells: usize) {
        self.source.expect_row_cells(cells);
    }

    /// Whether a column holds numbers, going by its declared type or by most of its first rows.
    ///
    /// # Panics
    /// If there is no such column.
    pub fn is_numeric(&self, column: usize) -> bool {
        matches!(self.schema.contents[column], Content::Numbers { .. } | Content::Codes)
    }

    /// Whether a column is a row index: the one that pandas or R saves with a table, or a long table's identifier.
    ///
    /// # Panics
    /// If there is no such column.
    pub fn is_index(&self, column: usize) -> bool {
        self.schema.is_index(column)
    }

    /// What the user should be told about how the header was read.
    pub fn warnings(&self) -> &[Warning] {
        &self.schema.warnings
    }

    /// An error that names the file, and then gives `message`.
    pub fn error(&self, message: impl Into<Message>) -> Error {
        self.schema.error(message)
    }

    /// The next rows, or `None` at the end.
    pub fn next_batch(&mut self) -> Result<Option<Batch>, Error> {
        if let Some(batch) = self.peeked.take() {
            return Ok(Some(batch));
        }
        self.source.next()?.map(|unparsed| parse(unparsed, &self.schema)).transpose()
    }

    /// The next rows, which are read again by whatever reads next. Use it to look before a long pass.
    pub fn peek(&mut self) -> Result<Option<Batch>, Error> {
        self.peeked = self.next_batch()?;
        Ok(self.peeked.clone())
    }

    /// Parses all remaining batches and calls `map` on them on rayon's threads, and hands the results to
    /// `consume` in the file's order. Only a few batches are in memory at once, and all are consumed
    /// before a live pipe is waited for. The error that is returned
    /// is the first in the file.
    pub fn map_batches<T: Send, E: From<Error> + Send>(
        &mut self,
        map: impl Fn(Batch) -> Result<T, E> + Sync,
        mut consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let wave_size = (4 * rayon::current_num_threads()).min(64);
        let Self { schema, source, peeked, .. } = self;
        let mut read = Vec::new();
        let mut mapped = Vec::from_iter(peeked.take().map(&map));
        let mut ended = false;
        while !(ended && read.is_empty() && mapped.is_empty()) {
            let to_parse = std::mem::take(&mut read);
            let is_working = !to_parse.is_empty();
            let to_consume = std::mem::take(&mut mapped);
            // One thread consumes the last wave and reads the next, while the others work on this one.
            let consume_and_read = || {
                for result in to_consume {
                    consume(result?)?;
                }
                // Waiting on a pipe would hold back the rows that are still being worked on.
                while !ended
                    && read.len() < wave_size
                    && !(source.paused() && (is_working || !read.is_empty()))
                {
                    // An error waits in line, since one in earlier rows comes first.
                    let next = source.next().transpose();
                    ended = !matches!(next, Some(Ok(_)));
                    read.extend(next);
                }
                Ok::<_, E>(())
            };
            let work = |unparsed: Result<Unparsed, Error>| map(parse(unparsed?, schema)?);
            let (outcome, results) = rayon::join(consume_and_read, || {
                to_parse.into_par_iter().with_max_len(1).map(work).collect()
            });
            outcome?;
            mapped = results;
        }
        Ok(())
    }
}

fn parse(unparsed: Unparsed, schema: &Arc<Schema>) -> Result<Batch, Error> {
    Ok(Batch { schema: Arc::clone(schema), cells: Arc::new(unparsed()?) })
}
