//! The `demur` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(demur::cli::main(std::env::args_os(), &[]))
}
