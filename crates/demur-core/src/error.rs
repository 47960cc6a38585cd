/// Why features or labels could not be put together.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The names and the matrix disagree on the number of columns.
    #[error("{names} names were given for {columns} columns; give one name for each column")]
    #[non_exhaustive]
    ColumnCount {
        /// How many names there are.
        names: usize,
        /// How many columns there are.
        columns: usize,
    },
    /// Two labels share a name.
    #[error("two labels are named {0:?}; rename one of them")]
    DuplicateLabel(String),
    /// A sparse row's indices are out of order or out of range.
    #[error("sparse row {row} has index {index}; indices must increase and stay below {columns}")]
    #[non_exhaustive]
    SparseIndex {
        /// The row, from 0.
        row: usize,
        /// The offending index.
        index: usize,
        /// The width of the matrix.
        columns: usize,
    },
    /// A value is infinite, or is no index of a nominal column's categories.
    #[error(
        "feature {column:?} has the value {value} in row {row}; it must be {expected}, or NaN if missing"
    )]
    #[non_exhaustive]
    Value {
        /// The row, from 0.
        row: usize,
        /// The column's name.
        column: String,
        /// The offending value.
        value: f64,
        /// What the column may hold.
        expected: &'static str,
    },
}
