//! Runs the jobs that the store lacks, as many at once as threads and memory allow.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use demur_core::{Event, Message, Observer};
use demur_data::Dataset;
use demur_report::tables::FailureRecord as Failure;
use rayon::ThreadPoolBuilder;

use crate::Error;
use crate::experiment::config::{DatasetEntry, Location, Method};
use crate::experiment::fit::Fit;
use crate::experiment::plan::Experiment;
use crate::experiment::queue::{Demand, Queue};
use crate::experiment::series::Series;
use crate::model::Layout;

/// What a run trained.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Training {
    /// How many jobs it trained.
    pub trained: usize,
    /// How many it found in the store.
    pub reused: usize,
    /// The jobs that failed, in the order of the plan.
    pub failures: Vec<Failure>,
    /// How long it took.
    pub seconds: f64,
}

impl Experiment {
    /// What each pending job is expected to take, and the free memory. Fails if one cannot fit in that alone.
    pub(crate) fn check_memory(&self) -> Result<(Vec<Demand>, u64), Error> {
        let (memory, mut demands) = (demur_data::available_memory()?, Vec::new());
        let series = |(at, _): &(usize, _)| &self.jobs[*at].series;
        for jobs in self.pending.chunk_by(|a, b| Arc::ptr_eq(series(a), series(b))) {
            let (series, dataset) = (series(&jobs[0]), &jobs[0].1);
            let demand = demand(series, dataset, memory);
            let demand = demand.map_err(|error| {
                series.learner.place.blame(&series.learner.name, &series.data.name, error)
            })?;
            demands.extend(jobs.iter().map(|_| demand));
        }
        Ok((demands, memory))
    }

    /// Trains the pending jobs on as many threads as the caller's rayon pool has, and frees their features.
    ///
    /// Each result is stored as soon as it is there, and a job that fails stops no other. It is an error, before any
    /// training, if a job cannot fit in memory or the store cannot be written.
    pub(crate) fn train(&mut self, observer: &dyn Observer) -> Result<Training, Error> {
        let started = Instant::now();
        let (demands, memory) = self.check_memory()?;
        let pending = std::mem::take(&mut self.pending);
        let reused = self.jobs.len() - pending.len();
        if !pending.is_empty() {
            self.store.check_writable()?;
        }
        observer.notify(Event::TrainingStarted { stored: reused, pending: pending.len() });

        // The estimates are rough, and the data sets need room too.
        let queue = Queue::new(demands, memory / 4 * 3);
        // The threads below are outside the caller's pool, and rayon's global one does not survive a fork.
        let threads = rayon::current_num_threads();
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        let pool =
            &pool.map_err(|error| Error::invalid(format!("cannot start {threads} threads: {error}")))?;
        let estimator_lock = &Mutex::new(());
        let work = || {
            let mut failures = Vec::new();
            while let Some(at) = queue.take() {
                let (job, dataset) = (&self.jobs[pending[at].0], &*pending[at].1);
                // The job's share of its own training becomes a share of the run's.
                let observer: &dyn Observer = &observer.with_notify(|event| match event {
                    Event::Step { what: what @ "training", share } => {
                        observer.notify(Event::Step { what, share: queue.advance(at, share) })
                    }
                    other => observer.notify(other),
                });
                let fold = job.series.fold(job.fold);
                let result = attempt(&Fit { job, fold, dataset, pool, estimator_lock, observer });
                queue.release(at);
                if observer.step("training", 1.0).is_err() {
                    break;
                }
                match result {
                    Ok(seconds) => observer.notify(Event::JobFinished { job: &job.name, seconds }),
                    Err(error) => {
                        observer.notify(Event::JobFailed { job: &job.name, error: &error });
                        failures.push((at, Failure { job: job.name.clone(), error: error.plain() }));
                    }
                }
            }
            failures
        };
        // Plain threads wait for memory, so that no thread of the pool ever blocks.
        let mut failures: Vec<_> = std::thread::scope(|scope| {
            let workers: Vec<_> = (0..threads.min(pending.len())).map(|_| scope.spawn(work)).collect();
            workers.into_iter().flat_map(|worker| worker.join().expect("a job's panic is caught")).collect()
        });
        observer.check_cancelled()?;

        failures.sort_by_key(|(at, _)| *at);
        let (trained, seconds) = (pending.len() - failures.len(), started.elapsed().as_secs_f64());
        observer.notify(Event::TrainingFinished { trained, seconds });
        Ok(Training { trained, reused, failures: failures.into_iter().map(|(_, it)| it).collect(), seconds })
    }

