//! A table that the calling program holds, such as a data frame, and the choice between that and a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cell::Cell;
use super::cells::{Cells, Column, RowGroup, Values};
use super::schema::{Content, Schema, Tally};
use super::source::Opened;
use super::spelling::Mark;
use super::{Format, TableOptions, TableReader};
use crate::error::quote;
use crate::{Error, Place, Texts};

/// How many of its first cells tell what a column of text holds.
const SAMPLE_ROWS: usize = 1_000;

/// Where a table is. A path, a string and a [`MemoryTable`] convert to it.
#[derive(Clone, Debug)]
pub enum TableSource {
    /// A file of any format, a folder of Parquet parts, or standard input for `-`.
    File(PathBuf),
    /// Columns in memory.
    Memory(MemoryTable),
}

/// Named, typed columns, which are read as a Parquet file of them would be. A clone shares them.
#[derive(Clone)]
pub struct MemoryTable {
    columns: Vec<(String, Content)>,
    cells: Arc<RowGroup>,
    /// How many of the first columns are the index, which identifies the rows.
    pub index: usize,
    /// The positions of the labels, if the caller knows them.
    pub labels: Option<Vec<usize>>,
}

/// The cells of one column of a [`MemoryTable`]. `None` and NaN are missing.
pub struct MemoryColumn {
    content: Content,
    cells: Column,
    rows: usize,
}

/// What the text in a [`MemoryColumn`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    /// Itself, so that `02134` is no number.
    Plain,
    /// Dates and times, in ISO 8601.
    Times,
    /// Records, or lists of them, in JSON.
    Records,
    /// Values of several types, which are told from their spelling as in CSV.
    Untyped,
}

impl TableSource {
    /// Reads the header.
    pub fn open(&self, options: &TableOptions) -> Result<TableReader, Error> {
        match self {
            Self::File(path) => TableReader::open(path, options),
            Self::Memory(table) => table.open(options),
        }
    }

    /// What messages call it.
    pub fn name(&self) -> &Path {
        match self {
            Self::File(path) => path,
            Self::Memory(table) => &table.cells.path,
        }
    }

    /// The file, if it is one.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Memory(_) => None,
        }
    }
}

impl<P: AsRef<Path>> From<P> for TableSource {
    fn from(path: P) -> Self {
        Self::File(path.as_ref().to_owned())
    }
}

impl From<&MemoryTable> for TableSource {
    fn from(table: &MemoryTable) -> Self {
        Self::Memory(table.clone())
    }
}

impl MemoryTable {
    /// A table of equally long columns, which messages call `name`.
    pub fn new(name: &str, columns: Vec<(String, MemoryColumn)>) -> Result<Self, Error> {
        let rows = columns.first().map_or(0, |(_, column)| column.rows);
        if let Some((other, column)) = columns.iter().find(|(_, column)| column.rows != rows) {
            let (first, count) = (quote(&columns[0].0), column.rows);
            let message =
                format!("it has {count} rows, and {first} has {rows}; give all columns the same rows");
            return Err(Place::file(Path::new(name)).column(other).error(message));
        }
        let split = |(name, column): (String, MemoryColumn)| ((name, column.content), column.cells);
        let (columns, cells) = columns.into_iter().map(split).unzip();
        let cells = Arc::new(RowGroup { path: name.into(), columns: cells, rows, rows_before: 0 });
        Ok(Self { columns, cells, index: 0, labels: None })
    }

    /// A reader at its first row.
    pub fn open(&self, options: &TableOptions) -> Result<TableReader, Error> {
        let mut schema = Schema::new(Place::file(&self.cells.path), Format::Parquet, self.columns.clone())?;
        let width = self.columns.len();
        schema.index = (0..self.index.min(width)).collect();
        schema.labels =
            self.labels.clone().map(|labels| match labels.iter().find(|&&label| label >= width) {
                Some(label) => Err(format!("there is no column at {label} to be a label").into()),
                None => Ok(labels),
            });
        let cells = Arc::clone(&self.cells);
        let slice = move |rows| Cells::Typed(Arc::clone(&cells), rows);
        TableReader::new(Opened::sliced(schema, self.cells.rows, slice), options, None)
    }
}

