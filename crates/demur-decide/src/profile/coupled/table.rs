//! The expected measure of coupled labels for all (l, m), several l side by side.
//!
//! Given s = tp + fn, F-beta, informedness and markedness are linear in tp. So they need only P(s) and E[tp·1(s)] under
//! q, and the weight E[w(s + A)], each of which changes by one label from one m to the next. That is O(K²·W), where W
//! counts are not negligible. Jaccard is linear in tp given fn instead, so its sum over tp goes into the weights.
//! G-mean is concave in tp, so the same sum bounds it from above. It and a user's measure are then summed in full.

use std::array::from_fn;

use crate::Confusion;
use crate::coupling::weight_of;
use crate::lanes::{greater, vectorised};
use crate::measure::Measure;
use crate::profile::BestBySize;
use crate::profile::tails::{Ends, NEGLIGIBLE};

const LANES: usize = 8;
type Lanes = [f64; LANES];

/// More than the rounding error of a bound.
const SLACK: f64 = 1e-9;

/// The working memory. A block is the `LANES` values of l from `first` on.
#[derive(Clone, Debug, Default)]
pub(super) struct Table {
    ends: Ends,
    /// For each m, the weights of the counts 0…M, averaged over the abstained labels.
    weights: Vec<Lanes>,
    /// For each count s, its chance under q, and the expectation of tp·1(s).
    counts: Vec<[Lanes; 2]>,
    /// The block's values, or their bounds, for each m that may matter.
    values: Vec<Lanes>,
}

/// One row's problem.
#[derive(Clone, Copy)]
struct Row<'a> {
    measure: &'a Measure,
    zero: f64,
    sorted: &'a [f64],
    weights: &'a [f64],
    /// A chance under q that no weight can make count.
    negligible: f64,
}

impl Table {
    /// `weights` are w/Z.
    pub(super) fn search(
        &mut self,
        measure: &Measure,
        zero: f64,
        sorted: &[f64],
        weights: &[f64],
        mut by_size: BestBySize<'_>,
    ) {
        let negligible = NEGLIGIBLE / weights.iter().copied().fold(1.0, f64::max);
        let row = Row { measure, zero, sorted, weights, negligible };
        self.ends.fill(sorted, negligible);
        vectorised(
            #[inline(always)]
            || {
                by_size.clear();
                for first in (0..=sorted.len()).step_by(LANES) {
                    self.average_weights(row, first);
                    self.sum_block(row, first, &by_size.values[first..]);
                    self.offer_block(row, first, &mut by_size);
                }
                by_size.finish();
            },
        );
    }

    /// Goes from no abstained label, at the largest m, down to m = 0.
    #[inline(always)]
    fn average_weights(&mut self, row: Row<'_>, first: usize) {
        let (labels, width) = (row.sorted.len(), row.weights.len());
        let last_m = labels - first;
        self.weights.resize((labels + 1) * width, [0.0; LANES]);
        for (count, weights) in self.weights[last_m * width..][..width].iter_mut().enumerate() {
            *weights = [row.weights[count]; LANES];
            if *row.measure == Measure::Jaccard {
                for l in first.max(1)..(first + LANES).min(labels + 1) {
                    weights[l - first] =
                        self.ends.expected(l, 0, |tp, _| tp as f64 * weight_of(row.weights, tp + count));
                }
            }
        }
        for m in (0..last_m).rev() {
            // In the later lanes, this label may be among the 1s.
            let place = labels - 1 - m;
            let chance: Lanes = from_fn(|lane| if first + lane <= place { row.sorted[place] } else { 0.0 });
            let (own, before) = self.weights[m * width..][..2 * width].split_at_mut(width);
            for (own, pair) in own.iter_mut().zip(before.windows(2)) {
                let (same, more) = (pair[0], pair[1]);
                for lane in 0..LANES {
                    own[lane] = same[lane] * (1.0 - chance[lane]) + more[lane] * chance[lane];
                }
            }
            own[width - 1] = before[width - 1];
        }
    }

