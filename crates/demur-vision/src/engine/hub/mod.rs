//! Fetches a model from the Hugging Face hub into the cache that the hub's own clients share.
//!
//! In that cache, `models--OWNER--MODEL/refs/main` names a commit, whose files are in `snapshots/COMMIT/`.
//! The `hf-hub` crate would bring a second TLS stack with it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use demur_data::files::{DownloadObserver, Downloader, RemoteFile, is_switched_on, write_atomic};

use crate::Error;

/// A mirror may fetch the whole file before it answers.
const PATIENCE: Duration = Duration::from_secs(20 * 60);

pub(super) struct Hub {
    /// Without a slash at its end.
    endpoint: String,
    cache: PathBuf,
    downloader: Downloader,
    /// The variable that forbids downloads, if one does.
    offline: Option<&'static str>,
}

/// One model's folder in the cache.
struct Cached(PathBuf);

impl Cached {
    fn reference(&self) -> PathBuf {
        self.0.join("refs").join("main")
    }

    fn file(&self, commit: &str, name: &str) -> PathBuf {
        self.0.join("snapshots").join(commit).join(name)
    }

    /// The empty file which notes that the model has no file of this name.
    fn absence(&self, commit: &str, name: &str) -> PathBuf {
        self.0.join(".no_exist").join(commit).join(name)
    }

    fn knows_of(&self, commit: &str, name: &str) -> bool {
        self.file(commit, name).exists() || self.absence(commit, name).exists()
    }
}

impl Hub {
    pub(super) fn from_environment() -> Self {
        Self::new(Downloader::from_environment(), |name| std::env::var_os(name))
    }

    /// Reads the variables of the hub's own clients through `lookup`.
    fn new(downloader: Downloader, lookup: impl Fn(&str) -> Option<OsString>) -> Self {
        let folder = |name| lookup(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let text = |name| Some(folder(name)?.to_string_lossy().trim().to_owned());
        let is_on = |name| text(name).is_some_and(|value| is_switched_on(&value));
        let caches = folder("XDG_CACHE_HOME")
            .unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".cache"));
        let home = folder("HF_HOME").unwrap_or_else(|| caches.join("huggingface"));
        let endpoint = text("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());

        let mut downloader = downloader.with_patience(PATIENCE);
        let mut token = text("HF_TOKEN");
        if token.is_none() && !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
            // This is where `hf auth login` saves it.
            token = fs::read_to_string(folder("HF_TOKEN_PATH").unwrap_or_else(|| home.join("token"))).ok();
        }
        if let Some(token) = token.as_deref().map(str::trim).filter(|token| !token.is_empty()) {
            downloader = downloader.with_token(&endpoint, token);
        }
        Self {
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            cache: folder("HF_HUB_CACHE").unwrap_or_else(|| home.join("hub")),
            downloader,
            offline: ["DEMUR_OFFLINE", "HF_HUB_OFFLINE"].into_iter().find(|name| is_on(name)),
        }
    }

    /// The path of a model's `file`, with `companion` beside it if the model has one.
    /// What is in the cache is used without asking the hub, so that a rerun meets the same weights.
    pub(super) fn fetch(
        &self,
        model: &str,
        file: &str,
        companion: &str,
        observer: &mut dyn DownloadObserver,
    ) -> Result<PathBuf, Error> {
        let cached = Cached(self.cache.join(format!("models--{}", model.replace('/', "--"))));
        let known = fs::read_to_string(cached.reference()).unwrap_or_default();
        let known = known.trim();
        if cached.file(known, file).exists() && cached.knows_of(known, companion) {
            return Ok(cached.file(known, file));
        }

        let url = |file| format!("{}/{model}/resolve/main/{file}", self.endpoint);
        let refused = |reason: String| Error::Download { url: url(file), reason };
        let failed = |error: demur_data::Error| match error {
            demur_data::Error::Cancelled(cancelled) => Error::Cancelled(cancelled),
            demur_data::Error::Io { .. } => {
                refused(format!("{error}; set HF_HOME to a folder that can be written"))
            }
            demur_data::Error::Unavailable { status: Some(401 | 403), .. } => refused(format!(
                "{error} (there is no such model, or it needs a valid token, from `hf auth login` or in HF_TOKEN)"
            )),
            _ => refused(error.to_string()),
        };
        let write = |path: &Path, text: &str| write_atomic(path, text).map_err(failed);
        if let Some(variable) = self.offline {
            return Err(refused(format!("{variable} is set, and {} does not have it", self.cache.display())));
        }

        // The commit is in the hub's own answer, before its redirect to the file's storage.
        let headers = self.downloader.headers(&url(file), "x-repo-commit", observer).map_err(failed)?;
        let digest = |name: &str, length| {
            let text = headers.get(name)?.trim_matches('"');
            let is_digest = text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit());
            is_digest.then(|| text.to_lowercase())
        };
        let Some(commit) = digest("x-repo-commit", 40) else {
            return Err(refused("the server does not answer as the Hugging Face hub does".into()));
        };

        if !cached.knows_of(&commit, companion) {
            let remote = RemoteFile::new(companion, vec![url(companion)]);
            match self.downloader.fetch(&remote, &cached.file(&commit, companion), &mut Quiet(observer)) {
                Err(demur_data::Error::Unavailable { status: Some(404), .. }) => {
                    write(&cached.absence(&commit, companion), "")?;
                }
                outcome => outcome.map_err(failed)?,
            }
        }
        let path = cached.file(&commit, file);
        if !path.exists() {
            let mut remote = RemoteFile::new(file, vec![url(file)]);
            // The hub knows this of large files only.
            remote.sha256 = digest("x-linked-etag", 64).or_else(|| digest("etag", 64));
            self.downloader.fetch(&remote, &path, observer).map_err(failed)?;
        }
        if known != commit {
            write(&cached.reference(), &commit)?;
        }
        Ok(path)
    }
}

/// For the companion, which is too small for progress, and whose absence is no failure.
struct Quiet<'a>(&'a dyn DownloadObserver);

impl DownloadObserver for Quiet<'_> {
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}

#[cfg(test)]
mod tests;
