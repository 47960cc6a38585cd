//! Using a fitted model: in memory, or streamed from a file into files.

use std::path::Path;

use demur_core::{Argument, Decision, Features, Observer, message};
use demur_credal::Bounds;
use demur_data::{FeatureReader, Identifiers, Texts};
use demur_files::DownloadEvents;
use demur_model::Model;
use demur_review::{
    Array, Calibration, DecisionWriter, Decisions, IdColumn, Outputs, Policy, Scale, Summary,
};
use ndarray::Array2;
use serde::Serialize;

use crate::model_policy::ModelPolicy;
use crate::recorder::Recorder;
use crate::{Data, DataOptions, Error, ReadOptions};

const BATCH_ROWS: usize = 8_192;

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
        predicted.decisions = Some(demur_review::decisions(
            input,
            &unread,
            scale,
            &applied.policy,
            |answer| answer,
            &recorder,
        )?);
        predicted.probabilities = Some(match &applied.policy.calibration {
            Some(calibration) => {
                calibration.calibrator(labels)?.marginals(given.view()).map_err(demur_review::Error::from)?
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

/// Streams a file, a named data set or standard input (`-`) through the model, and writes what is `wanted` to
/// `outputs`. Memory does not grow with the rows.
pub fn predict_to(
    model: &Model,
    data: impl AsRef<Path>,
    wanted: Wanted<'_>,
    options: &ReadOptions,
    outputs: &Outputs,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    check(model, wanted)?;
    let data = data.as_ref();
    let mut inputs = Vec::from_iter(model.file());
    inputs.push(data);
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
    let mut reader = open(model, data, &options, observer)?;
    let outputs = &outputs.for_input(reader.table(), &options.data)?;
    let mut summary = if let Wanted::Decisions(policy) = wanted {
        write_decisions(model, &mut reader, policy, outputs, observer)?
    } else {
        let mut summary = Summary::default();
        summary.rows = model.write_estimates(
            &mut reader,
            calibrator.as_ref(),
            &outputs.decisions,
            outputs.dialect(),
            observer,
        )?;
        summary.labels = model.labels().len();
        summary.identifiers = reader.id_names().to_vec();
        observer.warn(&reader.typed_warnings());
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

fn open(
    model: &Model,
    data: &Path,
    options: &ReadOptions,
    observer: &dyn Observer,
) -> Result<FeatureReader, Error> {
    let table = options.folder().open(data, &options.data.table(), &mut DownloadEvents::new(observer))?;
    Ok(model.reader(table, &options.data)?)
}

/// The identifiers of all rows, and what `estimate` gives for each row and label.
fn gather<T: Send>(
    model: &Model,
    data: Data<'_>,
    options: &ReadOptions,
    observer: &dyn Observer,
    estimate: impl Fn(&Features) -> Result<Array2<T>, Error> + Sync,
) -> Result<(Identifiers, Array2<T>), Error> {
    observer.go_on()?;
    let mut reader = match data {
        Data::Dataset(dataset) => {
            return Ok((dataset.ids.clone(), in_batches(&dataset.features, estimate, observer)?));
        }
        Data::Arrays(features, _) => {
            return Ok((Identifiers::default(), in_batches(features, estimate, observer)?));
        }
        Data::Path(path) => open(model, path, options, observer)?,
    };
    let mut ids = Identifiers::default();
    ids.names = reader.id_names().to_vec();
    ids.columns = vec![Texts::default(); ids.names.len()];
    let mut cells = Vec::new();
    reader.map_batches(
        |batch| {
            observer.go_on()?;
            Ok::<_, Error>((estimate(&batch.features)?, batch.ids))
        },
        |(estimates, batch_ids)| {
            cells.extend(estimates);
            for (all, column) in ids.columns.iter_mut().zip(&batch_ids.columns) {
                all.extend(column.iter());
            }
            Ok(())
        },
    )?;
    observer.warn(&reader.typed_warnings());
    let labels = model.labels().len();
    Ok((ids, Array2::from_shape_vec((cells.len() / labels, labels), cells).expect("whole rows were added")))
}

/// What `estimate` gives for rows in memory, with a chance to cancel between batches.
fn in_batches<T>(
    features: &Features,
    estimate: impl Fn(&Features) -> Result<Array2<T>, Error>,
    observer: &dyn Observer,
) -> Result<Array2<T>, Error> {
    let rows = features.rows();
    if rows <= BATCH_ROWS {
        return estimate(features);
    }
    let mut cells = Vec::new();
    for start in (0..rows).step_by(BATCH_ROWS) {
        observer.step("predicting", start as f64 / rows as f64)?;
        let batch = Vec::from_iter(start..rows.min(start + BATCH_ROWS));
        cells.extend(estimate(&features.select(&batch))?);
    }
    Ok(Array2::from_shape_vec((rows, cells.len() / rows), cells).expect("whole rows were added"))
}

fn write_decisions(
    model: &Model,
    reader: &mut FeatureReader,
    policy: Option<&Policy>,
    outputs: &Outputs,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    let ids: Vec<IdColumn> = reader.id_names().iter().map(IdColumn::from).collect();
    let applied = policy.map(|policy| ModelPolicy::new(model, policy, observer)).transpose()?;
    let mut writer = match &applied {
        Some(applied) => DecisionWriter::create(&applied.policy, model.labels(), &ids, outputs)?,
        None => DecisionWriter::without_policy(model.labels(), &ids, outputs)?,
    };
    let decider = writer.decider();
    reader.map_batches(
        |batch| {
            observer.go_on()?;
            if let Some(applied) = &applied {
                return Ok(decider.decide(batch.ids.columns, applied.probabilities(&batch.features)?.view())?);
            }
            let CredalAnswers { decisions, forced, middles } =
                CredalAnswers::of(&model.bounds(&batch.features)?);
            Ok(decider.record(batch.ids.columns, decisions.view(), forced.view(), middles.view())?)
        },
        |decided| Ok::<_, Error>(writer.append(decided)?),
    )?;
    observer.warn(&reader.typed_warnings());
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
