//! Platt scaling: p′ = σ(a·s + b) with a ≥ 0, where s is the log-odds of p.
//!
//! One (a, b) for all labels minimises the summed log-loss plus ½‖(a, b) − (1, 0)‖². Then each label's own minimises
//! its log-loss plus ½‖(a, b) − pooled‖². So a rare label borrows from the others.

use demur_core::platt::{Hessian, Objective, Sigmoid};
use demur_core::{Cancelled, Observer, sigmoid};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::calibrate::clip::Clip;
use crate::calibrate::sample::{LabelSample, Sample};
use crate::calibrate::stored::{check_parameters, reordered, require};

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
        let sigmoids = sample.columns.par_chunks(1).map(|column| fit_sigmoid(column, pooled, observer));
        let sigmoids: Vec<Sigmoid> = sigmoids.collect::<Result<_, _>>()?;
        Ok(Self {
            clip: sample.clip,
            slopes: sigmoids.iter().map(|sigmoid| sigmoid.slope).collect(),
            intercepts: sigmoids.iter().map(|sigmoid| sigmoid.intercept).collect(),
        })
    }

    pub(crate) fn labels(&self) -> usize {
        self.slopes.len()
    }

    pub(crate) fn reordered(&self, order: &[usize]) -> Self {
        Self {
            clip: self.clip,
            slopes: reordered(&self.slopes, order),
            intercepts: reordered(&self.intercepts, order),
        }
    }

    pub(crate) fn apply(&self, label: usize, p: f64) -> f64 {
        sigmoid(self.slopes[label] * self.clip.log_odds(p) + self.intercepts[label])
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        self.clip.check()?;
        check_parameters(&self.slopes, self.labels())?;
        check_parameters(&self.intercepts, self.labels())?;
        require(self.slopes.iter().all(|&slope| slope >= 0.0), "one of its slopes is negative")
    }
}

/// The best sigmoid that does not fall, for these labels together.
fn fit_sigmoid(
    labels: &[LabelSample],
    prior: Sigmoid,
    observer: &dyn Observer,
) -> Result<Sigmoid, Cancelled> {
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

fn objective(labels: &[LabelSample], prior: Sigmoid, sigmoid: Sigmoid) -> Objective {
    let of_label = |label: &LabelSample| {
        let mut part = Objective::default();
        for (scores, target) in [(&label.positives, 1.0), (&label.negatives, 0.0)] {
            part.add_log_loss(sigmoid, scores.iter().map(|&score| (score, target)));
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
