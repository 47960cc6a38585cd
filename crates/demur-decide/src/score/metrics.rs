//! The usual scores of a multi-label classifier's probabilities, with no abstention.

use ndarray::{ArrayView1, ArrayView2};
use rayon::prelude::*;
use serde::Serialize;

use super::counts::Counts;
use crate::measure::Measure;
use crate::{Answer, Error, ZeroDivision};

/// How good some probabilities are. The definitions are scikit-learn's, and a label is predicted where p > 0.5.
///
/// A cell whose truth is missing is left out, and so is a row or a label with no known cell. A mean over nothing is
/// `None`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Metrics {
    /// F1 of all cells, pooled.
    pub micro_f1: Option<f64>,
    /// The mean of the labels' F1.
    pub macro_f1: Option<f64>,
    /// The mean of the rows' F1.
    pub example_f1: Option<f64>,
    /// The share of cells that is wrong.
    pub hamming_loss: Option<f64>,
    /// The share of rows with any mistake.
    pub subset_loss: Option<f64>,
    /// The mean area under the ROC curve, over the labels that have both classes. A tie counts half.
    pub roc_auc: Option<f64>,
    /// The mean average precision, over the labels that have a positive. Equal probabilities are one threshold.
    pub average_precision: Option<f64>,
    /// The mean share of a row's pairs of a relevant and an irrelevant label that is misordered or tied. A row
    /// with no such pair counts as 0.
    pub ranking_loss: Option<f64>,
    /// The mean squared error of a cell's probability.
    pub brier_score: Option<f64>,
    /// The mean log-loss of a cell, in nats, with probabilities kept 2⁻⁵² away from 0 and 1.
    pub log_loss: Option<f64>,
}

/// Scores probabilities against the truth. Both are rows × labels, and `zero_division` is F1's value for 0/0.
pub fn metrics(
    probabilities: ArrayView2<'_, f64>,
    truth: ArrayView2<'_, Option<bool>>,
    zero_division: ZeroDivision,
) -> Result<Metrics, Error> {
    Error::check_truth(truth.dim(), probabilities.dim())?;
    Error::check_matrix(probabilities, truth.ncols())?;
    let rows: Vec<Line> = (0..truth.nrows())
        .into_par_iter()
        .filter_map(|row| Line::new(probabilities.row(row), truth.row(row)))
        .collect();
    let labels: Vec<Line> = (0..truth.ncols())
        .into_par_iter()
        .filter_map(|label| Line::new(probabilities.column(label), truth.column(label)))
        .collect();

    let mut pooled = Counts::default();
    labels.iter().for_each(|label| pooled.add(&label.counts));
    let (mut squared_error, mut log_loss) = (0.0, 0.0);
    ndarray::Zip::from(probabilities).and(truth).for_each(|&p, truth| {
        if let Some(relevant) = *truth {
            let chance_of_truth = if relevant { p } else { 1.0 - p };
            squared_error += (1.0 - chance_of_truth).powi(2);
            log_loss -= chance_of_truth.clamp(f64::EPSILON, 1.0 - f64::EPSILON).ln();
        }
    });

    let f1 = |confusion| Measure::FBeta(1.0).value(confusion, zero_division.value());
    let cells = pooled.decided.total();
    let per_cell = |sum: f64| (cells > 0).then(|| sum / cells as f64);
    Ok(Metrics {
        micro_f1: (cells > 0).then(|| f1(pooled.decided)),
        macro_f1: mean(labels.iter().map(|label| f1(label.counts.decided))),
        example_f1: mean(rows.iter().map(|row| f1(row.counts.decided))),
        hamming_loss: pooled.label_error(),
        subset_loss: mean(rows.iter().map(|row| f64::from(row.counts.decided.wrong() > 0))),
        roc_auc: mean(labels.iter().filter_map(|label| label.share_misordered(0.5)).map(|share| 1.0 - share)),
        average_precision: mean(labels.iter().filter_map(Line::average_precision)),
        ranking_loss: mean(rows.iter().map(|row| row.share_misordered(1.0).unwrap_or(0.0))),
        brier_score: per_cell(squared_error),
        log_loss: per_cell(log_loss),
    })
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// The known cells of one row or one label, summed up.
#[derive(Default)]
struct Line {
    counts: Counts,
    positives: f64,
    negatives: f64,
    /// Pairs in which the negative has the higher probability.
    misordered: f64,
    /// Pairs of a positive and a negative with equal probabilities.
    tied: f64,
    /// The sum, over the positives, of the precision at each one's probability.
    precisions: f64,
}

impl Line {
    /// `None` if no cell is known.
    fn new(probabilities: ArrayView1<'_, f64>, truth: ArrayView1<'_, Option<bool>>) -> Option<Self> {
        // A probability's bits are in its order, and the sign's leaves room for the truth. Integers sort far faster.
        let mut cells = Vec::with_capacity(truth.len());
        ndarray::Zip::from(probabilities).and(truth).for_each(|p, truth| {
            cells.extend(truth.map(|relevant| p.to_bits() << 1 | u64::from(relevant)));
        });
        cells.sort_unstable();
        let mut line = Self::default();
        for equal in cells.chunk_by(|a, b| a >> 1 == b >> 1).rev() {
            let answer = Answer::Label(f64::from_bits(equal[0] >> 1) > 0.5);
            equal.iter().for_each(|cell| line.counts.record(answer, cell & 1 == 1));
            let positives = equal.iter().filter(|&cell| cell & 1 == 1).count() as f64;
            let negatives = equal.len() as f64 - positives;
            line.misordered += positives * line.negatives;
            line.tied += positives * negatives;
            line.positives += positives;
            line.negatives += negatives;
            line.precisions += positives * line.positives / (line.positives + line.negatives);
        }
        (!cells.is_empty()).then_some(line)
    }

    fn share_misordered(&self, weight_of_tie: f64) -> Option<f64> {
        let pairs = self.positives * self.negatives;
        (pairs > 0.0).then(|| (self.misordered + weight_of_tie * self.tied) / pairs)
    }

    fn average_precision(&self) -> Option<f64> {
        (self.positives > 0.0).then(|| self.precisions / self.positives)
    }
}
