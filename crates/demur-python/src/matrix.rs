//! Matrices to and from NumPy. A sparse one travels as Python's `Lists`, which has the parts of a CSR matrix.

use demur::ndarray::ArrayView2;
use demur::{Answer, LabelMatrix};
use numpy::{Element, IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::errors::DataError;

/// What stands for an abstention, or for a missing truth, in an array of whole numbers.
pub(crate) const ABSTAIN: i8 = -1;
/// The most values that sparse rows may grow to.
const MAX_VALUES: usize = 1_000_000_000;

#[derive(FromPyObject)]
pub(crate) enum Values<'py> {
    Floats(PyReadonlyArray2<'py, f64>),
    Codes(PyReadonlyArray2<'py, i8>),
    Sparse(Csr<'py>),
}

/// The values, their columns, where each row's start, and the number of columns.
#[derive(FromPyObject)]
pub(crate) struct Csr<'py>(
    PyReadonlyArray1<'py, f64>,
    PyReadonlyArray1<'py, i64>,
    PyReadonlyArray1<'py, i64>,
    pub(crate) usize,
);

impl Csr<'_> {
    /// Each row's columns with their values.
    pub(crate) fn rows(&self) -> PyResult<impl Iterator<Item = impl Iterator<Item = (usize, f64)>>> {
        let (values, columns) = (self.0.as_slice()?, self.1.as_slice()?);
        let spans = self.2.as_slice()?.windows(2).map(|ends| ends[0] as usize..ends[1] as usize);
        let is_sound =
            |row: &[i64]| row.is_sorted_by(|a, b| a < b) && row.iter().all(|&at| (at as usize) < self.3);
        if values.len() != columns.len() || !spans.clone().all(|span| columns.get(span).is_some_and(is_sound))
        {
            return Err(DataError::new_err("the indices of the sparse matrix are damaged; build it again"));
        }
        Ok(spans.map(move |span| span.map(move |at| (columns[at] as usize, values[at]))))
    }
}

impl Values<'_> {
    /// A contiguous array of floats is not copied.
    pub(crate) fn floats(&self) -> PyResult<LabelMatrix<'_, f64>> {
        Ok(match self {
            Self::Floats(array) => view(array).into(),
            Self::Codes(array) => view(array).mapv(f64::from).into(),
            Self::Sparse(csr) => {
                let mut matrix = LabelMatrix::sparse(csr.3);
                csr.rows()?.for_each(|row| matrix.push_row(row, 0.0));
                matrix
            }
        })
    }

    /// What each value means, or `None` if any means nothing. `filler` is never seen.
    pub(crate) fn decode<T: Copy>(
        &self,
        meaning: impl Fn(f64) -> Option<T>,
        filler: T,
    ) -> PyResult<Option<LabelMatrix<'static, T>>> {
        if let Self::Codes(array) = self {
            // A lookup takes no branch that depends on the code.
            let meanings: [_; 256] = std::array::from_fn(|byte| meaning(f64::from(byte as i8)));
            let (codes, lookup) = (LabelMatrix::from(view(array)), meanings.map(|it| it.unwrap_or(filler)));
            let has_meaning = |code: i8| meanings[usize::from(code as u8)].is_some();
            let (least, most) =
                codes.values().iter().fold((0, 0), |(a, b), &code| (code.min(a), code.max(b)));
            let is_valid = (least..=most).all(has_meaning) || codes.values().iter().copied().all(has_meaning);
            return Ok(is_valid.then(|| codes.map(|code| lookup[usize::from(code as u8)])));
        }
        let values = self.floats()?;
        let is_valid = values.rows().all(|row| row.all(|value| meaning(value).is_some()));
        Ok(is_valid.then(|| values.map(|value| meaning(value).unwrap_or(filler))))
    }
}

/// An empty slice of a NumPy array keeps its parent's strides, which ndarray refuses to copy.
pub(crate) fn view<'a, T: Element>(array: &'a PyReadonlyArray2<'_, T>) -> ArrayView2<'a, T> {
    let view = array.as_array();
    if view.is_empty() { ArrayView2::from_shape(view.dim(), &[]).unwrap_or(view) } else { view }
}

/// The parts of a `Lists`, from each row's columns and values.
pub(crate) fn to_lists<T: Element>(
    py: Python<'_>,
    rows: impl Iterator<Item = impl Iterator<Item = (usize, T)>>,
    width: usize,
) -> PyResult<Py<PyAny>> {
    let (mut cells, mut starts) = ((Vec::new(), Vec::new()), vec![0]);
    for row in rows {
        cells.extend(row.map(|(column, value)| (value, column as i64)));
        starts.push(cells.0.len() as i64);
    }
    (cells.0.into_pyarray(py), cells.1.into_pyarray(py), starts.into_pyarray(py), width).into_py_any(py)
}

/// An array, or if it is to be `listed`, the `Lists` of what is not 0.
pub(crate) fn export<T: Element + Copy + Default + PartialEq>(
    py: Python<'_>,
    matrix: LabelMatrix<'_, T>,
    listed: bool,
) -> PyResult<Py<PyAny>> {
    let is_listed = |value| value != T::default();
    let (size, advice) = match listed {
        true => {
            (matrix.rows().map(|row| row.count(is_listed)).sum(), "raise the cost, or cap the abstentions")
        }
        false => (matrix.nrows() * matrix.ncols(), "give `lists=True`"),
    };
    if matrix.is_sparse() && size > MAX_VALUES {
        let fault = format!("the answers would be {size} values, and the limit is {MAX_VALUES}; {advice}");
        return Err(DataError::new_err(fault));
    }
    if !listed {
        return matrix.into_dense().into_pyarray(py).into_py_any(py);
    }
    let rows = matrix.rows().map(|row| row.find(is_listed).map(move |label| (label, row.get(label))));
    to_lists(py, rows, matrix.ncols())
}

pub(crate) fn label_code(label: Option<bool>) -> i8 {
    label.map_or(ABSTAIN, i8::from)
}

/// For any loss but rank, whose positions may not fit.
pub(crate) fn byte_code(answer: Answer) -> i8 {
    if answer == Answer::Abstain { ABSTAIN } else { i8::from(answer == Answer::Label(true)) }
}

pub(crate) fn wide_code(answer: Answer) -> i32 {
    match answer {
        Answer::Position(position) => position.cast_signed(),
        other => byte_code(other).into(),
    }
}
