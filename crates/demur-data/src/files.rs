//! Files that appear whole or not at all, and safe names for them.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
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
        Self::start(path).map_err(|error| Error::writing(path, error))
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
        self.file.write_all(bytes.as_ref()).map_err(|error| Error::writing(&self.path, error))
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
        finish().map_err(|error| Error::writing(&path, error))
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

/// Whether two paths name one file, which need not exist yet. Streams, such as `-` and `/dev/null`, are no file.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let resolved = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let is_stream =
        |path: &Path| path == Path::new("-") || fs::metadata(path).is_ok_and(|found| !found.is_file());
    !is_stream(a) && !is_stream(b) && resolved(a) == resolved(b)
}

/// Refuses an output that would replace one of the inputs.
pub fn refuse_overwrite(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Error> {
    if inputs.into_iter().any(|input| is_same_file(output, input.as_ref())) {
        return Err(Error::Invalid(format!(
            "writing to {} would replace an input; name another file",
            output.display()
        )));
    }
    Ok(())
}

/// The SHA-256 of `bytes`, as 64 lower-case hexadecimal digits.
pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// The SHA-256 of a file of any size, as [`sha256_hex`] writes it.
pub fn file_sha256(path: &Path) -> Result<String, Error> {
    let mut hash = Sha256::new();
    let copied = File::open(path).and_then(|mut file| io::copy(&mut file, &mut hash));
    copied.map(|_| format!("{:x}", hash.finalize())).map_err(|error| Error::reading(path, error))
}

/// A file name, without extension, that is safe on every system and in a shell, and is this name's alone.
///
/// A short name of lower-case letters, digits and `_+-.` stays as it is. Any other is simplified and gets a
/// piece of its hash, so that even names that differ only in case stay apart.
///
/// ```
/// assert_eq!(demur_data::safe_file_name("br+lr"), "br+lr");
/// assert!(demur_data::safe_file_name("../My Data").starts_with("my-data--"));
/// ```
pub fn safe_file_name(name: &str) -> String {
    const LONGEST: usize = 48;
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '_' | '+' | '-' | '.');
    let stem = name.split('.').next().unwrap_or_default();
    let windows_device = matches!(
        stem.trim_end_matches(|c: char| c.is_ascii_digit()),
        "con" | "prn" | "aux" | "nul" | "com" | "lpt"
    );
    if name.len() <= LONGEST
        && name.chars().all(plain)
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !(windows_device || name.ends_with('.') || name.contains("--"))
    {
        return name.to_owned();
    }
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let mut simple = if words.is_empty() { "name".into() } else { words.join("-").to_ascii_lowercase() };
    simple.truncate(LONGEST);
    format!("{simple}--{}", &sha256_hex(name)[..12])
}
