//! The workflows on probabilities or predictions beside their truth. Most give their JSON form and their text.

use std::path::PathBuf;

use demur::cli::text;
use demur::{CalibrateOptions, DecidedBy, Goal, LabelShare, MergeOptions, Target, TuneOptions};
use demur_report::TradeOff;
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::pythonize;

use crate::arguments::Arguments;
use crate::call::call;
use crate::errors::{Wording, exception, wrong_argument};
use crate::policy::{Calibration, Policy};
use crate::tables::{Predictions, Source, Truth, label_code};

type Described<'py> = (Bound<'py, PyAny>, String);

#[pyfunction]
pub(crate) fn evaluate<'py>(
    py: Python<'py>,
    predictions: Source<'_, i32>,
    truth: Source<'_, i8>,
    policy: &Policy,
    arguments: Arguments<'_>,
) -> PyResult<Described<'py>> {
    let (policy, truth, options) = (&policy.policy, Truth::new(truth)?, arguments.read_options()?);
    let predictions = Predictions::new(predictions, policy.loss.is_rank());
    let evaluated = call(py, |observer| {
        demur::evaluate(predictions.input(), truth.source(), policy, &options, observer)
    })?;
    Ok((pythonize(py, &evaluated)?, text::evaluated(&evaluated, policy)))
}

#[pyfunction]
pub(crate) fn check<'py>(
    py: Python<'py>,
    predictions: Source<'_, i32>,
    truth: Source<'_, i8>,
    policy: &Policy,
    arguments: Arguments<'_>,
) -> PyResult<Described<'py>> {
    let (policy, truth, options) = (&policy.policy, Truth::new(truth)?, arguments.read_options()?);
    let predictions = Predictions::new(predictions, false);
    let checked =
        call(py, |observer| demur::check(predictions.input(), truth.source(), policy, &options, observer))?;
    Ok((pythonize(py, &checked)?, text::checked(&checked)))
}

#[pyfunction]
pub(crate) fn calibrate<'py>(
    py: Python<'py>,
    probabilities: Source<'_, f64>,
    truth: Source<'_, i8>,
    arguments: Arguments<'_>,
) -> PyResult<(Calibration, Described<'py>)> {
    let (input, truth) = (probabilities.input(), Truth::new(truth)?);
    let mut options = CalibrateOptions::default();
    options.read = arguments.read_options()?;
    options.method = arguments.parse("method")?.unwrap_or_default();
    let calibrated = call(py, |observer| demur::calibrate(input, truth.source(), &options, observer))?;
    let described = (pythonize(py, &calibrated)?, text::calibrated(&calibrated.account));
    Ok((Calibration(calibrated.calibration), described))
}

#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct Tuned {
    tuned: demur::Tuned,
    #[pyo3(get)]
    text: String,
}

#[pymethods]
impl Tuned {
    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.tuned)?)
    }

    fn curve<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.tuned.curve())?)
    }

    fn policy(&self) -> Option<Policy> {
        self.tuned.policy.clone().map(Policy::from)
    }

    fn svg(&self) -> PyResult<Vec<u8>> {
        text::trade_off(&self.tuned).map_err(exception)
    }
}

#[pyfunction]
pub(crate) fn tune(
    py: Python<'_>,
    probabilities: Source<'_, f64>,
    truth: Source<'_, i8>,
    policy: &Policy,
    arguments: Arguments<'_>,
) -> PyResult<Tuned> {
    let (input, truth, policy) = (probabilities.input(), Truth::new(truth)?, &policy.policy);
    let goal = goal(&arguments)?;
    let mut options = TuneOptions::default();
    options.read = arguments.read_options()?;
    options.plot = arguments.get("plot")?;
    let tuned = call(py, |observer| demur::tune(input, truth.source(), policy, &goal, &options, observer))?;
    Ok(Tuned { text: Wording::Keywords.word(&text::tuned(&tuned, policy)), tuned })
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
    let shares = |name: &str| -> PyResult<Vec<LabelShare>> {
        let pairs: Vec<(Option<String>, f64)> = arguments.get(name)?.unwrap_or_default();
        Ok(pairs.into_iter().map(|(label, share)| LabelShare { label, share }).collect())
    };
    let mut goal = Goal::new(targets.into_iter().flatten().collect());
    goal.label_precision = shares("label_precision")?;
    goal.label_recall = shares("label_recall")?;
    goal.confidence = arguments.get("confidence")?.unwrap_or(goal.confidence);
    goal.calibrate = arguments.parse("calibrate")?;
    goal.group = arguments.get("groups")?;
    goal.max_true_labels = arguments.get("max_true_labels")?;
    Ok(goal)
}

#[pyfunction]
pub(crate) fn frontiers<'py>(
    py: Python<'py>,
    probabilities: Source<'_, f64>,
    truth: Source<'_, i8>,
    policy: &Policy,
    arguments: Arguments<'_>,
) -> PyResult<Bound<'py, PyAny>> {
    let (input, truth, options) = (probabilities.input(), Truth::new(truth)?, arguments.read_options()?);
    let names: Vec<String> = arguments.get("penalties")?.unwrap_or_default();
    let penalties: Vec<_> =
        names.iter().map(|name| name.parse()).collect::<Result<_, _>>().map_err(wrong_argument)?;
    let frontiers = call(py, |observer| {
        demur::frontiers(input, truth.source(), &policy.policy, &penalties, &options, observer)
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

#[pyfunction]
pub(crate) fn merge<'py>(
    py: Python<'py>,
    predictions: Source<'_, i32>,
    answers: Vec<PathBuf>,
    arguments: Arguments<'_>,
) -> PyResult<Bound<'py, PyDict>> {
    let (predictions, read) = (Predictions::new(predictions, false), arguments.read_options()?);
    let mut options = MergeOptions::default();
    options.read = read.data;
    options.abstain_as = read.abstain_as;
    options.output = arguments.get("output")?;
    options.data = arguments.get("data")?;
    let merged = call(py, |observer| demur::merge(predictions.input(), &answers, &options, observer))?;

    let result = PyDict::new(py);
    result.set_item("labels", &merged.labels)?;
    result.set_item("ids", pythonize(py, &merged.ids)?)?;
    result.set_item("answers", merged.answers.mapv(label_code).into_pyarray(py))?;
    result.set_item("reviewed", merged.decided_by.mapv(|by| by == DecidedBy::Reviewer).into_pyarray(py))?;
    result.set_item("audited", &merged.audited)?;
    result.set_item("provenance", pythonize(py, &merged.provenance())?)?;
    result.set_item("counts", pythonize(py, &merged.counts)?)?;
    Ok(result)
}
