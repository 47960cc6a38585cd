//! What the fuzz targets share. Whatever the input, demur must give a result or an error, and never panic.

pub mod decisions;
pub mod tables;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use sha2::{Digest, Sha256};

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = std::env::temp_dir().join(format!("demur-fuzz-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    folder
});

/// Each target calls this once.
pub fn start() {
    // On one thread an input always takes the same path.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    // libFuzzer's hook would abort on those panics of other crates' decoders that demur turns into errors.
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| {
        if !demur_data::is_catching_panics() {
            abort(info);
        }
    }));
}

/// Writes a scratch file, and gives its path.
pub fn file(name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = FOLDER.join(name);
    std::fs::write(&path, bytes).unwrap();
    path
}

/// A file of the tests' stored review loop.
pub fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/demur/tests/commands-format-3/given").join(name)
}

/// A model's, a calibration's or a history's file with its length and checksum made right, so that its payload is read.
pub fn sealed_again(file: &[u8]) -> Vec<u8> {
    const HEAD: usize = 20;
    const CHECKSUM: usize = 32;
    let Some(length) = file.len().checked_sub(HEAD + CHECKSUM) else { return file.to_vec() };
    let mut bytes = file[..HEAD + length].to_vec();
    bytes[HEAD - 8..HEAD].copy_from_slice(&(length as u64).to_le_bytes());
    bytes.extend(Sha256::digest(&bytes));
    bytes
}
