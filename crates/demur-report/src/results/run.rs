//! How a run was made, as far as its `run.json` says.

use serde_json::Value;

use super::outcome::Outcome;
use crate::tables::{LossKey, RunRecord, SettingKey};

#[derive(Debug, Default)]
pub(crate) struct Run {
    /// The folder's name, with as much of its path as tells it from the others.
    pub(crate) name: String,
    pub(crate) record: RunRecord,
}

impl Run {
    /// A key of the config's `[report]` table.
    pub(crate) fn option(&self, key: &str) -> &Value {
        &self.record.config["report"][key]
    }

    /// An outcome without results, but with what the config says of its learner and folds.
    pub(super) fn outcome(&self, setting: SettingKey, loss: LossKey) -> Outcome {
        let learner = self.entry("learners", &setting.learner);
        let description = learner["description"].as_str().unwrap_or(&setting.learner);
        Outcome {
            protocol: self.protocol(&setting.dataset),
            network: (learner["method"] == "cnn").then(|| description.to_owned()),
            is_prior: learner["method"] == "prior",
            is_calibrated: learner["calibrate"].as_str().is_some_and(|method| method != "none"),
            setting,
            loss,
            ..Outcome::default()
        }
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

    /// What decides a data set's folds. A run that does not say shares its folds with no other.
    fn protocol(&self, dataset: &str) -> String {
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
