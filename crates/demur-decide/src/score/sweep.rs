use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::Arc;

use demur_core::{Decision, LabelSets, Observer, Silent};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::area::ReviewArea;
use super::curve::{Curve, CurveBuilder};
use super::frontier::{Curves, Frontier, Tracer};
use super::ledger::Ledger;
use super::listed;
use super::outcome::TruthCounts;
use super::row::{RowScore, score_labelling, unresolved};
use super::switches::{Charge, Hull, ROW_EFFORTS, Route, ScoredRow, Switches};
use super::totals::{Scores, Totals};
use crate::label_by_label::LabelByLabel;
use crate::penalty::Charges;
use crate::profile::Sorter;
use crate::profiler::{Solved, row_major};
use crate::rule::{Kind, Levels, Rule, TestFold};
use crate::{Answer, Cost, Error, JointModel, Loss, Penalty, PenaltyKind, Prediction, Profiler};

/// A curve keeps this many switches at once (120 MB), or one for every eight probabilities if that is more. Past that
/// the rows are solved again for each further range of costs.
const SWITCHES_AT_ONCE: usize = 2_500_000;

/// A way to predict at one level of review, for [`sweep`] to score.
#[derive(Clone, Debug)]
pub enum FixedRule {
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
/// use demur_decide::{Loss, Penalty, FixedRule, sweep};
///
/// let probabilities = array![[0.9, 0.6, 0.1], [0.2, 0.45, 0.7]];
/// let truth = array![[true, false, false], [false, true, true]].mapv(Some);
/// let mut rules = vec![FixedRule::Complete];
/// rules.extend(Loss::HAMMING.paper_costs().map(|cost| FixedRule::Optimal(Penalty::sep(cost))));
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
    rules: &[FixedRule],
) -> Result<Vec<Scores>, Error> {
    Ok(Sweep::new(loss).rules(rules).run(probabilities, truth, &Silent)?.scores)
}

/// A [`sweep`] that can also trace exact frontiers from the same risk profiles, and go through a model.
///
/// ```
/// use demur_decide::ndarray::array;
/// use demur_decide::{Loss, PenaltyKind, FixedRule, Sweep};
///
/// let probabilities = array![[0.9, 0.6, 0.1], [0.2, 0.45, 0.7]];
/// let truth = array![[true, false, false], [false, true, true]].mapv(Some);
/// let sweep = Sweep::new(&Loss::HAMMING).rules(&[FixedRule::Complete]).frontiers(&[PenaltyKind::Sep]);
/// let swept = sweep.run(probabilities.view(), truth.view(), &demur_core::Silent)?;
/// assert_eq!(swept.scores[0].decided_loss, 1.0);
/// // Reviewing two labels of the six avoids both mistakes, and opens both rows.
/// let point = swept.frontiers[0].labels.points[34];
/// assert_eq!((point.decided_loss, point.rows_with_abstention), (0.0, 1.0));
/// # Ok::<(), demur_decide::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sweep {
    loss: Loss,
    rules: Vec<FixedRule>,
    frontiers: Vec<PenaltyKind>,
    traced: Vec<Levels>,
    with_yardsticks: bool,
    with_influence: bool,
    open_cost: Cost,
    model: Option<Arc<dyn JointModel>>,
    sets: Option<Arc<LabelSets>>,
}

/// What a [`Sweep`] found.
#[derive(Clone, Debug, PartialEq)]
pub struct Swept {
    /// Each rule's scores, in the order given.
    pub scores: Vec<Scores>,
    /// Each penalty's frontier, in the order given.
    pub frontiers: Vec<Frontier>,
    /// The curves of each rule's levels, in the order given. Listed decisions have none under rank loss.
    pub traced: Vec<Option<Curves>>,
    /// With yardsticks: whole rows left at random, which is the same for both reviewers.
    pub random: Option<Curve>,
    /// With yardsticks: the matched rule c·(a + h·`[a > 0]`), for each of the [`ROW_EFFORTS`] h/K.
    pub matched: Vec<ReviewArea>,
}

impl Sweep {
    /// A sweep under this loss, with no rules or frontiers yet.
    pub fn new(loss: &Loss) -> Self {
        Self {
            loss: loss.clone(),
            rules: Vec::new(),
            frontiers: Vec::new(),
            traced: Vec::new(),
            with_yardsticks: false,
            with_influence: false,
            open_cost: Cost::ZERO,
            model: None,
            sets: None,
        }
    }

