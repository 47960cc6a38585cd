use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::sync::Arc;

use demur_core::ndarray::{Array2, ArrayView2, ArrayViewMut2};
use demur_core::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Plain;

released! {
    enum Decision { Irrelevant, Relevant, Abstain };
    impl Decision: [Clone + Copy + Debug + PartialEq + Eq + Hash + Serialize + DeserializeOwned
        + From<bool> + From<Option<bool>> + Display + Plain];
    fn Decision::answer(this: Decision) -> Option<bool>;
    fn Decision::is_decided(this: Decision) -> bool;
}

released! {
    enum Error {
        ColumnCount { names: usize, columns: usize, .. },
        DuplicateLabel(String),
        SparseIndex { row: usize, index: usize, columns: usize, .. },
        Value { row: usize, column: String, value: f64, expected: &'static str, .. },
        ..
    };
    impl Error: [Clone + Debug + PartialEq + std::error::Error + Display + Plain];
}

released! {
    struct Column { name: String, kind: ColumnKind, .. };
    impl Column: [Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + Plain];
    fn Column::numeric(name: impl Into<String>) -> Column;
    fn Column::nominal(name: impl Into<String>, categories: Vec<String>) -> Column;
}

released! {
    enum ColumnKind { Numeric, Nominal(Vec<String>) };
    impl ColumnKind: [Clone + Debug + PartialEq + Eq + Serialize + DeserializeOwned + Plain];
}

released! {
    impl Features: [Clone + Debug + PartialEq + From<Matrix> + From<Array2<f64>> + From<SparseMatrix>
        + Plain];
    fn Features::new(columns: impl Into<Arc<[Column]>>, matrix: impl Into<Matrix>) -> Result<Features, Error>;
    fn Features::rows(this: &Features) -> usize;
    fn Features::columns(this: &Features) -> &[Column];
    fn Features::matrix(this: &Features) -> &Matrix;
    fn Features::into_matrix(this: Features) -> Matrix;
    fn Features::select(this: &Features, rows: &[usize]) -> Features;
}

released! {
    impl Labels: [Clone + Debug + PartialEq + Eq + From<Array2<Option<bool>>> + From<Array2<bool>> + Plain];
    fn Labels::new(names: Vec<String>, values: Array2<Option<bool>>) -> Result<Labels, Error>;
    fn Labels::rows(this: &Labels) -> usize;
    fn Labels::count(this: &Labels) -> usize;
    fn Labels::names(this: &Labels) -> &[String];
    fn Labels::values(this: &Labels) -> ArrayView2<'_, Option<bool>>;
    fn Labels::values_mut(this: &mut Labels) -> ArrayViewMut2<'_, Option<bool>>;
    fn Labels::positives(this: &Labels, label: usize) -> usize;
    fn Labels::missing(this: &Labels, label: usize) -> usize;
    fn Labels::select(this: &Labels, rows: &[usize]) -> Labels;
}

released! {
    enum Matrix { Dense(Array2<f64>), Sparse(SparseMatrix) };
    impl Matrix: [Clone + Debug + PartialEq + From<Array2<f64>> + From<SparseMatrix> + Plain];
    fn Matrix::rows(this: &Matrix) -> usize;
    fn Matrix::columns(this: &Matrix) -> usize;
    fn Matrix::stored(this: &Matrix) -> usize;
    fn Matrix::is_sparse(this: &Matrix) -> bool;
    fn Matrix::for_each_stored(this: &Matrix, row: usize, visit: impl FnMut(usize, f64));
    fn Matrix::select(this: &Matrix, rows: &[usize]) -> Matrix;
    fn Matrix::to_dense(this: &Matrix) -> Array2<f64>;
}

released! {
    impl Random: [Clone + Debug + Plain];
    fn Random::new(seed: u64, purpose: &[&str]) -> Random;
    fn Random::uniform(this: &mut Random) -> f64;
    fn Random::chance(this: &mut Random, probability: f64) -> bool;
    fn Random::below(this: &mut Random, bound: usize) -> usize;
    fn Random::normal(this: &mut Random) -> f64;
    for [T] fn Random::shuffle(this: &mut Random, items: &mut [T]);
    fn Random::permutation(this: &mut Random, length: usize) -> Vec<usize>;
}

released! {
    impl SparseMatrix: [Clone + Debug + PartialEq + Plain];
    fn SparseMatrix::new(columns: usize) -> SparseMatrix;
    fn SparseMatrix::push_row(this: &mut SparseMatrix, entries: impl IntoIterator<Item = (usize, f64)>)
        -> Result<(), Error>;
    fn SparseMatrix::widen(this: &mut SparseMatrix, columns: usize);
    fn SparseMatrix::rows(this: &SparseMatrix) -> usize;
    fn SparseMatrix::columns(this: &SparseMatrix) -> usize;
    fn SparseMatrix::non_zeros(this: &SparseMatrix) -> usize;
    fn SparseMatrix::row(this: &SparseMatrix, row: usize) -> (&[u32], &[f64]);
    fn SparseMatrix::select(this: &SparseMatrix, rows: &[usize]) -> SparseMatrix;
}

released! {
    fn derive_seed(seed: u64, purpose: &[&str]) -> u64;
    use demur_core::ndarray;
}
