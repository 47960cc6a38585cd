//! Files that appear whole or not at all, alone or together.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::Error;
use crate::files::guard::{refuse_read_only, resolve};
use crate::files::unfinished::{Unfinished, uninterrupted};

/// A file that takes its place on [`commit`](Self::commit), and vanishes if it is dropped before.
///
/// Until then it has a name that starts with `.demur-tmp-`. Missing folders are made. A file that is replaced keeps
/// its permissions, and a symbolic link keeps pointing at it. A read-only file is refused. A target that is no regular
/// file, such as `/dev/null` or a pipe, is written directly.
#[derive(Debug)]
pub struct AtomicFile {
    file: BufWriter<File>,
    pending: Option<Pending>,
    path: PathBuf,
}

/// A rename that is still to be done.
#[derive(Debug)]
struct Pending {
    temporary: Unfinished,
    /// Where the file goes, with all links resolved.
    target: PathBuf,
    /// The same as the caller spelt it, for messages.
    path: PathBuf,
}

impl AtomicFile {
    /// Starts a file that is to become `path`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::start(path).map_err(Error::io("write", path))
    }

    fn start(path: &Path) -> io::Result<Self> {
        // These name an open stream, even where the shell has pointed it at a regular file.
        let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
        if is_stream || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            let file = BufWriter::new(File::options().append(true).open(path)?);
            return Ok(Self { file, pending: None, path: path.to_owned() });
        }
        let target = resolve(path)?;
        if target.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        refuse_read_only(&target)?;
        // Opening the file here gives it the usual permissions, where tempfile's own are private.
        let (file, temporary) = Unfinished::file_in(folder_of(&target), |path| File::create_new(path))?;
        if let Ok(existing) = fs::metadata(&target) {
            // Some file systems have no permissions to set.
            _ = file.set_permissions(existing.permissions());
        }
        let pending = Pending { temporary, target, path: path.to_owned() };
        Ok(Self { file: BufWriter::new(file), pending: Some(pending), path: path.to_owned() })
    }

    /// Adds bytes, with an error that names the file. [`Write`] is implemented too.
    pub fn append(&mut self, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
        self.file.write_all(bytes.as_ref()).map_err(|error| Error::io("write", &self.path)(error))
    }

    /// Gets all of the file onto the disk, and leaves only its rename to do.
    pub fn finish(mut self) -> Result<FinishedFile, Error> {
        self.file.flush().map_err(Error::io("write", &self.path))?;
        if self.pending.is_some() {
            // A network file system may report a full disk no sooner than this.
            self.file.get_ref().sync_data().map_err(Error::io("write", &self.path))?;
        }
        Ok(FinishedFile(self.pending))
    }

    /// Puts the finished file in its place.
    pub fn commit(self) -> Result<(), Error> {
        self.finish()?.commit()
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

/// A whole file under its temporary name, which vanishes if it is dropped.
///
/// The default stands for output that went straight to a stream, and has nothing to rename.
#[derive(Debug, Default)]
#[must_use = "the file vanishes unless it is committed"]
pub struct FinishedFile(Option<Pending>);

impl FinishedFile {
    /// A file of these bytes that is to become `path`.
    pub fn with(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<Self, Error> {
        let mut file = AtomicFile::create(path)?;
        file.append(bytes)?;
        file.finish()
    }

    /// Puts the file in its place.
    pub fn commit(self) -> Result<(), Error> {
        commit_together([self])
    }
}

/// Writes a whole file through an [`AtomicFile`].
pub fn write_atomic(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    FinishedFile::with(path, bytes)?.commit()
}

/// Puts all of these files in their places, or, on an error, leaves every place as it was.
///
/// Only `kill -9` or a power cut in the moment between two renames can part them.
///
/// ```
/// use demur_data::files::{FinishedFile, commit_together};
///
/// let folder = tempfile::tempdir()?;
/// let decisions = FinishedFile::with(folder.path().join("decisions.csv"), "sea\n?\n")?;
/// let queue = FinishedFile::with(folder.path().join("queue.csv"), "row,label\n0,sea\n")?;
/// commit_together([decisions, queue])?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn commit_together(files: impl IntoIterator<Item = FinishedFile>) -> Result<(), Error> {
    let files: Vec<Pending> = files.into_iter().filter_map(|file| file.0).collect();
    let Some((last, earlier)) = files.split_last() else { return Ok(()) };

    // Nothing can fail after the last rename, so the last file needs no way back.
    let mut backups = Vec::new();
    for (index, file) in earlier.iter().enumerate() {
        if let Some(twin) = files[index + 1..].iter().find(|later| later.target == file.target) {
            let reason = io::Error::other("another output goes to the same file; name two files");
            return Err(Error::io("write", &twin.path)(reason));
        }
        backups.push(back_up(&file.target).map_err(Error::io("replace", &file.path))?);
    }

    let _whole = uninterrupted().map_err(Error::io("write", &last.path))?;
    for (index, file) in files.iter().enumerate() {
        if let Err(error) = fs::rename(file.temporary.path(), &file.target) {
            for (done, backup) in files[..index].iter().zip(&backups) {
                // These folders have just taken a rename. The first error is the one to tell.
                _ = match backup {
                    Some(backup) => fs::rename(backup.path(), &done.target),
                    None => fs::remove_file(&done.target),
                };
            }
            return Err(Error::io("write", &file.path)(error));
        }
    }
    Ok(())
}

/// A second name for the file at `target`, if there is one, or a copy where the file system has no hard links.
fn back_up(target: &Path) -> io::Result<Option<Unfinished>> {
    if !target.is_file() {
        return Ok(None);
    }
    let folder = folder_of(target);
    if let Ok(((), link)) = Unfinished::file_in(folder, |name| fs::hard_link(target, name)) {
        return Ok(Some(link));
    }
    let (_, copy) = Unfinished::file_in(folder, |name| File::create_new(name))?;
    fs::copy(target, copy.path())?;
    Ok(Some(copy))
}

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}
