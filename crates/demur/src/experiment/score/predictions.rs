//! What a series predicts for each fold's test rows. All scoring starts here.

use std::sync::Arc;

use demur_core::{LabelSets, Labels, Observer, Warning, WarningKind};
use demur_decide::calibrate::Calibrator;
use demur_decide::{Sweep, Swept};
use ndarray::{Array2, CowArray, Ix2};

use crate::Error;
use crate::experiment::cross_fit;
use crate::experiment::outcome::{Outcome, Output};
use crate::experiment::series::{Origin, Series};

pub(super) struct FoldPredictions {
    /// Test rows × labels, before any calibrator.
    pub(super) probabilities: Array2<f64>,
    pub(super) calibrator: Option<Calibrator>,
    /// A joint model's, whose marginals the probabilities are.
    sets: Option<Arc<LabelSets>>,
    /// Where the calibrator had little to learn from.
    pub(super) warnings: Vec<String>,
}

impl FoldPredictions {
    /// Each fold's predictions, with the calibrator that its job fitted or that the other folds give.
    pub(super) fn of(
        series: &Series,
        outcomes: Vec<Outcome>,
        observer: &dyn Observer,
    ) -> Result<Vec<Self>, Error> {
        let mut folds = match &series.origin {
            Origin::Ready(folds) => folds.iter().cloned().map(Self::uncalibrated).collect(),
            Origin::Sets(folds) => {
                let joint = |sets: &Arc<LabelSets>| Self {
                    sets: Some(Arc::clone(sets)),
                    ..Self::uncalibrated(sets.marginals())
                };
                folds.iter().map(joint).collect()
            }
            _ => Self::trained(series, outcomes),
        };
        if let Some(method) = series.learner.cross_fit {
            let probabilities: Vec<_> = folds.iter().map(|fold| &fold.probabilities).collect();
            let fits = cross_fit::calibrators(series, &probabilities, method, observer)?;
            for (fold, fit) in folds.iter_mut().zip(fits) {
                fold.warnings = Warning::texts(&fit.warnings(series.data.labels().names()));
                fold.calibrator = Some(fit.calibrator);
            }
        }
        Ok(folds)
    }

    fn uncalibrated(probabilities: Array2<f64>) -> Self {
        Self { probabilities, calibrator: None, sets: None, warnings: Vec::new() }
    }

    /// A fold's probabilities are its one job's, or the mean of its networks'.
    fn trained(series: &Series, outcomes: Vec<Outcome>) -> Vec<Self> {
        let data = &series.data;
        let members = outcomes.len() / data.folds.len();
        let mut outcomes = outcomes.into_iter();
        let mut folds = Vec::new();
        for fold in &data.folds {
            let mut predictions = Self::uncalibrated(Array2::zeros((fold.test.len(), data.labels().count())));
            for Outcome { mut output, .. } in outcomes.by_ref().take(members) {
                if let Output::Staged(_, stages) = &mut output {
                    predictions.calibrator = stages.calibrator.take();
                    predictions.warnings = std::mem::take(&mut stages.warnings);
                }
                if let Output::Sets(marginals, sets, _) = output {
                    predictions.sets = Some(Arc::new(sets));
                    output = Output::Probabilities(marginals);
                }
                for (sum, probability) in
                    predictions.probabilities.iter_mut().zip(output.into_probabilities())
                {
                    *sum += probability;
                }
            }
            predictions.probabilities /= members as f64;
            folds.push(predictions);
        }
        folds
    }

    pub(super) fn sweep(&self, mut sweep: Sweep, truth: &Labels) -> Result<Swept, Error> {
        if let Some(calibrator) = &self.calibrator {
            sweep = sweep.with_calibrator(calibrator.model());
        }
        if let Some(sets) = &self.sets {
            sweep = sweep.with_sets(Arc::clone(sets));
        }
        Ok(sweep.run(self.probabilities.view(), truth.values(), &demur_core::Silent)?)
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
