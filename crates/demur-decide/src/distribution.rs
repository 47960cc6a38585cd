//! What is believed of a row's labels when they need not be independent.

use std::fmt;

use demur_core::{LabelSets, MIN_PROBABILITY, log_loss, softplus};

use crate::Error;
use crate::coupling::{Coupled, MAX_WEIGHT_RATIO};

/// A distribution over one row's label sets: a mixture of weighted sets, and of labels that are independent.
///
/// Either part may be left out, and the weights need not add up to 1. In place of both, labels can be
/// [coupled through their number](Self::set_coupled).
///
/// ```
/// use demur_decide::{Cost, Decider, LabelDistribution, Loss, Penalty};
///
/// // Samples from a joint model, in which labels 0 and 1 never occur together.
/// let mut distribution = LabelDistribution::new(3);
/// distribution.add_set(&[0, 2], 40.0)?;
/// distribution.add_set(&[1, 2], 35.0)?;
/// distribution.add_set(&[2], 25.0)?;
/// assert_eq!(distribution.marginals()?, [0.4, 0.35, 1.0]);
///
/// // Label by label, the likeliest answer is 0 0 1. The likeliest set is another.
/// let decider = Decider::new(&Loss::SUBSET, &Penalty::sep(Cost::new(0.5)?), 3)?;
/// assert_eq!(decider.decide_distribution(&distribution)?.to_string(), "1 0 1");
/// # Ok::<(), demur_decide::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LabelDistribution {
    labels: usize,
    /// The labels of all sets, one set after another.
    members: Vec<usize>,
    sets: Vec<WeightedSet>,
    independent_weight: f64,
    /// The probabilities of the independent part, if there is one.
    independent: Vec<f64>,
    /// Unless this is empty, it reweights the independent part by the number of relevant labels, and there are no sets.
    count_weights: Vec<f64>,
}

#[derive(Clone, Debug)]
struct WeightedSet {
    members: std::ops::Range<usize>,
    weight: f64,
}

impl LabelDistribution {
    /// The most labels on which sets can be given.
    pub const LABEL_LIMIT: usize = LabelSets::LABEL_LIMIT;

    /// A distribution over this many labels, with nothing in it yet.
    pub fn new(labels: usize) -> Self {
        Self {
            labels,
            members: Vec::new(),
            sets: Vec::new(),
            independent_weight: 0.0,
            independent: Vec::new(),
            count_weights: Vec::new(),
        }
    }

    /// The number of labels.
    pub fn labels(&self) -> usize {
        self.labels
    }

    /// Empties the distribution for another row, and keeps its memory.
    pub fn clear(&mut self) {
        self.members.clear();
        self.sets.clear();
        self.independent_weight = 0.0;
        self.independent.clear();
        self.count_weights.clear();
    }

    /// Adds the outcome in which just these labels are relevant. Their indices must rise. A set may be added again.
    pub fn add_set(&mut self, relevant: &[usize], weight: f64) -> Result<(), Error> {
        if self.labels > Self::LABEL_LIMIT {
            return Err(Error::setting("the number of labels under label sets", self.labels, "at most 1000"));
        }
        if !self.count_weights.is_empty() {
            return Err(Error::Invalid(
                "label sets cannot be added to labels that are coupled; clear them first".into(),
            ));
        }
        check_weight(weight)?;
        let rising = relevant.is_sorted_by(|a, b| a < b);
        if !rising || relevant.last().is_some_and(|&last| last >= self.labels) {
            let expected = "rising indices below the number of labels";
            return Err(Error::setting("a label set", format!("{relevant:?}"), expected));
        }
        let start = self.members.len();
        self.members.extend_from_slice(relevant);
        self.sets.push(WeightedSet { members: start..self.members.len(), weight });
        Ok(())
    }

    /// Makes the whole distribution that of one row of these sets, which have its labels.
    pub(crate) fn set_row(&mut self, sets: &LabelSets, row: usize) {
        self.clear();
        for (members, weight) in sets.row(row) {
            let start = self.members.len();
            self.members.extend(members.iter().map(|&label| usize::from(label)));
            self.sets.push(WeightedSet { members: start..self.members.len(), weight });
        }
    }

    /// Sets the part in which the labels are independent, with these probabilities. It is summed exactly.
    pub fn set_independent(&mut self, probabilities: &[f64], weight: f64) -> Result<(), Error> {
        check_weight(weight)?;
        Error::check_count("probabilities in a row", self.labels, probabilities.len())?;
        Error::check_probabilities(0, probabilities)?;
        self.independent_weight = weight;
        self.independent.clear();
        self.independent.extend_from_slice(probabilities);
        self.count_weights.clear();
        Ok(())
    }

