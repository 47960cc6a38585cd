use std::sync::Arc;

use demur_core::{Decision, LabelMatrix, LabelSets, Observer};
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::area::{AreaBuilder, ReviewArea};
use super::counts::Tally;
use super::curve::CurveBuilder;
use super::frontier::{Curves, Frontier, Tracer};
use super::hull::{Charge, Hull, Route};
use super::ledger::{Ledger, ScoredRow};
use super::listed::ListScorer;
use super::row::RowScore;
use super::switches::Switches;
use super::totals::{Scores, Totals};
use super::truth::TruthCounts;
use crate::label_by_label::LabelByLabel;
use crate::lanes::vectorised;
use crate::penalty::Charges;
use crate::profile::Sorter;
use crate::rule::{Kind, Levels};
use crate::{Answer, Cost, Error, JointModel, LabelDistribution, Loss, Penalty, PenaltyKind, Profiler};

/// A curve's switches take this many bytes at most, or two for each probability if that is more. Past that the rows
/// are solved again for each further range of costs.
const MAX_SWITCH_BYTES: usize = 50_000_000;

/// A way to predict at one level of review, for a [`Sweep`] to score.
#[derive(Clone, Debug)]
pub enum FixedRule {
    /// The Bayes-optimal partial prediction under this penalty.
    Optimal(Penalty),
    /// The Bayes-optimal prediction that decides every label: the paper's MLC.
    Complete,
    /// Abstention on every label, charged by this penalty: the paper's ABS. Under a cap its loss is infinite.
    FullAbstention(Penalty),
}

/// Scores many rules under one loss, and traces exact frontiers from the same risk profiles.
///
/// Rows run in parallel, and the result does not depend on the number of threads.
#[derive(Clone, Debug)]
pub struct Sweep<'a> {
    /// The base loss.
    pub loss: Loss,
    /// The rules to score.
    pub rules: &'a [FixedRule],
    /// The penalties whose frontiers are traced.
    pub frontiers: &'a [PenaltyKind],
    /// The levels of any [`Rule`](crate::rule::Rule)s, which are joined into curves.
    pub levels: &'a [Levels],
    /// Whether to find [`Swept::matched`].
    pub with_matched: bool,
    /// Whether to find each row's influence on the generalised losses and the areas, for a [`Bootstrap`](crate::Bootstrap).
    pub with_influence: bool,
    /// The charge for opening a row that stays fixed along every frontier. Rules carry their own.
    pub open_cost: Cost,
    /// What each row of probabilities goes through first.
    pub calibrator: Option<Arc<dyn JointModel>>,
    /// A joint model's sets, by which each row is judged in place of any calibrator. The probabilities are then that
    /// model's marginals, which are all that Hamming loss needs.
    pub sets: Option<&'a LabelSets>,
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
    /// The matched rule c·(a + h·`[a > 0]`), for each of the [`ROW_EFFORTS`](crate::ROW_EFFORTS) h/K,
    /// at that effort alone.
    pub matched: Vec<ReviewArea>,
}

