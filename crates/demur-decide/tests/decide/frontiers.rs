//! Frontiers against a search over the cost, with the decider's own predictions and the plain definitions.

use std::sync::Arc;

use demur_core::Random;
use demur_decide::ndarray::{Array2, array};
use demur_decide::rule::{Entropy, LeastCertain, LevelList, Levels, PenaltyShape, Rule, TestFold};
use demur_decide::{
    Answer, Cost, Curve, Curves, Decider, Decision, FixedRule, FrontierPoint, JointModel, Loss, Penalty,
    PenaltyKind, Profiler, ROW_EFFORTS, Sweep,
};
use proptest::prelude::*;

use crate::dependence::Neighbours;
use crate::oracle::{Definition, abstentions, assert_close, rows, seeded, sweep};

const PENALTIES: [PenaltyKind; 3] = [PenaltyKind::Sep, PenaltyKind::Par, PenaltyKind::Row];

/// One answer for each row and label.
type Outcome = Vec<Vec<Answer>>;

/// What an outcome is scored by. Any mix of outcomes has the same mix of these: the labels left, the rows open, the
/// decided loss, the loss after review, and then each label's decided tp, fp, fn and tn.
type Sums = Vec<f64>;

struct Case<'a> {
    definition: &'a Definition,
    p: &'a Array2<f64>,
    truth: &'a Array2<Option<bool>>,
    model: Option<Arc<dyn JointModel>>,
}

