use demur_core::ndarray::Array2;
use demur_core::{Matrix, SparseMatrix};

use crate::memory;

/// A change of one feature's category codes: `first + i` becomes `codes[i]`.
pub(super) struct Recoding {
    pub(super) feature: usize,
    pub(super) first: usize,
    pub(super) codes: Vec<f64>,
}

impl Recoding {
    fn apply(&self, value: &mut f64) {
        if *value >= self.first as f64 {
            *value = self.codes[*value as usize - self.first];
        }
    }
}

/// Rows of features, whose category codes may still change.
pub(super) struct Block {
    pub(super) rows: usize,
    width: usize,
    values: Storage,
}

enum Storage {
    Dense(Vec<f64>),
    Sparse { entries: Vec<(u32, f64)>, ends: Vec<usize> },
}

impl Block {
    pub(super) fn zeros(rows: usize, width: usize, sparse: bool) -> Self {
        let empty = Storage::Sparse { entries: Vec::new(), ends: Vec::new() };
        Self { rows, width, values: if sparse { empty } else { Storage::Dense(vec![0.0; rows * width]) } }
    }

    pub(super) fn dense(rows: usize, width: usize, values: Vec<f64>) -> Self {
        Self { rows, width, values: Storage::Dense(values) }
    }

    /// Whether a dense block has a finite number there.
    #[inline]
    pub(super) fn has_number(&self, row: usize, feature: u32) -> bool {
        matches!(&self.values, Storage::Dense(values) if values[row * self.width + feature as usize].is_finite())
    }

    #[inline]
    pub(super) fn set(&mut self, row: usize, feature: u32, value: f64) {
        match &mut self.values {
            Storage::Dense(values) => values[row * self.width + feature as usize] = value,
            Storage::Sparse { entries, .. } => entries.push((feature, value)),
        }
    }

    pub(super) fn end_row(&mut self) {
        if let Storage::Sparse { entries, ends } = &mut self.values {
            let start = ends.last().copied().unwrap_or(0);
            entries[start..].sort_unstable_by_key(|&(feature, _)| feature);
            ends.push(entries.len());
        }
    }

    pub(super) fn stored(&self) -> usize {
        match &self.values {
            Storage::Dense(values) => values.len(),
            Storage::Sparse { entries, .. } => entries.len(),
        }
    }

    /// `changes` are in the order of their features.
    pub(super) fn recode(&mut self, changes: &[Recoding]) {
        if changes.is_empty() {
            return;
        }
        match &mut self.values {
            Storage::Dense(values) => {
                for row in values.chunks_mut(self.width) {
                    for change in changes {
                        change.apply(&mut row[change.feature]);
                    }
                }
            }
            Storage::Sparse { entries, .. } => {
                for (feature, value) in entries {
                    if let Ok(at) =
                        changes.binary_search_by_key(&(*feature as usize), |change| change.feature)
                    {
                        changes[at].apply(value);
                    }
                }
            }
        }
    }

    /// Adds the rows of a block of the same width and storage, or says how memory is lacking.
    pub(super) fn append(&mut self, other: Self) -> Result<(), String> {
        self.rows += other.rows;
        match (&mut self.values, other.values) {
            (Storage::Dense(values), Storage::Dense(more)) => {
                memory::reserve(values, more.len())?;
                values.extend(more);
            }
            (Storage::Sparse { entries, ends }, Storage::Sparse { entries: more, ends: more_ends }) => {
                memory::reserve(entries, more.len())?;
                ends.extend(more_ends.into_iter().map(|end| end + entries.len()));
                entries.extend(more);
            }
            _ => unreachable!("one data set is extracted with one storage"),
        }
        Ok(())
    }

    pub(super) fn into_matrix(self) -> Matrix {
        match self.values {
            Storage::Dense(mut values) => {
                values.shrink_to_fit();
                Array2::from_shape_vec((self.rows, self.width), values).expect("every row is full").into()
            }
            Storage::Sparse { entries, ends } => {
                let mut matrix = SparseMatrix::new(self.width);
                for (start, &end) in [0].into_iter().chain(ends.iter().copied()).zip(&ends) {
                    let row = entries[start..end].iter().map(|&(feature, value)| (feature as usize, value));
                    matrix.push_row(row).expect("each feature has one column, and rows are sorted");
                }
                matrix.into()
            }
        }
    }
}
