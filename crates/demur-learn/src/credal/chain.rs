//! Predicting: the sums of the terms along the chain.

use std::sync::{Arc, Mutex};

use demur_core::{Decision, Features};
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize};

use crate::Error;
use crate::credal::bins::Cells;
use crate::credal::counts::Stored;
use crate::credal::terms::Terms;
use crate::credal::{Bounds, Strategy};
use crate::progress::lock;

/// A fitted chain of naive credal classifiers: the label order, the bins and the counts.
#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct CredalChain {
    stored: Stored,
    /// The terms at the s that was last asked for. They take far longer than a batch of rows does, and a caller
    /// that streams a file asks again for each batch.
    #[serde(skip)]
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

    /// Refuses an s that is negative or not finite.
    pub fn check_s(s: f64) -> Result<(), Error> {
        if s >= 0.0 && s.is_finite() { Ok(()) } else { Err(Error::parameter("s", "0 or more", s)) }
    }

    /// The bounds of each row and label, with the labels in the data's order. A missing feature adds nothing.
    ///
    /// s is the number of unseen rows that the imprecise Dirichlet model allows for. The greater it is, the wider the
    /// intervals.
    pub fn bounds(&self, features: &Features, s: f64, strategy: Strategy) -> Result<Array2<Bounds>, Error> {
        self.walk(features, s, strategy, Bounds::decision)
    }

    /// The predictions of the precise chain of naive Bayes classifiers: s = 0, with a tie counted as relevant.
    pub fn precise(&self, features: &Features) -> Result<Array2<bool>, Error> {
        let relevant = |bounds: Bounds| bounds.lower >= 0.0;
        Ok(self.walk(features, 0.0, Strategy::Branching, |bounds| relevant(bounds).into())?.mapv(relevant))
    }

    fn terms(&self, s: f64) -> Arc<Terms> {
        let mut latest = lock(&self.latest);
        if latest.as_ref().is_some_and(|terms| terms.s != s) {
            *latest = None;
        }
        Arc::clone(latest.get_or_insert_with(|| Arc::new(Terms::new(&self.stored, s))))
    }

    fn walk(
        &self,
        features: &Features,
        s: f64,
        strategy: Strategy,
        decide: impl Fn(Bounds) -> Decision + Sync,
    ) -> Result<Array2<Bounds>, Error> {
        Self::check_s(s)?;
        Error::check_width(self.features(), features.columns().len())?;
        let (cells, terms) = (Cells::new(&self.stored.attributes), self.terms(s));
        let Terms { origin, cell_terms, link_terms, .. } = &*terms;
        let labels = origin.len();
        let mut all = Array2::default((features.rows(), labels));
        let rows = all.as_slice_mut().unwrap_or_default().par_chunks_mut(labels.max(1));
        rows.with_min_len(64).enumerate().for_each_init(Vec::new, |history, (row, bounds)| {
            bounds.copy_from_slice(origin);
            cells.for_each(features.matrix(), row, |cell| {
                let terms = &cell_terms[cell * labels..][..labels];
                bounds.iter_mut().zip(terms).for_each(|(bounds, &term)| *bounds += term);
            });
            history.clear();
            let mut pairs = self.stored.links.pairs.iter();
            for &label in &self.stored.order {
                for (&earlier, &pair) in history.iter().zip(&mut pairs) {
                    bounds[label] += strategy.term(earlier, link_terms[pair as usize]);
                }
                history.push(decide(bounds[label]));
            }
        });
        Ok(all)
    }
}

impl<'de> Deserialize<'de> for CredalChain {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        if !stored.is_valid() {
            return Err(serde::de::Error::custom("the parts of the credal chain do not fit together"));
        }
        Ok(Self::new(stored))
    }
}
