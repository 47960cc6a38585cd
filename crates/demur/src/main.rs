//! The demur command line: arguments, progress and messages. Each command is one library call.

mod commands;
mod console;
mod progress;
#[cfg(unix)]
mod signals;

use std::process::ExitCode;

use clap::Parser;

/// Multi-label classification that knows when not to answer.
#[derive(Parser)]
#[command(name = "demur", version, max_term_width = 100)]
#[command(after_help = "Example:\n  demur init && demur run demur.toml")]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,

    /// Use at most this many threads [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    #[arg(display_order = 900)]
    threads: Option<u16>,
}

fn main() -> ExitCode {
    // A damaged file can make a decoder panic, which the reader reports as an error.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| {
        if !demur_data::is_catching_panics() {
            report(info);
        }
    }));
    let outcome = run(Arguments::parse());
    #[cfg(unix)]
    signals::wait_if_ending();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if console::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            console::note(format_args!("error: {}", console::explain(&error)));
            ExitCode::from(if error.is::<console::Usage>() { 2 } else { 1 })
        }
    }
}

fn run(arguments: Arguments) -> anyhow::Result<()> {
    #[cfg(unix)]
    signals::watch()?;
    if let Some(threads) = arguments.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    arguments.command.run()
}
