//! Where probabilities or predictions are: in a file, or in memory.

use std::path::{Path, PathBuf};

use demur_data::Identifiers;
use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2};

use crate::Error;
use crate::error::suggestion;

/// A table with a column for each label.
///
/// A path, a string, and a matrix or a view of one all convert to it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Input<'a, T> {
    /// A file of any format that demur reads, or standard input for `-`.
    File(&'a Path),
    /// Values in memory.
    Array(Array<'a, T>),
}

/// Values in memory, rows × labels, with whatever names and identifiers they have.
///
/// Named columns are matched by name, as a file's are. Without names they are matched by position, and are
/// called `y1`, `y2` and so on unless a policy or the truth names them.
#[derive(Clone, Copy, Debug)]
pub struct Array<'a, T> {
    pub(crate) values: ArrayView2<'a, T>,
    pub(crate) labels: Option<&'a [String]>,
    pub(crate) ids: Option<&'a Identifiers>,
}

/// An [`Input`] that has been read, with its columns in the order of `labels`.
pub(crate) struct Table<'a, T> {
    /// The file, or what messages call the array.
    pub(crate) path: PathBuf,
    pub(crate) labels: Vec<String>,
    /// Whether the names are the user's, rather than made up.
    pub(crate) is_named: bool,
    pub(crate) ids: Identifiers,
    pub(crate) values: CowArray<'a, T, Ix2>,
}

impl<'a, T> Array<'a, T> {
    /// Values without names or identifiers.
    pub fn new(values: ArrayView2<'a, T>) -> Self {
        Self { values, labels: None, ids: None }
    }

    /// Names the columns.
    #[must_use]
    pub fn labels(self, names: &'a [String]) -> Self {
        Self { labels: Some(names), ..self }
    }

    /// Identifies the rows.
    #[must_use]
    pub fn ids(self, ids: &'a Identifiers) -> Self {
        Self { ids: Some(ids), ..self }
    }
}

impl<'a, T: Clone> Array<'a, T> {
    /// The array as a table of the `wanted` labels, or else of its own. Messages call it `what`.
    pub(crate) fn table(self, what: &str, wanted: Option<&[String]>) -> Result<Table<'a, T>, Error> {
        let path = PathBuf::from(what);
        let (rows, columns) = self.values.dim();
        let ids = self.ids.cloned().unwrap_or_default();
        if ids.names.len() != ids.columns.len() || ids.columns.iter().any(|column| column.len() != rows) {
            return Err(Error::file(&path, format!("each identifier column needs a name and {rows} cells")));
        }
        let given = self.labels.or(wanted);
        let mut labels = match given {
            Some(names) => names.to_vec(),
            None => (1..=columns).map(|number| format!("y{number}")).collect(),
        };
        if labels.len() != columns {
            let message =
                format!("there are {columns} columns for {} labels; give one for each", labels.len());
            return Err(Error::file(&path, message));
        }
        // Building labels without rows checks that no two names are the same.
        demur_core::Labels::new(labels.clone(), Array2::default((0, columns)))
            .map_err(|error| Error::file(&path, error))?;

        let mut values = CowArray::from(self.values);
        if let Some(wanted) = wanted.filter(|&wanted| wanted != labels) {
            values = self.values.select(Axis(1), &positions(&path, &labels, wanted)?).into();
            labels = wanted.to_vec();
        }
        Ok(Table { path, labels, is_named: given.is_some(), ids, values })
    }
}

/// Where each of the `wanted` labels is among `labels`, which must have no others.
fn positions(path: &Path, labels: &[String], wanted: &[String]) -> Result<Vec<usize>, Error> {
    let by_name: std::collections::HashMap<&String, usize> = labels.iter().zip(0..).collect();
    let mut positions = Vec::new();
    for name in wanted {
        let Some(&position) = by_name.get(name) else {
            let advice = suggestion(name, "columns", labels);
            return Err(Error::file(
                path,
                format!("there is no column {}; {advice}", demur_core::quote(name)),
            ));
        };
        positions.push(position);
    }
    if labels.len() > wanted.len() {
        let others: Vec<_> = labels.iter().filter(|name| !wanted.contains(name)).collect();
        return Err(Error::OtherLabels(format!("it lacks {}", demur_core::some_of(&others))));
    }
    Ok(positions)
}

impl<'a, T> Input<'a, T> {
    /// The file, if it is one.
    pub fn path(&self) -> Option<&'a Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Array(_) => None,
        }
    }
}

impl<'a, T> From<&'a Path> for Input<'a, T> {
    fn from(path: &'a Path) -> Self {
        Self::File(path)
    }
}

impl<'a, T> From<&'a PathBuf> for Input<'a, T> {
    fn from(path: &'a PathBuf) -> Self {
        Self::File(path)
    }
}

impl<'a, T> From<&'a str> for Input<'a, T> {
    fn from(path: &'a str) -> Self {
        Self::File(Path::new(path))
    }
}

impl<'a, T> From<Array<'a, T>> for Input<'a, T> {
    fn from(array: Array<'a, T>) -> Self {
        Self::Array(array)
    }
}

impl<'a, T> From<ArrayView2<'a, T>> for Input<'a, T> {
    fn from(values: ArrayView2<'a, T>) -> Self {
        Self::Array(Array::new(values))
    }
}

impl<'a, T> From<&'a Array2<T>> for Input<'a, T> {
    fn from(values: &'a Array2<T>) -> Self {
        values.view().into()
    }
}
