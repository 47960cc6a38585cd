//! A pipe that tells when its writer pauses, so that the rows so far can be answered.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

/// How long the first rows are waited for. They settle how the rest is read, so the more the better.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// After that, a pause changes nothing but where a batch ends.
const LATER_PAUSE: Duration = Duration::from_millis(2);

/// How a [`Live`] stream behaves, which those who read it through other streams can still change.
#[derive(Default)]
pub(crate) struct Pace {
    settled: AtomicBool,
    patient: AtomicBool,
}

impl Pace {
    /// Tells that the header has been read.
    pub(crate) fn settle(&self) {
        self.settled.store(true, Ordering::Relaxed);
    }

    /// Makes it an ordinary stream, for a format that has no use for pauses.
    pub(crate) fn wait_for_all(&self) {
        self.patient.store(true, Ordering::Relaxed);
    }
}

/// A stream whose `read` fails with `WouldBlock` while nothing comes.
pub(crate) struct Live {
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
    pace: Arc<Pace>,
    /// Whether the last read found a pause.
    idle: bool,
}

impl Live {
    pub(crate) fn new(mut pipe: impl Read + Send + 'static, pace: Arc<Pace>) -> io::Result<Self> {
        let (sender, chunks) = mpsc::sync_channel(16);
        // The standard library has no read with a time limit, so a thread does the waiting.
        std::thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            loop {
                let chunk = match pipe.read(&mut buffer) {
                    Ok(0) => return,
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    read => read.map(|count| buffer[..count].to_vec()),
                };
                let failed = chunk.is_err();
                if sender.send(chunk).is_err() || failed {
                    return;
                }
            }
        })?;
        Ok(Self { chunks, current: Cursor::default(), pace, idle: false })
    }
}

impl Read for Live {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.position() == self.current.get_ref().len() as u64 {
            let is_quick = self.pace.settled.load(Ordering::Relaxed) && !self.idle;
            let next = self.chunks.recv_timeout(if is_quick { LATER_PAUSE } else { FIRST_PAUSE });
            self.idle = next.is_err();
            match next {
                Ok(chunk) => self.current = Cursor::new(chunk?),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
                Err(RecvTimeoutError::Timeout) if self.pace.patient.load(Ordering::Relaxed) => {}
                Err(RecvTimeoutError::Timeout) => return Err(io::ErrorKind::WouldBlock.into()),
            }
        }
        self.current.read(buffer)
    }
}
