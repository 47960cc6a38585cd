//! A fitted calibrator, and deciding through it.

use std::sync::Arc;

use demur_core::{Cancelled, LabelMatrix, Observer};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::calibrate::Method;
use crate::calibrate::count::Count;
use crate::calibrate::isotonic::Isotonic;
use crate::calibrate::joint::Joint;
use crate::calibrate::platt::Platt;
use crate::calibrate::sample::Sample;
use crate::calibrate::stored::require;
use crate::{Decider, Error, JointModel, LabelDistribution, Loss, Penalty};

/// Turns a model's probabilities into better ones, or into a distribution over label sets. It is cheap to clone.
///
/// It knows its labels by position only. It can be stored in any of serde's formats, and is checked when it is read.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibrator {
    pub(crate) map: Arc<Map>,
}

/// This is the stored form, so variants keep their names and their order.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub(crate) enum Map {
    None {
        labels: usize,
    },
    Platt(Platt),
    Isotonic(Isotonic),
    Joint(Joint),
    Count(Count),
    /// One that was fitted on listed scores, label by label. It leaves a probability of 0 as it is.
    Listed(LabelMap),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub(crate) enum LabelMap {
    Platt(Platt),
    Isotonic(Isotonic),
}

impl Calibrator {
    /// The method that it uses, which is never [`Method::Auto`].
    pub fn method(&self) -> Method {
        self.map.method()
    }

    /// The number of labels.
    pub fn labels(&self) -> usize {
        self.map.labels()
    }

    /// The same calibrator for columns in another order: its label i is this one's label `order[i]`.
    pub fn reordered(&self, order: &[usize]) -> Result<Self, Error> {
        let mut sorted = order.to_vec();
        sorted.sort_unstable();
        if !sorted.into_iter().eq(0..self.labels()) {
            return Err(Error::setting(
                "an order of labels",
                format!("{order:?}"),
                "each label's index, once",
            ));
        }
        let map = match &*self.map {
            Map::None { labels } => Map::None { labels: *labels },
            Map::Platt(platt) => Map::Platt(platt.reordered(order)),
            Map::Isotonic(isotonic) => Map::Isotonic(isotonic.reordered(order)),
            Map::Joint(joint) => Map::Joint(joint.reordered(order)),
            Map::Count(count) => Map::Count(count.reordered(order)),
            Map::Listed(LabelMap::Platt(platt)) => Map::Listed(LabelMap::Platt(platt.reordered(order))),
            Map::Listed(LabelMap::Isotonic(isotonic)) => {
                Map::Listed(LabelMap::Isotonic(isotonic.reordered(order)))
            }
        };
        Ok(Self { map: Arc::new(map) })
    }

    /// Each label's calibrated probability, rows × labels.
    ///
    /// Under a method that [couples labels](Method::couples_labels), these are not all that is known of a row. To decide, give the probabilities as they
    /// were to [`Self::decider`].
    pub fn marginals(&self, probabilities: ArrayView2<'_, f64>) -> Result<Array2<f64>, Error> {
        let labels = self.labels();
        Error::check_matrix(probabilities, labels)?;
        let mut values: Vec<f64> = probabilities.iter().copied().collect();
        values.par_chunks_mut(labels).with_min_len(16).try_for_each_with(
            LabelDistribution::new(labels),
            |distribution, row| {
                let marginals = self.map.marginals(row, distribution)?;
                row.copy_from_slice(&marginals);
                Ok::<(), Error>(())
            },
        )?;
        Ok(Array2::from_shape_vec(probabilities.dim(), values).expect("as many values as were given"))
    }

    /// Whether it leaves a probability of 0 as it is, as one does that was fitted on sparse rows.
    pub fn keeps_zeros(&self) -> bool {
        self.map.keeps_zeros()
    }

    /// [`Self::marginals`] of a matrix that may be sparse. It stays so if the calibrator [keeps zeros](Self::keeps_zeros).
    pub fn calibrate(
        &self,
        probabilities: &LabelMatrix<'_, f64>,
    ) -> Result<LabelMatrix<'static, f64>, Error> {
        if !(probabilities.is_sparse() && self.keeps_zeros()) {
            return Ok(self.marginals(Error::check_dense(probabilities)?.view())?.into());
        }
        Error::check_listed(probabilities, self.labels())?;
        let mut calibrated = LabelMatrix::sparse(self.labels());
        for row in probabilities.rows() {
            calibrated.push_row(row.listed().map(|(label, p)| (label, self.map.apply(label, p))), 0.0);
        }
        Ok(calibrated)
    }

    /// A decider that takes uncalibrated probabilities, and decides by what this calibrator makes of them.
    pub fn decider(&self, loss: &Loss, penalty: &Penalty) -> Result<Decider, Error> {
        Decider::new(loss, penalty, self.labels())?.with_calibrator(self.model())
    }

    /// This calibrator as the model that a [`Sweep`](crate::Sweep), a [`Tuner`](crate::Tuner) or a
    /// [`Profiler`](crate::Profiler) takes in `with_calibrator`.
    pub fn model(&self) -> Arc<dyn JointModel> {
        self.map.clone()
    }
}

impl Serialize for Calibrator {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.map.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Calibrator {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let map = Map::deserialize(deserializer)?;
        map.check().map_err(|problem| de::Error::custom(format!("the calibrator is damaged: {problem}")))?;
        Ok(Self { map: Arc::new(map) })
    }
}

