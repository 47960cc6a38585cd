//! Why an attempt failed, and whether another is worth making.

use std::time::{Duration, SystemTime};

use ureq::http::response::Parts;

use crate::Error;

/// The longest wait that a server may ask for.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(300);

/// How an attempt at one address ends badly.
pub(super) enum Stop {
    /// Another attempt or another address may do better.
    Failed(Failure),
    /// None will.
    Fatal(Error),
}

pub(super) struct Failure {
    pub(super) reason: String,
    pub(super) status: Option<u16>,
    /// How long to leave the address alone. `None` is for good.
    pub(super) retry_after: Option<Duration>,
}

impl Stop {
    pub(super) fn transient(reason: String) -> Self {
        Self::Failed(Failure { reason, status: None, retry_after: Some(Duration::ZERO) })
    }

    pub(super) fn permanent(reason: String) -> Self {
        Self::Failed(Failure { reason, status: None, retry_after: None })
    }

    /// For an answer that is neither the file nor a redirect.
    pub(super) fn refused(head: &Parts) -> Self {
        let status = head.status.as_u16();
        let mut reason = format!("the server answered {status}");
        let mut retry_after = None;
        if status >= 500 || matches!(status, 408 | 429) {
            let wait = asked_wait(head).unwrap_or_default();
            if !wait.is_zero() {
                reason += &format!(", and asks to be left alone for {} s", wait.as_secs_f64().ceil());
            }
            retry_after = Some(wait).filter(|&wait| wait <= MAX_RETRY_AFTER);
        }
        Self::Failed(Failure { reason, status: Some(status), retry_after })
    }

    /// For a request that got no answer. `way` tells of the proxy, if there is one.
    pub(super) fn unanswered(error: &ureq::Error, way: &str) -> Self {
        let tls = match error {
            ureq::Error::Rustls(error) => Some(error),
            ureq::Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
            _ => None,
        };
        if let Some(fault @ rustls::Error::InvalidCertificate(_)) = tls {
            return Self::permanent(format!(
                "{fault}{way}; if your network has its own authority, add that to the system's certificates, \
                 or name its file in SSL_CERT_FILE"
            ));
        }
        Self::transient(format!("{error}{way}"))
    }
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Fatal(error.into())
    }
}

/// `Retry-After` is a number of seconds or a date.
fn asked_wait(head: &Parts) -> Option<Duration> {
    let header = |name| head.headers.get(name)?.to_str().ok();
    let date = |name| httpdate::parse_http_date(header(name)?).ok();
    if let Ok(seconds) = header("retry-after")?.parse() {
        return Some(Duration::from_secs(seconds));
    }
    // The date is by the server's clock, which may differ from this machine's.
    date("retry-after")?.duration_since(date("date").unwrap_or_else(SystemTime::now)).ok()
}
