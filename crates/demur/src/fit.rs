use std::path::{Path, PathBuf};
use std::time::Instant;

use demur_core::{Observer, Split};
use serde::{Serialize, Serializer};

use crate::context::Context;
use crate::model::{LearnerOptions, Model, Setting, TrainingSet, convergence_warning, training_rows};
use crate::{Data, Error, ReadOptions};

/// How [`fit`] reads and trains, and where it saves.
#[derive(Clone, Debug, Default)]
pub struct FitOptions {
    /// How a file of data is read.
    pub read: ReadOptions,
    /// Fixes the chains' orders and all inner folds.
    pub seed: u64,
    /// The model file to write.
    pub output: Option<PathBuf>,
}

/// A model, and how its fit went. The model itself has [a file](Model::save), and is not serialised with the rest.
#[derive(Debug, Serialize)]
pub struct Fitted {
    /// The learner with its preprocessing.
    #[serde(skip)]
    pub model: Model,
    /// The learner and its settings.
    pub learner: LearnerOptions,
    /// The values that `select` or `auto` chose.
    #[serde(serialize_with = "as_map")]
    pub selected: Vec<Setting>,
    /// The calibrator that `calibrate` fitted.
    pub calibrator: Option<demur_decide::calibrate::Method>,
    /// The number of training rows.
    pub rows: usize,
    /// How long the training took.
    pub seconds: f64,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

fn as_map<S: Serializer>(settings: &[Setting], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(settings.iter().map(|setting| (setting.key(), setting.value())))
}

/// Trains a learner on all rows of the data. It is refused at once if it would not fit in memory.
pub fn fit<'a>(
    data: impl Into<Data<'a>>,
    learner: &LearnerOptions,
    options: &FitOptions,
    observer: &dyn Observer,
) -> Result<Fitted, Error> {
    let data = data.into();
    if let Some(output) = &options.output {
        check_output(output, data)?;
    }
    let context = Context::new(observer);
    let loaded;
    let dataset = match data {
        Data::Path(path) => {
            loaded = options.read.load_in(path, &context)?;
            Some(&loaded)
        }
        Data::Memory(table) => {
            let read = &options.read.data;
            loaded = demur_data::Dataset::from_table(table.open(&read.table())?, read)?;
            context.warn_all(&loaded.warnings);
            Some(&loaded)
        }
        Data::Dataset(dataset) => {
            context.add_inputs(dataset.files());
            Some(dataset)
        }
        Data::Arrays(..) | Data::Identified(..) => None,
    };
    let (features, labels, identifiers) = match (dataset, data) {
        (Some(dataset), _) => (&dataset.features, &dataset.labels, dataset.ids.names.clone()),
        (_, Data::Arrays(features, Some(labels))) => (features, labels, Vec::new()),
        _ => return Err(Error::usage("training needs labels; give them beside the features")),
    };
    if let Some(dataset) = dataset.filter(|_| learner.reads_features()) {
        dataset.refuse_free_text()?;
    }
    context.refuse_overwrite(&options.output)?;
    learner.check_memory(features, labels.rows(), labels.count(), demur_data::available_memory()?)?;

    let started = Instant::now();
    let set = TrainingSet { features, labels, seed: options.seed, split: &Split::Stratified };
    let training_rows = training_rows::sample(features);
    let model = Model { identifiers, training_rows, ..Model::fit(learner, &set, &context)? };
    let seconds = started.elapsed().as_secs_f64();
    if let Some(output) = &options.output {
        context.warn_all(model.save(output)?);
    }
    context.warn_all(model.text_warnings());
    context.warn_all(convergence_warning(&model.unconverged()));
    Ok(Fitted {
        selected: model.selected().to_vec(),
        calibrator: model.calibrator().map(demur_decide::calibrate::Calibrator::method),
        model,
        learner: learner.clone(),
        rows: labels.rows(),
        seconds,
        warnings: context.warnings(),
    })
}

/// Tried first, so that a wrong path does not cost the training.
fn check_output(output: &Path, data: Data<'_>) -> Result<(), Error> {
    if output == "-" {
        return Err(Error::usage("a model is binary, and needs a file; give its name"));
    }
    if let Data::Path(input) = data {
        demur_data::files::refuse_overwrite(output, [input])?;
    }
    Ok(demur_data::files::AtomicFile::create(output).map(drop)?)
}
