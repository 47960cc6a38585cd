//! The naive credal classifier in log space (Zaffalon, *The naive credal classifier*, 2002).
//!
//! For an attribute with V values, P(v | y) lies between n(v, y)/(n(y) + s) and (n(v, y) + s)/(n(y) + s), and each
//! bound b is mixed into (1 − ε)·b + ε/V. The lower log-odds are the prior's plus, for each attribute,
//! log lower P(v | 1) − log upper P(v | 0); the upper log-odds swap the bounds.

use demur_core::{Decision, Features};
use ndarray::Array2;
use rayon::prelude::*;

use crate::bins::Cells;
use crate::chain::Stored;
use crate::counts::ByClass;
use crate::{Bounds, Error, Strategy};

/// A [`CredalChain`](crate::CredalChain) at one value of s, ready to predict.
#[derive(Clone, Debug)]
pub struct Classifier<'a> {
    chain: &'a Stored,
    cells: Cells<'a>,
    /// Each label's bounds for a row of zeros.
    origin: Vec<Bounds>,
    /// What a cell adds to each label beyond its attribute's zero. A sparse row then costs only its stored
    /// numbers, and gives the same bits as its dense form.
    cell_terms: Vec<Bounds>,
    /// What each earlier label adds to each link, as a 0 and as a 1.
    link_terms: Vec<[Bounds; 2]>,
}

impl<'a> Classifier<'a> {
    /// Refuses an s that is negative or not finite.
    pub fn check(s: f64) -> Result<(), Error> {
        if s >= 0.0 && s.is_finite() { Ok(()) } else { Err(Error::parameter("s", "0 or more", s)) }
    }

    pub(crate) fn new(chain: &'a Stored, s: f64) -> Self {
        let cells = Cells::new(&chain.attributes);
        let labels = chain.classes.len();
        let mut origin: Vec<_> = chain.classes.iter().copied().map(prior).collect();
        let mut cell_terms = vec![Bounds::default(); chain.features.len()];
        for (values, zero) in cells.spans() {
            for (label, origin) in origin.iter_mut().enumerate() {
                let at = |cell: usize| cell * labels + label;
                let counts = values.clone().map(|cell| chain.features[at(cell)]);
                for (cell, term) in values.clone().zip(terms(counts, s, chain.epsilon)) {
                    cell_terms[at(cell)] = term;
                }
                let at_zero = cell_terms[at(zero)];
                *origin += at_zero;
                for cell in values.start..=values.end {
                    cell_terms[at(cell)] = cell_terms[at(cell)] - at_zero;
                }
            }
        }
        let link_terms = chain.links.iter().map(|counts| {
            let mut terms = terms(counts.iter().copied(), s, chain.epsilon);
            std::array::from_fn(|_| terms.next().unwrap_or_default())
        });
        Self { chain, cells, origin, cell_terms, link_terms: link_terms.collect() }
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
        let labels = self.origin.len();
        let mut all = Array2::default((features.rows(), labels));
        let rows = all.as_slice_mut().unwrap_or_default().par_chunks_mut(labels.max(1));
        rows.with_min_len(64).enumerate().for_each_init(Vec::new, |history, (row, bounds)| {
            bounds.copy_from_slice(&self.origin);
            self.cells.for_each(features.matrix(), row, |cell| {
                let terms = &self.cell_terms[cell * labels..][..labels];
                bounds.iter_mut().zip(terms).for_each(|(bounds, &term)| *bounds += term);
            });
            history.clear();
            let mut link_terms = self.link_terms.iter();
            for &label in &self.chain.order {
                for (&earlier, &terms) in history.iter().zip(&mut link_terms) {
                    bounds[label] += strategy.term(earlier, terms);
                }
                history.push(decide(bounds[label]));
            }
        });
        Ok(all)
    }
}

/// The prior is precise: (positives + 1)/(known rows + 2).
fn prior([negatives, positives]: ByClass) -> Bounds {
    let log_odds = ((f64::from(positives) + 1.0) / (f64::from(negatives) + 1.0)).ln();
    Bounds { lower: log_odds, upper: log_odds }
}

/// What each value of an attribute adds to a label's bounds, from the values' counts.
fn terms(
    counts: impl ExactSizeIterator<Item = ByClass> + Clone,
    s: f64,
    epsilon: f64,
) -> impl Iterator<Item = Bounds> {
    let uniform = 1.0 / counts.len() as f64;
    let totals = [0, 1].map(|class| counts.clone().map(|count| f64::from(count[class])).sum::<f64>() + s);
    let probability = move |count: f64, class: usize| {
        let bound = if totals[class] > 0.0 { count / totals[class] } else { uniform };
        (1.0 - epsilon) * bound + epsilon * uniform
    };
    counts.map(move |count| {
        let [negatives, positives] = count.map(f64::from);
        // Two logarithms of reciprocal ratios would round apart, and tip an exactly symmetric interval.
        Bounds {
            lower: probability(positives, 1).ln() - probability(negatives + s, 0).ln(),
            upper: probability(positives + s, 1).ln() - probability(negatives, 0).ln(),
        }
    })
}
