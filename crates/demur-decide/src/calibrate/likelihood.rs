//! The likelihood of the count and joint models, which both reweight independent labels. For a row with log-odds s,
//!
//! ```text
//! P(y | row) = w(y) · Π qᵢ^yᵢ·(1 − qᵢ)^(1 − yᵢ) / Z,    q = σ(a·(s − centre) + b)
//! ```
//!
//! So the chance of a row's known labels is their chance under q, times Z given them, over Z. Its derivative by a
//! label's log-odds is the label's marginal given them, less its marginal.

use std::array::from_fn;

use demur_core::platt::Hessian;
use rayon::prelude::*;

use crate::calibrate::lbfgs::Evaluation;
use crate::calibrate::sample::Sample;
use crate::lanes::{greater, logistic, vectorised};

/// Sums are taken within this many rows and then in order, so that the threads change nothing.
const ROWS_PER_TASK: usize = 512;
/// A label's factor in the likelihood is at most 2, so one logarithm serves this many without overflow.
const LABELS_PER_LOGARITHM: usize = 1_000;

/// N rows side by side, so that each step is a few vector instructions. The lists have an entry for each label.
pub(super) struct Block<const N: usize> {
    /// Spare lanes repeat the last row, and are not added.
    pub(super) rows: [usize; N],
    used: usize,
    /// s − centre.
    inputs: Vec<[f64; N]>,
    /// 1 for relevant, −1 for irrelevant, and 0 for missing.
    pub(super) truth: Vec<[f64; N]>,
    pub(super) is_complete: bool,
    /// Those of q, and the sum of their softplus.
    pub(super) log_odds: Vec<[f64; N]>,
    pub(super) log_normaliser: [f64; N],
    /// Each label's probability, the same given the known labels, and the log-loss of those. They are under q until
    /// they are reweighted.
    pub(super) marginals: Vec<[f64; N]>,
    pub(super) given: Vec<[f64; N]>,
    pub(super) loss: [f64; N],
    /// For each of w's parameters, the first and second derivatives of the loss.
    pub(super) derivatives: Vec<[[f64; N]; 2]>,
}

/// w, with one task's working memory.
pub(super) trait Weights<const N: usize>: Clone + Sync {
    /// Turns a block under q into one under the model. It is [`vectorised`].
    fn reweight(&mut self, block: &mut Block<N>);
}

/// What a model says of some rows.
#[derive(Clone, Default)]
pub(super) struct Forecasts {
    /// Row after row.
    pub(super) marginals: Vec<f64>,
    /// Each row's log-loss of its known labels together.
    pub(super) set_losses: Vec<f64>,
}

/// A model on some rows.
pub(super) struct Likelihood<'a, W, const N: usize> {
    pub(super) sample: &'a Sample,
    pub(super) centres: &'a [f64],
    /// Each label's a and b.
    pub(super) lines: &'a [[f64; 2]],
    pub(super) weights: W,
}

