//! What is known about a table before its rows are read.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use demur_core::{Message, Warning, message};

use super::cell::Cell;
use super::listed::ListedLabels;
use super::spelling::NotANumber;
use super::{Dialect, Format};
use crate::error::{quote, some_of};
use crate::limits::MAX_VALUES;
use crate::names::NameIndex;
use crate::{Error, Place, memory};

/// About what a column takes before any row is read, here and in the workflows.
const COLUMN_BYTES: u64 = 500;

/// What a column holds, as the file declares it or as its first rows show.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    /// `only_labels` tells whether the cells, as far as they are known, could all be a label's values.
    Numbers {
        only_labels: bool,
    },
    Words {
        only_labels: bool,
    },
    Categories(Vec<String>),
    /// Numbers that the file declares to be categories.
    Codes,
    /// The value in the name of a folder such as `site=north`, which is a category even if it is a number.
    Partition,
    /// Strings and dates that the format marks as no categories.
    Identifiers,
    /// Lists of names, or records, which are given as JSON text.
    Lists,
    /// Lists of numbers.
    Vectors,
}

/// Finds the [`Content`] of a column whose type is not declared.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub(crate) numbers: usize,
    words: usize,
    not_labels: bool,
}

impl Tally {
    #[inline]
    pub(crate) fn add(&mut self, cell: Cell<'_>) {
        match (cell, cell.number()) {
            (_, Ok(number)) if number.is_nan() => {}
            (Cell::Text(_), _) | (_, Err(NotANumber::Text)) => self.words += 1,
            _ => self.numbers += 1,
        }
        self.not_labels = self.not_labels || cell.label(Format::Csv).is_none();
    }

    /// A column with a few words among its numbers counts as numbers, so that the words are reported.
    pub(crate) fn content(&self) -> Content {
        let only_labels = !self.not_labels;
        if self.numbers >= self.words {
            Content::Numbers { only_labels }
        } else {
            Content::Words { only_labels }
        }
    }
}

/// A name that stands for several columns: the fields of a record, or the items of a vector.
#[derive(Clone)]
pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) columns: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Schema {
    pub(crate) path: PathBuf,
    pub(crate) format: Format,
    pub(crate) names: Vec<String>,
    pub(crate) contents: Vec<Content>,
    /// How many rows there are, where that is known.
    pub(crate) rows: Option<usize>,
    /// Whether the rows leave their zeros out.
    pub(crate) sparse: bool,
    /// The columns that the file itself calls labels, or why what it says cannot be.
    pub(crate) labels: Option<Result<Vec<usize>, Message>>,
    /// The columns that the file itself says identify the rows, increasing.
    pub(crate) index: Vec<usize>,
    pub(crate) groups: Vec<Group>,
    /// The files that the rows come from.
    pub(crate) files: Vec<PathBuf>,
    pub(crate) dialect: Option<Dialect>,
    /// Whether the file has a line for each row and label.
    pub(crate) long: bool,
    /// Whether each row lists some labels with their scores.
    pub(crate) has_score_lists: bool,
    /// The runs of columns of which a row stores only those that it lists.
    pub(crate) listed_ranges: Vec<Range<usize>>,
    /// By column, the names in its lists, where the format has read all rows for its columns anyway.
    pub(crate) listed: HashMap<usize, Arc<ListedLabels>>,
    /// What an ARFF file calls itself.
    pub(crate) relation: String,
    pub(crate) warnings: Vec<Warning>,
    /// That other sheets of the workbook were passed over, which may be the cause of any error.
    pub(crate) other_sheets: Option<Message>,
    positions: NameIndex,
}

impl Schema {
    pub(crate) fn new(
        header: Place,
        format: Format,
        columns: impl IntoIterator<Item = (String, Content)>,
    ) -> Result<Self, Error> {
        let columns = columns.into_iter();
        let count = columns.size_hint().0;
        memory::check(count as u64 * COLUMN_BYTES)
            .map_err(|lack| header.clone().error(format_args!("its {count} columns {lack}; take fewer")))?;
        let (names, contents): (Vec<_>, _) = columns.unzip();
        let positions = NameIndex::new(&names);
        if let Some((name, _)) = names.iter().zip(0..).find(|&(name, at)| positions.exact(name) != Some(at)) {
            return Err(header.column(name).error("two columns have this name; rename one of them"));
        }
        Ok(Self { path: header.path, format, names, contents, positions, ..Self::default() })
    }

    /// A schema of the same file with other columns, of which nothing is declared yet.
    pub(crate) fn with_columns(
        &self,
        columns: impl IntoIterator<Item = (String, Content)>,
    ) -> Result<Self, Error> {
        Ok(Self {
            rows: self.rows,
            files: self.files.clone(),
            dialect: self.dialect,
            long: self.long,
            has_score_lists: self.has_score_lists,
            relation: self.relation.clone(),
            warnings: self.warnings.clone(),
            other_sheets: self.other_sheets.clone(),
            ..Self::new(Place::file(&self.path), self.format, columns)?
        })
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        // In ARFF, names that differ in case are different names.
        if self.format == Format::Arff { self.positions.exact(name) } else { self.positions.find(name) }
    }

    /// The position of the column that `purpose` asks for, as in ", which the model needs".
    pub(crate) fn find(&self, name: &str, purpose: &Message) -> Result<usize, Error> {
        self.position(name).ok_or_else(|| {
            let hint = match demur_core::closest(name, self.names.iter().map(String::as_str)) {
                Some(close) => format!("did you mean {}?", quote(close)),
                None => format!("its columns are {}", some_of(&self.names)),
            };
            self.error(message!["there is no column ", quote(name), purpose.clone(), "; ", hint])
        })
    }

    /// The columns of these names, of which some may be those of [groups](Group).
    pub(crate) fn find_all(&self, names: &[String], purpose: &Message) -> Result<Vec<usize>, Error> {
        let mut columns = Vec::with_capacity(names.len());
        for name in names {
            match self.groups.iter().find(|group| group.name == *name) {
                Some(group) if self.positions.exact(name).is_none() => columns.extend(group.columns.clone()),
                _ => columns.push(self.find(name, purpose)?),
            }
        }
        Ok(columns)
    }

    /// Whether this is a row index, as pandas or R saves it.
    pub(crate) fn is_index(&self, column: usize) -> bool {
        let name = self.names[column].as_str();
        self.index.binary_search(&column).is_ok()
            || name.starts_with("__index_level_")
            || (column == 0 && matches!(name, "" | "Unnamed: 0"))
    }

    /// Refuses to hold more values of this table than the limit.
    pub(crate) fn check_size(&self, rows: usize, columns: usize) -> Result<(), Error> {
        if rows.saturating_mul(columns) <= MAX_VALUES {
            return Ok(());
        }
        Err(self.error(format_args!(
            "its features or labels make over {MAX_VALUES} values, the limit; take fewer rows or labels"
        )))
    }

    /// Refuses to hold `rows` × `columns` values of `T` beyond the limit or the free memory.
    pub(crate) fn check_room<T>(&self, rows: usize, columns: usize, what: &str) -> Result<(), Error> {
        self.check_size(rows, columns)?;
        memory::check((rows * columns) as u64 * size_of::<T>() as u64).map_err(|lack| {
            self.error(format_args!("{rows} rows of {columns} {what} {lack}; take fewer rows or {what}"))
        })
    }

    pub(crate) fn error(&self, message: impl Into<Message>) -> Error {
        Place::file(&self.path).error(message).remarking(self.other_sheets.as_ref())
    }
}
