//! `run.json`: how a run was made. Every key is optional, and unknown ones are ignored.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::Error;

const FORMAT: u64 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Run {
    /// The folder's name, with as much of its path as tells it from the others.
    #[serde(skip)]
    pub(crate) name: String,
    pub(crate) demur: String,
    pub(crate) platform: String,
    pub(crate) config: Value,
    pub(crate) datasets: Vec<Dataset>,
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) warnings: Vec<String>,
    pub(crate) failures: Vec<Failure>,
    pub(crate) jobs: Vec<Job>,
    pub(crate) timings: Timings,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Dataset {
    pub(crate) name: String,
    pub(crate) rows: Option<u64>,
    pub(crate) features: Option<u64>,
    pub(crate) labels: Option<u64>,
    pub(crate) checksum: String,
    pub(crate) synthetic: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Skipped {
    pub(crate) dataset: String,
    pub(crate) reason: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Failure {
    pub(crate) job: String,
    pub(crate) error: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Job {
    pub(crate) job: String,
    pub(crate) unconverged: Vec<Value>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Timings {
    pub(crate) training_seconds: Option<f64>,
    pub(crate) scoring_seconds: Option<f64>,
    pub(crate) threads: Option<u64>,
}

impl Run {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let malformed = |problem: String| Error::Malformed { path: path.to_owned(), problem };
        let bytes = std::fs::read(path).map_err(|error| malformed(error.to_string()))?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let json: Value = serde_json::from_slice(bytes).map_err(|error| malformed(error.to_string()))?;
        if let Some(format) = json["format"].as_u64().filter(|&format| format > FORMAT) {
            return Err(Error::NewerFormat { path: path.to_owned(), format });
        }
        serde_json::from_slice(bytes).map_err(|error| malformed(error.to_string()))
    }

    pub(crate) fn title(&self) -> Option<&str> {
        self.config["report"]["title"].as_str()
    }

    pub(super) fn paper_layout(&self) -> bool {
        self.config["report"]["layout"] == "paper"
    }

    /// The entry with this name in one of the config's lists.
    fn entry(&self, list: &str, name: &str) -> &Value {
        let mut entries = self.config[list].as_array().into_iter().flatten();
        entries.find(|entry| entry["name"] == name).unwrap_or(&Value::Null)
    }

    /// The encoder and settings of a learner that is an ensemble of image networks.
    pub(super) fn network(&self, learner: &str) -> Option<String> {
        let entry = self.entry("learners", learner);
        (entry["method"] == "cnn").then(|| entry["description"].as_str().unwrap_or(learner).to_owned())
    }

    /// What decides a data set's folds. A run that does not say shares its folds with no other.
    pub(super) fn protocol(&self, dataset: &str) -> String {
        let entry = self.entry("datasets", dataset);
        let given = ["test", "fold_column", "fold_file"].map(|key| match &entry[key] {
            Value::Null | Value::Bool(false) => String::new(),
            value => value.to_string(),
        });
        match (&self.config["seed"], &self.config["validation"]) {
            (Value::Null, _) | (_, Value::Null) => self.name.clone(),
            // Repeats are left out: the first repeat is the same however many follow.
            (seed, validation) => format!("{seed} {} {} {given:?}", validation["folds"], validation["split"]),
        }
    }
}
