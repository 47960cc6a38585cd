use crate::cli::console;
use crate::cli::failure::Result;

/// Print a script that completes demur's commands in your shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  demur completions bash > ~/.local/share/bash-completion/completions/demur"
)]
pub(crate) struct Arguments {
    /// The shell to write it for
    shell: clap_complete::Shell,
}

pub(crate) fn run(arguments: Arguments, mut command: clap::Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "demur", &mut script);
    console::print(String::from_utf8_lossy(&script).trim_end())
}
