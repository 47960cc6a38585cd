//! One request and its answer.
//!
//! A thread of its own does the blocking calls, so that the caller can cancel while the server is silent, and can
//! wait longer for an answer than for the next piece of its body.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use ureq::http::Request;
use ureq::http::response::Parts;
use ureq::{Agent, Body};

use super::failure::Stop;
use super::observer::{DownloadObserver, TICK, check_cancelled};

const PIECE: usize = 64 << 10;

/// An answer whose body is still arriving. Its thread ends at the next read after this is dropped.
pub(super) struct Answer {
    pub(super) head: Parts,
    /// An empty piece is the end.
    pieces: Receiver<io::Result<Vec<u8>>>,
}

impl Answer {
    /// Sends the request. `way` tells of the proxy, for messages.
    pub(super) fn to(
        request: Request<()>,
        agent: Agent,
        way: &str,
        patience: Duration,
        observer: &dyn DownloadObserver,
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
        std::thread::Builder::new().spawn(work).map_err(|error| Stop::passing(error.to_string()))?;
        match receive(&head, patience, observer)? {
            Some(Ok(head)) => Ok(Self { head, pieces }),
            Some(Err(error)) => Err(Stop::unanswered(&error, way)),
            None => Err(Stop::passing(format!("timeout: no answer came for {patience:?}{way}"))),
        }
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }

    /// The next piece of the body, which is empty at its end. The inner error says why it broke off.
    pub(super) fn piece(
        &self,
        patience: Duration,
        observer: &dyn DownloadObserver,
    ) -> Result<io::Result<Vec<u8>>, Stop> {
        let silence = || Err(io::Error::other(format!("timeout: nothing came for {patience:?}")));
        Ok(receive(&self.pieces, patience, observer)?.unwrap_or_else(silence))
    }
}

fn pass_on(body: Body, pieces: &SyncSender<io::Result<Vec<u8>>>) {
    let (mut body, mut buffer) = (body.into_reader(), vec![0; PIECE]);
    loop {
        let piece = body.read(&mut buffer).map(|count| buffer[..count].to_vec());
        let is_last = !piece.as_ref().is_ok_and(|piece| !piece.is_empty());
        if pieces.send(piece).is_err() || is_last {
            return;
        }
    }
}

/// What comes next, unless nothing does within `patience`.
fn receive<T>(
    from: &Receiver<T>,
    patience: Duration,
    observer: &dyn DownloadObserver,
) -> Result<Option<T>, Stop> {
    let started = Instant::now();
    loop {
        check_cancelled(observer)?;
        match from.recv_timeout(TICK) {
            Ok(next) => return Ok(Some(next)),
            Err(RecvTimeoutError::Timeout) if started.elapsed() < patience => {}
            Err(_) => return Ok(None),
        }
    }
}
