//! A joint model's weighted label sets.

use std::error::Error;

use demur::ndarray::ArrayView2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::DataError;
use crate::matrix::view;

#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct LabelSets(pub(crate) demur::LabelSets);

#[pymethods]
impl LabelSets {
    /// `rows` yields each row's sets, as a matrix of 0s and 1s, and their weights.
    #[new]
    fn new(rows: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut all = None;
        for (index, row) in rows.try_iter()?.enumerate() {
            let (sets, weights): (PyReadonlyArray2<'_, f64>, Vec<f64>) = row?.extract()?;
            let fault = |fault| DataError::new_err(format!("the sets of row index {index}: {fault}"));
            push_row(&mut all, view(&sets), weights).map_err(fault)?;
        }
        all.map(Self).ok_or_else(|| DataError::new_err("there are no rows of sets; give at least one"))
    }

    fn marginals<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f64>> {
        self.0.marginals().into_pyarray(py)
    }
}

/// The first row fixes the number of labels.
fn push_row(
    all: &mut Option<demur::LabelSets>,
    sets: ArrayView2<'_, f64>,
    weights: Vec<f64>,
) -> Result<(), Box<dyn Error>> {
    let width = sets.ncols();
    let all = if let Some(all) = all { all } else { all.insert(demur::LabelSets::new(width)?) };
    if width != all.dim().1 {
        return Err(format!("they have {width} labels, and the first row's {}", all.dim().1).into());
    }
    if let Some(value) = sets.iter().find(|&&value| value != 0.0 && value != 1.0) {
        return Err(format!("one has {value} for a label; give 0 or 1").into());
    }
    let members = sets.outer_iter().map(|set| (0..width).filter(|&label| set[label] == 1.0).collect());
    Ok(all.push_row(members.zip(weights))?)
}
