use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use demur_core::{Message, Warning};
use rayon::prelude::*;

use super::batch::{Batch, Cells};
use super::delimited::{self, Dialect};
use super::libsvm::{self, Numbering};
use super::parquet::{self, RowGroup};
use super::schema::{Content, Schema};
use super::{Format, TableOptions, arff};
use crate::Error;
use crate::input::Input;
use crate::text::{Block, Blocks, decode, last_line_end};

/// Reads a table of any length in little memory: CSV, TSV, Parquet, ARFF or LIBSVM, plain or compressed.
///
/// The format, the encoding, the delimiter, the header and the decimal mark are told from the content.
/// Where batches end depends on the file alone.
pub struct TableReader {
    pub(crate) schema: Arc<Schema>,
    source: Source,
    warning_texts: Vec<String>,
}

enum Source {
    Text(Blocks, Syntax),
    Parquet(parquet::Reader),
}

#[derive(Clone)]
enum Syntax {
    Delimited(Arc<Dialect>),
    Arff(Arc<demur_arff::Header>),
    Libsvm(Arc<Numbering>),
}

/// Rows that are read but not yet parsed.
enum Unparsed {
    Text(Block, Syntax),
    Parquet(Arc<RowGroup>, Range<usize>),
}

impl std::fmt::Debug for TableReader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TableReader").field("path", &self.path()).finish_non_exhaustive()
    }
}

impl TableReader {
    /// Opens a file, or standard input for `-`, and reads its header.
    pub fn open(path: impl AsRef<Path>, options: &TableOptions) -> Result<Self, Error> {
        Self::from_input(Input::open(path.as_ref())?, options)
    }

    pub(crate) fn from_input(mut input: Input, options: &TableOptions) -> Result<Self, Error> {
        let (schema, source) = match format(&mut input)? {
            Format::Parquet => {
                let (schema, reader) = parquet::Reader::open(input)?;
                (schema, Source::Parquet(reader))
            }
            Format::Libsvm => {
                let (schema, numbering, blocks) = libsvm::open(input)?;
                (schema, Source::Text(blocks, Syntax::Libsvm(numbering.into())))
            }
            Format::Arff => {
                let mut blocks = Blocks::new(input.path, input.stream);
                let (schema, header) = arff::open(&mut blocks)?;
                (schema, Source::Text(blocks, Syntax::Arff(header.into())))
            }
            Format::Csv | Format::Tsv => {
                let mut blocks = Blocks::new(input.path, input.stream);
                let (schema, dialect) = delimited::open(&mut blocks, options)?;
                (schema, Source::Text(blocks, Syntax::Delimited(dialect.into())))
            }
        };
        Ok(Self { warning_texts: Warning::texts(&schema.warnings), schema: schema.into(), source })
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

    /// Whether a column holds numbers, going by its declared type or by most of its first rows.
    ///
    /// # Panics
    /// If there is no such column.
    pub fn is_numeric(&self, column: usize) -> bool {
        matches!(self.schema.contents[column], Content::Numbers { .. })
    }

    /// Whether a column is the row index that pandas or R saves with a table.
    ///
    /// # Panics
    /// If there is no such column.
    pub fn is_index(&self, column: usize) -> bool {
        self.schema.is_index(column)
    }

    /// What the user should be told about how the header was read.
    pub fn typed_warnings(&self) -> &[Warning] {
        &self.schema.warnings
    }

    /// The plain text of the [`typed_warnings`](Self::typed_warnings).
    pub fn warnings(&self) -> &[String] {
        &self.warning_texts
    }

    /// An error that names the file, and then gives `message`.
    pub fn error(&self, message: impl Into<Message>) -> Error {
        self.schema.error(message)
    }

    /// The next rows, or `None` at the end.
    pub fn next_batch(&mut self) -> Result<Option<Batch>, Error> {
        self.source.next()?.map(|unparsed| unparsed.parse(&self.schema)).transpose()
    }

    /// The next rows, which are read again by whatever reads next. Use it to look before a long pass.
    pub fn peek(&mut self) -> Result<Option<Batch>, Error> {
        let Some(unparsed) = self.source.next()? else { return Ok(None) };
        match (&mut self.source, &unparsed) {
            (Source::Text(blocks, _), Unparsed::Text(block, _)) => {
                blocks.put_back(Block { bytes: block.bytes.clone(), ..*block });
            }
            (Source::Parquet(reader), Unparsed::Parquet(_, range)) => reader.put_back(range.start),
            _ => {}
        }
        unparsed.parse(&self.schema).map(Some)
    }

    /// Parses all remaining batches and calls `map` on them on rayon's threads, and hands the results to
    /// `consume` in the file's order. Only a few batches are in memory at once. The error that is returned
    /// is the first in the file.
    pub fn map_batches<T: Send, E: From<Error> + Send>(
        &mut self,
        map: impl Fn(Batch) -> Result<T, E> + Sync,
        mut consume: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let wave_size = (4 * rayon::current_num_threads()).min(64);
        let Self { schema, source, .. } = self;
        let (mut wave, mut mapped) = (Vec::new(), Vec::new());
        let mut ended = false;
        while !(ended && wave.is_empty() && mapped.is_empty()) {
            let (current, finished) = (std::mem::take(&mut wave), std::mem::take(&mut mapped));
            // One thread writes the last wave and reads the next, while the others work on this one.
            let write_and_read = || {
                finished.into_iter().try_for_each(|result: Result<T, E>| consume(result?))?;
                while !ended && wave.len() < wave_size {
                    let next = source.next().transpose();
                    ended = !matches!(next, Some(Ok(_)));
                    wave.extend(next);
                }
                Ok::<_, E>(())
            };
            let work = |unparsed: Result<Unparsed, Error>| map(unparsed?.parse(schema)?);
            let outcome;
            (outcome, mapped) =
                rayon::join(write_and_read, || current.into_par_iter().with_max_len(1).map(work).collect());
            outcome?;
        }
        Ok(())
    }
}

fn format(input: &mut Input) -> Result<Format, Error> {
    if input.is_parquet {
        return Ok(Format::Parquet);
    }
    let start = decode(input.start()?);
    Ok(match Format::of(&input.path) {
        _ if arff::recognise(&start) => Format::Arff,
        Some(named) => named,
        None if libsvm::recognise(&start) => Format::Libsvm,
        None => Format::Csv,
    })
}

impl Source {
    fn next(&mut self) -> Result<Option<Unparsed>, Error> {
        Ok(match self {
            Self::Text(blocks, syntax) => {
                let block = match syntax {
                    Syntax::Delimited(dialect) => dialect.next_block(blocks)?,
                    _ => blocks.next(last_line_end)?,
                };
                block.map(|block| Unparsed::Text(block, syntax.clone()))
            }
            Self::Parquet(reader) => reader.next()?.map(|(group, rows)| Unparsed::Parquet(group, rows)),
        })
    }
}

impl Unparsed {
    fn parse(self, schema: &Arc<Schema>) -> Result<Batch, Error> {
        let path = &schema.path;
        let cells = match self {
            Self::Text(block, Syntax::Delimited(dialect)) => {
                Cells::Delimited(dialect.parse(block, path)?, dialect)
            }
            Self::Text(block, Syntax::Arff(header)) => Cells::Entries(arff::parse(&header, block, path)?),
            Self::Text(block, Syntax::Libsvm(numbering)) => Cells::Entries(numbering.parse(block, path)?),
            Self::Parquet(group, rows) => Cells::Parquet(group, rows),
        };
        Ok(Batch { schema: Arc::clone(schema), cells })
    }
}
