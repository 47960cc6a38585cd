//! `decide`, and its result.

use demur::cli::text;
use demur::demur_decide::Outlook;
use demur::ndarray::Array1;
use demur::{Decisions, Identifiers, Summary};
use numpy::{Element, IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::pythonize;

use crate::arguments::{Arguments, has_files};
use crate::call::call;
use crate::errors::wrong_argument;
use crate::matrix::{Values, byte_code, export, wide_code};
use crate::policy::Policy;
use crate::sets::LabelSets;
use crate::tables::Given;

/// The parts of a result that become Python's only when they are asked for.
#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct Details(pub(crate) Identifiers, pub(crate) Array1<Outlook>);

#[pymethods]
impl Details {
    fn id_names(&self) -> &[String] {
        &self.0.names
    }

    fn id_cells(&self, column: usize) -> Option<Vec<&str>> {
        Some(self.0.columns.get(column)?.iter().collect())
    }

    fn expected_loss<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.1.map(|outlook| outlook.expected_loss).into_pyarray(py)
    }

    fn priority<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.1.map(|outlook| outlook.avoided_loss).into_pyarray(py)
    }
}

fn exported<T: Element + Copy + Default + PartialEq>(
    py: Python<'_>,
    Decisions { labels, ids, answers, forced, outlooks, summary }: Decisions<T>,
    listed: bool,
) -> PyResult<Bound<'_, PyDict>> {
    let result = PyDict::new(py);
    result.set_item("labels", labels)?;
    result.set_item("answers", export(py, answers, listed)?)?;
    result.set_item("forced", export(py, forced, listed)?)?;
    result.set_item("details", Details(ids, outlooks))?;
    result.set_item("sheet", pythonize(py, &summary.sheet)?)?;
    result.set_item("text", text::decided(&summary))?;
    Ok(result)
}

/// What Python's `Decisions` is made from.
pub(crate) fn coded(
    py: Python<'_>,
    decisions: Decisions,
    is_rank: bool,
    listed: bool,
) -> PyResult<Bound<'_, PyDict>> {
    if is_rank {
        exported(py, decisions.map(wide_code), false)
    } else {
        exported(py, decisions.map(byte_code), listed)
    }
}

/// The decisions of a call that wrote files too.
pub(crate) fn kept(mut summary: Summary) -> Decisions {
    let decisions = *summary.decisions.take().expect("the outputs ask to keep the decisions");
    Decisions { summary, ..decisions }
}

#[pyfunction]
pub(crate) fn decide<'py>(
    py: Python<'py>,
    probabilities: Given<'_>,
    policy: &Policy,
    arguments: Arguments<'_>,
) -> PyResult<Bound<'py, PyDict>> {
    let (outputs, options, policy) = (arguments.outputs()?, &arguments.read_options()?, policy.priced()?);
    let (source, is_rank) = (probabilities.probabilities()?, policy.loss.is_rank());
    if is_rank && outputs.lists {
        return Err(wrong_argument("`lists` has no place for positions, so it needs a loss other than rank"));
    }
    let (input, listed) =
        (source.input(), outputs.lists || matches!(probabilities.matrix, Some(Values::Sparse(_))));
    if has_files(&outputs) {
        let summary = call(py, |observer| demur::decide_to(input, policy, options, &outputs, observer))?;
        return coded(py, kept(summary), is_rank, listed);
    }
    if is_rank {
        let ranked = call(py, |observer| demur::decide_as(input, policy, options, wide_code, observer))?;
        return exported(py, ranked, false);
    }
    exported(py, call(py, |observer| demur::decide_as(input, policy, options, byte_code, observer))?, listed)
}

#[pyfunction]
pub(crate) fn decide_sets<'py>(
    py: Python<'py>,
    sets: &LabelSets,
    labels: Vec<String>,
    policy: &Policy,
    arguments: Arguments<'_>,
) -> PyResult<Bound<'py, PyDict>> {
    let (outputs, policy) = (arguments.outputs()?, policy.priced()?);
    arguments.refuse_others()?;
    let summary = call(py, |observer| demur::decide_sets(&sets.0, &labels, policy, &outputs, observer))?;
    coded(py, kept(summary), policy.loss.is_rank(), outputs.lists)
}
