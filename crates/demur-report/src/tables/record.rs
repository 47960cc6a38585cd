//! `run.json`. On reading, every key is optional and unknown ones are ignored.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;

/// What was run, on what, and how it went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunRecord {
    /// The version of the run folder's layout.
    pub format: Option<u64>,
    /// The version of demur.
    pub demur: String,
    /// The processor and the system.
    pub platform: String,
    /// The config, with every default filled in.
    pub config: Value,
    /// The data sets that were loaded.
    pub datasets: Vec<DatasetRecord>,
    /// The optional data sets that could not be had.
    pub skipped: Vec<SkippedRecord>,
    /// What was worth knowing, and stopped nothing.
    pub warnings: Vec<String>,
    /// The jobs without a result.
    pub failures: Vec<FailureRecord>,
    /// How long it took.
    pub timings: Timings,
    /// The jobs with a result.
    pub jobs: Vec<JobRecord>,
}

/// A data set of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DatasetRecord {
    /// Its name in the tables.
    pub name: String,
    /// The number of rows.
    pub rows: Option<usize>,
    /// The number of features.
    pub features: Option<usize>,
    /// The number of labels.
    pub labels: Option<usize>,
    /// The number of folds, over all repeats.
    pub folds: Option<usize>,
    /// A hash of its features and labels.
    pub checksum: String,
    /// Whether it was made up.
    pub synthetic: bool,
}

/// An optional data set that could not be had.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SkippedRecord {
    /// Its name.
    pub dataset: String,
    /// Why not.
    pub reason: String,
}

/// A job without a result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailureRecord {
    /// The job's name.
    pub job: String,
    /// What went wrong.
    pub error: String,
}

/// A job with a result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobRecord {
    /// The job's name.
    pub job: String,
    /// Its name in the store.
    pub key: String,
    /// How long it took to train.
    pub seconds: f64,
    /// The labels whose fit did not converge.
    pub unconverged: Vec<String>,
    /// The values that `select` chose, by their keys.
    #[serde(default, skip_serializing_if = "serde_json::Map::is_empty")]
    pub selected: serde_json::Map<String, serde_json::Value>,
    /// The method of the calibrator that `calibrate` fitted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calibrator: Option<String>,
}

/// How long a run took.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timings {
    /// The time spent on training.
    pub training_seconds: Option<f64>,
    /// The time spent on scoring.
    pub scoring_seconds: Option<f64>,
    /// The number of threads.
    pub threads: Option<usize>,
    /// The jobs that this run trained.
    pub jobs_trained: Option<usize>,
    /// The jobs that the store already had.
    pub jobs_reused: Option<usize>,
}

impl RunRecord {
    /// The record's name in a run's folder.
    pub const FILE: &str = "run.json";
    /// The format that this version writes, and the latest that it reads.
    pub const FORMAT: u64 = 1;

    /// Reads a run's record.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let malformed = |problem: String| Error::Malformed { path: path.to_owned(), problem };
        let bytes = std::fs::read(path).map_err(|error| malformed(error.to_string()))?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);

        // The format comes first, since a later one may give the other keys other types.
        let json: Value = serde_json::from_slice(bytes).map_err(|error| malformed(error.to_string()))?;
        if let Some(format) = json["format"].as_u64().filter(|&format| format > Self::FORMAT) {
            return Err(Error::NewerFormat { path: path.to_owned(), format });
        }
        serde_json::from_slice(bytes).map_err(|error| malformed(error.to_string()))
    }

    /// The file's text.
    pub fn to_json(&self) -> String {
        // Only a map with keys that are not text could fail, and there is none.
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }
}
