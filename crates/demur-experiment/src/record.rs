//! `run.json`: what was run, on what, and how it went.

use serde::Serialize;
use serde_json::json;

use crate::store::Key;
use crate::{Experiment, Failure, Training};

const FORMAT: u32 = 1;

#[derive(Serialize)]
pub(crate) struct JobRecord<'a> {
    pub(crate) job: &'a str,
    pub(crate) key: &'a Key,
    pub(crate) seconds: f64,
    pub(crate) unconverged: Vec<String>,
}

/// What scoring finds out, on top of the plan.
pub(crate) struct Record<'a> {
    experiment: &'a Experiment,
    pub(crate) jobs: Vec<JobRecord<'a>>,
    pub(crate) failures: Vec<Failure>,
    pub(crate) warnings: Vec<String>,
}

impl<'a> Record<'a> {
    pub(crate) fn new(experiment: &'a Experiment) -> Self {
        Self { experiment, jobs: Vec::new(), failures: Vec::new(), warnings: Vec::new() }
    }

    pub(crate) fn to_json(&self, training: &Training, scoring_seconds: f64) -> String {
        let Experiment { config, data, skipped, warnings, .. } = self.experiment;
        let datasets = data.iter().map(|data| {
            json!({
                "name": data.name,
                "rows": data.labels().rows(),
                "features": data.features().columns().len(),
                "labels": data.labels().count(),
                "folds": data.folds.len(),
                "checksum": data.checksum,
                "synthetic": data.is_synthetic(),
            })
        });
        let record = json!({
            "format": FORMAT,
            "demur": env!("CARGO_PKG_VERSION"),
            "platform": format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS),
            // Only a path that is not UTF-8 can fail here.
            "config": serde_json::to_value(config).unwrap_or_default(),
            "datasets": datasets.collect::<Vec<_>>(),
            "skipped": skipped,
            "warnings": warnings.iter().chain(&self.warnings).collect::<Vec<_>>(),
            "failures": self.failures,
            "timings": {
                "training_seconds": training.seconds,
                "scoring_seconds": scoring_seconds,
                "threads": rayon::current_num_threads(),
                "jobs_trained": training.trained,
                "jobs_reused": training.reused,
            },
            "jobs": self.jobs,
        });
        format!("{record:#}\n")
    }
}
