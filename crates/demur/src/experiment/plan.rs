//! From a config to a list of jobs. Whatever is wrong with the config or the data is refused here.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use demur_core::{Argument, LabelSets, Message, Observer, Warning, message};
use demur_data::DataFolder;
use demur_data::files::Publication;
use demur_decide::PenaltyKind;
use demur_decide::rule::PenaltyShape;
use demur_report::tables::{RuleName, SkippedRecord};
use rayon::prelude::*;

use crate::Error;
use crate::experiment::config::{DatasetEntry, LearnerEntry, Method, RuleSource};
use crate::experiment::data::Data;
use crate::experiment::decisions::Decisions;
use crate::experiment::images::Images;
use crate::experiment::job::Job;
use crate::experiment::scoring::Scoring;
use crate::experiment::series::{NamedRule, Origin, Series};
use crate::experiment::store::Store;
use crate::experiment::{Config, Shard, cross_fit, ready, sets, tables};
use crate::model::LearnerOptions;

/// Where a run reads and writes.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    out: Option<PathBuf>,
    data_dir: Option<PathBuf>,
}

impl RunOptions {
    /// Results go to `results/NAME` for a config `NAME.toml`, and data sets are looked up in the usual places.
    pub fn new() -> Self {
        Self::default()
    }

    /// The run's folder.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        Self { out: Some(folder.into()), ..self }
    }

    /// The folder in which data sets are looked up by name.
    pub fn data_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { data_dir: Some(folder.into()), ..self }
    }

    pub(crate) fn folder(&self) -> DataFolder {
        DataFolder::new(self.data_dir.clone())
    }
}

/// A series, and the positions of its jobs among the run's.
#[derive(Debug)]
pub(crate) struct Planned {
    pub(crate) series: Arc<Series>,
    pub(crate) jobs: Range<usize>,
}

/// A job of the plan.
#[derive(Clone, Debug, serde::Serialize)]
pub struct JobStatus {
    /// Its data set, learner, noise setting and fold.
    pub name: String,
    /// Whether the store has its result, whole.
    pub done: bool,
}

/// A planned run: its data, loaded, and its jobs.
#[derive(Debug)]
pub struct Experiment {
    pub(crate) config: Config,
    pub(crate) out: PathBuf,
    pub(crate) data_dir: PathBuf,
    pub(crate) store: Store,
    pub(crate) data: Vec<Arc<Data>>,
    pub(crate) planned: Vec<Planned>,
    pub(crate) jobs: Vec<Job>,
    pub(crate) memory: u64,
    pub(crate) skipped: Vec<SkippedRecord>,
    pub(crate) warnings: Vec<Warning>,
}

impl Experiment {
    /// Loads the data, downloading what it must, and lists the jobs. It writes nothing to the run's folder.
    pub fn plan(config: Config, options: &RunOptions, observer: &dyn Observer) -> Result<Self, Error> {
        let entries = config.datasets.clone();
        Self::plan_part(config, &entries, options, observer)
    }

    /// The same for some of the config's data sets.
    pub(crate) fn plan_part(
        config: Config,
        entries: &[DatasetEntry],
        options: &RunOptions,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let default_out = || Path::new("results").join(config.path.file_stem().unwrap_or_default());
        let out = options.out.clone().unwrap_or_else(default_out);
        Publication::check(&out, tables::FILES)?;
        let folder = options.folder();
        let (data, skipped) = Data::load(&config, entries, &folder, observer)?;
        for set in &data {
            let entry = entries.iter().find(|entry| entry.name == set.name);
            if let (Some(entry), Some(file)) =
                (entry, set.dataset.files().iter().find(|file| Publication::has(&out, file)))
            {
                return Err(entry.place.error(own_result(file)));
            }
        }
        let mut experiment = Self {
            store: Store::within(&out),
            memory: demur_data::available_memory()?,
            warnings: data.iter().flat_map(|data| &data.dataset.warnings).cloned().collect(),
            planned: Vec::new(),
            jobs: Vec::new(),
            config,
            out,
            data_dir: folder.path().to_owned(),
            data: data.into_iter().map(Arc::new).collect(),
            skipped,
        };
        for data in experiment.data.clone() {
            experiment.add_dataset(&data, observer)?;
        }
        observer.warn(&experiment.warnings);
        Ok(experiment)
    }