impl Case<'_> {
    /// Full review, and then the decider's answers between each two neighbouring costs at which any two sizes of a
    /// row have the same total. `unit` is the penalty for some abstentions at a cost of 1.
    fn outcomes(&self, unit: impl Fn(f64) -> f64, open_cost: f64) -> Vec<Outcome> {
        let (loss, labels) = (self.definition.loss(), self.p.ncols());
        let mut profiler = Profiler::new(&loss, labels).unwrap();
        if let Some(model) = &self.model {
            profiler = profiler.with_calibrator(model.clone()).unwrap();
        }
        let units: Vec<f64> = (0..=labels).map(|a| if a > 0 { unit(a as f64) } else { 0.0 }).collect();
        let mut crossings = vec![0.0, 1e3];
        for p in self.p.rows() {
            let risks = profiler.profile(&p.to_vec()).unwrap().risks();
            let risk = |a: usize| risks[labels - a] + if a > 0 { open_cost } else { 0.0 };
            for more in 1..=labels {
                crossings
                    .extend((0..more).map(|less| (risk(less) - risk(more)) / (units[more] - units[less])));
            }
        }
        crossings.retain(|cost| cost.is_finite() && *cost >= 0.0);
        crossings.sort_by(f64::total_cmp);

        let mut outcomes = vec![vec![vec![Answer::Abstain; labels]; self.p.nrows()]];
        for pair in crossings.windows(2).filter(|pair| pair[1] - pair[0] > 1e-11) {
            let (cost, units) = ((pair[0] + pair[1]) / 2.0, units.clone());
            let penalty =
                Penalty::custom(move |a, _| cost * units[a]).with_open_cost(Cost::new(open_cost).unwrap());
            let mut decider = Decider::new(&loss, &penalty, labels).unwrap();
            if let Some(model) = &self.model {
                decider = decider.with_calibrator(model.clone()).unwrap();
            }
            outcomes
                .push(self.p.outer_iter().map(|p| decider.decide(&p.to_vec()).unwrap().answers).collect());
        }
        outcomes
    }

    fn sums(&self, outcome: &Outcome) -> Sums {
        let known_rows = self.truth.outer_iter().filter(|row| row.iter().any(Option::is_some)).count() as f64;
        let mut sums = vec![0.0; 4 + 4 * self.p.ncols()];
        for (answers, truth) in outcome.iter().zip(self.truth.rows()) {
            let (truth, mut filled_in) = (truth.to_vec(), answers.clone());
            let decides = (0..truth.len()).any(|at| truth[at].is_some() && answers[at] != Answer::Abstain);
            for (label, relevant) in truth.iter().enumerate().filter_map(|(at, truth)| Some((at, (*truth)?)))
            {
                match answers[label] {
                    Answer::Label(answer) => {
                        sums[4 + 4 * label + 2 * usize::from(!answer) + usize::from(!relevant)] += 1.0;
                    }
                    _ if decides && !self.definition.loss().is_rank() => {
                        filled_in[label] = Answer::Label(relevant)
                    }
                    _ => {}
                }
            }
            sums[0] += abstentions(answers) as f64;
            sums[1] += f64::from(abstentions(answers) > 0);
            sums[2] += self.definition.on(answers, &truth) / known_rows;
            sums[3] += self.definition.on(&filled_in, &truth) / known_rows;
        }
        sums
    }

    /// The mix of two neighbouring outcomes that leaves this share of the labels.
    fn mix(&self, outcomes: &[Sums], share: f64) -> Sums {
        let left = share * self.p.len() as f64;
        let pair =
            outcomes.windows(2).find(|pair| pair[1][0] <= left + 1e-9 && pair[1][0] < pair[0][0]).unwrap();
        let weight = ((pair[0][0] - left) / (pair[0][0] - pair[1][0]) * 1e12).round() / 1e12;
        pair[0].iter().zip(&pair[1]).map(|(from, to)| from + weight * (to - from)).collect()
    }

    /// Label error, wrong labels, micro and macro F1 on the decided labels, and the two after review.
    fn ratios(&self, sums: &Sums) -> [Option<f64>; 6] {
        if self.definition.loss().is_rank() {
            return [None; 6];
        }
        let ratio = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        let f1 = |counts: Vec<[f64; 2]>| {
            let each: Vec<f64> =
                counts.iter().filter_map(|[tp, wrong]| ratio(2.0 * tp, 2.0 * tp + wrong)).collect();
            let [tp, wrong] = [0, 1].map(|at| counts.iter().map(|counts| counts[at]).sum::<f64>());
            (ratio(2.0 * tp, 2.0 * tp + wrong), ratio(each.iter().sum(), each.len() as f64))
        };
        let labels = sums[4..].chunks(4);
        let positives =
            self.truth.columns().into_iter().map(|it| it.iter().filter(|&&y| y == Some(true)).count());
        let decided = f1(labels.clone().map(|it| [it[0], it[1] + it[2]]).collect());
        let reviewed =
            f1(labels.clone().zip(positives).map(|(it, all)| [all as f64 - it[2], it[1] + it[2]]).collect());
        let wrong: f64 = labels.map(|it| it[1] + it[2]).sum();
        let known = self.truth.iter().flatten().count() as f64;
        [
            ratio(wrong, sums[4..].iter().sum()),
            ratio(wrong, known),
            decided.0,
            decided.1,
            reviewed.0,
            reviewed.1,
        ]
    }

    /// The area under one of the sums, by trapezoids.
    fn area(&self, outcomes: &[Sums], of: usize, row_effort: f64) -> f64 {
        let (rows, labels) = (self.p.nrows() as f64, self.p.ncols() as f64);
        let time =
            |sums: &Sums| (row_effort * labels * sums[1] + sums[0]) / (row_effort * labels + labels) / rows;
        outcomes
            .windows(2)
            .map(|pair| (time(&pair[0]) - time(&pair[1])) * (pair[0][of] + pair[1][of]) / 2.0)
            .sum()
    }

    /// Any rule's levels, given in any order: they are put in order of review, between full review and none.
    fn check_levels(&self, curves: &Curves, levels: &[Outcome], complete: &Outcome, context: &str) {
        let labels = self.p.ncols();
        let ordered = |opening: f64| {
            let mut outcomes = levels.to_vec();
            let review = |it: &Outcome| (self.sums(it)[0] + opening * self.sums(it)[1], self.sums(it)[1]);
            outcomes.sort_by(|a, b| review(b).partial_cmp(&review(a)).unwrap());
            outcomes.insert(0, vec![vec![Answer::Abstain; labels]; self.p.nrows()]);
            if review(outcomes.last().unwrap()).0 > 0.0 {
                outcomes.push(complete.clone());
            }
            outcomes
        };
        self.check_curve(&curves.labels, &ordered(0.0), context);
        for effort in ROW_EFFORTS {
            let sums: Vec<_> = ordered(effort * labels as f64).iter().map(|it| self.sums(it)).collect();
            assert_close(curves.by_effort(effort).at(effort), self.area(&sums, 3, effort), (context, effort));
        }
        let mut outcomes = ordered(1e6);
        for opened in outcomes.iter_mut().flatten().filter(|answers| abstentions(answers) > 0) {
            opened.fill(Answer::Abstain);
        }
        self.check_curve(&curves.rows, &outcomes, &format!("{context}, rows"));
    }

    /// Levels that have nothing to do with each other, whole rows by two priorities, and penalties of any shape.
    fn check_rules(&self, random: &mut Random) {
        let (rows, labels) = self.p.dim();
        let mut list = LevelList::new((rows, labels));
        let mut listed: Vec<Outcome> = Vec::new();
        for left in [0.3, 0.1, 0.8, 0.0, 0.3, 0.2].into_iter().take(1 + random.below(6)) {
            let draw = || if random.chance(left) { Decision::Abstain } else { random.chance(0.5).into() };
            let decisions = Array2::from_shape_simple_fn((rows, labels), draw);
            list.push(decisions.view()).unwrap();
            listed.push(decisions.outer_iter().map(|row| row.mapv(Answer::from).to_vec()).collect());
        }
        let steps = |a: f64| (a / 2.0).ceil();
        let stepped = PenaltyShape::new(&(0..=labels).map(|a| steps(a as f64)).collect::<Vec<_>>()).unwrap();
        let rules: [&dyn Rule; 4] =
            [&LeastCertain, &Entropy, &PenaltyShape::power(0.5, labels).unwrap(), &stepped];
        let levels = rules.map(|rule| rule.levels(&TestFold::new(self.p.view())).unwrap());
        let levels = [&levels[..], &[Levels::from(list)]].concat();
        let mut sweep = Sweep { levels: &levels, ..Sweep::new(&self.definition.loss()) };
        if let Some(model) = &self.model {
            sweep.calibrator = Some(model.clone());
        }
        let traced = sweep.run(self.p.view(), self.truth.view(), &demur_core::Silent).unwrap().traced;
        let curves = |at: usize| traced[at].as_ref().unwrap();
        let context = |rule: &str| format!("{:?}, {rule}", self.definition);

        let by_root = self.outcomes(f64::sqrt, 0.0);
        let complete = by_root.last().unwrap();
        self.check_curve(&curves(2).labels, &by_root, &context("power"));
        self.check_curve(&curves(3).labels, &self.outcomes(steps, 0.0), &context("steps"));
        let nearest = |p: &[f64]| p.iter().map(|&p| p.min(1.0 - p)).fold(0.0, f64::max);
        let term = |p: f64| if p == 0.0 { 0.0 } else { -p * p.ln() };
        let entropy = |p: &[f64]| p.iter().map(|&p| term(p) + term(1.0 - p)).sum::<f64>();
        for (at, priority) in [&nearest as &dyn Fn(&[f64]) -> f64, &entropy].into_iter().enumerate() {
            let priorities: Vec<f64> = self.p.outer_iter().map(|p| priority(&p.to_vec())).collect();
            let level = |&limit: &f64| -> Outcome {
                let left = vec![Answer::Abstain; labels];
                (0..rows)
                    .map(|row| if priorities[row] > limit { &left } else { &complete[row] }.clone())
                    .collect()
            };
            let levels: Vec<_> = priorities.iter().map(level).collect();
            self.check_levels(curves(at), &levels, complete, &context("whole rows"));
        }
        assert_eq!(traced[4].is_none(), self.definition.loss().is_rank());
        if let Some(curves) = &traced[4] {
            self.check_levels(curves, &listed, complete, &context("listed"));
        }
    }

    fn check_curve(&self, curve: &Curve, outcomes: &[Outcome], context: &str) {
        let outcomes: Vec<Sums> = outcomes.iter().map(|outcome| self.sums(outcome)).collect();
        assert_eq!(curve.points.len(), 101);
        for (percent, point) in curve.points.iter().enumerate() {
            let (sums, context) = (self.mix(&outcomes, point.share), (context, point));
            assert_eq!(point.share, percent as f64 / 100.0);
            assert_close(point.abstention, sums[0] / self.p.len() as f64, context);
            assert_close(point.rows_with_abstention, sums[1] / self.p.nrows() as f64, context);
            assert_close(point.decided_loss, sums[2], context);
            assert_close(point.reviewed_loss, sums[3], context);
            for (found, expected) in ratios(point).into_iter().zip(self.ratios(&sums)) {
                assert_close(found.unwrap_or(-1.0), expected.unwrap_or(-1.0), context);
            }
        }
        assert_close(curve.area, self.area(&outcomes, 2, 0.0), context);
        assert_close(curve.reviewed_area, self.area(&outcomes, 3, 0.0), context);
        for effort in ROW_EFFORTS {
            assert_close(curve.by_effort.at(effort), self.area(&outcomes, 3, effort), (context, effort));
        }

        // The midpoint rule, with steps that end wherever an outcome can lie.
        let steps = 20 * self.p.len();
        let mut areas = [0.0; 2];
        for step in 0..steps {
            let ratios = self.ratios(&self.mix(&outcomes, (step as f64 + 0.5) / steps as f64));
            areas = [0, 1].map(|at| areas[at] + ratios[at].unwrap_or(0.0) / steps as f64);
        }
        assert_eq!(curve.aurc.is_none(), self.definition.loss().is_rank());
        assert!(
            (curve.aurc.unwrap_or(0.0) - areas[0]).abs() < 1e-4,
            "{context}: {:?}, {areas:?}",
            curve.aurc
        );
        assert_close(curve.augrc.unwrap_or(0.0), areas[1], context);
    }

    fn check(&self, open_cost: f64) {
        let random = [Levels::whole_rows(&vec![0.0; self.p.nrows()]).unwrap()];
        let mut sweep = Sweep {
            frontiers: &PENALTIES,
            levels: &random,
            with_matched: true,
            ..Sweep::new(&self.definition.loss())
        };
        sweep.open_cost = Cost::new(open_cost).unwrap();
        if let Some(model) = &self.model {
            sweep.calibrator = Some(model.clone());
        }
        let swept = sweep.run(self.p.view(), self.truth.view(), &demur_core::Silent).unwrap();
        let k = self.p.ncols() as f64;
        let units: [&dyn Fn(f64) -> f64; 3] = [&|a| a, &|a| a * k / (k + a), &|_| 1.0];
        for (frontier, unit) in swept.frontiers.iter().zip(units) {
            let context = format!("{:?}, {}, {open_cost}", self.definition, frontier.penalty);
            let mut outcomes = self.outcomes(unit, open_cost);
            self.check_curve(&frontier.labels, &outcomes, &context);
            for opened in outcomes.iter_mut().flatten().filter(|answers| abstentions(answers) > 0) {
                opened.fill(Answer::Abstain);
            }
            self.check_curve(&frontier.rows, &outcomes, &format!("{context}, rows"));
            outcomes.drain(1..outcomes.len() - 1);
            self.check_curve(
                &swept.traced[0].as_ref().unwrap().rows,
                &outcomes,
                &format!("{context}, random"),
            );
            assert_close(frontier.complete_loss, self.sums(&outcomes[1])[2], &context);
        }
        assert_eq!(swept.matched.len(), ROW_EFFORTS.len());
        for (matched, effort) in swept.matched.iter().zip(ROW_EFFORTS) {
            let outcomes: Vec<_> =
                self.outcomes(|a| a + effort * k, 0.0).iter().map(|it| self.sums(it)).collect();
            assert_close(matched.at(effort), self.area(&outcomes, 3, effort), (self.definition, effort));
        }
    }
}

