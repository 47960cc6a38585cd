//! Rows whose truth is known only in part.
//!
//! Counting what is known would speak for the labels that have the fewest gaps, and a row with a gap has fewer chances
//! of a mistake. Leaving whole rows out is safe from both, but costs many, so it is done only where it is needed.

use demur_core::LabelMatrix;

use super::{Target, Tuner};

/// A label's gaps are put down to chance within this many standard errors of the labels' mean.
const STANDARD_ERRORS: f64 = 4.0;

impl Tuner {
    /// The rows that the test leaves out, since they lack some of their true labels. The others must be a random sample.
    ///
    /// There are none if every guarantee is for a single label, or if all labels have about as many gaps and no target
    /// is the row error. A true label that is counted in [`unscored`](Self::unscored) instead is no gap.
    pub fn incomplete_rows(&self, truth: &LabelMatrix<'_, Option<bool>>) -> Vec<usize> {
        if self.targets.iter().all(|target| target.label().is_some() || target.is_budget()) {
            return Vec::new();
        }
        let is_partial = |&row: &usize| {
            let unscored = self.unscored.get(row).map_or(0, |&count| count as usize);
            (unscored + 1..truth.ncols()).contains(&truth.row(row).count(|label| label.is_none()))
        };
        let partial = Vec::from_iter((0..truth.nrows()).filter(is_partial));
        let mut gaps = vec![0.0; truth.ncols()];
        for &row in &partial {
            truth.row(row).find(|label| label.is_none()).for_each(|label| gaps[label] += 1.0);
        }
        let mean = gaps.iter().sum::<f64>() / gaps.len() as f64;
        let allowed = 2.0 + STANDARD_ERRORS * (mean * (1.0 - mean / truth.nrows() as f64)).sqrt();
        let are_even = gaps.iter().all(|gaps| (gaps - mean).abs() <= allowed);
        let has_row_error = self.targets.iter().any(|target| matches!(target, Target::MaxRowError(_)));
        if are_even && !has_row_error { Vec::new() } else { partial }
    }
}
