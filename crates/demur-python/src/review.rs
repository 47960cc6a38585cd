//! The workflows on probabilities or predictions beside their truth. Most give their JSON form and their text.

use demur::cli::text;
use demur::{CalibrateOptions, CheckOptions, DecidedBy, Goal, LabelShare, MergeOptions, Target, TuneOptions};
use demur_report::TradeOff;
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use pythonize::pythonize;

use crate::arguments::Arguments;
use crate::call::call;
use crate::decisions::{Answered, export};
use crate::errors::{Wording, exception, wrong_argument};
use crate::policy::{Calibration, Policy};
use crate::sets::LabelSets;
use crate::tables::{Source, Truth, label_code};

type Described<'py> = (Bound<'py, PyAny>, String);

#[pyfunction]
pub(crate) fn evaluate<'py>(
    predictions: &Bound<'py, PyAny>,
    truth: &Bound<'_, PyAny>,
    policy: &Policy,
    arguments: Arguments<'_>,
) -> PyResult<Described<'py>> {
    let (py, policy, options) = (predictions.py(), &policy.policy, arguments.read_options()?);
    let truth = Truth::new(truth, &options)?;
    let evaluated =
        Source::new(predictions)?.with_predictions(policy.loss.is_rank(), &options, |input, options| {
            call(py, |observer| demur::evaluate(input, truth.source(), policy, options, observer))
        })?;
    Ok((pythonize(py, &evaluated)?, text::evaluated(&evaluated, policy)))
}

#[pyfunction]
pub(crate) fn check<'py>(
    predictions: &Bound<'py, PyAny>,
    truth: &Bound<'_, PyAny>,
    policy: &Policy,
    arguments: Arguments<'_>,
) -> PyResult<Described<'py>> {
    let (py, group, history) = (predictions.py(), arguments.get("groups")?, arguments.file("history")?);
    let read = arguments.read_options()?;
    let truth = Truth::new(truth, &read)?;
    let checked = Source::new(predictions)?.with_predictions(false, &read, |input, read| {
        let options = CheckOptions { read: read.clone(), group, history };
        call(py, |observer| demur::check(input, truth.source(), &policy.policy, &options, observer))
    })?;
    Ok((pythonize(py, &checked)?, text::checked(&checked)))
}

#[pyfunction]
pub(crate) fn calibrate<'py>(
    py: Python<'py>,
    probabilities: &Bound<'_, PyAny>,
    truth: &Bound<'_, PyAny>,
    arguments: Arguments<'_>,
) -> PyResult<(Calibration, Bound<'py, PyAny>, String)> {
    let method = arguments.parse("method")?.unwrap_or_default();
    let options = CalibrateOptions { method, read: arguments.read_options()?, output: None };
    let (source, truth) = (Source::new(probabilities)?, Truth::new(truth, &options.read)?);
    let input = source.probabilities();
    let calibrated = call(py, |observer| demur::calibrate(input, truth.source(), &options, observer))?;
    let (fields, text) = (pythonize(py, &calibrated)?, text::calibrated(&calibrated.account));
    Ok((Calibration(calibrated.calibration), fields, text))
}

/// The keys, the text, the policy, the curve and the figure.
#[pyfunction]
pub(crate) fn tune<'py>(
    py: Python<'py>,
    probabilities: &Bound<'_, PyAny>,
    truth: &Bound<'_, PyAny>,
    policy: &Policy,
    arguments: Arguments<'_>,
) -> PyResult<Bound<'py, PyTuple>> {
    let (goal, plot, report) = (goal(&arguments)?, arguments.file("plot")?, arguments.file("report")?);
    let options = TuneOptions { plot, report, read: arguments.read_options()?, output: None };
    let (source, truth) = (Source::new(probabilities)?, Truth::new(truth, &options.read)?);
    let (input, policy) = (source.probabilities(), &policy.policy);
    let tuned = call(py, |observer| demur::tune(input, truth.source(), policy, &goal, &options, observer))?;
    let (text, figure) =
        (Wording::Keywords.word(&text::tuned(&tuned)), text::trade_off(&tuned).map_err(exception)?);
    let (fields, curve) = (pythonize(py, &tuned)?, pythonize(py, &tuned.curve())?);
    (fields, text, tuned.policy.map(Policy::from), curve, figure).into_pyobject(py)
}

