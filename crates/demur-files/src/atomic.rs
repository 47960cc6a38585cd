//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::Error;

/// How the name of every unfinished file starts. Only a killed process leaves one behind.
const TEMPORARY_PREFIX: &str = ".demur-tmp-";

/// A file that takes its place on [`commit`](Self::commit), and vanishes if it is dropped before.
///
/// Until then it has a name that starts with `.demur-tmp-`. Missing folders are made.
/// A file that is replaced keeps its permissions, and a symbolic link keeps
/// pointing at it. A target that is no regular file, such as `/dev/null` or a pipe, is written directly.
#[derive(Debug)]
pub struct AtomicFile {
    file: BufWriter<File>,
    /// The temporary file, and the path that it will get.
    pending: Option<(TempPath, PathBuf)>,
    path: PathBuf,
}

impl AtomicFile {
    /// Starts a file that is to become `path`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::start(path).map_err(Error::io("write", path))
    }

    fn start(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        // These name an open stream, even where the shell has pointed it at a regular file.
        let stream = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
        if stream || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            let file = BufWriter::new(File::options().append(true).open(path)?);
            return Ok(Self { file, pending: None, path: path.to_owned() });
        }
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        // Opening the file here gives it the usual permissions, where tempfile's own are private.
        let (file, temporary) = tempfile::Builder::new()
            .prefix(TEMPORARY_PREFIX)
            .make_in(folder, |path| File::create_new(path))?
            .into_parts();
        if let Some(metadata) = existing {
            // Some file systems have no permissions to set.
            _ = file.set_permissions(metadata.permissions());
        }
        Ok(Self { file: BufWriter::new(file), pending: Some((temporary, target)), path: path.to_owned() })
    }

    /// Adds bytes, with an error that names the file. [`Write`] is implemented too.
    pub fn append(&mut self, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
        self.file.write_all(bytes.as_ref()).map_err(|error| Error::io("write", &self.path)(error))
    }

    /// Puts the finished file in its place.
    pub fn commit(self) -> Result<(), Error> {
        let Self { file, pending, path } = self;
        let finish = || {
            let file = file.into_inner().map_err(io::IntoInnerError::into_error)?;
            let Some((temporary, target)) = pending else { return Ok(()) };
            // A network file system may report a full disk no sooner than this.
            file.sync_data()?;
            drop(file);
            temporary.persist(target).map_err(|e| e.error)
        };
        finish().map_err(Error::io("write", &path))
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Writes a whole file through an [`AtomicFile`].
pub fn write_atomic(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut file = AtomicFile::create(path)?;
    file.append(bytes)?;
    file.commit()
}
