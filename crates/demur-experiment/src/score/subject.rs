//! What is being scored: a series's folds and truth, and the columns that name it in every table.

use demur_core::{Fold, Labels};
use demur_results::Setting;

use crate::series::Series;

pub(super) struct Subject<'a> {
    series: &'a Series,
    pub(super) setting: Setting,
}

impl<'a> Subject<'a> {
    pub(super) fn new(series: &'a Series) -> Self {
        let (kind, rate, beta) = series.noise.columns();
        let mut setting = Setting::default();
        setting.dataset = series.data.name.clone();
        setting.learner = series.learner.name.clone();
        setting.noise = kind.to_owned();
        setting.rate = rate;
        setting.beta = beta;
        Self { series, setting }
    }

    pub(super) fn folds(&self) -> &'a [Fold] {
        &self.series.data.folds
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
        serde_json::to_value(&self.series.learner).is_ok_and(|entry| entry["method"] == "prior")
    }

    pub(super) fn fold_key(&self, fold: &Fold) -> demur_results::Fold {
        let mut key = demur_results::Fold::default();
        key.repeat = fold.repeat;
        key.fold = fold.number;
        key.train_rows = self.labels().rows() - fold.test.len();
        key.test_rows = fold.test.len();
        key
    }
}
