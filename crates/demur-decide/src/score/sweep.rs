use std::borrow::Cow;
use std::sync::Arc;

use demur_core::{Observer, Silent};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::frontier::{Frontier, FrontierBuilder, Hull, Trace};
use super::row::{score_labelling, unresolved};
use super::{Ledger, Outcome, Scores, Totals};
use crate::label_by_label::LabelByLabel;
use crate::penalty::Charges;
use crate::profile::{Sorter, best_size};
use crate::profiler::{Solved, row_major};
use crate::{Answer, Cost, Error, JointModel, Loss, Penalty, PenaltyKind, Prediction, Profiler};

/// A frontier keeps this many switches at once (60 MB), or one for every four probabilities if that is more. Past
/// that the rows are solved again for each further range of costs, at most six times in all.
const SWITCHES_AT_ONCE: usize = 2_500_000;

/// A way to predict, for [`sweep`] to score.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Rule {
    /// The Bayes-optimal partial prediction under this penalty.
    Optimal(Penalty),
    /// The Bayes-optimal prediction that decides every label: the paper's MLC.
    Complete,
    /// Abstention on every label, charged by this penalty: the paper's ABS. Under a cap its loss is infinite.
    FullAbstention(Penalty),
}

/// Scores many rules under one loss, and gives their scores in order.
///
/// Each row's risk profile is computed once, rows run in parallel, and the result does not depend on the number
/// of threads. Both matrices are rows × labels, and `None` is a missing truth. [`Sweep`] does the same with
/// frontiers, or through a model.
///
/// ```
/// use demur_decide::ndarray::array;
/// use demur_decide::{Loss, Penalty, Rule, sweep};
///
/// let probabilities = array![[0.9, 0.6, 0.1], [0.2, 0.45, 0.7]];
/// let truth = array![[true, false, false], [false, true, true]].mapv(Some);
/// let mut rules = vec![Rule::Complete];
/// rules.extend(Loss::HAMMING.paper_costs().map(|cost| Rule::Optimal(Penalty::sep(cost))));
///
/// let scores = sweep(probabilities.view(), truth.view(), &Loss::HAMMING, &rules)?;
/// assert_eq!(scores[0].generalised_loss, 1.0);
/// // At a cost of 0.3, the middle label is left out in both rows.
/// assert_eq!((scores[6].generalised_loss, scores[6].decided_loss), (0.3, 0.0));
/// # Ok::<(), demur_decide::Error>(())
/// ```
pub fn sweep(
    probabilities: ArrayView2<'_, f64>,
    truth: ArrayView2<'_, Option<bool>>,
    loss: &Loss,
    rules: &[Rule],
) -> Result<Vec<Scores>, Error> {
    Ok(Sweep::new(loss).rules(rules).run(probabilities, truth)?.scores)
}

/// A [`sweep`] that can also trace exact frontiers from the same risk profiles, and go through a model.
///
/// ```
/// use demur_decide::ndarray::array;
/// use demur_decide::{Loss, PenaltyKind, Rule, Sweep};
///
/// let probabilities = array![[0.9, 0.6, 0.1], [0.2, 0.45, 0.7]];
/// let truth = array![[true, false, false], [false, true, true]].mapv(Some);
/// let sweep = Sweep::new(&Loss::HAMMING).rules(&[Rule::Complete]).frontiers(&[PenaltyKind::Sep]);
/// let swept = sweep.run(probabilities.view(), truth.view())?;
/// assert_eq!(swept.scores[0].decided_loss, 1.0);
/// // Reviewing two labels of the six avoids both mistakes, and opens both rows.
/// let point = swept.frontiers[0].labels.points[34];
/// assert_eq!((point.decided_loss, point.rows_with_abstention), (0.0, 1.0));
/// # Ok::<(), demur_decide::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sweep {
    loss: Loss,
    rules: Vec<Rule>,
    frontiers: Vec<PenaltyKind>,
    open_cost: Cost,
    model: Option<Arc<dyn JointModel>>,
}

/// What a [`Sweep`] found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Swept {
    /// Each rule's scores, in the order given.
    pub scores: Vec<Scores>,
    /// Each penalty's frontier, in the order given.
    pub frontiers: Vec<Frontier>,
}

impl Sweep {
    /// A sweep under this loss, with no rules or frontiers yet.
    pub fn new(loss: &Loss) -> Self {
        Self {
            loss: loss.clone(),
            rules: Vec::new(),
            frontiers: Vec::new(),
            open_cost: Cost::ZERO,
            model: None,
        }
    }

