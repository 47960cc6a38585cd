//! How a download reports, and how it is stopped.

use std::path::Path;
use std::time::{Duration, Instant};

use demur_core::{Cancelled, Event, Observer, Warning, WarningKind};

/// How long a download may go without asking whether it is to stop.
pub(super) const TICK: Duration = Duration::from_millis(50);

/// Is told how a download goes. `()` ignores it all.
pub trait DownloadObserver {
    /// An attempt begins to get this many bytes from `address`, or 0 if nobody knows how many.
    fn started(&mut self, _file: &str, _address: &str, _bytes: u64) {}
    /// This many more bytes have arrived.
    fn advanced(&mut self, _bytes: u64) {}
    /// The attempt has failed. Another may follow.
    fn failed(&mut self, _reason: &str) {}
    /// The file is checked and in its place.
    fn finished(&mut self, _path: &Path) {}
    /// Asked often, also while the server is silent. Once it is true, the download ends and leaves no file.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl DownloadObserver for () {}

pub(super) fn check_cancelled(observer: &dyn DownloadObserver) -> Result<(), Cancelled> {
    if observer.is_cancelled() { Err(Cancelled) } else { Ok(()) }
}

pub(super) fn sleep_until(end: Instant, observer: &dyn DownloadObserver) -> Result<(), Cancelled> {
    loop {
        check_cancelled(observer)?;
        match end.saturating_duration_since(Instant::now()) {
            Duration::ZERO => return Ok(()),
            left => std::thread::sleep(left.min(TICK)),
        }
    }
}

/// Tells an [`Observer`] of downloads, and lets it cancel them.
pub struct DownloadEvents<'a> {
    observer: &'a dyn Observer,
    step: String,
    done: u64,
    total: u64,
}

impl<'a> DownloadEvents<'a> {
    /// Each attempt is an [`Event::Download`] and then steps. One that fails is a warning.
    pub fn new(observer: &'a dyn Observer) -> Self {
        Self { observer, step: "downloading".into(), done: 0, total: 0 }
    }
}

impl DownloadObserver for DownloadEvents<'_> {
    fn started(&mut self, file: &str, address: &str, bytes: u64) {
        self.step = format!("downloading {file}");
        (self.done, self.total) = (0, bytes);
        self.observer.notify(Event::Download { file, address, bytes });
    }

    fn advanced(&mut self, bytes: u64) {
        self.done += bytes;
        if self.total > 0 {
            self.observer
                .notify(Event::Step { what: &self.step, share: self.done as f64 / self.total as f64 });
        }
    }

    fn failed(&mut self, reason: &str) {
        let warning = Warning::new(WarningKind::Download, format!("{} failed: {reason}", self.step));
        self.observer.notify(Event::Warning(&warning));
    }

    fn is_cancelled(&self) -> bool {
        self.observer.is_cancelled()
    }
}
