//! What the solvers tell the caller while they work.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use demur_core::{Cancelled, Observer};
use rayon::prelude::*;

pub(crate) struct Progress<'a> {
    observer: &'a dyn Observer,
    links: usize,
    /// Its lock is held while the observer is told, which thus sees rising shares.
    done: Mutex<usize>,
    unconverged: Mutex<BTreeSet<usize>>,
}

impl<'a> Progress<'a> {
    pub(crate) fn new(observer: &'a dyn Observer, links: usize) -> Self {
        Self { observer, links, done: Mutex::new(0), unconverged: Mutex::default() }
    }

    /// Records that one of a label's links is fitted.
    pub(crate) fn finish(&self, label: usize, converged: bool) -> Result<(), Cancelled> {
        if !converged {
            lock(&self.unconverged).insert(label);
        }
        let mut done = lock(&self.done);
        *done += 1;
        self.observer.step("training", *done as f64 / self.links as f64)
    }

    /// Solvers call this between their steps, since one link can take minutes.
    pub(crate) fn check_cancelled(&self) -> Result<(), Cancelled> {
        self.observer.check_cancelled()
    }

    /// The labels, rising, of which some link stopped short of its tolerance.
    pub(crate) fn unconverged(&self) -> Vec<usize> {
        lock(&self.unconverged).iter().copied().collect()
    }
}

/// Joins the results of long tasks, in their order.
pub(crate) fn concat<T: Send>(
    tasks: impl IndexedParallelIterator<Item = Result<Vec<T>, Cancelled>>,
) -> Result<Vec<T>, Cancelled> {
    Ok(tasks.with_max_len(1).collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
