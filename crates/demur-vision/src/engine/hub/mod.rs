//! Fetches a model from the Hugging Face hub into the cache that the hub's own clients share.
//!
//! In that cache, `models--OWNER--MODEL/refs/main` names a commit, whose files are in `snapshots/COMMIT/`.
//! The `hf-hub` crate would bring a second TLS stack with it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use demur_core::Observer;
use demur_data::files::{Downloader, RemoteFile, is_switched_on, write_atomic};

use crate::Error;

/// A mirror may fetch the whole file before it answers.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(20 * 60);

pub(super) struct Hub {
    /// Without a slash at its end.
    endpoint: String,
    cache: PathBuf,
    downloader: Downloader,
    /// The variable that forbids downloads, if one does.
    offline: Option<&'static str>,
}

impl Hub {
    pub(super) fn from_environment() -> Self {
        Self::new(Downloader::from_environment(), |name| std::env::var(name).ok())
    }

    /// Reads the variables through `lookup`, as huggingface_hub does.
    fn new(downloader: Downloader, lookup: impl Fn(&str) -> Option<String>) -> Self {
        let first =
            |names: &[&str]| names.iter().find_map(|name| lookup(name).filter(|value| !value.is_empty()));
        let path = |names: &[&str]| first(names).map(|text| expand(&text, &lookup));
        let is_on = |name| lookup(name).is_some_and(|value| is_switched_on(&value));
        let caches = path(&["XDG_CACHE_HOME"]).unwrap_or_else(|| expand("~/.cache", &lookup));
        let home = path(&["HF_HOME"]).unwrap_or_else(|| caches.join("huggingface"));
        let endpoint = first(&["HF_ENDPOINT"]).unwrap_or_else(|| "https://huggingface.co".into());
        let endpoint = endpoint.trim().trim_end_matches('/').to_owned();

        let clean =
            |token: String| Some(token.replace(['\r', '\n'], "").trim().to_owned()).filter(|t| !t.is_empty());
        // This is where `hf auth login` saves it.
        let saved =
            || fs::read_to_string(path(&["HF_TOKEN_PATH"]).unwrap_or_else(|| home.join("token"))).ok();
        let mut downloader = downloader.with_response_timeout(RESPONSE_TIMEOUT);
        if !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")
            && let Some(token) =
                first(&["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"]).and_then(clean).or_else(|| clean(saved()?))
        {
            downloader = downloader.with_token(&endpoint, &token);
        }
        Self {
            endpoint,
            cache: path(&["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"]).unwrap_or_else(|| home.join("hub")),
            downloader,
            offline: ["DEMUR_OFFLINE", "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"]
                .into_iter()
                .find(|name| is_on(name)),
        }
    }

    /// The path of a model's `file`, with `companion` beside it if the model has one.
    /// What is in the cache is used without asking the hub, so that a rerun meets the same weights.
    pub(super) fn fetch(
        &self,
        model: &str,
        file: &str,
        companion: &str,
        observer: &dyn Observer,
    ) -> Result<PathBuf, Error> {
        let folder = self.cache.join(format!("models--{}", model.replace('/', "--")));
        let reference = folder.join("refs/main");
        let cached = |commit: &str, name: &str| folder.join("snapshots").join(commit).join(name);
        // An empty file notes that the model has none of this name.
        let absence = |commit: &str| folder.join(".no_exist").join(commit).join(companion);
        let knows_of_companion =
            |commit: &str| cached(commit, companion).exists() || absence(commit).exists();
        let known = fs::read_to_string(&reference).unwrap_or_default();
        let known = known.trim();
        if cached(known, file).exists() && knows_of_companion(known) {
            return Ok(cached(known, file));
        }

        let url = |file: &str| format!("{}/{model}/resolve/main/{file}", self.endpoint);
        let remote =
            |name: &str| RemoteFile { name: name.into(), addresses: vec![url(name)], ..Default::default() };
        let hint = "check the name, or set `weights` to the path of a .safetensors file";
        let refused =
            |reason: String| Error::Invalid(format!("cannot fetch {}: {reason}; {hint}", url(file)));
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
        let headers = self.downloader.headers(&remote(file), "x-repo-commit", observer).map_err(failed)?;
        let digest = |name: &str, length| {
            let text = headers.get(name)?.trim_matches('"');
            let is_digest = text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit());
            is_digest.then(|| text.to_lowercase())
        };
        let Some(commit) = digest("x-repo-commit", 40) else {
            return Err(refused("the server does not answer as the Hugging Face hub does".into()));
        };

        if !knows_of_companion(&commit) {
            // It is too small for progress, and its absence is no failure.
            let quiet = observer.with_notify(|_| ());
            match self.downloader.fetch(&remote(companion), &cached(&commit, companion), &quiet) {
                Err(demur_data::Error::Unavailable { status: Some(404), .. }) => {
                    write(&absence(&commit), "")?;
                }
                outcome => outcome.map_err(failed)?,
            }
        }
        let path = cached(&commit, file);
        if !path.exists() {
            // The hub knows this of large files only.
            let sha256 = digest("x-linked-etag", 64).or_else(|| digest("etag", 64));
            self.downloader.fetch(&RemoteFile { sha256, ..remote(file) }, &path, observer).map_err(failed)?;
        }
        if known != commit {
            write(&reference, &commit)?;
        }
        Ok(path)
    }
}

/// A path with `~`, `$NAME` and `${NAME}` replaced. No shell does that for a value from a Dockerfile or an `.env` file.
fn expand(path: &str, lookup: impl Fn(&str) -> Option<String>) -> PathBuf {
    let home = || lookup("HOME").or_else(|| Some(std::env::home_dir()?.to_string_lossy().into_owned()));
    shellexpand::full_with_context_no_errors(path, home, &lookup).into_owned().into()
}

#[cfg(test)]
mod tests;
