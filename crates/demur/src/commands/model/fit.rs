use std::path::PathBuf;
use std::time::Instant;

use demur_core::some_of;
use demur_model::{LearnerOptions, Model};

use crate::commands::data::{DataFlags, FolderFlag};
use crate::commands::keep_apart;
use crate::console::{self, Usage};
use crate::progress::{Progress, duration};

/// Train a learner on all rows of a data set, and save it with its preprocessing
#[derive(clap::Args)]
#[command(after_help = "Example:
  demur fit tickets.csv --labels last:5 --id ticket --learner br+lr -o tickets.model
  demur fit emotions --learner ecc+svm --set chains=10 --set c=2 -o emotions.model")]
pub(crate) struct Arguments {
    /// A file of features and labels, or a data set's name
    data: PathBuf,

    /// br+lr, ecc+lr, br+svm, ecc+svm or credal
    #[arg(long, value_name = "NAME", value_parser = LearnerOptions::named)]
    learner: LearnerOptions,

    /// An option, as in a config: c, standardise, solver; kernel, gamma (svm); chains, chain_on (ecc); s, strategy,
    /// bins, epsilon (credal). May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting)]
    set: Vec<(String, String)>,

    /// Fixes the chains' orders and an SVM's inner folds
    #[arg(long, default_value_t = 0)]
    seed: u64,

    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,

    #[command(flatten)]
    folder: FolderFlag,

    #[command(flatten)]
    columns: DataFlags,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE, as in chains=10")?;
    Ok((key.trim().to_owned(), value.trim().trim_matches('"').to_owned()))
}

pub(super) fn run(
    Arguments { data, learner, set, seed, output, folder, columns }: Arguments,
) -> anyhow::Result<()> {
    let options = learner.with(set).map_err(|error| Usage(format!("--set: {error}")))?;
    keep_apart([&output], [&data])?;
    if output.as_os_str() == "-" {
        return Err(Usage("a model is binary, and needs a file; give its name with -o".into()).into());
    }
    // Tried first, so that a wrong path does not cost the training.
    drop(demur_data::AtomicFile::create(&output)?);
    let dataset = folder.load(&data, &columns)?;
    let (features, labels) = (&dataset.features, &dataset.labels);
    options.check_memory(features, labels.rows(), labels.count(), demur_model::available_memory()?)?;

    let (progress, started) = (Progress::default(), Instant::now());
    let model =
        Model::fit_observed(&options, features, labels, seed, &|share| progress.set("training", share))?;
    progress.finish();
    let model = model.with_identifiers(dataset.ids.names.clone());
    model.save(&output)?;

    let unconverged = model.unconverged();
    if !unconverged.is_empty() {
        console::warn(format_args!(
            "the fit did not converge for {}; try --set standardise=true, or a smaller c",
            some_of(&unconverged)
        ));
    }
    console::note(format_args!(
        "Fitted {} in {} (rows: {}, features: {}, labels: {}), and saved it as {}",
        options.name(),
        duration(started.elapsed().as_secs_f64()),
        labels.rows(),
        features.columns().len(),
        labels.count(),
        output.display()
    ));
    Ok(())
}
