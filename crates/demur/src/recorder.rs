use std::path::Path;
use std::sync::{Mutex, PoisonError};

use crate::review::FilesRead;
use demur_core::{Event, Observer};

use crate::Error;

/// Passes events on to the caller's observer, and keeps the warnings for the result and the files read for
/// the guard on outputs.
pub(crate) struct Recorder<'a> {
    observer: FilesRead<'a>,
    warnings: Mutex<Vec<String>>,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(observer: &'a dyn Observer) -> Self {
        Self { observer: FilesRead::new(observer), warnings: Mutex::default() }
    }

    /// Refuses an output that would replace one of the files read so far, however they were named or found.
    pub(crate) fn refuse_overwrite(&self, output: &Path) -> Result<(), Error> {
        Ok(self.observer.refuse_overwrite(output)?)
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
