//! `decide`, and its result.

use demur::demur_decide::Outlook;
use demur::ndarray::Array1;
use demur::{Decisions, Identifiers, LabelMatrix, SheetCounts, Summary};
use numpy::{Element, IntoPyArray, PyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::arguments::Arguments;
use crate::call::call;
use crate::errors::{DataError, wrong_argument};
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

/// A matrix for Python: an array, or if it is to be `listed`, what is not 0 as the four parts of a `Lists`.
pub(crate) fn export<A: Element + Copy + Default + PartialEq>(
    py: Python<'_>,
    matrix: LabelMatrix<'_, A>,
    listed: bool,
) -> PyResult<Py<PyAny>> {
    /// The most values that sparse rows may grow to.
    const MAX_VALUES: usize = 1_000_000_000;
    let is_listed = |value| value != A::default();
    let size = if listed {
        matrix.rows().map(|row| row.count(is_listed)).sum()
    } else {
        matrix.nrows() * matrix.ncols()
    };
    if matrix.is_sparse() && size > MAX_VALUES {
        let advice = if listed { "raise the cost, or cap the abstentions" } else { "give `lists=True`" };
        return Err(DataError::new_err(format!(
            "the answers would be {size} values, and the limit is {MAX_VALUES}; {advice}"
        )));
    }
    if !listed {
        return Ok(matrix.into_dense().into_pyarray(py).into_any().unbind());
    }
    let (mut values, mut labels, mut starts) = (Vec::new(), Vec::new(), vec![0]);
    for row in matrix.rows() {
        for label in row.find(is_listed) {
            values.push(row.get(label));
            labels.push(label as i64);
        }
        starts.push(values.len() as i64);
    }
    (values.into_pyarray(py), labels.into_pyarray(py), starts.into_pyarray(py), matrix.ncols())
        .into_py_any(py)
}

impl Answered {
    /// Answers, as [`export`] gives them, without forced ones or figures.
    pub(crate) fn new(py: Python<'_>, labels: Vec<String>, ids: Identifiers, answers: Py<PyAny>) -> Self {
        Self { labels, ids, answers, forced: py.None(), sheet: None, outlooks: Array1::default(0) }
    }

    fn of<A: Element + Copy + Default + PartialEq>(
        py: Python<'_>,
        Decisions { labels, ids, answers, forced, outlooks, .. }: Decisions<A>,
        listed: bool,
    ) -> PyResult<Self> {
        let answered = Self::new(py, labels, ids, export(py, answers, listed)?);
        Ok(Self { forced: export(py, forced, listed)?, outlooks, ..answered })
    }

    pub(crate) fn coded(
        py: Python<'_>,
        decisions: Decisions,
        policy: Option<&demur::Policy>,
        listed: bool,
    ) -> PyResult<Self> {
        if policy.is_some_and(|policy| policy.loss.is_rank()) {
            Self::of(py, decisions.map(wide_code), listed)
        } else {
            Self::of(py, decisions.map(byte_code), listed)
        }
    }

    pub(crate) fn kept(
        py: Python<'_>,
        summary: Summary,
        policy: Option<&demur::Policy>,
        listed: bool,
    ) -> PyResult<Self> {
        let decisions = *summary.decisions.expect("the outputs ask to keep the decisions");
        Ok(Self { sheet: summary.sheet, ..Self::coded(py, decisions, policy, listed)? })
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
    let (input, is_rank, lists) = (source.probabilities(), policy.loss.is_rank(), arguments.lists()?);
    if is_rank && lists {
        return Err(wrong_argument("`lists` has no place for positions, so it needs a loss other than rank"));
    }
    let listed = lists || source.is_sparse() && !is_rank;
    if let Some(outputs) = outputs {
        let summary = call(py, |observer| demur::decide_to(input, policy, options, &outputs, observer))?;
        Answered::kept(py, summary, Some(policy), listed)
    } else if is_rank {
        Answered::of(
            py,
            call(py, |observer| demur::decide_as(input, policy, options, wide_code, observer))?,
            listed,
        )
    } else {
        Answered::of(
            py,
            call(py, |observer| demur::decide_as(input, policy, options, byte_code, observer))?,
            listed,
        )
    }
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
    Answered::kept(py, summary, Some(policy), outputs.lists)
}
