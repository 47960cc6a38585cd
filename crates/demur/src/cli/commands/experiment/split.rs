use std::path::PathBuf;

use crate::cli::commands::data::FolderFlag;
use crate::cli::failure::Result;
use crate::cli::watcher::Watcher;
use crate::experiment::{Config, RunOptions};

/// Write each row's folds and noisy labels, for a learner outside demur
///
/// The columns are dataset, row, repeat, fold and the identifiers; numbers count from 0. With label noise, each
/// fold lists all rows, with noise, rate, beta, part (train or test) and the labels to train on.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  demur split demur.toml -o folds.csv")]
pub(crate) struct Arguments {
    /// The experiment's TOML file
    config: PathBuf,

    /// Write to this file, as .csv, .tsv or .parquet [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    folder: FolderFlag,
}

pub(super) fn run(Arguments { config, output, folder }: Arguments, watcher: &Watcher) -> Result<()> {
    let options = RunOptions::new().data_dir(folder.folder().path());
    let output = output.unwrap_or("-".into());
    Ok(crate::experiment::write_splits(&Config::read(config)?, &options, &output, watcher)?)
}
