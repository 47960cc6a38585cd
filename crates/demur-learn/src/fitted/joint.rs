//! The probabilistic classifier chain (Dembczyński, Cheng and Hüllermeier): a chain's links multiply to a distribution,
//! P(y | x) = Π P(yᵢ | x, the labels before i).
//!
//! With few labels, every set is listed. Otherwise a fixed number of ancestral samples go down the chain together.
//! At each link they split in proportion to its probability, rounded at random. That is unbiased, as independent
//! samples are, and varies far less.

use demur_core::{Random, sigmoid};

use super::linear::LinearModels;
use crate::plan::Plan;

/// The number of samples, and the most sets that are listed instead.
const SAMPLES: usize = 1_024;

/// What a chain says of one row.
pub(super) struct RowJoint {
    /// Each link's probability, averaged over the sets before it. So no rare label gets 0 for want of samples.
    pub(super) marginals: Vec<f64>,
    pub(super) sets: Vec<(Vec<usize>, f64)>,
}

impl RowJoint {
    /// `scores` are the links' log-odds without their earlier labels. They also seed the samples.
    pub(super) fn new(plan: &Plan, links: &[usize], models: &LinearModels, scores: &[f64]) -> Self {
        let is_listed = plan.labels() <= SAMPLES.ilog2() as usize;
        let seed = scores.iter().fold(0, |seed: u64, score| seed.rotate_left(7) ^ score.to_bits());
        let mut random = Random::new(seed, &["chain samples"]);
        // Weights count samples.
        let mut joint =
            Self { marginals: vec![0.0; plan.labels()], sets: vec![(Vec::new(), SAMPLES as f64)] };
        let mut share = |weight: f64, p: f64| {
            if is_listed { weight * p } else { (weight * p + random.uniform()).floor().min(weight) }
        };
        for &index in links {
            let link = &plan.links[index];
            let mut weights = vec![0.0; plan.labels()];
            for (label, &weight) in link.earlier().zip(models.label_weights(index)) {
                weights[label] = weight;
            }
            let probability =
                |set: &[usize]| sigmoid(scores[index] + set.iter().map(|&label| weights[label]).sum::<f64>());
            joint.split(link.label, probability, &mut share);
        }
        for (label, constant) in plan.constants.iter().enumerate() {
            if let Some(probability) = *constant {
                joint.split(label, |_| probability, &mut share);
            }
        }
        joint.sets.iter_mut().for_each(|(set, _)| set.sort_unstable());
        joint
    }

    /// Splits each set into one without the label and one with it, which gets `share(weight, probability)`.
    fn split(
        &mut self,
        label: usize,
        probability: impl Fn(&[usize]) -> f64,
        share: &mut impl FnMut(f64, f64) -> f64,
    ) {
        let (mut with_label, mut marginal) = (Vec::new(), 0.0);
        for (set, weight) in &mut self.sets {
            let p = probability(set);
            marginal += *weight * p;
            let moved = share(*weight, p);
            if moved > 0.0 {
                *weight -= moved;
                with_label.push(([set, &[label][..]].concat(), moved));
            }
        }
        self.marginals[label] = (marginal / SAMPLES as f64).min(1.0);
        self.sets.retain(|(_, weight)| *weight > 0.0);
        self.sets.append(&mut with_label);
    }
}
