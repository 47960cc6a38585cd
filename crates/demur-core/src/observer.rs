//! How long work reports to its caller, and how the caller stops it.

use crate::{Message, Warning};

/// Something that a person may want to see while work goes on.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A step, such as training or scoring, has come this far.
    Step {
        /// What is being done.
        what: &'a str,
        /// The share that is done, from 0 to 1.
        share: f64,
    },
    /// Something is worth knowing, and stops nothing.
    Warning(&'a Warning),
    /// The download of a file starts.
    Download {
        /// The file's name.
        file: &'a str,
        /// Where it comes from.
        address: &'a str,
        /// Its size.
        bytes: u64,
    },
    /// A run starts to train its jobs.
    TrainingStarted {
        /// The jobs that the store already has.
        stored: usize,
        /// The jobs to train now.
        pending: usize,
    },
    /// A job's result is in the store.
    JobFinished {
        /// The job's name.
        job: &'a str,
        /// How long it took.
        seconds: f64,
    },
    /// A job failed. The others go on.
    JobFailed {
        /// The job's name.
        job: &'a str,
        /// What went wrong.
        error: &'a Message,
    },
    /// A run has no more jobs to train.
    TrainingFinished {
        /// The jobs that it trained.
        trained: usize,
        /// How long that took.
        seconds: f64,
    },
}

/// Is told of each [`Event`], from any thread, and can cancel the work.
///
/// A closure over events is an observer that never cancels, and [`Silent`] is one that does nothing.
pub trait Observer: Sync {
    /// Called with each event.
    fn notify(&self, event: Event<'_>);

    /// Asked often. Once it is true, the work soon ends in an error, and leaves no partial file.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl dyn Observer + '_ {
    /// Tells of a step's progress, and fails if the work is to stop.
    pub fn step(&self, what: &str, share: f64) -> Result<(), Cancelled> {
        self.notify(Event::Step { what, share });
        self.check_cancelled()
    }

    /// Fails if the work is to stop.
    pub fn check_cancelled(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    /// Tells of each of these warnings.
    pub fn warn<'a>(&self, warnings: impl IntoIterator<Item = &'a Warning>) {
        for warning in warnings {
            self.notify(Event::Warning(warning));
        }
    }

    /// An observer that cancels when this one does, and gives its events to `notify` instead.
    pub fn with_notify(&self, notify: impl Fn(Event<'_>) + Sync) -> impl Observer {
        WithNotify { inner: self, notify }
    }
}

struct WithNotify<'a, F> {
    inner: &'a dyn Observer,
    notify: F,
}

impl<F: Fn(Event<'_>) + Sync> Observer for WithNotify<'_, F> {
    fn notify(&self, event: Event<'_>) {
        (self.notify)(event);
    }

    fn is_cancelled(&self) -> bool {
        self.inner.is_cancelled()
    }
}

impl<F: Fn(Event<'_>) + Sync> Observer for F {
    fn notify(&self, event: Event<'_>) {
        self(event);
    }
}

/// The observer that hears nothing and never cancels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Observer for Silent {
    fn notify(&self, _event: Event<'_>) {}
}

/// The [`Observer`] stopped the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the work was cancelled")]
pub struct Cancelled;
