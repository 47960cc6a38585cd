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
use crate::decisions::Details;
use crate::errors::{Wording, exception};
use crate::matrix::{export, label_code};
use crate::policy::{Calibration, Policy};
use crate::sets::LabelSets;
use crate::tables::Given;

/// Probabilities or predictions, and their truth.
type Pair<'py> = (Given<'py>, Given<'py>);
type Described<'py> = PyResult<(Bound<'py, PyAny>, String)>;

#[pyfunction]
pub(crate) fn evaluate<'py>(pair: Pair<'_>, policy: &Policy, arguments: Arguments<'py>) -> Described<'py> {
    let (py, policy, mut options) = (arguments.py(), &policy.policy, arguments.read_options()?);
    let truth = pair.1.truth(py, &options)?;
    let (ranking, decisions);
    let answers = if policy.loss.is_rank() {
        ranking = pair.0.ranking(&mut options)?;
        ranking.input().into()
    } else {
        decisions = pair.0.decisions(&mut options)?;
        decisions.predictions()
    };
    let evaluated = call(py, |observer| demur::evaluate(answers, truth.truth(), policy, &options, observer))?;
    Ok((pythonize(py, &evaluated)?, text::evaluated(&evaluated, policy)))
}

#[pyfunction]
pub(crate) fn check<'py>(pair: Pair<'_>, policy: &Policy, arguments: Arguments<'py>) -> Described<'py> {
    let (py, policy) = (arguments.py(), &policy.policy);
    let (group, history) = (arguments.get("groups")?, arguments.file("history")?);
    let mut options = CheckOptions { group, history, read: arguments.read_options()? };
    let (truth, answers) = (pair.1.truth(py, &options.read)?, pair.0.decisions(&mut options.read)?);
    let checked =
        call(py, |observer| demur::check(answers.predictions(), truth.truth(), policy, &options, observer))?;
    Ok((pythonize(py, &checked)?, text::checked(&checked)))
}

/// The keys, the text and the calibration.
#[pyfunction]
pub(crate) fn calibrate<'py>(pair: Pair<'_>, arguments: Arguments<'py>) -> PyResult<Bound<'py, PyTuple>> {
    let (py, method) = (arguments.py(), arguments.parse("method")?.unwrap_or_default());
    let options = CalibrateOptions { method, read: arguments.read_options()?, output: None };
    let (scores, truth) = (pair.0.probabilities()?, pair.1.truth(py, &options.read)?);
    let fitted = call(py, |observer| demur::calibrate(scores.input(), truth.truth(), &options, observer))?;
    (pythonize(py, &fitted)?, text::calibrated(&fitted), Calibration(fitted.calibration)).into_pyobject(py)
}

/// The keys, the text, the policy, the curve and the figure.
#[pyfunction]
pub(crate) fn tune<'py>(
    pair: Pair<'_>,
    policy: &Policy,
    arguments: Arguments<'py>,
) -> PyResult<Bound<'py, PyTuple>> {
    let (goal, plot, report) = (goal(&arguments)?, arguments.file("plot")?, arguments.file("report")?);
    let options = TuneOptions { plot, report, read: arguments.read_options()?, output: None };
    let (py, policy) = (arguments.py(), &policy.policy);
    let (scores, truth) = (pair.0.probabilities()?, pair.1.truth(py, &options.read)?);
    let tuned =
        call(py, |observer| demur::tune(scores.input(), truth.truth(), policy, &goal, &options, observer))?;
    let (fields, text) = (pythonize(py, &tuned)?, Wording::Keywords.word(&text::tuned(&tuned)));
    let (curve, figure) = (pythonize(py, &tuned.curve())?, text::trade_off(&tuned).map_err(exception)?);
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
        let pairs: Vec<(Option<String>, f64)> = arguments.get(name)?.unwrap_or_default();
        Ok(pairs.into_iter().map(|(label, share)| LabelShare { label, share }).collect())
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

/// Any `sets` stand in for the probabilities.
#[pyfunction]
pub(crate) fn frontiers<'py>(
    pair: Pair<'_>,
    sets: Option<&LabelSets>,
    policy: &Policy,
    arguments: Arguments<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let penalties: Vec<_> = arguments.get("penalties")?.unwrap_or_default();
    let labels = arguments.get::<Vec<String>>("set_labels")?;
    let (py, policy, options) = (arguments.py(), &policy.policy, &arguments.read_options()?);
    let (scores, truth) = (pair.0.probabilities()?, pair.1.truth(py, options)?);
    let (labels, truth) = (labels.as_deref(), truth.truth());
    let frontiers = call(py, |observer| match sets {
        Some(sets) => demur::frontiers_of_sets(&sets.0, labels, truth, policy, &penalties, options, observer),
        None => demur::frontiers(scores.input(), truth, policy, &penalties, options, observer),
    })?;
    Ok(pythonize(py, &frontiers)?)
}

/// Named curves as SVG.
#[pyfunction]
pub(crate) fn draw(x: &str, y: &str, curves: Vec<(String, Vec<(f64, f64)>)>) -> PyResult<Vec<u8>> {
    let chart =
        curves.into_iter().fold(TradeOff::new(x, y), |chart, (name, points)| chart.series(name, points));
    chart.svg().map_err(exception)
}

/// What Python's `Merged` is made from.
#[pyfunction]
pub(crate) fn merge<'py>(
    predictions: Given<'_>,
    answers: Vec<Given<'_>>,
    data: Option<Given<'_>>,
    arguments: Arguments<'py>,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, output) = (arguments.py(), arguments.file("output")?);
    let answers = answers.iter().map(Given::table).collect::<PyResult<Vec<_>>>()?;
    let data = data.as_ref().map(Given::table).transpose()?;
    let mut options = MergeOptions { output, data, read: arguments.read_options()? };
    let decided = predictions.decisions(&mut options.read)?;
    let merged = call(py, |observer| demur::merge(decided.predictions(), &answers, &options, observer))?;

    let (result, listed) = (PyDict::new(py), merged.answers.is_sparse());
    result.set_item("answers", export(py, merged.answers.map(label_code), listed)?)?;
    result
        .set_item("reviewed", export(py, merged.decided_by.map(|by| by == DecidedBy::Reviewer), listed)?)?;
    result.set_item("provenance", pythonize(py, &merged.review_columns())?)?;
    result.set_item("counts", pythonize(py, &merged.counts)?)?;
    result.set_item("text", text::merged(&merged.counts))?;
    result.set_item("audited", merged.audited.into_pyarray(py))?;
    result.set_item("labels", merged.labels)?;
    result.set_item("details", Details(merged.ids, Default::default()))?;
    Ok(result)
}

/// The codes and the names of a table that has nothing but labels.
#[pyfunction]
pub(crate) fn labels<'py>(
    table: Given<'_>,
    arguments: Arguments<'py>,
) -> PyResult<(Bound<'py, PyArray2<i8>>, Vec<String>)> {
    let labels = table.labels(arguments.py(), &arguments.read_options()?.data)?;
    Ok((labels.values().mapv(label_code).into_pyarray(arguments.py()), labels.names().to_vec()))
}
