//! Using a fitted model: in memory, or streamed into files.

use std::borrow::Cow;
use std::path::PathBuf;

use crate::model::{Batches, Model};
use crate::review::{
    Array, Calibration, DecisionWriter, Decisions, IdColumn, Outputs, Policy, Scale, Summary,
};
use demur_core::{Argument, Decision, Features, Observer, message};
use demur_data::{FeatureReader, Identifiers, Texts};
use demur_learn::credal::Bounds;
use ndarray::Array2;
use serde::Serialize;

use crate::model_policy::ModelPolicy;
use crate::recorder::Recorder;
use crate::{Data, DataOptions, Error, ReadOptions};

/// What [`predict_to`] writes for each row.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Wanted<'a> {
    /// 1, 0 or an abstention for each label: by a policy, or without one by a credal model's bounds.
    Decisions(Option<&'a Policy>),
    /// Each label's probability.
    Probabilities,
    /// The same after this calibration, which was fitted on the model's probabilities.
    Calibrated(&'a Calibration),
    /// A credal model's lower and upper probability of each label.
    Bounds,
}

/// All that a model says of some rows. Every matrix is rows × labels.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Predicted {
    /// The labels' names.
    pub labels: Vec<String>,
    /// The rows' identifiers.
    pub ids: Identifiers,
    /// The probabilities, after the model's calibrator and the policy's, unless the model is credal.
    pub probabilities: Option<Array2<f64>>,
    /// The lower and the upper probabilities, if it is.
    pub bounds: Option<Array2<(f64, f64)>>,
    /// The decisions, if there is a policy or the model is credal.
    pub decisions: Option<Decisions>,
    /// What the user should be told.
    pub warnings: Vec<String>,
}

/// Predicts every row, and keeps the results in memory. A file's features are found by name.
///
/// A credal model abstains by its own bounds, and takes no policy.
pub fn predict<'a>(
    model: &Model,
    data: impl Into<Data<'a>>,
    policy: Option<&Policy>,
    options: &ReadOptions,
    observer: &dyn Observer,
) -> Result<Predicted, Error> {
    if policy.is_some() {
        check(model, Wanted::Decisions(policy))?;
    }
    let recorder = Recorder::new(observer);
    let (data, labels) = (data.into(), model.labels());
    let mut predicted = Predicted {
        labels: labels.to_vec(),
        ids: Identifiers::default(),
        probabilities: None,
        bounds: None,
        decisions: None,
        warnings: Vec::new(),
    };
    if model.options().is_credal() {
        let (ids, cells) = gather(model, data, options, &recorder, |features| Ok(model.bounds(features)?))?;
        let CredalAnswers { decisions, forced, middles } = CredalAnswers::of(&cells);
        let decisions =
            Decisions::recorded(labels, ids.clone(), decisions.view(), forced.view(), middles.view())?;
        predicted.ids = ids;
        predicted.bounds = Some(cells.mapv(|bounds| bounds.probabilities()));
        predicted.decisions = Some(decisions);
    } else if let Some(policy) = policy {
        let applied = ModelPolicy::new(model, policy, &recorder)?;
        let (ids, given) =
            gather(model, data, options, &recorder, |features| applied.probabilities(features))?;
        let input = Array::new(given.view()).labels(labels).ids(&ids).into();
        let (unread, scale) = (DataOptions::default(), Scale::Probabilities);
        predicted.decisions = Some(crate::review::decisions(
            input,
            &unread,
            scale,
            &applied.policy,
            |answer| answer,
            &recorder,
        )?);
        predicted.probabilities = Some(match &applied.policy.calibration {
            Some(calibration) => {
                calibration.calibrator(labels)?.marginals(given.view()).map_err(crate::review::Error::from)?
            }
            None => given,
        });
        predicted.ids = ids;
    } else {
        let (ids, probabilities) =
            gather(model, data, options, &recorder, |features| Ok(model.probabilities(features)?))?;
        predicted.ids = ids;
        predicted.probabilities = Some(probabilities);
    }
    predicted.warnings = recorder.warnings();
    Ok(predicted)
}

/// Streams the rows through the model, and writes what is `wanted` to `outputs`. With a file, a named data set or
/// standard input (`-`), memory does not grow with the rows.
pub fn predict_to<'a>(
    model: &Model,
    data: impl Into<Data<'a>>,
    wanted: Wanted<'_>,
    options: &ReadOptions,
    outputs: &Outputs,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    check(model, wanted)?;
    let data = data.into();
    let mut inputs = Vec::from_iter(model.file());
    match data {
        Data::Path(path) => inputs.push(path),
        Data::Dataset(dataset) => inputs.extend(dataset.files().iter().map(PathBuf::as_path)),
        Data::Arrays(..) | Data::Identified(..) => {}
    }
    let mut calibrator = None;
    match wanted {
        Wanted::Decisions(Some(policy)) => inputs.extend(policy.files()),
        Wanted::Calibrated(calibration) => {
            inputs.extend(calibration.file());
            calibrator = Some(calibration.calibrator(model.labels())?);
        }
        _ => {}
    }
    outputs.keep_apart_from(inputs)?;

    let recorder = Recorder::new(observer);
    let observer: &dyn Observer = &recorder;
    let mut options = options.clone();
    options.data = outputs.streaming(&options.data);
    let mut reader = None;
    let mut batches = open(model, data, &mut reader, &options, observer)?;
    let outputs = match &batches {
        Batches::File(reader) => &outputs.for_input(reader.table(), &options.data)?,
        Batches::Memory(..) => outputs,
    };
    let mut summary = if let Wanted::Decisions(policy) = wanted {
        write_decisions(model, &mut batches, policy, outputs, observer)?
    } else {
        let mut summary = Summary::default();
        summary.rows = model.write_estimates(
            &mut batches,
            calibrator.as_ref(),
            &outputs.decisions,
            outputs.dialect(),
            observer,
        )?;
        summary.labels = model.labels().len();
        summary.identifiers = batches.id_names().to_vec();
        observer.warn(&batches.warnings());
        summary
    };
    summary.warnings = recorder.warnings();
    Ok(summary)
}

