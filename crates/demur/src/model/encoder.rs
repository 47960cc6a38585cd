//! Turns features as they were read into the finite numbers that a learner takes.
//!
//! A numeric feature, or a nominal one with two categories, gives one number. A nominal feature with more
//! categories gives one indicator for each. A missing value takes the training mean of each of its numbers. The terms
//! of each text come after all those numbers.

use std::borrow::Cow;

use demur_core::{Column, ColumnKind, Features, Matrix, SparseMatrix};
use demur_learn::Vocabulary;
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

/// The shape of the encoded matrix. For texts it is a guess, on the high side.
pub(crate) struct Layout {
    pub(crate) width: usize,
    /// The number of values, beside the indicators.
    pub(crate) stored: usize,
    pub(crate) one_hot: usize,
    pub(crate) sparse: bool,
}

impl Layout {
    pub(crate) fn of(features: &Features) -> Self {
        let widths = || features.columns().iter().map(width_of);
        let width = widths().sum();
        // Features with very many categories would fill a dense matrix with zeros.
        let sparse = features.matrix().is_sparse() || width > 8 * features.columns().len() + 256;
        let one_hot = widths().filter(|&width| width > 1).count();
        let mut layout = Self { width, stored: features.matrix().stored(), one_hot, sparse };
        for (_, texts) in features.texts() {
            // Short texts have up to three character n-grams to a byte, and all have a word or a pair to two bytes.
            let bytes: usize = texts.iter().map(|text| text.len()).sum();
            let (kinds, terms) = if bytes <= 400 * texts.len() { (2, 3 * bytes) } else { (1, bytes / 2) };
            layout.width += (terms / 8).min(kinds * Vocabulary::MAX_TERMS);
            layout.stored += terms;
            layout.sparse = true;
        }
        layout
    }
}

/// How one encoded number is imputed and scaled.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Output {
    mean: f64,
    centre: f64,
    scale: f64,
}

impl Output {
    fn of(self, x: f64) -> f64 {
        (if x.is_nan() { self.mean } else { x } - self.centre) / self.scale
    }
}

/// Model files hold these variants by position.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Form {
    Dense,
    Sparse,
    /// Sparse, with a vocabulary for each text column.
    Texts(Vec<Vocabulary>),
}

/// The preprocessing, fitted on the training rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Encoder {
    /// Always the form of the training matrix, so that a prediction does not depend on its file's format.
    form: Form,
    widths: Vec<usize>,
    outputs: Vec<Output>,
}

impl Encoder {
    /// The encoder, and what it makes of these training rows.
    pub(crate) fn fit(features: &Features, standardise: bool) -> Result<(Self, Cow<'_, Matrix>), Error> {
        let (vocabularies, terms): (Vec<_>, Vec<_>) =
            features.texts().map(|(_, texts)| Vocabulary::fit(texts)).unzip();
        let form = match Layout::of(features).sparse {
            _ if !vocabularies.is_empty() => Form::Texts(vocabularies),
            true => Form::Sparse,
            false => Form::Dense,
        };
        let widths = Vec::from_iter(features.columns().iter().map(width_of));
        let unknown = Output { mean: f64::NAN, centre: 0.0, scale: 1.0 };
        let mut encoder = Self { form, outputs: vec![unknown; widths.iter().sum()], widths };

        let rows = features.rows() as f64;
        let mut totals = vec![(0.0, rows); encoder.outputs.len()];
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
        let matrix = encoder.join(features.matrix(), &terms)?;
        Ok((encoder, matrix))
    }

    /// Whether every number that these features become, texts aside, is 0 or 1 where it is known.
    pub(crate) fn gives_only_indicators(features: &Features) -> bool {
        (0..features.rows()).all(|row| {
            let mut only = true;
            features.matrix().for_each_stored(row, |column, x| {
                only &= x == 0.0
                    || x == 1.0
                    || x.is_nan()
                    || features.columns()[column].kind != ColumnKind::Numeric;
            });
            only
        })
    }

    fn standardise(&mut self, matrix: &Matrix) {
        let rows = matrix.rows() as f64;
        let mut spreads = vec![(0.0, rows); self.outputs.len()];
        self.for_each_number(matrix, |_, output, x| {
            let (squares, zeros) = &mut spreads[output];
            *squares += (x - self.outputs[output].mean).powi(2);
            *zeros -= 1.0;
        });
        // Beside texts, all other numbers together weigh as much as one kind of term does.
        let texts = self.vocabularies().len();
        let sharing = if texts > 0 { ((self.outputs.len() - texts) as f64).sqrt() } else { 1.0 };
        for (output, (squares, zeros)) in self.outputs.iter_mut().zip(spreads) {
            let sd = ((squares + zeros * output.mean.powi(2)) / rows).sqrt();
            // What is left of a constant feature is rounding error, which must not be blown up.
            output.scale = if sd > 1e-12 * output.mean.abs() { sd * sharing } else { 1.0 };
            // Centring would make sparse data dense, and the intercept does its work.
            output.centre = if self.form == Form::Dense { output.mean } else { 0.0 };
        }
    }

    pub(crate) fn width(&self) -> usize {
        self.outputs.len() + self.vocabularies().iter().map(Vocabulary::width).sum::<usize>()
    }

