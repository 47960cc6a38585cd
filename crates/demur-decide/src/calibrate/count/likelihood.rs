//! The count model's objective, with each label's log-odds centred on their mean, and Platt's fit as (a₀, b₀):
//!
//! ```text
//! −Σ ln P(known labels | row) + 2‖a − γ·a₀‖² + ½‖b − b₀ − δ‖² + ⅛‖ln w‖² + ((γ − 1)² + δ²)/200
//! ```
//!
//! γ and δ are at their best, so all labels can move together almost freely. The last term only keeps a fit finite
//! where the scores separate the truth. The parameters are each label's a and b in turn, and then ln w.

use std::array::from_fn;

use demur_core::platt::Hessian;
use rayon::prelude::*;

use crate::calibrate::lbfgs::Evaluation;
use crate::calibrate::platt::Platt;
use crate::calibrate::sample::Sample;
use crate::lanes::{exp, greater};
use crate::underflow::flush;

/// ln w counts as no further from 0 than this.
pub(super) const MAX_LOG_WEIGHT: f64 = 30.0;

/// The second derivatives of the four terms of the prior.
const SLOPE_PRECISION: f64 = 4.0;
const INTERCEPT_PRECISION: f64 = 1.0;
const WEIGHT_PRECISION: f64 = 0.25;
const SHARED_PRECISION: f64 = 0.01;

/// Rows are worked on this many at once, side by side.
const LANES: usize = 8;
type Lanes = [f64; LANES];

/// Sums are taken within this many rows and then in order, so that the threads change nothing.
const ROWS_PER_TASK: usize = 256;

/// A label's factor in the likelihood is at most 2, so one logarithm serves this many without overflow.
const LABELS_PER_LOGARITHM: usize = 1_000;

pub(super) struct Likelihood<'a> {
    sample: &'a Sample,
    /// Each label's mean log-odds.
    pub(super) centres: Vec<f64>,
    /// (a₀, b₀).
    platt: Vec<[f64; 2]>,
    /// M + 1.
    width: usize,
    vectors: pulp::Arch,
}

/// Z for each lane, and what its derivatives are made of.
#[derive(Clone)]
struct Pass {
    /// q, for each label.
    chances: Vec<Lanes>,
    /// For each i from 0 to K, the chances under q of the counts 0…M among the first i labels.
    counts: Vec<Lanes>,
    /// The weights over Z, averaged over the labels from the present one on.
    averaged: Vec<Lanes>,
    total: Lanes,
    /// Under the model, the probability of each count and of each label.
    shares: Vec<Lanes>,
    marginals: Vec<Lanes>,
}

/// Working memory for one task.
#[derive(Clone)]
struct Workspace {
    /// The centred log-odds, for each label.
    inputs: Vec<Lanes>,
    /// The model, and the same given the rows' known labels.
    free: Pass,
    given: Pass,
    /// Each label's two derivatives and three second derivatives, summed within each lane.
    sums: Vec<[Lanes; 5]>,
}

impl<'a> Likelihood<'a> {
    pub(super) fn new(sample: &'a Sample, platt: &Platt, width: usize) -> Self {
        let (mut centres, mut lines) = (Vec::new(), Vec::new());
        for (label, column) in sample.columns.iter().enumerate() {
            let known = column.positives.len() + column.negatives.len();
            let centre = column.positives.iter().chain(&column.negatives).sum::<f64>() / known.max(1) as f64;
            centres.push(centre);
            lines.push([platt.slopes[label], platt.intercepts[label] + platt.slopes[label] * centre]);
        }
        Self { sample, centres, platt: lines, width, vectors: pulp::Arch::new() }
    }

    /// Platt's fit, with equal weights.
    pub(super) fn start(&self) -> Vec<f64> {
        [self.platt.as_flattened(), &vec![0.0; self.width]].concat()
    }

