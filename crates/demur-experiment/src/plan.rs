//! From a config to a list of jobs. Whatever is wrong with the config or the data is refused here.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use demur_data::DataFolder;
use demur_files::Publication;
use ndarray::Array2;
use rayon::prelude::*;
use serde_json::json;

use crate::config::Method;
use crate::data::{Data, Skipped};
use crate::images::Images;
use crate::job::Job;
use crate::noise::Noise;
use crate::rules::Scoring;
use crate::store::{Key, Lookup, Store};
use crate::{Config, Error, Event, Observer, Shard, ready, tables};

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

/// One data set × learner × noise setting: the jobs whose scores are averaged.
#[derive(Debug)]
pub(crate) struct Series {
    pub(crate) data: usize,
    pub(crate) learner: usize,
    pub(crate) noise: Noise,
    pub(crate) source: Source,
    pub(crate) jobs: Range<usize>,
}

/// What a series's predictions are made from.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    Features,
    Images(Arc<Images>),
    /// Each fold's probabilities, which need no job.
    Ready(Arc<[Array2<f64>]>),
}

/// A job of the plan.
#[derive(Clone, Debug)]
#[non_exhaustive]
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
    pub(crate) data: Vec<Data>,
    /// For each data set, one for each loss.
    pub(crate) scorings: Vec<Vec<Scoring>>,
    pub(crate) series: Vec<Series>,
    pub(crate) jobs: Vec<Job>,
    pub(crate) memory: u64,
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) warnings: Vec<String>,
}

impl Experiment {
    /// Loads the data, downloading what it must, and lists the jobs. It writes nothing to the run's folder.
    pub fn plan(config: Config, options: &RunOptions, observer: Observer) -> Result<Self, Error> {
        let default_out = || Path::new("results").join(config.path.file_stem().unwrap_or_default());
        let out = options.out.clone().unwrap_or_else(default_out);
        Publication::check(&out, &tables::FILES)?;
        let folder = options.folder();
        let (data, skipped) = Data::load_all(&config, &folder, observer)?;
        let mut experiment = Self {
            store: Store::within(&out),
            memory: demur_model::available_memory()?,
            warnings: data.iter().flat_map(Data::warnings).collect(),
            scorings: Vec::new(),
            series: Vec::new(),
            jobs: Vec::new(),
            config,
            out,
            data_dir: folder.path().to_owned(),
            data,
            skipped,
        };
        for data in 0..experiment.data.len() {
            experiment.add_dataset(data, observer)?;
        }
        experiment.warnings.iter().for_each(|warning| observer(Event::Warning(warning)));
        Ok(experiment)
    }

    /// The run's folder.
    pub fn out(&self) -> &Path {
        &self.out
    }

    /// The config.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// A shard's jobs, in the order in which they run.
    pub fn jobs(&self, shard: Shard) -> Vec<JobStatus> {
        let status = |job: &Job| JobStatus {
            name: job.name.clone(),
            done: matches!(self.stored(job), Lookup::Whole(_)),
        };
        self.jobs_of(shard).into_par_iter().map(status).collect()
    }

    /// Fails if one of the shard's jobs is still to be trained, and cannot fit in this machine's memory.
    pub fn check_memory(&self, shard: Shard) -> Result<(), Error> {
        let too_large = self.jobs_of(shard).into_iter().filter(|job| job.peak_bytes > self.memory);
        for job in too_large.filter(|job| !matches!(self.stored(job), Lookup::Whole(_))) {
            let series = &self.series[job.series];
            let (data, learner) = (&self.data[series.data], &self.config.learners[series.learner]);
            if let Method::Probabilistic(options) | Method::Credal { options, .. } = &learner.method {
                options
                    .check_memory(
                        data.features(),
                        data.most_training_rows(),
                        data.labels().count(),
                        self.memory,
                    )
                    .map_err(|error| {
                        learner.place.error(format!("{} on {}: {error}", learner.name, data.name))
                    })?;
            }
        }
        Ok(())
    }

