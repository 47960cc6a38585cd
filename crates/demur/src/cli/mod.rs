//! The demur command line: arguments, progress and messages. Each command is one library call.
//!
//! It is a module so that the Python package can install the same command as the binary.

mod commands;
mod flags;
#[cfg(unix)]
mod signals;
pub mod text;
mod watcher;

use std::ffi::OsString;
use std::io;

use clap::{CommandFactory, Parser};

use crate::Error;
use crate::cli::commands::Command;
use crate::cli::watcher::Watcher;
use crate::error::Result;

/// Multi-label classification that knows when not to answer.
#[derive(Parser)]
#[command(name = "demur", version, max_term_width = 100)]
#[command(after_help = "Example:\n  demur init && demur run demur.toml")]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Use at most this many threads [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    #[arg(display_order = 900)]
    threads: Option<u16>,
}

/// Runs a command as the process's whole work, and returns its exit status. It takes over the signals and the panic hook.
///
/// `program` is the path and the first arguments that Slurm's scripts call; if empty, the running executable.
pub fn main(arguments: impl IntoIterator<Item = OsString>, program: &[String]) -> u8 {
    silence_caught_panics();
    let arguments = Arguments::parse_from(arguments);
    let watcher = Watcher::new(arguments.command.takes_config());
    let outcome = run(arguments, program, &watcher);
    watcher.clear();
    #[cfg(unix)]
    signals::wait_if_ending();
    match outcome {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => 0,
        Err(error) => {
            watcher.note(format_args!("error: {}", watcher.word(&error.message())));
            if matches!(error, Error::Usage(_)) { 2 } else { 1 }
        }
    }
}

/// Whether the reader of standard output has gone away, as `head` does. That is not a failure.
fn is_closed_pipe(error: &(dyn std::error::Error + 'static)) -> bool {
    std::iter::successors(Some(error), |&cause| cause.source())
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// A damaged file can make a decoder panic, which the reader reports as an error. This keeps it from being printed too.
pub fn silence_caught_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| {
        if !demur_data::is_catching_panics() {
            report(info);
        }
    }));
}

fn run(arguments: Arguments, program: &[String], watcher: &Watcher) -> Result<u8> {
    #[cfg(unix)]
    signals::watch().map_err(Error::invalid)?;
    if let Some(threads) = arguments.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global().map_err(Error::invalid)?;
    }
    arguments.command.run(Arguments::command, program, watcher)
}
