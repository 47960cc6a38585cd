//! Telling a file that is still as demur wrote it from one that may hold a person's work.
//!
//! Each output gets a stamp of its length and checksum, in an extended attribute, or in a hidden file beside it where
//! the file system has none. A file without a stamp that matches is not demur's, whatever it seems to hold.

use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

use demur_core::{Warning, WarningKind};

use crate::Error;

const ATTRIBUTE: &str = "user.demur";

/// The length and the checksum of the bytes that are written to it.
#[derive(Clone, Debug, Default)]
pub(super) struct Stamp {
    length: u64,
    checksum: crc32fast::Hasher,
}

impl Stamp {
    fn text(&self) -> String {
        format!("{} {:08x}", self.length, self.checksum.clone().finalize())
    }

    /// Stamps the file at `path`. If that fails, the file will only be kept more carefully than it needs.
    pub(super) fn put_on(&self, path: &Path) {
        if xattr::set(path, ATTRIBUTE, self.text().as_bytes()).is_err() {
            _ = fs::write(sidecar(path), self.text());
        }
    }

    /// Whether nothing is lost when the file with this stamp replaces what is at `path`.
    pub(super) fn may_replace(&self, path: &Path) -> bool {
        let mut found = Self::default();
        let read = File::open(path)
            .and_then(|file| io::copy(&mut BufReader::with_capacity(1 << 16, file), &mut found));
        if let Err(error) = read {
            return error.kind() == io::ErrorKind::NotFound;
        }
        let stored = xattr::get(path, ATTRIBUTE).ok().flatten().or_else(|| fs::read(sidecar(path)).ok());
        found.length == 0 || stored == Some(found.text().into_bytes()) || found.text() == self.text()
    }
}

impl Write for Stamp {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.length += bytes.len() as u64;
        self.checksum.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn sidecar(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}.demur", path.file_name().unwrap_or_default().display()))
}

/// Refuses to go on if there is a file at `path` that is not just as demur wrote it.
pub fn refuse_unless_own(path: &Path) -> Result<(), Error> {
    if !path.is_file()
        || Stamp::default().may_replace(&super::guard::resolve(path).map_err(Error::io("write", path))?)
    {
        return Ok(());
    }
    Err(refusal(path))
}

pub(super) fn refusal(path: &Path) -> Error {
    let reason = "it is not as demur wrote it, so it may hold a reviewer's answers; merge them and move the file \
                  away, or name another";
    Error::io("replace", path)(io::Error::other(reason))
}

/// Renames `summary.csv` to the first free one of `summary.changed-1.csv`, `summary.changed-2.csv` and so on.
pub(super) fn set_aside(path: &Path) -> io::Result<(PathBuf, Warning)> {
    let name = |number: u32| match path.extension() {
        Some(extension) => path.with_extension(format!("changed-{number}.{}", extension.display())),
        None => path.with_extension(format!("changed-{number}")),
    };
    let aside = (1..).map(name).find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
    fs::rename(path, &aside)?;
    let message =
        format!("{} may hold work that is not demur's, so it is kept as {}", path.display(), aside.display());
    Ok((aside, Warning::new(WarningKind::Files, message)))
}
