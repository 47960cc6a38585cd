use ndarray::ArrayView2;

/// What sums over the rows are divided by.
pub(super) struct TruthCounts {
    pub(super) rows: usize,
    pub(super) labels: usize,
    /// For each row, whether any of its labels is known.
    pub(super) has_truth: Vec<bool>,
    pub(super) rows_with_truth: f64,
    pub(super) known_labels: f64,
    /// For each label, the rows to which it is relevant.
    pub(super) positives: Vec<u32>,
}

impl TruthCounts {
    pub(super) fn new(truth: ArrayView2<'_, Option<bool>>) -> Self {
        let has_truth: Vec<_> = truth.outer_iter().map(|row| row.iter().any(Option::is_some)).collect();
        let mut positives = ndarray::Array1::zeros(truth.ncols());
        for row in truth.rows() {
            positives.zip_mut_with(&row, |count, &relevant| *count += u32::from(relevant == Some(true)));
        }
        Self {
            rows: truth.nrows(),
            labels: truth.ncols(),
            rows_with_truth: has_truth.iter().filter(|&&has_truth| has_truth).count() as f64,
            has_truth,
            known_labels: truth.iter().flatten().count() as f64,
            positives: positives.to_vec(),
        }
    }
}
