//! The joint model's objective: −Σ ln P(known labels | row) + ½‖a − 1‖² + ½‖b‖².
//!
//! Each row's own set is counted once less, in Z too. Otherwise every row would find its own set among those seen,
//! and α would go to 0. A row with missing labels is in no count, and sums over all sets that agree with it.
//!
//! The parameters are one list: each label's a and b in turn, and then ln α.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use demur_core::platt::Hessian;
use demur_core::{Cancelled, Observer, softplus};
use rayon::prelude::*;

use crate::calibrate::lbfgs::Evaluation;
use crate::calibrate::sample::Sample;
use crate::lanes::{exp, greater};

/// Beyond these, one of the model's two parts has no weight left to lose.
pub(super) const LOG_ALPHA: RangeInclusive<f64> = -10.0..=30.0;

/// Rows are worked on this many at once, side by side, so that each step is a few vector instructions, and one
/// walk through the sets serves them all.
const LANES: usize = 16;
type Lanes = [f64; LANES];

/// Sums are taken within this many rows and then in order, so that the threads change nothing.
const ROWS_PER_TASK: usize = 256;

pub(super) struct SeenSets {
    pub(super) sets: Vec<Vec<usize>>,
    pub(super) counts: Vec<u64>,
}

/// A row's relevant labels, unless one of its labels is missing.
pub(super) fn complete_set(truth: &[Option<bool>]) -> Option<Vec<usize>> {
    let complete = truth.iter().all(Option::is_some);
    complete.then(|| (0..truth.len()).filter(|&label| truth[label] == Some(true)).collect())
}

/// The indices of the sets that agree with a row on all its known labels.
fn agreeing_sets(sets: &[Vec<usize>], truth: &[Option<bool>]) -> impl Iterator<Item = usize> {
    let positives = truth.iter().filter(|&&label| label == Some(true)).count();
    (0..sets.len()).filter(move |&index| {
        let set = &sets[index];
        set.iter().all(|&label| truth[label] != Some(false))
            && set.iter().filter(|&&label| truth[label] == Some(true)).count() == positives
    })
}

pub(super) struct Likelihood<'a> {
    sample: &'a Sample,
    seen: &'a SeenSets,
    base_log_odds: &'a [f64],
    log_counts: Vec<f64>,
    rows: Vec<RowSets>,
    vectors: pulp::Arch,
}

/// How a row's truth stands to the seen sets.
struct RowSets {
    /// Whether the row is in the count of the set that agrees with it.
    counted: bool,
    /// There are few enough sets for 16 bits, and a row with few known labels agrees with most of them.
    agreeing: Vec<u16>,
}

/// Working memory for one block of rows. All but `scores` have an entry for each label.
#[derive(Clone)]
struct Block {
    /// s − r.
    inputs: Vec<Lanes>,
    /// θ.
    tilts: Vec<Lanes>,
    /// σ(θ + r).
    independent: Vec<Lanes>,
    /// Each label's probability under the model, and the same given the row's known labels.
    marginals: Vec<Lanes>,
    given_truth: Vec<Lanes>,
    /// ln c(y) + θ·y for each set, and later its exponential.
    scores: Vec<Lanes>,
}

/// A sum of the model's terms, over all sets or over those that agree with a row.
#[derive(Clone, Copy, Default)]
struct Total {
    log_sum: f64,
    /// The independent part's share of it.
    independent_share: f64,
}

impl<'a> Likelihood<'a> {
    pub(super) fn new(
        sample: &'a Sample,
        seen: &'a SeenSets,
        base_log_odds: &'a [f64],
        observer: &dyn Observer,
    ) -> Result<Self, Cancelled> {
        let indices: HashMap<&Vec<usize>, u16> = seen.sets.iter().zip(0..).collect();
        let row_sets = |truth: &[Option<bool>]| {
            observer.check_cancelled()?;
            Ok(match complete_set(truth) {
                Some(set) => {
                    RowSets { counted: true, agreeing: indices.get(&set).copied().into_iter().collect() }
                }
                None => RowSets {
                    counted: false,
                    agreeing: agreeing_sets(&seen.sets, truth).map(|set| set as u16).collect(),
                },
            })
        };
        Ok(Self {
            sample,
            seen,
            base_log_odds,
            log_counts: seen.counts.iter().map(|&count| (count as f64).ln()).collect(),
            rows: sample.truth.par_chunks(sample.labels).map(row_sets).collect::<Result<_, _>>()?,
            vectors: pulp::Arch::new(),
        })
    }

