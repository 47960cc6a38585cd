//! Hands out jobs in order, each once there is memory for it, and sums up their progress.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// What a job is expected to take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    pub(crate) peak_bytes: u64,
    /// In any unit; it only weighs the job in the share that is done.
    pub(crate) effort: f64,
}

/// Jobs are known by their positions.
pub(crate) struct Queue {
    jobs: Vec<Demand>,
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

impl Queue {
    pub(crate) fn new(jobs: Vec<Demand>, memory: u64) -> Self {
        let state = Mutex::new(State { shares: vec![0.0; jobs.len()], ..State::default() });
        let effort = jobs.iter().map(|job| job.effort.max(1.0)).sum();
        Self { jobs, memory, effort, state, freed: Condvar::new() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The next job, once it has room. One that exceeds the memory by itself runs alone.
    pub(crate) fn take(&self) -> Option<usize> {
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
    pub(crate) fn advance(&self, job: usize, share: f64) -> f64 {
        let mut state = self.state();
        let gain = (share - state.shares[job]).max(0.0);
        state.shares[job] += gain;
        state.effort_done += gain * self.jobs[job].effort.max(1.0);
        state.effort_done / self.effort
    }

    pub(crate) fn release(&self, job: usize) {
        self.state().bytes_in_use -= self.jobs[job].peak_bytes;
        self.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_limits_what_runs_at_once_and_never_stalls() {
        let sizes = [4, 4, 4, 12, 4, 4, 4, 4];
        let queue = Queue::new(sizes.map(|peak_bytes| Demand { peak_bytes, effort: 1.0 }).to_vec(), 10);
        let running = Mutex::new(Vec::new());
        let work = || {
            let mut done = 0;
            while let Some(job) = queue.take() {
                let mut together = running.lock().unwrap();
                together.push(job);
                let fits = together.len() == 1 || together.iter().map(|&job| sizes[job]).sum::<u64>() <= 10;
                drop(together);
                // Only makes a fault likelier to show; the test passes however threads are scheduled.
                std::thread::sleep(std::time::Duration::from_millis(5));
                running.lock().unwrap().retain(|&other| other != job);
                queue.release(job);
                done += usize::from(fits);
            }
            done
        };
        let done =
            std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(work)).map(|it| it.join().unwrap()));
        assert_eq!(done.iter().sum::<usize>(), sizes.len());
    }
}
