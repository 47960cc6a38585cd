//! One data set × learner × noise setting × training share: what is trained fold by fold, and whose scores are averaged.

use std::sync::Arc;

use demur_core::{Fold, LabelSets, Labels, Split};
use demur_decide::rule::Rule;
use demur_report::tables::RuleName;
use ndarray::Array2;

use crate::experiment::config::LearnerEntry;
use crate::experiment::data::Data;
use crate::experiment::images::Images;
use crate::experiment::noise::Noise;
use crate::experiment::scoring::Scoring;
use crate::experiment::store::Store;
use crate::model::LearnerOptions;

pub(crate) type NamedRule = (RuleName, Arc<dyn Rule>);

#[derive(Debug)]
pub(crate) struct Series {
    pub(crate) data: Arc<Data>,
    pub(crate) learner: LearnerEntry,
    pub(crate) noise: Noise,
    /// In a learning curve, the share of each fold's training rows that is used.
    pub(crate) train_share: Option<f64>,
    /// The config's seed.
    pub(crate) seed: u64,
    pub(crate) origin: Origin,
    /// Those whose frontiers are traced. A credal chain has none.
    pub(crate) rules: Vec<NamedRule>,
    /// One for each loss.
    pub(crate) scorings: Arc<[Scoring]>,
    pub(crate) store: Store,
}

/// What a series's predictions are made from.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Features,
    Images(Arc<Images>),
    /// Each fold's probabilities, which need no job.
    Ready(Arc<[Array2<f64>]>),
    /// The same for a joint model's sets.
    Sets(Vec<Arc<LabelSets>>),
}

impl Series {
    pub(crate) fn name(&self) -> String {
        let mut name = format!("{}, {}", self.data.name, self.learner.name);
        if self.noise != Noise::None {
            name += &format!(", {}", self.noise);
        }
        if let Some(share) = self.partial_share() {
            name += &format!(", training share {share}");
        }
        name
    }

    pub(crate) fn fold_name(&self, fold: &Fold) -> String {
        let name = format!("{}, fold {}", self.name(), fold.number);
        if self.data.repeats() > 1 { format!("{name} of repeat {}", fold.repeat) } else { name }
    }

    pub(crate) fn has_learning_rule(&self) -> bool {
        self.rules.iter().any(|(_, rule)| rule.learns())
    }

    pub(crate) fn has_inner_stages(&self) -> bool {
        self.learner.method.options().is_some_and(LearnerOptions::has_inner_stages)
    }

    /// The training share, unless it is all of the rows.
    pub(crate) fn partial_share(&self) -> Option<f64> {
        self.train_share.filter(|&share| share < 1.0)
    }

    /// One of the data set's folds, with only this series's share of its training rows.
    pub(crate) fn fold(&self, position: usize) -> Fold {
        let mut fold = self.data.folds[position].clone();
        if let Some(share) = self.partial_share() {
            let all = self.training_rows(&fold);
            fold.train = Some(self.data.split.sample(&all, share, fold.seed(self.seed, "training share")));
        }
        fold
    }

    pub(crate) fn folds(&self) -> impl Iterator<Item = Fold> {
        (0..self.data.folds.len()).map(|position| self.fold(position))
    }

    pub(crate) fn training_rows(&self, fold: &Fold) -> Vec<usize> {
        fold.training(self.data.labels.rows())
    }

    /// The labels of a fold's training rows, after any noise.
    pub(crate) fn training_labels(&self, fold: &Fold) -> Labels {
        self.noise.training_labels(&self.data.labels, fold, self.seed)
    }

    /// How a fold's training rows are dealt into inner folds.
    pub(crate) fn inner_split(&self, rows: &[usize]) -> Split {
        match &self.data.split {
            split @ (Split::Grouped(_) | Split::Time(_)) => split.select(rows),
            _ => Split::Stratified,
        }
    }
}