fn ratios(point: &FrontierPoint) -> [Option<f64>; 6] {
    let FrontierPoint { micro_f1_decided, macro_f1_decided, micro_f1_reviewed, macro_f1_reviewed, .. } =
        *point;
    [
        point.label_error,
        point.wrong_labels,
        micro_f1_decided,
        macro_f1_decided,
        micro_f1_reviewed,
        macro_f1_reviewed,
    ]
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn frontiers_equal_a_search_over_the_cost(cells in rows(20..=20), labels in 2..=5_usize, seed in 0..1_000_u64) {
        let p = Array2::from_shape_fn((20 / labels, labels), |(row, label)| cells[row * labels + label]);
        let mut random = Random::new(seed, &["frontiers"]);
        let mut truth = p.mapv(|p| Some(random.chance(0.2 + 0.6 * p)).filter(|_| random.chance(0.9)));
        truth.row_mut(0).fill(None);
        truth[[1, 0]] = Some(true);
        let model = (seed % 3 == 0).then(|| Arc::new(Neighbours(labels)) as Arc<dyn JointModel>);
        let open_cost = if seed % 2 == 0 { 0.0 } else { 0.1 };
        for definition in Definition::labelling(labels).iter().chain([&Definition::new("rank", 0.0)]) {
            let case = Case { definition, p: &p, truth: &truth, model: model.clone() };
            case.check(open_cost);
            if definition.loss().is_rank() || random.chance(0.25) {
                case.check_rules(&mut random);
            }
        }
    }
}

