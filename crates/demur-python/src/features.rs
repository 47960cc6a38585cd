//! Features to and from NumPy, and `load_dataset`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use demur::demur_core::{Column, ColumnKind, Matrix, SparseMatrix, Warning, WarningKind};
use demur::{Features, demur_core};
use numpy::{IntoPyArray, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::pythonize;

use crate::arguments::Arguments;
use crate::call::call;
use crate::errors::DataError;
use crate::tables::{label_code, view};

/// The cells of each text column, by its name. The matrix has a column of zeros in its place.
pub(crate) type NamedTexts<T = Option<String>> = BTreeMap<String, Vec<T>>;

/// A feature's name, with its categories if it is nominal.
pub(crate) type NamedColumn = (String, Option<Vec<String>>);

/// A dense array, or the parts of a CSR matrix with sorted indices.
#[derive(FromPyObject)]
pub(crate) enum Values<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    Sparse(PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, usize>, PyReadonlyArray1<'py, usize>, usize),
}

impl Values<'_> {
    /// Without columns, the features are numeric and named `x1`, `x2` and so on.
    pub(crate) fn features(&self, columns: Option<Vec<Column>>, mut texts: NamedTexts) -> PyResult<Features> {
        let matrix = match self {
            Self::Dense(values) => Matrix::Dense(view(values).as_standard_layout().into_owned()),
            Self::Sparse(values, indices, starts, width) => {
                let (values, indices) = (values.as_slice()?, indices.as_slice()?);
                let mut matrix = SparseMatrix::new(*width);
                for span in starts.as_slice()?.windows(2) {
                    let (Some(indices), Some(values)) =
                        (indices.get(span[0]..span[1]), values.get(span[0]..span[1]))
                    else {
                        return Err(DataError::new_err("X: the sparse matrix is damaged; build it again"));
                    };
                    matrix.push_row(indices.iter().copied().zip(values.iter().copied())).map_err(in_x)?;
                }
                Matrix::Sparse(matrix)
            }
        };
        if let Some(count) = columns.as_ref().map(Vec::len).filter(|&count| count != matrix.columns()) {
            // scikit-learn's own words, which its checks ask for.
            let given = matrix.columns();
            return Err(DataError::new_err(format!(
                "X has {given} features, but Classifier is expecting {count} features as input"
            )));
        }
        let numbered =
            || (1..=matrix.columns()).map(|number| Column::numeric(format!("x{number}"))).collect();
        let (mut columns, mut cells) = (columns.unwrap_or_else(numbered), Vec::new());
        for column in &mut columns {
            if let Some(texts) = texts.remove(&column.name) {
                column.kind = ColumnKind::Text;
                cells.push(texts.into_iter().map(|text| text.unwrap_or_default().into()).collect());
            }
        }
        Features::with_texts(columns, matrix, cells).map_err(in_x)
    }
}

fn in_x(error: demur_core::Error) -> PyErr {
    DataError::new_err(format!("X: {error}"))
}

pub(crate) fn column((name, categories): NamedColumn) -> Column {
    match categories {
        Some(categories) => Column::nominal(name, categories),
        None => Column::numeric(name),
    }
}

pub(crate) fn named_columns(columns: &[Column]) -> Vec<NamedColumn> {
    let named = |column: &Column| match &column.kind {
        ColumnKind::Numeric | ColumnKind::Text => (column.name.clone(), None),
        ColumnKind::Nominal(categories) => (column.name.clone(), Some(categories.clone())),
    };
    columns.iter().map(named).collect()
}

pub(crate) fn named_texts(features: &Features) -> NamedTexts<&str> {
    features
        .texts()
        .map(|(column, texts)| (column.name.clone(), texts.iter().map(|text| &**text).collect()))
        .collect()
}

/// In the form of [`Values`].
pub(crate) fn to_python(py: Python<'_>, matrix: Matrix) -> PyResult<Bound<'_, PyAny>> {
    let sparse = match matrix {
        Matrix::Dense(dense) => return Ok(dense.into_pyarray(py).into_any()),
        Matrix::Sparse(sparse) => sparse,
    };
    let (mut values, mut indices, mut starts) = (Vec::new(), Vec::new(), vec![0]);
    for row in 0..sparse.rows() {
        let (row_indices, row_values) = sparse.row(row);
        indices.extend_from_slice(row_indices);
        values.extend_from_slice(row_values);
        starts.push(values.len());
    }
    let parts =
        (values.into_pyarray(py), indices.into_pyarray(py), starts.into_pyarray(py), sparse.columns());
    Ok(parts.into_pyobject(py)?.into_any())
}

#[pyfunction]
pub(crate) fn load_dataset<'py>(
    py: Python<'py>,
    name: PathBuf,
    arguments: Arguments<'_>,
) -> PyResult<Bound<'py, PyDict>> {
    let options = arguments.read_options()?;
    let dataset = call(py, |observer| {
        let dataset = options.load(name, observer)?;
        observer.warn(
            &dataset.refuse_free_text().err().map(|error| Warning::new(WarningKind::Data, error.message())),
        );
        Ok(dataset)
    })?;
    let result = PyDict::new(py);
    result.set_item("name", &dataset.name)?;
    result.set_item("synthetic", dataset.synthetic)?;
    result.set_item("test_start", dataset.test_start)?;
    result.set_item("ids", pythonize(py, &dataset.ids)?)?;
    result.set_item("labels", dataset.labels.names())?;
    result.set_item("y", dataset.labels.values().mapv(label_code).into_pyarray(py))?;
    result.set_item("columns", named_columns(dataset.features.columns()))?;
    result.set_item("texts", named_texts(&dataset.features))?;
    result.set_item("X", to_python(py, dataset.features.into_matrix())?)?;
    Ok(result)
}
