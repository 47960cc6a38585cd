//! The names in the store of what is trained on one fold. Released stores must stay valid, so what goes into the key
//! of a plain job never changes, and anything newer is hashed only where it is used.

use demur_core::{Fold, Split};
use serde::Serialize;
use serde_json::json;

use crate::experiment::series::Series;
use crate::experiment::store::Key;

pub(crate) struct FoldKeys<'a> {
    series: &'a Series,
    /// Tells the fold from any other.
    fold: String,
    /// The same for the groups or times that its inner folds keep to, which the data's checksum does not cover.
    inner_split: Option<String>,
}

impl<'a> FoldKeys<'a> {
    pub(crate) fn new(series: &'a Series, fold: &Fold) -> Self {
        let mut numbers = vec![fold.repeat, fold.number];
        numbers.extend(&fold.test);
        if let Some(train) = &fold.train {
            numbers.push(usize::MAX);
            numbers.extend(train);
        }
        let inner_split = match &series.data.split {
            Split::Grouped(groups) => Some(format!("groups {}", checksum(groups))),
            Split::Time(places) => Some(format!("times {}", checksum(places))),
            _ => None,
        };
        Self { series, fold: checksum(&numbers), inner_split }
    }

    /// For one fit of a learner on all the fold's training rows.
    pub(crate) fn outer(&self, learner: &impl Serialize, member: usize) -> Key {
        let series = self.series;
        let plain = json!([series.data.checksum, learner, self.fold, series.seed, series.noise, member]);
        // An SVM has inner folds of its own, for Platt scaling.
        let is_svm = series.learner.method.options().is_some_and(|options| options.name().ends_with("+svm"));
        match &self.inner_split {
            Some(split) if is_svm => Key::of(&json!([plain, split])),
            _ => Key::of(&plain),
        }
    }

    /// For something of this name that depends on the inner folds too.
    pub(crate) fn inner(&self, name: &str, learner: &impl Serialize) -> Key {
        Key::of(&json!([name, self.outer(learner, 0), self.inner_split]))
    }
}

fn checksum(numbers: &[usize]) -> String {
    demur_data::files::sha256_hex(
        numbers.iter().flat_map(|&number| (number as u64).to_le_bytes()).collect::<Vec<_>>(),
    )
}
