//! Predicting: the sums of the terms along the chain.

use std::sync::Arc;

use demur_core::{Decision, Features};
use ndarray::Array2;
use rayon::prelude::*;

use crate::credal::bins::Cells;
use crate::credal::stored::Stored;
use crate::credal::terms::Terms;
use crate::credal::{Bounds, Error, Strategy};

/// A [`CredalChain`](crate::credal::CredalChain) at one value of s, ready to predict.
#[derive(Clone, Debug)]
pub struct Classifier<'a> {
    chain: &'a Stored,
    cells: Cells<'a>,
    terms: Arc<Terms>,
}

impl<'a> Classifier<'a> {
    /// Refuses an s that is negative or not finite.
    pub fn check(s: f64) -> Result<(), Error> {
        if s >= 0.0 && s.is_finite() { Ok(()) } else { Err(Error::parameter("s", "0 or more", s)) }
    }

    pub(crate) fn new(chain: &'a Stored, terms: Arc<Terms>) -> Self {
        Self { chain, cells: Cells::new(&chain.attributes), terms }
    }

    /// The bounds of each row and label, with the labels in the data's order. A missing feature adds nothing.
    pub fn bounds(&self, features: &Features, strategy: Strategy) -> Result<Array2<Bounds>, Error> {
        self.walk(features, strategy, Bounds::decision)
    }

    pub(crate) fn precise(&self, features: &Features) -> Result<Array2<bool>, Error> {
        let relevant = |bounds: Bounds| bounds.lower >= 0.0;
        Ok(self.walk(features, Strategy::Branching, |bounds| relevant(bounds).into())?.mapv(relevant))
    }

    fn walk(
        &self,
        features: &Features,
        strategy: Strategy,
        decide: impl Fn(Bounds) -> Decision + Sync,
    ) -> Result<Array2<Bounds>, Error> {
        let (fitted, given) = (self.chain.attributes.len(), features.columns().len());
        if fitted != given {
            return Err(Error::Columns { fitted, given });
        }
        let Terms { origin, cell_terms, link_terms, .. } = &*self.terms;
        let labels = origin.len();
        let mut all = Array2::default((features.rows(), labels));
        let rows = all.as_slice_mut().unwrap_or_default().par_chunks_mut(labels.max(1));
        rows.with_min_len(64).enumerate().for_each_init(Vec::new, |history, (row, bounds)| {
            bounds.copy_from_slice(origin);
            self.cells.for_each(features.matrix(), row, |cell| {
                let terms = &cell_terms[cell * labels..][..labels];
                bounds.iter_mut().zip(terms).for_each(|(bounds, &term)| *bounds += term);
            });
            history.clear();
            let mut pairs = self.chain.links.pairs.iter();
            for &label in &self.chain.order {
                for (&earlier, &pair) in history.iter().zip(&mut pairs) {
                    bounds[label] += strategy.term(earlier, link_terms[pair as usize]);
                }
                history.push(decide(bounds[label]));
            }
        });
        Ok(all)
    }
}
