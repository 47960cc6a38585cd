//! Every loss and penalty against all 3^K predictions and all 2^K labellings.

use demur_decide::{Algorithm, Answer, Cost, Decider, Penalty, PenaltyKind, Profiler};
use proptest::prelude::*;

use crate::oracle::{Definition, abstentions, assert_close, labellings, rows, seeded};

type Charge = Box<dyn Fn(&[Answer]) -> f64>;

fn penalties(c: f64, labels: usize, hamming: bool) -> Vec<(Penalty, Charge)> {
    let (cost, k) = (Cost::new(c).unwrap(), labels as f64);
    let by_count =
        |g: Box<dyn Fn(f64) -> f64>| -> Charge { Box::new(move |answers| g(abstentions(answers) as f64)) };
    let capped = |a: f64, cap: f64, charge: f64| if a > cap { f64::INFINITY } else { charge };
    let open = Cost::new(0.15).unwrap();
    let mut all = vec![
        (PenaltyKind::Row.with_cost(cost), by_count(Box::new(move |a| a.min(1.0) * c))),
        (
            PenaltyKind::Row.with_cost(cost).with_cap(2),
            by_count(Box::new(move |a| capped(a, 2.0, a.min(1.0) * c))),
        ),
        (Penalty::sep(cost).with_open_cost(open), by_count(Box::new(move |a| a.min(1.0) * 0.15 + a * c))),
        (
            PenaltyKind::Par.with_cost(cost).with_open_cost(open),
            by_count(Box::new(move |a| a.min(1.0) * 0.15 + a * k * c / (k + a))),
        ),
        (Penalty::sep(cost), by_count(Box::new(move |a| a * c))),
        (PenaltyKind::Par.with_cost(cost), by_count(Box::new(move |a| a * k * c / (k + a)))),
        (Penalty::cap(1), by_count(Box::new(move |a| capped(a, 1.0, 0.0)))),
        (Penalty::sep(cost).with_cap(2), by_count(Box::new(move |a| capped(a, 2.0, a * c)))),
        (Penalty::custom(move |a, _| c * (a % 3) as f64), by_count(Box::new(move |a| c * (a % 3.0)))),
    ];
    let caps_and_open_costs = [(0, 0.0), (1, 0.0), (labels, 0.0), (1, 0.15), (labels, 0.15)];
    for (cap, open) in caps_and_open_costs.into_iter().filter(|_| hamming) {
        let costs: Vec<f64> = (0..labels).map(|label| c * (label % 3) as f64).collect();
        let penalty =
            Penalty::per_label(costs.clone()).unwrap().with_cap(cap).with_open_cost(Cost::new(open).unwrap());
        let charge = move |answers: &[Answer]| {
            let sum: f64 =
                answers.iter().zip(&costs).filter(|(a, _)| **a == Answer::Abstain).map(|(_, c)| c).sum();
            let a = abstentions(answers) as f64;
            capped(a, cap as f64, sum + a.min(1.0) * open)
        };
        all.push((penalty, Box::new(charge)));
    }
    all
}

fn check(definition: &Definition, p: &[f64], cost: f64) {
    let (loss, labels, labellings) = (definition.loss(), p.len(), labellings(p));
    let risk = |answers: &[Answer]| definition.expected(answers, &labellings);
    let all: Vec<_> =
        definition.predictions(labels).into_iter().map(|answers| (risk(&answers), answers)).collect();
    let least = |values: &mut dyn Iterator<Item = f64>| values.fold(f64::INFINITY, f64::min);
    let best =
        |decided| least(&mut all.iter().filter(|(_, a)| labels - abstentions(a) == decided).map(|(r, _)| *r));

    for algorithm in [Algorithm::Cubic, Algorithm::LowRank] {
        let mut profiler = Profiler::with_algorithm(&loss, labels, algorithm).unwrap();
        // Whatever an earlier row leaves in the working memory must not matter.
        profiler.profile(&vec![0.37; labels]).unwrap();
        let profile = profiler.profile(p).unwrap();
        for decided in 0..=labels {
            let context = (definition, algorithm, decided);
            assert_close(profile.risks()[decided], best(decided), context);
            assert_close(
                profile.answers(decided).map_or(f64::INFINITY, |a| risk(&a)),
                best(decided),
                context,
            );
        }
    }

    for (penalty, charge) in penalties(cost, labels, loss.is_hamming()) {
        let prediction = Decider::new(&loss, &penalty, labels).unwrap().decide(p).unwrap();
        let (answers, context) = (&prediction.answers, (definition, &penalty, &prediction));
        let optimum = least(&mut all.iter().map(|(risk, answers)| risk + charge(answers)));
        assert_close(risk(answers) + charge(answers), optimum, context);
        assert_close(prediction.outlook.expected_loss, optimum, context);
        assert_close(risk(&prediction.forced), best(labels), context);
        assert_close(prediction.outlook.avoided_loss, best(labels) - risk(answers), context);
        let tied = all.iter().filter(|(risk, answers)| risk + charge(answers) <= optimum + 1e-12);
        let fewest = tied.map(|(_, answers)| abstentions(answers)).min().unwrap();
        assert_eq!((abstentions(answers), prediction.outlook.abstained), (fewest, fewest), "{context:?}");
    }
}

fn costs() -> impl Strategy<Value = f64> {
    prop_oneof![(0..=10).prop_map(|step| f64::from(step) / 20.0), 0.0..0.5]
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn labellings_are_optimal(p in rows(1..=6), cost in costs()) {
        for definition in Definition::labelling(p.len()) {
            check(&definition, &p, cost);
        }
    }

    #[test]
    fn rankings_are_optimal(p in rows(2..=6), cost in costs()) {
        check(&Definition::new("rank", 0.0), &p, cost);
    }
}
