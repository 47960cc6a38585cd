//! From a row to its risk profile. This is the one place that knows whether labels are taken as independent.

use std::sync::Arc;

use crate::profile::{CoupledSolver, IndependentSolver};
use crate::search::{LabellingSearch, search};
use crate::{Algorithm, Error, JointModel, LabelDistribution, Loss, RiskProfile};

/// Where the independent part has this share of a row's weight, the exact profile of the marginals stands in for
/// the search. It is far faster, and what it leaves out is under a hundredth of the row.
const NEARLY_INDEPENDENT: f64 = 0.99;

/// Rank loss searches among up to this many coupled labels. The search takes O(K³), which is seconds a row at 1,000
/// labels, and `auto` may choose coupling at any width.
const MAX_RANKED_COUPLED: usize = 200;

/// Computes risk profiles for one loss and one number of labels. It keeps its working memory from row to row;
/// clone it for each thread.
///
/// ```
/// use demur_decide::{Cost, Loss, Penalty, Profiler};
///
/// let mut profiler = Profiler::new(&Loss::RANK, 4)?;
/// let profile = profiler.profile(&[0.9, 0.8, 0.7, 0.3])?;
/// assert!((profile.risks()[4] - 0.47).abs() < 1e-12);
/// assert_eq!(profile.best(&Penalty::sep(Cost::new(0.03)?))?.to_string(), "1 ? ? 2");
/// assert_eq!(profile.best(&Penalty::sep(Cost::new(0.2)?))?.to_string(), "1 2 ? 3");
/// # Ok::<(), demur_decide::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Profiler {
    solver: Solver,
    model: Option<Arc<dyn JointModel>>,
    /// What the model makes of the present row.
    distribution: LabelDistribution,
}

#[derive(Clone, Debug)]
struct Solver {
    profile: RiskProfile,
    /// Those of the last distribution.
    marginals: Vec<f64>,
    independent: IndependentSolver,
    /// Both are made on first use, so that a profiler without them is quick to clone.
    search: Option<Box<LabellingSearch>>,
    coupled: Option<Box<CoupledSolver>>,
}

impl Profiler {
    /// Checks the loss against the number of labels.
    pub fn new(loss: &Loss, labels: usize) -> Result<Self, Error> {
        Self::with_algorithm(loss, labels, Algorithm::Fastest)
    }

    /// The same with a chosen algorithm, to compare them.
    pub fn with_algorithm(loss: &Loss, labels: usize, algorithm: Algorithm) -> Result<Self, Error> {
        loss.check(labels)?;
        let solver = Solver {
            profile: RiskProfile::blank(loss, labels),
            marginals: Vec::new(),
            independent: IndependentSolver::new(loss, labels, algorithm),
            search: None,
            coupled: None,
        };
        Ok(Self { solver, model: None, distribution: LabelDistribution::new(labels) })
    }

    /// The same profiler, but each row of probabilities first goes through this model.
    pub fn with_calibrator(self, model: Arc<dyn JointModel>) -> Result<Self, Error> {
        Error::check_count("probabilities in a row", model.labels(), self.labels())?;
        Ok(Self { model: Some(model), ..self })
    }

    pub(crate) fn with_model(
        loss: &Loss,
        labels: usize,
        model: Option<&Arc<dyn JointModel>>,
    ) -> Result<Self, Error> {
        model.into_iter().cloned().try_fold(Self::new(loss, labels)?, Self::with_calibrator)
    }

    /// The profile of one row, given each label's probability of being relevant.
    pub fn profile(&mut self, probabilities: &[f64]) -> Result<&RiskProfile, Error> {
        self.check(probabilities)?;
        self.solve(probabilities)?;
        Ok(&self.solver.profile)
    }