    /// Adds rules to score.
    #[must_use]
    pub fn rules(mut self, rules: &[Rule]) -> Self {
        self.rules.extend_from_slice(rules);
        self
    }

    /// Adds penalties whose frontiers are traced.
    #[must_use]
    pub fn frontiers(mut self, penalties: &[PenaltyKind]) -> Self {
        self.frontiers.extend_from_slice(penalties);
        self
    }

    /// Holds this charge for opening a row fixed along every frontier. Rules carry their own.
    #[must_use]
    pub fn open_cost(self, open_cost: Cost) -> Self {
        Self { open_cost, ..self }
    }

    /// Sends each row of probabilities through this model first, such as a calibrator.
    #[must_use]
    pub fn through(self, model: Arc<dyn JointModel>) -> Self {
        Self { model: Some(model), ..self }
    }

    /// Runs on these rows. Both matrices are rows × labels, and `None` is a missing truth.
    pub fn run(
        &self,
        probabilities: ArrayView2<'_, f64>,
        truth: ArrayView2<'_, Option<bool>>,
    ) -> Result<Swept, Error> {
        self.run_observed(probabilities, truth, &Silent)
    }

    /// [`Self::run`], with an observer that can cancel.
    pub fn run_observed(
        &self,
        probabilities: ArrayView2<'_, f64>,
        truth: ArrayView2<'_, Option<bool>>,
        observer: &dyn Observer,
    ) -> Result<Swept, Error> {
        self.run_within(probabilities, truth, SWITCHES_AT_ONCE.max(probabilities.len() / 4), observer)
    }

    fn run_within(
        &self,
        probabilities: ArrayView2<'_, f64>,
        truth: ArrayView2<'_, Option<bool>>,
        switches_at_once: usize,
        observer: &dyn Observer,
    ) -> Result<Swept, Error> {
        let (rows, labels) = probabilities.dim();
        let profiler = Profiler::with_model(&self.loss, labels, self.model.as_ref())?;
        Error::check_truth(truth, probabilities)?;
        let plans = self.rules.iter().map(|rule| Plan::new(rule, &self.loss, labels));
        let plans = plans.collect::<Result<Vec<_>, _>>()?;
        let data =
            Rows { probabilities: profiler.check_rows(probabilities)?, truth: row_major(truth), profiler };

        let open_cost = self.open_cost.resolve(labels);
        let mut builders = Vec::new();
        for &penalty in &self.frontiers {
            builders.push(FrontierBuilder::new(penalty, open_cost, rows, labels, switches_at_once));
        }
        let totals = data.pass(&plans, &mut builders, observer)?;
        while !builders.iter().all(FrontierBuilder::is_done) {
            data.pass(&[], &mut builders, observer)?;
        }
        Ok(Swept {
            scores: totals.into_iter().map(|total| total.into_scores(&self.loss)).collect(),
            frontiers: builders.into_iter().map(FrontierBuilder::finish).collect(),
        })
    }
}

/// A rule, worked out for K labels.
struct Plan {
    /// How many labels it decides, where that is fixed.
    decided: Option<usize>,
    charges: Charges,
}

impl Plan {
    fn new(rule: &Rule, loss: &Loss, labels: usize) -> Result<Self, Error> {
        let (decided, penalty) = match rule {
            Rule::Optimal(penalty) => (None, penalty),
            Rule::Complete => (Some(labels), &Penalty::FREE),
            Rule::FullAbstention(penalty) => (Some(0), penalty),
        };
        Ok(Self { decided, charges: penalty.charges(loss, labels)? })
    }
}

/// Checked rows, one after another.
struct Rows<'a> {
    probabilities: Cow<'a, [f64]>,
    truth: Cow<'a, [Option<bool>]>,
    profiler: Profiler,
}

/// What a run of rows adds to each rule and each frontier.
#[derive(Clone)]
struct Sums {
    totals: Vec<Totals>,
    traces: Vec<Trace>,
}

