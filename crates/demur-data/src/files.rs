//! demur-files' atomic writes, with this crate's errors.

use std::io::{self, Write};
use std::path::Path;

use crate::Error;

/// A file that takes its place on [`commit`](Self::commit), and vanishes if it is dropped before. See
/// [`demur_files::AtomicFile`].
#[derive(Debug)]
pub struct AtomicFile(demur_files::AtomicFile);

impl AtomicFile {
    /// Starts a file that is to become `path`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self(demur_files::AtomicFile::create(path)?))
    }

    /// Adds bytes, with an error that names the file. [`Write`] is implemented too.
    pub fn append(&mut self, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
        Ok(self.0.append(bytes)?)
    }

    /// Puts the finished file in its place.
    pub fn commit(self) -> Result<(), Error> {
        Ok(self.0.commit()?)
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Writes a whole file through an [`AtomicFile`].
pub fn write_atomic(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    Ok(demur_files::write_atomic(path, bytes)?)
}
