use std::path::PathBuf;

use super::flags::{ProbabilityFlags, TruthFlags};
use crate::cli::failure::Result;
use crate::cli::watcher::Watcher;
use crate::cli::{console, text};
use crate::{CalibrateOptions, CalibrationMethod, ReadOptions};

/// Make a model's probabilities mean what they say, and learn which labels go together
///
/// The rows must be held out: unseen in training, and drawn like future ones. Give the file that this writes to
/// decide, predict or tune, as --calibration.
#[derive(clap::Args)]
#[command(mut_arg("nominal", |flag| flag.hide(true)))]
#[command(mut_arg("text", |flag| flag.hide(true)))]
#[command(after_help = "Example:
  demur calibrate scores.csv --truth held-out.csv -o scores.calibration
  demur decide new-scores.csv --calibration scores.calibration --loss f1 --cost 0.5/K")]
pub(crate) struct Arguments {
    #[command(flatten)]
    input: ProbabilityFlags,

    /// platt fits a slope and a shift for each label, isotonic any rising curve, count also how many labels a row
    /// has, and joint a distribution over label sets. auto compares them by cross-validation
    #[arg(long, value_name = "auto|platt|isotonic|count|joint", default_value = "auto")]
    method: CalibrationMethod,

    /// The calibration file to write; without it, demur only says what calibrating would gain
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    truth: TruthFlags,
}

pub(super) fn run(
    Arguments { input, method, output, json, truth }: Arguments,
    watcher: &Watcher,
) -> Result<()> {
    let read = ReadOptions { scale: input.scale(), ..truth.read_options() };
    let options = CalibrateOptions { read, method, output };

    let calibrated = crate::calibrate(&input.probabilities, &truth.truth, &options, watcher)?;
    watcher.finish();
    if json {
        console::print_json(&calibrated)?;
    } else {
        console::print(text::calibrated(&calibrated.account))?;
    }
    if let Some(path) = &options.output {
        console::note(format_args!("Wrote {0}. Use it with: --calibration {0}", path.display()));
    }
    Ok(())
}
