//! `decide`, and its result.

use demur::demur_decide::Outlook;
use demur::ndarray::Array1;
use demur::{Decisions, Identifiers};
use numpy::{Element, IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::arguments::Arguments;
use crate::call::call;
use crate::policy::Policy;
use crate::tables::{Source, byte_code, wide_code};

/// Decisions, whose figures for each row become arrays only when they are asked for.
#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct Decided {
    #[pyo3(get)]
    labels: Vec<String>,
    #[pyo3(get)]
    answers: Py<PyAny>,
    #[pyo3(get)]
    forced: Py<PyAny>,
    ids: Identifiers,
    outlooks: Array1<Outlook>,
}

impl Decided {
    fn new<A: Element>(py: Python<'_>, decisions: Decisions<A>) -> Self {
        Self {
            answers: decisions.answers.into_pyarray(py).into_any().unbind(),
            forced: decisions.forced.into_pyarray(py).into_any().unbind(),
            labels: decisions.labels,
            ids: decisions.ids,
            outlooks: decisions.outlooks,
        }
    }

    pub(crate) fn coded(py: Python<'_>, decisions: Decisions, is_ranked: bool) -> Self {
        let Decisions { labels, ids, answers, forced, outlooks, .. } = decisions;
        let [answers, forced] = [answers, forced].map(|answers| {
            if is_ranked {
                answers.mapv(wide_code).into_pyarray(py).into_any().unbind()
            } else {
                answers.mapv(byte_code).into_pyarray(py).into_any().unbind()
            }
        });
        Self { labels, answers, forced, ids, outlooks }
    }
}

#[pymethods]
impl Decided {
    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.ids)?)
    }

    fn expected_loss<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.outlooks.map(|outlook| outlook.expected_loss).into_pyarray(py)
    }

    fn priority<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        self.outlooks.map(|outlook| outlook.avoided_loss).into_pyarray(py)
    }
}

#[pyfunction]
pub(crate) fn decide(
    py: Python<'_>,
    probabilities: Source<'_, f64>,
    policy: &Policy,
    arguments: Arguments<'_>,
) -> PyResult<Decided> {
    let (input, policy, options) = (probabilities.input(), &policy.policy, arguments.read_options()?);
    Ok(if policy.loss.is_rank() {
        Decided::new(py, call(py, |observer| demur::decide_as(input, policy, &options, wide_code, observer))?)
    } else {
        Decided::new(py, call(py, |observer| demur::decide_as(input, policy, &options, byte_code, observer))?)
    })
}

#[pyfunction]
pub(crate) fn decide_to(
    py: Python<'_>,
    probabilities: Source<'_, f64>,
    policy: &Policy,
    arguments: Arguments<'_>,
) -> PyResult<()> {
    let (input, options) = (probabilities.input(), arguments.read_options()?);
    let outputs = arguments.outputs()?;
    call(py, |observer| demur::decide_to(input, &policy.policy, &options, &outputs, observer)).map(drop)
}
