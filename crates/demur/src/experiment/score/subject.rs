//! What is being scored: a series's folds and truth, and the columns that name it in every table.

use demur_core::{Fold, Labels};
use demur_decide::{Sweep, Swept};
use demur_report::tables::{FoldKey, RuleName, SettingKey};
use rayon::prelude::*;

use super::predictions::FoldPredictions;
use crate::Error;
use crate::experiment::series::Series;

pub(super) struct Subject<'a> {
    series: &'a Series,
    folds: Vec<Fold>,
    pub(super) setting: SettingKey,
}

impl<'a> Subject<'a> {
    pub(super) fn new(series: &'a Series) -> Self {
        let (kind, rate, beta) = series.noise.columns();
        let setting = SettingKey {
            dataset: series.data.name.clone(),
            learner: series.learner.name.clone(),
            noise: kind.to_owned(),
            rate,
            beta,
            train_share: series.train_share,
        };
        Self { series, folds: series.folds().collect(), setting }
    }

    pub(super) fn folds(&self) -> &[Fold] {
        &self.folds
    }

    /// The true labels of all rows.
    pub(super) fn labels(&self) -> &'a Labels {
        self.series.data.labels()
    }

    pub(super) fn test_labels(&self, fold: &Fold) -> Labels {
        self.labels().select(&fold.test)
    }

    /// The labels that the learner saw.
    pub(super) fn training_labels(&self, fold: &Fold) -> Labels {
        self.series.noise.training_labels(self.labels(), fold, self.series.seed)
    }

    /// Whether the learner only predicts each label's frequency.
    pub(super) fn is_prior(&self) -> bool {
        self.series.learner.method.options().is_some_and(|options| options.name() == "prior")
    }

    /// Whether a calibrator would be sound advice. Noise and a small share of the rows are meant to hurt.
    pub(super) fn can_be_diagnosed(&self) -> bool {
        self.setting.rate == 0.0
            && self.setting.train_share.is_none_or(|share| share == 1.0)
            && !self.is_prior()
    }

    pub(super) fn seed(&self) -> u64 {
        self.series.seed
    }

    pub(super) fn fold_keys(&self) -> impl Iterator<Item = FoldKey> {
        self.folds.iter().map(|fold| FoldKey {
            repeat: fold.repeat,
            fold: fold.number,
            train_rows: fold.training_count(self.labels().rows()),
            test_rows: fold.test.len(),
        })
    }

    pub(super) fn rule_names(&self) -> impl Iterator<Item = RuleName> {
        self.series.rules.iter().map(|(name, _)| *name)
    }

    /// Runs a sweep on each fold's predictions. It is made from the fold's position.
    pub(super) fn sweep_folds(
        &self,
        sweep: impl Fn(usize) -> Sweep + Sync,
        folds: &[FoldPredictions],
    ) -> Result<Vec<Swept>, Error> {
        let by_fold = self.folds.par_iter().zip(folds).enumerate();
        by_fold
            .map(|(at, (fold, predictions))| predictions.sweep(sweep(at), &self.test_labels(fold)))
            .collect()
    }
}
