//! The store: one sealed file for each finished job, named by a hash of all that determines its result.

use std::path::{Path, PathBuf};

use demur_data::files::Seal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Error;

/// Raise this whenever a learner's results change, so that no job from before is served again.
const RESULTS_VERSION: u32 = 1;
const SEAL: Seal = Seal { mark: *b"DEMURJOB", version: 1, kind: "job", workflow: "run" };

/// The name of a stored result.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Key(pub(crate) String);

impl Key {
    pub(crate) fn of(key_inputs: &serde_json::Value) -> Self {
        let mut hash = demur_data::files::sha256_hex(format!("{RESULTS_VERSION} {key_inputs}"));
        hash.truncate(32);
        Self(hash)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Store {
    folder: PathBuf,
}

impl Store {
    pub(crate) fn within(run: &Path) -> Self {
        Self { folder: run.join("store") }
    }

    fn path(&self, key: &Key) -> PathBuf {
        self.folder.join(format!("{}.job", key.0))
    }

    /// The error says which file is damaged, and how.
    pub(crate) fn get<T: DeserializeOwned>(&self, key: &Key) -> Result<Option<T>, String> {
        let path = self.path(key);
        match SEAL.read::<(Key, T)>(&path) {
            Ok((inner, value)) if inner == *key => Ok(Some(value)),
            Ok(_) => Err(format!("{} holds another job's result", path.display())),
            Err(demur_data::Error::Io { .. }) if !path.exists() => Ok(None),
            Err(error) => Err(error.to_string()),
        }
    }

    /// Finds a wrong or read-only folder before any training is spent on it.
    pub(crate) fn check_writable(&self) -> Result<(), Error> {
        std::fs::create_dir_all(&self.folder)
            .map_err(demur_data::Error::io("make the folder", &self.folder))?;
        Ok(demur_data::AtomicFile::create(self.folder.join("trial")).map(drop)?)
    }

    /// Two processes may put the same job at once: each renames a whole file into place.
    pub(crate) fn put(&self, key: &Key, value: &impl Serialize) -> Result<(), Error> {
        let bytes = SEAL.wrap(&(key, value))?;
        Ok(demur_data::write_atomic(self.path(key), bytes)?)
    }
}
