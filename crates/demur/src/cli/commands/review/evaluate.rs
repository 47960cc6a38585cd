use std::path::PathBuf;

use demur_core::message;

use super::flags::{PolicyFlags, TruthFlags};
use crate::cli::failure::{Failure, Result};
use crate::cli::watcher::Watcher;
use crate::cli::{console, text};
use crate::{CheckOptions, Hint, ReadOptions, Status};

/// Score partial predictions against the truth, overall and for each label
///
/// Without a policy the loss is hamming, and there is no generalised loss, since nothing says what abstaining costs.
/// The output of `demur merge` is scored as the final labels: a true one that nobody answered is missed.
#[derive(clap::Args)]
#[command(mut_arg("nominal", |flag| flag.hide(true)))]
#[command(mut_arg("text", |flag| flag.hide(true)))]
#[command(after_help = "Example:
  demur evaluate tags.csv --truth checked.csv
  demur evaluate tags.csv --truth checked.csv --loss f1 --penalty sep --cost 0.5/K --json
  demur evaluate tags.csv --truth merged.csv --policy policy.toml --check --history policy.history")]
pub(crate) struct Arguments {
    /// A table with 1, 0 or ? for each label, as `demur decide` writes it, or - for standard input
    predictions: PathBuf,

    /// The text that marks an abstention, beside ?, NA and an empty cell
    #[arg(long, value_name = "TEXT", default_value = "?", allow_hyphen_values = true)]
    abstain_as: String,

    /// Test the targets that the policy was certified for: held, broken (exit status 3) or too few to tell. Of a table
    /// from `demur merge`, only the audited rows count
    #[arg(long, requires = "policy")]
    check: bool,

    /// Add this check to the evidence in this file, which is made if need be, and give the verdict over all its
    /// batches. A batch that is checked again counts once
    #[arg(long, value_name = "FILE", requires = "check")]
    history: Option<PathBuf>,

    /// The column that names each row's group, if it is not the one that the policy was tuned with
    #[arg(long, value_name = "COLUMN", requires = "check")]
    group: Option<String>,

    /// Print JSON, with shares from 0 to 1
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    policy: PolicyFlags,

    #[command(flatten)]
    truth: TruthFlags,
}

pub(super) fn run(
    Arguments { predictions, abstain_as, check, history, group, json, policy, truth }: Arguments,
    watcher: &Watcher,
) -> Result<()> {
    let policy = policy.or_plain()?;
    let options = ReadOptions { abstain_as, ..truth.read_options() };
    if check {
        let options = CheckOptions { read: options, group, history };
        let checked = crate::check(&predictions, &truth.truth, &policy, &options, watcher)?;
        watcher.finish();
        let printed =
            if json { console::print_json(&checked) } else { console::print(text::checked(&checked)) };
        // The status must tell of a broken target even if nobody reads the text.
        if checked.status == Status::Broken {
            let tune = Hint::Workflow("tune");
            let message = if checked.may_lack_review() {
                message![
                    "recall is too low while rows wait; have more reviewed, or run ",
                    tune,
                    " again with --row-budget"
                ]
            } else {
                message![
                    "the policy does not keep its guarantee on these rows; run ",
                    tune,
                    " again on new ones"
                ]
            };
            return Err(Failure::Broken(message));
        }
        return printed;
    }
    let evaluated = crate::evaluate(&predictions, &truth.truth, &policy, &options, watcher)?;
    watcher.finish();
    if json { console::print_json(&evaluated) } else { console::print(text::evaluated(&evaluated, &policy)) }
}
