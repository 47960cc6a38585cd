use std::path::PathBuf;

use crate::cli::flags::{CalibrationFlag, LossFlags, ProbabilityFlags, TruthFlags, share};
use crate::cli::text;
use crate::cli::watcher::Watcher;
use crate::error::Result;
use crate::{CalibrationMethod, Cost, Error, Goal, LabelShare, Target, TuneOptions};

/// Find the policy that meets your targets with the least review, and certify it
///
/// The rows must be held out: unseen in training, and drawn like future ones. Give at least one target, as 0.9 or 90%.
/// If no policy meets them, demur suggests looser ones, writes no policy, and exits with status 1.
#[derive(clap::Args)]
#[command(
    override_usage = "demur tune [OPTIONS] <PROBS> --truth <DATA> <TARGETS>",
    after_help = "Examples:
  demur tune scores.csv --truth held-out.csv --min-precision 90% --min-recall 80% -o policy.toml
  demur tune scores.csv --truth held-out.csv --min-precision 95% --row-budget 30%
  demur tune scores.csv --truth held-out.csv --label-recall legal=95% --group customer"
)]
pub(crate) struct Tune {
    #[command(flatten)]
    input: ProbabilityFlags,

    /// The policy file to write, for decide, predict and evaluate
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Print JSON, with shares from 0 to 1
    #[arg(long)]
    json: bool,

    /// Plot mistakes against review effort, as .svg, .png or .pdf [without a name: trade-off.svg]
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "trade-off.svg")]
    plot: Option<PathBuf>,

    /// Write a page to share: the summary, what more or less review would buy, and each label's figures
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    /// The probability that all guarantees hold, over the draw of the held-out rows
    #[arg(long, value_name = "P", default_value = "0.95", value_parser = share)]
    confidence: f64,

    /// The time to open a row, as a number of labels answered, such as 20 or 0.5*K [default: K, the number of labels; 0
    /// with --label-budget, --penalty or --open-cost]
    #[arg(long, value_name = "LABELS", allow_hyphen_values = true)]
    row_effort: Option<Cost>,

    /// The calibrator to fit for the policy: auto, none, or a method of `demur calibrate`
    #[arg(long, value_name = "METHOD", default_value = "auto", conflicts_with = "calibration")]
    calibrate: CalibrationMethod,

    /// The column that marks related rows, such as one customer's tickets
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,

    /// Promise that no group will ever have more rows [default: the largest group here]
    #[arg(long, value_name = "N", requires = "group")]
    max_group_rows: Option<usize>,

    /// Promise that no row has more true labels, so that recall can be certified from fewer rows
    #[arg(long, value_name = "M")]
    max_true_labels: Option<usize>,

    #[command(flatten)]
    targets: TargetFlags,
    #[command(flatten)]
    loss: LossFlags,
    #[command(flatten)]
    calibration: CalibrationFlag,
    #[command(flatten)]
    truth: TruthFlags,
}

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
#[command(next_help_heading = "Targets")]
struct TargetFlags {
    /// Guarantee that at least this share of the applied labels is right
    #[arg(long, value_name = "SHARE", value_parser = share)]
    min_precision: Option<f64>,

    /// Guarantee that at least this share of the true labels is applied or sent for review
    #[arg(long, value_name = "SHARE", value_parser = share)]
    min_recall: Option<f64>,

    /// Guarantee that at most this share of the decided labels is wrong
    #[arg(long, value_name = "SHARE", value_parser = share)]
    max_label_error: Option<f64>,

    /// Guarantee that at most this share of the unreviewed rows has a mistake
    #[arg(long, value_name = "SHARE", value_parser = share)]
    max_row_error: Option<f64>,

    /// Guarantee a precision for the named label, or for each; may be repeated
    #[arg(long, value_name = "[NAME=]SHARE", value_parser = label_share)]
    label_precision: Vec<LabelShare>,

    /// Guarantee a recall for the named label, or for each; may be repeated
    #[arg(long, value_name = "[NAME=]SHARE", value_parser = label_share)]
    label_recall: Vec<LabelShare>,

    /// Send at most this share of the labels to review
    #[arg(long, value_name = "SHARE", value_parser = share)]
    label_budget: Option<f64>,

    /// Send at most this share of the rows to review
    #[arg(long, value_name = "SHARE", value_parser = share)]
    row_budget: Option<f64>,
}

fn label_share(text: &str) -> std::result::Result<LabelShare, &'static str> {
    Ok(match text.rsplit_once('=') {
        Some((label, number)) => LabelShare { label: Some(label.to_owned()), share: share(number.trim())? },
        None => LabelShare { label: None, share: share(text)? },
    })
}

impl Tune {
    pub(super) fn run(self, watcher: &Watcher) -> Result {
        let policy = self.calibration.added_to(self.loss.policy(None, None)?)?;
        let targets = [
            self.targets.label_budget.map(Target::LabelBudget),
            self.targets.row_budget.map(Target::RowBudget),
            self.targets.max_label_error.map(Target::MaxLabelError),
            self.targets.min_precision.map(Target::MinPrecision),
            self.targets.min_recall.map(Target::MinRecall),
            self.targets.max_row_error.map(Target::MaxRowError),
        ];
        let goal = Goal {
            targets: targets.into_iter().flatten().collect(),
            confidence: self.confidence,
            label_precision: self.targets.label_precision,
            label_recall: self.targets.label_recall,
            // A penalty that is named is all that abstaining costs.
            row_effort: self.row_effort.or(self.loss.penalty.map(|_| Cost::ZERO)),
            calibrate: Some(self.calibrate),
            group: self.group,
            max_group_rows: self.max_group_rows,
            max_true_labels: self.max_true_labels,
        };
        let (truth, read) = self.truth.into_parts();
        let read = self.input.scaled(read);
        let options = TuneOptions { read, output: self.output, plot: self.plot, report: self.report };
        let tuned = crate::tune(&self.input.probabilities, &truth, &policy, &goal, &options, watcher)?;
        watcher.print_as(self.json, &tuned, |tuned| watcher.word(&text::tuned(tuned)))?;
        if tuned.policy.is_none() {
            let unwritten = if options.output.is_some() { ", so no policy was written" } else { "" };
            return Err(Error::invalid(format!("no policy can be certified for these targets{unwritten}")));
        }
        Ok(())
    }
}
