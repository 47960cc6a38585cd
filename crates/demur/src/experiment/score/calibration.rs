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

pub(super) fn score(subject: &Subject, probabilities: &[ArrayView2<'_, f64>], tables: &mut Tables) {
    let names = subject.series.data.labels.names();
    let (mut pooled, mut by_label) = ([Bin::default(); BINS], vec![[Bin::default(); BINS]; names.len()]);
    for (fold, probabilities) in subject.folds.iter().zip(probabilities) {
        ndarray::Zip::indexed(probabilities).and(fold.truth.values()).for_each(
            |(_, label), &probability, truth| {
                let Some(relevant) = *truth else { return };
                let add = |bins: &mut [Bin; BINS]| {
                    let bin = &mut bins[((probability * BINS as f64) as usize).min(BINS - 1)];
                    bin.count += 1;
                    bin.positives += usize::from(relevant);
                    bin.probability_sum += probability;
                };
                add(&mut pooled);
                // The report weighs a label's error against chance, so no row may count twice.
                if fold.key.repeat == 0 {
                    add(&mut by_label[label]);
                }
            },
        );
    }

    let filled = |bins: [Bin; BINS]| bins.into_iter().enumerate().filter(|(_, bin)| bin.count > 0);
    for (number, bin) in filled(pooled) {
        tables.calibration.push(CalibrationRow {
            setting: subject.setting.clone(),
            bin: Some(number),
            lower: Some(number as f64 / BINS as f64),
            upper: Some((number + 1) as f64 / BINS as f64),
            count: bin.count,
            mean_probability: Some(bin.probability_sum / bin.count as f64),
            positive_share: Some(bin.positives as f64 / bin.count as f64),
        });
    }
    for (name, bins) in names.iter().zip(by_label) {
        for (number, bin) in filled(bins) {
            tables.calibration_labels.push(LabelCalibrationRow {
                setting: subject.setting.clone(),
                label: name.clone(),
                bin: Some(number),
                count: bin.count,
                mean_probability: bin.probability_sum / bin.count as f64,
                positive_share: bin.positives as f64 / bin.count as f64,
            });
        }
    }
}
