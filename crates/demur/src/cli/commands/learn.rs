//! The commands that learn from labelled rows and save the result: `fit` and `calibrate`.

use std::path::PathBuf;

use crate::cli::flags::{FolderFlag, ProbabilityFlags, TableFlags, TruthFlags, show_feature_flags};
use crate::cli::text;
use crate::cli::watcher::Watcher;
use crate::error::Result;
use crate::{CalibrateOptions, CalibrationMethod, Error, FitOptions, Fitted, LearnerOptions};

/// Train a model on all rows of a data set, and save it
#[derive(clap::Args)]
#[command(mut_args = show_feature_flags, after_help = "Examples:
  demur fit tickets.csv --text body --labels list:tags --id ticket -o tickets.model
  demur fit emotions --learner ecc+svm --set chains=10 --set c=2 -o emotions.model
  demur fit scene --learner br+lr --set 'select={ c = [0.01, 0.1, 1] }' -o scene.model")]
pub(crate) struct Fit {
    /// A file of features and labels, or a data set's name
    data: PathBuf,

    /// auto (logistic regression that tunes and calibrates itself), br+lr, ecc+lr, br+svm, ecc+svm, pcc+lr, credal or
    /// prior
    #[arg(long, value_name = "NAME", default_value = "auto", value_parser = LearnerOptions::named)]
    learner: LearnerOptions,

    /// An option of the learner: c, standardise, solver, calibrate, select; kernel, gamma, svm_loss (svm); chains,
    /// chain_on (ecc); s, strategy, bins, epsilon (credal). May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,

    /// The random seed of the chains' orders and the inner folds
    #[arg(long, default_value_t = 0)]
    seed: u64,

    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    #[command(flatten)]
    folder: FolderFlag,
    #[command(flatten)]
    table: TableFlags,
}

fn setting(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE, as in chains=10")?;
    Ok((key.trim().to_owned(), value.trim().trim_matches('"').to_owned()))
}

impl Fit {
    pub(super) fn run(self, watcher: &Watcher) -> Result {
        let learner = self.learner.with(self.set).map_err(|error| Error::usage(format!("--set: {error}")))?;
        let read = self.table.options(self.folder.data_dir);
        let options = FitOptions { read, seed: self.seed, output: Some(self.output.clone()) };
        let Fitted { model, selected, calibrator, rows, seconds, .. } =
            crate::fit(&self.data, &learner, &options, watcher)?;
        for setting in selected {
            watcher.note(format_args!("Selected {} = {}", setting.key(), setting.value()));
        }
        if let Some(method) = calibrator {
            watcher.note(format_args!("Calibrator: {method}"));
        }
        let size =
            format!("rows: {rows}, features: {}, labels: {}", model.columns().len(), model.labels().len());
        let (name, time, file) = (learner.name(), text::duration(seconds), self.output.display());
        watcher.note(format_args!("Fitted {name} in {time} ({size}), and saved it as {file}"));
        Ok(())
    }
}

/// Correct a model's probabilities from held-out rows, and learn which labels go together
///
/// The rows must be unseen in training, and drawn like future ones. decide, predict and tune take the result as
/// --calibration.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  demur calibrate scores.csv --truth held-out.csv -o scores.calibration
  demur decide new-scores.csv --calibration scores.calibration --loss f1 --cost 0.5/K")]
pub(crate) struct Calibrate {
    #[command(flatten)]
    input: ProbabilityFlags,

    /// platt fits a slope and a shift for each label, and isotonic any rising curve. count also learns how many labels
    /// a row has, and joint which go together. auto chooses by cross-validation
    #[arg(long, value_name = "auto|platt|isotonic|count|joint", default_value = "auto")]
    method: CalibrationMethod,

    /// The calibration file to write; without it, demur only reports what calibrating would gain
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    truth: TruthFlags,
}

impl Calibrate {
    pub(super) fn run(self, watcher: &Watcher) -> Result {
        let (truth, read) = self.truth.into_parts();
        let options =
            CalibrateOptions { read: self.input.scaled(read), method: self.method, output: self.output };
        let calibrated = crate::calibrate(&self.input.probabilities, &truth, &options, watcher)?;
        watcher.print_as(self.json, &calibrated, text::calibrated)?;
        if let Some(path) = &options.output {
            watcher.note(format_args!("Wrote {0}. Use it with: --calibration {0}", path.display()));
        }
        Ok(())
    }
}
