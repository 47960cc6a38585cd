use std::sync::{Arc, Mutex, PoisonError};

use demur_core::Features;
use ndarray::Array2;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::credal::stored::Stored;
use crate::credal::terms::Terms;
use crate::credal::{Classifier, Error};

/// A fitted chain of naive credal classifiers: the label order, the bins and the counts.
#[derive(Debug)]
pub struct CredalChain {
    stored: Stored,
    /// The terms at the s that was last asked for. They take far longer than a batch of rows does, and a caller
    /// that streams a file asks again for each batch.
    latest: Mutex<Option<Arc<Terms>>>,
}

impl CredalChain {
    pub(crate) fn new(stored: Stored) -> Self {
        Self { stored, latest: Mutex::default() }
    }

    /// The labels' indices, from the first link to the last.
    pub fn order(&self) -> &[usize] {
        &self.stored.order
    }

    /// The number of features of the fit.
    pub fn features(&self) -> usize {
        self.stored.attributes.len()
    }

    /// The chain at one level of imprecision: s is the number of unseen rows that the imprecise Dirichlet model
    /// allows for. The greater it is, the wider the intervals.
    pub fn classifier(&self, s: f64) -> Result<Classifier<'_>, Error> {
        Classifier::check(s)?;
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        latest.take_if(|terms| terms.s != s);
        let terms = latest.get_or_insert_with(|| Arc::new(Terms::new(&self.stored, s)));
        Ok(Classifier::new(&self.stored, Arc::clone(terms)))
    }

    /// The predictions of the precise chain of naive Bayes classifiers: s = 0, with a tie counted as relevant.
    pub fn precise(&self, features: &Features) -> Result<Array2<bool>, Error> {
        self.classifier(0.0)?.precise(features)
    }
}

impl Clone for CredalChain {
    fn clone(&self) -> Self {
        Self::new(self.stored.clone())
    }
}

impl PartialEq for CredalChain {
    fn eq(&self, other: &Self) -> bool {
        self.stored == other.stored
    }
}

impl Serialize for CredalChain {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_newtype_struct("CredalChain", &self.stored)
    }
}

impl<'de> Deserialize<'de> for CredalChain {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        if !stored.is_whole() {
            return Err(serde::de::Error::custom("the parts of the credal chain do not fit together"));
        }
        Ok(Self::new(stored))
    }
}
