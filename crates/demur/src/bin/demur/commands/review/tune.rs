use std::path::PathBuf;

use demur::{Goal, Policy, Target, TuneOptions, Tuned, Verdict};

use super::flags::{CalibrationFlag, LossFlags, ProbabilityFlags, TruthFlags};
use super::shares::share_lines;
use crate::console::{self, percent};
use crate::failure::{Failure, Result};
use crate::watcher::Watcher;

/// Choose the cost from a review budget, or with a guarantee on the mistakes
///
/// The rows must be held out: unseen in training, and drawn like future ones. The loss is hamming unless another
/// is given. If no cost meets the targets, demur says what would, writes no policy, and exits with status 1.
#[derive(clap::Args)]
#[command(mut_arg("nominal", |flag| flag.hide(true)))]
#[command(after_help = "Example:
  demur tune scores.csv --truth held-out.csv --loss hamming --penalty sep --row-budget 0.1
  demur tune scores.csv --truth held-out.csv --min-precision 0.95 --min-recall 0.9 -o policy.toml")]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: ProbabilityFlags,

    /// Write the policy file that decide, predict and evaluate take
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Print JSON, with shares from 0 to 1
    #[arg(long)]
    json: bool,

    /// Draw mistakes against review, as .svg, .png or .pdf [without a name: trade-off.svg]
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "trade-off.svg")]
    plot: Option<PathBuf>,

    #[command(flatten)]
    targets: TargetFlags,

    /// The probability, over the draw of the held-out rows, with which the guarantees hold
    #[arg(long, value_name = "P", default_value = "0.95", value_parser = share, help_heading = "Targets")]
    confidence: f64,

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
}

impl TargetFlags {
    fn targets(&self) -> Vec<Target> {
        let targets = [
            self.label_budget.map(Target::LabelBudget),
            self.row_budget.map(Target::RowBudget),
            self.max_label_error.map(Target::MaxLabelError),
            self.min_precision.map(Target::MinPrecision),
            self.min_recall.map(Target::MinRecall),
        ];
        targets.into_iter().flatten().collect()
    }
}

fn share(text: &str) -> std::result::Result<f64, &'static str> {
    let number = text
        .strip_suffix('%')
        .map_or_else(|| text.parse(), |percent| format!("{}e-2", percent.trim()).parse());
    number
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("give a share from 0 to 1, such as 0.95 or 95%")
}

pub(super) fn run(arguments: Arguments, watcher: &Watcher) -> Result<()> {
    let policy = arguments.calibration.added_to(arguments.loss.policy(None)?, watcher)?;
    let mut goal = Goal::new(arguments.targets.targets());
    goal.confidence = arguments.confidence;
    let mut options = TuneOptions::default();
    options.read = arguments.truth.read_options();
    options.read.scale = arguments.input.scale();
    options.output = arguments.output;
    options.plot = arguments.plot;

    let tuned = demur::tune(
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
        console::print(text(&tuned, &policy))?;
    }
    if tuned.policy.is_none() {
        let unwritten = if options.output.is_some() { ", so no policy was written" } else { "" };
        return Err(Failure::failed(format!("no cost can be certified for these targets{unwritten}")));
    }
    Ok(())
}

fn text(Tuned { tuning, goal, rows, .. }: &Tuned, policy: &Policy) -> String {
    let list = |targets: &[Target]| targets.iter().map(Target::to_string).collect::<Vec<_>>().join(" and ");
    let (budgets, guarantees): (Vec<_>, Vec<_>) = goal.targets.iter().partition(|target| target.is_budget());
    let (budgets, guarantees) = (list(&budgets), list(&guarantees));
    let sure = format!("with {}% confidence", (goal.confidence * 1e10).round() / 1e8);
    let verdict = match &tuning.verdict {
        Verdict::WithinBudget => {
            format!(
                "The lowest cost that keeps to the budget: {budgets}.\nIt carries no guarantee on mistakes."
            )
        }
        Verdict::Certified => {
            format!("Certified {sure}: {guarantees} on new data.{}", one_sided(&goal.targets))
        }
        Verdict::Uncertified { instead, rows_needed, .. } => {
            let rows = match (rows_needed, tuning.hindsight) {
                (Some(rows), _) => format!("It would take about {rows} held-out rows."),
                (None, Some(_)) => {
                    "Only a narrow range of costs meets it here, so more rows may not help.".into()
                }
                (None, None) => {
                    "No cost meets it even on these rows, so it takes a better model, not more rows.".into()
                }
            };
            let instead = match &instead[..] {
                [] => {
                    "No looser target is certified either. Below is the prediction without abstention.".into()
                }
                looser => format!("These rows do certify {}, at the cost below.", list(looser)),
            };
            format!("Not certified {sure}: {guarantees}.\n{rows}\n{instead}")
        }
        _ => format!(
            "Not certified within the budget of {budgets}.\nTo have {guarantees} {sure} takes the cost below, which \
             leaves {} of the labels and {} of the rows to review.",
            percent(tuning.point.abstention),
            percent(tuning.point.rows_with_abstention),
        ),
    };

    let point = &tuning.point;
    let line = |name: &str, value: &dyn ToString| vec![name.to_owned(), value.to_string()];
    let mut settings =
        vec![line("loss", &policy.loss), line("penalty", &policy.penalty), line("cost", &point.cost)];
    if let Some(open_cost) = &policy.open_cost {
        settings.push(line("open cost", open_cost));
    }
    if point.false_positive_cost != point.false_negative_cost {
        settings.push(line("false positive cost", &point.false_positive_cost));
        settings.push(line("false negative cost", &point.false_negative_cost));
    }
    let shares = share_lines(point.abstention, point.rows_with_abstention, Some(&point.counts));
    format!(
        "{verdict}\n\n{}\n\nOn the {rows} held-out rows:\n{}",
        console::table(&settings, 1),
        console::table(&shares, 1)
    )
}

/// Precision or recall alone is met most cheaply at the other's expense, which is seldom what is wanted.
fn one_sided(targets: &[Target]) -> &'static str {
    match targets.iter().filter(|target| !target.is_budget()).collect::<Vec<_>>()[..] {
        [Target::MinPrecision(_)] => "\nNothing limits the missed positives; to do that, add --min-recall.",
        [Target::MinRecall(_)] => {
            "\nNothing limits the wrongly applied labels; to do that, add --min-precision."
        }
        _ => "",
    }
}