    /// Each label's (a, b), and w.
    pub(super) fn split<'p>(&self, parameters: &'p [f64]) -> (&'p [[f64; 2]], Vec<f64>) {
        let (lines, log_weights) = parameters.split_at(2 * self.sample.labels);
        let weights = log_weights.iter().map(|log| log.clamp(-MAX_LOG_WEIGHT, MAX_LOG_WEIGHT).exp());
        (lines.as_chunks().0, weights.collect())
    }

    pub(super) fn evaluate(&self, parameters: &[f64]) -> Evaluation {
        let (labels, (lines, weights)) = (self.sample.labels, self.split(parameters));
        let zeros = |length| vec![[0.0; LANES]; length];
        let pass = Pass {
            chances: zeros(labels),
            counts: Vec::new(),
            averaged: zeros(self.width),
            total: [0.0; LANES],
            shares: zeros(self.width),
            marginals: zeros(labels),
        };
        let workspace =
            Workspace { inputs: zeros(labels), free: pass.clone(), given: pass, sums: Vec::new() };
        let tasks = (0..self.sample.rows()).into_par_iter().step_by(ROWS_PER_TASK);
        let parts = tasks.map_with(workspace, |workspace, start| {
            self.vectors.dispatch(Task { likelihood: self, start, lines, weights: &weights, workspace })
        });

        let mut sum = Evaluation::zero(labels, self.width);
        for part in parts.collect::<Vec<_>>() {
            sum.add(&part);
        }
        self.add_prior(lines, &parameters[2 * labels..], &mut sum);
        sum
    }

    fn add_prior(&self, lines: &[[f64; 2]], log_weights: &[f64], sum: &mut Evaluation) {
        let pairs = || lines.iter().zip(&self.platt);
        let scale = (SLOPE_PRECISION * pairs().map(|([a, _], [a0, _])| a * a0).sum::<f64>()
            + SHARED_PRECISION)
            / (SLOPE_PRECISION * self.platt.iter().map(|[a0, _]| a0 * a0).sum::<f64>() + SHARED_PRECISION);
        let shift = INTERCEPT_PRECISION * pairs().map(|([_, b], [_, b0])| b - b0).sum::<f64>()
            / (INTERCEPT_PRECISION * lines.len() as f64 + SHARED_PRECISION);
        sum.value += SHARED_PRECISION * ((scale - 1.0).powi(2) + shift.powi(2)) / 2.0;
        for (label, ([a, b], [a0, b0])) in pairs().enumerate() {
            let (slope, intercept) = (a - scale * a0, b - b0 - shift);
            sum.value +=
                (SLOPE_PRECISION * slope * slope + INTERCEPT_PRECISION * intercept * intercept) / 2.0;
            sum.gradient[2 * label] += SLOPE_PRECISION * slope;
            sum.gradient[2 * label + 1] += INTERCEPT_PRECISION * intercept;
            sum.curvatures[label] +=
                Hessian { slope: SLOPE_PRECISION, mixed: 0.0, intercept: INTERCEPT_PRECISION };
        }
        for (count, &log_weight) in log_weights.iter().enumerate() {
            let gradient = &mut sum.gradient[2 * lines.len() + count];
            if log_weight.abs() > MAX_LOG_WEIGHT {
                *gradient = 0.0;
            }
            *gradient += WEIGHT_PRECISION * log_weight;
            sum.value += WEIGHT_PRECISION * log_weight * log_weight / 2.0;
            sum.shared_curvatures[count] += WEIGHT_PRECISION;
        }
    }
}

/// The sum over one task's rows, which is compiled once for each instruction set.
struct Task<'a> {
    likelihood: &'a Likelihood<'a>,
    start: usize,
    lines: &'a [[f64; 2]],
    weights: &'a [f64],
    workspace: &'a mut Workspace,
}

impl pulp::WithSimd for Task<'_> {
    type Output = Evaluation;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(mut self, _simd: S) -> Evaluation {
        let mut sum = Evaluation::zero(self.lines.len(), self.weights.len());
        self.workspace.sums.clear();
        self.workspace.sums.resize(self.lines.len(), [[0.0; LANES]; 5]);
        let end = self.likelihood.sample.rows().min(self.start + ROWS_PER_TASK);
        for first in (self.start..end).step_by(LANES) {
            self.add_block(first..end.min(first + LANES), &mut sum);
        }
        for (label, sums) in self.workspace.sums.iter().enumerate() {
            let [by_slope, by_intercept, slope, mixed, intercept] = sums.map(|lanes| lanes.iter().sum());
            (sum.gradient[2 * label], sum.gradient[2 * label + 1]) = (by_slope, by_intercept);
            sum.curvatures[label] = Hessian { slope, mixed, intercept };
        }
        sum
    }
}

