//! The benchmark data sets under `DEMUR_DATA_DIR`, whose attributes are all numbers or 0 and 1.

use std::path::PathBuf;

use demur_core::{Labels, Matrix, SparseMatrix};
use demur_data::{DataOptions, Dataset};

pub(crate) fn read(name: &str) -> (Matrix, Labels) {
    let folder = PathBuf::from(std::env::var_os("DEMUR_DATA_DIR").expect("DEMUR_DATA_DIR is set")).join(name);
    let dataset = Dataset::load(folder.join(format!("{name}.arff")), &DataOptions::default()).unwrap();
    let dense = dataset.features.matrix().to_dense();
    let mut features = SparseMatrix::new(dense.ncols());
    for row in dense.rows() {
        features.push_row(row.iter().copied().enumerate()).unwrap();
    }
    (features.into(), dataset.labels)
}
