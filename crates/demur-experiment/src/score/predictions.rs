//! What a series predicts for each fold's test rows. All scoring starts here.

use demur_core::Labels;
use demur_decide::{Sweep, Swept};
use ndarray::Array2;

use crate::Error;
use crate::outcome::{Outcome, Output};
use crate::series::{Origin, Series};

pub(super) struct FoldPredictions {
    /// Test rows × labels.
    probabilities: Array2<f64>,
}

impl FoldPredictions {
    /// Each fold's probabilities: its file's, its one job's, or the mean of its networks'.
    pub(super) fn of(series: &Series, outcomes: Vec<Outcome>) -> Result<Vec<Self>, Error> {
        if let Origin::Ready(folds) = &series.origin {
            return Ok(folds
                .iter()
                .map(|probabilities| Self { probabilities: probabilities.clone() })
                .collect());
        }
        let data = &series.data;
        let members = outcomes.len() / data.folds.len();
        let mut outcomes = outcomes.into_iter();
        let mut folds = Vec::new();
        for fold in &data.folds {
            let mut sum = Array2::<f64>::zeros((fold.test.len(), data.labels().count()));
            for outcome in outcomes.by_ref().take(members) {
                if let Output::Probabilities(member) = outcome.output {
                    sum.iter_mut().zip(member).for_each(|(sum, probability)| *sum += probability);
                }
            }
            folds.push(Self { probabilities: sum / members as f64 });
        }
        Ok(folds)
    }

    pub(super) fn sweep(&self, sweep: Sweep, truth: &Labels) -> Result<Swept, Error> {
        Ok(sweep.run(self.probabilities.view(), truth.values())?)
    }

    /// Each label's probability.
    pub(super) fn into_marginals(self) -> Result<Array2<f64>, Error> {
        Ok(self.probabilities)
    }
}
