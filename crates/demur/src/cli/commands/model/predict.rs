use std::path::PathBuf;

use crate::{Model, Wanted};

use crate::cli::commands::data::{DataFlags, FolderFlag};
use crate::cli::commands::review::{CalibrationFlag, OutputFlags, PolicyFlags, print_summary};
use crate::cli::failure::{Failure, Result};
use crate::cli::watcher::Watcher;

/// Predict with a saved model: 1, 0 or ? for each label, or the probabilities
///
/// Features are found by name, and the labels need not be there. The output is that of `demur decide`. A credal
/// model abstains by its own bounds, and takes no policy.
#[derive(clap::Args)]
#[command(mut_arg("nominal", |flag| flag.hide(true)))]
#[command(mut_arg("text", |flag| flag.hide(true)))]
#[command(after_help = "Example:
  demur predict tickets.model new.csv --policy policy.toml --review-queue queue.csv -o tags.csv
  demur predict tickets.model held-out.csv --probabilities -o scores.csv")]
pub(crate) struct Arguments {
    /// A file that `demur fit` wrote
    model: PathBuf,

    /// A file of features, a data set's name, or - for standard input
    data: PathBuf,

    /// Write each label's probability, as `demur decide` and `demur tune` read it
    #[arg(long, conflicts_with_all = ["bounds", "review_queue", "review_sheet", "cost", "cap"])]
    probabilities: bool,

    /// Write a credal model's lower and upper probability of each label
    #[arg(long, conflicts_with_all = ["calibration", "review_queue", "review_sheet", "cost", "cap"])]
    bounds: bool,

    #[command(flatten)]
    outputs: OutputFlags,

    #[command(flatten)]
    folder: FolderFlag,

    #[command(flatten)]
    policy: PolicyFlags,

    #[command(flatten)]
    calibration: CalibrationFlag,

    #[command(flatten)]
    columns: DataFlags,
}

pub(super) fn run(arguments: Arguments, watcher: &Watcher) -> Result<()> {
    let model = Model::open(&arguments.model)?;
    let flags = &arguments.policy;
    let (policy, calibration);
    let wanted = if arguments.probabilities || arguments.bounds {
        if flags.is_given() {
            return Err(Failure::usage(
                "--probabilities and --bounds decide nothing; leave out either that or the policy",
            ));
        }
        calibration = arguments.calibration.open()?;
        match &calibration {
            _ if arguments.bounds => Wanted::Bounds,
            Some(calibration) => Wanted::Calibrated(calibration),
            None => Wanted::Probabilities,
        }
    } else {
        policy = match (model.options().is_credal(), flags.is_given()) {
            (true, false) if arguments.calibration.open()?.is_some() => {
                return Err(Failure::usage(
                    "a credal model has no probabilities to calibrate; leave out --calibration",
                ));
            }
            (true, false) => None,
            // Complete or not, the call refuses it, and says why.
            (true, true) => Some(flags.or_plain()?),
            (false, _) => Some(arguments.calibration.added_to(flags.required()?)?),
        };
        Wanted::Decisions(policy.as_ref())
    };

    let options = arguments.folder.read_options(&arguments.columns);
    let summary = crate::predict_to(
        &model,
        &arguments.data,
        wanted,
        &options,
        &arguments.outputs.outputs(&arguments.data),
        watcher,
    )?;
    watcher.finish();
    if matches!(wanted, Wanted::Decisions(_)) {
        print_summary(&summary);
    }
    Ok(())
}
