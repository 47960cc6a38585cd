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
//! The fit minimises −Σ ln P(known labels | row) + ½‖a − 1‖² + ½‖b‖².

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::sync::Arc;

use demur_core::platt::Hessian;
use demur_core::{Cancelled, Observer, sigmoid, softplus};
use serde::{Deserialize, Serialize};

use crate::calibrate::clip::Clip;
use crate::calibrate::lbfgs::{self, Evaluation};
use crate::calibrate::likelihood::{Forecasts, Likelihood};
use crate::calibrate::platt::Platt;
use crate::calibrate::sample::Sample;
use crate::calibrate::set_weights::SetWeights;
use crate::calibrate::stored::{check_parameters, reorder, require};
use crate::{Error, LabelDistribution};

/// The most frequent sets are kept, up to this many. Fitting and deciding take time in proportion to them.
const MAX_SETS: usize = 2_048;
/// Beyond these, one of the model's two parts has no weight left to lose.
const LOG_ALPHA: RangeInclusive<f64> = -10.0..=30.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Joint {
    clip: Clip,
    /// a.
    pub(super) slopes: Vec<f64>,
    /// b.
    intercepts: Vec<f64>,
    /// r.
    base_log_odds: Vec<f64>,
    log_alpha: f64,
    /// Each set's labels, rising.
    sets: Arc<Vec<Vec<usize>>>,
    counts: Vec<u64>,
}

impl Joint {
    /// Counts the sets of the rows with no missing label. The independent part starts as Platt's fit, and as heavy as
    /// the rows that no other row would predict.
    pub(super) fn start(sample: &Sample, platt: &Platt) -> Self {
        let mut counts = BTreeMap::<Vec<usize>, u64>::new();
        for set in sample.sets().flatten() {
            *counts.entry(set).or_default() += 1;
        }
        let complete_rows: u64 = counts.values().sum();
        // Among equally frequent sets, the smaller ones are the likelier to come again.
        let mut counted: Vec<_> = counts.into_iter().collect();
        counted.sort_by_key(|(set, count)| (std::cmp::Reverse(*count), set.len()));
        counted.truncate(MAX_SETS);
        let repeated_rows: u64 = counted.iter().map(|&(_, count)| count).filter(|&count| count > 1).sum();

        let odds = sample.columns.iter().map(|[no, yes]| (yes.len() + 1) as f64 / (no.len() + 1) as f64);
        let base_log_odds: Vec<f64> = odds.map(f64::ln).collect();
        let lines = platt.slopes.iter().zip(&platt.intercepts).zip(&base_log_odds);
        Self {
            clip: sample.clip,
            slopes: platt.slopes.clone(),
            intercepts: lines.map(|((a, b), base)| b + (a - 1.0) * base).collect(),
            base_log_odds,
            log_alpha: ((complete_rows - repeated_rows) as f64 + 1.0).ln(),
            // Copies lie side by side in memory, in the order in which they are read.
            sets: Arc::new(counted.iter().map(|(set, _)| set.clone()).collect()),
            counts: counted.iter().map(|&(_, count)| count).collect(),
        }
    }

    /// Fits a [start](Self::start) to its sample, and says whether the solver converged.
    pub(super) fn fit(
        &mut self,
        sample: &Sample,
        tolerance: f64,
        observer: &dyn Observer,
    ) -> Result<bool, Cancelled> {
        let (own_sets, centres) = (self.own_sets(sample), &self.base_log_odds);
        let bounded = |log_alpha: f64| log_alpha.clamp(*LOG_ALPHA.start(), *LOG_ALPHA.end());
        let evaluate = |lines: &[[f64; 2]], log_alpha: &[f64]| {
            let mut sum = Evaluation::zero(lines.len(), 1);
            let weights = self.weights(bounded(log_alpha[0]), &own_sets, 1.0);
            Likelihood { sample, centres, lines, weights }.add_to(&mut sum);
            for (label, ([a, b], base)) in lines.iter().zip(centres).enumerate() {
                sum.add_prior(label, [a - 1.0, b - base], Hessian::IDENTITY);
            }
            if !LOG_ALPHA.contains(&log_alpha[0]) {
                sum.gradient[2 * lines.len()] = 0.0;
            }
            sum
        };
        let best = lbfgs::minimise(evaluate, &self.lines(), &[self.log_alpha], tolerance, observer)?;
        (self.slopes, self.intercepts) =
            best.lines.iter().zip(centres).map(|([a, b], base)| (a, b - base)).unzip();
        self.log_alpha = bounded(best.shared[0]);
        Ok(best.converged)
    }

