//! One data set × learner × noise setting: what is trained fold by fold, and whose scores are averaged.

use std::sync::Arc;

use ndarray::Array2;

use crate::config::LearnerEntry;
use crate::data::Data;
use crate::images::Images;
use crate::noise::Noise;
use crate::rules::Scoring;

#[derive(Debug)]
pub(crate) struct Series {
    pub(crate) data: Arc<Data>,
    pub(crate) learner: LearnerEntry,
    pub(crate) noise: Noise,
    /// The config's seed.
    pub(crate) seed: u64,
    pub(crate) origin: Origin,
    /// One for each loss.
    pub(crate) scorings: Arc<[Scoring]>,
}

/// What a series's predictions are made from.
#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Features,
    Images(Arc<Images>),
    /// Each fold's probabilities, which need no job.
    Ready(Arc<[Array2<f64>]>),
}

impl Series {
    pub(crate) fn name(&self) -> String {
        let name = format!("{}, {}", self.data.name, self.learner.name);
        if self.noise == Noise::None { name } else { format!("{name}, {}", self.noise) }
    }
}
