use std::sync::{Mutex, PoisonError};

use demur_core::{Event, Observer};

/// Passes events on to the caller's observer, and keeps the warnings for the result.
pub(crate) struct Recorder<'a> {
    observer: &'a dyn Observer,
    warnings: Mutex<Vec<String>>,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(observer: &'a dyn Observer) -> Self {
        Self { observer, warnings: Mutex::default() }
    }

    /// The warnings so far, as plain text.
    pub(crate) fn warnings(&self) -> Vec<String> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Observer for Recorder<'_> {
    fn notify(&self, event: Event<'_>) {
        if let Event::Warning(warning) = event {
            self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning.message.plain());
        }
        self.observer.notify(event);
    }

    fn is_cancelled(&self) -> bool {
        self.observer.is_cancelled()
    }
}