    /// Fills `values`. `best` has the best values so far, of the sizes that the block reaches.
    #[inline(always)]
    fn sum_block(&mut self, row: Row<'_>, first: usize, best: &[f64]) {
        let zero = row.zero;
        // Each term is the measure times P(s), from l, m, s, P(s) and E[tp·1(s)].
        let share =
            |part: f64, whole: f64, chance: f64| if whole > 0.0 { part / whole } else { zero * chance };
        let true_negatives = |m: f64, s: f64, chance: f64, tp: f64| greater((m - s) * chance + tp, 0.0);
        // F-beta and Jaccard only fall as m grows, so they can stop below the worst of the best.
        let floor = best.iter().copied().fold(f64::INFINITY, f64::min) - SLACK;
        match *row.measure {
            Measure::FBeta(beta) => self.sum(row, first, floor, |l, _, s, chance, tp| {
                share((1.0 + beta * beta) * tp, l + beta * beta * s, chance)
            }),
            Measure::Jaccard => self.sum(row, first, floor, |l, _, fn_, chance, _| {
                share(if l > 0.0 { chance } else { 0.0 }, l + fn_, chance)
            }),
            Measure::Informedness => self.sum(row, first, 0.0, |l, m, s, chance, tp| {
                (share(tp, s, chance) + share(true_negatives(m, s, chance, tp), l + m - s, chance)) / 2.0
            }),
            Measure::Markedness => self.sum(row, first, 0.0, |l, m, s, chance, tp| {
                (share(tp, l, chance) + share(true_negatives(m, s, chance, tp), m, chance)) / 2.0
            }),
            Measure::GMean => self.sum(row, first, 0.0, |l, m, s, chance, tp| {
                (share(tp, s, chance) * share(true_negatives(m, s, chance, tp), l + m - s, chance)).sqrt()
            }),
            _ => self.values = vec![[1.0; LANES]; best.len()],
        }
    }

    /// Sums `term` over the counts for m = 0, 1, …, until every lane is below `floor`.
    #[inline(always)]
    fn sum(&mut self, row: Row<'_>, first: usize, floor: f64, term: impl Fn(f64, f64, f64, f64, f64) -> f64) {
        let (labels, width) = (row.sorted.len(), row.weights.len());
        let mut least = self.count_top(row, first);
        let ones: Lanes = from_fn(|lane| (first + lane) as f64);
        let is_negligible = |[chances, _]: &[Lanes; 2]| chances.iter().all(|&chance| chance < row.negligible);
        self.values.clear();
        for m in 0..=labels - first {
            let joining = if m == 0 { 0.0 } else { row.sorted[labels - m] };
            let weights = &self.weights[m * width..][..width];
            let (mut below, mut sums) = ([[0.0; LANES]; 2], [0.0; LANES]);
            self.counts.push(below);
            for (count, entry) in self.counts.iter_mut().enumerate().skip(least) {
                let (same, weights) = (*entry, weights[count.min(width - 1)]);
                for lane in 0..LANES {
                    let chance = same[0][lane] * (1.0 - joining) + below[0][lane] * joining;
                    let tp = same[1][lane] * (1.0 - joining) + below[1][lane] * joining;
                    (entry[0][lane], entry[1][lane]) = (chance, tp);
                    sums[lane] += weights[lane] * term(ones[lane], m as f64, count as f64, chance, tp);
                }
                below = same;
            }
            if sums.iter().all(|&sum| sum < floor) {
                return;
            }
            self.values.push(sums);
            self.counts.pop_if(|last| is_negligible(last));
            least += usize::from(is_negligible(&self.counts[least]));
        }
    }

    /// Starts `counts` with the 1s of each lane, and gives the least count that any of them keeps.
    #[inline(always)]
    fn count_top(&mut self, row: Row<'_>, first: usize) -> usize {
        self.counts.clear();
        let mut least = usize::MAX;
        for l in first..(first + LANES).min(row.sorted.len() + 1) {
            let (start, chances) = self.ends.top.among(if *row.measure == Measure::Jaccard { 0 } else { l });
            least = least.min(start);
            self.counts.resize(self.counts.len().max(start + chances.len()), [[0.0; LANES]; 2]);
            for (tp, &chance) in (start..).zip(chances) {
                self.counts[tp][0][l - first] = chance;
                self.counts[tp][1][l - first] = tp as f64 * chance;
            }
        }
        least
    }

    #[inline(always)]
    fn offer_block(&self, row: Row<'_>, first: usize, by_size: &mut BestBySize<'_>) {
        let (labels, width) = (row.sorted.len(), row.weights.len());
        for l in first..(first + LANES).min(labels + 1) {
            let values = self.values.iter().map(|values| values[l - first]);
            if !matches!(row.measure, Measure::GMean | Measure::Custom(_)) {
                by_size.offer_ones(l, values);
                continue;
            }
            for (m, bound) in values.enumerate().take(labels - l + 1) {
                if l + m > 0 && bound + SLACK >= by_size.values[l + m] {
                    let weight = |count: usize| self.weights[m * width + count.min(width - 1)][l - first];
                    let value =
                        |tp, fn_| row.measure.value(Confusion::new(tp, fn_, l - tp, m - fn_), row.zero);
                    let term = |tp, fn_| weight(tp + fn_) * value(tp, fn_);
                    by_size.offer(l, m, self.ends.expected(l, m, term));
                }
            }
        }
    }
}
