//! How a run was made, as far as its `run.json` says.

use crate::tables::RunRecord;
use serde_json::Value;

#[derive(Debug, Default)]
pub(crate) struct Run {
    /// The folder's name, with as much of its path as tells it from the others.
    pub(crate) name: String,
    pub(crate) record: RunRecord,
}

impl Run {
    pub(crate) fn title(&self) -> Option<&str> {
        self.record.config["report"]["title"].as_str()
    }

    pub(super) fn paper_layout(&self) -> bool {
        self.record.config["report"]["layout"] == "paper"
    }

    pub(super) fn bands(&self) -> Option<bool> {
        self.record.config["report"]["bands"].as_bool()
    }

    pub(super) fn is_prior(&self, learner: &str) -> bool {
        self.entry("learners", learner)["method"] == "prior"
    }

    pub(super) fn is_calibrated(&self, learner: &str) -> bool {
        self.entry("learners", learner)["calibrate"].as_str().is_some_and(|method| method != "none")
    }

    /// The learners that come from a grid, each as the grid's name and its own.
    pub(crate) fn grids(&self) -> impl Iterator<Item = (&str, &str)> {
        let learners = self.record.config["learners"].as_array().into_iter().flatten();
        learners.filter_map(|entry| entry["grid"].as_str().zip(entry["name"].as_str()))
    }

    /// The entry with this name in one of the config's lists.
    fn entry(&self, list: &str, name: &str) -> &Value {
        let mut entries = self.record.config[list].as_array().into_iter().flatten();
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
        let given = ["test", "fold_column", "fold_file", "group", "time"].map(|key| match &entry[key] {
            Value::Null | Value::Bool(false) => String::new(),
            value => value.to_string(),
        });
        match (&self.record.config["seed"], &self.record.config["validation"]) {
            (Value::Null, _) | (_, Value::Null) => self.name.clone(),
            // Repeats are left out: the first repeat is the same however many follow.
            (seed, validation) => format!("{seed} {} {} {given:?}", validation["folds"], validation["split"]),
        }
    }
}
