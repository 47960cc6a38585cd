//! Fills in `run.json`: what was run, on what, and how it went.

use demur_core::Warning;
use demur_report::tables::{DatasetRecord, JobRecord, RunRecord, Timings};

use crate::experiment::data::Data;
use crate::experiment::job::Job;
use crate::experiment::outcome::Outcome;
use crate::experiment::{Experiment, Failure, Training};

/// What scoring finds out, on top of the plan.
#[derive(Default)]
pub(crate) struct Findings {
    jobs: Vec<JobRecord>,
    pub(crate) failures: Vec<Failure>,
    pub(crate) warnings: Vec<Warning>,
}

impl Findings {
    pub(crate) fn add_job(&mut self, job: &Job, outcome: &Outcome) {
        let mut record = JobRecord {
            job: job.name.clone(),
            key: job.key.to_string(),
            seconds: outcome.seconds,
            unconverged: outcome.unconverged.clone(),
            ..JobRecord::default()
        };
        if let Some(stages) = outcome.output.stages() {
            record.selected = serde_json::from_str(&stages.selected).unwrap_or_default();
            record.calibrator = stages.calibrator.as_ref().map(|calibrator| calibrator.method().to_string());
        }
        self.jobs.push(record);
    }

    pub(crate) fn record(
        &self,
        experiment: &Experiment,
        training: &Training,
        scoring_seconds: f64,
    ) -> RunRecord {
        let warnings = experiment.warnings.iter().chain(&self.warnings);
        RunRecord {
            format: Some(RunRecord::FORMAT),
            demur: env!("CARGO_PKG_VERSION").to_owned(),
            platform: format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS),
            // Only a path that is not UTF-8 can fail here.
            config: serde_json::to_value(&experiment.config).unwrap_or_default(),
            datasets: experiment.data.iter().map(|data| dataset_record(data)).collect(),
            skipped: experiment.skipped.clone(),
            warnings: warnings.map(|warning| warning.message.plain()).collect(),
            failures: self.failures.clone(),
            timings: Timings {
                training_seconds: Some(training.seconds),
                scoring_seconds: Some(scoring_seconds),
                threads: Some(rayon::current_num_threads()),
                jobs_trained: Some(training.trained),
                jobs_reused: Some(training.reused),
            },
            jobs: self.jobs.clone(),
        }
    }
}

fn dataset_record(data: &Data) -> DatasetRecord {
    DatasetRecord {
        name: data.name.clone(),
        rows: Some(data.labels().rows()),
        features: Some(data.features().columns().len()),
        labels: Some(data.labels().count()),
        folds: Some(data.folds.len()),
        checksum: data.checksum.clone(),
        synthetic: data.dataset.synthetic,
    }
}
