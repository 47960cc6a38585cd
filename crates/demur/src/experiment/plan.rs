//! From a config to a list of jobs. Whatever is wrong with the config or the data is refused here.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use demur_core::{Argument, LabelSets, Observer, Warning, WarningKind, message};
use demur_data::files::Publication;
use demur_data::{DataFolder, Dataset};
use demur_decide::PenaltyKind;
use demur_decide::rule::PenaltyShape;
use demur_report::tables::RuleName;
use rayon::prelude::*;

use crate::Error;
use crate::context::Context;
use crate::experiment::config::{DatasetEntry, LearnerEntry, Method, RuleSource};
use crate::experiment::data::{Data, Loader};
use crate::experiment::images::Images;
use crate::experiment::job::Job;
use crate::experiment::scoring::Scoring;
use crate::experiment::series::{NamedRule, Origin, Series};
use crate::experiment::store::Store;
use crate::experiment::{Config, Shard, cross_fit, outside, tables};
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
pub(crate) struct Planned {
    pub(crate) series: Arc<Series>,
    pub(crate) jobs: Range<usize>,
}

/// The jobs of one shard of a run.
pub(crate) struct Experiment {
    pub(crate) config: Arc<Config>,
    pub(crate) out: PathBuf,
    pub(crate) store: Store,
    pub(crate) loader: Loader,
    pub(crate) shard: Shard,
    /// How many jobs have been dealt to any shard.
    pub(crate) dealt: usize,
    pub(crate) planned: Vec<Planned>,
    pub(crate) jobs: Vec<Job>,
    /// The positions of the jobs that the store lacks, each with its data set. Nothing else holds the features, so
    /// those of a set with nothing to train are freed before the next is read.
    pub(crate) pending: Vec<(usize, Arc<Dataset>)>,
    pub(crate) warnings: Vec<Warning>,
}

impl Experiment {
    /// Loads the data, downloading what it must, and lists the jobs. It writes nothing to the run's folder.
    pub(crate) fn plan(
        config: Config,
        shard: Shard,
        options: &RunOptions,
        observer: &dyn Observer,
    ) -> Result<Self, Error> {
        let mut experiment = Self::empty(config, shard, options)?;
        for entry in &Arc::clone(&experiment.config).datasets {
            experiment.add_dataset(entry, observer)?;
        }
        Ok(experiment)
    }

    pub(crate) fn empty(config: Config, shard: Shard, options: &RunOptions) -> Result<Self, Error> {
        let default_out = || Path::new("results").join(config.path.file_stem().unwrap_or_default());
        let out = options.out.clone().unwrap_or_else(default_out);
        Publication::check(&out, tables::FILES)?;
        Ok(Self {
            store: Store::within(&out),
            loader: Loader::new(&config, options.folder())?,
            config: Arc::new(config),
            out,
            shard,
            dealt: 0,
            planned: Vec::new(),
            jobs: Vec::new(),
            pending: Vec::new(),
            warnings: Vec::new(),
        })
    }

    pub(crate) fn add_dataset(&mut self, entry: &DatasetEntry, observer: &dyn Observer) -> Result<(), Error> {
        let Some((data, dataset)) = self.loader.load(&self.config, entry, observer)? else { return Ok(()) };
        for file in dataset.files() {
            self.refuse_own_result(file).map_err(|error| entry.place.error(error.message()))?;
        }
        let context = Context::new(observer);
        context.warn_all(&dataset.warnings);
        let (dataset, first_job) = (Arc::new(dataset), self.jobs.len());
        for series in self.series(data.into(), &dataset, &context)? {
            let (first, jobs) = (self.jobs.len(), Job::all_of(&series));
            let numbers = self.dealt..;
            self.dealt += jobs.len();
            self.jobs.extend(numbers.zip(jobs).filter(|(at, _)| self.shard.has(*at)).map(|(_, job)| job));
            self.planned.push(Planned { series, jobs: first..self.jobs.len() });
        }
        self.warnings.extend(context.into_warnings());

        let is_pending = |&at: &usize| match self.jobs[at].stored() {
            Ok(outcome) => outcome.is_none(),
            Err(fault) => {
                let message = format!("{fault}; {} must be trained again", self.jobs[at].name);
                observer.warn([&Warning::new(WarningKind::Files, message)]);
                true
            }
        };
        let pending: Vec<_> = (first_job..self.jobs.len()).into_par_iter().filter(is_pending).collect();
        self.pending.extend(pending.into_iter().map(|at| (at, Arc::clone(&dataset))));
        Ok(())
    }

