//! One request and its answer.
//!
//! A thread of its own does the blocking calls, so that the caller can cancel while the server is silent, and can
//! wait longer for an answer than for the next piece of its body.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use demur_core::{Cancelled, Observer};
use ureq::http::Request;
use ureq::http::response::Parts;
use ureq::{Agent, Body};

use super::failure::Stop;

const CHUNK_BYTES: usize = 64 << 10;
/// How long a download may go without asking whether it is to stop.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// An answer whose body is still arriving. Its thread ends at the next read after this is dropped.
pub(super) struct Response {
    pub(super) head: Parts,
    /// An empty piece is the end.
    pieces: Receiver<io::Result<Vec<u8>>>,
}

impl Response {
    /// Sends the request. `way` tells of the proxy, for messages.
    pub(super) fn request(
        request: Request<()>,
        agent: Agent,
        way: &str,
        timeout: Duration,
        observer: &dyn Observer,
    ) -> Result<Self, Stop> {
        let (send_head, head) = mpsc::sync_channel(1);
        let (send_piece, pieces) = mpsc::sync_channel(4);
        let work = move || match agent.run(request) {
            Ok(response) => {
                let (head, body) = response.into_parts();
                if send_head.send(Ok(head)).is_ok() {
                    pass_on(body, &send_piece);
                }
            }
            Err(error) => drop(send_head.send(Err(error))),
        };
        std::thread::Builder::new().spawn(work).map_err(|error| Stop::transient(error.to_string()))?;
        match receive(&head, timeout, observer)? {
            Some(Ok(head)) => Ok(Self { head, pieces }),
            Some(Err(error)) => Err(Stop::unanswered(&error, way)),
            None => Err(Stop::transient(format!("timeout: no answer came for {timeout:?}{way}"))),
        }
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }

    /// The next piece of the body, which is empty at its end. The inner error says why it broke off.
    pub(super) fn piece(
        &self,
        timeout: Duration,
        observer: &dyn Observer,
    ) -> Result<io::Result<Vec<u8>>, Stop> {
        let silence = || Err(io::Error::other(format!("timeout: nothing came for {timeout:?}")));
        Ok(receive(&self.pieces, timeout, observer)?.unwrap_or_else(silence))
    }
}

fn pass_on(body: Body, pieces: &SyncSender<io::Result<Vec<u8>>>) {
    let (mut body, mut buffer) = (body.into_reader(), vec![0; CHUNK_BYTES]);
    loop {
        let piece = body.read(&mut buffer).map(|count| buffer[..count].to_vec());
        let is_last = !piece.as_ref().is_ok_and(|piece| !piece.is_empty());
        if pieces.send(piece).is_err() || is_last {
            return;
        }
    }
}

/// What comes next, unless nothing does within `timeout`.
fn receive<T>(from: &Receiver<T>, timeout: Duration, observer: &dyn Observer) -> Result<Option<T>, Stop> {
    let started = Instant::now();
    loop {
        observer.check_cancelled()?;
        match from.recv_timeout(POLL_INTERVAL) {
            Ok(next) => return Ok(Some(next)),
            Err(RecvTimeoutError::Timeout) if started.elapsed() < timeout => {}
            Err(_) => return Ok(None),
        }
    }
}

pub(super) fn sleep_until(end: Instant, observer: &dyn Observer) -> Result<(), Cancelled> {
    loop {
        observer.check_cancelled()?;
        match end.saturating_duration_since(Instant::now()) {
            Duration::ZERO => return Ok(()),
            left => std::thread::sleep(left.min(POLL_INTERVAL)),
        }
    }
}
