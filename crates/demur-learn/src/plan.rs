//! Which binary models a classifier has, and how their outputs become a row of probabilities.

use std::collections::BTreeMap;

use demur_core::{Matrix, Random};
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::values::check_rows;
use crate::{Chains, Error};

/// One binary model's task: a label, from the features and some earlier labels.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Link {
    pub(crate) label: usize,
    /// In rising order, so that chains which reach a label through the same set share its model.
    pub(crate) earlier: Vec<u32>,
}

impl Link {
    pub(crate) fn earlier(&self) -> impl ExactSizeIterator<Item = usize> {
        self.earlier.iter().map(|&label| label as usize)
    }
}

/// Binary relevance is the case of one chain of one link for each label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) features: usize,
    /// For each label, its probability if it had one class in training. Such a label is in no chain.
    pub(crate) constants: Vec<Option<f64>>,
    /// Sorted by label.
    pub(crate) links: Vec<Link>,
    /// Each chain's links, as indices into `links`.
    pub(crate) chains: Vec<Vec<usize>>,
    pub(crate) on_probabilities: bool,
}

/// What a link is given, besides the features, when a row is predicted.
pub(crate) struct LinkInput<'a> {
    /// The link's place in the plan.
    pub(crate) index: usize,
    pub(crate) link: &'a Link,
    /// The label of the step before, unless a chain starts here.
    pub(crate) previous: Option<usize>,
    /// What the chain has passed on so far, by label.
    pub(crate) inputs: &'a [f64],
}

/// Rows predicted by one task.
pub(crate) const BLOCK: usize = 32;

impl Plan {
    pub(crate) fn new(
        features: usize,
        constants: Vec<Option<f64>>,
        chains: Option<Chains>,
        seed: u64,
    ) -> Self {
        let varying: Vec<usize> = (0..constants.len()).filter(|&label| constants[label].is_none()).collect();
        let mut orders: Vec<Vec<usize>> = Vec::new();
        match chains {
            Some(chains) if varying.len() > 1 => {
                let mut random = Random::new(seed, &["chain orders"]);
                for _ in 0..chains.count {
                    orders.push(random.permutation(varying.len()).iter().map(|&at| varying[at]).collect());
                }
            }
            _ => orders.extend(varying.iter().map(|&label| vec![label])),
        }

        // Each distinct link, with the chains and positions at which it stands.
        let mut places: BTreeMap<Link, Vec<(usize, usize)>> = BTreeMap::new();
        for (chain, order) in orders.iter().enumerate() {
            let mut earlier = Vec::new();
            for (position, &label) in order.iter().enumerate() {
                places.entry(Link { label, earlier: earlier.clone() }).or_default().push((chain, position));
                insert_sorted(&mut earlier, label);
            }
        }
        let mut indices = orders;
        for (index, places) in places.values().enumerate() {
            for &(chain, position) in places {
                indices[chain][position] = index;
            }
        }
        let on_probabilities = chains.is_some_and(|chains| chains.on_probabilities);
        Self { features, constants, links: places.into_keys().collect(), chains: indices, on_probabilities }
    }

    pub(crate) fn labels(&self) -> usize {
        self.constants.len()
    }

    /// The links in the order of their chains, if they make one distribution: no label has two.
    pub(crate) fn chained_links(&self) -> Option<Vec<usize>> {
        let links = self.chains.concat();
        (links.len() == self.constants.iter().filter(|constant| constant.is_none()).count()).then_some(links)
    }

    /// How many label columns follow the features: all of them if any link takes one, else none.
    pub(crate) fn label_inputs(&self) -> usize {
        if self.links.iter().any(|link| !link.earlier.is_empty()) { self.labels() } else { 0 }
    }

    /// Whether a plan read from a file is one that [`Plan::new`] could have made.
    pub(crate) fn is_valid(&self) -> bool {
        let mut predicted = vec![false; self.labels()];
        let mut used = vec![false; self.links.len()];
        for chain in &self.chains {
            let mut earlier = Vec::new();
            for &index in chain {
                let Some(link) = self.links.get(index) else { return false };
                if link.label >= self.labels() || link.earlier != earlier {
                    return false;
                }
                predicted[link.label] = true;
                used[index] = true;
                insert_sorted(&mut earlier, link.label);
            }
        }
        let answered = |(constant, predicted): (&Option<f64>, bool)| match constant {
            Some(probability) => !predicted && (0.0..=1.0).contains(probability),
            None => predicted,
        };
        self.labels() > 0 && !used.contains(&false) && self.constants.iter().zip(predicted).all(answered)
    }

    /// Checks the rows, and has `predict(first row, outputs)` fill in blocks of them in parallel.
    pub(crate) fn predict(
        &self,
        features: &Matrix,
        predict: impl Fn(usize, &mut [f64]) + Sync,
    ) -> Result<Array2<f64>, Error> {
        Error::check_width(self.features, features.columns())?;
        let mut outputs = vec![0.0; features.rows() * self.labels()];
        let blocks = outputs.par_chunks_mut(BLOCK * self.labels()).enumerate();
        let fault = blocks.find_map_first(|(block, outputs)| {
            let first = block * BLOCK;
            check_rows(features, first..first + outputs.len() / self.labels())
                .map(|()| predict(first, outputs))
                .err()
        });
        fault.map_or(Ok(()), Err)?;
        Ok(Array2::from_shape_vec((features.rows(), self.labels()), outputs).expect("rows × labels values"))
    }

    /// Walks the chains for each row of `outputs`. `probability(row, step)` is one link's output.
    pub(crate) fn walk(&self, outputs: &mut [f64], mut probability: impl FnMut(usize, LinkInput<'_>) -> f64) {
        let mut inputs = vec![0.0; self.labels()];
        for (row, output) in outputs.chunks_exact_mut(self.labels()).enumerate() {
            for chain in &self.chains {
                let mut previous = None;
                for &index in chain {
                    let link = &self.links[index];
                    let p = probability(row, LinkInput { index, link, previous, inputs: &inputs });
                    inputs[link.label] = if self.on_probabilities { p } else { f64::from(p > 0.5) };
                    output[link.label] += p;
                    previous = Some(link.label);
                }
            }
        }
        self.average(outputs);
    }

    /// Turns each label's sum over the chains into its probability.
    pub(crate) fn average(&self, sums: &mut [f64]) {
        let mut votes = vec![0.0; self.labels()];
        for &index in self.chains.iter().flatten() {
            votes[self.links[index].label] += 1.0;
        }
        for (label, (constant, votes)) in self.constants.iter().zip(votes).enumerate() {
            if votes != 1.0 {
                let sums = sums[label..].iter_mut().step_by(self.labels());
                sums.for_each(|sum| *sum = constant.unwrap_or(*sum / votes));
            }
        }
    }
}

fn insert_sorted(labels: &mut Vec<u32>, label: usize) {
    let label = label as u32;
    labels.insert(labels.partition_point(|&other| other < label), label);
}
