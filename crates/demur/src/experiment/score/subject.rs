//! What is being scored: a series's folds and truth, and the columns that name it in every table.

use demur_core::{Fold, Labels};
use demur_report::tables::{FoldKey, SettingKey};

use crate::experiment::series::Series;

pub(super) struct Subject<'a> {
    pub(super) series: &'a Series,
    pub(super) setting: SettingKey,
    pub(super) folds: Vec<TestedFold>,
}

pub(super) struct TestedFold {
    pub(super) rows: Fold,
    pub(super) key: FoldKey,
    /// That of its test rows.
    pub(super) truth: Labels,
}

impl<'a> Subject<'a> {
    pub(super) fn new(series: &'a Series) -> Self {
        let ((kind, rate, beta), labels) = (series.noise.columns(), &series.data.labels);
        let setting = SettingKey {
            dataset: series.data.name.clone(),
            learner: series.learner.name.clone(),
            noise: kind.to_owned(),
            rate,
            beta,
            train_share: series.train_share,
        };
        let tested = |rows: Fold| {
            let (train_rows, test_rows) = (rows.training_count(labels.rows()), rows.test.len());
            let key = FoldKey { repeat: rows.repeat, fold: rows.number, train_rows, test_rows };
            TestedFold { key, truth: labels.select(&rows.test), rows }
        };
        Self { series, setting, folds: series.folds().map(tested).collect() }
    }
}

/// Whether the learner only predicts each label's frequency.
pub(super) fn is_prior(series: &Series) -> bool {
    series.learner.method.options().is_some_and(|options| options.name() == "prior")
}

/// Whether it has neither noise nor a small share of the rows, which are meant to hurt.
pub(super) fn is_plain(setting: &SettingKey) -> bool {
    setting.rate == 0.0 && setting.train_share.is_none_or(|share| share == 1.0)
}
