use std::path::PathBuf;

use crate::{MergeCounts, MergeOptions, ReadOptions};

use crate::cli::commands::data::DataFlags;
use crate::cli::console;
use crate::cli::failure::Result;
use crate::cli::watcher::Watcher;

/// Join reviewers' answers to the decisions, and say who decided each label
///
/// x, yes and 1 mean that a label applies, and no and 0 that it does not. A list in your_tags says yes to its labels,
/// and no to the others that the line asks for. A reviewer's answer stands, whatever demur
/// said, and what nobody answered stays ?. The sheet may have been sorted, filtered or saved in another format.
#[derive(clap::Args)]
#[command(mut_arg("nominal", |flag| flag.hide(true)))]
#[command(mut_arg("text", |flag| flag.hide(true)))]
#[command(mut_arg("label_values", |flag| flag.hide(true)))]
#[command(after_help = "Example:
  demur merge tags.csv sheet.xlsx -o merged.csv
  demur merge tags.csv ada.xlsx ben.csv --data tickets.csv -o to-train-on.csv")]
pub(crate) struct Arguments {
    /// The decisions, as `demur decide` or an earlier merge wrote them
    predictions: PathBuf,

    /// Filled-in review sheets, or other tables with an identifier and a column for each label
    #[arg(required = true)]
    answers: Vec<PathBuf>,

    /// Write to this file, as .csv, .tsv, .parquet, .jsonl or .xlsx [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Also take each row's features from this table, so that `demur fit` can train on the output
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,

    /// The text that marks an abstention among the decisions, beside ?, NA and an empty cell
    #[arg(long, value_name = "TEXT", default_value = "?", allow_hyphen_values = true)]
    abstain_as: String,

    #[command(flatten)]
    columns: DataFlags,
}

pub(super) fn run(arguments: Arguments, watcher: &Watcher) -> Result<()> {
    let options = MergeOptions {
        read: ReadOptions {
            data: arguments.columns.options(),
            abstain_as: arguments.abstain_as,
            ..ReadOptions::default()
        },
        output: Some(arguments.output.unwrap_or("-".into())),
        data: arguments.data.map(Into::into),
    };
    let merged = crate::merge(&arguments.predictions, &arguments.answers, &options, watcher)?;
    watcher.finish();

    let MergeCounts { answered, open, confirmed, corrected, .. } = merged.counts;
    console::note(format_args!("Labels left for review: {answered} answered, {open} still open"));
    console::note(format_args!("Labels that demur decided: {confirmed} confirmed, {corrected} corrected"));
    Ok(())
}
