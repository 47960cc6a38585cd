//! Keeping outputs off every file that was read, however it was named or found.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use demur_core::{Event, Observer};

/// Passes events on to another observer, and notes each file that is [read](Event::Read).
pub struct FilesRead<'a> {
    observer: &'a dyn Observer,
    files: Mutex<Vec<PathBuf>>,
}

impl<'a> FilesRead<'a> {
    /// Nothing has been read yet.
    pub fn new(observer: &'a dyn Observer) -> Self {
        Self { observer, files: Mutex::default() }
    }

    /// Refuses an output that would replace one of the files read so far.
    pub fn refuse_overwrite(&self, output: &Path) -> Result<(), demur_data::Error> {
        demur_data::files::refuse_overwrite(
            output,
            &*self.files.lock().unwrap_or_else(PoisonError::into_inner),
        )
    }
}

impl Observer for FilesRead<'_> {
    fn notify(&self, event: Event<'_>) {
        if let Event::Read { path } = event {
            self.files.lock().unwrap_or_else(PoisonError::into_inner).push(path.to_owned());
        }
        self.observer.notify(event);
    }

    fn is_cancelled(&self) -> bool {
        self.observer.is_cancelled()
    }
}
