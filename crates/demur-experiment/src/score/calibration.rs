//! How often labels are relevant, against the probability that they were given.

use demur_results::CalibrationRow;
use ndarray::Array2;

use super::subject::Subject;
use crate::tables::Tables;

const BINS: usize = 10;

#[derive(Clone, Copy, Default)]
struct Bin {
    count: usize,
    positives: usize,
    probability_sum: f64,
}

pub(super) fn score(subject: &Subject, probabilities: &[Array2<f64>], tables: &mut Tables) {
    let truth = subject.data.labels().values();
    let mut bins = [Bin::default(); BINS];
    for (fold, probabilities) in subject.data.folds.iter().zip(probabilities) {
        for (&row, probabilities) in fold.test.iter().zip(probabilities.rows()) {
            for (&probability, relevant) in probabilities.iter().zip(truth.row(row)) {
                let Some(relevant) = *relevant else { continue };
                let bin = &mut bins[((probability * BINS as f64) as usize).min(BINS - 1)];
                bin.count += 1;
                bin.positives += usize::from(relevant);
                bin.probability_sum += probability;
            }
        }
    }
    for (number, bin) in bins.into_iter().enumerate() {
        if bin.count == 0 {
            continue;
        }
        let mut row = CalibrationRow::default();
        row.setting = subject.setting.clone();
        row.bin = Some(number);
        row.lower = Some(number as f64 / BINS as f64);
        row.upper = Some((number + 1) as f64 / BINS as f64);
        row.count = bin.count;
        row.mean_probability = Some(bin.probability_sum / bin.count as f64);
        row.positive_share = Some(bin.positives as f64 / bin.count as f64);
        tables.calibration.push(row);
    }
}