    /// Makes the whole distribution that of labels which are coupled through their number. A set of n labels has its
    /// chance under these independent probabilities times `weights[n]`, normalised. The last weight also serves all
    /// larger sets. Decisions under it are exact for every loss but rank loss, and it has no limit on labels.
    pub fn set_coupled(&mut self, probabilities: &[f64], weights: &[f64]) -> Result<(), Error> {
        let greatest = weights.iter().copied().fold(0.0, f64::max);
        if greatest == 0.0 || !weights.iter().all(|weight| weight / greatest >= 1.0 / MAX_WEIGHT_RATIO) {
            let expected =
                format!("finite, above 0 and within a factor of {MAX_WEIGHT_RATIO:e} of each other");
            return Err(Error::setting("the weights of counts", format!("{weights:?}"), &expected));
        }
        self.clear();
        self.set_independent(probabilities, 1.0)?;
        self.count_weights.extend(weights.iter().map(|weight| weight / greatest));
        Ok(())
    }

    pub(crate) fn coupled(&self) -> Option<Coupled<'_>> {
        let coupled = Coupled { chances: &self.independent, weights: &self.count_weights };
        (!self.count_weights.is_empty()).then_some(coupled)
    }

    /// −ln of the chance that the known labels are as they are. It is finite, as a label's [`log_loss`] is.
    pub(crate) fn log_loss(&self, truth: &[Option<bool>]) -> f64 {
        let known = self.independent.iter().zip(truth).filter_map(|(&p, truth)| Some(log_loss(p, (*truth)?)));
        let if_independent: f64 = known.sum();
        if let Some(coupled) = self.coupled() {
            let given = self.independent.iter().zip(truth).map(|(&p, truth)| truth.map_or(p, f64::from));
            let given = Coupled { chances: &given.collect::<Vec<_>>(), ..coupled };
            return if_independent + (coupled.total() / given.total()).ln();
        }
        let positives = truth.iter().filter(|&&label| label == Some(true)).count();
        let agrees = |members: &[usize]| {
            members.iter().all(|&label| truth[label] != Some(false))
                && members.iter().filter(|&&label| truth[label] == Some(true)).count() == positives
        };
        let in_sets: f64 = self.sets().filter(|(members, _)| agrees(members)).map(|(_, weight)| weight).sum();
        let log_independent = self.independent_share().max(MIN_PROBABILITY).ln() - if_independent;
        -(log_independent + softplus((in_sets / self.total_weight()).ln() - log_independent))
    }

    /// Each label's probability of being relevant.
    pub fn marginals(&self) -> Result<Vec<f64>, Error> {
        let mut marginals = Vec::new();
        self.write_marginals(&mut marginals)?;
        Ok(marginals)
    }

    pub(crate) fn write_marginals(&self, marginals: &mut Vec<f64>) -> Result<(), Error> {
        if let Some(coupled) = self.coupled() {
            coupled.write_marginals(marginals);
            return Ok(());
        }
        let total = self.total_weight();
        if !(total > 0.0 && total.is_finite()) {
            return Err(Error::setting(
                "the total weight of a row's label sets",
                total,
                "above 0 and finite",
            ));
        }
        marginals.clear();
        marginals.resize(self.labels, 0.0);
        for (members, weight) in self.sets() {
            for &label in members {
                marginals[label] += weight;
            }
        }
        for (marginal, p) in marginals.iter_mut().zip(&self.independent) {
            *marginal += self.independent_weight * p;
        }
        for marginal in marginals {
            *marginal = (*marginal / total).min(1.0);
        }
        Ok(())
    }

    pub(crate) fn sets(&self) -> impl Iterator<Item = (&[usize], f64)> {
        self.sets.iter().map(|set| (&self.members[set.members.clone()], set.weight))
    }

    pub(crate) fn total_weight(&self) -> f64 {
        self.sets.iter().map(|set| set.weight).sum::<f64>() + self.independent_weight
    }

    /// The independent part's share of the total weight.
    pub(crate) fn independent_share(&self) -> f64 {
        self.independent_weight / self.total_weight()
    }

    /// Empty if there is no independent part.
    pub(crate) fn independent_probabilities(&self) -> &[f64] {
        &self.independent
    }
}

fn check_weight(weight: f64) -> Result<(), Error> {
    if weight >= 0.0 && weight.is_finite() {
        Ok(())
    } else {
        Err(Error::setting("a weight", weight, "a finite number from 0 upwards"))
    }
}

/// Turns a row of probabilities into a distribution over label sets, as a calibrator does.
///
/// [`Decider`](crate::Decider), [`Sweep`](crate::Sweep), [`Tuner`](crate::Tuner) and
/// [`Profiler`](crate::Profiler) each take one with `with_calibrator`, and then judge every row by its distribution.
pub trait JointModel: fmt::Debug + Send + Sync {
    /// The number of labels.
    fn labels(&self) -> usize;

    /// Fills an empty distribution for this row, whose probabilities have been checked. The result must depend on
    /// the row alone.
    fn fill(&self, probabilities: &[f64], distribution: &mut LabelDistribution) -> Result<(), Error>;

    /// One label's probability, if the model treats each label by itself and leaves a 0 as it is, so that the listed
    /// scores of a sparse row are all that it needs to see.
    fn listed(&self, _label: usize, _probability: f64) -> Option<f64> {
        None
    }
}
