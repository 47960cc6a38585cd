use std::path::PathBuf;

use crate::{FitOptions, Fitted, LearnerOptions};

use crate::cli::commands::data::{DataFlags, FolderFlag};
use crate::cli::console;
use crate::cli::failure::{Failure, Result};
use crate::cli::progress::duration;
use crate::cli::watcher::Watcher;

/// Train a learner on all rows of a data set, and save it with its preprocessing
#[derive(clap::Args)]
#[command(after_help = "Example:
  demur fit tickets.csv --text body --labels list:tags --id ticket -o tickets.model
  demur fit emotions --learner ecc+svm --set chains=10 --set c=2 -o emotions.model
  demur fit scene --learner br+lr --set 'select={ c = [0.01, 0.1, 1] }' --set calibrate=auto -o scene.model")]
pub(crate) struct Arguments {
    /// A file of features and labels, or a data set's name
    data: PathBuf,

    /// auto (logistic regression that selects C and is calibrated), br+lr, ecc+lr, br+svm, ecc+svm, pcc+lr, credal, or prior
    #[arg(long, value_name = "NAME", default_value = "auto", value_parser = LearnerOptions::named)]
    learner: LearnerOptions,

    /// An option, as in a config: c, standardise, solver, calibrate, select; kernel, gamma, svm_loss (svm); chains, chain_on (ecc); s, strategy,
    /// bins, epsilon (credal). May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,

    /// Fixes the chains' orders and all inner folds
    #[arg(long, default_value_t = 0)]
    seed: u64,

    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    #[command(flatten)]
    folder: FolderFlag,

    #[command(flatten)]
    columns: DataFlags,
}

fn setting(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE, as in chains=10")?;
    Ok((key.trim().to_owned(), value.trim().trim_matches('"').to_owned()))
}

pub(super) fn run(
    Arguments { data, learner, set, seed, output, folder, columns }: Arguments,
    watcher: &Watcher,
) -> Result<()> {
    let learner = learner.with(set).map_err(|error| Failure::usage(format!("--set: {error}")))?;
    let options = FitOptions { read: folder.read_options(&columns), seed, output: Some(output.clone()) };

    let Fitted { model, selected, calibrator, rows, seconds, .. } =
        crate::fit(&data, &learner, &options, watcher)?;
    watcher.finish();
    for setting in selected {
        console::note(format_args!("Selected {} = {}", setting.key(), setting.value()));
    }
    if let Some(method) = calibrator {
        console::note(format_args!("Calibrator: {method}"));
    }
    console::note(format_args!(
        "Fitted {} in {} (rows: {rows}, features: {}, labels: {}), and saved it as {}",
        learner.name(),
        duration(seconds),
        model.columns().len(),
        model.labels().len(),
        output.display()
    ));
    Ok(())
}