    /// Adds rules to score.
    #[must_use]
    pub fn rules(mut self, rules: &[FixedRule]) -> Self {
        self.rules.extend_from_slice(rules);
        self
    }

    /// Adds penalties whose frontiers are traced.
    #[must_use]
    pub fn frontiers(mut self, penalties: &[PenaltyKind]) -> Self {
        self.frontiers.extend_from_slice(penalties);
        self
    }

    /// Adds the levels of any [`Rule`]s, which are joined into curves.
    #[must_use]
    pub fn trace(mut self, levels: impl IntoIterator<Item = Levels>) -> Self {
        self.traced.extend(levels);
        self
    }

    /// Also traces what frontiers are measured against: [`Swept::random`] and [`Swept::matched`].
    #[must_use]
    pub fn with_yardsticks(self) -> Self {
        Self { with_yardsticks: true, ..self }
    }

    /// Also finds each row's influence on the generalised losses and the areas, for a [`Bootstrap`](crate::Bootstrap).
    #[must_use]
    pub fn with_influence(self) -> Self {
        Self { with_influence: true, ..self }
    }

    /// Holds this charge for opening a row fixed along every frontier. Rules carry their own.
    #[must_use]
    pub fn open_cost(self, open_cost: Cost) -> Self {
        Self { open_cost, ..self }
    }

    /// Sends each row of probabilities through this model first, such as a calibrator.
    #[must_use]
    pub fn with_calibrator(self, model: Arc<dyn JointModel>) -> Self {
        Self { model: Some(model), ..self }
    }

    /// Judges each row by its sets from a joint model, in place of any calibrator. The probabilities that the sweep
    /// runs on are then that model's marginals, which are all that Hamming loss needs.
    #[must_use]
    pub fn with_sets(self, sets: Arc<LabelSets>) -> Self {
        Self { sets: Some(sets), model: None, ..self }
    }

    /// Runs on these rows. Both matrices are rows × labels, and `None` is a missing truth.
    pub fn run(
        &self,
        probabilities: ArrayView2<'_, f64>,
        truth: ArrayView2<'_, Option<bool>>,
        observer: &dyn Observer,
    ) -> Result<Swept, Error> {
        self.run_within(probabilities, truth, SWITCHES_AT_ONCE.max(probabilities.len() / 8), observer)
    }

    fn run_within(
        &self,
        probabilities: ArrayView2<'_, f64>,
        truth: ArrayView2<'_, Option<bool>>,
        switches_at_once: usize,
        observer: &dyn Observer,
    ) -> Result<Swept, Error> {
        let labels = probabilities.ncols();
        let profiler = Profiler::with_model(&self.loss, labels, self.model.as_ref())?;
        Error::check_truth(truth, probabilities)?;
        let sets = self.sets.clone().filter(|_| !self.loss.is_hamming());
        if let Some(sets) = &sets {
            Error::check_count("rows of label sets", probabilities.nrows(), sets.dim().0)?;
            Error::check_count("labels in the sets", labels, sets.dim().1)?;
        }
        let plans = self.rules.iter().map(|rule| Plan::new(rule, &self.loss, labels));
        let plans = plans.collect::<Result<Vec<_>, _>>()?;
        let mut data = Rows {
            probabilities: profiler.check_rows(probabilities)?,
            truth: row_major(truth),
            profiler,
            keeps_complete: false,
            sets,
        };

        let fold = TestFold::new(probabilities);
        let penalties = self.frontiers.iter().map(|penalty| penalty.levels(&fold));
        let levels = penalties.chain(self.traced.iter().cloned().map(Ok)).collect::<Result<Vec<_>, _>>()?;
        levels.iter().try_for_each(|levels| levels.check(truth.dim()))?;
        let counts = LazyCell::new(|| Arc::new(TruthCounts::new(truth)));
        data.keeps_complete = !self.loss.is_rank() && levels.iter().any(Levels::are_listed);

        let is_traced = !levels.is_empty() || self.with_yardsticks;
        let mut tracers =
            if is_traced { self.tracers(&levels, &counts, switches_at_once) } else { Vec::new() };
        let blank = Totals::new(labels, self.with_influence);
        let (totals, complete) = data.pass(&plans, &blank, &mut tracers, observer)?;
        data.keeps_complete = false;
        while !tracers.iter().all(Tracer::is_done) {
            data.pass(&[], &blank, &mut tracers, observer)?;
        }

        let matched = tracers.iter_mut().flat_map(|tracer| std::mem::take(&mut tracer.matched)).collect();
        let mut curves = tracers.into_iter().map(|tracer| tracer.curve.finish());
        let mut traced = levels.iter().map(|levels| match &levels.0 {
            Kind::Optimal(_) => {
                Some(Curves { labels: curves.next()?, rows: curves.next()?, reordered: Vec::new() })
            }
            Kind::WholeRows(_) => {
                curves.next().map(|rows| Curves { labels: rows.clone(), rows, reordered: Vec::new() })
            }
            Kind::Listed(_) if self.loss.is_rank() => None,
            Kind::Listed(list) => {
                let (loss, with_influence) = (&self.loss, self.with_influence);
                let scorer = listed::Scorer {
                    loss,
                    truth: &data.truth,
                    counts: &counts,
                    complete: &complete,
                    with_influence,
                };
                Some(scorer.curves(list))
            }
        });
        let frontier = |&penalty| {
            let Curves { labels, rows, .. } = traced.next()??;
            Some(Frontier { penalty, complete_loss: labels.points[0].decided_loss, labels, rows })
        };
        Ok(Swept {
            scores: totals.into_iter().map(|total| total.into_scores(&self.loss)).collect(),
            frontiers: self.frontiers.iter().map_while(frontier).collect(),
            traced: traced.collect(),
            random: curves.next(),
            matched,
        })
    }

