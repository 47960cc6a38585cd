//! Puts files into a run's folder without touching anything that demur did not write.
//!
//! A manifest in `.demur/` lists demur's own files with their checksums. New files are staged there too, and are
//! renamed into place once all of them are whole. The manifest names a file before it appears, so no crash can
//! leave one of demur's files looking like someone else's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use demur_core::{Argument, Warning, message};
use serde::{Deserialize, Serialize};

use crate::files::guard::refuse_read_only;
use crate::files::own::set_aside;
use crate::files::unfinished::{Unfinished, uninterrupted};
use crate::files::{file_sha256, is_same_file, write_atomic};
use crate::{Error, Place};

/// For each part, each file's possible checksums: two of them while it is being replaced.
#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    parts: BTreeMap<String, BTreeMap<String, BTreeSet<String>>>,
}

impl Manifest {
    /// Without a readable manifest nothing counts as demur's own, which is the safe mistake.
    fn read(folder: &Path) -> Self {
        let bytes = fs::read(folder.join(".demur/manifest.json")).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    fn write(&self, folder: &Path) -> Result<(), Error> {
        let bytes = serde_json::to_vec_pretty(self).unwrap_or_default();
        write_atomic(folder.join(".demur/manifest.json"), bytes)
    }
}

/// One part of a run's folder, such as its tables or its report, being replaced as a whole.
///
/// While it lives, other demur processes wait to publish to the same folder.
#[derive(Debug)]
pub struct Publication {
    folder: PathBuf,
    part: String,
    names: BTreeSet<String>,
    /// Declared before the lock, so that it is cleared while that is still held.
    stage: Unfinished,
    _lock: File,
}

impl Publication {
    /// Starts a new version of the named part, and makes the folder if there is none.
    pub fn begin(folder: &Path, part: &str) -> Result<Self, Error> {
        let own = folder.join(".demur");
        fs::create_dir_all(&own).map_err(Error::io("make the folder", folder))?;
        let lock = File::create(own.join("lock")).map_err(Error::io("write to", &own))?;
        // Some cluster file systems have no locks. Renames keep each file whole there all the same.
        let _ = lock.lock();
        let stage = Unfinished::folder(own.join("stage"));
        Ok(Self { folder: folder.into(), part: part.into(), names: BTreeSet::new(), stage, _lock: lock })
    }

    /// Fails if one of these files is read-only or not demur's, so that a run can stop before it trains.
    pub fn check(folder: &Path, names: &[&str]) -> Result<(), Error> {
        // Another run lists a file before it adds it and after it removes it, so look both before and after.
        let is_present = |name: &&&str| folder.join(name).symlink_metadata().is_ok();
        let present: Vec<_> = names.iter().filter(is_present).collect();
        let manifest = Manifest::read(folder);
        let is_listed = |name: &str| manifest.parts.values().any(|files| files.contains_key(name));
        for name in present.into_iter().filter(is_present) {
            let path = folder.join(name);
            if !is_listed(name) {
                return Err(not_ours(&path));
            }
            refuse_read_only(&path).map_err(Error::io("write", &path))?;
        }
        Ok(())
    }

    /// Whether this is one of the files that demur wrote into the folder.
    pub fn has(folder: &Path, file: &Path) -> bool {
        let manifest = Manifest::read(folder);
        let mut names = manifest.parts.values().flat_map(BTreeMap::keys);
        names.any(|name| is_same_file(&folder.join(name), file))
    }

    /// Adds a file, by its path within the folder.
    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        write_atomic(self.stage(name)?, bytes)
    }

    /// Where to write a file that is too large to [`add`](Self::add) from memory.
    pub fn stage(&mut self, name: &str) -> Result<PathBuf, Error> {
        let path = self.staged(name);
        if !is_inside(name) {
            return Err(Error::io("write", &self.folder.join(name))(ErrorKind::InvalidFilename.into()));
        }
        let _whole = uninterrupted().map_err(Error::io("write", &path))?;
        make_parent(&path)?;
        self.names.insert(name.to_owned());
        Ok(path)
    }

