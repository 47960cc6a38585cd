//! What is being scored: a series's data, and the columns that name it in every table.

use demur_results::Setting;

use crate::data::Data;
use crate::noise::Noise;
use demur_core::Fold;

pub(super) struct Subject<'a> {
    pub(super) data: &'a Data,
    pub(super) setting: Setting,
}

impl<'a> Subject<'a> {
    pub(super) fn new(data: &'a Data, learner: &str, noise: Noise) -> Self {
        let (kind, rate, beta) = noise.columns();
        let mut setting = Setting::default();
        setting.dataset = data.name.clone();
        setting.learner = learner.to_owned();
        setting.noise = kind.to_owned();
        setting.rate = rate;
        setting.beta = beta;
        Self { data, setting }
    }

    pub(super) fn fold_key(&self, fold: &Fold) -> demur_results::Fold {
        let mut key = demur_results::Fold::default();
        key.repeat = fold.repeat;
        key.fold = fold.number;
        key.train_rows = self.data.labels().rows() - fold.test.len();
        key.test_rows = fold.test.len();
        key
    }
}
