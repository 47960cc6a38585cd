//! A distribution over label sets, from a row's marginals alone.
//!
//! c(y) counts the fitting rows with the set y, r is each label's log-odds among them, and base(y) is the chance of y
//! if labels were independent with those log-odds. A row with log-odds s tilts them by θ = a·(s − r) + b:
//!
//! ```text
//! P(y | row) = (c(y) + α·base(y)) · exp(θ·y) / Z,    Z = Σ c(y)·exp(θ·y) + α·Π (1 + e^(θ + r))/(1 + e^r)
//! ```
//!
//! The α term is a part with independent labels, whose probabilities are σ(θ + r). It covers the sets never seen.

mod likelihood;

use std::collections::BTreeMap;

use demur_core::{Cancelled, Observer, sigmoid, softplus};
use serde::{Deserialize, Serialize};

use self::likelihood::{LOG_ALPHA, Likelihood, SeenSets};
use crate::calibrate::clip::Clip;
use crate::calibrate::lbfgs::{self, Fitted};
use crate::calibrate::platt::Platt;
use crate::calibrate::sample::{LabelSample, Sample};
use crate::calibrate::stored::{check_parameters, reordered, require};
use crate::{Error, LabelDistribution};

/// The most frequent sets are kept, up to this many. Fitting and deciding take time in proportion to them.
const MAX_SETS: usize = 2_048;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Joint {
    clip: Clip,
    /// a.
    slopes: Vec<f64>,
    /// b.
    intercepts: Vec<f64>,
    /// r.
    base_log_odds: Vec<f64>,
    log_alpha: f64,
    /// Each set's labels, rising.
    sets: Vec<Vec<usize>>,
    counts: Vec<u64>,
}

impl Joint {
    pub(super) fn fit(
        sample: &Sample,
        platt: &Platt,
        tolerance: f64,
        observer: &dyn Observer,
    ) -> Result<Fitted<Self>, Cancelled> {
        let (seen, novel_rows) = count_sets(sample);
        let base_log_odds = base_log_odds(sample);

        // The independent part starts as Platt's fit, and as heavy as the rows that no other row would predict.
        let mut start = Vec::with_capacity(2 * sample.labels + 1);
        for (label, base) in base_log_odds.iter().enumerate() {
            let slope = platt.slopes[label];
            start.extend([slope, platt.intercepts[label] + (slope - 1.0) * base]);
        }
        start.push((novel_rows as f64 + 1.0).ln());
        let likelihood = Likelihood::new(sample, &seen, &base_log_odds, observer)?;
        let minimum = lbfgs::minimise(|point| likelihood.evaluate(point), start, tolerance, observer)?;

        let (lines, log_alpha) = minimum.model.as_chunks::<2>();
        let model = Self {
            clip: sample.clip,
            slopes: lines.iter().map(|&[slope, _]| slope).collect(),
            intercepts: lines.iter().map(|&[_, intercept]| intercept).collect(),
            base_log_odds,
            log_alpha: log_alpha[0].clamp(*LOG_ALPHA.start(), *LOG_ALPHA.end()),
            sets: seen.sets,
            counts: seen.counts,
        };
        Ok(Fitted { model, converged: minimum.converged })
    }

    pub(crate) fn labels(&self) -> usize {
        self.slopes.len()
    }

    pub(crate) fn reordered(&self, order: &[usize]) -> Self {
        let renumbered = |set: &Vec<usize>| {
            (0..order.len()).filter(|&label| set.binary_search(&order[label]).is_ok()).collect()
        };
        Self {
            clip: self.clip,
            slopes: reordered(&self.slopes, order),
            intercepts: reordered(&self.intercepts, order),
            base_log_odds: reordered(&self.base_log_odds, order),
            log_alpha: self.log_alpha,
            sets: self.sets.iter().map(renumbered).collect(),
            counts: self.counts.clone(),
        }
    }

