//! The commands that work on a model's probabilities, and the flags that `predict` takes from them.

mod decide;
mod evaluate;
mod flags;
mod trade_off;
mod tune;

use demur_decide::Counts;

pub(crate) use self::decide::print_summary;
pub(crate) use self::flags::{OutputFlags, PolicyFlags};
use crate::console::{Usage, percent};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Decide(Box<decide::Arguments>),
    Evaluate(Box<evaluate::Arguments>),
    Tune(Box<tune::Arguments>),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Decide(arguments) => decide::run(*arguments),
            Self::Evaluate(arguments) => evaluate::run(*arguments),
            Self::Tune(arguments) => tune::run(*arguments),
        }
    }
}

/// Makes options that contradict each other exit as wrong usage.
pub(crate) fn failure(error: demur_review::Error) -> anyhow::Error {
    match error {
        demur_review::Error::Options(message) => Usage(message).into(),
        error => error.into(),
    }
}

/// The figures that every report of mistakes gives together, since true negatives can hide any one of them.
fn error_figures(counts: &Counts) -> [(&'static str, Option<f64>); 3] {
    [
        ("label_error", counts.label_error()),
        ("precision", counts.precision()),
        ("missed_positives", counts.missed_positives()),
    ]
}

/// The lines of a table with the shares of labels and of rows to review, and the [`error_figures`].
fn share_lines(abstention: f64, rows_with_abstention: f64, counts: Option<&Counts>) -> Vec<Vec<String>> {
    let review = [("labels to review", Some(abstention)), ("rows to review", Some(rows_with_abstention))];
    let figures = review.into_iter().chain(counts.into_iter().flat_map(error_figures));
    figures.map(|(name, share)| vec![name.replace('_', " "), percent(share)]).collect()
}

/// Adds the [`error_figures`] and their counts to a JSON object.
fn with_error_figures(mut object: serde_json::Value, counts: &Counts) -> serde_json::Value {
    for (name, share) in error_figures(counts) {
        object[name] = share.into();
    }
    object["counts"] = serde_json::json!(counts);
    object
}
