use demur_core::Features;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::bins::{Attribute, Cells};
use crate::counts::ByClass;
use crate::{Classifier, CredalParams, Error};

/// A fitted chain of naive credal classifiers: the label order, the bins and the counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct CredalChain(pub(crate) Stored);

/// Model files hold these fields in this order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) epsilon: f64,
    pub(crate) order: Vec<usize>,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) classes: Vec<ByClass>,
    pub(crate) features: Vec<ByClass>,
    pub(crate) links: Vec<[ByClass; 2]>,
}

impl CredalChain {
    /// The paper's settings, to change and then fit.
    pub fn params() -> CredalParams {
        CredalParams::default()
    }

    /// The labels' indices, from the first link to the last.
    pub fn order(&self) -> &[usize] {
        &self.0.order
    }

    /// The number of features of the fit.
    pub fn features(&self) -> usize {
        self.0.attributes.len()
    }

    /// The chain at one level of imprecision: s is the number of unseen rows that the imprecise Dirichlet model
    /// allows for. The greater it is, the wider the intervals.
    pub fn classifier(&self, s: f64) -> Result<Classifier<'_>, Error> {
        Classifier::check(s)?;
        Ok(Classifier::new(&self.0, s))
    }

    /// The predictions of the precise chain of naive Bayes classifiers: s = 0, with a tie counted as relevant.
    pub fn precise(&self, features: &Features) -> Result<Array2<bool>, Error> {
        Classifier::new(&self.0, 0.0).precise(features)
    }
}

impl TryFrom<Stored> for CredalChain {
    type Error = &'static str;

    fn try_from(stored: Stored) -> Result<Self, Self::Error> {
        let labels = stored.classes.len();
        let whole = check_epsilon(stored.epsilon).is_ok()
            && is_permutation(&stored.order, labels)
            && Cells::new(&stored.attributes).count().checked_mul(labels) == Some(stored.features.len())
            && stored.links.len() == labels * labels.saturating_sub(1) / 2;
        if whole { Ok(Self(stored)) } else { Err("the parts of the credal chain do not fit together") }
    }
}

pub(crate) fn check_epsilon(epsilon: f64) -> Result<(), Error> {
    // The floor keeps ε/V, and so every logarithm, finite.
    if (1e-100..=1.0).contains(&epsilon) {
        Ok(())
    } else {
        Err(Error::parameter("epsilon", "above 0 and at most 1", epsilon))
    }
}

pub(crate) fn is_permutation(order: &[usize], length: usize) -> bool {
    let mut sorted = order.to_vec();
    sorted.sort_unstable();
    sorted.into_iter().eq(0..length)
}