    /// Moves the new files into place, and removes those of the part's last version that have no successor.
    ///
    /// A file of demur's that has since been edited or damaged is kept under another name. The result has a
    /// warning for each of those.
    pub fn commit(self) -> Result<Vec<Warning>, Error> {
        let mut manifest = Manifest::read(&self.folder);
        let old = manifest.parts.remove(&self.part).unwrap_or_default();
        let mut new = BTreeMap::new();
        for name in &self.names {
            let staged = self.staged(name);
            let sum = file_sha256(&staged)?;
            let path = self.folder.join(name);
            let taken = path.symlink_metadata().is_ok() && !old.contains_key(name);
            if taken && file_sha256(&path).ok().as_ref() != Some(&sum) {
                return Err(not_ours(&path));
            }
            new.insert(name.clone(), BTreeSet::from([sum]));
        }

        let mut either = old.clone();
        for (name, sums) in &new {
            either.entry(name.clone()).or_default().extend(sums.iter().cloned());
        }
        // Whatever can be refused or is slow comes before the first rename.
        let mut places = Vec::new();
        for (name, sums) in either.iter().filter(|(name, _)| is_inside(name)) {
            let path = self.folder.join(name);
            refuse_read_only(&path).map_err(Error::io("replace", &path))?;
            if new.contains_key(name) {
                make_parent(&path)?;
            }
            places.push((name, file_sha256(&path).is_ok_and(|sum| sums.contains(&sum))));
        }
        manifest.parts.insert(self.part.clone(), either.clone());
        manifest.write(&self.folder)?;

        let mut warnings = Vec::new();
        let whole = uninterrupted().map_err(Error::io("write to", &self.folder))?;
        for (name, intact) in places {
            let path = self.folder.join(name);
            if !intact && path.symlink_metadata().is_ok() {
                warnings.push(set_aside(&path).map_err(Error::io("rename", &path))?.1);
            }
            if new.contains_key(name) {
                fs::rename(self.staged(name), &path).map_err(Error::io("write", &path))?;
            } else if intact {
                fs::remove_file(&path).map_err(Error::io("remove", &path))?;
            }
        }
        drop(whole);
        manifest.parts.insert(self.part.clone(), new);
        manifest.write(&self.folder)?;
        Ok(warnings)
    }

    fn staged(&self, name: &str) -> PathBuf {
        self.stage.path().join(name)
    }
}

fn not_ours(path: &Path) -> Error {
    let fault = "it exists and demur did not write it; move it away, or choose another folder with ";
    Place::file(path).error(message![fault, Argument::Out])
}

/// Whether a name, which may come from a manifest that someone else made, stays within the folder.
fn is_inside(name: &str) -> bool {
    !name.is_empty() && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

fn make_parent(path: &Path) -> Result<(), Error> {
    path.parent()
        .map_or(Ok(()), |parent| fs::create_dir_all(parent).map_err(Error::io("make the folder", parent)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn publish(folder: &Path, part: &str, files: &[(&str, &str)]) -> Result<Vec<Warning>, Error> {
        let mut publication = Publication::begin(folder, part)?;
        files.iter().try_for_each(|(name, text)| publication.add(name, text.as_bytes()))?;
        publication.commit()
    }

    #[test]
    fn a_new_version_replaces_only_its_own_part() {
        let folder = tempfile::tempdir().unwrap();
        let read = |name: &str| fs::read_to_string(folder.path().join(name)).ok();
        publish(folder.path(), "report", &[("figures/old.svg", "old"), ("report.html", "1")]).unwrap();
        publish(folder.path(), "tables", &[("summary.csv", "table")]).unwrap();
        fs::write(folder.path().join("figures/mine.svg"), "mine").unwrap();

        assert!(publish(folder.path(), "report", &[("report.html", "2")]).unwrap().is_empty());
        assert_eq!(read("figures/old.svg"), None);
        assert_eq!(
            ["report.html", "summary.csv", "figures/mine.svg"].map(|name| read(name).unwrap()),
            ["2", "table", "mine"]
        );
    }

    #[test]
    fn a_read_only_result_stops_the_whole_part() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        publish(folder.path(), "tables", &[("a.csv", "1"), ("b.csv", "1")]).unwrap();
        let mut permissions = fs::metadata(path("b.csv")).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(path("b.csv"), permissions).unwrap();

        let errors = [
            Publication::check(folder.path(), &["a.csv", "b.csv"]).unwrap_err(),
            publish(folder.path(), "tables", &[("a.csv", "2"), ("b.csv", "2")]).unwrap_err(),
            publish(folder.path(), "tables", &[("a.csv", "2")]).unwrap_err(),
        ];
        for error in errors {
            assert!(error.to_string().contains("b.csv: it is read-only"), "{error}");
        }
        assert_eq!(["a.csv", "b.csv"].map(|name| fs::read_to_string(path(name)).unwrap()), ["1", "1"]);
        assert!(!path(".demur/stage").exists());
    }

    #[test]
    fn other_peoples_files_survive() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::write(path("b.csv"), "mine").unwrap();
        let error = publish(folder.path(), "tables", &[("a.csv", "1"), ("b.csv", "1")]).unwrap_err();
        assert!(error.to_string().contains("b.csv: it exists"), "{error}");
        assert!(!path("a.csv").exists());
        assert_eq!(fs::read_to_string(path("b.csv")).unwrap(), "mine");
        assert!(publish(folder.path(), "tables", &[("../outside.csv", "1")]).is_err());
    }
}
