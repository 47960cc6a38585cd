//! A fitted calibrator.

use std::sync::Arc;

use demur_core::{Cancelled, LabelMatrix, Observer, Silent};
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::calibrate::Method;
use crate::calibrate::count::Count;
use crate::calibrate::isotonic::Isotonic;
use crate::calibrate::joint::Joint;
use crate::calibrate::platt::Platt;
use crate::calibrate::sample::Sample;
use crate::calibrate::stored::{reorder, require};
use crate::distribution::marginals_under;
use crate::{Error, JointModel, LabelDistribution};

/// Turns a model's probabilities into better ones, or into a distribution over label sets. It is cheap to clone.
///
/// It knows its labels by position only. It can be stored in any of serde's formats, and is checked when it is read.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibrator {
    pub(crate) map: Arc<Map>,
}

/// This is the stored form, so variants keep their names and their order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub(crate) enum LabelMap {
    Platt(Platt),
    Isotonic(Isotonic),
}

impl Calibrator {
    /// The method that it uses, which is never [`Method::Auto`].
    pub fn method(&self) -> Method {
        match *self.map {
            Map::None { .. } => Method::None,
            Map::Platt(_) | Map::Listed(LabelMap::Platt(_)) => Method::Platt,
            Map::Isotonic(_) | Map::Listed(LabelMap::Isotonic(_)) => Method::Isotonic,
            Map::Joint(_) => Method::Joint,
            Map::Count(_) => Method::Count,
        }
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
        let mut map = Map::clone(&self.map);
        match &mut map {
            Map::None { .. } => {}
            Map::Platt(Platt { slopes, intercepts, .. })
            | Map::Listed(LabelMap::Platt(Platt { slopes, intercepts, .. }))
            | Map::Count(Count { slopes, intercepts, .. }) => {
                [slopes, intercepts].into_iter().for_each(|values| reorder(values, order));
            }
            Map::Isotonic(isotonic) | Map::Listed(LabelMap::Isotonic(isotonic)) => {
                reorder(&mut isotonic.curves, order)
            }
            Map::Joint(joint) => joint.reorder(order),
        }
        Ok(Self { map: Arc::new(map) })
    }

    /// Each label's calibrated probability, rows × labels.
    ///
    /// Under a method that [couples labels](Method::couples_labels), these are not all that is known of a row. To
    /// decide, give the probabilities as they were to a decider with [`Self::model`].
    pub fn marginals(&self, probabilities: ArrayView2<'_, f64>) -> Result<Array2<f64>, Error> {
        Ok(self.calibrate(&probabilities.into())?.into_dense())
    }

    /// [`Self::marginals`] of a matrix that may be sparse. It stays so if the calibrator leaves a 0 as it is.
    pub fn calibrate(
        &self,
        probabilities: &LabelMatrix<'_, f64>,
    ) -> Result<LabelMatrix<'static, f64>, Error> {
        Error::check_listed(probabilities, self.labels())?;
        marginals_under(&*self.map, probabilities, &Silent)
    }

    /// This calibrator as a [`JointModel`].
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

impl Map {
    /// Also says whether the solver converged. Platt's fit is where the coupled methods start, and `tolerance` is the
    /// log-likelihood that they may leave ungained.
    pub(crate) fn fit(
        method: Method,
        sample: &Sample,
        platt: impl FnOnce() -> Result<Platt, Cancelled>,
        tolerance: f64,
        observer: &dyn Observer,
    ) -> Result<(Self, bool), Cancelled> {
        observer.check_cancelled()?;
        let map = match method {
            Method::None => Self::None { labels: sample.labels },
            Method::Platt | Method::Auto if sample.is_listed => Self::Listed(LabelMap::Platt(platt()?)),
            Method::Platt | Method::Auto => Self::Platt(platt()?),
            Method::Isotonic if sample.is_listed => Self::Listed(LabelMap::Isotonic(Isotonic::fit(sample))),
            Method::Isotonic => Self::Isotonic(Isotonic::fit(sample)),
            Method::Joint => {
                let mut joint = Joint::start(sample, &platt()?);
                let converged = joint.fit(sample, tolerance, observer)?;
                return Ok((Self::Joint(joint), converged));
            }
            Method::Count => {
                let (count, converged) = Count::fit(sample, &platt()?, tolerance, observer)?;
                return Ok((Self::Count(count), converged));
            }
        };
        Ok((map, true))
    }

    /// Whether it leaves a probability of 0 as it is, as one does that was fitted on sparse rows.
    pub(crate) fn keeps_zeros(&self) -> bool {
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
            Self::Platt(platt) | Self::Listed(LabelMap::Platt(platt)) => platt.slopes.len(),
            Self::Isotonic(isotonic) | Self::Listed(LabelMap::Isotonic(isotonic)) => isotonic.curves.len(),
            Self::Joint(Joint { slopes, .. }) | Self::Count(Count { slopes, .. }) => slopes.len(),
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
