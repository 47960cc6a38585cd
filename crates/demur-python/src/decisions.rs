//! `decide`, and its result.

use demur::demur_decide::Outlook;
use demur::ndarray::{Array1, Array2};
use demur::{Decisions, Identifiers, SheetCounts, Summary};
use numpy::{Element, IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::arguments::Arguments;
use crate::call::call;
use crate::policy::Policy;
use crate::sets::LabelSets;
use crate::tables::{Source, byte_code, wide_code};

/// Answers for some rows, whose identifiers and figures become Python's only when they are asked for.
#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct Answered {
    #[pyo3(get)]
    labels: Vec<String>,
    #[pyo3(get)]
    answers: Py<PyAny>,
    #[pyo3(get)]
    forced: Py<PyAny>,
    sheet: Option<SheetCounts>,
    ids: Identifiers,
    outlooks: Array1<Outlook>,
}

impl Answered {
    /// Answers without forced ones or figures.
    pub(crate) fn new<A: Element>(
        py: Python<'_>,
        labels: Vec<String>,
        ids: Identifiers,
        answers: Array2<A>,
    ) -> Self {
        let answers = answers.into_pyarray(py).into_any().unbind();
        Self { labels, ids, answers, forced: py.None(), sheet: None, outlooks: Array1::default(0) }
    }

    fn of<A: Element + Clone>(
        py: Python<'_>,
        Decisions { labels, ids, answers, forced, outlooks, .. }: Decisions<A>,
    ) -> Self {
        Self {
            forced: forced.into_dense().into_pyarray(py).into_any().unbind(),
            outlooks,
            ..Self::new(py, labels, ids, answers.into_dense())
        }
    }

    pub(crate) fn coded(py: Python<'_>, decisions: Decisions, policy: Option<&demur::Policy>) -> Self {
        if policy.is_some_and(|policy| policy.loss.is_rank()) {
            Self::of(py, decisions.map(wide_code))
        } else {
            Self::of(py, decisions.map(byte_code))
        }
    }

    pub(crate) fn kept(py: Python<'_>, summary: Summary, policy: Option<&demur::Policy>) -> Self {
        let decisions = *summary.decisions.expect("the outputs ask to keep the decisions");
        Self { sheet: summary.sheet, ..Self::coded(py, decisions, policy) }
    }
}

#[pymethods]
impl Answered {
    #[getter]
    fn id_names(&self) -> &[String] {
        &self.ids.names
    }

    /// The counts of the review sheet, and the same in words.
    fn sheet<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, Option<String>)> {
        Ok((pythonize::pythonize(py, &self.sheet)?, self.sheet.map(demur::cli::text::sheet)))
    }

    fn id_cells(&self, column: usize) -> Option<Vec<&str>> {
        Some(self.ids.columns.get(column)?.iter().collect())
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
    probabilities: &Bound<'_, PyAny>,
    policy: &Policy,
    arguments: Arguments<'_>,
) -> PyResult<Answered> {
    let (outputs, options) = (arguments.outputs()?, &arguments.read_options()?);
    let (source, policy) = (Source::new(probabilities)?, policy.priced()?);
    let input = source.probabilities();
    Ok(if let Some(outputs) = outputs {
        let summary = call(py, |observer| demur::decide_to(input, policy, options, &outputs, observer))?;
        Answered::kept(py, summary, Some(policy))
    } else if policy.loss.is_rank() {
        Answered::of(py, call(py, |observer| demur::decide_as(input, policy, options, wide_code, observer))?)
    } else {
        Answered::of(py, call(py, |observer| demur::decide_as(input, policy, options, byte_code, observer))?)
    })
}

#[pyfunction]
pub(crate) fn decide_sets(
    py: Python<'_>,
    sets: &LabelSets,
    labels: Vec<String>,
    policy: &Policy,
    arguments: Arguments<'_>,
) -> PyResult<Answered> {
    let outputs = arguments.outputs()?.unwrap_or_else(|| {
        let mut outputs = demur::Outputs::default();
        (outputs.decisions, outputs.keep_decisions) = ("".into(), true);
        outputs
    });
    arguments.refuse_others()?;
    let policy = policy.priced()?;
    let summary = call(py, |observer| demur::decide_sets(&sets.0, &labels, policy, &outputs, observer))?;
    Ok(Answered::kept(py, summary, Some(policy)))
}