fn goal(arguments: &Arguments<'_>) -> PyResult<Goal> {
    let targets = [
        arguments.get("label_budget")?.map(Target::LabelBudget),
        arguments.get("row_budget")?.map(Target::RowBudget),
        arguments.get("max_label_error")?.map(Target::MaxLabelError),
        arguments.get("min_precision")?.map(Target::MinPrecision),
        arguments.get("min_recall")?.map(Target::MinRecall),
        arguments.get("max_row_error")?.map(Target::MaxRowError),
    ];
    let shares = |name| -> PyResult<Vec<LabelShare>> {
        let Some(by_label) = arguments.object(name)?.and_then(|given| given.cast_into::<PyDict>().ok())
        else {
            return Ok(Vec::from_iter(arguments.get(name)?.map(|share| LabelShare { label: None, share })));
        };
        let entry = |(label, share): (Bound<'_, PyAny>, Bound<'_, PyAny>)| {
            let share = share.extract().map_err(|error| wrong_argument(format!("`{name}`: {error}")))?;
            Ok(LabelShare { label: (!label.is_none()).then(|| label.to_string()), share })
        };
        by_label.iter().map(entry).collect()
    };
    let mut goal = Goal::new(targets.into_iter().flatten().collect());
    goal.label_precision = shares("label_precision")?;
    goal.label_recall = shares("label_recall")?;
    goal.confidence = arguments.get("confidence")?.unwrap_or(goal.confidence);
    goal.row_effort = arguments.get("row_effort")?;
    goal.calibrate = arguments.parse("calibrate")?;
    goal.group = arguments.get("groups")?;
    goal.max_group_rows = arguments.get("max_group_rows")?;
    goal.max_true_labels = arguments.get("max_true_labels")?;
    Ok(goal)
}

#[pyfunction]
pub(crate) fn frontiers<'py>(
    py: Python<'py>,
    probabilities: &Bound<'_, PyAny>,
    truth: &Bound<'_, PyAny>,
    policy: &Policy,
    arguments: Arguments<'_>,
) -> PyResult<Bound<'py, PyAny>> {
    let names: Vec<String> = arguments.get("penalties")?.unwrap_or_default();
    let sets = arguments.object("sets")?.map(|sets| sets.cast_into::<LabelSets>()).transpose()?;
    let (sets, labels) = (sets.as_ref().map(Bound::get), arguments.get::<Vec<String>>("set_labels")?);
    let options = arguments.read_options()?;
    let (source, truth) = (Source::new(probabilities)?, Truth::new(truth, &options)?);
    let input = source.probabilities();
    let penalties: Vec<_> =
        names.iter().map(|name| name.parse()).collect::<Result<_, _>>().map_err(wrong_argument)?;
    let policy = &policy.policy;
    let frontiers = call(py, |observer| match sets {
        Some(sets) => demur::frontiers_of_sets(
            &sets.0,
            labels.as_deref(),
            truth.source(),
            policy,
            &penalties,
            &options,
            observer,
        ),
        None => demur::frontiers(input, truth.source(), policy, &penalties, &options, observer),
    })?;
    Ok(pythonize(py, &frontiers)?)
}

/// Named curves as SVG.
#[pyfunction]
pub(crate) fn draw(
    x_title: &str,
    y_title: &str,
    curves: Vec<(String, Vec<(f64, f64)>)>,
) -> PyResult<Vec<u8>> {
    let mut chart = TradeOff::new(x_title, y_title);
    for (name, points) in curves {
        chart = chart.series(name, points);
    }
    chart.svg().map_err(exception)
}

/// The answers, and what is known of their review.
#[pyfunction]
pub(crate) fn merge<'py>(
    predictions: &Bound<'py, PyAny>,
    answers: Vec<Bound<'_, PyAny>>,
    data: Option<Bound<'_, PyAny>>,
    arguments: Arguments<'_>,
) -> PyResult<(Answered, Bound<'py, PyDict>)> {
    let (py, output) = (predictions.py(), arguments.file("output")?);
    let answers = answers.iter().map(Source::table).collect::<PyResult<Vec<_>>>()?;
    let data = data.as_ref().map(Source::table).transpose()?;
    let merged =
        Source::new(predictions)?.with_predictions(false, &arguments.read_options()?, |input, read| {
            let options = MergeOptions { read: read.clone(), output, data };
            call(py, |observer| demur::merge(input, &answers, &options, observer))
        })?;

    let review = PyDict::new(py);
    let listed = merged.answers.is_sparse();
    review
        .set_item("reviewed", export(py, merged.decided_by.map(|by| by == DecidedBy::Reviewer), listed)?)?;
    review.set_item("provenance", pythonize(py, &merged.review_columns())?)?;
    review.set_item("counts", pythonize(py, &merged.counts)?)?;
    review.set_item("audited", merged.audited.into_pyarray(py))?;
    Ok((
        Answered::new(py, merged.labels, merged.ids, export(py, merged.answers.map(label_code), listed)?),
        review,
    ))
}

/// The codes and the names of a table that has nothing but labels.
#[pyfunction]
pub(crate) fn labels<'py>(
    table: &Bound<'py, PyAny>,
    arguments: Arguments<'_>,
) -> PyResult<(Bound<'py, PyArray2<i8>>, Vec<String>)> {
    let labels = Source::new(table)?.labels(table.py(), &arguments.read_options()?.data)?;
    Ok((labels.values().mapv(label_code).into_pyarray(table.py()), labels.names().to_vec()))
}
