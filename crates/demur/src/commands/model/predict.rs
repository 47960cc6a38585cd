use std::path::PathBuf;

use demur_data::FeatureReader;
use demur_model::Model;
use demur_review::{DecisionWriter, IdColumn, Outputs, Policy, Summary};

use crate::commands::data::{DataFlags, DownloadProgress, FolderFlag};
use crate::commands::keep_apart;
use crate::commands::review::{OutputFlags, PolicyFlags, failure, print_summary};
use crate::console::{self, Usage};

/// Predict with a saved model: 1, 0 or ? for each label, or the probabilities
///
/// Features are found by name, and the labels need not be there. The output is that of `demur decide`. A credal
/// model abstains by its own bounds, and takes no policy.
#[derive(clap::Args)]
#[command(mut_arg("nominal", |flag| flag.hide(true)))]
#[command(after_help = "Example:
  demur predict tickets.model new.csv --policy policy.toml --review-queue queue.csv -o tags.csv
  demur predict tickets.model held-out.csv --probabilities -o scores.csv")]
pub(crate) struct Arguments {
    /// A file that `demur fit` wrote
    model: PathBuf,

    /// A file of features, a data set's name, or - for standard input
    data: PathBuf,

    /// Write each label's probability, as `demur decide` and `demur tune` read it
    #[arg(long, conflicts_with_all = ["bounds", "review_queue", "cost", "cap"])]
    probabilities: bool,

    /// Write a credal model's lower and upper probability of each label
    #[arg(long, conflicts_with_all = ["review_queue", "cost", "cap"])]
    bounds: bool,

    #[command(flatten)]
    outputs: OutputFlags,

    #[command(flatten)]
    folder: FolderFlag,

    #[command(flatten)]
    policy: PolicyFlags,

    #[command(flatten)]
    columns: DataFlags,
}

pub(super) fn run(arguments: Arguments) -> anyhow::Result<()> {
    let (outputs, options) = (arguments.outputs.outputs(), arguments.columns.options());
    keep_apart(
        arguments.outputs.files(),
        arguments.policy.files().chain([&arguments.model, &arguments.data]),
    )?;
    let model = Model::open(&arguments.model)?;
    let policy = arguments.policy_for(&model)?;
    let table = arguments.folder.folder().open(
        &arguments.data,
        &options.table(),
        &mut DownloadProgress::default(),
    )?;
    let mut reader = model.reader(table, &options)?;

    let mut summary = None;
    if arguments.probabilities {
        model.write_probabilities(&mut reader, &outputs.decisions)?;
    } else if arguments.bounds {
        model.write_bounds(&mut reader, &outputs.decisions)?;
    } else {
        summary = Some(decide(&model, &mut reader, policy.as_ref(), &outputs)?);
    }
    reader.warnings().iter().for_each(console::warn);
    summary.iter().for_each(print_summary);
    Ok(())
}

impl Arguments {
    /// The policy, where this model and this kind of output need one.
    fn policy_for(&self, model: &Model) -> anyhow::Result<Option<Policy>> {
        let (credal, numbers) = (model.options().is_credal(), self.probabilities || self.bounds);
        let wrong = match (credal, self.policy.is_given()) {
            (true, _) if self.probabilities => "a credal model has no single probabilities; use --bounds",
            (false, _) if self.bounds => "only a credal model has bounds; use --probabilities",
            (true, true) => {
                "a credal model abstains by its bounds and takes no policy; to abstain more, fit it with a greater s"
            }
            (false, true) if numbers => "--probabilities decides nothing; leave out either it or the policy",
            (false, _) if !numbers => return self.policy.required().map(Some),
            _ => return Ok(None),
        };
        Err(Usage(wrong.into()).into())
    }
}

/// Without a policy, the model's bounds decide.
fn decide(
    model: &Model,
    reader: &mut FeatureReader,
    policy: Option<&Policy>,
    outputs: &Outputs,
) -> anyhow::Result<Summary> {
    let ids: Vec<IdColumn> = reader.id_names().iter().map(IdColumn::from).collect();
    let mut writer = match policy {
        Some(policy) => DecisionWriter::create(policy, model.labels(), &ids, outputs),
        None => DecisionWriter::without_policy(model.labels(), &ids, outputs),
    }
    .map_err(failure)?;
    let decider = writer.decider();
    reader.map_batches(
        |batch| {
            if policy.is_some() {
                return Ok(decider.decide(batch.ids.columns, model.probabilities(&batch.features)?.view())?);
            }
            let bounds = model.bounds(&batch.features)?;
            let middles =
                bounds.mapv(|bounds| bounds.probabilities()).mapv(|(lower, upper)| lower.midpoint(upper));
            let (decisions, forced) =
                (bounds.mapv(|bounds| bounds.decision()), bounds.mapv(|bounds| bounds.minimax()));
            Ok(decider.record(batch.ids.columns, decisions.view(), forced.view(), middles.view())?)
        },
        |decided| anyhow::Ok(writer.append(decided)?),
    )?;
    Ok(writer.finish()?)
}
