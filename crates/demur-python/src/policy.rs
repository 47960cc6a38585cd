//! Policies and calibrations.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use demur::demur_decide::{self, Decider};
use demur::{LabelCosts, Loss, PenaltyKind, ReadOptions};
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyDict;
use pythonize::{depythonize, pythonize};

use crate::arguments::Arguments;
use crate::call::{at_once, call, lock};
use crate::errors::{DataError, exception, wrong_argument};
use crate::matrix::{ABSTAIN, wide_code};
use crate::tables::{Given, numbered};

#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct Policy {
    pub(crate) policy: demur::Policy,
    /// For the labels of the last single row.
    prepared: Mutex<Option<Arc<Prepared>>>,
}

struct Prepared {
    decider: Decider,
    labels: Vec<String>,
    positions: HashMap<String, usize>,
    /// Whether the labels are `y1`, `y2` and so on.
    is_numbered: bool,
    /// Whether the policy was tuned on lists of scores, so that a row need not have just its labels.
    is_listed: bool,
}

impl From<demur::Policy> for Policy {
    fn from(policy: demur::Policy) -> Self {
        Self { policy, prepared: Mutex::default() }
    }
}

#[pymethods]
impl Policy {
    #[new]
    fn new(arguments: Arguments<'_>) -> PyResult<Self> {
        let loss = arguments.parse("loss")?.unwrap_or(Loss::HAMMING);
        let penalty = arguments.parse("penalty")?.unwrap_or(PenaltyKind::Sep);
        let mut policy = demur::Policy::new(loss, penalty, arguments.get("cost")?);
        policy.open_cost = arguments.get("open_cost")?;
        policy.cap = arguments.get("cap")?;
        policy.max_applied = arguments.get("max_applied")?;
        policy.zero_division = arguments.get("zero_division")?;
        policy.label_costs = match arguments.get::<PathBuf>("label_costs") {
            Ok(Some(path)) => LabelCosts::read(path).map_err(exception)?,
            _ => arguments.get("label_costs")?.unwrap_or_default(),
        };
        Ok(policy.into())
    }

    #[staticmethod]
    fn read(path: PathBuf) -> PyResult<Self> {
        Ok(demur::Policy::read(path).map_err(exception)?.into())
    }

    #[staticmethod]
    fn parse(text: &str) -> PyResult<Self> {
        Ok(demur::Policy::parse(text, "the policy").map_err(exception)?.into())
    }

    fn to_toml(&self) -> PyResult<String> {
        self.policy.to_toml().map_err(exception)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        call(py, |observer| self.policy.save(path).map(|warnings| observer.warn(&warnings)))
    }

    /// Refuses a policy that cannot decide.
    fn check(&self) -> PyResult<()> {
        let text = self.priced()?.to_toml().map_err(exception)?;
        demur::Policy::parse(&text, "the policy").map(drop).map_err(wrong_argument)
    }

    fn describe<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let about = PyDict::new(py);
        about.set_item("loss", self.policy.loss.to_string())?;
        about.set_item("penalty", self.policy.penalty.to_string())?;
        about.set_item("cost", pythonize(py, &self.policy.cost)?)?;
        about.set_item("labels", self.labels())?;
        about.set_item("certificate", pythonize(py, &self.policy.certificate())?)?;
        Ok(about)
    }

    #[getter]
    fn labels(&self) -> Option<&[String]> {
        self.policy.labels.as_deref().or(self.policy.calibration.as_ref().map(demur::Calibration::labels))
    }

    #[getter]
    fn calibration(&self) -> Option<Calibration> {
        self.policy.calibration.clone().map(Calibration)
    }

    fn with_calibration(&self, calibration: &Calibration) -> PyResult<Self> {
        self.policy.clone().with_calibration(calibration.0.clone()).map(Self::from).map_err(exception)
    }

    /// Decides a row from its labels' names and probabilities. The answers come in the same order.
    fn decide_named<'py>(&self, row: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyDict>> {
        let names =
            row.iter().map(|(name, _)| name.str()?.try_into()).collect::<PyResult<Vec<PyBackedStr>>>()?;
        let given = || names.iter().map(|name| name.to_string()).collect();
        let locate =
            |own: &Prepared| Vec::from_iter(names.iter().map(|name| own.positions.get(&**name).copied()));
        let mut prepared = self.prepared(row.py(), |last| last.labels.len() == names.len(), given)?;
        let mut positions = locate(&prepared);
        if positions.contains(&None) && !prepared.is_listed {
            prepared = self.prepared(row.py(), |_| false, given)?;
            positions = locate(&prepared);
        }
        let (mut probabilities, answers) = (vec![0.0; prepared.labels.len()], PyDict::new(row.py()));
        for ((name, given), &position) in row.iter().zip(&positions) {
            let probability = given.extract().map_err(not_a_row)?;
            match position {
                Some(position) => probabilities[position] = probability,
                None => answers.set_item(name, if probability == 0.0 { 0 } else { ABSTAIN })?,
            }
        }
        let codes = prepared.decide(&probabilities)?;
        if prepared.is_listed {
            prepared.labels.iter().zip(codes).try_for_each(|(name, code)| answers.set_item(name, code))?;
        } else {
            for ((name, _), &position) in row.iter().zip(positions.iter().flatten()) {
                answers.set_item(name, codes[position])?;
            }
        }
        Ok(answers)
    }

    /// Decides a row that is in the order of the policy's labels.
    fn decide_listed(&self, py: Python<'_>, row: &Bound<'_, PyAny>) -> PyResult<Vec<i32>> {
        let row: Vec<f64> = row.extract().map_err(not_a_row)?;
        let fits =
            |last: &Prepared| self.labels().is_some() || last.is_numbered && last.labels.len() == row.len();
        let given = || self.labels().map_or_else(|| numbered('y', row.len()), <[_]>::to_vec);
        self.prepared(py, fits, given)?.decide(&row)
    }
}

