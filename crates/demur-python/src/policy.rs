//! Policies and calibrations.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use demur::demur_decide::{self, Decider};
use demur::{LabelCosts, Loss, PenaltyKind, demur_data};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::{depythonize, pythonize};

use crate::arguments::Arguments;
use crate::call::{at_once, call, lock};
use crate::errors::{DataError, exception, opening};
use crate::tables::{view, wide_code};

#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct Policy {
    pub(crate) policy: demur::Policy,
    /// For the labels of the last single row.
    prepared: Mutex<Option<Arc<Prepared>>>,
}

struct Prepared {
    decider: Decider,
    positions: HashMap<String, usize>,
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

    fn save(&self, path: PathBuf) -> PyResult<()> {
        demur_data::write_atomic(&path, self.to_toml()?).map_err(exception)
    }

    /// Its keys, without the calibration.
    fn keys<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let mut policy = self.policy.clone();
        policy.calibration = None;
        Ok(pythonize(py, &policy)?)
    }

    fn calibration(&self) -> Option<Calibration> {
        self.policy.calibration.clone().map(Calibration)
    }

    fn with_calibration(&self, py: Python<'_>, calibration: &Calibration) -> PyResult<Self> {
        at_once(py, |observer| self.policy.clone().with_calibration(calibration.0.clone(), observer))
            .map(Self::from)
    }

    #[getter]
    fn is_priced(&self) -> bool {
        self.policy.is_priced()
    }

    #[getter]
    fn is_ranked(&self) -> bool {
        self.policy.loss.is_rank()
    }

    /// Decides a row from its labels' names and probabilities. The answers come in the same order.
    fn decide_named<'py>(&self, row: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyDict>> {
        let py = row.py();
        let last = lock(&self.prepared).clone();
        let (prepared, positions) = match last.and_then(|last| Some((last.positions_of(row)?, last))) {
            Some((positions, last)) => (last, positions),
            None => {
                let names: Vec<String> = row.keys().extract()?;
                let prepared = self.prepare(py, &names)?;
                let positions = names.iter().map(|name| prepared.positions[name]).collect();
                (prepared, positions)
            }
        };
        let mut probabilities = vec![0.0; positions.len()];
        for ((_, probability), &position) in row.iter().zip(&positions) {
            probabilities[position] = probability.extract()?;
        }
        let codes = prepared.decide(&probabilities)?;
        let answers = PyDict::new(py);
        for ((name, _), &position) in row.iter().zip(&positions) {
            answers.set_item(name, codes[position])?;
        }
        Ok(answers)
    }

    /// Decides a row that is in the order of the policy's labels.
    fn decide_listed(&self, py: Python<'_>, probabilities: Vec<f64>) -> PyResult<Vec<i32>> {
        let count = probabilities.len();
        let is_fit = |last: &Arc<Prepared>| self.labels().is_some() || last.is_numbered(count);
        let last = lock(&self.prepared).clone();
        let prepared = match (last.filter(is_fit), self.labels()) {
            (Some(last), _) => last,
            (None, Some(labels)) => self.prepare(py, labels)?,
            (None, None) => {
                self.prepare(py, &Vec::from_iter((1..=count).map(|number| format!("y{number}"))))?
            }
        };
        prepared.decide(&probabilities)
    }
}

impl Policy {
    fn labels(&self) -> Option<&[String]> {
        self.policy.labels.as_deref().or(self.policy.calibration.as_ref().map(demur::Calibration::labels))
    }

    /// A decider for these labels. It has them in the policy's order, as `decide` does, since that breaks ties.
    fn prepare(&self, py: Python<'_>, given: &[String]) -> PyResult<Arc<Prepared>> {
        let mut decider = at_once(py, |observer| self.policy.decider(given, observer))?;
        let labels = self.labels().unwrap_or(given);
        if labels != given {
            decider = self.policy.decider(labels, &demur::Silent).map_err(exception)?;
        }
        let prepared = Arc::new(Prepared { decider, positions: labels.iter().cloned().zip(0..).collect() });
        *lock(&self.prepared) = Some(Arc::clone(&prepared));
        Ok(prepared)
    }
}

impl Prepared {
    /// Where each of the row's labels stands here, if it has just these.
    fn positions_of(&self, row: &Bound<'_, PyDict>) -> Option<Vec<usize>> {
        if row.len() != self.positions.len() {
            return None;
        }
        row.iter().map(|(name, _)| self.positions.get(name.extract::<&str>().ok()?).copied()).collect()
    }

    fn is_numbered(&self, count: usize) -> bool {
        let is_in_place = |(name, &position): (&String, &usize)| {
            name.strip_prefix('y').and_then(|number| number.parse().ok()) == Some(position + 1)
        };
        self.positions.len() == count && self.positions.iter().all(is_in_place)
    }

    fn decide(&self, probabilities: &[f64]) -> PyResult<Vec<i32>> {
        let fault = match self.decider.decide(probabilities) {
            Ok(prediction) => return Ok(prediction.answers.into_iter().map(wide_code).collect()),
            Err(demur_decide::Error::Probability { label, value, .. }) => {
                let name = self.positions.iter().find(|&(_, &position)| position == label);
                let name = name.map_or("", |(name, _)| name);
                format!("the probability of {name:?} is {value}; it must lie between 0 and 1")
            }
            Err(other) => other.to_string(),
        };
        Err(DataError::new_err(fault))
    }
}

#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct Calibration(pub(crate) demur::Calibration);

#[pymethods]
impl Calibration {
    #[staticmethod]
    fn open(path: PathBuf) -> PyResult<Self> {
        demur::Calibration::open(&path).map(Self).map_err(|error| opening(&path, error))
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(path).map_err(exception)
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

    /// The calibrated probabilities of columns with these names.
    fn marginals<'py>(
        &self,
        py: Python<'py>,
        probabilities: PyReadonlyArray2<'py, f64>,
        labels: Vec<String>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let values = view(&probabilities);
        let marginals = call(py, |_| {
            Ok(self.0.calibrator(&labels)?.marginals(values).map_err(demur::review::Error::from)?)
        })?;
        Ok(marginals.into_pyarray(py))
    }
}