    /// The run's folder.
    pub fn out(&self) -> &Path {
        &self.out
    }

    /// A shard's jobs, in the order in which they run.
    pub fn jobs(&self, shard: Shard) -> Vec<JobStatus> {
        let status = |job: &Job| JobStatus { name: job.name.clone(), done: job.is_done(&self.store) };
        self.jobs_of(shard).into_par_iter().map(status).collect()
    }

    /// Fails if one of the shard's jobs is still to be trained, and cannot fit in this machine's memory.
    pub fn check_memory(&self, shard: Shard) -> Result<(), Error> {
        for job in self.jobs_of(shard) {
            let Series { data, learner, .. } = &*job.series;
            if job.demand.peak_bytes > self.memory
                && !job.is_done(&self.store)
                && let Some(options) = learner.method.options()
            {
                options
                    .check_memory(
                        data.features(),
                        job.series.max_training_rows(),
                        data.labels().count(),
                        self.memory,
                    )
                    .map_err(|error| learner_error(learner, data, error.message()))?;
            }
        }
        Ok(())
    }

    pub(crate) fn jobs_of(&self, shard: Shard) -> Vec<&Job> {
        self.jobs.iter().enumerate().filter(|&(index, _)| shard.has(index)).map(|(_, job)| job).collect()
    }

    fn add_dataset(&mut self, data: &Arc<Data>, observer: &dyn Observer) -> Result<(), Error> {
        let config = &self.config;
        let learners: Vec<_> =
            config.learners.iter().filter(|learner| learner.datasets.contains(&data.name)).collect();
        // Credal chains take no loss, so a loss that does not suit the data is no fault if they run alone.
        let (mut scorings, mut shapes) = (Vec::new(), Vec::new());
        if learners.iter().any(|learner| !matches!(learner.method, Method::Credal { .. })) {
            for entry in &config.rules.other_penalties {
                let shape = entry.shape.make(data.labels().count());
                let blame =
                    |error| Error::invalid(format!("the penalty {} on {}: {error}", entry.name, data.name));
                shapes.push((entry.name, shape.map_err(blame)?));
            }
            for loss in &config.losses {
                scorings.push(Scoring::new(config, loss, &shapes, data, &mut self.warnings)?);
            }
        }
        let scorings: Arc<[Scoring]> = scorings.into();

        if learners.iter().filter_map(|learner| learner.method.options()).any(LearnerOptions::reads_features)
        {
            data.dataset.refuse_free_text()?;
        }
        for learner in learners {
            let origin = origin(&learner.method, data, &self.out, &mut self.warnings, observer);
            observer.check_cancelled()?;
            let origin = origin.map_err(|fault| learner_error(learner, data, fault))?;
            let rules = rules(config, &shapes, data, learner, &self.out, &mut self.warnings)?;
            for &noise in config.noise.iter().filter(|&&noise| learner.method.runs_under(noise)) {
                for train_share in config.train_shares(learner) {
                    let series = Arc::new(Series {
                        data: Arc::clone(data),
                        learner: learner.clone(),
                        noise,
                        train_share,
                        seed: config.seed,
                        origin: origin.clone(),
                        rules: rules.clone(),
                        scorings: Arc::clone(&scorings),
                    });
                    check_held_out_rows(&series)
                        .map_err(|fault| learner_error(learner, data, fault.into()))?;
                    let first = self.jobs.len();
                    self.jobs.extend(Job::all_of(&series));
                    self.planned.push(Planned { series, jobs: first..self.jobs.len() });
                }
            }
        }
        Ok(())
    }
}

