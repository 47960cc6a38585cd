//! How often labels are relevant, against the probability that they were given.

use demur_report::tables::{CalibrationRow, LabelCalibrationRow};
use ndarray::ArrayView2;

use super::subject::Subject;
use crate::experiment::tables::Tables;

const BINS: usize = 10;

#[derive(Clone, Copy, Default)]
struct Bin {
    count: usize,
    positives: usize,
    probability_sum: f64,
}

impl Bin {
    fn add(bins: &mut [Self; BINS], probability: f64, relevant: bool) {
        let bin = &mut bins[((probability * BINS as f64) as usize).min(BINS - 1)];
        bin.count += 1;
        bin.positives += usize::from(relevant);
        bin.probability_sum += probability;
    }

    fn mean_probability(self) -> f64 {
        self.probability_sum / self.count as f64
    }

    fn positive_share(self) -> f64 {
        self.positives as f64 / self.count as f64
    }
}

pub(super) fn score(subject: &Subject, probabilities: &[ArrayView2<'_, f64>], tables: &mut Tables) {
    let truth = subject.labels().values();
    let mut pooled = [Bin::default(); BINS];
    let mut by_label = vec![[Bin::default(); BINS]; subject.labels().count()];
    for (fold, probabilities) in subject.folds().iter().zip(probabilities) {
        for (&row, probabilities) in fold.test.iter().zip(probabilities.rows()) {
            for (label, &probability) in probabilities.iter().enumerate() {
                let Some(relevant) = truth[[row, label]] else { continue };
                Bin::add(&mut pooled, probability, relevant);
                // The report weighs a label's error against chance, so no row may count twice.
                if fold.repeat == 0 {
                    Bin::add(&mut by_label[label], probability, relevant);
                }
            }
        }
    }

    let filled = |bins: [Bin; BINS]| bins.into_iter().enumerate().filter(|(_, bin)| bin.count > 0);
    for (number, bin) in filled(pooled) {
        tables.calibration.push(CalibrationRow {
            setting: subject.setting.clone(),
            bin: Some(number),
            lower: Some(number as f64 / BINS as f64),
            upper: Some((number + 1) as f64 / BINS as f64),
            count: bin.count,
            mean_probability: Some(bin.mean_probability()),
            positive_share: Some(bin.positive_share()),
        });
    }
    for (name, bins) in subject.labels().names().iter().zip(by_label) {
        for (number, bin) in filled(bins) {
            tables.calibration_labels.push(LabelCalibrationRow {
                setting: subject.setting.clone(),
                label: name.clone(),
                bin: Some(number),
                count: bin.count,
                mean_probability: bin.mean_probability(),
                positive_share: bin.positive_share(),
            });
        }
    }
}
