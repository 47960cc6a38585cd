//! Runs the jobs that the store lacks, as many at once as threads and memory allow.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use rayon::prelude::*;

use crate::job::Job;
use crate::store::Lookup;
use crate::{Error, Event, Experiment, Observer, Shard};

/// A job that gave no result.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// The job's name.
    pub job: String,
    /// What went wrong.
    pub error: String,
}

/// What a call of [`Experiment::train`] did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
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

/// Hands out jobs in order, each once there is memory for it.
struct Queue<'a> {
    jobs: Vec<&'a Job>,
    memory: u64,
    effort: f64,
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    next: usize,
    bytes_in_use: u64,
    shares: Vec<f64>,
    effort_done: f64,
}

impl Queue<'_> {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self) -> Option<usize> {
        let crowded = |state: &mut State| {
            let needed = self.jobs.get(state.next).map_or(0, |job| job.peak_bytes);
            state.bytes_in_use > 0 && state.bytes_in_use.saturating_add(needed) > self.memory
        };
        let mut state = self.freed.wait_while(self.state(), crowded).unwrap_or_else(PoisonError::into_inner);
        state.bytes_in_use += self.jobs.get(state.next)?.peak_bytes;
        state.next += 1;
        Some(state.next - 1)
    }

    /// Notes that a job has come this far, and gives the share of all the work that is done.
    fn advance(&self, at: usize, share: f64) -> f64 {
        let mut state = self.state();
        let gain = (share - state.shares[at]).max(0.0);
        state.shares[at] += gain;
        state.effort_done += gain * self.jobs[at].effort.max(1.0);
        state.effort_done / self.effort
    }

    fn release(&self, at: usize) {
        self.state().bytes_in_use -= self.jobs[at].peak_bytes;
        self.freed.notify_all();
    }
}

impl Experiment {
    /// Trains the shard's jobs that the store lacks, on rayon's global pool. Each result is stored as soon as it
    /// is there, and a job that fails stops no other. It is an error, before any training, if a job cannot fit in
    /// memory or the store cannot be written.
    pub fn train(&self, shard: Shard, observer: Observer) -> Result<Training, Error> {
        let started = Instant::now();
        self.check_memory(shard)?;
        let all = self.jobs_of(shard);
        let jobs: Vec<&Job> = all.par_iter().copied().filter(|job| self.is_pending(job, observer)).collect();
        let mut training = Training { reused: all.len() - jobs.len(), ..Training::default() };
        if !jobs.is_empty() {
            self.store.check_writable()?;
        }
        observer(Event::Training { stored: training.reused, pending: jobs.len() });

        let queue = Queue {
            // The estimates are rough, and scoring needs room too.
            memory: self.memory / 4 * 3,
            effort: jobs.iter().map(|job| job.effort.max(1.0)).sum(),
            state: Mutex::new(State { shares: vec![0.0; jobs.len()], ..State::default() }),
            freed: Condvar::new(),
            jobs,
        };
        let failures = Mutex::new(Vec::new());
        // Plain threads wait for memory, so that no thread of the pool ever blocks.
        std::thread::scope(|scope| {
            for _ in 0..rayon::current_num_threads().min(queue.jobs.len()) {
                scope.spawn(|| {
                    while let Some(at) = queue.take() {
                        let progress = |share| observer(Event::Progress(queue.advance(at, share)));
                        let result = self.attempt(queue.jobs[at], &progress, observer);
                        queue.release(at);
                        progress(1.0);
                        match result {
                            Ok(seconds) => observer(Event::Finished { job: &queue.jobs[at].name, seconds }),
                            Err(failure) => {
                                observer(Event::Failed(&failure));
                                failures.lock().unwrap_or_else(PoisonError::into_inner).push(failure);
                            }
                        }
                    }
                });
            }
        });
        training.failures = failures.into_inner().unwrap_or_else(PoisonError::into_inner);
        training.failures.sort_by(|a, b| a.job.cmp(&b.job));
        training.trained = queue.jobs.len() - training.failures.len();
        training.seconds = started.elapsed().as_secs_f64();
        Ok(training)
    }

    fn is_pending(&self, job: &Job, observer: Observer) -> bool {
        match self.stored(job) {
            Lookup::Whole(_) => return false,
            Lookup::Absent => {}
            Lookup::Damaged(fault) => {
                observer(Event::Warning(&format!("{fault}; training {} again", job.name)))
            }
        }
        true
    }

    fn attempt(
        &self,
        job: &Job,
        progress: &(dyn Fn(f64) + Sync),
        observer: Observer,
    ) -> Result<f64, Failure> {
        // Another run on the same folder may have got there first.
        if let Lookup::Whole(outcome) = self.stored(job) {
            return Ok(outcome.seconds);
        }
        let error = match catch_unwind(AssertUnwindSafe(|| self.run(job, progress, observer))) {
            Ok(Ok(seconds)) => return Ok(seconds),
            Ok(Err(error)) => error.to_string(),
            Err(panic) => {
                let text = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref::<&str>().copied());
                format!("the solver crashed: {}", text.unwrap_or("no reason given"))
            }
        };
        Err(Failure { job: job.name.clone(), error })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering};

    use super::*;
    use crate::store::Key;

    #[test]
    fn memory_limits_what_runs_at_once_and_never_stalls() {
        let job = |peak_bytes| Job {
            name: String::new(),
            key: Key::of(&0.into()),
            series: 0,
            fold: 0,
            member: 0,
            peak_bytes,
            effort: 1.0,
        };
        let jobs = [4, 4, 4, 12, 4, 4, 4, 4].map(job);
        let queue = Queue {
            jobs: jobs.iter().collect(),
            memory: 10,
            effort: 8.0,
            state: Mutex::default(),
            freed: Condvar::new(),
        };
        let (in_use, done) = (AtomicU64::new(0), AtomicU64::new(0));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    while let Some(at) = queue.take() {
                        let others = in_use.fetch_add(jobs[at].peak_bytes, Ordering::SeqCst);
                        std::thread::sleep(std::time::Duration::from_millis(5));
                        in_use.fetch_sub(jobs[at].peak_bytes, Ordering::SeqCst);
                        queue.release(at);
                        assert!(others == 0 || others + jobs[at].peak_bytes <= 10);
                        done.fetch_add(1, Ordering::SeqCst);
                    }
                });
            }
        });
        assert_eq!(done.into_inner(), 8);
    }
}
