//! Platt's form, with labels that are coupled through their number.
//!
//! A row with log-odds s has θ = a·s + b for each label, and
//!
//! ```text
//! P(y | row) = w(|y|) · exp(θ·y) / Z
//! ```
//!
//! w can say that every row has a label, that few have more than two, or that a row's labels share a hidden shift.
//! With each label's log-odds centred on their mean, and Platt's fit as (a₀, b₀), the fit minimises
//!
//! ```text
//! −Σ ln P(known labels | row) + 2‖a − γ·a₀‖² + ½‖b − b₀ − δ‖² + ⅛‖ln w‖² + ((γ − 1)² + δ²)/200
//! ```
//!
//! γ and δ are at their best, so all labels can move together almost freely. The last term only keeps a fit finite
//! where the scores separate the truth.

use std::array::from_fn;

use demur_core::platt::Hessian;
use demur_core::{Cancelled, Observer, sigmoid};
use serde::{Deserialize, Serialize};

use crate::calibrate::clip::Clip;
use crate::calibrate::lbfgs::{self, Evaluation};
use crate::calibrate::likelihood::{Block, Forecasts, Likelihood, Weights};
use crate::calibrate::platt::Platt;
use crate::calibrate::sample::Sample;
use crate::calibrate::stored::{check_parameters, require};
use crate::coupling::ForwardBackward;
use crate::{Error, LabelDistribution};

/// w is constant from this count on at the latest. Fitting and deciding take time in proportion to it.
const MAX_COUNT: usize = 100;
/// ln w counts as no further from 0 than this.
const MAX_LOG_WEIGHT: f64 = 30.0;

/// The second derivatives of the four terms of the prior.
const SLOPE_PRECISION: f64 = 4.0;
const INTERCEPT_PRECISION: f64 = 1.0;
const WEIGHT_PRECISION: f64 = 0.25;
const SHARED_PRECISION: f64 = 0.01;

const LANES: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Count {
    clip: Clip,
    /// a.
    pub(super) slopes: Vec<f64>,
    /// b.
    pub(super) intercepts: Vec<f64>,
    /// w for the counts from 0 upwards. The last also serves all larger counts.
    weights: Vec<f64>,
}

impl Count {
    /// Also says whether the solver converged.
    pub(super) fn fit(
        sample: &Sample,
        platt: &Platt,
        tolerance: f64,
        observer: &dyn Observer,
    ) -> Result<(Self, bool), Cancelled> {
        let (mut centres, mut start) = (Vec::new(), Vec::new());
        for (label, column) in sample.columns.iter().enumerate() {
            let centre =
                column.iter().flatten().sum::<f64>() / (column[0].len() + column[1].len()).max(1) as f64;
            centres.push(centre);
            start.push([platt.slopes[label], platt.intercepts[label] + platt.slopes[label] * centre]);
        }
        let weights_of = |logs: &[f64]| -> Vec<f64> {
            logs.iter().map(|log| log.clamp(-MAX_LOG_WEIGHT, MAX_LOG_WEIGHT).exp()).collect()
        };
        let evaluate = |lines: &[[f64; 2]], log_weights: &[f64]| {
            let mut sum = Evaluation::zero(lines.len(), log_weights.len());
            let weights = CountWeights { weights: weights_of(log_weights), ..CountWeights::default() };
            Likelihood { sample, centres: &centres, lines, weights }.add_to(&mut sum);
            add_prior(lines, &start, log_weights, &mut sum);
            sum
        };
        let best =
            lbfgs::minimise(evaluate, &start, &vec![0.0; last_count(sample) + 1], tolerance, observer)?;
        let (slopes, intercepts) =
            best.lines.iter().zip(&centres).map(|([a, b], centre)| (a, b - a * centre)).unzip();
        Ok((
            Self { clip: sample.clip, slopes, intercepts, weights: weights_of(&best.shared) },
            best.converged,
        ))
    }