fn check(model: &Model, wanted: Wanted<'_>) -> Result<(), Error> {
    let fault = match (model.options().is_credal(), wanted) {
        (true, Wanted::Probabilities | Wanted::Calibrated(_)) => message!["a credal model has no single probabilities; use ", Argument::Bounds],
        (false, Wanted::Bounds) => message!["only a credal model has bounds; use ", Argument::Probabilities],
        (true, Wanted::Decisions(Some(_))) => {
            "a credal model abstains by its bounds and takes no policy; to abstain more, fit it with a greater s".into()
        }
        (false, Wanted::Decisions(None)) => "this model gives probabilities, so its decisions need a policy".into(),
        _ => return Ok(()),
    };
    Err(Error::Usage(fault))
}

/// The rows to predict. A file is opened into `reader`.
fn open<'a>(
    model: &Model,
    data: Data<'a>,
    reader: &'a mut Option<FeatureReader>,
    options: &ReadOptions,
    observer: &dyn Observer,
) -> Result<Batches<'a>, Error> {
    let (features, ids) = match data {
        Data::Path(path) => {
            let table = options.folder().open(path, &options.data.table(), observer)?;
            return Ok(Batches::File(reader.insert(model.reader(table, &options.data)?)));
        }
        Data::Dataset(dataset) => (&dataset.features, Cow::Borrowed(&dataset.ids)),
        Data::Arrays(features, _) => (features, Cow::default()),
        Data::Identified(features, ids) => (features, Cow::Borrowed(ids)),
    };
    match ids.fault(features.rows()) {
        Some(fault) => Err(Error::usage(fault)),
        None => Ok(Batches::Memory(features, ids)),
    }
}

/// The identifiers of all rows, and what `estimate` gives for each row and label.
fn gather<T: Send>(
    model: &Model,
    data: Data<'_>,
    options: &ReadOptions,
    observer: &dyn Observer,
    estimate: impl Fn(&Features) -> Result<Array2<T>, Error> + Sync,
) -> Result<(Identifiers, Array2<T>), Error> {
    observer.check_cancelled()?;
    let mut reader = None;
    let mut batches = open(model, data, &mut reader, options, observer)?;
    let mut ids = Identifiers::default();
    ids.names = batches.id_names().to_vec();
    ids.columns = vec![Texts::default(); ids.names.len()];
    let mut cells = Vec::new();
    batches.map(
        observer,
        |features, batch_ids| Ok::<_, Error>((estimate(features)?, batch_ids)),
        |(estimates, batch_ids)| {
            cells.extend(estimates);
            for (all, column) in ids.columns.iter_mut().zip(&batch_ids) {
                all.extend(column.iter());
            }
            Ok(())
        },
    )?;
    observer.warn(&batches.warnings());
    let labels = model.labels().len();
    Ok((ids, Array2::from_shape_vec((cells.len() / labels, labels), cells).expect("whole rows were added")))
}

fn write_decisions(
    model: &Model,
    batches: &mut Batches<'_>,
    policy: Option<&Policy>,
    outputs: &Outputs,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    let ids: Vec<IdColumn> = batches.id_names().iter().map(IdColumn::from).collect();
    let applied = policy.map(|policy| ModelPolicy::new(model, policy, observer)).transpose()?;
    let mut writer = match &applied {
        Some(applied) => DecisionWriter::create(&applied.policy, model.labels(), &ids, outputs)?,
        None => DecisionWriter::without_policy(model.labels(), &ids, outputs)?,
    };
    let decider = writer.decider();
    batches.map(
        observer,
        |features, ids| {
            if let Some(applied) = &applied {
                return Ok(decider.decide(ids, applied.probabilities(features)?.view())?);
            }
            let CredalAnswers { decisions, forced, middles } = CredalAnswers::of(&model.bounds(features)?);
            Ok(decider.record(ids, decisions.view(), forced.view(), middles.view())?)
        },
        |decided| Ok::<_, Error>(writer.append(decided)?),
    )?;
    observer.warn(&batches.warnings());
    Ok(writer.finish_observed(observer)?)
}

/// What a credal model's bounds say, in the terms of a review queue.
struct CredalAnswers {
    decisions: Array2<Decision>,
    /// The minimax completion.
    forced: Array2<bool>,
    /// The middle of each interval of probabilities.
    middles: Array2<f64>,
}

impl CredalAnswers {
    fn of(bounds: &Array2<Bounds>) -> Self {
        let middle = |bounds: Bounds| {
            let (lower, upper) = bounds.probabilities();
            lower.midpoint(upper)
        };
        Self {
            decisions: bounds.mapv(|bounds| bounds.decision()),
            forced: bounds.mapv(|bounds| bounds.minimax()),
            middles: bounds.mapv(middle),
        }
    }
}