impl Sweep<'_> {
    /// A sweep under this loss, with no rules or frontiers yet.
    pub fn new(loss: &Loss) -> Self {
        Self {
            loss: loss.clone(),
            rules: &[],
            frontiers: &[],
            levels: &[],
            with_matched: false,
            with_influence: false,
            open_cost: Cost::ZERO,
            calibrator: None,
            sets: None,
        }
    }

    /// Runs on these rows. Both matrices are rows × labels, and `None` is a missing truth.
    pub fn run(
        &self,
        probabilities: ArrayView2<'_, f64>,
        truth: ArrayView2<'_, Option<bool>>,
        observer: &dyn Observer,
    ) -> Result<Swept, Error> {
        self.run_within(probabilities, truth, MAX_SWITCH_BYTES.max(2 * probabilities.len()), observer)
    }

    fn run_within(
        &self,
        probabilities: ArrayView2<'_, f64>,
        truth: ArrayView2<'_, Option<bool>>,
        max_bytes: usize,
        observer: &dyn Observer,
    ) -> Result<Swept, Error> {
        let (loss, labels, with_influence) = (&self.loss, probabilities.ncols(), self.with_influence);
        let profiler =
            Profiler::with_model(loss, labels, self.calibrator.as_ref().filter(|_| self.sets.is_none()))?;
        Error::check_truth(truth.dim(), probabilities.dim())?;
        if let Some(sets) = self.sets {
            Error::check_count("rows of label sets", probabilities.nrows(), sets.dim().0)?;
            Error::check_count("labels in the sets", labels, sets.dim().1)?;
        }
        let penalties =
            self.frontiers.iter().map(|penalty| Kind::Optimal(penalty.unit_charges(labels).into()));
        let levels: Vec<_> = penalties.map(Levels).chain(self.levels.iter().cloned()).collect();
        levels.iter().try_for_each(|levels| levels.check(truth.dim()))?;
        let counts = &TruthCounts::new(truth);
        let (probabilities, truth) = (LabelMatrix::from(probabilities), LabelMatrix::from(truth));
        Error::check_listed(&probabilities, labels)?;
        let mut pass = Pass {
            probabilities: probabilities.values(),
            truth: truth.values(),
            sets: self.sets.filter(|_| !loss.is_hamming()),
            profiler,
            plans: self.rules.iter().map(|rule| Plan::new(rule, loss, labels)).collect::<Result<_, _>>()?,
            blank: Totals::new(labels, with_influence),
            keeps_complete: !loss.is_rank() && levels.iter().any(Levels::are_listed),
        };

        let mut tracers = self.tracers(&levels, counts);
        let Sums { totals, complete, .. } = pass.run(&mut tracers, max_bytes, observer)?;
        (pass.plans, pass.keeps_complete) = (Vec::new(), false);
        while tracers.iter().any(|tracer| !tracer.switches.costs.is_empty()) {
            pass.run(&mut tracers, max_bytes, observer)?;
        }

        let matched =
            tracers.iter().flat_map(|tracer| &tracer.matched).flat_map(|areas| areas.finish()).collect();
        let mut curves = tracers.into_iter().map(|tracer| tracer.curve.finish());
        let scorer = ListScorer { loss, truth: pass.truth, counts, complete: &complete, with_influence };
        let mut traced = levels.iter().map(|levels| match &levels.0 {
            Kind::Optimal(_) => {
                Some(Curves { labels: curves.next()?, rows: curves.next()?, reordered: Vec::new() })
            }
            Kind::WholeRows(_) => {
                curves.next().map(|rows| Curves { labels: rows.clone(), rows, reordered: Vec::new() })
            }
            Kind::Listed(list) => (!loss.is_rank()).then(|| scorer.curves(list)),
        });
        let frontier = |&penalty| {
            let Curves { labels, rows, .. } = traced.next()??;
            Some(Frontier { penalty, complete_loss: labels.points[0].decided_loss, labels, rows })
        };
        Ok(Swept {
            scores: totals.into_iter().map(|total| total.into_scores(loss)).collect(),
            frontiers: self.frontiers.iter().map_while(frontier).collect(),
            traced: traced.collect(),
            matched,
        })
    }

    /// One for each penalty and reviewer and for each order of whole rows. The matched rules go along with SEP.
    fn tracers<'t>(&self, levels: &[Levels], truth: &'t TruthCounts) -> Vec<Tracer<'t>> {
        let labels = truth.labels;
        let tracer =
            |route| Tracer::new(route, CurveBuilder::new(truth, self.loss.is_rank(), self.with_influence));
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
        if self.with_matched {
            let sep =
                Route::Labels(Charge { unit: PenaltyKind::Sep.unit_charges(labels).into(), open_cost: 0.0 });
            let at = tracers.iter().position(|tracer| tracer.route == sep).unwrap_or(tracers.len());
            if at == tracers.len() {
                tracers.push(tracer(sep));
            }
            tracers[at].matched = Some(AreaBuilder::of_matched_rules(truth, self.with_influence));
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

/// Solves every row once, for some rules and for the frontiers' present ranges of costs.
struct Pass<'a> {
    /// Checked rows, one after another.
    probabilities: &'a [f64],
    truth: &'a [Option<bool>],
    sets: Option<&'a LabelSets>,
    profiler: Profiler,
    plans: Vec<Plan>,
    blank: Totals,
    /// Whether to give the rows' complete predictions.
    keeps_complete: bool,
}

/// What some rows add to each rule and each frontier.
struct Sums {
    totals: Vec<Totals>,
    switches: Vec<Switches>,
    complete: Vec<Decision>,
}