    /// One for each penalty and reviewer and for each order of whole rows, and then those of the yardsticks.
    fn tracers(&self, levels: &[Levels], truth: &Arc<TruthCounts>, capacity: usize) -> Vec<Tracer> {
        let labels = truth.labels;
        let tracer = |route| {
            Tracer::new(route, CurveBuilder::new(truth, self.loss.is_rank(), self.with_influence), capacity)
        };
        let mut tracers = Vec::new();
        for levels in levels {
            match &levels.0 {
                Kind::Optimal(unit) => {
                    let charge = Charge { unit: Arc::clone(unit), open_cost: self.open_cost.resolve(labels) };
                    tracers.extend([Route::Labels(charge.clone()), Route::Rows(charge)].map(tracer));
                }
                Kind::WholeRows(ranks) => tracers.push(tracer(Route::WholeRows(Arc::clone(ranks)))),
                Kind::Listed(_) => {}
            }
        }
        if self.with_yardsticks {
            tracers.push(tracer(Route::WholeRows(vec![0.0; truth.rows].into())));
            let sep =
                Route::Labels(Charge { unit: PenaltyKind::Sep.unit_charges(labels).into(), open_cost: 0.0 });
            let at = tracers.iter().position(|tracer| tracer.route == sep).unwrap_or(tracers.len());
            if at == tracers.len() {
                tracers.push(tracer(sep));
            }
            tracers[at].matched = vec![ReviewArea::new(truth, self.with_influence); ROW_EFFORTS.len()];
        }
        tracers
    }
}

/// A rule, worked out for K labels.
struct Plan {
    /// How many labels it decides, where that is fixed.
    decided: Option<usize>,
    charges: Charges,
}

impl Plan {
    fn new(rule: &FixedRule, loss: &Loss, labels: usize) -> Result<Self, Error> {
        let (decided, penalty) = match rule {
            FixedRule::Optimal(penalty) => (None, penalty),
            FixedRule::Complete => (Some(labels), &Penalty::FREE),
            FixedRule::FullAbstention(penalty) => (Some(0), penalty),
        };
        Ok(Self { decided, charges: penalty.charges(loss, labels)? })
    }
}

/// Checked rows, one after another.
struct Rows<'a> {
    probabilities: Cow<'a, [f64]>,
    truth: Cow<'a, [Option<bool>]>,
    sets: Option<Arc<LabelSets>>,
    profiler: Profiler,
    /// Whether a pass gives the rows' complete predictions.
    keeps_complete: bool,
}

/// What a run of rows adds to each rule and each frontier.
struct Sums {
    totals: Vec<Totals>,
    switches: Vec<Switches>,
    complete: Vec<Decision>,
}

