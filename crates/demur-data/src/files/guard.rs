//! Keeps outputs from replacing inputs, and files that their owner has protected.

use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use same_file::Handle;

use crate::Error;

/// As many symbolic links in one path as Linux follows.
const MAX_LINKS: usize = 40;

/// Whether two paths name one file, which need not exist yet, through whatever links or spellings.
/// Streams, such as `-` and `/dev/null`, are no file.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let (Some(a), Some(b)) = (as_file(a), as_file(b)) else { return false };
    a == b || same_file::is_same_file(a, b).unwrap_or(false)
}

/// Refuses an output that would replace one of the inputs. The input `-` is the file that the shell made standard
/// input of, if any.
pub fn refuse_overwrite(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), Error> {
    for input in inputs {
        let input = input.as_ref();
        let is_replaced =
            if input == Path::new("-") { is_standard_input(output) } else { is_same_file(output, input) };
        if is_replaced {
            return Err(Error::ReplacesInput { path: output.to_owned() });
        }
    }
    Ok(())
}

fn is_standard_input(path: &Path) -> bool {
    let file = as_file(path).and_then(|path| Handle::from_path(path).ok());
    file.is_some() && file == Handle::stdin().ok()
}

/// Whether the path is `-`, a pipe or a device, which can be read or written only once.
pub fn is_stream(path: &Path) -> bool {
    path == "-" || is_device(path)
}

pub(super) fn is_device(path: &Path) -> bool {
    // These name an open stream, even where the shell has pointed it at a regular file.
    ["/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name))
        || fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// Where a regular file is or would be. Nothing else may be opened to compare it: a pipe would block.
fn as_file(path: &Path) -> Option<PathBuf> {
    let is_other = |path: &Path| fs::metadata(path).is_ok_and(|found| !found.is_file());
    if path == Path::new("-") || is_other(path) {
        return None;
    }
    resolve(path).ok().filter(|resolved| !is_other(resolved))
}

/// The place that writing to `path` would reach once its folders are made, without links, `.` or `..`.
///
/// `canonicalize` fails on `new/../data.csv` while `new` is missing, and on a link whose target is.
pub(crate) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MAX_LINKS {
        let (mut resolved, mut rest) = (PathBuf::new(), path.components());
        let link = loop {
            match rest.next() {
                None => return Ok(fs::canonicalize(&resolved).unwrap_or(resolved)),
                Some(Component::ParentDir) => drop(resolved.pop()),
                Some(part) => resolved.push(part),
            }
            if let Ok(link) = fs::read_link(&resolved) {
                break link;
            }
        };
        resolved.pop();
        path = resolved.join(link).join(rest.as_path());
    }
    Err(io::Error::other("its symbolic links go round in a circle"))
}

/// Fails if there is a file at `path` that may not be written. A rename asks only for the folder's permission.
pub(crate) fn refuse_read_only(path: &Path) -> io::Result<()> {
    let Some(metadata) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else { return Ok(()) };
    let opened = File::options().write(true).open(path);
    let is_denied = opened.is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied);
    // The superuser may open anything, and still means it when a file is marked read-only.
    if is_denied || metadata.permissions().readonly() {
        let reason = "it is read-only; make it writable, or write elsewhere";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, reason));
    }
    Ok(())
}