impl Pass<'_> {
    fn run(&self, tracers: &mut [Tracer], max_bytes: usize, observer: &dyn Observer) -> Result<Sums, Error> {
        // Sums are taken within fixed runs of rows and then over the runs in order, whichever thread does them.
        let rows = self.truth.len() / self.profiler.labels();
        let run = if self.sets.is_some() { 8 } else { self.profiler.rows_per_task() }.max(rows / 256);
        let runs: Vec<_> = (0..rows).step_by(run).map(|start| start..rows.min(start + run)).collect();
        // A few runs at a time, since each holds a histogram for every rule and its switches for every frontier.
        let runs_at_once = if tracers.is_empty() { 64 } else { (4 * rayon::current_num_threads()).min(32) };

        let mut all = self.sum(0..0, &[], observer)?;
        for runs in runs.chunks(runs_at_once) {
            let sums: Vec<_> = runs.par_iter().map(|run| self.sum(run.clone(), tracers, observer)).collect();
            for (run, sums) in runs.iter().zip(sums) {
                let sums = sums?;
                all.complete.extend(sums.complete);
                all.totals.iter_mut().zip(&sums.totals).for_each(|(total, sum)| total.add(sum));
                // A range narrows as soon as the rows so far take more than their share, while that is still cheap.
                let share = 0.1 + 0.9 * run.end as f64 / rows as f64;
                for (tracer, switches) in tracers.iter_mut().zip(sums.switches) {
                    tracer.add(switches, (share * max_bytes as f64) as usize);
                }
            }
        }
        tracers.par_iter_mut().for_each(|tracer| {
            vectorised(
                #[inline(always)]
                || tracer.end_pass(),
            )
        });
        Ok(all)
    }

    fn sum(
        &self,
        rows: std::ops::Range<usize>,
        tracers: &[Tracer],
        observer: &dyn Observer,
    ) -> Result<Sums, Error> {
        observer.check_cancelled()?;
        let (loss, labels) = (self.profiler.loss(), self.profiler.labels());
        let mut sums = Sums {
            totals: vec![self.blank.clone(); self.plans.len()],
            switches: tracers.iter().map(|tracer| Switches::new(tracer.switches.costs.clone())).collect(),
            complete: Vec::new(),
        };
        let (mut profiler, mut sorter) = (self.profiler.clone(), Sorter::default());
        let (mut ledger, mut hull) = (Ledger::default(), Hull::default());
        let (mut answers, mut forced) = (vec![Answer::Abstain; labels], vec![Answer::Abstain; labels]);
        for index in rows {
            let truth = &self.truth[index * labels..][..labels];
            if let Some(sets) = self.sets {
                profiler = profiler.with_calibrator(Arc::new(LabelDistribution::of_row(sets, index)))?;
            }
            let (profile, marginals) = profiler.solve(&self.probabilities[index * labels..][..labels])?;
            ledger.fill(profile, truth);
            let known = ledger.scores[0].counts.abstained();
            for (plan, totals) in self.plans.iter().zip(&mut sums.totals) {
                match &plan.charges {
                    Charges::ByCount(charges) => {
                        let decided = plan.decided.unwrap_or_else(|| profile.best_size(charges));
                        let score = &ledger.scores[decided];
                        let penalty = charges[labels - score.counts.abstained() as usize];
                        totals.record(score, labels - decided, penalty, known);
                        totals.expected_loss += profile.risks[decided] + charges[decided];
                    }
                    Charges::ByLabel(charges) => {
                        totals.expected_loss += if plan.decided.is_some() {
                            answers.fill(Answer::Abstain);
                            plan.charges.on(0..labels)
                        } else {
                            let rule = LabelByLabel { errors: loss.error_costs(), charges };
                            rule.decide_into(marginals, &mut answers, &mut forced, &mut sorter).expected_loss
                        };
                        let tally = Tally::of(&answers, truth);
                        let score = RowScore::of_answers(loss, &tally, &answers, truth, 0..)
                            .expect("it is a labelling");
                        let left = (0..labels).filter(|&label| answers[label] == Answer::Abstain);
                        let penalty = plan.charges.on(left.filter(|&label| truth[label].is_some()));
                        totals.record(&score, tally.abstained() as usize, penalty, known);
                    }
                }
            }
            if self.keeps_complete {
                profile.write(labels, &mut forced);
                sums.complete.extend(forced.iter().filter_map(|answer| answer.decision()));
            }
            let row =
                ScoredRow { index, profile, ledger: &ledger, truth, tie_break: profile.tie_break(marginals) };
            for (tracer, switches) in tracers.iter().zip(&mut sums.switches) {
                if !switches.costs.is_empty() {
                    hull.trace(&tracer.route, tracer.matched.is_some(), &row, switches);
                }
            }
        }
        Ok(sums)
    }
}

#[cfg(test)]
mod tests {
    use demur_core::{Random, Silent};
    use ndarray::Array2;

    use super::*;

    #[test]
    fn a_frontier_in_several_passes_equals_one_in_a_single_pass() {
        let mut random = Random::new(0, &["passes"]);
        // Half of the probabilities are tenths, so that ranges of costs end among ties.
        let draw = || if random.chance(0.5) { random.below(11) as f64 / 10.0 } else { random.uniform() };
        let p = Array2::from_shape_simple_fn((3_000, 7), draw);
        let truth = p.mapv(|p| Some(random.chance(p)));
        let sweep = Sweep { frontiers: PenaltyKind::ALL, with_matched: true, ..Sweep::new(&Loss::HAMMING) };
        let whole = sweep.run(p.view(), truth.view(), &Silent).unwrap();
        assert!(sweep.run_within(p.view(), truth.view(), 30_000, &Silent).unwrap() == whole);
    }
}
