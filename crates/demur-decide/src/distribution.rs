//! What is believed of a row's labels when they need not be independent.

use std::fmt;
use std::sync::Arc;

use demur_core::{LabelMatrix, LabelSets, Observer};
use rayon::prelude::*;

use crate::Error;
use crate::coupling::{Coupled, ForwardBackward, MAX_WEIGHT_RATIO};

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
#[derive(Clone, Debug, Default)]
pub struct LabelDistribution {
    labels: usize,
    /// Only those count that have a weight. A calibrator's rows all share its list.
    sets: Arc<Vec<Vec<usize>>>,
    set_weights: Vec<f64>,
    independent_weight: f64,
    /// The probabilities of the independent part, if there is one.
    pub(crate) independent: Vec<f64>,
    /// Unless this is empty, it reweights the independent part by the number of relevant labels, and there are no sets.
    count_weights: Vec<f64>,
}

impl LabelDistribution {
    /// The most labels on which sets can be given.
    pub const LABEL_LIMIT: usize = LabelSets::LABEL_LIMIT;

    /// A distribution over this many labels, with nothing in it yet.
    pub fn new(labels: usize) -> Self {
        Self { labels, ..Self::default() }
    }

    /// The number of labels.
    pub fn labels(&self) -> usize {
        self.labels
    }

    /// Empties the distribution for another row, and keeps its memory.
    pub fn clear(&mut self) {
        self.set_weights.clear();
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
            return Err(Error::Invalid("sets cannot be added to coupled labels; clear those first".into()));
        }
        check_weight(weight)?;
        let rising = relevant.is_sorted_by(|a, b| a < b);
        if !rising || relevant.last().is_some_and(|&last| last >= self.labels) {
            let expected = "rising indices below the number of labels";
            return Err(Error::setting("a label set", format!("{relevant:?}"), expected));
        }
        let sets = Arc::make_mut(&mut self.sets);
        sets.truncate(self.set_weights.len());
        sets.push(relevant.to_vec());
        self.set_weights.push(weight);
        Ok(())
    }

    /// Replaces the sets with ones that have been checked.
    pub(crate) fn set_sets(&mut self, sets: Arc<Vec<Vec<usize>>>, weights: Vec<f64>) {
        (self.sets, self.set_weights) = (sets, weights);
        self.count_weights.clear();
    }

    /// That of one row of a joint model's sets.
    pub(crate) fn of_row(sets: &LabelSets, row: usize) -> Self {
        let widened =
            |(set, weight): (&[u16], f64)| (set.iter().map(|&label| usize::from(label)).collect(), weight);
        let (own, set_weights) = sets.row(row).map(widened).unzip();
        Self { sets: Arc::new(own), set_weights, ..Self::new(sets.dim().1) }
    }

    /// Sets the part in which the labels are independent, with these probabilities. It is summed exactly.
    pub fn set_independent(&mut self, probabilities: &[f64], weight: f64) -> Result<(), Error> {
        check_weight(weight)?;
        Error::check_count("probabilities in a row", self.labels, probabilities.len())?;
        Error::check_probabilities(probabilities)?;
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

    /// Each label's probability of being relevant.
    pub fn marginals(&self) -> Result<Vec<f64>, Error> {
        let mut marginals = Vec::new();
        self.write_marginals(&mut marginals)?;
        Ok(marginals)
    }

    pub(crate) fn write_marginals(&self, marginals: &mut Vec<f64>) -> Result<(), Error> {
        let total = self.total_weight();
        if !(total > 0.0 && total.is_finite()) {
            return Err(Error::setting("the total weight of a row's sets", total, "above 0 and finite"));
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
        if !self.count_weights.is_empty() {
            ForwardBackward::<1>::default().run(marginals.as_chunks_mut().0, &self.count_weights);
        }
        for marginal in marginals {
            *marginal = (*marginal / total).min(1.0);
        }
        Ok(())
    }

    pub(crate) fn sets(&self) -> impl Iterator<Item = (&[usize], f64)> {
        self.sets.iter().zip(&self.set_weights).map(|(set, &weight)| (&set[..], weight))
    }

    pub(crate) fn total_weight(&self) -> f64 {
        self.set_weights.iter().sum::<f64>() + self.independent_weight
    }

    /// The independent part's share of the total weight.
    pub(crate) fn independent_share(&self) -> f64 {
        self.independent_weight / self.total_weight()
    }
}

fn check_weight(weight: f64) -> Result<(), Error> {
    let is_valid = weight >= 0.0 && weight.is_finite();
    is_valid.then_some(()).ok_or_else(|| Error::setting("a weight", weight, "a finite number from 0 upwards"))
}

/// Turns a row of probabilities into a distribution over label sets, as a calibrator does.
///
/// A [`Decider`](crate::Decider), a [`Tuner`](crate::Tuner) or a [`Profiler`](crate::Profiler) that has one as its
/// calibrator judges every row by its distribution.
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

/// The same distribution, whatever the row.
impl JointModel for LabelDistribution {
    fn labels(&self) -> usize {
        self.labels
    }

    fn fill(&self, _: &[f64], distribution: &mut LabelDistribution) -> Result<(), Error> {
        distribution.clone_from(self);
        Ok(())
    }
}

/// The marginals of rows that have been checked. Sparse rows become dense unless the model leaves their zeros.
pub(crate) fn marginals_under(
    model: &dyn JointModel,
    probabilities: &LabelMatrix<'_, f64>,
    observer: &dyn Observer,
) -> Result<LabelMatrix<'static, f64>, Error> {
    let labels = probabilities.ncols();
    Error::check_count("probabilities in a row", model.labels(), labels)?;
    if probabilities.is_sparse() && model.listed(0, 0.0).is_some() {
        let mut marginals = LabelMatrix::sparse(labels);
        let one = |(label, p)| (label, model.listed(label, p).unwrap_or(p));
        probabilities.rows().for_each(|row| marginals.push_row(row.listed().map(one), 0.0));
        return Ok(marginals);
    }
    let mut marginals = LabelMatrix::from(Error::check_dense(probabilities)?.into_owned());
    let rows = marginals.values_mut().par_chunks_mut(labels).with_min_len(16);
    rows.try_for_each_with(LabelDistribution::new(labels), |distribution, row| {
        observer.check_cancelled()?;
        distribution.clear();
        model.fill(row, distribution)?;
        Error::check_count("labels in a distribution", labels, distribution.labels())?;
        row.copy_from_slice(&distribution.marginals()?);
        Ok::<_, Error>(())
    })?;
    Ok(marginals)
}
