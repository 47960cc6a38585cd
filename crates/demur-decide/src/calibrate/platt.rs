//! Platt scaling: p′ = σ(a·s + b) with a ≥ 0, where s is the log-odds of p.
//!
//! One (a, b) for all labels minimises the summed log-loss plus ½‖(a, b) − (1, 0)‖². Then each label's own minimises
//! its log-loss plus ½‖(a, b) − pooled‖². So a rare label borrows from the others. One that is seldom listed keeps
//! the pooled pair.

use demur_core::platt::{Hessian, Objective, Sigmoid};
use demur_core::{Cancelled, Observer, sigmoid};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::calibrate::clip::Clip;
use crate::calibrate::sample::{ByTruth, Sample};
use crate::calibrate::stored::{check_parameters, require};
use crate::lanes::{greater, logistic, vectorised};

/// Two parameters would learn fewer listed scores by heart, and a policy that is tuned on the same rows would trust them.
const MIN_LISTED_SCORES: usize = 30;
/// Scores are worked on this many at once, side by side. The compiler does not vectorise a loop over 8.
const LANES: usize = 32;
/// A score's factor in the likelihood is at most 2, so one logarithm in each lane serves this many without overflow.
const SCORES_PER_LOGARITHM: usize = 1_000 * LANES;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Platt {
    clip: Clip,
    pub(crate) slopes: Vec<f64>,
    pub(crate) intercepts: Vec<f64>,
}

impl Platt {
    pub(crate) fn fit(sample: &Sample, observer: &dyn Observer) -> Result<Self, Cancelled> {
        let pooled = fit_sigmoid(&sample.columns, Sigmoid { slope: 1.0, intercept: 0.0 }, observer)?;
        let sigmoids = sample.columns.par_chunks(1).map(|column| {
            let scores: usize = column[0].iter().map(Vec::len).sum();
            if sample.is_listed && scores < MIN_LISTED_SCORES {
                Ok(pooled)
            } else {
                fit_sigmoid(column, pooled, observer)
            }
        });
        let sigmoids: Vec<Sigmoid> = sigmoids.collect::<Result<_, _>>()?;
        let (slopes, intercepts) = sigmoids.iter().map(|sigmoid| (sigmoid.slope, sigmoid.intercept)).unzip();
        Ok(Self { clip: sample.clip, slopes, intercepts })
    }

    pub(crate) fn apply(&self, label: usize, p: f64) -> f64 {
        sigmoid(self.slopes[label] * self.clip.log_odds(p) + self.intercepts[label])
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        self.clip.check()?;
        check_parameters(&[&self.slopes, &self.intercepts])?;
        require(self.slopes.iter().all(|&slope| slope >= 0.0), "one of its slopes is negative")
    }
}

/// The best sigmoid that does not fall, for these labels together.
fn fit_sigmoid(labels: &[ByTruth], prior: Sigmoid, observer: &dyn Observer) -> Result<Sigmoid, Cancelled> {
    let evaluate = |sigmoid| observer.check_cancelled().map(|()| objective(labels, prior, sigmoid));
    let (free, _) = prior.minimise(evaluate)?;
    if free.slope >= 0.0 {
        return Ok(free);
    }
    // The objective is convex, so the best is flat. Without its derivatives, the slope stays at 0.
    let (flat, _) = Sigmoid::default().minimise(|sigmoid| {
        let mut objective = evaluate(sigmoid)?;
        (objective.gradient[0], objective.hessian.mixed) = (0.0, 0.0);
        Ok(objective)
    })?;
    Ok(flat)
}

fn objective(labels: &[ByTruth], prior: Sigmoid, sigmoid: Sigmoid) -> Objective {
    let of_label = |label: &ByTruth| {
        let mut part = Objective::default();
        for (scores, target) in label.iter().zip([0.0, 1.0]) {
            for scores in scores.chunks(SCORES_PER_LOGARITHM) {
                part += vectorised(
                    #[inline(always)]
                    || log_loss(sigmoid, scores, target),
                );
            }
        }
        part
    };
    let gradient = [sigmoid.slope - prior.slope, sigmoid.intercept - prior.intercept];
    let value = (gradient[0].powi(2) + gradient[1].powi(2)) / 2.0;
    let mut sum = Objective { value, gradient, hessian: Hessian::IDENTITY, points: 0 };
    // Added in order, so that the threads change nothing.
    for part in labels.par_iter().map(of_label).collect::<Vec<_>>() {
        sum += part;
    }
    sum
}

/// [`Objective::add_log_loss`] for scores with one target.
#[inline(always)]
fn log_loss(sigmoid: Sigmoid, scores: &[f64], target: f64) -> Objective {
    let (blocks, rest) = scores.as_chunks::<LANES>();
    let (mut sums, mut product) = ([[0.0; LANES]; 6], [1.0; LANES]);
    for &scores in blocks {
        for lane in 0..LANES {
            let (score, log_odds) = (scores[lane], sigmoid.log_odds(scores[lane]));
            let (chance, factor) = logistic(log_odds);
            let (residual, variance) = (chance - target, chance * (1.0 - chance));
            product[lane] *= factor;
            sums[0][lane] += greater(log_odds, 0.0) - target * log_odds;
            sums[1][lane] += residual * score;
            sums[2][lane] += residual;
            sums[3][lane] += variance * score * score;
            sums[4][lane] += variance * score;
            sums[5][lane] += variance;
        }
    }
    let [linear, by_slope, by_intercept, slope, mixed, intercept] =
        sums.map(|lanes| lanes.iter().sum::<f64>());
    let mut objective = Objective {
        value: linear + product.iter().map(|product| product.ln()).sum::<f64>(),
        gradient: [by_slope, by_intercept],
        hessian: Hessian { slope, mixed, intercept },
        points: blocks.len() * LANES,
    };
    objective.add_log_loss(sigmoid, rest.iter().map(|&score| (score, target)));
    objective
}
