//! The commands that write decisions: `decide`, `predict` and `merge`.

use std::path::PathBuf;

use crate::cli::flags::{
    CalibrationFlag, FolderFlag, OutputFlags, PolicyFlags, ProbabilityFlags, TableFlags,
};
use crate::cli::text;
use crate::cli::watcher::Watcher;
use crate::error::Result;
use crate::{Error, MergeOptions, Model, ReadOptions, Summary, Wanted};

/// Turn any model's probabilities into 1, 0 or ? for each label
///
/// Each row gets the prediction that minimises its expected loss plus the cost of review. The output has the
/// identifiers, the labels (under rank loss, positions from 1), the number of abstentions, and that expected total.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  demur decide scores.csv --cost 0.2
  demur decide scores.parquet --policy policy.toml --review-sheet sheet.xlsx -o tags.csv")]
pub(crate) struct Decide {
    #[command(flatten)]
    input: ProbabilityFlags,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    calibration: CalibrationFlag,
    #[command(flatten)]
    outputs: OutputFlags,
    #[command(flatten)]
    table: TableFlags,
}

impl Decide {
    pub(super) fn run(self, watcher: &Watcher) -> Result {
        let policy = self.calibration.added_to(self.policy.priced()?)?;
        let (input, options) = (&self.input.probabilities, self.input.scaled(self.table.options(None)));
        let summary = crate::decide_to(input, &policy, &options, &self.outputs.outputs(input), watcher)?;
        summarise(&summary, watcher);
        Ok(())
    }
}

fn summarise(summary: &Summary, watcher: &Watcher) {
    if !summary.identifiers.is_empty() {
        let names = demur_core::some_of(&summary.identifiers);
        watcher.note(format_args!("Passed through as identifiers: {names}"));
    }
    watcher.note(text::decided(summary));
}

/// Predict with a saved model: 1, 0 or ? for each label, or the probabilities
///
/// Features are found by name, and the labels need not be there. The output is that of `demur decide`. A credal
/// model abstains by its own bounds, and takes no policy.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("undecided")
    .conflicts_with_all(["LossFlags", "cost", "cap", "policy", "lists", "review_queue", "review_sheet"]))]
#[command(after_help = "Examples:
  demur predict tickets.model held-out.csv --probabilities -o scores.csv
  demur predict tickets.model new.csv --policy policy.toml --review-sheet sheet.xlsx -o tags.csv")]
pub(crate) struct Predict {
    /// A file that `demur fit` wrote
    model: PathBuf,

    /// A file of features, a data set's name, or - for standard input
    data: PathBuf,

    /// Write each label's probability instead of deciding, for `demur tune` or `demur decide`
    #[arg(long, group = "undecided")]
    probabilities: bool,

    /// Write a credal model's lower and upper probability of each label
    #[arg(long, group = "undecided", conflicts_with = "calibration")]
    bounds: bool,

    #[command(flatten)]
    folder: FolderFlag,
    #[command(flatten)]
    policy: PolicyFlags,
    #[command(flatten)]
    calibration: CalibrationFlag,
    #[command(flatten)]
    outputs: OutputFlags,
    #[command(flatten)]
    table: TableFlags,
}

impl Predict {
    pub(super) fn run(self, watcher: &Watcher) -> Result {
        let model = Model::open(&self.model)?;
        let (policy, calibration);
        let wanted = if self.bounds {
            Wanted::Bounds
        } else if self.probabilities {
            calibration = self.calibration.open()?;
            calibration.as_ref().map_or(Wanted::Probabilities, Wanted::Calibrated)
        } else if !model.options().is_credal() {
            policy = self.calibration.added_to(self.policy.priced()?)?;
            Wanted::Decisions(Some(&policy))
        } else if self.calibration.open()?.is_some() {
            return Err(Error::usage(
                "a credal model has no probabilities to calibrate; leave out --calibration",
            ));
        } else {
            // The call refuses any policy, and says why.
            policy = self.policy.policy()?;
            Wanted::Decisions(self.policy.is_given().then_some(&policy))
        };
        let (options, outputs) = (self.table.options(self.folder.data_dir), self.outputs.outputs(&self.data));
        let summary = crate::predict_to(&model, &self.data, wanted, &options, &outputs, watcher)?;
        if matches!(wanted, Wanted::Decisions(_)) {
            summarise(&summary, watcher);
        }
        Ok(())
    }
}

/// Merge reviewers' answers into the decisions, and record who decided each label
///
/// x, yes and 1 mean that a label applies, and no and 0 that it does not. A list in your_tags says yes to its labels,
/// and no to the others that the line asks for. A reviewer's answer always wins, and unanswered labels stay ?. The
/// sheet may have been sorted, filtered or saved in another format.
#[derive(clap::Args)]
#[command(mut_arg("label_values", |flag| flag.hide(true)))]
#[command(after_help = "Examples:
  demur merge tags.csv sheet.xlsx -o merged.csv
  demur merge tags.csv monday.xlsx tuesday.csv --data tickets.csv -o to-train-on.csv")]
pub(crate) struct Merge {
    /// The decisions, as `demur decide` or an earlier merge wrote them
    predictions: PathBuf,

    /// Filled-in review sheets, or other tables with an identifier and a column for each label
    #[arg(required = true)]
    answers: Vec<PathBuf>,

    /// Write to this file, as .csv, .tsv, .parquet, .jsonl or .xlsx; - is CSV on standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,

    /// Add each row's features from this table, so that `demur fit` can train on the output
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,

    /// The text that marks an abstention in the decisions, besides ?, NA and an empty cell
    #[arg(long, value_name = "TEXT", default_value = "?", allow_hyphen_values = true)]
    abstain_as: String,

    #[command(flatten)]
    table: TableFlags,
}

impl Merge {
    pub(super) fn run(self, watcher: &Watcher) -> Result {
        let read = ReadOptions { abstain_as: self.abstain_as, ..self.table.options(None) };
        let options = MergeOptions { read, output: Some(self.output), data: self.data.map(Into::into) };
        let merged = crate::merge(&self.predictions, &self.answers, &options, watcher)?;
        watcher.note(text::merged(&merged.counts));
        Ok(())
    }
}
