//! Fills in `run.json`: what was run, on what, and how it went.

use demur_core::Warning;
use demur_report::tables::{DatasetRecord, FailureRecord, JobRecord, RunRecord, SkippedRecord};

use crate::experiment::data::Data;
use crate::experiment::job::Job;
use crate::experiment::outcome::{Outcome, Output};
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
        let mut record = JobRecord::default();
        record.job = job.name.clone();
        record.key = job.key.to_string();
        record.seconds = outcome.seconds;
        record.unconverged = outcome.unconverged.clone();
        if let Output::Staged(_, stages) = &outcome.output {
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
        let mut record = RunRecord::default();
        record.format = Some(RunRecord::FORMAT);
        record.demur = env!("CARGO_PKG_VERSION").to_owned();
        record.platform = format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS);
        // Only a path that is not UTF-8 can fail here.
        record.config = serde_json::to_value(&experiment.config).unwrap_or_default();
        record.datasets = experiment.data.iter().map(|data| dataset_record(data)).collect();
        for skipped in &experiment.skipped {
            let mut entry = SkippedRecord::default();
            entry.dataset = skipped.dataset.clone();
            entry.reason = skipped.reason.to_string();
            record.skipped.push(entry);
        }
        record.warnings =
            experiment.warnings.iter().chain(&self.warnings).map(|warning| warning.message.plain()).collect();
        for failure in &self.failures {
            let mut entry = FailureRecord::default();
            entry.job = failure.job.clone();
            entry.error = failure.error.clone();
            record.failures.push(entry);
        }
        record.timings.training_seconds = Some(training.seconds);
        record.timings.scoring_seconds = Some(scoring_seconds);
        record.timings.threads = Some(rayon::current_num_threads());
        record.timings.jobs_trained = Some(training.trained);
        record.timings.jobs_reused = Some(training.reused);
        record.jobs = self.jobs.clone();
        record
    }
}

fn dataset_record(data: &Data) -> DatasetRecord {
    let mut record = DatasetRecord::default();
    record.name = data.name.clone();
    record.rows = Some(data.labels().rows());
    record.features = Some(data.features().columns().len());
    record.labels = Some(data.labels().count());
    record.folds = Some(data.folds.len());
    record.checksum = data.checksum.clone();
    record.synthetic = data.is_synthetic();
    record
}