impl Rows<'_> {
    /// Solves every row once, for these rules and for the frontiers' present range of costs.
    fn pass(
        &self,
        plans: &[Plan],
        builders: &mut [FrontierBuilder],
        observer: &dyn Observer,
    ) -> Result<Vec<Totals>, Error> {
        let (loss, labels) = (self.profiler.loss(), self.profiler.labels());
        let blank = Sums {
            totals: vec![Totals::new(labels); plans.len()],
            traces: vec![Trace::default(); builders.len()],
        };
        let scorer = RowScorer {
            profiler: self.profiler.clone(),
            ledger: Ledger::default(),
            prediction: Prediction::blank(labels),
            sorter: Sorter::default(),
            hull: Hull::default(),
        };
        // Sums are taken within fixed runs of rows and then over the runs in order, whichever thread does them.
        let run = labels * self.profiler.rows_per_task().max(self.truth.len() / labels / 256);
        // A few runs at a time, since each holds a histogram for every rule and its switches for every frontier.
        let runs_at_once = if builders.is_empty() { 64 } else { (8 * rayon::current_num_threads()).min(64) };
        let batch = run * runs_at_once;

        let mut totals = blank.totals.clone();
        for (probabilities, truth) in self.probabilities.chunks(batch).zip(self.truth.chunks(batch)) {
            let runs = probabilities.par_chunks(run).zip(truth.par_chunks(run));
            let sums = runs.map_with(scorer.clone(), |scorer, (probabilities, truth)| {
                observer.check_cancelled()?;
                let mut sums = blank.clone();
                for (probabilities, truth) in probabilities.chunks(labels).zip(truth.chunks(labels)) {
                    scorer.score(loss, probabilities, truth, plans, builders, &mut sums)?;
                }
                Ok(sums)
            });
            for sums in sums.collect::<Vec<Result<Sums, Error>>>() {
                let sums = sums?;
                for (total, sum) in totals.iter_mut().zip(&sums.totals) {
                    total.add(sum);
                }
                for (builder, trace) in builders.iter_mut().zip(sums.traces) {
                    builder.add(trace);
                }
            }
        }
        builders.iter_mut().for_each(FrontierBuilder::end_pass);
        Ok(totals)
    }
}

#[derive(Clone)]
struct RowScorer {
    profiler: Profiler,
    ledger: Ledger,
    prediction: Prediction,
    sorter: Sorter,
    hull: Hull,
}

impl RowScorer {
    fn score(
        &mut self,
        loss: &Loss,
        probabilities: &[f64],
        truth: &[Option<bool>],
        plans: &[Plan],
        builders: &[FrontierBuilder],
        sums: &mut Sums,
    ) -> Result<(), Error> {
        let labels = truth.len();
        let Solved { profile, marginals } = self.profiler.solve(probabilities)?;
        self.ledger.fill(loss, profile, truth);
        for (plan, totals) in plans.iter().zip(&mut sums.totals) {
            let outcome = match &plan.charges {
                Charges::ByCount(charges) => {
                    let decided = plan.decided.unwrap_or_else(|| best_size(&profile.risks, charges, 1.0));
                    let (counts, decided_loss) = self.ledger.score(loss, profile, decided);
                    Outcome {
                        counts,
                        abstained: labels - decided,
                        decided_loss,
                        penalty: charges[labels - counts.abstained() as usize],
                        expected_loss: profile.risks[decided] + charges[decided],
                    }
                }
                Charges::ByLabel(charges) => {
                    let Prediction { answers, forced, .. } = &mut self.prediction;
                    let expected_loss = if plan.decided.is_some() {
                        answers.fill(Answer::Abstain);
                        plan.charges.on(0..labels)
                    } else {
                        let rule = LabelByLabel { errors: loss.error_costs(), charges };
                        rule.decide_into(marginals, answers, forced, &mut self.sorter).expected_loss
                    };
                    let penalty = plan.charges.on(unresolved(answers, truth));
                    Outcome { expected_loss, penalty, ..score_labelling(loss, answers, truth) }
                }
            };
            totals.record(&outcome, self.ledger.known());
        }
        for (builder, trace) in builders.iter().zip(&mut sums.traces) {
            builder.trace_row(profile, &self.ledger, &mut self.hull, trace);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use demur_core::Random;
    use ndarray::Array2;

    use super::*;

    #[test]
    fn a_frontier_in_several_passes_equals_one_in_a_single_pass() {
        let mut random = Random::new(0, &["passes"]);
        // Half of the probabilities are tenths, so that ranges of costs end among ties.
        let draw = || if random.chance(0.5) { random.below(11) as f64 / 10.0 } else { random.uniform() };
        let p = Array2::from_shape_simple_fn((3_000, 7), draw);
        let truth = p.mapv(|p| Some(random.chance(p)));
        let penalties = [PenaltyKind::Sep, PenaltyKind::Par, PenaltyKind::Row];
        let sweep = Sweep::new(&Loss::HAMMING).rules(&[Rule::Complete]).frontiers(&penalties);
        let whole = sweep.run(p.view(), truth.view()).unwrap();
        assert_eq!(sweep.run_within(p.view(), truth.view(), 700, &Silent).unwrap(), whole);
    }
}