    /// The profile of one row whose labels need not be independent.
    ///
    /// Under Hamming loss it is exact, since only the marginals matter. Under the others it comes from **a search**:
    /// each risk is the exact one of its prediction, but now and then a better prediction exists. Where the
    /// independent part has 99 % of the weight or more, it is the profile of the marginals as independent labels.
    ///
    /// For [coupled](LabelDistribution::set_coupled) labels it is exact under every loss but rank loss. That takes the
    /// search, or beyond 200 labels the marginals as independent labels.
    pub fn profile_distribution(&mut self, distribution: &LabelDistribution) -> Result<&RiskProfile, Error> {
        Error::check_count("labels in a distribution", self.labels(), distribution.labels())?;
        self.solver.solve_distribution(distribution)?;
        Ok(&self.solver.profile)
    }

    /// The profile of a row that has been checked, and its marginals under the distribution that the profile is about.
    #[inline]
    pub(crate) fn solve<'a>(
        &'a mut self,
        probabilities: &'a [f64],
    ) -> Result<(&'a RiskProfile, &'a [f64]), Error> {
        if self.apply_model(probabilities)? {
            self.solver.solve_distribution(&self.distribution)?;
            Ok((&self.solver.profile, &self.solver.marginals))
        } else {
            self.solver.independent.solve(probabilities, &mut self.solver.profile);
            Ok((&self.solver.profile, probabilities))
        }
    }

    /// The marginals of a row that has been checked, for rules that need no profile.
    #[inline]
    pub(crate) fn marginals<'a>(&'a mut self, probabilities: &'a [f64]) -> Result<&'a [f64], Error> {
        if self.apply_model(probabilities)? {
            self.distribution.write_marginals(&mut self.solver.marginals)?;
            Ok(&self.solver.marginals)
        } else {
            Ok(probabilities)
        }
    }

    /// What is believed of the row that was just solved: the model's distribution, or else independent labels.
    pub(crate) fn distribution(&mut self, probabilities: &[f64]) -> Result<&LabelDistribution, Error> {
        if self.model.is_none() {
            self.distribution.set_independent(probabilities, 1.0)?;
        }
        Ok(&self.distribution)
    }

    /// Fills `distribution` if there is a model, and says whether there is.
    #[inline]
    fn apply_model(&mut self, probabilities: &[f64]) -> Result<bool, Error> {
        let Some(model) = &self.model else { return Ok(false) };
        self.distribution.clear();
        model.fill(probabilities, &mut self.distribution)?;
        Error::check_count("labels in a distribution", probabilities.len(), self.distribution.labels())?;
        Ok(true)
    }

    pub(crate) fn loss(&self) -> &Loss {
        &self.solver.profile.loss
    }

    pub(crate) fn labels(&self) -> usize {
        self.solver.profile.order.len()
    }

    /// How many rows are worth handing to another thread. It does not depend on the threads, so neither do sums
    /// that are taken task by task.
    pub(crate) fn rows_per_task(&self) -> usize {
        let labels = self.labels();
        let work = if self.model.is_some() {
            labels * 128
        } else if self.solver.independent.has_table() {
            labels * labels.div_ceil(16)
        } else {
            labels
        };
        (16_384 / work).clamp(1, 512)
    }

    pub(crate) fn check(&self, probabilities: &[f64]) -> Result<(), Error> {
        Error::check_count("probabilities in a row", self.labels(), probabilities.len())?;
        Error::check_probabilities(probabilities)
    }
}

impl Solver {
    fn solve_distribution(&mut self, distribution: &LabelDistribution) -> Result<(), Error> {
        distribution.write_marginals(&mut self.marginals)?;
        let (loss, coupled) = (&self.profile.loss, distribution.coupled());
        let marginals_stand_in = match coupled {
            Some(_) => loss.is_rank() && distribution.labels() > MAX_RANKED_COUPLED,
            None => distribution.independent_share() >= NEARLY_INDEPENDENT,
        };
        if loss.is_hamming() || marginals_stand_in {
            self.independent.solve(&self.marginals, &mut self.profile);
        } else if let Some(coupled) = coupled.filter(|_| !loss.is_rank()) {
            self.independent.sort(coupled.chances, &mut self.profile.order);
            self.coupled.get_or_insert_default().solve(coupled, &self.marginals, &mut self.profile);
        } else {
            self.independent.sort(&self.marginals, &mut self.profile.order);
            search(distribution, &mut self.profile, self.search.get_or_insert_default());
        }
        Ok(())
    }
}
