//! Using a fitted model: in memory, or streamed into files.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::matching::{Array, IdColumn};
use crate::model::{Batches, Model};
use crate::policy::{Calibration, Policy};
use crate::review::{DecisionWriter, Decisions, Outputs, Summary};
use demur_core::{Argument, Features, LabelMatrix, LabelSets, Observer, Silent, WarningKind, message};
use demur_data::files::is_stream;
use demur_data::{FeatureReader, Identifiers, Texts};
use demur_decide::{Answer, MatrixPredictions, Outlook};
use demur_learn::credal::Bounds;
use ndarray::{Array1, Array2};
use serde::Serialize;

use crate::context::Context;
use crate::model_policy::ModelPolicy;
use crate::{Data, Error, ReadOptions};

/// What [`predict_to`] writes for each row.
#[derive(Clone, Copy, Debug)]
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
#[derive(Clone, Debug, Default, Serialize)]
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
    /// Whether the model was trained on these rows, so that their probabilities can test no policy. It is looked into
    /// only without a policy.
    pub are_training_rows: bool,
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
    let context = Context::new(observer);
    let (data, labels) = (data.into(), model.labels());
    let mut predicted = Predicted { labels: labels.to_vec(), ..Predicted::default() };
    if model.options().is_credal() {
        let (ids, cells, _) =
            gather(model, data, options, &context, |features| Ok((model.bounds(features)?, None)))?;
        let decisions = Decisions::new(labels.to_vec(), ids.clone(), credal_answers(&cells).0);
        predicted.ids = ids;
        predicted.bounds = Some(cells.mapv(|bounds| bounds.probabilities()));
        predicted.decisions = Some(decisions);
    } else if let Some(policy) = policy {
        let applied = ModelPolicy::new(model, policy, &context)?;
        let (ids, given, sets) =
            gather(model, data, options, &context, |features| applied.estimate(features))?;
        predicted.decisions = Some(if let Some(sets) = sets {
            let decider = policy.row_decider(labels, &context)?;
            Decisions::new(labels.to_vec(), ids.clone(), decider.decide_sets(&sets, &context)?)
        } else {
            let input = Array::new(given.view()).labels(labels).ids(&ids);
            crate::decide(input, &applied.policy, &ReadOptions::default(), &context)?
        });
        predicted.probabilities = Some(match &applied.policy.calibration {
            Some(calibration) => calibration.calibrator(labels)?.marginals(given.view())?,
            None => given,
        });
        predicted.ids = ids;
    } else {
        let are_training_rows = AtomicBool::new(false);
        let (ids, probabilities, _) = gather(model, data, options, &context, |features| {
            are_training_rows.fetch_or(model.is_trained_on(features), Ordering::Relaxed);
            Ok((model.probabilities(features)?, None))
        })?;
        predicted.are_training_rows = are_training_rows.into_inner();
        predicted.ids = ids;
        predicted.probabilities = Some(probabilities);
    }
    predicted.warnings = context.warnings();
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
    let context = &Context::new(observer);
    context.add_inputs(&model.file);
    match data {
        Data::Path(path) => context.add_inputs([path]),
        Data::Dataset(dataset) => context.add_inputs(dataset.files()),
        Data::Memory(_) | Data::Arrays(..) | Data::Identified(..) => {}
    }
    let mut calibrator = None;
    match wanted {
        Wanted::Decisions(Some(policy)) => context.add_inputs(policy.files()),
        Wanted::Calibrated(calibration) => {
            context.add_inputs(calibration.file());
            calibrator = Some(calibration.calibrator(model.labels())?);
        }
        _ => {}
    }
    outputs.refuse_overwrite(context)?;

    let options = outputs.streaming(options);
    let mut reader = None;
    let mut batches = open(model, data, &mut reader, &options, context)?;
    let outputs = match &batches {
        Batches::File(reader) => &outputs.for_input(reader.table(), &options.data, context)?,
        Batches::Memory(..) => outputs,
    };
    let mut summary = if let Wanted::Decisions(policy) = wanted {
        write_decisions(model, &mut batches, policy, outputs, context)?
    } else {
        let Outputs { decisions: path, dialect, .. } = outputs;
        let write = |batches: &mut Batches<'_>, is_known| {
            model.write_estimates(batches, is_known, calibrator.as_ref(), path, *dialect, context)
        };
        let mut table = write(&mut batches, false)?;
        if table.lacks_mark && (is_stream(path) || matches!(data, Data::Path(input) if is_stream(input))) {
            let message = "the model was trained on some of the later rows, and a stream cannot be marked afterwards; \
                           do not tune or calibrate on these scores, but predict the held-out rows alone";
            context.warn(WarningKind::Data, message);
        } else if table.lacks_mark {
            drop(table);
            table = write(&mut open(model, data, &mut None, &options, &Silent)?, true)?;
        }
        context.warn_all(table.writer.finish()?);
        context.warn_all(batches.warnings());
        Summary {
            rows: table.rows,
            labels: model.labels().len(),
            identifiers: batches.id_names().to_vec(),
            ..Summary::default()
        }
    };
    summary.warnings = context.warnings();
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
        Data::Memory(table) => {
            let table = table.open(&options.data.table())?;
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

/// The identifiers of all rows, and what `estimate` gives for each row and label, with any label sets.
fn gather<T: Copy + Send>(
    model: &Model,
    data: Data<'_>,
    options: &ReadOptions,
    observer: &dyn Observer,
    estimate: impl Fn(&Features) -> Result<(Array2<T>, Option<LabelSets>), Error> + Sync,
) -> Result<(Identifiers, Array2<T>, Option<LabelSets>), Error> {
    observer.check_cancelled()?;
    let mut reader = None;
    let mut batches = open(model, data, &mut reader, options, observer)?;
    let names = batches.id_names().to_vec();
    let mut ids = Identifiers { columns: vec![Texts::default(); names.len()], names };
    let (mut cells, mut sets) = (Vec::new(), None::<LabelSets>);
    batches.map(
        observer,
        |features, batch_ids| Ok::<_, Error>((estimate(features)?, batch_ids)),
        |((estimates, batch_sets), batch_ids)| {
            cells.extend_from_slice(LabelMatrix::from(&estimates).values());
            match (&mut sets, batch_sets) {
                (Some(sets), Some(more)) => sets.append(more),
                (sets, first) => *sets = first,
            }
            for (all, column) in ids.columns.iter_mut().zip(&batch_ids) {
                all.append(column);
            }
            Ok(())
        },
    )?;
    observer.warn(&batches.warnings());
    let labels = model.labels().len();
    let cells = Array2::from_shape_vec((cells.len() / labels, labels), cells).expect("whole rows were added");
    Ok((ids, cells, sets))
}

fn write_decisions(
    model: &Model,
    batches: &mut Batches<'_>,
    policy: Option<&Policy>,
    outputs: &Outputs,
    context: &Context<'_>,
) -> Result<Summary, Error> {
    let ids: Vec<IdColumn> = batches.id_names().iter().map(IdColumn::from).collect();
    let applied = policy.map(|policy| ModelPolicy::new(model, policy, context)).transpose()?;
    let policy = applied.as_ref().map(|applied| &applied.policy);
    let mut writer = DecisionWriter::create(policy, model.labels(), 0, &ids, outputs, context)?;
    let decider = writer.decider();
    batches.map(
        context,
        |features, ids| {
            if let Some(applied) = &applied {
                return match applied.estimate(features)? {
                    (marginals, Some(sets)) => decider.decide_sets(ids, &marginals.into(), &sets, context),
                    (probabilities, None) => decider.decide(ids, &probabilities.into()),
                };
            }
            let (answers, middles) = credal_answers(&model.bounds(features)?);
            decider.record(ids, &middles.into(), answers)
        },
        |decided| writer.append(decided),
    )?;
    context.warn_all(batches.warnings());
    writer.finish(context)
}

/// What a credal model's bounds say, forced by minimax, and the middle of each interval of probabilities.
///
/// The priority for review is the sum of min(p, 1 − p) over the middles of the row's abstentions.
fn credal_answers(bounds: &Array2<Bounds>) -> (MatrixPredictions, Array2<f64>) {
    let middles = bounds.mapv(|bounds| {
        let (lower, upper) = bounds.probabilities();
        lower.midpoint(upper)
    });
    let answers = bounds.mapv(|bounds| Answer::from(bounds.decision()));
    let forced = bounds.mapv(|bounds| Answer::Label(bounds.minimax()));
    // Nothing says what abstaining costs, so there is no expected loss.
    let unpriced = Outlook { expected_loss: f64::NAN, ..Outlook::default() };
    let mut outlooks = Array1::from_elem(bounds.nrows(), unpriced);
    for ((row, label), p) in middles.indexed_iter() {
        if answers[[row, label]] == Answer::Abstain {
            outlooks[row].abstained += 1;
            outlooks[row].avoided_loss += p.min(1.0 - p);
        }
    }
    (MatrixPredictions { answers: answers.into(), forced: forced.into(), outlooks }, middles)
}