    pub(crate) fn jobs_of(&self, shard: Shard) -> Vec<&Job> {
        self.jobs.iter().enumerate().filter(|&(index, _)| shard.has(index)).map(|(_, job)| job).collect()
    }

    fn add_dataset(&mut self, at: usize, observer: Observer) -> Result<(), Error> {
        let (config, data) = (&self.config, &self.data[at]);
        let learners =
            config.learners.iter().enumerate().filter(|(_, learner)| learner.datasets.contains(&data.name));
        let mut scorings = Vec::new();
        if learners.clone().any(|(_, learner)| !matches!(learner.method, Method::Credal { .. })) {
            for loss in &config.losses {
                scorings.push(Scoring::new(config, loss, data, &mut self.warnings)?);
            }
        }
        self.scorings.push(scorings);

        for (learner, entry) in learners {
            let blame = |error| entry.place.error(format!("{} on {}: {error}", entry.name, data.name));
            let source = match &entry.method {
                Method::Images(options) => Images::check(options, data.images(), observer)
                    .map(|images| Source::Images(images.into())),
                Method::Ready { path, .. } if Publication::has(&self.out, path) => Err(Error::Argument(format!(
                    "{} is a result of this folder, which the run would replace; copy it elsewhere, or choose another --out",
                    path.display()
                ))),
                Method::Ready { path, .. } => {
                    ready::read(path, data, &mut self.warnings).map(|folds| Source::Ready(folds.into()))
                }
                _ => Ok(Source::Features),
            }
            .map_err(blame)?;
            for &noise in config.noise.iter().filter(|&&noise| entry.method.runs_under(noise)) {
                let first = self.jobs.len();
                let mut series =
                    Series { data: at, learner, noise, source: source.clone(), jobs: first..first };
                let jobs = self.jobs_for(&series);
                self.jobs.extend(jobs);
                series.jobs.end = self.jobs.len();
                self.series.push(series);
            }
        }
        Ok(())
    }

    /// The jobs of the series that is about to be added.
    fn jobs_for(&self, series: &Series) -> Vec<Job> {
        let (data, learner) = (&self.data[series.data], &self.config.learners[series.learner]);
        let (all_rows, labels) = (data.labels().rows(), data.labels().count());
        let rows = data.most_training_rows();
        let (members, peak_bytes, effort, method) = match (&learner.method, &series.source) {
            (Method::Images(options), Source::Images(images)) => (
                options.members(),
                1 << 30,
                3e6 * (rows * options.epochs()) as f64,
                images.determinants(options),
            ),
            (Method::Probabilistic(options) | Method::Credal { options, .. }, _) => {
                let peak_bytes = options.peak_bytes(data.features(), rows, labels);
                let effort = options.effort(rows, data.features().matrix().stored() / all_rows, labels);
                (1, peak_bytes, effort, json!(learner.method))
            }
            _ => return Vec::new(),
        };

        let mut jobs = Vec::new();
        for (position, fold) in data.folds.iter().enumerate() {
            let split = fold.checksum();
            for member in 0..members {
                let mut name = format!("{}, fold {}", self.series_name(series), fold.number);
                if data.repeats() > 1 {
                    name += &format!(" of repeat {}", fold.repeat);
                }
                if members > 1 {
                    name += &format!(", member {member}");
                }
                let key =
                    Key::of(&json!([data.checksum, method, split, self.config.seed, series.noise, member]));
                jobs.push(Job {
                    name,
                    key,
                    series: self.series.len(),
                    fold: position,
                    member,
                    peak_bytes,
                    effort,
                });
            }
        }
        jobs
    }

    pub(crate) fn series_name(&self, series: &Series) -> String {
        let name = format!("{}, {}", self.data[series.data].name, self.config.learners[series.learner].name);
        if series.noise == Noise::None { name } else { format!("{name}, {}", series.noise) }
    }
}
