//! Turns features as they were read into the finite numbers that a learner takes.
//!
//! A numeric feature, or a nominal one with two categories, gives one number. A nominal feature with more
//! categories gives one indicator for each. A missing value takes the training mean of each of its numbers.

use std::borrow::Cow;

use demur_core::{Column, ColumnKind, Features, Matrix, SparseMatrix};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::Error;

/// How many numbers a feature becomes.
fn width_of(column: &Column) -> usize {
    match &column.kind {
        ColumnKind::Nominal(categories) if categories.len() > 2 => categories.len(),
        _ => 1,
    }
}

/// The shape of the encoded matrix.
pub(crate) struct Layout {
    pub(crate) width: usize,
    pub(crate) one_hot: usize,
    pub(crate) sparse: bool,
}

impl Layout {
    pub(crate) fn of(features: &Features) -> Self {
        let widths = || features.columns().iter().map(width_of);
        let width = widths().sum();
        // Features with very many categories would fill a dense matrix with zeros.
        let sparse = features.matrix().is_sparse() || width > 8 * features.columns().len() + 256;
        Self { width, one_hot: widths().filter(|&width| width > 1).count(), sparse }
    }
}

/// One encoded number is (x − centre)/scale, with x = `mean` where the feature is missing.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Output {
    mean: f64,
    centre: f64,
    scale: f64,
}

/// The preprocessing, fitted on the training rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Encoder {
    /// Always the form of the training matrix, so that a prediction does not depend on its file's format.
    sparse: bool,
    widths: Vec<usize>,
    outputs: Vec<Output>,
}

impl Encoder {
    pub(crate) fn fit(features: &Features, standardise: bool) -> Self {
        let layout = Layout::of(features);
        let unknown = Output { mean: f64::NAN, centre: 0.0, scale: 1.0 };
        let widths = features.columns().iter().map(width_of).collect();
        let mut encoder = Self { sparse: layout.sparse, widths, outputs: vec![unknown; layout.width] };

        let rows = features.rows() as f64;
        let mut totals = vec![(0.0, rows); layout.width];
        encoder.for_each_number(features.matrix(), |_, output, x| {
            let (sum, known) = &mut totals[output];
            if x.is_nan() { *known -= 1.0 } else { *sum += x }
        });
        for (output, (sum, known)) in encoder.outputs.iter_mut().zip(totals) {
            output.mean = sum / known.max(1.0);
        }
        if standardise {
            encoder.standardise(features.matrix());
        }
        encoder
    }

    fn standardise(&mut self, matrix: &Matrix) {
        let rows = matrix.rows() as f64;
        let mut spreads = vec![(0.0, rows); self.width()];
        self.for_each_number(matrix, |_, output, x| {
            let (squares, zeros) = &mut spreads[output];
            *squares += (x - self.outputs[output].mean).powi(2);
            *zeros -= 1.0;
        });
        for (output, (squares, zeros)) in self.outputs.iter_mut().zip(spreads) {
            let sd = ((squares + zeros * output.mean.powi(2)) / rows).sqrt();
            // What is left of a constant feature is rounding error, which must not be blown up.
            output.scale = if sd > 1e-12 * output.mean.abs() { sd } else { 1.0 };
            // Centring would make sparse data dense, and the intercept does its work.
            output.centre = if self.sparse { 0.0 } else { output.mean };
        }
    }

    pub(crate) fn width(&self) -> usize {
        self.outputs.len()
    }

    /// Whether this encoder, read from a file, can have come from these columns.
    pub(crate) fn is_valid_for(&self, columns: &[Column]) -> bool {
        columns.iter().map(width_of).eq(self.widths.iter().copied())
            && self.widths.iter().sum::<usize>() == self.width()
    }

