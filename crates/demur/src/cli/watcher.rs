//! Shows a workflow's events on standard error.

use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Event, Message, Observer};
use indicatif::HumanBytes;

use crate::cli::console::counted;
use crate::cli::progress::{Progress, duration};
use crate::cli::wording::Wording;

pub(crate) struct Watcher {
    wording: Wording,
    progress: Progress,
    /// A run's jobs that have ended, and those that it set out to train.
    ended: AtomicUsize,
    pending: AtomicUsize,
}

impl Watcher {
    pub(crate) fn new(wording: Wording) -> Self {
        Self {
            wording,
            progress: Progress::default(),
            ended: AtomicUsize::new(0),
            pending: AtomicUsize::new(0),
        }
    }

    /// Clears any bar, so that a result can be printed.
    pub(crate) fn finish(&self) {
        self.progress.finish();
    }

    pub(crate) fn word(&self, message: &Message) -> String {
        self.wording.word(message)
    }

    fn note(&self, text: impl Display) {
        self.progress.note(text);
    }
}

impl Observer for Watcher {
    fn notify(&self, event: Event<'_>) {
        match event {
            Event::Step { what, share } => {
                let pending = self.pending.load(Ordering::Relaxed);
                if what == "training" && pending > 0 {
                    let ended = self.ended.load(Ordering::Relaxed);
                    self.progress.describe(format!(", {ended} of {}", counted(pending, "job")));
                }
                self.progress.set(what, share);
            }
            Event::Warning(warning) => self.note(format_args!("warning: {}", self.word(&warning.message))),
            Event::Download { file, address, bytes } => {
                self.finish();
                self.note(format_args!("Downloading {file} ({}) from {address}", HumanBytes(bytes)));
            }
            Event::TrainingStarted { stored, pending } => {
                self.finish();
                self.pending.store(pending, Ordering::Relaxed);
                self.note(format_args!(
                    "{}: {stored} in the store, {pending} to train",
                    counted(stored + pending, "job")
                ));
            }
            Event::JobFinished { .. } => _ = self.ended.fetch_add(1, Ordering::Relaxed),
            Event::JobFailed { job, error } => {
                self.ended.fetch_add(1, Ordering::Relaxed);
                self.note(format_args!("failed: {job}: {}", self.word(error)));
            }
            Event::TrainingFinished { trained, seconds } => {
                self.finish();
                if trained > 0 {
                    self.note(format_args!("Trained {} in {}", counted(trained, "job"), duration(seconds)));
                }
            }
            _ => {}
        }
    }
}