    pub(super) fn forecasts(&self, sample: &Sample) -> Vec<Forecasts> {
        let own_sets = self.own_sets(sample);
        let weights = self.weights(self.log_alpha, &own_sets, 0.0);
        Likelihood { sample, centres: &self.base_log_odds, lines: &self.lines(), weights }.forecasts()
    }

    /// Each label's a and b + r.
    fn lines(&self) -> Vec<[f64; 2]> {
        let lines = self.slopes.iter().zip(&self.intercepts).zip(&self.base_log_odds);
        lines.map(|((&a, b), base)| [a, b + base]).collect()
    }

    fn own_sets(&self, sample: &Sample) -> Vec<Option<usize>> {
        let indices: HashMap<&Vec<usize>, usize> = self.sets.iter().zip(0..).collect();
        sample.sets().map(|set| indices.get(&set?).copied()).collect()
    }

    fn weights<'a>(
        &'a self,
        log_alpha: f64,
        own_sets: &'a [Option<usize>],
        own_count: f64,
    ) -> SetWeights<'a> {
        let Self { sets, counts, base_log_odds, .. } = self;
        let log_scale = log_alpha - base_log_odds.iter().map(|&base| softplus(base)).sum::<f64>();
        SetWeights { sets, counts, base_log_odds, log_scale, own_sets, own_count }
    }

    /// What the other rows' sets tell of a row's own, beyond the labels' frequencies: the gain in log-likelihood a row
    /// at θ = 0 and the best α. All that the model knows of dependence comes from there, and this takes no fit.
    pub(super) fn gain_without_scores(&self, sample: &Sample) -> f64 {
        let (rows, others) =
            (sample.complete_rows() as f64, self.counts.iter().sum::<u64>().saturating_sub(1) as f64);
        let gain = |log_alpha: f64| {
            let weights = self.weights(log_alpha, &[], 1.0);
            let in_sets =
                self.counts.iter().enumerate().map(|(set, &count)| count as f64 * weights.log_weight(set));
            in_sets.sum::<f64>() / rows - softplus(others.ln() - log_alpha)
        };
        (0..20).map(|log_alpha| gain(f64::from(log_alpha))).fold(0.0, f64::max)
    }

    pub(super) fn reorder(&mut self, order: &[usize]) {
        for values in [&mut self.slopes, &mut self.intercepts, &mut self.base_log_odds] {
            reorder(values, order);
        }
        for set in Arc::make_mut(&mut self.sets) {
            *set = (0..order.len()).filter(|&label| set.binary_search(&order[label]).is_ok()).collect();
        }
    }

    pub(crate) fn fill(
        &self,
        probabilities: &[f64],
        distribution: &mut LabelDistribution,
    ) -> Result<(), Error> {
        let mut tilts = Vec::with_capacity(self.slopes.len());
        let mut independent = Vec::with_capacity(self.slopes.len());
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
        shares.iter_mut().for_each(|share| *share /= total);
        distribution.set_sets(Arc::clone(&self.sets), shares);
        distribution.set_independent(&independent, independent_share / total)
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let labels = self.slopes.len();
        self.clip.check()?;
        require(labels <= LabelDistribution::LABEL_LIMIT, "it has more labels than the joint method takes")?;
        check_parameters(&[&self.slopes, &self.intercepts, &self.base_log_odds])?;
        require(LOG_ALPHA.contains(&self.log_alpha), "its log_alpha is out of range")?;
        require(self.counts.len() == self.sets.len(), "its lists differ in length")?;
        require(!self.counts.contains(&0), "one of its sets has a count of 0")?;
        let is_set =
            |set: &Vec<usize>| set.is_sorted_by(|a, b| a < b) && set.iter().all(|&label| label < labels);
        require(self.sets.iter().all(is_set), "one of its sets is not a rising list of its labels")
    }
}
