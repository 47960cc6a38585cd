//! How often labels are relevant, against the probability that they were given.

use ndarray::Array2;

use super::Setting;
use crate::tables::Table;

const BINS: usize = 10;

pub(super) fn score(setting: &Setting, probabilities: &[Array2<f64>], table: &mut Table) {
    let truth = setting.data.labels().values();
    let mut bins = [(0usize, 0usize, 0.0); BINS];
    for (fold, probabilities) in setting.data.folds.iter().zip(probabilities) {
        for (&row, probabilities) in fold.test.iter().zip(probabilities.rows()) {
            for (&probability, relevant) in probabilities.iter().zip(truth.row(row)) {
                let Some(relevant) = *relevant else { continue };
                let (count, positives, sum) = &mut bins[((probability * BINS as f64) as usize).min(BINS - 1)];
                (*count, *positives, *sum) =
                    (*count + 1, *positives + usize::from(relevant), *sum + probability);
            }
        }
    }
    for (bin, (count, positives, sum)) in bins.into_iter().enumerate().filter(|(_, (count, ..))| *count > 0) {
        let cells = [
            ("bin", bin.into()),
            ("lower", (bin as f64 / BINS as f64).into()),
            ("upper", ((bin + 1) as f64 / BINS as f64).into()),
            ("count", count.into()),
            ("mean_probability", (sum / count as f64).into()),
            ("positive_share", (positives as f64 / count as f64).into()),
        ];
        table.push(&[&setting.cells, &cells]);
    }
}
