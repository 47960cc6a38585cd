//! Features and labels, out of any table.

mod block;
mod collect;
mod export;
mod extract;
mod layout;
mod lists;
mod load;
mod options;
mod stream;
mod summary;
mod truth;
mod warnings;

use demur_core::{ColumnKind, Features, Labels, Warning};
pub(crate) use layout::stems;
pub use options::{DataOptions, LabelChoice};
use sha2::{Digest, Sha256};
pub use stream::{FeatureBatch, FeatureReader};
pub use summary::{LabelSummary, Summary};
pub use truth::Truth;

use crate::{Error, Texts};

/// Columns that tell which row is which, as the file spells them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Identifiers {
    /// The columns' names. There may be none.
    pub names: Vec<String>,
    /// For each name, one text for each row.
    pub columns: Vec<Texts>,
}

impl Identifiers {
    /// One row's identifiers, in the order of the names.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn row(&self, row: usize) -> impl Iterator<Item = &str> {
        self.columns.iter().map(move |column| &column[row])
    }
}

/// A map from each column's name to its cells.
impl serde::Serialize for Identifiers {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .collect_map(self.names.iter().zip(self.columns.iter().map(|cells| Vec::from_iter(cells.iter()))))
    }
}

/// A multi-label data set in memory.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dataset {
    /// The name that it was asked for by, or its file's without the extension.
    pub name: String,
    /// The inputs, before any encoding.
    pub features: Features,
    /// The labels, in the file's order. Those from a column of lists are sorted by name.
    pub labels: Labels,
    /// The identifier columns.
    pub ids: Identifiers,
    /// Each row's fold number as it was given, so that it may count from 0 or 1, or have gaps.
    pub folds: Option<Vec<usize>>,
    /// In a train/test pair, the first row of the test file.
    pub test_start: Option<usize>,
    /// Whether demur made the data up.
    pub synthetic: bool,
    /// What the user should be told about the reading, such as that row weights are not used.
    pub typed_warnings: Vec<Warning>,
    /// The plain text of the `typed_warnings`.
    pub warnings: Vec<String>,
}

impl Dataset {
    /// Joins features and labels, which need the same number of rows.
    pub fn new(name: impl Into<String>, features: Features, labels: Labels) -> Result<Self, Error> {
        if features.rows() != labels.rows() {
            let (features, labels) = (features.rows(), labels.rows());
            return Err(Error::Invalid(format!(
                "there are {features} rows of features but {labels} of labels"
            )));
        }
        let (name, ids) = (name.into(), Identifiers::default());
        Ok(Self {
            name,
            features,
            labels,
            ids,
            folds: None,
            test_start: None,
            synthetic: false,
            typed_warnings: Vec::new(),
            warnings: Vec::new(),
        })
    }

    fn warn(&mut self, warning: Warning) {
        self.warnings.push(warning.message.plain());
        self.typed_warnings.push(warning);
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.labels.rows()
    }

    /// The SHA-256, in hexadecimal, of all that training depends on: the features with their names, kinds and
    /// storage, the labels with their names, and any given folds or split. The name, the identifiers and
    /// the way in which the file was saved play no part. It is computed on each call.
    pub fn checksum(&self) -> String {
        let mut hash = Hash::default();
        let matrix = self.features.matrix();
        hash.numbers([self.rows(), matrix.columns(), self.labels.count(), matrix.is_sparse().into()]);
        for column in self.features.columns() {
            hash.texts(std::slice::from_ref(&column.name));
            match &column.kind {
                ColumnKind::Numeric => hash.numbers([usize::MAX]),
                ColumnKind::Nominal(categories) => hash.texts(categories),
            }
        }
        hash.texts(self.labels.names());
        for (row, labels) in self.labels.values().rows().into_iter().enumerate() {
            matrix.for_each_stored(row, |column, value| {
                if matrix.is_sparse() {
                    hash.numbers([column]);
                }
                // All NaNs are one value, and so are 0 and −0.
                hash.pending.extend(if value.is_nan() { f64::NAN } else { value + 0.0 }.to_le_bytes());
            });
            hash.numbers([usize::MAX]);
            hash.pending.extend(labels.iter().map(|label| label.map_or(2, u8::from)));
            hash.flush();
        }
        hash.numbers([self.test_start.unwrap_or(0)]);
        hash.numbers(self.folds.iter().flatten().copied());
        hash.flush();
        format!("{:x}", hash.state.finalize())
    }
}

/// Gathers a row's small pieces, which are expensive to hash one by one.
#[derive(Default)]
struct Hash {
    state: Sha256,
    pending: Vec<u8>,
}

impl Hash {
    fn numbers(&mut self, numbers: impl IntoIterator<Item = usize>) {
        numbers.into_iter().for_each(|number| self.pending.extend((number as isize as i64).to_le_bytes()));
    }

    fn texts(&mut self, texts: &[String]) {
        self.numbers([texts.len()].into_iter().chain(texts.iter().map(String::len)));
        texts.iter().for_each(|text| self.pending.extend(text.as_bytes()));
    }

    fn flush(&mut self) {
        self.state.update(&self.pending);
        self.pending.clear();
    }
}
