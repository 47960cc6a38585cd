//! What every step of one workflow shares.

use std::borrow::Borrow;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use demur_core::{Cancelled, Event, Message, Observer, Warning, WarningKind};

use crate::Error;

/// The caller's observer, the warnings so far, and the files that were read.
///
/// It is an observer itself, so the warnings of the crates below reach the result too.
pub(crate) struct Context<'a> {
    observer: &'a dyn Observer,
    warnings: Mutex<Vec<Warning>>,
    inputs: Mutex<Vec<PathBuf>>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(observer: &'a dyn Observer) -> Self {
        Self { observer, warnings: Mutex::default(), inputs: Mutex::default() }
    }

    pub(crate) fn check_cancelled(&self) -> Result<(), Cancelled> {
        self.observer.check_cancelled()
    }

    pub(crate) fn step(&self, what: &str, share: f64) -> Result<(), Cancelled> {
        self.observer.step(what, share)
    }

    pub(crate) fn warn(&self, kind: WarningKind, message: impl Into<Message>) {
        self.notify(Event::Warning(&Warning::new(kind, message)));
    }

    pub(crate) fn warn_all(&self, warnings: impl IntoIterator<Item = impl Borrow<Warning>>) {
        for warning in warnings {
            self.notify(Event::Warning(warning.borrow()));
        }
    }

    /// The warnings so far, as plain text.
    pub(crate) fn warnings(&self) -> Vec<String> {
        lock(&self.warnings).iter().map(|warning| warning.message.plain()).collect()
    }

    pub(crate) fn into_warnings(self) -> Vec<Warning> {
        std::mem::take(&mut lock(&self.warnings))
    }

    /// Notes files that are read, whether they were named or found, as a data set's label file is.
    pub(crate) fn add_inputs(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        lock(&self.inputs).extend(paths.into_iter().map(|path| path.as_ref().to_owned()));
    }

    /// Refuses outputs that would replace one of the inputs so far.
    pub(crate) fn refuse_overwrite(
        &self,
        outputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<(), Error> {
        for output in outputs {
            demur_data::files::refuse_overwrite(output.as_ref(), &*lock(&self.inputs))?;
        }
        Ok(())
    }
}

impl Observer for Context<'_> {
    fn notify(&self, event: Event<'_>) {
        if let Event::Warning(warning) = event {
            lock(&self.warnings).push(warning.clone());
        }
        self.observer.notify(event);
    }

    fn is_cancelled(&self) -> bool {
        self.observer.is_cancelled()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
