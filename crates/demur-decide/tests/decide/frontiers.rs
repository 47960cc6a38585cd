//! Frontiers against a search over the cost, with the decider's own predictions and the plain definitions.

use std::sync::Arc;

use demur_core::Random;
use demur_decide::ndarray::{Array2, array};
use demur_decide::{Cost, Curve, Decider, JointModel, Loss, PenaltyKind, Profiler, Rule, Sweep, sweep};
use proptest::prelude::*;

use crate::dependence::Neighbours;
use crate::oracle::{Definition, abstentions, assert_close, rows, seeded};

const PENALTIES: [PenaltyKind; 3] = [PenaltyKind::Sep, PenaltyKind::Par, PenaltyKind::Row];

struct Case<'a> {
    definition: &'a Definition,
    p: &'a Array2<f64>,
    truth: &'a Array2<Option<bool>>,
    penalty: PenaltyKind,
    open_cost: f64,
    model: Option<Arc<dyn JointModel>>,
}

#[derive(Clone, Copy, Debug)]
struct Outcome {
    labels: usize,
    rows: usize,
    loss: f64,
}

impl Case<'_> {
    fn at(&self, cost: f64) -> Outcome {
        let penalty = self
            .penalty
            .with_cost(Cost::new(cost).unwrap())
            .with_open_cost(Cost::new(self.open_cost).unwrap());
        let mut decider = Decider::new(&self.definition.loss(), &penalty, self.p.ncols()).unwrap();
        if let Some(model) = &self.model {
            decider = decider.with_calibrator(model.clone()).unwrap();
        }
        let known_rows = self.truth.rows().into_iter().filter(|row| row.iter().any(Option::is_some)).count();
        let mut outcome = Outcome { labels: 0, rows: 0, loss: 0.0 };
        for (p, truth) in self.p.rows().into_iter().zip(self.truth.rows()) {
            let answers = decider.decide(&p.to_vec()).unwrap().answers;
            outcome.labels += abstentions(&answers);
            outcome.rows += usize::from(abstentions(&answers) > 0);
            outcome.loss += self.definition.on(&answers, &truth.to_vec()) / known_rows as f64;
        }
        outcome
    }

    /// A cost between each two neighbouring ones at which any two sizes of a row have the same total.
    fn costs(&self) -> Vec<f64> {
        let labels = self.p.ncols();
        let unit = |decided: usize| {
            let (a, k) = ((labels - decided) as f64, labels as f64);
            match self.penalty {
                PenaltyKind::Sep => a,
                PenaltyKind::Par => a * k / (k + a),
                _ => a.min(1.0),
            }
        };
        let mut profiler = Profiler::new(&self.definition.loss(), labels).unwrap();
        if let Some(model) = &self.model {
            profiler = profiler.with_calibrator(model.clone()).unwrap();
        }
        let mut crossings = vec![0.0, 1e3];
        for p in self.p.rows() {
            let risks = profiler.profile(&p.to_vec()).unwrap().risks();
            let risk = |decided: usize| risks[decided] + if decided < labels { self.open_cost } else { 0.0 };
            for more in 1..=labels {
                crossings
                    .extend((0..more).map(|fewer| (risk(more) - risk(fewer)) / (unit(fewer) - unit(more))));
            }
        }
        crossings.retain(|cost| cost.is_finite() && *cost >= 0.0);
        crossings.sort_by(f64::total_cmp);
        let gaps = crossings.windows(2).filter(|pair| pair[1] - pair[0] > 1e-11);
        gaps.map(|pair| (pair[0] + pair[1]) / 2.0).collect()
    }

    fn check(&self) {
        let mut sweep = Sweep::new(&self.definition.loss())
            .frontiers(&[self.penalty])
            .open_cost(Cost::new(self.open_cost).unwrap());
        if let Some(model) = &self.model {
            sweep = sweep.through(model.clone());
        }
        let frontier = sweep.run(self.p.view(), self.truth.view()).unwrap().frontiers.remove(0);
        let outcomes: Vec<Outcome> = self.costs().into_iter().map(|cost| self.at(cost)).collect();
        self.check_curve(&frontier.labels, &outcomes, self.p.len(), |outcome| outcome.labels);
        self.check_curve(&frontier.rows, &outcomes, self.p.nrows(), |outcome| outcome.rows);
        assert_close(frontier.complete_loss, self.at(1e3).loss, self.definition);
    }

    fn check_curve(
        &self,
        curve: &Curve,
        outcomes: &[Outcome],
        total: usize,
        reviewed: fn(&Outcome) -> usize,
    ) {
        let context = (self.definition, self.penalty, self.open_cost);
        let cheapest_within =
            |most: usize| *outcomes.iter().find(|outcome| reviewed(outcome) <= most).unwrap();
        assert_eq!(curve.points.len(), 101);
        for (percent, point) in curve.points.iter().enumerate() {
            let mut expected = vec![cheapest_within(percent * total / 100)];
            if percent % 20 == 0 {
                // The point's own cost gives it too.
                expected.push(self.at(point.cost));
            }
            assert_eq!(point.share, percent as f64 / 100.0);
            for outcome in expected {
                assert_close(point.decided_loss, outcome.loss, (context, point));
                assert_close(point.abstention, outcome.labels as f64 / self.p.len() as f64, (context, point));
                assert_close(
                    point.rows_with_abstention,
                    outcome.rows as f64 / self.p.nrows() as f64,
                    (context, point),
                );
            }
        }
        let area: f64 = (0..total).map(|most| cheapest_within(most).loss / total as f64).sum();
        assert_close(curve.area, area, context);
    }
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
            for penalty in PENALTIES {
                Case { definition, p: &p, truth: &truth, penalty, open_cost, model: model.clone() }.check();
            }
        }
    }
}

#[test]
fn frontiers_change_neither_with_threads_nor_the_scores_beside_them() {
    let mut random = Random::new(0, &["threads"]);
    let p = Array2::from_shape_simple_fn((20_000, 12), || (random.uniform().powi(2) * 1e3).round() / 1e3);
    let truth = p.mapv(|p| Some(random.chance(p)));
    let plan = Sweep::new(&Loss::F1).rules(&[Rule::Complete]).frontiers(&PENALTIES);
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| plan.run(p.view(), truth.view()).unwrap())
    };
    let alone = run(1);
    assert!(alone == run(3));
    assert_eq!(alone.scores, sweep(p.view(), truth.view(), &Loss::F1, &[Rule::Complete]).unwrap());
}

#[test]
fn random_rejection_is_the_line_down_from_the_complete_loss() {
    let (p, truth) = (array![[0.9, 0.6], [0.2, 0.3]], array![[true, false], [true, true]].mapv(Some));
    let plan = Sweep::new(&Loss::HAMMING).frontiers(&[PenaltyKind::Row]);
    let frontier = plan.run(p.view(), truth.view()).unwrap().frontiers.remove(0);
    assert_eq!(
        (frontier.random_loss(0.0), frontier.random_loss(0.5), frontier.random_area()),
        (1.5, 0.75, 0.75)
    );

    let no_rows = plan.run(Array2::zeros((0, 2)).view(), Array2::default((0, 2)).view()).unwrap();
    assert!(no_rows.frontiers[0].rows.area.is_nan() && no_rows.frontiers[0].rows.points.len() == 101);
}
