//! Policies and calibrations.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use demur::demur_decide::{self, Decider};
use demur::{LabelCosts, Loss, PenaltyKind, ReadOptions};
use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::{depythonize, pythonize};

use crate::arguments::Arguments;
use crate::call::{at_once, call, lock};
use crate::errors::{DataError, exception, opening, wrong_argument};
use crate::tables::{ABSTAIN, Source, wide_code};

#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct Policy {
    pub(crate) policy: demur::Policy,
    /// For the labels of the last single row.
    prepared: Mutex<Option<Arc<Prepared>>>,
}

struct Prepared {
    decider: Decider,
    positions: HashMap<String, usize>,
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

    /// Refuses a policy that cannot decide, and any of the keywords that were left over from its making.
    fn check(&self, others: &Bound<'_, PyDict>) -> PyResult<()> {
        if let Some(name) = others.keys().iter().next() {
            return Err(wrong_argument(format!("a policy has no argument `{name}`")));
        }
        demur::Policy::parse(&self.priced()?.to_toml().map_err(exception)?, "the policy")
            .map(drop)
            .map_err(wrong_argument)
    }

    #[getter]
    fn loss(&self) -> String {
        self.policy.loss.to_string()
    }

    #[getter]
    fn penalty(&self) -> String {
        self.policy.penalty.to_string()
    }

    #[getter]
    fn cost<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.policy.cost)?)
    }

    #[getter]
    fn labels(&self) -> Option<&[String]> {
        self.policy.labels.as_deref().or(self.policy.calibration.as_ref().map(demur::Calibration::labels))
    }

    #[getter]
    fn certificate<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.policy.certificate())?)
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
        let py = row.py();
        let last = lock(&self.prepared).clone();
        let (positions, prepared) = match last.and_then(|last| Some((last.positions_of(row)?, last))) {
            Some(found) => found,
            None => {
                let names: Vec<String> = row.keys().iter().map(|name| name.to_string()).collect();
                let prepared = self.prepare(py, &names)?;
                (names.iter().map(|name| prepared.positions.get(name).copied()).collect(), prepared)
            }
        };
        let (mut probabilities, answers) = (vec![0.0; prepared.positions.len()], PyDict::new(py));
        for ((name, given), &position) in row.iter().zip(&positions) {
            let probability = given.extract().map_err(not_a_row)?;
            match position {
                Some(position) => probabilities[position] = probability,
                None => answers.set_item(name, if probability == 0.0 { 0 } else { ABSTAIN })?,
            }
        }
        let codes = prepared.decide(&probabilities)?;
        if prepared.is_listed {
            for (name, code) in self.labels().unwrap_or_default().iter().zip(codes) {
                answers.set_item(name, code)?;
            }
        } else {
            for ((name, _), &position) in row.iter().zip(positions.iter().flatten()) {
                answers.set_item(name, codes[position])?;
            }
        }
        Ok(answers)
    }

    /// Decides a row that is in the order of the policy's labels.
    fn decide_listed(&self, probabilities: &Bound<'_, PyAny>) -> PyResult<Vec<i32>> {
        let (py, probabilities) =
            (probabilities.py(), probabilities.extract::<Vec<f64>>().map_err(not_a_row)?);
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
    pub(crate) fn priced(&self) -> PyResult<&demur::Policy> {
        let fault = "nothing says what abstaining costs; give `cost=` or a policy, which demur.tune() makes";
        if self.policy.is_priced() { Ok(&self.policy) } else { Err(wrong_argument(fault)) }
    }

    /// A decider for these labels. It has them in the policy's order, as `decide` does, since that breaks ties.
    fn prepare(&self, py: Python<'_>, given: &[String]) -> PyResult<Arc<Prepared>> {
        let is_listed = self.policy.certificate().is_some_and(|certificate| certificate.listed_scores);
        let labels = self.labels().unwrap_or(given);
        if labels != given && !is_listed {
            self.policy.decider(given, &demur::Silent).map_err(exception)?;
        }
        let decider = at_once(py, |observer| self.policy.decider(labels, observer))?;
        let prepared =
            Arc::new(Prepared { decider, positions: labels.iter().cloned().zip(0..).collect(), is_listed });
        *lock(&self.prepared) = Some(Arc::clone(&prepared));
        Ok(prepared)
    }
}

impl Prepared {
    /// Where each of the row's labels stands here, if this can decide the row.
    fn positions_of(&self, row: &Bound<'_, PyDict>) -> Option<Vec<Option<usize>>> {
        let position = |name: Bound<'_, PyAny>| self.positions.get(name.extract::<&str>().ok()?).copied();
        let positions: Vec<_> = row.iter().map(|(name, _)| position(name)).collect();
        let is_same = positions.len() == self.positions.len() && positions.iter().all(Option::is_some);
        (is_same || self.is_listed).then_some(positions)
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

fn not_a_row(error: PyErr) -> PyErr {
    DataError::new_err(format!(
        "{error}; give one row, as a dict by name or a list of numbers, or use decide()"
    ))
}

#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct Calibration(pub(crate) demur::Calibration);

#[pymethods]
impl Calibration {
    #[staticmethod]
    fn open(path: PathBuf) -> PyResult<Self> {
        demur::Calibration::open(&path).map(Self).map_err(|error| opening(&path, error))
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

    fn marginals<'py>(&self, probabilities: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (py, source) = (probabilities.py(), Source::new(probabilities)?);
        let input = source.probabilities();
        Ok(call(py, |observer| self.0.transform(input, &ReadOptions::default(), observer))?.into_pyarray(py))
    }
}
