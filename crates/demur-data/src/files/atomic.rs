//! Files that appear whole or not at all, alone or together.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use demur_core::Warning;

use crate::Error;
use crate::files::guard::{is_device, refuse_read_only, resolve};
use crate::files::own::{Stamp, refusal, set_aside};
use crate::files::unfinished::{Unfinished, uninterrupted};

/// A file that takes its place once it is [finished](Self::finish) and committed, and vanishes if it is dropped before.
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
    stamp: Stamp,
    gets_stamp: bool,
    others: Others,
}

/// What becomes of a file in the way that is not as demur wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Others {
    KeptAside,
    Refused,
    Replaced,
}

impl AtomicFile {
    /// Starts a file that is to become `path`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::start(path).map_err(Error::io("write", path))
    }

    fn start(path: &Path) -> io::Result<Self> {
        if is_device(path) {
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
        let pending = Pending {
            temporary,
            target,
            path: path.to_owned(),
            stamp: Stamp::default(),
            gets_stamp: true,
            others: Others::KeptAside,
        };
        Ok(Self { file: BufWriter::new(file), pending: Some(pending), path: path.to_owned() })
    }

    /// Adds bytes, with an error that names the file. [`Write`] is implemented too.
    pub fn append(&mut self, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
        self.write_all(bytes.as_ref()).map_err(|error| Error::io("write", &self.path)(error))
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

    /// Puts the file in its place, whatever is there. It is for folders that only demur writes to.
    pub(crate) fn replace(self) -> Result<(), Error> {
        self.finish()?.changed(|file| file.others = Others::Replaced).commit().map(drop)
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.write(bytes)?;
        if let Some(pending) = &mut self.pending {
            pending.stamp.write_all(&bytes[..count])?;
        }
        Ok(count)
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

    /// Makes it an error, not a warning, if the file in the way is not as demur wrote it.
    pub fn replacing_only_own(self) -> Self {
        self.changed(|file| file.others = Others::Refused)
    }

    /// Marks it as holding people's answers, so that it gets no stamp and is never replaced.
    pub fn holding_answers(self) -> Self {
        self.changed(|file| file.gets_stamp = false)
    }

    fn changed(mut self, change: impl Fn(&mut Pending)) -> Self {
        self.0.iter_mut().for_each(change);
        self
    }

    /// Puts the file in its place, as [`commit_together`] does.
    pub fn commit(self) -> Result<Vec<Warning>, Error> {
        commit_together([self])
    }
}

/// Writes a whole file atomically, whatever it replaces. It is for folders that only demur writes to.
pub fn write_atomic(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    let mut file = AtomicFile::create(path)?;
    file.append(bytes)?;
    file.replace()
}

/// Puts all of these files in their places, or, on an error, leaves every place as it was.
///
/// A file in the way that is not provably as demur wrote it is kept under another name, which a warning gives.
/// Only `kill -9` or a power cut in the moment between two renames can part them.
pub fn commit_together(files: impl IntoIterator<Item = FinishedFile>) -> Result<Vec<Warning>, Error> {
    let files: Vec<Pending> = files.into_iter().filter_map(|file| file.0).collect();
    let Some((last, earlier)) = files.split_last() else { return Ok(Vec::new()) };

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
    let mut kept = Vec::new();
    for (index, file) in files.iter().enumerate() {
        if let Err(error) = file.take_place(&mut kept) {
            // These folders have just taken a rename. The first error is the one to tell.
            for (done, backup) in files[..index].iter().zip(&backups) {
                _ = match backup {
                    Some(backup) => fs::rename(backup.path(), &done.target),
                    None => fs::remove_file(&done.target),
                };
            }
            for (target, aside, _) in kept {
                _ = fs::remove_file(&target);
                _ = fs::rename(aside, target);
            }
            return Err(error);
        }
    }
    for file in files.iter().filter(|file| file.gets_stamp && file.others != Others::Replaced) {
        file.stamp.put_on(&file.target);
    }
    Ok(kept.into_iter().map(|(_, _, warning)| warning).collect())
}

impl Pending {
    /// Looks at the file in the way only now, since a person may have saved it while this one was written.
    fn take_place(&self, kept: &mut Vec<(PathBuf, PathBuf, Warning)>) -> Result<(), Error> {
        if self.others != Others::Replaced && !self.target.is_dir() && !self.stamp.may_replace(&self.target) {
            if self.others == Others::Refused {
                return Err(refusal(&self.path));
            }
            let (aside, warning) = set_aside(&self.target).map_err(Error::io("rename", &self.path))?;
            kept.push((self.target.clone(), aside, warning));
        }
        fs::rename(self.temporary.path(), &self.target).map_err(Error::io("write", &self.path))
    }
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
