//! A joint model's weighted label sets.

use demur::demur_core;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::DataError;
use crate::tables::view;

#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct LabelSets(pub(crate) demur_core::LabelSets);

#[pymethods]
impl LabelSets {
    /// `rows` yields each row's sets, as a matrix of 0s and 1s, and their weights.
    #[new]
    fn new(rows: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut all: Option<demur_core::LabelSets> = None;
        for (index, row) in rows.try_iter()?.enumerate() {
            let at_fault =
                |fault: String| DataError::new_err(format!("the sets of row index {index}: {fault}"));
            let (sets, weights): (PyReadonlyArray2<'_, f64>, Vec<f64>) = row?.extract()?;
            let sets = view(&sets);
            let all = match &mut all {
                Some(all) => all,
                None => all.insert(
                    demur_core::LabelSets::new(sets.ncols()).map_err(|error| at_fault(error.to_string()))?,
                ),
            };
            if sets.ncols() != all.dim().1 {
                return Err(at_fault(format!(
                    "they have {} labels, and the first row's {}",
                    sets.ncols(),
                    all.dim().1
                )));
            }
            if let Some(value) = sets.iter().find(|&&value| value != 0.0 && value != 1.0) {
                return Err(at_fault(format!("one has {value} for a label; give 0 or 1")));
            }
            let members = sets
                .rows()
                .into_iter()
                .map(|set| (0..set.len()).filter(|&label| set[label] == 1.0).collect());
            all.push_row(members.zip(weights)).map_err(|error| at_fault(error.to_string()))?;
        }
        all.map(Self).ok_or_else(|| DataError::new_err("there are no rows of sets; give at least one"))
    }

    fn marginals<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f64>> {
        self.0.marginals().into_pyarray(py)
    }
}
