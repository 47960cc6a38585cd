//! What is known about a table before its rows are read.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use demur_core::{Message, Warning, message};

use super::Format;
use crate::error::{quote, some_of};
use crate::limits::MAX_VALUES;
use crate::names::simplified;
use crate::{Error, Place};

/// What a column holds, as the file declares it or as its first rows show.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    /// `only_labels` tells whether the first rows of a delimited file could all be a label's values.
    Numbers {
        only_labels: bool,
    },
    Words {
        only_labels: bool,
    },
    Categories(Vec<String>),
    /// Strings and dates that the format marks as no categories.
    Identifiers,
    Lists,
}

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
    pub(crate) labels: Option<Result<Range<usize>, Message>>,
    /// What an ARFF file calls itself.
    pub(crate) relation: String,
    pub(crate) warnings: Vec<Warning>,
    positions: HashMap<String, usize>,
    /// By simplified name; `None` where several columns share it.
    loose_positions: OnceLock<HashMap<String, Option<usize>>>,
}

impl Schema {
    pub(crate) fn new(
        header: Place,
        format: Format,
        columns: impl IntoIterator<Item = (String, Content)>,
    ) -> Result<Self, Error> {
        let (names, contents): (Vec<_>, _) = columns.into_iter().unzip();
        let mut positions = HashMap::with_capacity(names.len());
        for (position, name) in names.iter().enumerate() {
            if positions.insert(name.clone(), position).is_some() {
                return Err(header.column(name).error("two columns have this name; rename one of them"));
            }
        }
        Ok(Self {
            path: header.path,
            format,
            names,
            contents,
            rows: None,
            sparse: false,
            labels: None,
            relation: String::new(),
            warnings: Vec::new(),
            positions,
            loose_positions: OnceLock::new(),
        })
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        // In ARFF, names that differ in case are different names.
        let loosely = || {
            let all = self.loose_positions.get_or_init(|| {
                let mut all = HashMap::new();
                for (position, name) in self.names.iter().enumerate() {
                    all.entry(simplified(name)).and_modify(|found| *found = None).or_insert(Some(position));
                }
                all
            });
            *all.get(&simplified(name))?
        };
        self.positions.get(name).copied().or_else(|| (self.format != Format::Arff).then(loosely)?)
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

    /// Whether this is the row index that pandas or R has saved.
    pub(crate) fn is_index(&self, column: usize) -> bool {
        let name = self.names[column].as_str();
        name.starts_with("__index_level_") || (column == 0 && matches!(name, "" | "Unnamed: 0"))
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

    pub(crate) fn error(&self, message: impl Into<Message>) -> Error {
        Place::file(&self.path).error(message)
    }
}