#[test]
fn frontiers_change_neither_with_threads_nor_the_scores_beside_them() {
    let mut random = Random::new(0, &["threads"]);
    let p = Array2::from_shape_simple_fn((20_000, 12), || (random.uniform().powi(2) * 1e3).round() / 1e3);
    let truth = p.mapv(|p| Some(random.chance(p)));
    let plan = Sweep {
        rules: &[FixedRule::Complete],
        frontiers: &PENALTIES,
        with_matched: true,
        ..Sweep::new(&Loss::F1)
    };
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| plan.run(p.view(), truth.view(), &demur_core::Silent).unwrap())
    };
    let alone = run(1);
    assert!(alone == run(3));
    assert_eq!(alone.scores, sweep(p.view(), truth.view(), &Loss::F1, &[FixedRule::Complete]).unwrap());
}

#[test]
fn a_point_has_the_lowest_cost_that_keeps_to_its_share() {
    let (p, truth) = (array![[0.9, 0.6], [0.2, 0.3]], array![[true, false], [true, true]].mapv(Some));
    let plan = Sweep { frontiers: &[PenaltyKind::Sep], ..Sweep::new(&Loss::HAMMING) };
    let frontier = plan.run(p.view(), truth.view(), &demur_core::Silent).unwrap().frontiers.remove(0);
    for (percent, by_labels, by_rows) in [(100, 0.0, 0.0), (75, 0.1, 0.3), (74, 0.2, 0.3), (49, 0.3, 0.4)] {
        assert_close(frontier.labels.points[percent].cost, by_labels, percent);
        assert_close(frontier.rows.points[percent].cost, by_rows, percent);
    }

    let no_rows =
        plan.run(Array2::zeros((0, 2)).view(), Array2::default((0, 2)).view(), &demur_core::Silent).unwrap();
    assert!(no_rows.frontiers[0].rows.area.is_nan() && no_rows.frontiers[0].rows.points.len() == 101);
}

