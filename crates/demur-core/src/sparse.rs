use crate::Error;

/// A matrix in compressed sparse row form. What is not stored is 0; a stored NaN is a missing value.
#[derive(Clone, Debug, PartialEq)]
pub struct SparseMatrix {
    columns: usize,
    starts: Vec<usize>,
    indices: Vec<u32>,
    pub(crate) values: Vec<f64>,
}

impl SparseMatrix {
    /// A matrix of this width with no rows yet.
    pub fn new(columns: usize) -> Self {
        Self { columns, starts: vec![0], indices: Vec::new(), values: Vec::new() }
    }

    /// Adds a row from `(column, value)` pairs in increasing column order. Zeros are dropped.
    /// On an error the matrix is as it was.
    pub fn push_row(&mut self, entries: impl IntoIterator<Item = (usize, f64)>) -> Result<(), Error> {
        let start = self.values.len();
        let mut least = 0;
        for (index, value) in entries {
            let Some(narrow) = u32::try_from(index).ok().filter(|_| (least..self.columns).contains(&index))
            else {
                self.indices.truncate(start);
                self.values.truncate(start);
                let (row, columns) = (self.rows(), self.columns);
                return Err(Error(format!(
                    "sparse row {row} has index {index}; indices must increase and stay below {columns}"
                )));
            };
            least = index + 1;
            if value != 0.0 {
                self.indices.push(narrow);
                self.values.push(value);
            }
        }
        self.starts.push(self.values.len());
        Ok(())
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row's column indices, increasing, and their values.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    pub fn row(&self, row: usize) -> (&[u32], &[f64]) {
        let span = self.starts[row]..self.starts[row + 1];
        (&self.indices[span.clone()], &self.values[span])
    }

    /// A copy of these rows, in this order.
    ///
    /// # Panics
    /// If one of the rows does not exist.
    pub fn select(&self, rows: &[usize]) -> Self {
        let mut selected = Self::new(self.columns);
        for &row in rows {
            let (indices, values) = self.row(row);
            selected.indices.extend_from_slice(indices);
            selected.values.extend_from_slice(values);
            selected.starts.push(selected.values.len());
        }
        selected
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_row_leaves_no_trace() {
        let mut matrix = SparseMatrix::new(3);
        matrix.push_row([(0, 1.0), (1, 0.0), (2, 2.0)]).unwrap();
        let before = matrix.clone();
        assert!(matrix.push_row([(1, 1.0), (1, 2.0)]).is_err());
        assert!(matrix.push_row([(0, 1.0), (3, 2.0)]).is_err());
        assert_eq!(matrix, before);
        assert_eq!(matrix.row(0), (&[0, 2][..], &[1.0, 2.0][..]));
    }
}