    /// The encoded matrix; the same one, if there is nothing to change.
    pub(crate) fn encode<'a>(&self, matrix: &'a Matrix) -> Result<Cow<'a, Matrix>, Error> {
        if self.is_identity_on(matrix) {
            return Ok(Cow::Borrowed(matrix));
        }
        let scaled = |output: usize, x: f64| (x - self.outputs[output].centre) / self.outputs[output].scale;
        if !self.sparse {
            let mut dense =
                Array2::from_shape_fn((matrix.rows(), self.width()), |(_, output)| scaled(output, 0.0));
            self.for_each_number(matrix, |row, output, x| dense[[row, output]] = scaled(output, x));
            return Ok(Cow::Owned(dense.into()));
        }
        let (places, mut sparse, mut entries) = (self.places(), SparseMatrix::new(self.width()), Vec::new());
        for row in 0..matrix.rows() {
            self.for_each_in_row(&places, matrix, row, |output, x| entries.push((output, scaled(output, x))));
            sparse.push_row(entries.drain(..)).map_err(Error::invalid)?;
        }
        Ok(Cow::Owned(sparse.into()))
    }

    fn is_identity_on(&self, matrix: &Matrix) -> bool {
        let complete = || match matrix {
            Matrix::Dense(dense) => !dense.iter().any(|x| x.is_nan()),
            Matrix::Sparse(sparse) => {
                !(0..sparse.rows()).flat_map(|row| sparse.row(row).1).any(|x| x.is_nan())
            }
        };
        matrix.is_sparse() == self.sparse
            && self.width() == self.widths.len()
            && self.outputs.iter().all(|output| output.centre == 0.0 && output.scale == 1.0)
            && complete()
    }

    fn places(&self) -> Places {
        let starts = self.widths.iter().scan(0, |next, width| Some(std::mem::replace(next, *next + width)));
        let one_hot = (0..self.widths.len()).filter(|&column| self.widths[column] > 1);
        Places { starts: starts.collect(), one_hot: one_hot.collect() }
    }

    fn for_each_number(&self, matrix: &Matrix, mut visit: impl FnMut(usize, usize, f64)) {
        let places = self.places();
        for row in 0..matrix.rows() {
            self.for_each_in_row(&places, matrix, row, |output, x| visit(row, output, x));
        }
    }

    /// Calls `visit(output, x)` from left to right on a row's numbers before scaling. It may leave zeros out.
    #[inline]
    fn for_each_in_row(
        &self,
        places: &Places,
        matrix: &Matrix,
        row: usize,
        mut visit: impl FnMut(usize, f64),
    ) {
        let mut expand = |column: usize, x: f64| {
            let (start, width) = (places.starts[column], self.widths[column]);
            match width {
                _ if x.is_nan() => {
                    (start..start + width).for_each(|output| visit(output, self.outputs[output].mean))
                }
                1 => visit(start, x),
                _ => visit(start + (x as usize).min(width - 1), 1.0),
            }
        };
        // A sparse row leaves out a nominal feature's first category, which has an indicator all the same.
        let mut one_hot = places.one_hot.iter().copied().peekable();
        matrix.for_each_stored(row, |column, x| {
            while let Some(earlier) = one_hot.next_if(|&next| next <= column) {
                if earlier < column {
                    expand(earlier, 0.0);
                }
            }
            expand(column, x);
        });
        one_hot.for_each(|column| expand(column, 0.0));
    }
}

/// Where each feature's numbers start, and which features have indicators.
struct Places {
    starts: Vec<usize>,
    one_hot: Vec<usize>,
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    const NAN: f64 = f64::NAN;

    fn both_forms(dense: Array2<f64>) -> [Features; 2] {
        let names = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        let columns = vec![
            Column::nominal("colour", names(&["red", "green", "blue"])),
            Column::numeric("size"),
            Column::nominal("new", names(&["no", "yes"])),
        ];
        let mut sparse = SparseMatrix::new(3);
        dense.rows().into_iter().for_each(|row| sparse.push_row(row.iter().copied().enumerate()).unwrap());
        [Features::new(columns.clone(), dense).unwrap(), Features::new(columns, sparse).unwrap()]
    }

    #[test]
    fn gaps_take_the_training_means_in_either_form() {
        let training = both_forms(array![[0.0, 6.0, 1.0], [2.0, NAN, 0.0], [NAN, 0.0, NAN]]);
        let test = both_forms(array![[NAN, NAN, NAN], [0.0, 0.0, 0.0], [1.0, 100.0, 1.0]]);
        let expected =
            array![[0.5, 0.0, 0.5, 3.0, 0.5], [1.0, 0.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 100.0, 1.0]];
        for (training, test) in
            training.iter().flat_map(|training| test.iter().map(move |test| (training, test)))
        {
            let encoded = Encoder::fit(training, false).encode(test.matrix()).unwrap().into_owned();
            assert_eq!(encoded.is_sparse(), training.matrix().is_sparse());
            assert_eq!(encoded.to_dense(), expected);
        }
    }

    #[test]
    fn standardising_centres_only_dense_data_and_spares_constants() {
        let [dense, sparse] = both_forms(array![[0.0, 0.0, 1.0], [1.0, 4.0, 1.0]]);
        let encoded =
            |features: &Features| Encoder::fit(features, true).encode(features.matrix()).unwrap().to_dense();
        assert_eq!(encoded(&dense), array![[1.0, -1.0, 0.0, -1.0, 0.0], [-1.0, 1.0, 0.0, 1.0, 0.0]]);
        assert_eq!(encoded(&sparse), array![[2.0, 0.0, 0.0, 0.0, 1.0], [0.0, 2.0, 0.0, 2.0, 1.0]]);

        let constant = Features::from(Array2::from_elem((1000, 1), 0.1));
        assert!(encoded(&constant).iter().all(|x| x.abs() < 1e-12));
    }

    #[test]
    fn plain_numbers_are_not_copied() {
        let features = Features::from(array![[1.0, 2.0]]);
        assert!(matches!(Encoder::fit(&features, false).encode(features.matrix()), Ok(Cow::Borrowed(_))));
    }
}
