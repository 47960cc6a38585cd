use std::path::{Path, PathBuf};

use crate::review::{Goal, Input, Policy, TruthSource, Tuned};
use demur_core::Observer;
use demur_data::files::FinishedFile;

use crate::recorder::Recorder;
use crate::trade_off::{self, Picture};
use crate::{Error, ReadOptions};

/// How [`tune`] reads, and what it writes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TuneOptions {
    /// How the probabilities and the truth are read.
    pub read: ReadOptions,
    /// The policy file to write, if the targets are met.
    pub output: Option<PathBuf>,
    /// Where to draw mistakes against review, as `.svg`, `.png` or `.pdf`.
    pub plot: Option<PathBuf>,
}

/// Chooses the cost of abstaining from held-out probabilities and their truth: by a review budget, or with a
/// guarantee on the mistakes.
///
/// `policy` gives the loss and the form of the penalty, and has no cost yet. The rows must be unseen in training,
/// and drawn like future ones. Targets that no cost meets are no error: the result then has no
/// [`policy`](Tuned::policy), and says what could be had.
pub fn tune<'a, 'b>(
    probabilities: impl Into<Input<'a, f64>>,
    truth: impl Into<TruthSource<'b>>,
    policy: &Policy,
    goal: &Goal,
    options: &TuneOptions,
    observer: &dyn Observer,
) -> Result<Tuned, Error> {
    let (probabilities, truth, read) = (probabilities.into(), truth.into(), &options.read);
    // A table's name here is a slip, and may well be that of an input.
    if options.output.as_ref().is_some_and(|path| path == "-" || demur_data::Format::of(path).is_some()) {
        return Err(Error::usage("the policy is a TOML file; give a name such as policy.toml"));
    }
    let picture = options.plot.as_deref().map(Picture::of).transpose()?;
    let inputs: Vec<&Path> = policy.files().chain(probabilities.path()).chain(truth.path()).collect();
    for output in options.output.iter().chain(&options.plot) {
        demur_data::files::refuse_overwrite(output, &inputs)?;
    }

    let recorder = Recorder::new(observer);
    let dataset = read.named_truth(truth, probabilities.path(), &recorder)?;
    let truth = dataset.as_ref().map_or(truth, TruthSource::Dataset);
    let mut tuned =
        crate::review::tune_input(probabilities, read.scale, truth, &read.data, policy, goal, &recorder)?;
    tuned.warnings = recorder.warnings();

    for output in options.output.iter().chain(&options.plot) {
        recorder.refuse_overwrite(output)?;
    }
    let mut files = Vec::new();
    if let (Some(path), Some(policy)) = (&options.output, &tuned.policy) {
        files.push(FinishedFile::with(path, policy.to_toml()?)?);
    }
    if let (Some(path), Some(picture)) = (&options.plot, picture) {
        files.push(FinishedFile::with(path, trade_off::draw(&tuned, picture)?)?);
    }
    demur_data::files::commit_together(files)?;
    Ok(tuned)
}
