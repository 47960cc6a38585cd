//! What a series predicts for each fold's test rows. All scoring starts here.

use std::sync::Arc;

use demur_core::{LabelSets, Observer, Silent, Warning, WarningKind};
use demur_decide::calibrate::Calibrator;
use demur_decide::{Sweep, Swept};
use ndarray::{Array2, CowArray, Ix2};
use rayon::prelude::*;

use super::subject::Subject;
use crate::Error;
use crate::experiment::cross_fit;
use crate::experiment::held_out::InnerFolds;
use crate::experiment::outcome::{Outcome, Output};
use crate::experiment::series::{Origin, Series};

#[derive(Default)]
pub(super) struct FoldPredictions {
    /// Test rows × labels, before any calibrator.
    pub(super) probabilities: Array2<f64>,
    pub(super) calibrator: Option<Calibrator>,
    /// A joint model's, whose marginals the probabilities are.
    sets: Option<Arc<LabelSets>>,
    /// Where the calibrator had little to learn from.
    warnings: Vec<String>,
}

impl FoldPredictions {
    /// Each fold's predictions, with the calibrator that its job fitted or that its held-out rows give.
    pub(super) fn of(
        series: &Series,
        outcomes: Vec<Outcome>,
        inner: &[InnerFolds<'_>],
        observer: &dyn Observer,
    ) -> Result<Vec<Self>, Error> {
        let mut folds: Vec<Self> = match &series.origin {
            Origin::Ready(folds) => {
                folds.iter().map(|fold| Self { probabilities: fold.clone(), ..Self::default() }).collect()
            }
            Origin::Sets(folds) => folds
                .iter()
                .map(|sets| Self {
                    probabilities: sets.marginals(),
                    sets: Some(Arc::clone(sets)),
                    ..Self::default()
                })
                .collect(),
            _ => {
                let (members, mut outcomes) = (series.learner.method.jobs_per_fold(), outcomes.into_iter());
                let shapes =
                    series.data.folds.iter().map(|fold| (fold.test.len(), series.data.labels.count()));
                shapes.map(|shape| Self::trained(shape, outcomes.by_ref().take(members))).collect()
            }
        };
        if let Some(method) = series.learner.cross_fit {
            let probabilities: Vec<_> = folds.iter().map(|fold| &fold.probabilities).collect();
            let fits = cross_fit::calibrators(series, &probabilities, inner, method, observer)?;
            for (fold, fit) in folds.iter_mut().zip(fits) {
                fold.warnings = Warning::texts(&fit.warnings(series.data.labels.names()));
                fold.calibrator = Some(fit.calibrator);
            }
        }
        Ok(folds)
    }

    /// A fold's probabilities are its one job's, or the mean of its networks'.
    fn trained(shape: (usize, usize), outcomes: impl ExactSizeIterator<Item = Outcome>) -> Self {
        let (mut predictions, members) = (Self::default(), outcomes.len());
        for (member, Outcome { output, .. }) in outcomes.enumerate() {
            if let Some(stages) = output.stages() {
                (predictions.calibrator, predictions.warnings) =
                    (stages.calibrator.clone(), stages.warnings.clone());
            }
            let own = match output {
                Output::Sets(marginals, sets, _) => {
                    predictions.sets = Some(Arc::new(sets));
                    marginals
                }
                plain => plain.into_probabilities(),
            };
            let own = Array2::from_shape_vec(shape, own).expect("a stored job's shape is checked");
            predictions.probabilities = if member == 0 { own } else { own + predictions.probabilities };
        }
        predictions.probabilities /= members as f64;
        predictions
    }

    pub(super) fn is_joint(&self) -> bool {
        self.sets.is_some()
            || self.calibrator.as_ref().is_some_and(|calibrator| calibrator.method().couples_labels())
    }

    /// Each label's probability.
    pub(super) fn marginals(&self) -> Result<CowArray<'_, f64, Ix2>, Error> {
        match &self.calibrator {
            Some(calibrator) => Ok(calibrator.marginals(self.probabilities.view())?.into()),
            None => Ok(self.probabilities.view().into()),
        }
    }
}

/// Runs a sweep on each fold's predictions. It is made from the fold's position.
pub(super) fn sweep_folds<'a>(
    subject: &Subject,
    folds: &'a [FoldPredictions],
    sweep: impl Fn(usize) -> Sweep<'a> + Sync,
) -> Result<Vec<Swept>, Error> {
    let by_fold = folds.par_iter().zip(&subject.folds).enumerate().map(|(at, (own, fold))| {
        let calibrator = own.calibrator.as_ref().map(Calibrator::model);
        let sweep = Sweep { calibrator, sets: own.sets.as_deref(), ..sweep(at) };
        Ok(sweep.run(own.probabilities.view(), fold.truth.values(), &Silent)?)
    });
    by_fold.collect()
}

/// One warning for all the folds whose calibrators are weak, since those mostly say the same.
pub(super) fn calibration_warning(series: &Series, folds: &[FoldPredictions]) -> Option<Warning> {
    let weak: Vec<_> =
        series.data.folds.iter().zip(folds).filter(|(_, fold)| !fold.warnings.is_empty()).collect();
    let (fold, first) = weak.first()?;
    let mut message = format!("{}, fold {}: {}", series.name(), fold.number, first.warnings.join("; "));
    if weak.len() > 1 {
        message += &format!(" ({} of the {} folds have such a warning)", weak.len(), folds.len());
    }
    Some(Warning::new(WarningKind::Calibration, message))
}
