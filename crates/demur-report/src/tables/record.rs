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
    pub demur: String,
    /// The processor and the system.
    pub platform: String,
    /// The config, with every default filled in.
    pub config: Value,
    pub datasets: Vec<DatasetRecord>,
    pub skipped: Vec<SkippedRecord>,
    /// What was worth knowing, and stopped nothing.
    pub warnings: Vec<String>,
    pub failures: Vec<FailureRecord>,
    pub timings: Timings,
    pub jobs: Vec<JobRecord>,
}

/// A data set of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DatasetRecord {
    pub name: String,
    pub rows: Option<usize>,
    pub features: Option<usize>,
    pub labels: Option<usize>,
    /// The number of folds, over all repeats.
    pub folds: Option<usize>,
    /// A hash of its features and labels.
    pub checksum: String,
    pub synthetic: bool,
}

/// An optional data set that could not be had.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SkippedRecord {
    pub dataset: String,
    pub reason: String,
}

/// A job without a result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailureRecord {
    pub job: String,
    pub error: String,
}

/// A job with a result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobRecord {
    pub job: String,
    /// Its name in the store.
    pub key: String,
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
    pub training_seconds: Option<f64>,
    pub scoring_seconds: Option<f64>,
    pub threads: Option<usize>,
    pub jobs_trained: Option<usize>,
    pub jobs_reused: Option<usize>,
}

impl RunRecord {
    pub const FILE: &str = "run.json";
    /// The format that this version writes, and the latest that it reads.
    pub const FORMAT: u64 = 1;

    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let bytes = std::fs::read(path).map_err(|error| Error::malformed(path, error))?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        // The format comes first, since a later one may give the other keys other types.
        let json: Value = serde_json::from_slice(bytes).map_err(|error| Error::malformed(path, error))?;
        if let Some(format) = json["format"].as_u64().filter(|&format| format > Self::FORMAT) {
            let path = path.display();
            return Err(Error::new(format!(
                "{path}: this run has format {format}, which needs a newer demur"
            )));
        }
        serde_json::from_slice(bytes).map_err(|error| Error::malformed(path, error))
    }
}
