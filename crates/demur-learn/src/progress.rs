//! What the solvers tell the caller while they work, and the caller's wish to stop.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Error;

/// Is told how many links are done, of how many.
pub(crate) type Callback<'a> = &'a (dyn Fn(usize, usize) -> ControlFlow<()> + Sync);

/// The callback of a caller who does not watch.
pub(crate) const UNOBSERVED: Callback<'static> = &|_, _| ControlFlow::Continue(());

/// The callback has asked training to stop.
#[derive(Debug)]
pub(crate) struct Cancelled;

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Self::Cancelled
    }
}

pub(crate) struct Progress<'a> {
    callback: Callback<'a>,
    total: usize,
    /// Its lock is held through each call of the callback, which thus sees rising numbers.
    done: Mutex<usize>,
    cancelled: AtomicBool,
    unconverged: Mutex<BTreeSet<usize>>,
}

impl<'a> Progress<'a> {
    /// Tells the callback that none of `total` links is done.
    pub(crate) fn start(callback: Callback<'a>, total: usize) -> Result<Self, Cancelled> {
        let progress = Self {
            callback,
            total,
            done: Mutex::new(0),
            cancelled: AtomicBool::new(false),
            unconverged: Mutex::default(),
        };
        progress.poll()?;
        Ok(progress)
    }

    /// Records that one of a label's links is fitted.
    pub(crate) fn finish(&self, label: usize, converged: bool) -> Result<(), Cancelled> {
        if !converged {
            lock(&self.unconverged).insert(label);
        }
        let mut done = lock(&self.done);
        *done += 1;
        self.call(*done);
        self.outcome()
    }

    /// Asks whether to go on. Solvers call it between their steps, since one link can take minutes.
    pub(crate) fn poll(&self) -> Result<(), Cancelled> {
        // If another thread is asking just now, its answer will do.
        if let Ok(done) = self.done.try_lock() {
            self.call(*done);
        }
        self.outcome()
    }

    fn call(&self, done: usize) {
        if !self.cancelled.load(Relaxed) && (self.callback)(done, self.total).is_break() {
            self.cancelled.store(true, Relaxed);
        }
    }

    fn outcome(&self) -> Result<(), Cancelled> {
        if self.cancelled.load(Relaxed) { Err(Cancelled) } else { Ok(()) }
    }

    /// The labels, rising, of which some link stopped short of its tolerance.
    pub(crate) fn unconverged(&self) -> Vec<usize> {
        lock(&self.unconverged).iter().copied().collect()
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