    pub(crate) fn fill(
        &self,
        probabilities: &[f64],
        distribution: &mut LabelDistribution,
    ) -> Result<(), Error> {
        let mut tilts = Vec::with_capacity(self.labels());
        let mut independent = Vec::with_capacity(self.labels());
        let mut log_independent = self.log_alpha;
        for (label, &p) in probabilities.iter().enumerate() {
            let base = self.base_log_odds[label];
            let tilt = self.slopes[label] * (self.clip.log_odds(p) - base) + self.intercepts[label];
            tilts.push(tilt);
            independent.push(sigmoid(tilt + base));
            log_independent += softplus(tilt + base) - softplus(base);
        }
        let mut shares: Vec<f64> =
            self.sets.iter().map(|set| set.iter().map(|&label| tilts[label]).sum()).collect();
        // Exponentials are taken relative to the greatest, so that none overflows.
        let greatest = shares.iter().copied().fold(log_independent, f64::max);
        let independent_share = (log_independent - greatest).exp();
        let mut total = independent_share;
        for (share, &count) in shares.iter_mut().zip(&self.counts) {
            *share = count as f64 * (*share - greatest).exp();
            total += *share;
        }
        for (set, &share) in self.sets.iter().zip(&shares) {
            distribution.add_set(set, share / total)?;
        }
        distribution.set_independent(&independent, independent_share / total)
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let labels = self.labels();
        self.clip.check()?;
        require(labels <= LabelDistribution::LABEL_LIMIT, "it has more labels than the joint method takes")?;
        for values in [&self.slopes, &self.intercepts, &self.base_log_odds] {
            check_parameters(values, labels)?;
        }
        require(LOG_ALPHA.contains(&self.log_alpha), "its log_alpha is out of range")?;
        require(self.counts.len() == self.sets.len(), "its lists differ in length")?;
        require(!self.counts.contains(&0), "one of its sets has a count of 0")?;
        let is_set =
            |set: &Vec<usize>| set.is_sorted_by(|a, b| a < b) && set.iter().all(|&label| label < labels);
        require(self.sets.iter().all(is_set), "one of its sets is not a rising list of its labels")
    }
}

fn base_log_odds(sample: &Sample) -> Vec<f64> {
    let odds =
        |column: &LabelSample| (column.positives.len() + 1) as f64 / (column.negatives.len() + 1) as f64;
    sample.columns.iter().map(|column| odds(column).ln()).collect()
}

/// What the other rows' sets tell of a row's own, beyond the labels' frequencies: the gain in log-likelihood a row
/// at θ = 0 and the best α. All that the model knows of dependence comes from there, and this takes no fit.
pub(super) fn gain_without_scores(sample: &Sample) -> f64 {
    let ((seen, _), base_log_odds) = (count_sets(sample), base_log_odds(sample));
    let rows = sample.truth.chunks(sample.labels).filter(|row| !row.contains(&None)).count() as f64;
    let log_empty = -base_log_odds.iter().map(|&base| softplus(base)).sum::<f64>();
    let gain = |log_alpha: f64| {
        let in_set = |(set, &count): (&Vec<usize>, &u64)| {
            let log_base = log_empty + set.iter().map(|&label| base_log_odds[label]).sum::<f64>();
            count as f64 * softplus(((count - 1) as f64).ln() - log_alpha - log_base)
        };
        let others = seen.counts.iter().sum::<u64>().saturating_sub(1) as f64;
        seen.sets.iter().zip(&seen.counts).map(in_set).sum::<f64>() / rows - softplus(others.ln() - log_alpha)
    };
    (0..20).map(|log_alpha| gain(f64::from(log_alpha))).fold(0.0, f64::max)
}

/// The sets of the rows with no missing label, and how many of those rows have a set that is unique or not kept.
fn count_sets(sample: &Sample) -> (SeenSets, u64) {
    let mut counts = BTreeMap::<Vec<usize>, u64>::new();
    for truth in sample.truth.chunks(sample.labels) {
        if let Some(set) = likelihood::complete_set(truth) {
            *counts.entry(set).or_default() += 1;
        }
    }
    let complete_rows: u64 = counts.values().sum();
    // Among equally frequent sets, the smaller ones are the likelier to come again.
    let mut counted: Vec<_> = counts.into_iter().collect();
    counted.sort_by_key(|(set, count)| (std::cmp::Reverse(*count), set.len()));
    counted.truncate(MAX_SETS);
    let (sets, counts): (Vec<_>, Vec<_>) = counted.into_iter().unzip();
    let repeated_rows: u64 = counts.iter().filter(|&&count| count > 1).sum();
    (SeenSets { sets, counts }, complete_rows - repeated_rows)
}
