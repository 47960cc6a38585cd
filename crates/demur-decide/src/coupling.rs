//! Labels that are coupled through their number: P(y) = w(|y|) · Π qᵢ^yᵢ·(1 − qᵢ)^(1 − yᵢ) / Z.
//!
//! w is given for the counts 0…M and is constant from there on, so every sum over label sets is a pass over the labels
//! with M + 1 numbers. All terms are positive, so nothing cancels.

use crate::underflow::flush;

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

/// Takes one more label into the chances of the counts 0…M, of which the last is that of M or more.
#[inline]
fn count_in(counts: &mut [f64], chance: f64) {
    let Some((last, others)) = counts.split_last_mut() else { return };
    let mut below = 0.0;
    for count in others {
        (*count, below) = (flush(*count * (1.0 - chance) + below * chance), *count);
    }
    *last += below * chance;
}

/// E[w(n + 1)], where n has these chances.
#[inline]
fn with_one_more(counts: &[f64], weights: &[f64]) -> f64 {
    let last = counts.len() - 1;
    counts.iter().zip(&weights[1..]).fold(counts[last] * weights[last], |sum, (a, b)| sum + a * b)
}

impl Coupled<'_> {
    /// Z.
    pub(crate) fn total(self) -> f64 {
        let mut weights = self.weights.to_vec();
        self.chances.iter().rev().for_each(|&chance| average_over(&mut weights, chance));
        weights[0]
    }

    /// For each i from 0 to K, the weights averaged over the labels from i on. The first entry is Z.
    fn averaged_weights(self) -> Vec<f64> {
        let width = self.weights.len();
        let mut table = vec![self.weights[width - 1]; (self.chances.len() + 1) * width];
        table[self.chances.len() * width..].copy_from_slice(self.weights);
        for (label, chance) in self.chances.iter().enumerate().rev() {
            let (own, later) = table[label * width..].split_at_mut(width);
            for ((own, same), more) in own.iter_mut().zip(&*later).zip(&later[1..width]) {
                *own = same * (1.0 - chance) + more * chance;
            }
        }
        table
    }

    fn no_labels(self) -> Vec<f64> {
        let mut counts = vec![0.0; self.weights.len()];
        counts[0] = 1.0;
        counts
    }

    /// In O(K·M).
    pub(crate) fn write_marginals(self, marginals: &mut Vec<f64>) {
        let (table, mut counts) = (self.averaged_weights(), self.no_labels());
        marginals.clear();
        for (&chance, later) in self.chances.iter().zip(table.chunks(counts.len()).skip(1)) {
            marginals.push((chance * with_one_more(&counts, later) / table[0]).min(1.0));
            count_in(&mut counts, chance);
        }
    }

    /// Gives i, j and P(yᵢ = 0, yⱼ = 1) for every i < j.
    pub(crate) fn for_each_pair(self, mut visit: impl FnMut(usize, usize, f64)) {
        let (table, mut before, width) = (self.averaged_weights(), self.no_labels(), self.weights.len());
        for (first, &first_chance) in self.chances.iter().enumerate() {
            let mut counts = before.clone();
            for (second, &chance) in self.chances.iter().enumerate().skip(first + 1) {
                let weight = with_one_more(&counts, &table[(second + 1) * width..][..width]);
                visit(first, second, (1.0 - first_chance) * chance * weight / table[0]);
                count_in(&mut counts, chance);
            }
            count_in(&mut before, first_chance);
        }
    }
}