    fn rows(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn evaluate(&self, parameters: &[f64]) -> Evaluation {
        let labels = self.sample.labels;
        let (lines, log_alpha) = (parameters.as_chunks::<2>().0, parameters[2 * labels]);
        let bases: f64 = self.base_log_odds.iter().map(|&base| softplus(base)).sum();
        let log_scale = log_alpha.clamp(*LOG_ALPHA.start(), *LOG_ALPHA.end()) - bases;

        let by_label = vec![[0.0; LANES]; labels];
        let block = Block {
            inputs: by_label.clone(),
            tilts: by_label.clone(),
            independent: by_label.clone(),
            marginals: by_label.clone(),
            given_truth: by_label,
            scores: vec![[0.0; LANES]; self.seen.sets.len()],
        };
        let tasks = (0..self.rows()).into_par_iter().step_by(ROWS_PER_TASK);
        let parts = tasks.map_with(block, |block, start| {
            let mut part = Evaluation::zero(labels, 1);
            for first in (start..self.rows().min(start + ROWS_PER_TASK)).step_by(LANES) {
                self.vectors.dispatch(AddBlock {
                    likelihood: self,
                    first,
                    lines,
                    log_scale,
                    block,
                    sum: &mut part,
                });
            }
            part
        });

        let mut sum = Evaluation::zero(labels, 1);
        for (label, &[slope, intercept]) in lines.iter().enumerate() {
            sum.value += ((slope - 1.0).powi(2) + intercept.powi(2)) / 2.0;
            sum.gradient[2 * label] = slope - 1.0;
            sum.gradient[2 * label + 1] = intercept;
            sum.curvatures[label] = Hessian::IDENTITY;
        }
        for part in parts.collect::<Vec<_>>() {
            sum.add(&part);
        }
        if !LOG_ALPHA.contains(&log_alpha) {
            sum.gradient[2 * labels] = 0.0;
        }
        sum
    }

    /// Adds the rows from `first` on, one in each lane. `log_scale` is ln α − Σ ln(1 + e^r).
    #[inline(always)]
    fn add_block(
        &self,
        first: usize,
        lines: &[[f64; 2]],
        log_scale: f64,
        block: &mut Block,
        sum: &mut Evaluation,
    ) {
        // Spare lanes repeat the last row, and are not added.
        let rows: [usize; LANES] = std::array::from_fn(|lane| (first + lane).min(self.rows() - 1));
        let used = LANES.min(self.rows() - first);
        let log_independent = self.tilt(rows, lines, log_scale, block);
        self.score_sets(rows, block);
        let mut agreeing = [Total::default(); LANES];
        for lane in 0..used {
            agreeing[lane] = self.sum_agreeing(rows[lane], lane, log_scale, block);
        }
        let all = self.sum_all(log_independent, block);

        for lane in 0..used {
            let (share, given_truth) = (all[lane].independent_share, agreeing[lane].independent_share);
            sum.value += all[lane].log_sum - agreeing[lane].log_sum;
            sum.gradient[2 * lines.len()] += share - given_truth;
            sum.shared_curvatures[0] += share * (1.0 - share) - given_truth * (1.0 - given_truth);
            for (label, curvature) in sum.curvatures.iter_mut().enumerate() {
                let (input, marginal) = (block.inputs[label][lane], block.marginals[label][lane]);
                let residual = marginal - block.given_truth[label][lane];
                sum.gradient[2 * label] += residual * input;
                sum.gradient[2 * label + 1] += residual;
                curvature.add_point(input, marginal * (1.0 - marginal));
            }
        }
    }

    /// Works out θ and the independent part's probabilities, and gives the logarithm of its term in Z.
    #[inline(always)]
    fn tilt(&self, rows: [usize; LANES], lines: &[[f64; 2]], log_scale: f64, block: &mut Block) -> Lanes {
        // ln(1 + eˣ) is max(x, 0) + ln(1 + e^−|x|), so one logarithm serves all labels. 2¹⁰⁰⁰ is still finite.
        let (mut linear, mut product) = ([log_scale; LANES], [1.0; LANES]);
        for (label, &[slope, intercept]) in lines.iter().enumerate() {
            let base = self.base_log_odds[label];
            let mut inputs = [0.0; LANES];
            for lane in 0..LANES {
                inputs[lane] = self.sample.log_odds[rows[lane] * lines.len() + label] - base;
            }
            let (mut tilts, mut independent) = ([0.0; LANES], [0.0; LANES]);
            for lane in 0..LANES {
                tilts[lane] = slope * inputs[lane] + intercept;
                let log_odds = tilts[lane] + base;
                let small = exp(-log_odds.abs());
                independent[lane] = if log_odds > 0.0 { 1.0 } else { small } / (1.0 + small);
                linear[lane] += greater(log_odds, 0.0);
                product[lane] *= 1.0 + small;
            }
            block.inputs[label] = inputs;
            block.tilts[label] = tilts;
            block.independent[label] = independent;
        }
        std::array::from_fn(|lane| linear[lane] + product[lane].ln())
    }

    #[inline(always)]
    fn score_sets(&self, rows: [usize; LANES], block: &mut Block) {
        for ((scores, set), &log_count) in block.scores.iter_mut().zip(&self.seen.sets).zip(&self.log_counts)
        {
            let mut sums = [log_count; LANES];
            for &label in set {
                add_lanes(&mut sums, block.tilts[label]);
            }
            *scores = sums;
        }
        for (lane, &row) in rows.iter().enumerate() {
            if let (true, &[own]) = (self.rows[row].counted, &self.rows[row].agreeing[..]) {
                let count = self.seen.counts[usize::from(own)] as f64;
                block.scores[usize::from(own)][lane] += ((count - 1.0) / count).ln();
            }
        }
    }

    /// The terms that agree with one row, which also give `given_truth`.
    #[inline(always)]
    fn sum_agreeing(&self, row: usize, lane: usize, log_scale: f64, block: &mut Block) -> Total {
        let truth = &self.sample.truth[row * self.sample.labels..][..self.sample.labels];
        let mut log_independent = log_scale;
        for (label, truth) in truth.iter().enumerate() {
            match truth {
                Some(false) => {}
                Some(true) => log_independent += block.tilts[label][lane] + self.base_log_odds[label],
                None => log_independent += softplus(block.tilts[label][lane] + self.base_log_odds[label]),
            }
        }
        let sets = || self.rows[row].agreeing.iter().map(|&set| usize::from(set));
        let greatest = sets().map(|set| block.scores[set][lane]).fold(log_independent, f64::max);
        let seen: f64 = sets().map(|set| (block.scores[set][lane] - greatest).exp()).sum();
        let log_sum = greatest + (seen + (log_independent - greatest).exp()).ln();
        let independent_share = (log_independent - log_sum).exp();

        for (label, truth) in truth.iter().enumerate() {
            block.given_truth[label][lane] =
                independent_share * truth.map_or(block.independent[label][lane], f64::from);
        }
        for set in sets() {
            let share = (block.scores[set][lane] - log_sum).exp();
            for &label in &self.seen.sets[set] {
                block.given_truth[label][lane] += share;
            }
        }
        Total { log_sum, independent_share }
    }

    /// Z for each lane, which also gives `marginals`.
    #[inline(always)]
    fn sum_all(&self, log_independent: Lanes, block: &mut Block) -> [Total; LANES] {
        let mut greatest = log_independent;
        for scores in &block.scores {
            for lane in 0..LANES {
                greatest[lane] = greater(scores[lane], greatest[lane]);
            }
        }
        let independent: Lanes = std::array::from_fn(|lane| exp(log_independent[lane] - greatest[lane]));
        let mut total = independent;
        for scores in &mut block.scores {
            for lane in 0..LANES {
                scores[lane] = exp(scores[lane] - greatest[lane]);
                total[lane] += scores[lane];
            }
        }
        block.marginals.fill([0.0; LANES]);
        for (&weights, set) in block.scores.iter().zip(&self.seen.sets) {
            for &label in set {
                add_lanes(&mut block.marginals[label], weights);
            }
        }
        for (marginals, p) in block.marginals.iter_mut().zip(&block.independent) {
            for lane in 0..LANES {
                marginals[lane] = (marginals[lane] + independent[lane] * p[lane]) / total[lane];
            }
        }
        std::array::from_fn(|lane| Total {
            log_sum: greatest[lane] + total[lane].ln(),
            independent_share: independent[lane] / total[lane],
        })
    }
}

/// A call of `add_block` that is compiled once for each instruction set. A closure this long would not be inlined,
/// and would run on the oldest.
struct AddBlock<'a> {
    likelihood: &'a Likelihood<'a>,
    first: usize,
    lines: &'a [[f64; 2]],
    log_scale: f64,
    block: &'a mut Block,
    sum: &'a mut Evaluation,
}

impl pulp::WithSimd for AddBlock<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _simd: S) {
        self.likelihood.add_block(self.first, self.lines, self.log_scale, self.block, self.sum);
    }
}

#[inline(always)]
fn add_lanes(sums: &mut Lanes, terms: Lanes) {
    for lane in 0..LANES {
        sums[lane] += terms[lane];
    }
}
