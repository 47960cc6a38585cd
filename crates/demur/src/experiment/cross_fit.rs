//! For probabilities that come without inner folds, each fold's calibrator and rules learn from the other folds'.
//!
//! Those came from models that trained on this fold, so its labels reach its calibrator through them, though never
//! directly.

use demur_core::{Fold, Labels, Observer};
use demur_decide::calibrate::{CalibratorParams, Fit, Method};
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use crate::Error;
use crate::experiment::series::Series;

/// One calibrator for each fold, from every fold's probabilities.
pub(crate) fn calibrators(
    series: &Series,
    probabilities: &[&Array2<f64>],
    method: Method,
    observer: &dyn Observer,
) -> Result<Vec<Fit>, Error> {
    let data = &series.data;
    let fit = |fold: &Fold| {
        let (held_out, labels, numbers) = other_folds(series, fold, probabilities);
        let mut calibration = CalibratorParams::new(method).without_account();
        if data.has_related_rows() && numbers.iter().any(|&number| number != numbers[0]) {
            calibration = calibration.groups(numbers);
        }
        // The folds' fits run side by side, so the progress of one means nothing.
        Ok(calibration.fit(held_out.view(), labels.values(), &observer.with_notify(|_| ()))?)
    };
    data.folds.par_iter().map(fit).collect()
}

/// The probabilities that the other folds have of this fold's training rows, with those rows' labels and folds.
pub(crate) fn other_folds(
    series: &Series,
    fold: &Fold,
    probabilities: &[&Array2<f64>],
) -> (Array2<f64>, Labels, Vec<usize>) {
    let data = &series.data;
    let training = fold.training(data.labels().rows());
    let labels = series.noise.training_labels(data.labels(), fold, series.seed);
    let mut held_out = Array2::zeros((0, labels.count()));
    let mut rows = Vec::new();
    let mut numbers = Vec::new();
    for (other, probabilities) in
        data.folds.iter().zip(probabilities).filter(|(other, _)| other.repeat == fold.repeat)
    {
        for (row, probabilities) in other.test.iter().zip(probabilities.rows()) {
            if let Ok(position) = training.binary_search(row) {
                held_out
                    .append(Axis(0), probabilities.insert_axis(Axis(0)))
                    .expect("every fold has all labels");
                rows.push(position);
                numbers.push(other.number);
            }
        }
    }
    (held_out, labels.select(&rows), numbers)
}

/// The first fold that has no other fold's probabilities among its training rows.
pub(crate) fn fold_without_rows(series: &Series) -> Option<&Fold> {
    let data = &series.data;
    data.folds.iter().find(|fold| {
        let training = fold.training(data.labels().rows());
        let same_repeat = data.folds.iter().filter(|other| other.repeat == fold.repeat);
        !same_repeat.flat_map(|other| &other.test).any(|row| training.binary_search(row).is_ok())
    })
}
