//! The rows that a calibrator is fitted on.

use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::Error;
use crate::calibrate::clip::Clip;

/// All held-out rows, checked.
#[derive(Clone, Copy)]
pub(crate) struct HeldOut<'a> {
    pub(crate) probabilities: ArrayView2<'a, f64>,
    pub(crate) truth: ArrayView2<'a, Option<bool>>,
}

impl<'a> HeldOut<'a> {
    pub(crate) fn new(
        probabilities: ArrayView2<'a, f64>,
        truth: ArrayView2<'a, Option<bool>>,
    ) -> Result<Self, Error> {
        Error::check_truth(truth, probabilities)?;
        Error::check_matrix(probabilities, truth.ncols())?;
        Ok(Self { probabilities, truth })
    }

    pub(crate) fn labels(&self) -> usize {
        self.truth.ncols()
    }

    /// The rows with a known label. The others have nothing to teach or to score.
    pub(crate) fn rows_with_truth(&self) -> Vec<usize> {
        (0..self.truth.nrows()).filter(|&row| self.truth.row(row).iter().any(Option::is_some)).collect()
    }
}

/// Some of the held-out rows, as log-odds.
pub(crate) struct Sample {
    pub(crate) labels: usize,
    pub(crate) clip: Clip,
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
        let mut log_odds: Vec<f64> = Vec::with_capacity(rows.len() * labels);
        let mut truth = Vec::with_capacity(rows.len() * labels);
        for &row in rows {
            log_odds.extend(held_out.probabilities.row(row));
            truth.extend(held_out.truth.row(row));
        }
        let clip = Clip::fit(log_odds.iter().copied());
        log_odds.par_iter_mut().with_min_len(4_096).for_each(|value| *value = clip.log_odds(*value));

        let mut columns = vec![LabelSample::default(); labels];
        for (log_odds, truth) in log_odds.chunks(labels).zip(truth.chunks(labels)) {
            for (label, column) in columns.iter_mut().enumerate() {
                match truth[label] {
                    Some(true) => column.positives.push(log_odds[label]),
                    Some(false) => column.negatives.push(log_odds[label]),
                    None => {}
                }
            }
        }
        Self { labels, clip, log_odds, truth, columns }
    }

    pub(crate) fn rows(&self) -> usize {
        self.truth.len() / self.labels
    }
}
