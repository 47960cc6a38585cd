//! The joint model's weights in the [likelihood](super::likelihood): w(y) = 1 + c(y)/(α·base(y)).
//!
//! In a fit, each row's own set is counted once less, in Z too. Otherwise every row would find its own set among those
//! seen, and α would go to 0. A row with missing labels is in no count, and sums over all sets that agree with it.

use std::array::from_fn;

use demur_core::softplus;

use crate::calibrate::likelihood::{Block, Weights};
use crate::lanes::{exp, greater};

/// One walk through the sets serves this many rows.
const LANES: usize = 16;
type Lanes = [f64; LANES];

/// Where no set's term can exceed the independent part's by more than this logarithm, terms are products of their
/// labels' factors. That saves an exponential for each set, and what [`exp`] cuts off stays negligible.
const MAX_LOG_PRODUCT: f64 = 160.0;

#[derive(Clone)]
pub(super) struct SetWeights<'a> {
    pub(super) sets: &'a [Vec<usize>],
    pub(super) counts: &'a [u64],
    /// r.
    pub(super) base_log_odds: &'a [f64],
    /// ln α − Σ ln(1 + e^r).
    pub(super) log_scale: f64,
    /// For each row, the index of its own set, if it has no missing label and the set was seen.
    pub(super) own_sets: &'a [Option<usize>],
    /// 1 if the rows are in the counts, and else 0.
    pub(super) own_count: f64,
}

impl Weights<LANES> for SetWeights<'_> {
    #[inline(always)]
    fn reweight(&mut self, block: &mut Block<LANES>) {
        let own = block.rows.map(|row| self.own_sets[row].map_or(-1.0, |set| set as f64));
        let log_independent = block.log_normaliser.map(|log| log + self.log_scale);
        let (mut tilts, mut factors) = (block.log_odds.clone(), block.log_odds.clone());
        let mut bound = log_independent.map(|log| greater(-log, 0.0));
        for ((tilt, factor), base) in tilts.iter_mut().zip(&mut factors).zip(self.base_log_odds) {
            for lane in 0..LANES {
                tilt[lane] -= base;
                factor[lane] = exp(tilt[lane]);
                bound[lane] += greater(tilt[lane], 0.0);
            }
        }

        let log_total = if bound.iter().all(|&bound| bound <= MAX_LOG_PRODUCT) {
            let product = |set: &[usize]| fold_lanes(set, &factors, 1.0, |a, b| a * b);
            self.sum(own, log_independent, product, &mut block.marginals)
        } else {
            let score = |set: &[usize]| fold_lanes(set, &tilts, 0.0, |a, b| a + b);
            self.sum_logarithms(own, log_independent, score, &mut block.marginals)
        };
        let log_given = if block.is_complete {
            block.rows.map(|row| self.own_sets[row].map_or(0.0, |set| self.log_weight(set)))
        } else {
            let positives: Lanes = from_fn(|lane| block.truth.iter().map(|truth| truth[lane].max(0.0)).sum());
            let score = |set: &[usize]| {
                let [score, hits] =
                    [&tilts, &block.truth].map(|terms| fold_lanes(set, terms, 0.0, |a, b| a + b));
                from_fn(|lane| if hits[lane] == positives[lane] { score[lane] } else { f64::NEG_INFINITY })
            };
            let log_independent = from_fn(|lane| log_independent[lane] - block.loss[lane]);
            self.sum_logarithms(own, log_independent, score, &mut block.given)
        };

        // The independent part's share is 1/Z.
        let [share, given] = [log_total, log_given].map(|logs| logs.map(|log| (-log).exp()));
        let curvature = from_fn(|lane| share[lane] * (1.0 - share[lane]) - given[lane] * (1.0 - given[lane]));
        block.derivatives = vec![[from_fn(|lane| share[lane] - given[lane]), curvature]];
        block.loss = from_fn(|lane| block.loss[lane] + log_total[lane] - log_given[lane]);
    }
}

impl SetWeights<'_> {
    /// ln w of a row's own set.
    pub(super) fn log_weight(&self, set: usize) -> f64 {
        let log_odds: f64 = self.sets[set].iter().map(|&label| self.base_log_odds[label]).sum();
        softplus((self.counts[set] as f64 - self.own_count).ln() - log_odds - self.log_scale)
    }

    #[inline(always)]
    fn count(&self, set: usize, own: Lanes) -> Lanes {
        let (index, count) = (f64::from(set as u32), f64::from(self.counts[set] as u32));
        // The compiler would compare the indices by a branch in each lane.
        from_fn(|lane| count - greater(self.own_count - (own[lane] - index).abs(), 0.0))
    }

    /// Turns the independent part's probabilities into the marginals, and gives ln Z. `term` is a set's exp(θ·y).
    #[inline(always)]
    fn sum(
        &self,
        own: Lanes,
        log_independent: Lanes,
        term: impl Fn(&[usize]) -> Lanes,
        chances: &mut [Lanes],
    ) -> Lanes {
        let independent: Lanes = from_fn(|lane| exp(log_independent[lane]));
        chances.iter_mut().for_each(|chance| *chance = from_fn(|lane| chance[lane] * independent[lane]));
        let mut total = independent;
        for (index, set) in self.sets.iter().enumerate() {
            let (term, count) = (term(set), self.count(index, own));
            let weight: Lanes = from_fn(|lane| term[lane] * count[lane]);
            total = from_fn(|lane| total[lane] + weight[lane]);
            for &label in set {
                let sum = &mut chances[label];
                *sum = from_fn(|lane| sum[lane] + weight[lane]);
            }
        }
        chances.iter_mut().for_each(|chance| *chance = from_fn(|lane| chance[lane] / total[lane]));
        from_fn(|lane| total[lane].ln() - log_independent[lane])
    }

    /// The same from each set's θ·y. Terms are taken relative to the greatest, so that none overflows.
    #[inline(always)]
    fn sum_logarithms(
        &self,
        own: Lanes,
        log_independent: Lanes,
        score: impl Fn(&[usize]) -> Lanes,
        chances: &mut [Lanes],
    ) -> Lanes {
        let mut greatest = log_independent;
        for (index, set) in self.sets.iter().enumerate() {
            let (score, count) = (score(set), self.count(index, own));
            greatest = from_fn(|lane| {
                if count[lane] > 0.0 { greater(score[lane], greatest[lane]) } else { greatest[lane] }
            });
        }
        self.sum(
            own,
            from_fn(|lane| log_independent[lane] - greatest[lane]),
            #[inline(always)]
            |set| {
                let mut term = score(set);
                for lane in 0..LANES {
                    term[lane] = exp(-greater(greatest[lane] - term[lane], 0.0));
                }
                term
            },
            chances,
        )
    }
}

/// The sum or the product of a set's labels' values.
#[inline(always)]
fn fold_lanes(set: &[usize], values: &[Lanes], start: f64, combine: impl Fn(f64, f64) -> f64) -> Lanes {
    let mut result = [start; LANES];
    for &label in set {
        for (result, &value) in result.iter_mut().zip(&values[label]) {
            *result = combine(*result, value);
        }
    }
    result
}
