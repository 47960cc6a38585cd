//! Fetches files over HTTP, and keeps only those that arrive whole.

mod address;
mod exchange;
mod failure;
mod proxy;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use demur_core::{Event, Observer, Warning, WarningKind};
use sha2::{Digest, Sha256};
use ureq::http::{Method, Request, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use self::exchange::{Response, sleep_until};
use self::failure::{Failure, Stop};
use self::proxy::Proxies;
use crate::Error;
use crate::files::AtomicFile;

const MAX_ATTEMPTS: u32 = 3;
const MAX_REDIRECTS: usize = 10;

/// Whether the value of a variable such as `DEMUR_OFFLINE` means yes: anything but nothing, 0, false, no and off.
pub fn is_switched_on(value: &str) -> bool {
    !["", "0", "false", "no", "off"].iter().any(|no| value.trim().eq_ignore_ascii_case(no))
}

/// A file to download, and what is known of it beforehand.
#[derive(Clone, Debug, Default)]
pub struct RemoteFile {
    /// What to call it.
    pub name: String,
    /// Where it is, in the order in which to try.
    pub addresses: Vec<String>,
    /// Its size.
    pub bytes: Option<u64>,
    /// Its checksum, as [`sha256_hex`](crate::files::sha256_hex) writes it.
    pub sha256: Option<String>,
}

/// Follows redirects, gives up on silence, and tries each address up to three times, no sooner than the server asks.
///
/// It trusts the system's certificates, or Mozilla's where the system has none. The default uses no proxy.
#[derive(Clone)]
pub struct Downloader {
    proxies: Proxies,
    /// A server, and the bearer token that it alone is sent.
    token: Option<(Uri, String)>,
    /// Limits connecting, and each silence within a body. The whole download may be long on a slow line.
    timeout: Duration,
    /// Limits the wait for an answer to begin.
    response_timeout: Duration,
    /// The wait before the second attempt; the third waits twice as long.
    backoff: Duration,
    tls: OnceLock<TlsConfig>,
}

impl Default for Downloader {
    fn default() -> Self {
        Self {
            proxies: Proxies::default(),
            token: None,
            timeout: Duration::from_secs(20),
            response_timeout: Duration::from_secs(20),
            backoff: Duration::from_secs(1),
            tls: OnceLock::new(),
        }
    }
}

impl Downloader {
    /// Uses the proxies that `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY` name.
    pub fn from_environment() -> Self {
        let lookup = |name: &str| Some(std::env::var_os(name)?.to_string_lossy().into_owned());
        Self { proxies: Proxies::read(lookup), ..Self::default() }
    }

    /// Sends a bearer token to the server at this address, and to no other that it redirects to.
    #[must_use]
    pub fn with_token(self, server: &str, token: &str) -> Self {
        Self { token: address::parse(server).map(|server| (server, token.to_owned())), ..self }
    }

    /// Waits this long for an answer to begin, in place of 20 seconds.
    #[must_use]
    pub fn with_response_timeout(self, response_timeout: Duration) -> Self {
        Self { response_timeout, ..self }
    }

    /// Puts the file at `path`, once it has the size and the checksum that it should.
    pub fn fetch(&self, file: &RemoteFile, path: &Path, observer: &dyn Observer) -> Result<(), Error> {
        self.retry(file, observer, |address| self.save(file, address, path, observer))
    }

    /// The headers, by lower-case name, of the first answer on the way to a file that has the header `wanted`, or
    /// else of the last.
    pub fn headers(
        &self,
        file: &RemoteFile,
        wanted: &str,
        observer: &dyn Observer,
    ) -> Result<BTreeMap<String, String>, Error> {
        let ask = |address: &str| self.follow(&Method::HEAD, address, Some(wanted), observer);
        let answer = self.retry(file, observer, ask)?;
        let names = answer.head.headers.keys().map(|name| name.as_str());
        Ok(names.filter_map(|name| Some((name.to_owned(), answer.header(name)?.to_owned()))).collect())
    }

    /// Makes attempts until one succeeds. Every address gets its first before any gets its second.
    fn retry<T>(
        &self,
        RemoteFile { name, addresses, .. }: &RemoteFile,
        observer: &dyn Observer,
        attempt: impl Fn(&str) -> Result<T, Stop>,
    ) -> Result<T, Error> {
        // When each address may next be tried, if ever.
        let mut due = vec![Some(Instant::now()); addresses.len()];
        let mut failures = BTreeMap::<usize, Failure>::new();
        for round in 1..=MAX_ATTEMPTS {
            for (index, address) in addresses.iter().enumerate() {
                let Some(time) = due[index] else { continue };
                sleep_until(time, observer)?;
                let failure = match attempt(address) {
                    Ok(result) => return Ok(result),
                    Err(Stop::Fatal(error)) => return Err(error),
                    Err(Stop::Failed(failure)) => failure,
                };
                let message = format!("downloading {name} failed: {}", failure.reason);
                observer.warn([&Warning::new(WarningKind::Download, message)]);
                due[index] =
                    failure.retry_after.map(|asked| Instant::now() + asked.max(self.backoff * round));
                failures.insert(index, failure);
            }
        }
        let status = failures.values().next_back().and_then(|failure| failure.status);
        let mut reasons: Vec<_> = failures.into_values().map(|failure| failure.reason).collect();
        reasons.dedup();
        Err(Error::Unavailable { reason: reasons.join("; "), status })
    }

    /// One attempt at one address.
    fn save(
        &self,
        file: &RemoteFile,
        address: &str,
        path: &Path,
        observer: &dyn Observer,
    ) -> Result<(), Stop> {
        if let Some(bytes) = file.bytes {
            observer.notify(Event::Download { file: &file.name, address, bytes });
        }
        let answer = self.follow(&Method::GET, address, None, observer)?;
        let size = file.bytes.or_else(|| answer.header("content-length")?.parse().ok());
        if file.bytes.is_none() {
            observer.notify(Event::Download { file: &file.name, address, bytes: size.unwrap_or(0) });
        }
        let so_far = |received: u64| match size {
            Some(size) => format!("after {received} of {size} bytes"),
            None => format!("after {received} bytes"),
        };

        let step = format!("downloading {}", file.name);
        let mut target = AtomicFile::create(path)?;
        let (mut hash, mut received) = (Sha256::new(), 0);
        loop {
            let broken = |error| Stop::transient(format!("it broke off {}: {error}", so_far(received)));
            let piece = answer.piece(self.timeout, observer)?.map_err(broken)?;
            if piece.is_empty() {
                break;
            }
            received += piece.len() as u64;
            if let Some(size) = size.filter(|&size| received > size) {
                return Err(Stop::permanent(format!("the server sent more than the file's {size} bytes")));
            }
            hash.update(&piece);
            target.append(&piece)?;
            if let Some(size) = size {
                observer.notify(Event::Step { what: &step, share: received as f64 / size as f64 });
            }
        }
        if size.is_some_and(|size| received < size) {
            return Err(Stop::transient(format!("it ended {}", so_far(received))));
        }
        let sha256 = format!("{:x}", hash.finalize());
        if let Some(expected) = file.sha256.as_ref().filter(|&expected| *expected != sha256) {
            return Err(Stop::permanent(format!("its checksum is {sha256}, not {expected}")));
        }
        Ok(target.replace()?)
    }

    /// Follows redirects, up to one with the header `wanted`. ureq would keep the first address's proxy for them all.
    fn follow(
        &self,
        method: &Method,
        address: &str,
        wanted: Option<&str>,
        observer: &dyn Observer,
    ) -> Result<Response, Stop> {
        let no_address =
            |text: &str| Stop::permanent(format!("{} is no http or https address", demur_core::quote(text)));
        let mut address = address::parse(address).ok_or_else(|| no_address(address))?;
        for _ in 0..=MAX_REDIRECTS {
            let answer = self.ask(method, &address, observer)?;
            let status = answer.head.status;
            let has_wanted = wanted.is_some_and(|name| answer.header(name).is_some());
            if status.is_success() || (status.is_redirection() && has_wanted) {
                return Ok(answer);
            }
            let Some(location) = answer.header("location").filter(|_| status.is_redirection()) else {
                return Err(Stop::refused(&answer.head));
            };
            address = address::follow(&address, location).ok_or_else(|| no_address(location))?;
        }
        Err(Stop::permanent(format!("the server redirects more than {MAX_REDIRECTS} times")))
    }

    fn ask(&self, method: &Method, address: &Uri, observer: &dyn Observer) -> Result<Response, Stop> {
        let mut request = Request::builder().method(method).uri(address);
        if let Some((server, token)) = &self.token
            && address::is_same_server(server, address)
        {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let request = request
            .body(())
            .map_err(|_| Stop::permanent("the token has characters that none may have".into()))?;
        let (proxy, way) = self.proxies.route(address).map_err(Stop::permanent)?;
        Response::request(request, self.agent(proxy), &way, self.response_timeout, observer)
    }

    fn agent(&self, proxy: Option<Proxy>) -> Agent {
        // `Response` keeps the time. This only ends its thread, after the caller has stopped waiting.
        let backstop = self.timeout.max(self.response_timeout).saturating_mul(2);
        let config = Agent::config_builder()
            .tls_config(self.tls.get_or_init(tls).clone())
            .proxy(proxy)
            .max_redirects(0)
            .http_status_as_error(false)
            .user_agent(concat!("demur/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(Some(self.timeout))
            .timeout_connect(Some(self.timeout))
            .timeout_per_read(Some(backstop))
            .timeout_per_write(Some(backstop));
        config.build().new_agent()
    }
}

/// The system's certificates include that of a company's proxy. `SSL_CERT_FILE` and `SSL_CERT_DIR` stand in for them.
fn tls() -> TlsConfig {
    let system = rustls_native_certs::load_native_certs().certs;
    let system: Vec<_> = system.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    let roots = if system.is_empty() { RootCerts::WebPki } else { RootCerts::new_with_certs(&system) };
    TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(provider()).build()
}

#[allow(
    deprecated,
    reason = "ring builds with a C compiler alone, and public files need no post-quantum keys"
)]
fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

#[cfg(test)]
mod test_server;
#[cfg(test)]
mod tests;
