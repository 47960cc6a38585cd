//! Fetches a file of known size and checksum.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::tls::TlsConfig;
use ureq::{Agent, Proxy};

use crate::{AtomicFile, Error};

const ATTEMPTS: u32 = 3;

/// Is told how a download goes. `()` ignores it all.
pub trait DownloadObserver {
    /// An attempt begins to get this many bytes from `address`.
    fn started(&mut self, _file: &str, _address: &str, _bytes: u64) {}
    /// This many more bytes have arrived.
    fn advanced(&mut self, _bytes: u64) {}
    /// The attempt has failed. Another may follow.
    fn failed(&mut self, _reason: &str) {}
    /// The file is checked and in its place.
    fn finished(&mut self, _path: &Path) {}
}

impl DownloadObserver for () {}

pub(super) struct RemoteFile {
    pub(super) name: String,
    /// In the order in which they are tried.
    pub(super) addresses: Vec<String>,
    pub(super) bytes: u64,
    pub(super) sha256: String,
}

pub(super) struct Downloader {
    agent: Agent,
    /// The wait before the second round of attempts; the third waits twice as long.
    pause: Duration,
}

/// Why an attempt failed, and whether the same address could do better next time.
struct Failure {
    reason: String,
    lasting: bool,
}

impl Downloader {
    /// Uses the proxy that the environment names.
    pub(super) fn new() -> Self {
        Self::with(Proxy::try_from_env(), Duration::from_secs(20), Duration::from_secs(1))
    }

    /// `patience` limits each silence, and not the whole download, which may be long on a slow line.
    fn with(proxy: Option<Proxy>, patience: Duration, pause: Duration) -> Self {
        #[allow(
            deprecated,
            reason = "ring builds with a C compiler alone, and the files are public and pinned"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build())
            .proxy(proxy)
            .user_agent(concat!("demur/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(Some(patience))
            .timeout_connect(Some(patience))
            .timeout_per_read(Some(patience))
            .timeout_per_write(Some(patience));
        Self { agent: config.build().new_agent(), pause }
    }

    /// Puts the file at `path`. The inner error says why no address gave it; the outer one is the disk's.
    pub(super) fn fetch(
        &self,
        file: &RemoteFile,
        path: &Path,
        observer: &mut dyn DownloadObserver,
    ) -> Result<Result<(), String>, Error> {
        let mut failures: Vec<Option<Failure>> = file.addresses.iter().map(|_| None).collect();
        let hopeful = |failure: &Option<Failure>| failure.as_ref().is_none_or(|failure| !failure.lasting);
        for round in 0..ATTEMPTS {
            if failures.iter().any(hopeful) {
                std::thread::sleep(self.pause * round);
            }
            for (address, last) in file.addresses.iter().zip(&mut failures).filter(|(_, last)| hopeful(last))
            {
                observer.started(&file.name, address, file.bytes);
                let Some(failure) = self.attempt(file, address, path, observer)? else {
                    observer.finished(path);
                    return Ok(Ok(()));
                };
                observer.failed(&failure.reason);
                *last = Some(failure);
            }
        }
        let mut reasons: Vec<_> = failures.into_iter().flatten().map(|failure| failure.reason).collect();
        reasons.dedup();
        Ok(Err(reasons.join("; ")))
    }

    fn attempt(
        &self,
        file: &RemoteFile,
        address: &str,
        path: &Path,
        observer: &mut dyn DownloadObserver,
    ) -> Result<Option<Failure>, Error> {
        let failure = |reason: String, lasting| Ok(Some(Failure { reason, lasting }));
        let mut body = match self.agent.get(address).call() {
            Ok(response) => response.into_body().into_reader(),
            Err(ureq::Error::StatusCode(code)) => {
                return failure(
                    format!("the server answered {code}"),
                    code < 500 && !matches!(code, 408 | 429),
                );
            }
            Err(error) => return failure(error.to_string(), false),
        };
        let mut target = AtomicFile::create(path)?;
        let (mut hash, mut received, mut buffer) = (Sha256::new(), 0, vec![0; 64 << 10]);
        loop {
            let count = match body.read(&mut buffer) {
                Ok(0) => break,
                Ok(count) => count,
                Err(error) => {
                    return failure(
                        format!("it broke off after {received} of {} bytes: {error}", file.bytes),
                        false,
                    );
                }
            };
            received += count as u64;
            if received > file.bytes {
                return failure(format!("the server sent more than the file's {} bytes", file.bytes), true);
            }
            hash.update(&buffer[..count]);
            target.append(&buffer[..count])?;
            observer.advanced(count as u64);
        }
        let sha256 = format!("{:x}", hash.finalize());
        if received < file.bytes {
            failure(format!("it ended after {received} of {} bytes", file.bytes), false)
        } else if sha256 != file.sha256 {
            failure(format!("its checksum is {sha256}, not {}", file.sha256), true)
        } else {
            target.commit().map(|()| None)
        }
    }
}

#[cfg(test)]
mod tests;
