use crate::{ReadOptions, Summary};

use super::flags::{CalibrationFlag, OutputFlags, PolicyFlags, ProbabilityFlags};
use crate::cli::commands::data::DataFlags;
use crate::cli::console::{self, percent};
use crate::cli::failure::Result;
use crate::cli::text;
use crate::cli::watcher::Watcher;

/// Turn any model's probabilities into 1, 0 or ? for each label
///
/// Each row gets the prediction with the least expected loss, where leaving labels for review has a cost too. The
/// output has the identifier columns, the labels (under rank loss, positions from 1), the number abstained, and the
/// expected loss with its penalty.
#[derive(clap::Args)]
#[command(mut_arg("nominal", |flag| flag.hide(true)))]
#[command(mut_arg("text", |flag| flag.hide(true)))]
#[command(after_help = "Example:
  demur decide probabilities.csv --loss hamming --penalty sep --cost 0.2
  demur decide scores.parquet --logits --policy policy.toml --review-sheet sheet.xlsx --audit 5% --max-rows 300 -o tags.csv")]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: ProbabilityFlags,

    #[command(flatten)]
    outputs: OutputFlags,

    #[command(flatten)]
    policy: PolicyFlags,

    #[command(flatten)]
    calibration: CalibrationFlag,

    #[command(flatten)]
    columns: DataFlags,
}

pub(super) fn run(
    Arguments { input, outputs, policy, calibration, columns }: Arguments,
    watcher: &Watcher,
) -> Result<()> {
    let policy = calibration.added_to(policy.required()?)?;
    let options = ReadOptions { data: columns.options(), scale: input.scale(), ..ReadOptions::default() };
    print_summary(&crate::decide_to(
        &input.probabilities,
        &policy,
        &options,
        &outputs.outputs(&input.probabilities),
        watcher,
    )?);
    Ok(())
}

/// Writes how much is left for review to standard error.
pub(crate) fn print_summary(summary: &Summary) {
    let Summary { rows, abstained, rows_with_abstention, .. } = *summary;
    let labels = rows * summary.labels as u64;
    let share = |part: u64, whole: u64| percent(part as f64 / whole.max(1) as f64);
    if !summary.identifiers.is_empty() {
        console::note(format_args!(
            "Passed through as identifiers: {}",
            demur_core::some_of(&summary.identifiers)
        ));
    }
    console::note(format_args!(
        "Left for review: {} of the labels ({abstained} of {labels}), in {} of the rows ({rows_with_abstention} of {rows})",
        share(abstained, labels),
        share(rows_with_abstention, rows),
    ));
    if summary.unknown_scores > 0 {
        let scores = console::counted(summary.unknown_scores as usize, "listed score");
        console::note(format_args!("Among them, for labels that the policy does not know: {scores}"));
    }
    if let Some(sheet) = summary.sheet {
        console::note(format_args!("{}", text::sheet(sheet)));
    }
}
