use std::path::PathBuf;

use crate::experiment::Config;

use crate::cli::console;
use crate::cli::failure::{Failure, Result};

/// Write a commented config that runs as it is
#[derive(clap::Args)]
#[command(after_help = "Example:\n  demur init && demur run demur.toml")]
pub(crate) struct Arguments {
    /// The file to write, which must not exist yet
    #[arg(default_value = "demur.toml")]
    file: PathBuf,
}

pub(super) fn run(Arguments { file }: Arguments) -> Result<()> {
    let name = file.display();
    if file.symlink_metadata().is_ok() {
        return Err(Failure::failed(format!(
            "{name} exists; move it away, or give another name, as in `demur init other.toml`"
        )));
    }
    demur_data::files::write_atomic(&file, Config::STARTER)?;
    console::note(format_args!("Wrote {name}. Run it with: demur run {name}"));
    Ok(())
}