impl Task<'_> {
    /// Adds these rows, one in each lane. P(known labels) is their chance under q, times Z given them, over Z.
    #[inline(always)]
    fn add_block(&mut self, rows: std::ops::Range<usize>, sum: &mut Evaluation) {
        // Spare lanes repeat the last row, and are not added.
        let used: Lanes = from_fn(|lane| f64::from(lane < rows.len()));
        let (if_independent, is_complete) = self.tilt(from_fn(|lane| (rows.start + lane).min(rows.end - 1)));
        let Workspace { inputs, free, given, sums } = &mut *self.workspace;
        free.run(self.weights);
        if is_complete {
            given.look_up(self.weights);
        } else {
            given.run(self.weights);
        }

        for lane in 0..rows.len() {
            sum.value += if_independent[lane] + (free.total[lane] / given.total[lane]).ln();
            for (count, (share, given)) in free.shares.iter().zip(&given.shares).enumerate() {
                sum.gradient[2 * inputs.len() + count] += share[lane] - given[lane];
                sum.shared_curvatures[count] += share[lane] * (1.0 - share[lane]);
            }
        }
        for (label, sums) in sums.iter_mut().enumerate() {
            let (input, marginal, given) = (inputs[label], free.marginals[label], given.marginals[label]);
            for lane in 0..LANES {
                let residual = used[lane] * (marginal[lane] - given[lane]);
                let variance = used[lane] * marginal[lane] * (1.0 - marginal[lane]);
                sums[0][lane] += residual * input[lane];
                sums[1][lane] += residual;
                sums[2][lane] += variance * input[lane] * input[lane];
                sums[3][lane] += variance * input[lane];
                sums[4][lane] += variance;
            }
        }
    }

    /// Works out q for both passes. Gives the known labels' log-loss under q, and whether all labels are known.
    #[inline(always)]
    fn tilt(&mut self, rows: [usize; LANES]) -> (Lanes, bool) {
        let (sample, labels) = (self.likelihood.sample, self.lines.len());
        let Workspace { inputs, free, given, .. } = &mut *self.workspace;
        // A missing truth is −1 here. Row by row is the order of the sample's memory.
        let mut is_complete = true;
        for (lane, row) in rows.into_iter().enumerate() {
            let cells = row * labels..(row + 1) * labels;
            let cells = sample.log_odds[cells.clone()].iter().zip(&sample.truth[cells]);
            for ((input, given), (&log_odds, truth)) in inputs.iter_mut().zip(&mut given.chances).zip(cells) {
                (input[lane], given[lane]) = (log_odds, truth.map_or(-1.0, f64::from));
                is_complete &= truth.is_some();
            }
        }

        // ln(1 + eˣ) is max(x, 0) + ln(1 + e^−|x|), so one logarithm serves many labels.
        let (mut loss, mut product) = ([0.0; LANES], [1.0; LANES]);
        for (label, &[slope, intercept]) in self.lines.iter().enumerate() {
            let centre = self.likelihood.centres[label];
            let (mut input, mut truth, mut chance) = (inputs[label], given.chances[label], [0.0; LANES]);
            for lane in 0..LANES {
                input[lane] -= centre;
                let log_odds = slope * input[lane] + intercept;
                let (small, is_known) = (exp(-log_odds.abs()), truth[lane] >= 0.0);
                chance[lane] = if log_odds > 0.0 { 1.0 } else { small } / (1.0 + small);
                loss[lane] += if is_known { greater(log_odds, 0.0) - truth[lane] * log_odds } else { 0.0 };
                product[lane] *= if is_known { 1.0 + small } else { 1.0 };
                truth[lane] = if is_known { truth[lane] } else { chance[lane] };
            }
            (inputs[label], given.chances[label], free.chances[label]) = (input, truth, chance);
            if (labels - 1 - label).is_multiple_of(LABELS_PER_LOGARITHM) {
                loss = from_fn(|lane| loss[lane] + product[lane].ln());
                product = [1.0; LANES];
            }
        }
        (loss, is_complete)
    }
}

impl Pass {
    /// The forward and backward passes of [`crate::coupling`], for all lanes at once.
    #[inline(always)]
    fn run(&mut self, weights: &[f64]) {
        let (labels, width) = (self.chances.len(), weights.len());
        self.counts.resize((labels + 1) * width, [0.0; LANES]);
        self.counts[0] = [1.0; LANES];
        for (label, &chance) in self.chances.iter().enumerate() {
            let (before, after) = self.counts[label * width..][..2 * width].split_at_mut(width);
            let mut rising = [0.0; LANES];
            for (after, &before) in after.iter_mut().zip(&*before) {
                for lane in 0..LANES {
                    let leaving = before[lane] * chance[lane];
                    after[lane] = flush(before[lane] * (1.0 - chance[lane]) + rising[lane]);
                    rising[lane] = leaving;
                }
            }
            for (last, rising) in after[width - 1].iter_mut().zip(rising) {
                *last += rising;
            }
        }

        let counts = &self.counts[labels * width..];
        self.total =
            from_fn(|lane| counts.iter().zip(weights).map(|(count, weight)| count[lane] * weight).sum());
        for (count, weight) in weights.iter().enumerate() {
            self.averaged[count] = self.total.map(|total| weight / total);
            self.shares[count] = from_fn(|lane| counts[count][lane] * self.averaged[count][lane]);
        }
        for (label, &chance) in self.chances.iter().enumerate().rev() {
            let (mut more, mut sum) = (self.averaged[width - 1], [0.0; LANES]);
            for (averaged, &count) in
                self.averaged.iter_mut().zip(&self.counts[label * width..][..width]).rev()
            {
                let same = *averaged;
                for lane in 0..LANES {
                    sum[lane] += count[lane] * more[lane];
                    averaged[lane] = same[lane] * (1.0 - chance[lane]) + more[lane] * chance[lane];
                }
                more = same;
            }
            for lane in 0..LANES {
                self.marginals[label][lane] = sum[lane] * chance[lane];
            }
        }
    }

    /// The same where every chance is 0 or 1.
    #[inline(always)]
    fn look_up(&mut self, weights: &[f64]) {
        self.marginals.copy_from_slice(&self.chances);
        self.shares.fill([0.0; LANES]);
        let counts =
            self.chances.iter().fold([0.0; LANES], |sum, chance| from_fn(|lane| sum[lane] + chance[lane]));
        for (lane, count) in counts.into_iter().enumerate() {
            let count = (count as usize).min(weights.len() - 1);
            (self.shares[count][lane], self.total[lane]) = (1.0, weights[count]);
        }
    }
}
