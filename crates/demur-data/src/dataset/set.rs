//! A data set in memory, or its labels alone.

use std::path::PathBuf;

use demur_core::{Features, LabelMatrix, Labels, Warning};

use crate::table::schema::Schema;
use crate::{Dialect, Error, Texts};

/// Stands in the relation's name of a synthetic ARFF file, so that it is still called synthetic when read.
pub(super) const SYNTHETIC_MARK: &str = "(synthetic)";

/// Columns that tell which row is which, as the file spells them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

    /// What is wrong, if these cannot identify this many rows.
    pub fn fault(&self, rows: usize) -> Option<String> {
        let fits =
            self.names.len() == self.columns.len() && self.columns.iter().all(|column| column.len() == rows);
        (!fits).then(|| format!("each identifier column needs a name and {rows} cells"))
    }
}

/// A map from each column's name to its cells.
impl serde::Serialize for Identifiers {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .collect_map(self.names.iter().zip(self.columns.iter().map(|cells| Vec::from_iter(cells.iter()))))
    }
}

/// Where something was read from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub(super) files: Vec<PathBuf>,
    pub(super) dialect: Option<Dialect>,
    /// The features that were taken for categories, and hold free text.
    pub(super) free_text: Vec<String>,
}

/// The same data is the same, whichever file it came from.
impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// A multi-label data set in memory.
#[derive(Clone, Debug, PartialEq)]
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
    pub warnings: Vec<Warning>,
    pub(crate) origin: Origin,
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
            warnings: Vec::new(),
            origin: Origin::default(),
        })
    }

    /// Every file that it was read from, which no output should replace: the data or its parts, a test file, a
    /// MULAN file and a fold file.
    pub fn files(&self) -> &[PathBuf] {
        &self.origin.files
    }

    /// The delimiter and the decimal mark of its file, if that was delimited text.
    pub fn dialect(&self) -> Option<Dialect> {
        self.origin.dialect
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.labels.rows()
    }
}

/// The true labels of a file, without its features.
#[derive(Clone, Debug, PartialEq)]
pub struct Truth {
    /// The identifier columns.
    pub ids: Identifiers,
    /// The labels, which are chosen as those of a [`Dataset`] are.
    pub labels: Labels,
    /// What the user should be told about the reading.
    pub warnings: Vec<Warning>,
}

/// A [`Truth`] that stays sparse where the file lists each row's labels.
#[derive(Clone, Debug, PartialEq)]
pub struct TruthMatrix {
    /// The identifier columns.
    pub ids: Identifiers,
    /// The labels' names.
    pub names: Vec<String>,
    /// Rows × labels, in which `None` is missing.
    pub values: LabelMatrix<'static, Option<bool>>,
    /// What the user should be told about the reading.
    pub warnings: Vec<Warning>,
}

impl TruthMatrix {
    /// With a value for every row and label, unless those would not fit in memory.
    pub(super) fn into_dense(self, schema: &Schema) -> Result<Truth, Error> {
        let Self { ids, names, values, warnings } = self;
        let rows = if values.is_sparse() { values.nrows() } else { 0 };
        schema.check_room::<Option<bool>>(rows, names.len(), "labels")?;
        let labels = Labels::new(names, values.into_dense()).map_err(|error| schema.error(error))?;
        Ok(Truth { ids, labels, warnings })
    }
}
