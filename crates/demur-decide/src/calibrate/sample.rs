//! The rows that a calibrator is fitted on.

use demur_core::LabelMatrix;
use rayon::prelude::*;

use crate::calibrate::clip::Clip;

/// All held-out rows, checked.
#[derive(Clone, Copy)]
pub(crate) struct HeldOut<'a> {
    pub(crate) probabilities: &'a LabelMatrix<'a, f64>,
    pub(crate) truth: &'a LabelMatrix<'a, Option<bool>>,
}

impl HeldOut<'_> {
    /// A row's labels that are learnt from, each with its score and its truth. Of a sparse row, those are the ones
    /// with a score above 0.
    pub(crate) fn cells(self, row: usize) -> impl Iterator<Item = (usize, f64, Option<bool>)> {
        let (truth, is_sparse) = (self.truth.row(row), self.probabilities.is_sparse());
        let scores = self.probabilities.row(row).listed().filter(move |&(_, p)| p > 0.0 || !is_sparse);
        scores.map(move |(label, p)| (label, p, truth.get(label)))
    }
}

/// Some of the held-out rows, as log-odds.
pub(crate) struct Sample {
    pub(crate) rows: usize,
    pub(crate) labels: usize,
    pub(crate) clip: Clip,
    /// Whether it has only the listed scores of sparse rows.
    pub(crate) is_listed: bool,
    /// Row after row.
    pub(crate) log_odds: Vec<f64>,
    pub(crate) truth: Vec<Option<bool>>,
    /// The same again, label by label.
    pub(crate) columns: Vec<ByTruth>,
}

/// One label's log-odds where it is irrelevant, and where it is relevant.
pub(crate) type ByTruth = [Vec<f64>; 2];

impl Sample {
    /// Without a clip, it gets the one that suits these rows.
    pub(crate) fn new(held_out: HeldOut<'_>, rows: &[usize], clip: Option<Clip>) -> Self {
        let labels = held_out.truth.ncols();
        let cells = || rows.iter().flat_map(|&row| held_out.cells(row));
        let (mut log_odds, truth): (Vec<f64>, Vec<_>) = cells().map(|(_, p, truth)| (p, truth)).unzip();
        let clip = clip.unwrap_or_else(|| Clip::fit(log_odds.iter().copied()));
        log_odds.par_iter_mut().with_min_len(4_096).for_each(|value| *value = clip.log_odds(*value));

        let mut columns = vec![ByTruth::default(); labels];
        cells().enumerate().for_each(|(cell, (label, _, truth))| {
            if let Some(relevant) = truth {
                columns[label][usize::from(relevant)].push(log_odds[cell]);
            }
        });
        let is_listed = held_out.probabilities.is_sparse();
        Self { rows: rows.len(), labels, clip, is_listed, log_odds, truth, columns }
    }

    /// Each dense row's relevant labels, unless one of its labels is missing.
    pub(crate) fn sets(&self) -> impl Iterator<Item = Option<Vec<usize>>> {
        self.truth.chunks(self.labels).map(|truth| {
            let relevant = (0..truth.len()).filter(|&label| truth[label] == Some(true));
            (!truth.contains(&None)).then(|| relevant.collect())
        })
    }

    pub(crate) fn complete_rows(&self) -> usize {
        self.truth.chunks(self.labels).filter(|row| !row.contains(&None)).count()
    }
}
