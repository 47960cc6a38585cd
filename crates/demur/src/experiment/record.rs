//! Fills in `run.json`: what was run, on what, and how it went.

use demur_core::Warning;
use demur_report::tables::{JobRecord, RunRecord, Timings};

use crate::experiment::job::Job;
use crate::experiment::outcome::Outcome;
use crate::experiment::{Experiment, Failure, Tables, Training};

/// What scoring finds out, on top of the plan.
#[derive(Default)]
pub(crate) struct Findings {
    jobs: Vec<JobRecord>,
    pub(crate) tables: Tables,
    pub(crate) failures: Vec<Failure>,
    pub(crate) warnings: Vec<Warning>,
}

impl Findings {
    pub(crate) fn add_job(&mut self, job: &Job, outcome: &Outcome) {
        let stages = outcome.output.stages();
        self.jobs.push(JobRecord {
            job: job.name.clone(),
            key: job.key.0.clone(),
            seconds: outcome.seconds,
            unconverged: outcome.unconverged.clone(),
            selected: stages.and_then(|it| serde_json::from_str(&it.selected).ok()).unwrap_or_default(),
            calibrator: stages.and_then(|it| Some(it.calibrator.as_ref()?.method().to_string())),
        });
    }

    pub(crate) fn record(&self, experiment: &Experiment, training: &Training, seconds: f64) -> RunRecord {
        let warnings = experiment.warnings.iter().chain(&self.warnings);
        RunRecord {
            format: Some(RunRecord::FORMAT),
            demur: env!("CARGO_PKG_VERSION").to_owned(),
            platform: format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS),
            // Only a path that is not UTF-8 can fail here.
            config: serde_json::to_value(&*experiment.config).unwrap_or_default(),
            datasets: experiment.loader.loaded.clone(),
            skipped: experiment.loader.skipped.clone(),
            warnings: warnings.map(|warning| warning.message.plain()).collect(),
            failures: self.failures.clone(),
            timings: Timings {
                training_seconds: Some(training.seconds),
                scoring_seconds: Some(seconds),
                threads: Some(rayon::current_num_threads()),
                jobs_trained: Some(training.trained),
                jobs_reused: Some(training.reused),
            },
            jobs: self.jobs.clone(),
        }
    }
}
