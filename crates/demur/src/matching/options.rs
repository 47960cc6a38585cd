//! What the inputs do not say about themselves.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use demur_core::Observer;
use demur_data::{DataFolder, DataOptions, Dataset};

use crate::Error;
use crate::context::Context;

/// What the inputs do not say about themselves. The defaults suit most files, and all arrays of probabilities.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    /// The roles of a file's columns, and how its cells are spelt.
    pub data: DataOptions,
    /// Where data sets are looked up by name; by default as in [`DataFolder::new`].
    pub data_dir: Option<PathBuf>,
    /// Whether a model's numbers are probabilities or log-odds.
    pub scale: Scale,
    /// The text that marks an abstention in a file of predictions, beside `?`, `NA` and an empty cell.
    pub abstain_as: String,
    /// What it means that a scored row has no truth. A guarantee is refused for such rows until this says.
    pub rows_without_truth: Option<AbsentRows>,
    /// What it means that a row of the truth has no scores. The same holds where the scores are lists or a long table.
    pub rows_without_scores: Option<AbsentRows>,
}

/// What it means that one of two tables lacks some rows of the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AbsentRows {
    /// They have no label there, so they count.
    NoLabels,
    /// The other rows are a random sample, so these are left out.
    NotSampled,
}

impl FromStr for AbsentRows {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.replace('_', "-").as_str() {
            "no-labels" => Ok(Self::NoLabels),
            "not-sampled" => Ok(Self::NotSampled),
            _ => Err(demur_core::unknown("meaning", text, &["no-labels", "not-sampled"])),
        }
    }
}

impl fmt::Display for AbsentRows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::NoLabels { "no-labels" } else { "not-sampled" })
    }
}

/// What a truth is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// To describe these rows.
    Scoring,
    /// To learn or test something that must hold on other rows, so that doubt is an error.
    Guarantee,
    /// The same for the check of a policy, which also has a use for the rows that were drawn for their applied labels.
    Checking,
}

/// What a model's numbers are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scale {
    /// Probabilities, from 0 to 1.
    #[default]
    Probabilities,
    /// Log-odds, which go through the logistic function.
    Logits,
}

impl Scale {
    /// The number that gives the probability 0.
    pub(crate) fn unlisted(self) -> f64 {
        if self == Self::Logits { f64::NEG_INFINITY } else { 0.0 }
    }
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            data: DataOptions::default(),
            data_dir: None,
            scale: Scale::default(),
            abstain_as: "?".into(),
            rows_without_truth: None,
            rows_without_scores: None,
        }
    }
}

impl ReadOptions {
    pub(crate) fn folder(&self) -> DataFolder {
        DataFolder::new(self.data_dir.clone())
    }

    /// Loads a file or a named data set, downloading it if need be, and tells `observer` of the warnings.
    pub fn load(&self, name_or_path: impl AsRef<Path>, observer: &dyn Observer) -> Result<Dataset, Error> {
        self.load_in(name_or_path.as_ref(), &Context::new(observer))
    }

    pub(crate) fn load_in(&self, name_or_path: &Path, context: &Context<'_>) -> Result<Dataset, Error> {
        let dataset = self.folder().load(name_or_path, &self.data, context)?;
        context.add_inputs(dataset.files());
        context.warn_all(&dataset.warnings);
        context.check_cancelled()?;
        Ok(dataset)
    }
}