    /// Each learner on one data set, under each noise setting and at each training share.
    fn series(
        &self,
        data: Arc<Data>,
        dataset: &Dataset,
        context: &Context<'_>,
    ) -> Result<Vec<Arc<Series>>, Error> {
        let config = &*self.config;
        let learners = || config.learners.iter().filter(|learner| learner.datasets.contains(&data.name));
        // Credal chains take no loss, so a loss that does not suit the data is no fault if they run alone.
        let (mut scorings, mut shapes) = (Vec::new(), Vec::new());
        if !learners().all(LearnerEntry::is_credal) {
            for entry in &config.rules.other_penalties {
                let blame =
                    |error| Error::invalid(format!("the penalty {} on {}: {error}", entry.name, data.name));
                shapes.push((entry.name, entry.shape.make(data.labels.count()).map_err(blame)?));
            }
            for loss in &config.losses {
                let scoring = Scoring::new(config, loss, &shapes, &data, context);
                scorings.push(scoring.map_err(|error| loss.place.blame(&loss.name, &data.name, error))?);
            }
        }
        if learners().filter_map(|learner| learner.method.options()).any(LearnerOptions::reads_features) {
            dataset.refuse_free_text()?;
        }

        let (scorings, mut all) = (Arc::from(scorings), Vec::new());
        for learner in learners() {
            let blame = |error| learner.place.blame(&learner.name, &data.name, error);
            let origin = self.origin(&learner.method, &data, context).map_err(blame)?;
            let rules =
                if learner.is_credal() { Vec::new() } else { self.rules(&shapes, &data, learner, context)? };
            for &noise in config.noise.iter().filter(|&&noise| learner.method.runs_under(noise)) {
                for train_share in config.train_shares(learner) {
                    let series = all.push_mut(Arc::new(Series {
                        data: Arc::clone(&data),
                        learner: learner.clone(),
                        noise,
                        train_share,
                        seed: config.seed,
                        origin: origin.clone(),
                        rules: rules.clone(),
                        scorings: Arc::clone(&scorings),
                        store: self.store.clone(),
                    }));
                    check_held_out_rows(series).map_err(blame)?;
                }
            }
        }
        Ok(all)
    }

    /// Checks, or reads, what a learner needs beside the data set.
    fn origin(&self, method: &Method, data: &Data, context: &Context<'_>) -> Result<Origin, Error> {
        if method.gives_sets() {
            LabelSets::new(data.labels.count()).map_err(Error::invalid)?;
        }
        Ok(match method {
            Method::Images(options) => Origin::Images(Images::check(options, &data.images, context)?.into()),
            Method::Ready { path, has_sets, .. } => {
                self.refuse_own_result(path)?;
                if *has_sets {
                    Origin::Sets(outside::sets(path, data, context)?)
                } else {
                    Origin::Ready(outside::probabilities(path, data, context)?.into())
                }
            }
            Method::Probabilistic(_) | Method::Credal { .. } | Method::Estimator(_) => Origin::Features,
        })
    }

    /// A learner's rules on one data set, with any files of decisions read.
    fn rules(
        &self,
        shapes: &[(RuleName, PenaltyShape)],
        data: &Data,
        learner: &LearnerEntry,
        context: &Context<'_>,
    ) -> Result<Vec<NamedRule>, Error> {
        // A frontier needs no costs, so every run has each built-in penalty's, whichever its config sweeps.
        let mut rules: Vec<NamedRule> = Vec::new();
        rules.extend(PenaltyKind::ALL.iter().map(|&kind| (RuleName::Penalty(kind), Arc::new(kind) as _)));
        rules.extend(shapes.iter().map(|(name, shape)| (*name, Arc::new(shape.clone()) as _)));
        for entry in &self.config.rules.others {
            let rule = match &entry.source {
                RuleSource::Code(rule) => Arc::clone(rule),
                RuleSource::Files(files, place) => {
                    let path = &files[&(data.name.clone(), learner.name.clone())];
                    let read =
                        self.refuse_own_result(path).and_then(|()| outside::decisions(path, data, context));
                    read.map_err(|error| place.blame(entry.name, &data.name, error))?
                }
            };
            rules.push((entry.name, rule));
        }
        Ok(rules)
    }

    /// Refuses an input that an earlier run wrote into the folder of this one.
    fn refuse_own_result(&self, path: &Path) -> Result<(), Error> {
        if Publication::has(&self.out, path) {
            let fault = " is a result of this folder, which the run would replace; copy it elsewhere, or choose another ";
            return Err(Error::invalid(message![path.display(), fault, Argument::Out]));
        }
        Ok(())
    }
}

/// Selecting, calibrating and the rules that learn need rows to hold out within each fold's training part.
fn check_held_out_rows(series: &Series) -> Result<(), Error> {
    let rule =
        series.rules.iter().find(|(_, rule)| rule.learns()).map(|(name, _)| format!("the rule {name}"));
    let has_inner_folds = matches!(series.learner.method, Method::Probabilistic(_) | Method::Estimator(_));
    let who = rule.or(series.learner.cross_fit.map(|_| "`calibrate`".into()));
    if let Some(who) = who.as_deref().filter(|_| !has_inner_folds)
        && let Some(fold) = cross_fit::fold_without_rows(series)
    {
        return Err(Error::invalid(format!(
            "{who} learns from other folds' probabilities, and fold {} has none among its training rows; remove \
             it, or use several folds that are not split in time",
            fold.number
        )));
    }
    let is_too_small = |fold: &_| {
        let rows = series.training_rows(fold);
        series.inner_split(&rows).max_folds(rows.len()) < 2
    };
    let stages = series.has_inner_stages().then(|| "`select` and `calibrate` need".to_owned());
    if let Some(who) = stages.or(who.filter(|_| has_inner_folds).map(|who| who + " needs"))
        && let Some(fold) = series.folds().find(is_too_small)
    {
        return Err(Error::invalid(format!(
            "{who} inner folds, and fold {} trains on too few rows, groups or times for two of them; use \
             fewer folds, or more data",
            fold.number
        )));
    }
    Ok(())
}