/// Two rows whose complete risks are the same double, and only the riskier one is wrong. So opening that one first
/// gives an area of 1/8, a tie gives 1/4, and the wrong order 3/8.
#[test]
fn rows_are_ordered_by_products_too_small_for_a_risk() {
    // Over 3,000 labels, the products even underflow.
    for labels in [200, 3_000] {
        let cases =
            [("subset", [0.3, 0.4], false), ("recall", [0.4, 0.3], true), ("specificity", [0.6, 0.7], false)];
        for (name, [safer, riskier], usual_truth) in cases {
            let p = Array2::from_shape_fn((2, labels), |(row, _)| if row == 0 { safer } else { riskier });
            let truth = Array2::from_shape_fn((2, labels), |(row, _)| Some(usual_truth == (row == 0)));
            let random = [Levels::whole_rows(&[0.0; 2]).unwrap()];
            let sweep = Sweep {
                frontiers: &PENALTIES,
                levels: &random,
                with_matched: true,
                ..Sweep::new(&name.parse().unwrap())
            };
            let swept = sweep.run(p.view(), truth.view(), &demur_core::Silent).unwrap();
            for frontier in &swept.frontiers {
                assert_close(frontier.rows.reviewed_area, 0.125, (name, labels, frontier.penalty));
                assert_close(frontier.labels.reviewed_area, 0.125, (name, labels, frontier.penalty));
            }
            assert_close(swept.matched[6].at(1.0), 0.125, (name, labels));
            assert_close(swept.traced[0].as_ref().unwrap().rows.reviewed_area, 0.25, (name, labels));
        }
    }
}

#[test]
fn free_abstentions_are_used_however_unlikely_a_right_row_is() {
    let p = Array2::from_shape_fn((1, 200), |(_, label)| if label < 2 { 0.45 } else { 0.3 });
    let decider = Decider::new(&Loss::SUBSET, &Penalty::cap(2), 200).unwrap();
    let answers = decider.decide(&p.row(0).to_vec()).unwrap().answers;
    assert_eq!((&answers[..2], abstentions(&answers)), (&[Answer::Abstain; 2][..], 2));
    let rules = [FixedRule::Optimal(Penalty::cap(2))];
    assert_eq!(sweep(p.view(), p.mapv(|_| None).view(), &Loss::SUBSET, &rules).unwrap()[0].abstention, 0.01);
}

/// Among the independent labels alone, every complete prediction has a risk that rounds to 1.
#[test]
fn the_search_finds_a_likely_set_among_risks_that_round_to_one() {
    let members: Vec<usize> = (0..200).step_by(7).collect();
    let mut distribution = demur_decide::LabelDistribution::new(200);
    distribution.add_set(&members, 0.02).unwrap();
    distribution.set_independent(&[0.3; 200], 0.98).unwrap();
    let mut profiler = Profiler::new(&Loss::SUBSET, 200).unwrap();
    let profile = profiler.profile_distribution(&distribution).unwrap();
    assert_close(profile.risks()[200], 0.98, "the complete risk");
    assert!(profile.risks().iter().all(|&risk| risk <= 0.98 + 1e-12));
}