impl Rows<'_> {
    /// Solves every row once, for these rules and for the frontiers' present range of costs.
    fn pass(
        &self,
        plans: &[Plan],
        blank: &Totals,
        tracers: &mut [Tracer],
        observer: &dyn Observer,
    ) -> Result<(Vec<Totals>, Vec<Decision>), Error> {
        let labels = self.profiler.labels();
        let scorer = RowScorer {
            profiler: self.profiler.clone(),
            ledger: Ledger::default(),
            prediction: Prediction::blank(labels),
            sorter: Sorter::default(),
            hull: Hull::default(),
        };
        // Sums are taken within fixed runs of rows and then over the runs in order, whichever thread does them.
        let rows = self.truth.len() / labels;
        let run = if self.sets.is_some() { 8 } else { self.profiler.rows_per_task() }.max(rows / 256);
        let starts: Vec<usize> = (0..rows).step_by(run).collect();
        // A few runs at a time, since each holds a histogram for every rule and its switches for every frontier.
        let runs_at_once = if tracers.is_empty() { 64 } else { (4 * rayon::current_num_threads()).min(32) };

        let mut totals = vec![blank.clone(); plans.len()];
        let mut complete = Vec::new();
        for starts in starts.chunks(runs_at_once) {
            let sums = starts.par_iter().map_with(scorer.clone(), |scorer, &start| {
                observer.check_cancelled()?;
                let switches = tracers.iter().map(Tracer::blank).collect();
                let mut sums =
                    Sums { totals: vec![blank.clone(); plans.len()], switches, complete: Vec::new() };
                (start..rows.min(start + run))
                    .try_for_each(|row| scorer.score(self, row, plans, tracers, &mut sums))?;
                Ok(sums)
            });
            for sums in sums.collect::<Vec<Result<Sums, Error>>>() {
                let sums = sums?;
                complete.extend(sums.complete);
                for (total, sum) in totals.iter_mut().zip(&sums.totals) {
                    total.add(sum);
                }
                for (tracer, switches) in tracers.iter_mut().zip(sums.switches) {
                    tracer.add(switches);
                }
            }
        }
        tracers.par_iter_mut().for_each(Tracer::end_pass);
        Ok((totals, complete))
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
        rows: &Rows,
        index: usize,
        plans: &[Plan],
        tracers: &[Tracer],
        sums: &mut Sums,
    ) -> Result<(), Error> {
        let (loss, labels) = (rows.profiler.loss(), rows.profiler.labels());
        let cells = index * labels..(index + 1) * labels;
        let (probabilities, truth) = (&rows.probabilities[cells.clone()], &rows.truth[cells]);
        let Solved { profile, marginals } = match &rows.sets {
            Some(sets) => self.profiler.solve_sets(sets, index)?,
            None => self.profiler.solve(probabilities)?,
        };
        self.ledger.fill(loss, profile, truth);
        for (plan, totals) in plans.iter().zip(&mut sums.totals) {
            let outcome = match &plan.charges {
                Charges::ByCount(charges) => {
                    let decided = plan.decided.unwrap_or_else(|| profile.best_size(charges));
                    let (counts, decided_loss) = self.ledger.score(loss, profile, decided);
                    RowScore {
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
                    RowScore { expected_loss, penalty, ..score_labelling(loss, answers, truth) }
                }
            };
            totals.record(&outcome, self.ledger.known());
        }
        if rows.keeps_complete {
            profile.write(labels, &mut self.prediction.forced);
            sums.complete.extend(self.prediction.forced.iter().filter_map(|answer| answer.decision()));
        }
        let row = ScoredRow {
            index,
            profile,
            ledger: &self.ledger,
            truth,
            tie_break: profile.tie_break(marginals),
        };
        for (tracer, switches) in tracers.iter().zip(&mut sums.switches) {
            tracer.trace_row(&row, &mut self.hull, switches);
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
        let sweep =
            Sweep::new(&Loss::HAMMING).rules(&[FixedRule::Complete]).frontiers(&penalties).with_yardsticks();
        let whole = sweep.run(p.view(), truth.view(), &Silent).unwrap();
        assert!(sweep.run_within(p.view(), truth.view(), 700, &Silent).unwrap() == whole);
    }
}
