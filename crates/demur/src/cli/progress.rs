//! Progress on standard error: a bar with the time left on a terminal, and now and then a plain line elsewhere.

use std::fmt::Display;
use std::io::IsTerminal;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::console;

const TICKS: u64 = 10_000;
/// A log gets no more than one line in this time.
const BETWEEN_LINES: Duration = Duration::from_secs(5);

/// Shows one step at a time. It may be told from any thread.
#[derive(Default)]
pub(crate) struct Progress(Mutex<Option<Step>>);

struct Step {
    what: String,
    detail: String,
    share: f64,
    started: Instant,
    last_line: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    /// Notes the share of a step that is done. A new step ends the one before.
    pub(crate) fn set(&self, what: &str, share: f64) {
        let mut current = self.lock();
        let step = match &mut *current {
            Some(step) if step.what == what => step,
            other => {
                // The old bar must leave the line before the new one is drawn.
                *other = None;
                other.insert(Step::start(what))
            }
        };
        step.share = share.clamp(0.0, 1.0);
        step.show();
    }

    /// Sets the words that follow the share, such as a count of jobs.
    pub(crate) fn describe(&self, detail: String) {
        self.lock().iter_mut().for_each(|step| step.detail.clone_from(&detail));
    }

    /// Writes a line without breaking the bar.
    pub(crate) fn note(&self, text: impl Display) {
        match self.lock().as_ref().and_then(|step| step.bar.as_ref()) {
            Some(bar) => bar.suspend(|| console::note(text)),
            None => console::note(text),
        }
    }

    /// Ends the step, and clears its bar.
    pub(crate) fn finish(&self) {
        *self.lock() = None;
    }

    fn lock(&self) -> MutexGuard<'_, Option<Step>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Step {
    fn start(what: &str) -> Self {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {elapsed_precise} {msg}").ok();
        let bar = style.filter(|_| std::io::stderr().is_terminal()).map(|style| {
            let bar = ProgressBar::new(TICKS).with_style(style).with_prefix(what.to_owned());
            bar.enable_steady_tick(Duration::from_millis(250));
            bar
        });
        let now = Instant::now();
        Self { what: what.to_owned(), detail: String::new(), share: 0.0, started: now, last_line: now, bar }
    }

    fn show(&mut self) {
        match &self.bar {
            Some(bar) => {
                bar.set_position((self.share * TICKS as f64) as u64);
                bar.set_message(self.status());
            }
            None if self.last_line.elapsed() >= BETWEEN_LINES => {
                self.last_line = Instant::now();
                console::note(format_args!("{}: {}", self.what, self.status()));
            }
            None => {}
        }
    }

    fn status(&self) -> String {
        let mut status = format!("{:.0}%{}", (100.0 * self.share).floor(), self.detail);
        let spent = self.started.elapsed().as_secs_f64();
        // An estimate from the first moments would be noise.
        if spent > 1.0 && self.share > 1e-4 {
            let left = spent * (1.0 - self.share) / self.share;
            status += &format!(", about {} left", duration(left.ceil()));
        }
        status
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

/// A time as a person would say it.
pub(crate) fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..10 => format!("{} s", (seconds * 10.0).round() / 10.0),
        whole @ 10..100 => format!("{whole} s"),
        whole @ 100..3600 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole % 3600 / 60),
    }
}
