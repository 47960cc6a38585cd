//! Keeps outputs from replacing inputs.

use std::fs;
use std::path::Path;

use crate::Error;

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
        return Err(Error::ReplacesInput { path: output.to_owned() });
    }
    Ok(())
}