    pub(crate) fn vocabularies(&self) -> &[Vocabulary] {
        match &self.form {
            Form::Texts(vocabularies) => vocabularies,
            Form::Dense | Form::Sparse => &[],
        }
    }

    /// Whether this encoder, read from a file, can have come from these columns.
    pub(crate) fn is_valid_for(&self, columns: &[Column]) -> bool {
        columns.iter().map(width_of).eq(self.widths.iter().copied())
            && self.widths.iter().sum::<usize>() == self.outputs.len()
            && columns.iter().filter(|column| column.kind == ColumnKind::Text).count()
                == self.vocabularies().len()
    }

    /// The encoded matrix; the same one, if there is nothing to change.
    pub(crate) fn encode<'a>(&self, features: &'a Features) -> Result<Cow<'a, Matrix>, Error> {
        let columns = self.vocabularies().iter().zip(features.texts());
        let terms = Vec::from_iter(columns.map(|(vocabulary, (_, texts))| vocabulary.transform(texts)));
        self.join(features.matrix(), &terms)
    }

    /// The numbers of the other features, and after them each text's `terms`.
    fn join<'a>(&self, matrix: &'a Matrix, terms: &[SparseMatrix]) -> Result<Cow<'a, Matrix>, Error> {
        if self.is_identity_on(matrix) {
            return Ok(Cow::Borrowed(matrix));
        }
        let scaled = |output: usize, x: f64| self.outputs[output].of(x);
        if let (Form::Dense, Matrix::Dense(dense)) = (&self.form, matrix)
            && self.width() == self.widths.len()
        {
            let mut numbers = Vec::with_capacity(dense.len());
            for row in dense.rows() {
                numbers.extend(row.iter().zip(&self.outputs).map(|(&x, output)| output.of(x)));
            }
            let dense = Array2::from_shape_vec(dense.dim(), numbers).expect("one for each value");
            return Ok(Cow::Owned(dense.into()));
        }
        if self.form == Form::Dense {
            let mut dense =
                Array2::from_shape_fn((matrix.rows(), self.width()), |(_, output)| scaled(output, 0.0));
            self.for_each_number(matrix, |row, output, x| dense[[row, output]] = scaled(output, x));
            return Ok(Cow::Owned(dense.into()));
        }
        let (places, mut sparse, mut entries) = (self.places(), SparseMatrix::new(self.width()), Vec::new());
        for row in 0..matrix.rows() {
            self.for_each_in_row(&places, matrix, row, |output, x| entries.push((output, scaled(output, x))));
            let mut offset = self.outputs.len();
            for terms in terms {
                let (columns, weights) = terms.row(row);
                entries.extend(
                    columns.iter().map(|&column| offset + column as usize).zip(weights.iter().copied()),
                );
                offset += terms.columns();
            }
            sparse.push_row(entries.drain(..)).map_err(Error::invalid)?;
        }
        Ok(Cow::Owned(sparse.into()))
    }

    fn is_identity_on(&self, matrix: &Matrix) -> bool {
        let complete = || match matrix {
            // Without an early exit, the loop is vectorised.
            Matrix::Dense(dense) => dense.fold(true, |complete, x| complete & !x.is_nan()),
            Matrix::Sparse(sparse) => {
                !(0..sparse.rows()).flat_map(|row| sparse.row(row).1).any(|x| x.is_nan())
            }
        };
        self.form == if matrix.is_sparse() { Form::Sparse } else { Form::Dense }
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
            if places.one_hot.is_empty() {
                let known = |column: usize, x: f64| if x.is_nan() { self.outputs[column].mean } else { x };
                matrix.for_each_stored(row, |column, x| visit(row, column, known(column, x)));
            } else {
                self.for_each_in_row(&places, matrix, row, |output, x| visit(row, output, x));
            }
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
            let encoded = Encoder::fit(training, false).unwrap().0.encode(test).unwrap().into_owned();
            assert_eq!(encoded.is_sparse(), training.matrix().is_sparse());
            assert_eq!(encoded.to_dense(), expected);
        }
    }

    #[test]
    fn standardising_centres_only_dense_data_and_spares_constants() {
        let [dense, sparse] = both_forms(array![[0.0, 0.0, 1.0], [1.0, 4.0, 1.0]]);
        let encoded = |features: &Features| Encoder::fit(features, true).unwrap().1.to_dense();
        assert_eq!(encoded(&dense), array![[1.0, -1.0, 0.0, -1.0, 0.0], [-1.0, 1.0, 0.0, 1.0, 0.0]]);
        assert_eq!(encoded(&sparse), array![[2.0, 0.0, 0.0, 0.0, 1.0], [0.0, 2.0, 0.0, 2.0, 1.0]]);

        let constant = Features::from(Array2::from_elem((1000, 1), 0.1));
        assert!(encoded(&constant).iter().all(|x| x.abs() < 1e-12));
    }

    #[test]
    fn plain_numbers_are_not_copied() {
        let features = Features::from(array![[1.0, 2.0]]);
        assert!(matches!(Encoder::fit(&features, false), Ok((_, Cow::Borrowed(_)))));
    }
}
