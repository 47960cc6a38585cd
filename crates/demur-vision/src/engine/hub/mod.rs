//! Fetches a model from the Hugging Face hub into the cache that the hub's own clients share.
//!
//! In that cache, `models--OWNER--MODEL/refs/main` names a commit, whose files are in `snapshots/COMMIT/`.
//! The `hf-hub` crate would bring a second TLS stack with it.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use ureq::http::{Response, StatusCode};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body, RequestBuilder};

use super::hex;
use crate::{Error, Observer, Progress};

pub(super) struct Hub {
    endpoint: String,
    cache: PathBuf,
    token: Option<String>,
    /// The variable that forbids downloads, if one does.
    offline: Option<&'static str>,
}

/// What the hub says of a file.
struct Listing {
    commit: String,
    /// Known for large files only.
    sha256: Option<String>,
}

impl Hub {
    pub(super) fn from_environment() -> Self {
        let text = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let folder = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let caches = folder("XDG_CACHE_HOME")
            .unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".cache"));
        let home = folder("HF_HOME").unwrap_or_else(|| caches.join("huggingface"));
        let is_on = |value: String| !["0", "false", "no", "off"].contains(&value.to_lowercase().as_str());
        Self {
            endpoint: text("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            cache: folder("HF_HUB_CACHE").unwrap_or_else(|| home.join("hub")),
            token: text("HF_TOKEN"),
            offline: ["DEMUR_OFFLINE", "HF_HUB_OFFLINE"]
                .into_iter()
                .find(|name| text(name).is_some_and(is_on)),
        }
    }

    /// The path of a model's `file`, with `companion` beside it if the model has one.
    /// What is in the cache is used without asking the hub, so that a rerun meets the same weights.
    pub(super) fn fetch(
        &self,
        model: &str,
        file: &str,
        companion: &str,
        observer: Observer,
    ) -> Result<PathBuf, Error> {
        let folder = self.cache.join(format!("models--{}", model.replace('/', "--")));
        let snapshot = |commit: &str, file| folder.join("snapshots").join(commit).join(file);
        let absence = |commit: &str| folder.join(".no_exist").join(commit).join(companion);
        let has_companion = |commit: &str| snapshot(commit, companion).exists() || absence(commit).exists();
        let reference = folder.join("refs").join("main");
        if let Ok(commit) = fs::read_to_string(&reference).as_deref().map(str::trim)
            && snapshot(commit, file).exists()
            && has_companion(commit)
        {
            return Ok(snapshot(commit, file));
        }

        let url = |file| format!("{}/{model}/resolve/main/{file}", self.endpoint.trim_end_matches('/'));
        let download = || {
            if let Some(variable) = self.offline {
                let cache = self.cache.display();
                return Err(io::Error::other(format!("{variable} is set, and {cache} does not have it")));
            }
            let agent = agent();
            let Listing { commit, sha256 } = self.listing(&agent, &url(file))?;
            if !has_companion(&commit) {
                match self.call(agent.get(url(companion))) {
                    Ok(response) => save(response, &snapshot(&commit, companion), None, &|_| ())?,
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {
                        replace(&absence(&commit), |_| Ok(()))?
                    }
                    Err(error) => return Err(error),
                }
            }
            let path = snapshot(&commit, file);
            if !path.exists() {
                save(self.call(agent.get(url(file)))?, &path, sha256, observer)?;
            }
            replace(&reference, |file| file.write_all(commit.as_bytes()))?;
            Ok(path)
        };
        download().map_err(|error| Error::Download { url: url(file), reason: error.to_string() })
    }

    fn listing(&self, agent: &Agent, url: &str) -> io::Result<Listing> {
        let mut url = url.to_owned();
        // The commit is in the hub's own answer, before its redirect to the file's storage. Only a model
        // that was renamed is first redirected within the hub.
        for _ in 0..4 {
            let response = self.call(agent.head(&url).config().max_redirects(0).build())?;
            let header = |name| response.headers().get(name)?.to_str().ok();
            let digest = |name, length| {
                let text = header(name)?.trim_matches('"');
                (text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
                    .then(|| text.to_lowercase())
            };
            if let Some(commit) = digest("x-repo-commit", 40) {
                return Ok(Listing {
                    commit,
                    sha256: digest("x-linked-etag", 64).or_else(|| digest("etag", 64)),
                });
            }
            let Some(path) = header("location").filter(|location| location.starts_with('/')) else { break };
            url = format!("{}{path}", self.endpoint.trim_end_matches('/'));
        }
        Err(io::Error::other("the server does not answer as the Hugging Face hub does"))
    }

    fn call(&self, mut request: RequestBuilder<ureq::typestate::WithoutBody>) -> io::Result<Response<Body>> {
        if let Some(token) = &self.token {
            // ureq drops this header when it follows a redirect.
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let response = request.call().map_err(ureq::Error::into_io)?;
        let status = response.status();
        let (kind, advice) = match status {
            _ if status.is_success() || status.is_redirection() => return Ok(response),
            StatusCode::NOT_FOUND => (io::ErrorKind::NotFound, ""),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                (io::ErrorKind::PermissionDenied, " (there is no such model, or it needs HF_TOKEN)")
            }
            _ => (io::ErrorKind::Other, ""),
        };
        Err(io::Error::new(kind, format!("the server answered {status}{advice}")))
    }
}

/// Trusts the system's certificates, as a company's proxy needs, or Mozilla's where the system has none.
fn agent() -> Agent {
    let system = rustls_native_certs::load_native_certs().certs;
    let system: Vec<_> = system.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, which public weights can do without")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(if system.is_empty() { RootCerts::WebPki } else { RootCerts::new_with_certs(&system) })
        .unversioned_rustls_crypto_provider(Arc::new(provider));
    Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .user_agent(concat!("demur/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(Duration::from_secs(30)))
        // A mirror may fetch the whole file before it answers.
        .timeout_recv_response(Some(Duration::from_secs(3600)))
        .build()
        .into()
}

fn save(response: Response<Body>, path: &Path, sha256: Option<String>, observer: Observer) -> io::Result<()> {
    let total = response.body().content_length();
    let mut body = response.into_body().into_reader();
    replace(path, |file| {
        let (mut hasher, mut done, mut buffer) = (Sha256::new(), 0, vec![0; 1 << 18]);
        while let length @ 1.. = body.read(&mut buffer)? {
            file.write_all(&buffer[..length])?;
            hasher.update(&buffer[..length]);
            done += length as u64;
            observer(Progress::Downloaded { done, total });
        }
        match sha256 {
            Some(expected) if expected != hex(hasher) => {
                Err(io::Error::other("it arrived with the wrong SHA-256"))
            }
            _ => Ok(()),
        }
    })
}

/// Writes a file of the cache whole or not at all.
fn replace(path: &Path, write: impl FnOnce(&mut NamedTempFile) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let unwritable =
        |error| io::Error::other(format!("cannot write in {} ({error}); set HF_HOME", folder.display()));
    // `File::create_new` gives the usual permissions, which a shared cache needs.
    let create = |()| tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path));
    let mut file = fs::create_dir_all(folder).and_then(create).map_err(unwritable)?;
    write(&mut file)?;
    file.persist(path).map(drop).map_err(|failure| unwritable(failure.error))
}

#[cfg(test)]
mod tests;
