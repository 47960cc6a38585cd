//! Runs the jobs that the store lacks, as many at once as threads and memory allow.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use demur_core::{Event, Message, Observer, Warning, WarningKind};
use demur_report::tables::FailureRecord as Failure;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Error;
use crate::experiment::job::Job;
use crate::experiment::queue::Queue;
use crate::experiment::store::Lookup;
use crate::experiment::{Experiment, Shard};

/// What a call of [`Experiment::train`] did.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Training {
    /// How many jobs it trained.
    pub trained: usize,
    /// How many it found in the store.
    pub reused: usize,
    /// The jobs that failed, by name.
    pub failures: Vec<Failure>,
    /// How long it took.
    pub seconds: f64,
}

impl Experiment {
    /// Trains the shard's jobs that the store lacks, on as many threads as the caller's rayon pool has.
    ///
    /// Each result is stored as soon as it is there, and a job that fails stops no other. It is an error, before any
    /// training, if a job cannot fit in memory or the store cannot be written.
    pub fn train(&self, shard: Shard, observer: &dyn Observer) -> Result<Training, Error> {
        let started = Instant::now();
        self.check_memory(shard)?;
        let all = self.jobs_of(shard);
        let jobs: Vec<&Job> = all.par_iter().copied().filter(|job| self.is_pending(job, observer)).collect();
        let reused = all.len() - jobs.len();
        if !jobs.is_empty() {
            self.store.check_writable()?;
        }
        observer.notify(Event::TrainingStarted { stored: reused, pending: jobs.len() });

        // The estimates are rough, and scoring needs room too.
        let queue = Queue::new(jobs.iter().map(|job| job.demand).collect(), self.memory / 4 * 3);
        let failures = Mutex::new(Vec::new());
        // The threads below are outside the caller's pool, and rayon's global one does not survive a fork.
        let threads = rayon::current_num_threads();
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        let pool =
            pool.map_err(|error| Error::invalid(format!("cannot start {threads} threads: {error}")))?;
        let work = || {
            while let Some(at) = queue.take() {
                let job = &jobs[at].name;
                // The job's share of its own training becomes a share of the run's.
                let job_observer = observer.with_notify(|event| match event {
                    Event::Step { what: what @ "training", share } => {
                        observer.notify(Event::Step { what, share: queue.advance(at, share) })
                    }
                    other => observer.notify(other),
                });
                let result = self.attempt(jobs[at], &pool, &job_observer);
                queue.release(at);
                if observer.is_cancelled() {
                    return;
                }
                job_observer.notify(Event::Step { what: "training", share: 1.0 });
                match result {
                    Ok(seconds) => observer.notify(Event::JobFinished { job, seconds }),
                    Err(error) => {
                        observer.notify(Event::JobFailed { job, error: &error });
                        let failure = Failure { job: job.clone(), error: error.plain() };
                        failures.lock().unwrap_or_else(PoisonError::into_inner).push(failure);
                    }
                }
            }
        };
        // Plain threads wait for memory, so that no thread of the pool ever blocks.
        std::thread::scope(|scope| {
            for _ in 0..threads.min(jobs.len()) {
                scope.spawn(work);
            }
        });
        observer.check_cancelled()?;

        let mut failures = failures.into_inner().unwrap_or_else(PoisonError::into_inner);
        failures.sort_by(|a, b| a.job.cmp(&b.job));
        let (trained, seconds) = (jobs.len() - failures.len(), started.elapsed().as_secs_f64());
        observer.notify(Event::TrainingFinished { trained, seconds });
        Ok(Training { trained, reused, failures, seconds })
    }

    fn is_pending(&self, job: &Job, observer: &dyn Observer) -> bool {
        match job.stored(&self.store) {
            Lookup::Found(_) => false,
            Lookup::Absent => true,
            Lookup::Damaged(fault) => {
                observer.warn([&Warning::new(
                    WarningKind::Files,
                    format!("{fault}; training {} again", job.name),
                )]);
                true
            }
        }
    }

    fn attempt(&self, job: &Job, pool: &ThreadPool, observer: &dyn Observer) -> Result<f64, Message> {
        // Another run on the same folder may have got there first.
        if let Lookup::Found(outcome) = job.stored(&self.store) {
            return Ok(outcome.seconds);
        }
        // linfa's solvers panic on some data, which must cost one job and not the run.
        match catch_unwind(AssertUnwindSafe(|| job.run(&self.store, pool, observer))) {
            Ok(result) => result.map_err(|error| error.message()),
            Err(panic) => {
                let formatted = panic.downcast_ref::<String>().map(String::as_str);
                let reason = formatted.or(panic.downcast_ref::<&str>().copied());
                Err(format!("the solver crashed: {}", reason.unwrap_or("no reason given")).into())
            }
        }
    }
}
