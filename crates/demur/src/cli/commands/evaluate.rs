use std::path::PathBuf;

use crate::cli::flags::{PolicyFlags, TruthFlags};
use crate::cli::text;
use crate::cli::watcher::Watcher;
use crate::error::Result;
use crate::{CheckOptions, ReadOptions, Status};

const BROKEN_STATUS: u8 = 3;

/// Score predictions against the truth, or check that a policy keeps its guarantee
///
/// The loss is hamming unless you give another. With a cost or a policy, the generalised loss adds the cost of review.
/// The output of `demur merge` is scored as final, so a true label that nobody answered is missed.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  demur evaluate tags.csv --truth checked.csv
  demur evaluate tags.csv --truth checked.csv --loss f1 --cost 0.5/K --json
  demur evaluate tags.csv --truth merged.csv --policy policy.toml --check --history policy.history")]
pub(crate) struct Evaluate {
    /// A table with 1, 0 or ? for each label, as `demur decide` writes it, or - for standard input
    predictions: PathBuf,

    /// The text that marks an abstention, besides ?, NA and an empty cell
    #[arg(long, value_name = "TEXT", default_value = "?", allow_hyphen_values = true)]
    abstain_as: String,

    /// Test each target of the policy: held, broken (exit status 3) or too few to tell. If the truth is from
    /// `demur merge`, only its audited rows count
    #[arg(long, requires = "policy")]
    check: bool,

    /// Collect the evidence of all checks in this file, and judge it together. A batch that is checked again counts once
    #[arg(long, value_name = "FILE", requires = "check")]
    history: Option<PathBuf>,

    /// The column of each row's group [default: the one that the policy was tuned with]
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

impl Evaluate {
    /// Gives the exit status.
    pub(super) fn run(self, watcher: &Watcher) -> Result<u8> {
        let (policy, (truth, read)) = (self.policy.policy()?, self.truth.into_parts());
        let read = ReadOptions { abstain_as: self.abstain_as, ..read };
        if !self.check {
            let evaluated = crate::evaluate(&self.predictions, &truth, &policy, &read, watcher)?;
            watcher.print_as(self.json, &evaluated, |evaluated| text::evaluated(evaluated, &policy))?;
            return Ok(0);
        }
        let options = CheckOptions { read, group: self.group, history: self.history };
        let checked = crate::check(&self.predictions, &truth, &policy, &options, watcher)?;
        let printed = watcher.print_as(self.json, &checked, text::checked);
        // The status must tell of a broken target even if the text could not be written.
        if checked.status != Status::Broken {
            return printed.map(|()| 0);
        }
        watcher.note(if checked.may_lack_review() {
            "error: recall is too low while rows wait; have more reviewed, or run `demur tune` again with --row-budget"
        } else {
            "error: the policy does not keep its guarantee on these rows; run `demur tune` again on new ones"
        });
        Ok(BROKEN_STATUS)
    }
}
