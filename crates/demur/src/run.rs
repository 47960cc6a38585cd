//! Experiments: plan, train, score and report.

use std::path::PathBuf;

use demur_core::{Observer, WarningKind};
use demur_report::Figures;
use serde::Serialize;

use crate::context::Context;
use crate::experiment::{Config, Experiment, Failure, RunOptions, Shard, Tables, Training};
use crate::report::withdraw;
use crate::{Error, ReportOptions, Reported, report};

/// A finished experiment.
#[derive(Debug, Serialize)]
pub struct Run {
    /// The folder with its store, tables and report.
    pub folder: PathBuf,
    /// What was trained, and what the store already had.
    pub training: Training,
    /// The rows of its tables.
    pub tables: Tables,
    /// The jobs without a result. No table has a figure for their data set, learner and noise setting.
    pub failures: Vec<Failure>,
    /// Its findings and figures.
    pub report: Reported,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

/// An experiment's jobs, and which of them are done.
#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    /// The run's folder.
    pub folder: PathBuf,
    /// The jobs, in the order in which they run.
    pub jobs: Vec<JobStatus>,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

/// A job of a [`Plan`].
#[derive(Clone, Debug, Serialize)]
pub struct JobStatus {
    /// Its data set, learner, noise setting and fold.
    pub name: String,
    /// Whether the store has its result, whole.
    pub done: bool,
}

/// Runs an experiment: trains what the store lacks, scores every loss and cost, and writes tables and a report.
///
/// Each finished job is kept, so a run that was cancelled resumes, and a new loss, penalty or cost trains nothing.
/// A job that fails is no error, and is among the result's [`failures`](Run::failures).
pub fn run(config: Config, options: &RunOptions, observer: &dyn Observer) -> Result<Run, Error> {
    let context = Context::new(observer);
    let figures = if config.report.figures { Figures::All } else { Figures::None };
    let mut experiment = Experiment::plan(config, Shard::ALL, options, &context)?;
    let training = experiment.train(&context)?;
    let folder = experiment.out.clone();
    // If drawing fails or is cut short, the last report must not stand beside the new tables.
    withdraw(&folder, &context)?;
    let (tables, failures) = experiment.score(&training, &context)?;
    let report = report(&[&folder], &ReportOptions { figures, ..Default::default() }, &context)?;
    Ok(Run { folder, training, tables, failures, report, warnings: context.warnings() })
}

/// Trains one part of an experiment's jobs, and scores nothing. A [`run`] on the same folder then scores them all.
pub fn run_shard(
    config: Config,
    shard: Shard,
    options: &RunOptions,
    observer: &dyn Observer,
) -> Result<Training, Error> {
    Experiment::empty(config, shard, options)?.train_by_dataset(observer)
}

/// Checks a config against its data, and lists a shard's jobs. It trains nothing, and writes nothing to the run's
/// folder.
pub fn plan(
    config: Config,
    shard: Shard,
    options: &RunOptions,
    observer: &dyn Observer,
) -> Result<Plan, Error> {
    let context = Context::new(observer);
    let experiment = Experiment::plan(config, shard, options, &context)?;
    if let Err(error) = experiment.check_memory() {
        // The jobs may be meant for a larger machine.
        context.warn(WarningKind::Memory, error.message());
    }
    let mut jobs =
        Vec::from_iter(experiment.jobs.into_iter().map(|job| JobStatus { name: job.name, done: true }));
    experiment.pending.iter().for_each(|(at, _)| jobs[*at].done = false);
    Ok(Plan { folder: experiment.out, jobs, warnings: context.warnings() })
}
