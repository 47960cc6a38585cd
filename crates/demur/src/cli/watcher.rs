//! All that a command says: results, warnings and progress. Nothing here panics on a closed stream, as `println!` would.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use crate::cli::text::duration;
use crate::error::Result;
use crate::words::counted;
use crate::{Argument, Error, Event, Hint, Message, Observer};

const TICKS: u64 = 10_000;
/// Without a terminal, progress is a plain line, at most this often.
const LOG_INTERVAL: Duration = Duration::from_secs(5);

pub(crate) struct Watcher {
    /// Whether the user sets things in a config, and not by flags.
    takes_config: bool,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    step: Option<Step>,
    ended_jobs: usize,
    pending_jobs: usize,
}

/// Dropping it clears its bar.
struct Step {
    what: String,
    bar: ProgressBar,
    last_logged: Instant,
}

impl Watcher {
    pub(crate) fn new(takes_config: bool) -> Self {
        Self { takes_config, progress: Mutex::default() }
    }

    /// Writes a result to standard output. A reader that has gone away does not stop the command, so that it cannot
    /// hide a failure.
    pub(crate) fn print(&self, text: impl Display) -> Result {
        self.clear();
        match writeln!(io::stdout().lock(), "{text}") {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::invalid(error)),
            _ => Ok(()),
        }
    }

    /// Prints `result` as JSON, or else its `text`.
    pub(crate) fn print_as<T: serde::Serialize>(
        &self,
        json: bool,
        result: &T,
        text: impl Fn(&T) -> String,
    ) -> Result {
        self.print(if json {
            serde_json::to_string_pretty(result).map_err(Error::invalid)?
        } else {
            text(result)
        })
    }

    /// Ends any progress bar, and writes a line to standard error.
    pub(crate) fn note(&self, text: impl Display) {
        self.clear();
        log(text);
    }

    pub(crate) fn clear(&self) {
        self.progress().step = None;
    }

    /// The message, with its hints as flags or as a config's keys.
    pub(crate) fn word(&self, message: &Message) -> String {
        let flag = |argument: &Argument| format!("--{}", argument.name().replace('_', "-"));
        message.worded(|hint| match hint {
            Hint::Workflow(name) => format!("`demur {name}`"),
            _ if self.takes_config && !matches!(hint, Hint::Argument(Argument::Out)) => hint.plain(),
            Hint::Argument(argument) => flag(argument),
            Hint::Value(argument, value) => format!("{} {value}", flag(argument)),
            Hint::Setting(key, value) => format!("--set {key}={value}"),
        })
    }

    /// Writes a line above any progress bar.
    fn interject(&self, text: impl Display) {
        match &self.progress().step {
            Some(step) => step.bar.suspend(|| log(text)),
            None => log(text),
        }
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Watcher {
    fn notify(&self, event: Event<'_>) {
        match event {
            Event::Step { what, share } => self.progress().show(what, share.clamp(0.0, 1.0)),
            Event::Warning(warning) => {
                self.interject(format_args!("warning: {}", self.word(&warning.message)))
            }
            Event::Download { file, address, bytes } => {
                self.note(format_args!("Downloading {file} ({}) from {address}", HumanBytes(bytes)));
            }
            Event::TrainingStarted { stored, pending } => {
                self.progress().pending_jobs = pending;
                let jobs = counted(stored + pending, "job");
                self.note(format_args!("{jobs}: {stored} in the store, {pending} to train"));
            }
            Event::JobFinished { .. } => self.progress().ended_jobs += 1,
            Event::JobFailed { job, error } => {
                self.progress().ended_jobs += 1;
                self.interject(format_args!("failed: {job}: {}", self.word(error)));
            }
            Event::TrainingFinished { trained, seconds } if trained > 0 => {
                self.note(format_args!("Trained {} in {}", counted(trained, "job"), duration(seconds)));
            }
            _ => {}
        }
    }
}

impl Progress {
    fn show(&mut self, what: &str, share: f64) {
        if self.step.as_ref().is_some_and(|step| step.what != what) {
            // The old bar must leave the line before the new one is drawn.
            self.step = None;
        }
        let step = self.step.get_or_insert_with(|| Step::start(what));
        if step.bar.is_hidden() && step.last_logged.elapsed() < LOG_INTERVAL {
            return;
        }
        let mut status = format!("{:.0}%", (100.0 * share).floor());
        if what == "training" && self.pending_jobs > 0 {
            status += &format!(", {} of {}", self.ended_jobs, counted(self.pending_jobs, "job"));
        }
        let spent = step.bar.elapsed().as_secs_f64();
        // An estimate from the first moments would be noise.
        if spent > 1.0 && share > 1e-4 {
            status += &format!(", about {} left", duration((spent * (1.0 - share) / share).ceil()));
        }
        if step.bar.is_hidden() {
            step.last_logged = Instant::now();
            log(format_args!("{what}: {status}"));
        } else {
            step.bar.set_position((share * TICKS as f64) as u64);
            step.bar.set_message(status);
        }
    }
}

impl Step {
    fn start(what: &str) -> Self {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {elapsed_precise} {msg}");
        let bar =
            ProgressBar::new(TICKS).with_style(style.expect("it is valid")).with_prefix(what.to_owned());
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(250));
        }
        Self { what: what.to_owned(), bar, last_logged: Instant::now() }
    }
}

fn log(text: impl Display) {
    // With standard error gone there is nowhere to report the failure.
    _ = writeln!(io::stderr().lock(), "{text}");
}