    pub(super) fn forecasts(&self, sample: &Sample) -> Vec<Forecasts> {
        let lines: Vec<_> = self.slopes.iter().zip(&self.intercepts).map(|(&a, &b)| [a, b]).collect();
        let weights = CountWeights { weights: self.weights.clone(), ..CountWeights::default() };
        Likelihood { sample, centres: &vec![0.0; lines.len()], lines: &lines, weights }.forecasts()
    }

    pub(crate) fn fill(
        &self,
        probabilities: &[f64],
        distribution: &mut LabelDistribution,
    ) -> Result<(), Error> {
        let chance = |(label, &p): (usize, &f64)| {
            sigmoid(self.slopes[label] * self.clip.log_odds(p) + self.intercepts[label])
        };
        let chances: Vec<f64> = probabilities.iter().enumerate().map(chance).collect();
        distribution.set_coupled(&chances, &self.weights)
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        self.clip.check()?;
        check_parameters(&[&self.slopes, &self.intercepts])?;
        require((1..=MAX_COUNT + 1).contains(&self.weights.len()), "it has too few or too many weights")?;
        let is_in_range = |weight: &f64| weight.ln().abs() <= MAX_LOG_WEIGHT + 1.0;
        require(self.weights.iter().all(is_in_range), "one of its weights is out of range")
    }
}

/// M: two past the 99th percentile of the rows' numbers of relevant labels.
fn last_count(sample: &Sample) -> usize {
    let relevant = |row: &[Option<bool>]| row.iter().filter(|&&label| label == Some(true)).count();
    let mut counts: Vec<usize> = sample.truth.chunks(sample.labels).map(relevant).collect();
    let percentile = *counts.select_nth_unstable(sample.rows * 99 / 100).1;
    (percentile + 2).min(sample.labels).min(MAX_COUNT)
}

fn add_prior(lines: &[[f64; 2]], platt: &[[f64; 2]], log_weights: &[f64], sum: &mut Evaluation) {
    let pairs = || lines.iter().zip(platt);
    let scale = (SLOPE_PRECISION * pairs().map(|([a, _], [a0, _])| a * a0).sum::<f64>() + SHARED_PRECISION)
        / (SLOPE_PRECISION * platt.iter().map(|[a0, _]| a0 * a0).sum::<f64>() + SHARED_PRECISION);
    let shift = INTERCEPT_PRECISION * pairs().map(|([_, b], [_, b0])| b - b0).sum::<f64>()
        / (INTERCEPT_PRECISION * lines.len() as f64 + SHARED_PRECISION);
    sum.value += SHARED_PRECISION * ((scale - 1.0).powi(2) + shift.powi(2)) / 2.0;
    for (label, ([a, b], [a0, b0])) in pairs().enumerate() {
        let precision = Hessian { slope: SLOPE_PRECISION, mixed: 0.0, intercept: INTERCEPT_PRECISION };
        sum.add_prior(label, [a - scale * a0, b - b0 - shift], precision);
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

#[derive(Clone, Default)]
struct CountWeights {
    weights: Vec<f64>,
    pass: ForwardBackward<LANES>,
}

impl Weights<LANES> for CountWeights {
    #[inline(always)]
    fn reweight(&mut self, block: &mut Block<LANES>) {
        let total = self.pass.run(&mut block.marginals, &self.weights);
        block.derivatives.clear();
        block
            .derivatives
            .extend(self.pass.shares.iter().map(|&share| [share, share.map(|it| it * (1.0 - it))]));
        let given_total = if block.is_complete {
            let counts = block.given.iter().fold([0.0; LANES], |sum, y| from_fn(|lane| sum[lane] + y[lane]));
            let counts = counts.map(|count| (count as usize).min(self.weights.len() - 1));
            (0..LANES).for_each(|lane| block.derivatives[counts[lane]][0][lane] -= 1.0);
            counts.map(|count| self.weights[count])
        } else {
            let given_total = self.pass.run(&mut block.given, &self.weights);
            for ([derivative, _], share) in block.derivatives.iter_mut().zip(&self.pass.shares) {
                *derivative = from_fn(|lane| derivative[lane] - share[lane]);
            }
            given_total
        };
        block.loss = from_fn(|lane| block.loss[lane] + (total[lane] / given_total[lane]).ln());
    }
}