impl Policy {
    pub(crate) fn priced(&self) -> PyResult<&demur::Policy> {
        let fault = "nothing says what abstaining costs; give `cost=` or a policy, which demur.tune() makes";
        if self.policy.is_priced() { Ok(&self.policy) } else { Err(wrong_argument(fault)) }
    }

    /// The last decider if it `fits`, and else one for the `given` labels.
    ///
    /// It has them in the policy's order, as `decide` does, since that breaks ties.
    fn prepared(
        &self,
        py: Python<'_>,
        fits: impl Fn(&Prepared) -> bool,
        given: impl Fn() -> Vec<String>,
    ) -> PyResult<Arc<Prepared>> {
        if let Some(last) = lock(&self.prepared).clone().filter(|last| fits(last) || last.is_listed) {
            return Ok(last);
        }
        let given = given();
        let labels = self.labels().unwrap_or(&given).to_vec();
        let is_listed = self.policy.certificate().is_some_and(|certificate| certificate.listed_scores);
        if labels != given && !is_listed {
            self.policy.decider(&given, &demur::Silent).map_err(exception)?;
        }
        let decider = at_once(py, |observer| self.policy.decider(&labels, observer))?;
        let (positions, is_numbered) =
            (labels.iter().cloned().zip(0..).collect(), labels == numbered('y', labels.len()));
        let prepared = Arc::new(Prepared { decider, labels, positions, is_numbered, is_listed });
        Ok(lock(&self.prepared).insert(prepared).clone())
    }
}

impl Prepared {
    fn decide(&self, probabilities: &[f64]) -> PyResult<Vec<i32>> {
        let fault = match self.decider.decide(probabilities) {
            Ok(prediction) => return Ok(prediction.answers.into_iter().map(wide_code).collect()),
            Err(demur_decide::Error::Probability { label, value, .. }) => {
                format!("the probability of {:?} is {value}; it must lie between 0 and 1", self.labels[label])
            }
            Err(other) => other.to_string(),
        };
        Err(DataError::new_err(fault))
    }
}

fn not_a_row(error: PyErr) -> PyErr {
    DataError::new_err(format!("{error}; give one row as a dict or a list of numbers, or use decide()"))
}

#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct Calibration(pub(crate) demur::Calibration);

#[pymethods]
impl Calibration {
    #[staticmethod]
    fn open(path: PathBuf) -> PyResult<Self> {
        demur::Calibration::open(path).map(Self).map_err(exception)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        call(py, |observer| self.0.save(path).map(|warnings| observer.warn(&warnings)))
    }

    /// From its table in a policy's file.
    #[staticmethod]
    fn from_state(state: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(depythonize(state)?))
    }

    fn state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0)?)
    }

    #[getter]
    fn labels(&self) -> &[String] {
        self.0.labels()
    }

    #[getter]
    fn method(&self) -> String {
        self.0.method().to_string()
    }

    fn marginals<'py>(&self, py: Python<'py>, table: Given<'_>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (scores, options) = (table.probabilities()?, ReadOptions::default());
        Ok(call(py, |observer| self.0.transform(scores.input(), &options, observer))?.into_pyarray(py))
    }
}
