//! Labels that are coupled through their number: P(y) = w(|y|) · Π qᵢ^yᵢ·(1 − qᵢ)^(1 − yᵢ) / Z.
//!
//! w is given for the counts 0…M and is constant from there on, so every sum over label sets is a pass over the labels
//! with M + 1 numbers. All terms are positive, so nothing cancels.

use std::array::from_fn;

use crate::lanes::flush;

/// No weight is this many times another, so the products that are flushed to 0 are negligible beside Z.
pub(crate) const MAX_WEIGHT_RATIO: f64 = 1e30;

/// One row's distribution.
#[derive(Clone, Copy)]
pub(crate) struct Coupled<'a> {
    /// q.
    pub(crate) chances: &'a [f64],
    /// w, of which the greatest is 1.
    pub(crate) weights: &'a [f64],
}

impl Coupled<'_> {
    /// w/Z.
    pub(crate) fn normalised_weights(self) -> Vec<f64> {
        let mut averaged = self.weights.to_vec();
        self.chances.iter().rev().for_each(|&chance| average_over(&mut averaged, chance));
        self.weights.iter().map(|weight| weight / averaged[0]).collect()
    }
}

/// The weight of any count.
#[inline(always)]
pub(crate) fn weight_of(weights: &[f64], count: usize) -> f64 {
    weights[count.min(weights.len() - 1)]
}

/// Turns w(n) into E[w(n + y)], for a label y with this chance.
#[inline]
pub(crate) fn average_over(weights: &mut [f64], chance: f64) {
    for count in 1..weights.len() {
        weights[count - 1] = weights[count - 1] * (1.0 - chance) + weights[count] * chance;
    }
}

/// The forward–backward algorithm over the counts, for N rows side by side. It takes O(K·M).
#[derive(Clone, Default)]
pub(crate) struct ForwardBackward<const N: usize> {
    /// For each i from 0 to K, the chances under q of the counts among the first i labels. The last is that of M or more.
    counts: Vec<[f64; N]>,
    /// The weights over Z, averaged over the labels from the present one on.
    averaged: Vec<[f64; N]>,
    /// The probability of each count.
    pub(crate) shares: Vec<[f64; N]>,
}

impl<const N: usize> ForwardBackward<N> {
    /// Turns each label's q into its marginal, and gives Z.
    #[inline(always)]
    pub(crate) fn run(&mut self, chances: &mut [[f64; N]], weights: &[f64]) -> [f64; N] {
        let (labels, width) = (chances.len(), weights.len());
        self.counts.resize((labels + 1) * width, [0.0; N]);
        self.counts[0] = [1.0; N];
        for (label, &chance) in chances.iter().enumerate() {
            let (before, after) = self.counts[label * width..][..2 * width].split_at_mut(width);
            let mut rising = [0.0; N];
            for (after, &before) in after.iter_mut().zip(&*before) {
                *after = from_fn(|lane| flush(before[lane] * (1.0 - chance[lane]) + rising[lane]));
                rising = from_fn(|lane| before[lane] * chance[lane]);
            }
            after[width - 1] = from_fn(|lane| after[width - 1][lane] + rising[lane]);
        }

        let counts = self.counts[labels * width..].iter().zip(weights);
        let total: [f64; N] =
            from_fn(|lane| counts.clone().map(|(count, weight)| count[lane] * weight).sum());
        self.averaged.clear();
        self.shares.clear();
        for (count, weight) in counts {
            let weight = total.map(|total| weight / total);
            self.averaged.push(weight);
            self.shares.push(from_fn(|lane| count[lane] * weight[lane]));
        }
        for (label, marginal) in chances.iter_mut().enumerate().rev() {
            let (chance, mut more, mut sum) = (*marginal, self.averaged[width - 1], [0.0; N]);
            for (averaged, &count) in
                self.averaged.iter_mut().zip(&self.counts[label * width..][..width]).rev()
            {
                let same = *averaged;
                for lane in 0..N {
                    let if_relevant = more[lane] * chance[lane];
                    sum[lane] += count[lane] * if_relevant;
                    averaged[lane] = same[lane] * (1.0 - chance[lane]) + if_relevant;
                }
                more = same;
            }
            *marginal = sum;
        }
        total
    }
}
