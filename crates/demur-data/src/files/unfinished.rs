//! The process's unfinished files, listed so that a program that is told to end can remove them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::{fs, io};

/// How the name of every unfinished file starts. Only a killed process leaves one behind.
const PREFIX: &str = ".demur-tmp-";

static PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
static ENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// A flag for a signal handler to set. From then on no file is started or put in its place.
///
/// Ctrl-C also ends the program that feeds this one. Without the flag, the input that it cut short could be taken
/// for the whole, and its results committed, before [`discard_unfinished`] is called.
pub fn ending_flag() -> Arc<AtomicBool> {
    Arc::clone(&ENDING)
}

/// Removes every temporary file and stage folder of this process, which is about to end and can write no more.
///
/// Files that are being moved into place together get there first. Call it from a thread, not from a signal handler.
pub fn discard_unfinished() {
    ENDING.store(true, Ordering::SeqCst);
    for path in lock().iter() {
        remove(path);
    }
}

/// While this is held, [`discard_unfinished`] waits. No [`Unfinished`] may be made or dropped meanwhile.
pub(crate) fn uninterrupted() -> io::Result<MutexGuard<'static, BTreeSet<PathBuf>>> {
    let paths = lock();
    if ENDING.load(Ordering::SeqCst) {
        return Err(io::Error::other("the program was told to end"));
    }
    Ok(paths)
}

fn lock() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove(path: &Path) {
    // A file that has taken its place is gone already, and nothing more can be done about any other failure.
    _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
}

/// A file or folder that is removed when this is dropped, or when the program is told to end.
#[derive(Debug)]
pub(crate) struct Unfinished(PathBuf);

impl Unfinished {
    /// Has `make` put a file at a fresh name in `folder`, which is made if it is missing.
    pub(crate) fn file_in<T>(
        folder: &Path,
        make: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<(T, Self)> {
        let mut paths = uninterrupted()?;
        fs::create_dir_all(folder)?;
        let (made, path) = tempfile::Builder::new().prefix(PREFIX).make_in(folder, make)?.into_parts();
        let path = path.keep()?;
        paths.insert(path.clone());
        Ok((made, Self(path)))
    }

    /// Takes charge of a folder, and clears what a killed process left there.
    pub(crate) fn folder(path: PathBuf) -> Self {
        remove(&path);
        lock().insert(path.clone());
        Self(path)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        let mut paths = lock();
        remove(&self.0);
        paths.remove(&self.0);
    }
}