/// Checks, or reads, what a learner needs beside the data set.
fn origin(
    method: &Method,
    data: &Data,
    out: &Path,
    warnings: &mut Vec<Warning>,
    observer: &dyn Observer,
) -> Result<Origin, Message> {
    if method.gives_sets() {
        LabelSets::new(data.labels().count()).map_err(|error| Message::from(error.to_string()))?;
    }
    match method {
        Method::Images(options) => {
            let images = Images::check(options, &data.images, observer).map_err(|error| error.message())?;
            Ok(Origin::Images(images.into()))
        }
        Method::Ready { path, .. } if Publication::has(out, path) => Err(own_result(path)),
        Method::Ready { path, has_sets: true, .. } => {
            Ok(Origin::Sets(sets::read(path, data, warnings)?.into_iter().map(Arc::new).collect()))
        }
        Method::Ready { path, .. } => Ok(Origin::Ready(ready::read(path, data, warnings)?.into())),
        Method::Probabilistic(_) | Method::Credal { .. } | Method::Estimator(_) => Ok(Origin::Features),
    }
}

/// A learner's rules on one data set, with any files of decisions read.
fn rules(
    config: &Config,
    shapes: &[(RuleName, PenaltyShape)],
    data: &Data,
    learner: &LearnerEntry,
    out: &Path,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<NamedRule>, Error> {
    let mut rules: Vec<NamedRule> = Vec::new();
    if matches!(learner.method, Method::Credal { .. }) {
        return Ok(rules);
    }
    // A frontier needs no costs, so every run has each built-in penalty's, whichever its config sweeps.
    rules.extend(PenaltyKind::ALL.iter().map(|&kind| (RuleName::Penalty(kind), Arc::new(kind) as _)));
    rules.extend(shapes.iter().map(|(name, shape)| (*name, Arc::new(shape.clone()) as _)));
    for entry in &config.rules.others {
        match &entry.source {
            RuleSource::Code(rule) => rules.push((entry.name, Arc::clone(rule))),
            RuleSource::Files(files, place) => {
                for file in
                    files.iter().filter(|file| file.dataset == data.name && file.learner == learner.name)
                {
                    let blame =
                        |fault| place.error(message![format!("{} on {}: ", entry.name, data.name), fault]);
                    if Publication::has(out, &file.path) {
                        return Err(blame(own_result(&file.path)));
                    }
                    rules.push((
                        entry.name,
                        Arc::new(Decisions::read(&file.path, data, warnings).map_err(blame)?),
                    ));
                }
            }
        }
    }
    Ok(rules)
}

/// For an input that an earlier run wrote into the folder of this one.
fn own_result(path: &Path) -> Message {
    message![
        path.display(),
        " is a result of this folder, which the run would replace; copy it elsewhere, or choose another ",
        Argument::Out
    ]
}

/// Selecting, calibrating and the rules that learn need rows to hold out within each fold's training part.
fn check_held_out_rows(series: &Series) -> Result<(), String> {
    let rule = series.rules.iter().find(|(_, rule)| rule.learns()).map(|(name, _)| name);
    let has_inner_folds = matches!(series.learner.method, Method::Probabilistic(_) | Method::Estimator(_));
    let on_other_folds = rule.filter(|_| !has_inner_folds);
    if (series.learner.cross_fit.is_some() || on_other_folds.is_some())
        && let Some(fold) = cross_fit::fold_without_rows(series)
    {
        let (who, remedy) = match on_other_folds {
            Some(name) => (format!("the rule {name} learns from"), "remove the rule"),
            None => ("`calibrate` fits on".to_owned(), "calibrate them beforehand"),
        };
        return Err(format!(
            "{who} other folds' probabilities, and fold {} has none among its training rows; {remedy}, or use \
             several folds that are not split in time",
            fold.number
        ));
    }
    let has_inner_stages = series.learner.method.options().is_some_and(LearnerOptions::has_inner_stages);
    if has_inner_stages || has_inner_folds && rule.is_some() {
        let who = match rule {
            Some(name) if !has_inner_stages => format!("the rule {name} needs"),
            _ => "`select` and `calibrate` need".to_owned(),
        };
        for fold in series.folds() {
            let rows = fold.training(series.data.labels().rows());
            if series.inner_split(&rows).max_folds(rows.len()) < 2 {
                return Err(format!(
                    "{who} inner folds, and fold {} trains on too few rows, groups or \
                     times for two of them; use fewer folds, or more data",
                    fold.number
                ));
            }
        }
    }
    Ok(())
}

/// An error at the learner's line of the config.
fn learner_error(learner: &LearnerEntry, data: &Data, fault: Message) -> Error {
    learner.place.error(message![format!("{} on {}: ", learner.name, data.name), fault])
}
