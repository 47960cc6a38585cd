//! Python's functions as the rules, penalties and losses of a run.

use demur::demur_decide::rule::{LevelList, Levels, PenaltyShape, Rule, TestFold};
use demur::demur_decide::{Confusion, Error};
use demur::{Decision, ForLabels, Loss};
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::exceptions::{PyValueError, PyZeroDivisionError};
use pyo3::prelude::*;

use crate::call::Callback;
use crate::matrix::{label_code, view};

/// Its function yields checked arrays of 1, 0 and −1.
#[derive(Debug)]
pub(crate) struct PythonRule {
    pub(crate) function: Callback,
    pub(crate) learns: bool,
}

impl Rule for PythonRule {
    fn learns(&self) -> bool {
        self.learns
    }

    fn levels(&self, fold: &TestFold<'_>) -> Result<Levels, Error> {
        let probabilities = fold.probabilities.to_owned();
        let held_out = fold.held_out.map(|rows| (rows.probabilities.to_owned(), rows.truth.mapv(label_code)));
        let levels = self.function.call(move |function| {
            let (py, mut levels) = (function.py(), LevelList::new(probabilities.dim()));
            let probabilities = probabilities.into_pyarray(py);
            let arrays = match held_out {
                Some((held_out, truth)) => {
                    function.call1((probabilities, held_out.into_pyarray(py), truth.into_pyarray(py)))
                }
                None => function.call1((probabilities,)),
            };
            for codes in arrays?.try_iter()? {
                let codes: PyReadonlyArray2<'_, i8> = codes?.extract()?;
                let decisions =
                    view(&codes).mapv(|code| if code < 0 { Decision::Abstain } else { (code == 1).into() });
                levels.push(decisions.view()).map_err(|error| PyValueError::new_err(error.to_string()))?;
            }
            Ok(levels.into())
        });
        levels.map_err(Error::Invalid)
    }
}

pub(crate) fn penalty(function: Callback) -> ForLabels<PenaltyShape> {
    ForLabels::new(move |labels| {
        let charges = function.call(move |function| {
            let at = |a: usize| {
                number(function.call1((a, labels)), || format!("a = {a} and K = {labels}"), function.py())
            };
            (0..=labels).map(at).collect::<PyResult<Result<Vec<f64>, Error>>>()
        });
        PenaltyShape::new(&charges.map_err(Error::Invalid)??)
    })
}

pub(crate) fn loss(name: String, function: Callback) -> ForLabels<Loss> {
    ForLabels::new(move |labels| {
        let name = name.clone();
        let loss = function.call(move |function| {
            let (py, mut interrupt) = (function.py(), None);
            let loss = Loss::tabulated(&name, labels, |counts| {
                let Confusion { true_positives, false_negatives, false_positives, true_negatives } = counts;
                match function.call1((true_positives, false_negatives, false_positives, true_negatives)) {
                    Err(error) if error.is_instance_of::<PyZeroDivisionError>(py) => Ok(f64::NAN),
                    result => number(result, || counts.to_string(), py).unwrap_or_else(|error| {
                        interrupt = Some(error);
                        Err(demur::demur_core::Cancelled.into())
                    }),
                }
            });
            interrupt.map_or(Ok(loss), Err)
        });
        loss.map_err(Error::Invalid)?
    })
}

/// What a call returned, or the ordinary exception that it raised, with the arguments. Ctrl-C stays an exception.
fn number(
    result: PyResult<Bound<'_, PyAny>>,
    arguments: impl Fn() -> String,
    py: Python<'_>,
) -> PyResult<Result<f64, Error>> {
    match result.and_then(|value| value.extract()) {
        Ok(number) => Ok(Ok(number)),
        Err(error) if error.is_instance_of::<pyo3::exceptions::PyException>(py) => {
            Ok(Err(Error::Invalid(format!("at {}, it raised {error}", arguments()))))
        }
        Err(error) => Err(error),
    }
}
