//! The rows that a calibrator is fitted on.

use demur_core::LabelMatrix;
use rayon::prelude::*;

use crate::Error;
use crate::calibrate::clip::Clip;

/// All held-out rows, checked.
#[derive(Clone, Copy)]
pub(crate) struct HeldOut<'a> {
    pub(crate) probabilities: &'a LabelMatrix<'a, f64>,
    pub(crate) truth: &'a LabelMatrix<'a, Option<bool>>,
}

impl<'a> HeldOut<'a> {
    pub(crate) fn new(
        probabilities: &'a LabelMatrix<'a, f64>,
        truth: &'a LabelMatrix<'a, Option<bool>>,
    ) -> Result<Self, Error> {
        Error::check_count("rows of true labels", probabilities.nrows(), truth.nrows())?;
        Error::check_count("true labels in a row", probabilities.ncols(), truth.ncols())?;
        Error::check_listed(probabilities, truth.ncols())?;
        Ok(Self { probabilities, truth })
    }

    pub(crate) fn labels(&self) -> usize {
        self.truth.ncols()
    }

    /// A row's labels that are learnt from, each with its score and its truth. Of a sparse row, those are the ones
    /// with a score above 0.
    pub(crate) fn cells(self, row: usize) -> impl Iterator<Item = (usize, f64, Option<bool>)> {
        let (truth, is_sparse) = (self.truth.row(row), self.probabilities.is_sparse());
        let scores = self.probabilities.row(row).listed().filter(move |&(_, p)| p > 0.0 || !is_sparse);
        scores.map(move |(label, p)| (label, p, truth.get(label)))
    }

    /// The rows with a known label. The others have nothing to teach or to score.
    pub(crate) fn rows_with_truth(&self) -> Vec<usize> {
        (0..self.truth.nrows()).filter(|&row| self.truth.row(row).any(|label| label.is_some())).collect()
    }
}

/// Some of the held-out rows, as log-odds.
pub(crate) struct Sample {
    pub(crate) labels: usize,
    pub(crate) clip: Clip,
    /// Whether it has only the listed scores of sparse rows.
    pub(crate) is_listed: bool,
    rows: usize,
    /// Row after row.
    pub(crate) log_odds: Vec<f64>,
    pub(crate) truth: Vec<Option<bool>>,
    /// The same again, label by label.
    pub(crate) columns: Vec<LabelSample>,
}

/// One label's log-odds, by its truth.
#[derive(Clone, Default)]
pub(crate) struct LabelSample {
    pub(crate) positives: Vec<f64>,
    pub(crate) negatives: Vec<f64>,
}

impl Sample {
    pub(crate) fn new(held_out: HeldOut<'_>, rows: &[usize]) -> Self {
        let labels = held_out.labels();
        let cells = || rows.iter().flat_map(|&row| held_out.cells(row));
        let (mut log_odds, truth): (Vec<f64>, Vec<_>) = cells().map(|(_, p, truth)| (p, truth)).unzip();
        let clip = Clip::fit(log_odds.iter().copied());
        log_odds.par_iter_mut().with_min_len(4_096).for_each(|value| *value = clip.log_odds(*value));

        let mut columns = vec![LabelSample::default(); labels];
        cells().enumerate().for_each(|(cell, (label, _, truth))| match truth {
            Some(true) => columns[label].positives.push(log_odds[cell]),
            Some(false) => columns[label].negatives.push(log_odds[cell]),
            None => {}
        });
        let is_listed = held_out.probabilities.is_sparse();
        Self { labels, clip, is_listed, rows: rows.len(), log_odds, truth, columns }
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }
}
