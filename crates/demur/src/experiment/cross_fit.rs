//! What each fold's calibrator and rules learn from: its inner folds, or else the other folds' probabilities.
//!
//! The latter came from models that trained on this fold, so its labels reach its calibrator through them, though
//! never directly.

use demur_core::{Fold, Labels, Observer};
use demur_decide::calibrate::{CalibratorParams, Fit, Method};
use ndarray::Array2;
use rayon::prelude::*;

use crate::Error;
use crate::experiment::held_out::InnerFolds;
use crate::experiment::series::Series;

/// One calibrator for each fold.
pub(crate) fn calibrators(
    series: &Series,
    probabilities: &[&Array2<f64>],
    inner: &[InnerFolds<'_>],
    method: Method,
    observer: &dyn Observer,
) -> Result<Vec<Fit>, Error> {
    let fit = |position: usize| {
        let (held_out, labels, numbers) = held_out(series, position, probabilities, inner)?;
        let has_groups = series.data.has_related_rows() && numbers.iter().any(|&number| number != numbers[0]);
        let calibration =
            CalibratorParams { method, groups: has_groups.then_some(numbers), wants_account: false };
        // The folds' fits run side by side, so the progress of one means nothing.
        Ok(calibration.fit(held_out.view(), labels.values(), &observer.with_notify(|_| ()))?)
    };
    (0..series.data.folds.len()).into_par_iter().map(fit).collect()
}

/// Out-of-fold probabilities of a fold's training rows, with those rows' labels and folds.
pub(crate) fn held_out(
    series: &Series,
    position: usize,
    probabilities: &[&Array2<f64>],
    inner: &[InnerFolds<'_>],
) -> Result<(Array2<f64>, Labels, Vec<usize>), Error> {
    if let Some(inner) = inner.get(position) {
        let changed = || Error::invalid("the store changed during scoring; run again");
        let held_out = inner.stored(&series.store).ok_or_else(changed)?;
        let numbers = inner.folds.iter().flat_map(|fold| fold.test.iter().map(|_| fold.number));
        return Ok((held_out, inner.truth.clone(), numbers.collect()));
    }
    let fold = &series.fold(position);
    let labels = series.training_labels(fold);
    let (mut held_out, mut rows, mut numbers) = (Array2::zeros((0, labels.count())), Vec::new(), Vec::new());
    for (other, offset, row) in tested_elsewhere(series, fold) {
        held_out.push_row(probabilities[other].row(offset)).expect("every fold has all labels");
        rows.push(row);
        numbers.push(series.data.folds[other].number);
    }
    Ok((held_out, labels.select(&rows), numbers))
}

/// The first fold that has no other fold's probabilities among its training rows.
pub(crate) fn fold_without_rows(series: &Series) -> Option<&Fold> {
    series.data.folds.iter().find(|fold| tested_elsewhere(series, fold).next().is_none())
}

/// The fold's training rows that another fold of its repeat tests, each as that fold's position, the row's among its
/// test rows, and the row's among the training rows.
fn tested_elsewhere(series: &Series, fold: &Fold) -> impl Iterator<Item = (usize, usize, usize)> {
    let training = series.training_rows(fold);
    let others = series.data.folds.iter().enumerate().filter(|(_, other)| other.repeat == fold.repeat);
    let tested = others.flat_map(|(at, other)| other.test.iter().enumerate().map(move |row| (at, row)));
    tested.filter_map(move |(at, (offset, row))| Some((at, offset, training.binary_search(row).ok()?)))
}
