//! Trains a shard one data set at a time, so that it needs the memory of its largest set and not of them all.

use demur_core::{Event, Observer};
use demur_data::DataFolder;

use crate::Error;
use crate::experiment::config::{DatasetEntry, Location, Method};
use crate::experiment::data::Data;
use crate::experiment::{Config, Experiment, RunOptions, Shard, Training};

impl Experiment {
    /// Trains the jobs that [`train`](Self::train) would, but holds one data set at a time, and loads none of which
    /// the config shows that the shard has no job. So a fault in a data set is met when its turn comes, or never.
    pub fn train_shard(
        config: &Config,
        shard: Shard,
        options: &RunOptions,
        observer: &dyn Observer,
    ) -> Result<Training, Error> {
        let folder = options.folder();
        Data::check_names(&config.datasets, &folder)?;
        let mut total = Training::default();
        let (mut earlier_jobs, mut skipped, mut has_started) = (0, 0, false);
        for entry in &config.datasets {
            let part = shard.after(earlier_jobs);
            let expected = job_count(config, entry, &folder);
            if let Some(count) = expected.filter(|&count| !part.has_any_of(count)) {
                earlier_jobs += count;
                continue;
            }

            let experiment = Self::plan_part(config.clone(), std::slice::from_ref(entry), options, observer)?;
            let count = experiment.jobs.len();
            debug_assert!(expected.is_none_or(|expected| expected == count), "job_count is out of step");
            earlier_jobs += count;
            skipped += experiment.skipped.len();
            if part.has_any_of(count) {
                has_started = true;
                let training = experiment.train(part, observer)?;
                total.trained += training.trained;
                total.reused += training.reused;
                total.seconds += training.seconds;
                total.failures.extend(training.failures);
            }
        }
        Data::check_some_left(config, skipped)?;
        if !has_started {
            observer.notify(Event::TrainingStarted { stored: 0, pending: 0 });
            observer.notify(Event::TrainingFinished { trained: 0, seconds: 0.0 });
        }
        total.failures.sort_by(|a, b| a.job.cmp(&b.job));
        Ok(total)
    }
}

/// How many jobs a data set has, if that can be told without loading it.
fn job_count(config: &Config, entry: &DatasetEntry, folder: &DataFolder) -> Option<usize> {
    let mut per_fold = 0;
    for learner in config.learners.iter().filter(|learner| learner.datasets.contains(&entry.name)) {
        let members = match &learner.method {
            Method::Ready { .. } => 0,
            Method::Images(options) => options.members(),
            Method::Probabilistic(_) | Method::Credal { .. } | Method::Estimator(_) => 1,
        };
        let noises = config.noise.iter().filter(|&&noise| learner.method.runs_under(noise)).count();
        per_fold += members * noises * config.train_shares(learner).len();
    }
    Some(per_fold.saturating_mul(fold_count(config, entry, folder)?))
}

/// `None` where the data has its own folds, or where only an attempt can tell whether and how it is to be had.
fn fold_count(config: &Config, entry: &DatasetEntry, folder: &DataFolder) -> Option<usize> {
    if entry.options.fold_column.is_some() || entry.options.fold_file.is_some() {
        return None;
    }
    let is_one_file = match &entry.location {
        Location::Named { test: true } | Location::Path { test: Some(_), .. } => {
            return (!entry.optional).then_some(1);
        }
        // A name may also stand for a training and a test file.
        Location::Named { test: false } => folder.has_in_one_file(&entry.name),
        Location::Within { file } => folder.path().join(&entry.name).join(file).exists(),
        Location::Path { path, test: None } => path.exists(),
    };
    is_one_file.then_some(config.validation.folds.saturating_mul(config.validation.repeats))
}
