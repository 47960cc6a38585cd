use std::path::PathBuf;

use crate::{CalibrationMethod, Cost, Goal, LabelShare, ReadOptions, Target, TuneOptions};

use super::flags::{CalibrationFlag, LossFlags, ProbabilityFlags, TruthFlags, share};
use crate::cli::failure::{Failure, Result};
use crate::cli::watcher::Watcher;
use crate::cli::{console, text};

/// Find the policy that meets your targets with the least review, and certify it
///
/// The rows must be held out: unseen in training, and drawn like future ones. If no policy meets the targets, demur
/// says what can be had, writes no policy, and exits with status 1.
#[derive(clap::Args)]
#[command(mut_arg("nominal", |flag| flag.hide(true)))]
#[command(mut_arg("text", |flag| flag.hide(true)))]
#[command(after_help = "Example:
  demur tune scores.csv --truth held-out.csv --min-precision 90% --min-recall 80% -o policy.toml
  demur tune scores.csv --truth held-out.csv --min-precision 95% --row-budget 30%
  demur tune scores.csv --truth held-out.csv --max-row-error 10%
  demur tune scores.csv --truth held-out.csv --label-recall legal=95% --group customer")]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: ProbabilityFlags,

    /// Write the policy file that decide, predict and evaluate take
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Print JSON, with shares from 0 to 1
    #[arg(long)]
    json: bool,

    /// Draw mistakes against effort, as .svg, .png or .pdf [without a name: trade-off.svg]
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "trade-off.svg")]
    plot: Option<PathBuf>,

    /// Write one page to send on: the summary, what more or less review would buy, and each label's figures
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    targets: TargetFlags,

    /// The probability, over the draw of the held-out rows, with which the guarantees hold
    #[arg(long, value_name = "P", default_value = "0.95", value_parser = share, help_heading = "Targets")]
    confidence: f64,

    /// Opening a row takes as long as answering this many labels, such as 20 or 0.5*K [default: K, all the labels; 0
    /// with --label-budget, --penalty or --open-cost]
    #[arg(long, value_name = "LABELS", allow_hyphen_values = true, help_heading = "Targets")]
    row_effort: Option<Cost>,

    /// The calibrator that the policy carries: auto, none, or a method of `demur calibrate` [default: auto]
    #[arg(long, value_name = "METHOD", conflicts_with = "calibration", help_heading = "Targets")]
    calibrate: Option<CalibrationMethod>,

    /// Rows with the same cell in this column belong together, such as one customer's tickets
    #[arg(long, value_name = "COLUMN", help_heading = "Targets")]
    group: Option<String>,

    /// No group has more rows than this, now or later [default: the most that one has here]
    #[arg(long, value_name = "N", requires = "group", help_heading = "Targets")]
    max_group_rows: Option<usize>,

    /// No row has more true labels than this, which lets recall be certified from fewer rows
    #[arg(long, value_name = "M", help_heading = "Targets")]
    max_true_labels: Option<usize>,

    #[command(flatten)]
    loss: LossFlags,

    #[command(flatten)]
    calibration: CalibrationFlag,

    #[command(flatten)]
    truth: TruthFlags,
}

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
struct TargetFlags {
    /// Send at most this share of the labels to review
    #[arg(long, value_name = "SHARE", value_parser = share, help_heading = "Targets")]
    label_budget: Option<f64>,

    /// Send at most this share of the rows to review
    #[arg(long, value_name = "SHARE", value_parser = share, help_heading = "Targets")]
    row_budget: Option<f64>,

    /// Guarantee that at most this share of the decided labels is wrong
    #[arg(long, value_name = "SHARE", value_parser = share, help_heading = "Targets")]
    max_label_error: Option<f64>,

    /// Guarantee that at least this share of the applied labels is right
    #[arg(long, value_name = "SHARE", value_parser = share, help_heading = "Targets")]
    min_precision: Option<f64>,

    /// Guarantee that at least this share of the true labels is applied or sent for review
    #[arg(long, value_name = "SHARE", value_parser = share, help_heading = "Targets")]
    min_recall: Option<f64>,

    /// Guarantee that at most this share of the rows that nobody opens has a mistake
    #[arg(long, value_name = "SHARE", value_parser = share, help_heading = "Targets")]
    max_row_error: Option<f64>,

    /// Guarantee a precision for the named label, or for each; may be repeated
    #[arg(long, value_name = "[NAME=]SHARE", value_parser = label_share, help_heading = "Targets")]
    label_precision: Vec<LabelShare>,

    /// Guarantee a recall for the named label, or for each; may be repeated
    #[arg(long, value_name = "[NAME=]SHARE", value_parser = label_share, help_heading = "Targets")]
    label_recall: Vec<LabelShare>,
}

impl TargetFlags {
    fn targets(&self) -> Vec<Target> {
        let targets = [
            self.label_budget.map(Target::LabelBudget),
            self.row_budget.map(Target::RowBudget),
            self.max_label_error.map(Target::MaxLabelError),
            self.min_precision.map(Target::MinPrecision),
            self.min_recall.map(Target::MinRecall),
            self.max_row_error.map(Target::MaxRowError),
        ];
        targets.into_iter().flatten().collect()
    }
}

fn label_share(text: &str) -> std::result::Result<LabelShare, &'static str> {
    Ok(match text.rsplit_once('=') {
        Some((label, number)) => LabelShare { label: Some(label.to_owned()), share: share(number.trim())? },
        None => LabelShare { label: None, share: share(text)? },
    })
}

pub(super) fn run(arguments: Arguments, watcher: &Watcher) -> Result<()> {
    let policy = arguments.calibration.added_to(arguments.loss.policy(None)?)?;
    let goal = Goal {
        targets: arguments.targets.targets(),
        confidence: arguments.confidence,
        label_precision: arguments.targets.label_precision,
        label_recall: arguments.targets.label_recall,
        // A penalty that is named is all that abstaining costs.
        row_effort: arguments.row_effort.or(arguments.loss.penalty.map(|_| Cost::ZERO)),
        calibrate: Some(arguments.calibrate.unwrap_or_default()),
        group: arguments.group,
        max_group_rows: arguments.max_group_rows,
        max_true_labels: arguments.max_true_labels,
    };
    let read = ReadOptions { scale: arguments.input.scale(), ..arguments.truth.read_options() };
    let options =
        TuneOptions { read, output: arguments.output, plot: arguments.plot, report: arguments.report };

    let tuned = crate::tune(
        &arguments.input.probabilities,
        &arguments.truth.truth,
        &policy,
        &goal,
        &options,
        watcher,
    )?;
    watcher.finish();
    if arguments.json {
        console::print_json(&tuned)?;
    } else {
        console::print(watcher.word(&text::tuned(&tuned)))?;
    }
    if tuned.policy.is_none() {
        let unwritten = if options.output.is_some() { ", so no policy was written" } else { "" };
        return Err(Failure::failed(format!("no policy can be certified for these targets{unwritten}")));
    }
    Ok(())
}
