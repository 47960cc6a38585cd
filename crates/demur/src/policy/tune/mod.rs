//! Choosing a policy from held-out rows.

mod goal;
mod job;
mod json;
mod page;
pub(crate) mod summary;
mod symptoms;
pub(crate) mod trade_off;
mod tuned;
pub(crate) mod words;

use std::path::{Path, PathBuf};

use demur_core::Observer;
use demur_data::files::{FinishedFile, commit_together};

pub use self::goal::{Goal, LabelShare};

pub use self::tuned::Tuned;
use super::rule::Policy;
use crate::Error;
use crate::context::Context;
use crate::matching::held_out::HeldOut;
use crate::matching::{Input, ReadOptions, TruthSource};

/// How [`tune`] reads, and what it writes.
#[derive(Clone, Debug, Default)]
pub struct TuneOptions {
    /// How the probabilities and the truth are read.
    pub read: ReadOptions,
    /// The policy file to write, if the targets are met.
    pub output: Option<PathBuf>,
    /// Where to draw mistakes against effort, as `.svg`, `.png` or `.pdf`.
    pub plot: Option<PathBuf>,
    /// Where to write one `.html` page on the result, whether or not the targets are met.
    pub report: Option<PathBuf>,
}

/// Chooses a policy from held-out probabilities and their truth: by a review budget, or the one of least effort with a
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
    let (probabilities, truth, context) = (probabilities.into(), truth.into(), &Context::new(observer));
    // A table's name here is a slip, and may well be that of an input.
    if options.output.as_ref().is_some_and(|path| path == "-" || demur_data::Format::of(path).is_some()) {
        return Err(Error::usage("the policy is a TOML file; give a name such as policy.toml"));
    }
    let render = options.plot.as_deref().map(trade_off::renderer).transpose()?;
    if let Some(path) = options.report.as_deref().filter(|path| !is_html(path)) {
        return Err(Error::usage(format!("{} is no page; its name must end in .html", path.display())));
    }
    let outputs = || options.output.iter().chain(&options.plot).chain(&options.report);
    context.add_inputs(policy.files().chain(probabilities.path()).chain(truth.path()));
    context.refuse_overwrite(outputs())?;
    job::check_request(policy, goal)?;

    let (wanted, group) = (policy.labels.as_deref(), goal.group.as_deref());
    let held_out = HeldOut::read(probabilities, truth, wanted, group, &options.read, context)?;
    context.refuse_overwrite(outputs())?;
    let mut tuned = job::run(held_out, policy, goal, context)?;

    let mut files = Vec::new();
    if let (Some(path), Some(policy)) = (&options.output, &tuned.policy) {
        files.push(FinishedFile::with(path, policy.to_toml()?)?);
    }
    if let (Some(path), Some(render)) = (&options.plot, render) {
        files.push(FinishedFile::with(path, render(&trade_off::chart(&tuned))?)?);
    }
    if let Some(path) = &options.report {
        files.push(FinishedFile::with(path, page::html(&tuned, &context.warnings())?)?);
    }
    context.warn_all(commit_together(files)?);
    tuned.warnings = context.warnings();
    Ok(tuned)
}

fn is_html(path: &Path) -> bool {
    matches!(path.extension().unwrap_or_default().to_ascii_lowercase().to_str(), Some("html" | "htm"))
}
