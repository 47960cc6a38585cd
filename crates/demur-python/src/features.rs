//! Features to and from NumPy, and `load_dataset`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use demur::demur_core::{Column, ColumnKind, Matrix, SparseMatrix, Warning, WarningKind};
use demur::{Features, demur_core};
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::pythonize;

use crate::arguments::Arguments;
use crate::call::call;
use crate::errors::DataError;
use crate::matrix::{Values, label_code, to_lists};
use crate::tables::numbered;

/// The cells of each text column, by its name. The matrix has a column of zeros in its place.
pub(crate) type NamedTexts<T = Option<String>> = BTreeMap<String, Vec<T>>;

/// A feature's name, with its categories if it is nominal.
pub(crate) type NamedColumn = (String, Option<Vec<String>>);

/// Without columns, the features are numeric and named `x1`, `x2` and so on.
pub(crate) fn features(
    values: &Values<'_>,
    columns: Option<Vec<Column>>,
    mut texts: NamedTexts,
) -> PyResult<Features> {
    let matrix = if let Values::Sparse(csr) = values {
        let mut matrix = SparseMatrix::new(csr.3);
        csr.rows()?.try_for_each(|row| matrix.push_row(row)).map_err(in_x)?;
        Matrix::Sparse(matrix)
    } else {
        Matrix::Dense(values.floats()?.into_dense())
    };
    let given = matrix.columns();
    let mut columns =
        columns.unwrap_or_else(|| numbered('x', given).into_iter().map(Column::numeric).collect());
    if columns.len() != given {
        // scikit-learn's own words, which its checks ask for.
        let fault = format!(
            "X has {given} features, but Classifier is expecting {} features as input",
            columns.len()
        );
        return Err(DataError::new_err(fault));
    }
    let mut cells = Vec::new();
    for column in &mut columns {
        if let Some(texts) = texts.remove(&column.name) {
            column.kind = ColumnKind::Text;
            cells.push(texts.into_iter().map(|text| text.unwrap_or_default().into()).collect());
        }
    }
    Features::with_texts(columns, matrix, cells).map_err(in_x)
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
    let texts = features.texts();
    texts.map(|(column, texts)| (column.name.clone(), texts.iter().map(|text| &**text).collect())).collect()
}

/// In the form of [`Values`].
pub(crate) fn to_python(py: Python<'_>, matrix: Matrix) -> PyResult<Py<PyAny>> {
    let sparse = match matrix {
        Matrix::Dense(dense) => return Ok(dense.into_pyarray(py).into_any().unbind()),
        Matrix::Sparse(sparse) => sparse,
    };
    let rows = (0..sparse.rows()).map(|row| sparse.row(row));
    let rows =
        rows.map(|(columns, values)| columns.iter().zip(values).map(|(&at, &value)| (at as usize, value)));
    to_lists(py, rows, sparse.columns())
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
        let free_text = dataset.refuse_free_text().err();
        observer.warn(&free_text.map(|error| Warning::new(WarningKind::Data, error.message())));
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