impl<W: Weights<N>, const N: usize> Likelihood<'_, W, N> {
    /// Adds the log-loss of all rows, and its derivatives.
    pub(super) fn add_to(&self, sum: &mut Evaluation) {
        let (labels, shared) = (self.lines.len(), sum.shared_curvatures.len());
        // In each lane: the loss, each label's two first and three second derivatives, and those of w's parameters.
        let blank = ([0.0; N], vec![[[0.0; N]; 5]; labels], vec![[[0.0; N]; 2]; shared]);
        let parts = self.by_task(
            blank,
            #[inline(always)]
            |(loss, by_label, by_shared), block| {
                let used: [f64; N] = from_fn(|lane| f64::from(lane < block.used));
                let add = |sums: &mut [f64; N], terms: &[f64; N]| {
                    (0..N).for_each(|lane| sums[lane] += used[lane] * terms[lane]);
                };
                add(loss, &block.loss);
                for (sums, terms) in
                    by_shared.as_flattened_mut().iter_mut().zip(block.derivatives.as_flattened())
                {
                    add(sums, terms);
                }
                for (label, sums) in by_label.iter_mut().enumerate() {
                    let (input, marginal, given) =
                        (block.inputs[label], block.marginals[label], block.given[label]);
                    for lane in 0..N {
                        let residual = used[lane] * (marginal[lane] - given[lane]);
                        let variance = used[lane] * marginal[lane] * (1.0 - marginal[lane]);
                        sums[0][lane] += residual * input[lane];
                        sums[1][lane] += residual;
                        sums[2][lane] += variance * input[lane] * input[lane];
                        sums[3][lane] += variance * input[lane];
                        sums[4][lane] += variance;
                    }
                }
            },
        );
        let total = |lanes: [f64; N]| lanes.iter().sum::<f64>();
        for (loss, by_label, by_shared) in parts {
            sum.value += total(loss);
            for (label, sums) in by_label.into_iter().enumerate() {
                let [by_slope, by_intercept, slope, mixed, intercept] = sums.map(total);
                sum.gradient[2 * label] += by_slope;
                sum.gradient[2 * label + 1] += by_intercept;
                sum.curvatures[label] += Hessian { slope, mixed, intercept };
            }
            for (at, [first, second]) in by_shared.into_iter().enumerate() {
                sum.gradient[2 * labels + at] += total(first);
                sum.shared_curvatures[at] += total(second);
            }
        }
    }

    pub(super) fn forecasts(&self) -> Vec<Forecasts> {
        self.by_task(Forecasts::default(), |forecasts, block| {
            for lane in 0..block.used {
                forecasts.marginals.extend(block.marginals.iter().map(|marginal| marginal[lane].min(1.0)));
                forecasts.set_losses.push(block.loss[lane]);
            }
        })
    }

    /// Adds each task's blocks to its own copy of `blank`.
    fn by_task<T: Clone + Send + Sync>(&self, blank: T, add: impl Fn(&mut T, &Block<N>) + Sync) -> Vec<T> {
        let task = |start: usize| {
            let (mut sum, mut weights) = (blank.clone(), self.weights.clone());
            let (end, lanes) =
                (self.sample.rows.min(start + ROWS_PER_TASK), vec![[0.0; N]; self.lines.len()]);
            let mut block = Block {
                rows: [0; N],
                used: 0,
                inputs: lanes.clone(),
                truth: lanes.clone(),
                is_complete: true,
                log_odds: lanes.clone(),
                log_normaliser: [0.0; N],
                marginals: lanes.clone(),
                given: lanes,
                loss: [0.0; N],
                derivatives: Vec::new(),
            };
            vectorised(
                #[inline(always)]
                || {
                    for first in (start..end).step_by(N) {
                        (block.rows, block.used) =
                            (from_fn(|lane| (first + lane).min(end - 1)), N.min(end - first));
                        self.fill(&mut block);
                        weights.reweight(&mut block);
                        add(&mut sum, &block);
                    }
                },
            );
            sum
        };
        (0..self.sample.rows).into_par_iter().step_by(ROWS_PER_TASK).map(task).collect()
    }

    /// Works out the block's rows under q.
    #[inline(always)]
    fn fill(&self, block: &mut Block<N>) {
        let labels = self.lines.len();
        block.is_complete = true;
        for (lane, row) in block.rows.into_iter().enumerate() {
            let cells = row * labels..(row + 1) * labels;
            block.is_complete &=
                self.sample.truth[cells.clone()].iter().fold(true, |all, it| all & it.is_some());
            let cells = self.sample.log_odds[cells.clone()].iter().zip(&self.sample.truth[cells]);
            for ((input, sign), (&log_odds, &truth)) in
                block.inputs.iter_mut().zip(&mut block.truth).zip(cells)
            {
                input[lane] = log_odds;
                sign[lane] = [-1.0, 1.0, 0.0][truth.map_or(2, usize::from)];
            }
        }

        // softplus(x) is max(x, 0) + ln(1 + e^−|x|), so one logarithm serves many labels.
        let (mut loss, mut normaliser) = ([0.0; N], [0.0; N]);
        let (mut known_product, mut product) = ([1.0; N], [1.0; N]);
        for (label, (&[slope, intercept], centre)) in self.lines.iter().zip(self.centres).enumerate() {
            let (mut input, truth) = (block.inputs[label], block.truth[label]);
            let (mut log_odds, mut chance, mut given) = ([0.0; N], [0.0; N], [0.0; N]);
            for lane in 0..N {
                input[lane] -= centre;
                log_odds[lane] = slope * input[lane] + intercept;
                let (own, factor) = logistic(log_odds[lane]);
                chance[lane] = own;
                let is_known = truth[lane].abs();
                given[lane] = greater(truth[lane], 0.0) + (1.0 - is_known) * own;
                loss[lane] += greater(-truth[lane] * log_odds[lane], 0.0);
                known_product[lane] *= greater(is_known * factor, 1.0);
                normaliser[lane] += greater(log_odds[lane], 0.0);
                product[lane] *= factor;
            }
            (block.inputs[label], block.log_odds[label]) = (input, log_odds);
            (block.marginals[label], block.given[label]) = (chance, given);
            if (labels - 1 - label).is_multiple_of(LABELS_PER_LOGARITHM) {
                loss = from_fn(|lane| loss[lane] + known_product[lane].ln());
                normaliser = from_fn(|lane| normaliser[lane] + product[lane].ln());
                (known_product, product) = ([1.0; N], [1.0; N]);
            }
        }
        (block.loss, block.log_normaliser) = (loss, normaliser);
    }
}
