use std::path::PathBuf;

use anyhow::bail;
use demur_experiment::Config;

use crate::console;

/// Write a commented config that runs as it is
#[derive(clap::Args)]
#[command(after_help = "Example:\n  demur init && demur run demur.toml")]
pub(crate) struct Arguments {
    /// The file to write, which must not exist yet
    #[arg(default_value = "demur.toml")]
    file: PathBuf,
}

pub(super) fn run(Arguments { file }: Arguments) -> anyhow::Result<()> {
    let name = file.display();
    if file.symlink_metadata().is_ok() {
        bail!("{name} exists; move it away, or give another name, as in `demur init other.toml`");
    }
    demur_data::write_atomic(&file, Config::STARTER)?;
    console::note(format_args!("Wrote {name}. Run it with: demur run {name}"));
    Ok(())
}