impl std::fmt::Debug for MemoryTable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MemoryTable").field("name", &self.cells.path).finish_non_exhaustive()
    }
}

impl MemoryColumn {
    /// Real numbers.
    pub fn numbers(values: Vec<f64>) -> Self {
        let (rows, cells) = (values.len(), Column { values: Values::Floats(values), valid: Vec::new() });
        Self { content: Content::Numbers { only_labels: false }, cells, rows }
    }

    /// Whole numbers, which never pass through a float. If some are missing, `valid` tells which are not.
    pub fn integers(values: Vec<i64>, valid: Option<Vec<bool>>) -> Self {
        Self::whole(values.len(), Values::Integers(values), valid)
    }

    /// The same for small ones.
    pub fn bytes(values: Vec<i8>, valid: Option<Vec<bool>>) -> Self {
        Self::whole(values.len(), Values::Bytes(values), valid)
    }

    /// Text of this kind.
    pub fn texts(cells: &[Option<impl AsRef<str>>], kind: TextKind) -> Self {
        let mut tally = Tally::default();
        for text in cells.iter().flatten().take(SAMPLE_ROWS).map(AsRef::as_ref) {
            let untyped = Cell::Written { text, quoted: false, mark: Mark::LikelyPoint };
            tally.add(if kind == TextKind::Untyped { untyped } else { Cell::Text(text) });
        }
        let content = match kind {
            TextKind::Plain | TextKind::Untyped => tally.content(),
            TextKind::Times => Content::Identifiers,
            TextKind::Records => Content::Lists,
        };
        let texts = cells.iter().map(|cell| cell.as_ref().map_or("", AsRef::as_ref)).collect();
        Self::new(content, Values::Texts(texts), cells.iter().map(Option::is_some).collect())
    }

    /// A list of names in each row.
    pub fn lists(cells: &[Option<Vec<String>>]) -> Self {
        let items: Texts = cells.iter().flatten().flatten().collect();
        Self::new(
            Content::Lists,
            Values::Lists(items, offsets(cells)),
            cells.iter().map(Option::is_some).collect(),
        )
    }

    /// A list of numbers in each row.
    pub fn vectors(cells: &[Option<Vec<f64>>]) -> Self {
        let values = Values::Vectors(cells.iter().flatten().flatten().copied().collect(), offsets(cells));
        Self::new(Content::Vectors, values, cells.iter().map(Option::is_some).collect())
    }

    /// The same column, whose numbers or texts are the names of categories.
    #[must_use]
    pub fn categorical(mut self) -> Self {
        self.content = match self.content {
            Content::Numbers { .. } => Content::Codes,
            Content::Words { .. } => Content::Categories(Vec::new()),
            other => other,
        };
        self
    }

    fn whole(rows: usize, values: Values, mut valid: Option<Vec<bool>>) -> Self {
        valid.iter_mut().for_each(|valid| valid.resize(rows, false));
        let cells = Column { values, valid: valid.unwrap_or_default() };
        Self { content: Content::Numbers { only_labels: false }, cells, rows }
    }

    fn new(content: Content, values: Values, valid: Vec<bool>) -> Self {
        Self { content, rows: valid.len(), cells: Column { values, valid } }
    }
}

/// Where each row's items start, and the last one's end.
fn offsets<T>(cells: &[Option<Vec<T>>]) -> Vec<usize> {
    let mut offsets = vec![0];
    for (row, cell) in cells.iter().enumerate() {
        offsets.push(offsets[row] + cell.as_ref().map_or(0, Vec::len));
    }
    offsets
}
