use ndarray::Array2;

use crate::SparseMatrix;

/// Rows of numbers, stored densely or sparsely. NaN is a missing value.
#[derive(Clone, Debug, PartialEq)]
pub enum Matrix {
    /// Every value is stored.
    Dense(Array2<f64>),
    /// Only the values other than 0 are stored.
    Sparse(SparseMatrix),
}

impl Matrix {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        match self {
            Self::Dense(dense) => dense.nrows(),
            Self::Sparse(sparse) => sparse.rows(),
        }
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        match self {
            Self::Dense(dense) => dense.ncols(),
            Self::Sparse(sparse) => sparse.columns(),
        }
    }

    /// The number of values held in memory.
    pub fn stored(&self) -> usize {
        match self {
            Self::Dense(dense) => dense.len(),
            Self::Sparse(sparse) => sparse.values.len(),
        }
    }

    /// Whether zeros are left out.
    pub fn is_sparse(&self) -> bool {
        matches!(self, Self::Sparse(_))
    }

    /// Calls `visit(column, value)` on each stored value of a row, from left to right.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    pub fn for_each_stored(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Dense(dense) => dense.row(row).iter().enumerate().for_each(|(column, &x)| visit(column, x)),
            Self::Sparse(sparse) => {
                let (indices, values) = sparse.row(row);
                indices.iter().zip(values).for_each(|(&column, &x)| visit(column as usize, x));
            }
        }
    }

    /// A copy of these rows, in this order.
    ///
    /// # Panics
    /// If one of the rows does not exist.
    pub fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Dense(dense) => Self::Dense(select_rows(dense, rows)),
            Self::Sparse(sparse) => Self::Sparse(sparse.select(rows)),
        }
    }

    /// A dense copy in row-major order.
    pub fn to_dense(&self) -> Array2<f64> {
        let mut dense = Array2::zeros((self.rows(), self.columns()));
        for (row, mut values) in dense.rows_mut().into_iter().enumerate() {
            self.for_each_stored(row, |column, x| values[column] = x);
        }
        dense
    }
}

impl From<Array2<f64>> for Matrix {
    fn from(dense: Array2<f64>) -> Self {
        Self::Dense(dense)
    }
}

impl From<SparseMatrix> for Matrix {
    fn from(sparse: SparseMatrix) -> Self {
        Self::Sparse(sparse)
    }
}

/// Unlike `Array2::select`, this always gives row-major order and allocates once.
pub(crate) fn select_rows<T: Clone>(array: &Array2<T>, rows: &[usize]) -> Array2<T> {
    let mut selected = Vec::with_capacity(rows.len() * array.ncols());
    for row in rows.iter().map(|&row| array.row(row)) {
        match row.as_slice() {
            Some(values) => selected.extend_from_slice(values),
            None => selected.extend(row.iter().cloned()),
        }
    }
    Array2::from_shape_vec((rows.len(), array.ncols()), selected).expect("whole rows were added")
}