/// Fits any methods to one sample. Platt's fit is also where the coupled ones start, so it is made once.
pub(crate) struct Fitter<'a> {
    sample: &'a Sample,
    observer: &'a dyn Observer,
    platt: Option<Platt>,
    /// The log-likelihood that a coupled fit may leave ungained.
    tolerance: f64,
    /// Whether every fit so far has converged.
    pub(crate) converged: bool,
}

impl<'a> Fitter<'a> {
    pub(crate) fn new(sample: &'a Sample, tolerance: f64, observer: &'a dyn Observer) -> Self {
        Self { sample, observer, platt: None, tolerance, converged: true }
    }

    pub(crate) fn fit(&mut self, method: Method) -> Result<Map, Cancelled> {
        self.observer.check_cancelled()?;
        Ok(match method {
            Method::None => Map::None { labels: self.sample.labels },
            Method::Platt | Method::Auto if self.sample.is_listed => {
                Map::Listed(LabelMap::Platt(self.platt()?))
            }
            Method::Isotonic if self.sample.is_listed => {
                Map::Listed(LabelMap::Isotonic(Isotonic::fit(self.sample)))
            }
            Method::Platt | Method::Auto => Map::Platt(self.platt()?),
            Method::Isotonic => Map::Isotonic(Isotonic::fit(self.sample)),
            Method::Joint => {
                let fit = Joint::fit(self.sample, &self.platt()?, self.tolerance, self.observer)?;
                self.converged &= fit.converged;
                Map::Joint(fit.model)
            }
            Method::Count => {
                let fit = Count::fit(self.sample, &self.platt()?, self.tolerance, self.observer)?;
                self.converged &= fit.converged;
                Map::Count(fit.model)
            }
        })
    }

    fn platt(&mut self) -> Result<Platt, Cancelled> {
        if let Some(platt) = &self.platt {
            return Ok(platt.clone());
        }
        let platt = Platt::fit(self.sample, self.observer)?;
        self.platt = Some(platt.clone());
        Ok(platt)
    }
}

impl Map {
    pub(crate) fn method(&self) -> Method {
        match self {
            Self::None { .. } => Method::None,
            Self::Platt(_) | Self::Listed(LabelMap::Platt(_)) => Method::Platt,
            Self::Isotonic(_) | Self::Listed(LabelMap::Isotonic(_)) => Method::Isotonic,
            Self::Joint(_) => Method::Joint,
            Self::Count(_) => Method::Count,
        }
    }

    fn keeps_zeros(&self) -> bool {
        matches!(self, Self::None { .. } | Self::Listed(_))
    }

    /// One label's calibrated probability, under a method that does not couple labels.
    pub(crate) fn apply(&self, label: usize, p: f64) -> f64 {
        match self {
            Self::Listed(_) if p == 0.0 => 0.0,
            Self::Platt(platt) | Self::Listed(LabelMap::Platt(platt)) => platt.apply(label, p),
            Self::Isotonic(isotonic) | Self::Listed(LabelMap::Isotonic(isotonic)) => isotonic.apply(label, p),
            Self::None { .. } | Self::Joint(_) | Self::Count(_) => p,
        }
    }

    /// The marginals of a checked row. `distribution` is working memory.
    pub(crate) fn marginals(
        &self,
        probabilities: &[f64],
        distribution: &mut LabelDistribution,
    ) -> Result<Vec<f64>, Error> {
        distribution.clear();
        self.fill(probabilities, distribution)?;
        distribution.marginals()
    }

    fn check(&self) -> Result<(), &'static str> {
        require(self.labels() > 0, "it has no labels")?;
        match self {
            Self::None { .. } => Ok(()),
            Self::Platt(platt) | Self::Listed(LabelMap::Platt(platt)) => platt.check(),
            Self::Isotonic(isotonic) | Self::Listed(LabelMap::Isotonic(isotonic)) => isotonic.check(),
            Self::Joint(joint) => joint.check(),
            Self::Count(count) => count.check(),
        }
    }
}

impl JointModel for Map {
    fn labels(&self) -> usize {
        match self {
            Self::None { labels } => *labels,
            Self::Platt(platt) | Self::Listed(LabelMap::Platt(platt)) => platt.labels(),
            Self::Isotonic(isotonic) | Self::Listed(LabelMap::Isotonic(isotonic)) => isotonic.labels(),
            Self::Joint(joint) => joint.labels(),
            Self::Count(count) => count.labels(),
        }
    }

    fn fill(&self, probabilities: &[f64], distribution: &mut LabelDistribution) -> Result<(), Error> {
        // Anyone can call this through `Calibrator::model`.
        Error::check_count("probabilities in a row", self.labels(), probabilities.len())?;
        let calibrated: Vec<f64> = match self {
            Self::Joint(joint) => return joint.fill(probabilities, distribution),
            Self::Count(count) => return count.fill(probabilities, distribution),
            _ => probabilities.iter().enumerate().map(|(label, &p)| self.apply(label, p)).collect(),
        };
        distribution.set_independent(&calibrated, 1.0)
    }

    fn listed(&self, label: usize, probability: f64) -> Option<f64> {
        self.keeps_zeros().then(|| self.apply(label, probability))
    }
}
