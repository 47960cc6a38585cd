//! Platt's form, with labels that are coupled through their number.
//!
//! A row with log-odds s has θ = a·s + b for each label, and
//!
//! ```text
//! P(y | row) = w(|y|) · exp(θ·y) / Z
//! ```
//!
//! w can say that every row has a label, that few have more than two, or that a row's labels share a hidden shift.

mod likelihood;

use demur_core::{Cancelled, Observer, sigmoid};
use serde::{Deserialize, Serialize};

use self::likelihood::{Likelihood, MAX_LOG_WEIGHT};
use crate::calibrate::clip::Clip;
use crate::calibrate::lbfgs::{self, Fitted};
use crate::calibrate::platt::Platt;
use crate::calibrate::sample::Sample;
use crate::calibrate::stored::{check_parameters, reordered, require};
use crate::{Error, LabelDistribution};

/// w is constant from this count on at the latest. Fitting and deciding take time in proportion to it.
const MAX_COUNT: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Count {
    clip: Clip,
    /// a.
    slopes: Vec<f64>,
    /// b.
    intercepts: Vec<f64>,
    /// w for the counts from 0 upwards. The last also serves all larger counts.
    weights: Vec<f64>,
}

impl Count {
    pub(super) fn fit(
        sample: &Sample,
        platt: &Platt,
        tolerance: f64,
        observer: &dyn Observer,
    ) -> Result<Fitted<Self>, Cancelled> {
        let likelihood = Likelihood::new(sample, platt, last_count(sample) + 1);
        let minimum =
            lbfgs::minimise(|point| likelihood.evaluate(point), likelihood.start(), tolerance, observer)?;
        let (lines, weights) = likelihood.split(&minimum.model);
        let model = Self {
            clip: sample.clip,
            slopes: lines.iter().map(|&[slope, _]| slope).collect(),
            intercepts: lines
                .iter()
                .zip(&likelihood.centres)
                .map(|([a, b], centre)| b - a * centre)
                .collect(),
            weights,
        };
        Ok(Fitted { model, converged: minimum.converged })
    }

    pub(crate) fn labels(&self) -> usize {
        self.slopes.len()
    }

    pub(crate) fn reordered(&self, order: &[usize]) -> Self {
        Self {
            slopes: reordered(&self.slopes, order),
            intercepts: reordered(&self.intercepts, order),
            ..self.clone()
        }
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
        check_parameters(&self.slopes, self.labels())?;
        check_parameters(&self.intercepts, self.labels())?;
        require((1..=MAX_COUNT + 1).contains(&self.weights.len()), "it has too few or too many weights")?;
        let is_in_range = |weight: &f64| weight.ln().abs() <= MAX_LOG_WEIGHT + 1.0;
        require(self.weights.iter().all(is_in_range), "one of its weights is out of range")
    }
}

/// M: two past the 99th percentile of the rows' numbers of relevant labels.
fn last_count(sample: &Sample) -> usize {
    let relevant = |row: &[Option<bool>]| row.iter().filter(|&&label| label == Some(true)).count();
    let mut counts: Vec<usize> = sample.truth.chunks(sample.labels).map(relevant).collect();
    let percentile = *counts.select_nth_unstable(sample.rows() * 99 / 100).1;
    (percentile + 2).min(sample.labels).min(MAX_COUNT)
}