    /// Plans and trains one data set at a time, and loads none of which the config shows that the shard has no job.
    /// So a fault in a data set is met when its turn comes, or never.
    pub(crate) fn train_by_dataset(mut self, observer: &dyn Observer) -> Result<Training, Error> {
        let mut total = None;
        for entry in &Arc::clone(&self.config).datasets {
            let end = self.job_count(entry).map(|count| self.dealt.saturating_add(count));
            if let Some(end) = end.filter(|&end| !(self.dealt..end).any(|at| self.shard.has(at))) {
                self.dealt = end;
                continue;
            }
            self.add_dataset(entry, observer)?;
            debug_assert!(end.is_none_or(|end| end == self.dealt), "job_count is out of step");
            if !self.jobs.is_empty() {
                let (total, part): (&mut Training, _) =
                    (total.get_or_insert_default(), self.train(observer)?);
                total.trained += part.trained;
                total.reused += part.reused;
                total.seconds += part.seconds;
                total.failures.extend(part.failures);
            }
            (self.jobs, self.planned) = Default::default();
        }
        // A shard without jobs says so.
        total.map_or_else(|| self.train(observer), Ok)
    }

    /// How many jobs a data set has, unless it has its own folds, or only an attempt can tell whether and how it is to
    /// be had.
    fn job_count(&self, entry: &DatasetEntry) -> Option<usize> {
        let config = &self.config;
        // A name may also stand for a training and a test file.
        let is_one_file = || match self.loader.file(entry) {
            Some(file) => file.exists(),
            None => self.loader.folder.has_in_one_file(&entry.name),
        };
        let folds = match entry.location {
            Location::Named { test: true } | Location::Path { test: Some(_), .. } if !entry.optional => 1,
            _ if !entry.has_own_split() && is_one_file() => {
                config.validation.folds * config.validation.repeats
            }
            _ => return None,
        };
        let learners = config.learners.iter().filter(|learner| learner.datasets.contains(&entry.name));
        let per_fold = learners.map(|learner| {
            let noises = config.noise.iter().filter(|&&noise| learner.method.runs_under(noise)).count();
            learner.method.jobs_per_fold() * noises * config.train_shares(learner).len()
        });
        Some(folds.saturating_mul(per_fold.sum()))
    }
}

fn demand(series: &Series, dataset: &Dataset, memory: u64) -> Result<Demand, Error> {
    let (features, labels) = (&dataset.features, dataset.labels.count());
    let rows = series.folds().map(|fold| fold.training_count(dataset.rows())).max().unwrap_or(0);
    Ok(match &series.learner.method {
        Method::Probabilistic(options) | Method::Credal { options, .. } => {
            options.check_memory(features, rows, labels, memory)?;
            let effort = options.effort(rows, Layout::of(features).stored / dataset.rows(), labels);
            Demand { peak_bytes: options.peak_bytes(features, rows, labels), effort }
        }
        Method::Images(options) => {
            Demand { peak_bytes: 1 << 30, effort: 3e6 * (rows * options.epochs) as f64 }
        }
        // An estimator's needs are unknown. A copy of the features is the least, and a chain's work a guess.
        Method::Estimator(_) | Method::Ready { .. } => {
            let stored = features.matrix().stored();
            Demand { peak_bytes: 16 * stored as u64, effort: 100.0 * (stored * labels) as f64 }
        }
    })
}

/// linfa's solvers panic on some data, which must cost one job and not the run.
fn attempt(fit: &Fit<'_>) -> Result<f64, Message> {
    match catch_unwind(AssertUnwindSafe(|| fit.run())) {
        Ok(result) => result.map_err(|error| error.message()),
        Err(panic) => {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let reason = formatted.or(panic.downcast_ref::<&str>().copied());
            Err(format!("the solver crashed: {}", reason.unwrap_or("no reason given")).into())
        }
    }
}
