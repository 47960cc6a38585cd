//! What Nguyen and Hüllermeier state, and the places where their printed algorithms need fixing.

use demur_decide::ndarray::aview2;
use demur_decide::{Answer, Cost, Decider, Loss, Penalty, PenaltyKind, Profiler, ZeroDivision, evaluate};
use proptest::prelude::*;

use crate::oracle::{Definition, MEASURES, abstentions, assert_close, product, rows, seeded};

fn sep(cost: f64) -> Penalty {
    Penalty::sep(Cost::new(cost).unwrap())
}

fn decide(loss: &Loss, penalty: &Penalty, p: &[f64]) -> demur_decide::Prediction {
    Decider::new(loss, penalty, p.len()).unwrap().decide(p).unwrap()
}

/// Definition 2.
fn is_uncertainty_aligned(answers: &[Answer], p: &[f64]) -> bool {
    let doubts = |abstained: bool| {
        let chosen =
            answers.iter().zip(p).filter(move |(answer, _)| (**answer == Answer::Abstain) == abstained);
        chosen.map(|(_, p)| p.min(1.0 - p))
    };
    doubts(true).all(|left| doubts(false).all(|decided| left >= decided))
}

/// Definition 3: no decided label lies strictly between two abstained ones.
fn is_semi_uncertainty_aligned(answers: &[Answer], p: &[f64]) -> bool {
    let left = || answers.iter().zip(p).filter(|(answer, _)| **answer == Answer::Abstain).map(|(_, &p)| p);
    let (low, high) = (left().fold(1.0, f64::min), left().fold(0.0, f64::max));
    answers.iter().zip(p).all(|(&answer, &p)| answer == Answer::Abstain || p <= low || p >= high)
}

const K: usize = 4;

/// Every case of a wrong answer, with the generalised losses when it is right, left out and wrong.
fn steps(loss: &Loss, penalty: &Penalty) -> Vec<(usize, [f64; 3])> {
    let mut all = Vec::new();
    for truth in product(&[false, true], K) {
        for rest in product(&[Answer::Label(false), Answer::Label(true), Answer::Abstain], K - 1) {
            let truth: [_; K] = std::array::from_fn(|label| Some(truth[label]));
            let score = |first| {
                let answers: [_; K] =
                    std::array::from_fn(|label| if label == 0 { first } else { rest[label - 1] });
                evaluate(aview2(&[answers]), aview2(&[truth]), loss, penalty)
                    .unwrap()
                    .overall
                    .generalised_loss
            };
            let right = truth[0] == Some(true);
            all.push((
                abstentions(&rest),
                [Answer::Label(right), Answer::Abstain, Answer::Label(!right)].map(score),
            ));
        }
    }
    all
}

/// Definition 1.
fn is_monotonic(loss: &Loss, penalty: &Penalty) -> bool {
    steps(loss, penalty)
        .iter()
        .all(|(_, [right, left, wrong])| *right <= left + 1e-12 && *left <= wrong + 1e-12)
}

fn rising(increments: [f64; K]) -> Penalty {
    Penalty::custom(move |a, _| increments[..a].iter().sum())
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn hamming_and_subset_are_uncertainty_aligned(p in rows(1..=30), cost in 0.0..0.5) {
        for penalty in [sep(cost), PenaltyKind::Par.with_cost(format!("{}/K", cost).parse::<Cost>().unwrap()), Penalty::cap(3)] {
            for loss in [Loss::HAMMING, Loss::SUBSET] {
                prop_assert!(is_uncertainty_aligned(&decide(&loss, &penalty, &p).answers, &p));
            }
        }
    }

    #[test]
    fn hamming_with_sep_is_a_threshold(p in rows(1..=30), step in 0..=10) {
        let cost = f64::from(step) / 20.0;
        let by_profile = Profiler::new(&Loss::HAMMING, p.len()).unwrap().profile(&p).unwrap().best(&sep(cost)).unwrap();
        let expected = |&p: &f64| if p.min(1.0 - p) <= cost + 1e-12 { Answer::Label(p > 0.5) } else { Answer::Abstain };
        prop_assert_eq!(&by_profile.answers, &p.iter().map(expected).collect::<Vec<_>>());
        prop_assert_eq!(by_profile.answers, decide(&Loss::HAMMING, &sep(cost), &p).answers);
    }

    #[test]
    fn rank_and_measures_are_semi_uncertainty_aligned(p in rows(2..=30), cost in 0.0..1.0, zero in 0..=1) {
        for name in MEASURES.into_iter().chain(["rank"]) {
            let loss = Definition::new(name, f64::from(zero)).loss();
            for penalty in [sep(cost), PenaltyKind::Par.with_cost(format!("{}/K", cost).parse::<Cost>().unwrap()), Penalty::cap(3)] {
                prop_assert!(is_semi_uncertainty_aligned(&decide(&loss, &penalty, &p).answers, &p), "{name}");
            }
        }
    }

    #[test]
    fn abstention_never_rises_with_the_cost(p in rows(2..=30), low in 0.0..1.0, factor in 1.0..3.0) {
        for name in MEASURES.into_iter().chain(["hamming", "subset", "rank"]) {
            for penalty in [Penalty::sep, |cost| PenaltyKind::Par.with_cost(cost)] {
                let at = |cost| decide(&name.parse().unwrap(), &penalty(format!("{}/K", cost).parse::<Cost>().unwrap()), &p);
                prop_assert!(at(low).outlook.abstained >= at(low * factor).outlook.abstained, "{name}");
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    /// Remark 1, with the condition on g from a = 0.
    #[test]
    fn hamming_is_monotonic_while_an_abstention_costs_at_most_one(increments in prop::array::uniform4(0.0..1.25)) {
        prop_assert_eq!(is_monotonic(&Loss::HAMMING, &rising(increments)), increments.iter().all(|&step| step <= 1.0));
    }

    /// Proposition 4, with 0/0 = 1: monotonic exactly if no abstention costs more than the mistake that it spares.
    #[test]
    fn a_measure_is_monotonic_under_condition_55(increments in prop::array::uniform4(prop_oneof![Just(0.0), 0.0..0.2])) {
        for name in MEASURES {
            let loss = Definition::new(name, 1.0).loss();
            let spared = steps(&loss, &Penalty::FREE);
            let condition = spared.iter().all(|&(a, [_, left, wrong])| increments[a] <= wrong - left + 1e-12);
            prop_assert_eq!(is_monotonic(&loss, &rising(increments)), condition, "{}", name);
        }
    }
}

#[test]
fn the_conditions_on_monotonicity_are_needed() {
    // The printed Remark 1 puts no bound on the first abstention.
    assert!(!is_monotonic(&Loss::HAMMING, &rising([1.5, 0.5, 0.5, 0.5])));
    for name in MEASURES {
        assert!(is_monotonic(&Definition::new(name, 1.0).loss(), &Penalty::FREE), "{name}");
        assert!(!is_monotonic(&Definition::new(name, 0.0).loss(), &Penalty::FREE), "{name}");
    }
    for loss in [Loss::RECALL, Loss::SPECIFICITY, Loss::PRECISION, Loss::NPV] {
        assert!(!is_monotonic(&loss.with_zero_division(ZeroDivision::One), &sep(0.001)));
    }
}

#[test]
fn table_4() {
    let p = [0.9, 0.8, 0.7, 0.3];
    let mut profiler = Profiler::new(&Loss::RANK, 4).unwrap();
    let profile = profiler.profile(&p).unwrap();
    let table = [(0, &[][..], 0.0), (2, &[1, 4], 0.03), (3, &[1, 2, 4], 0.17), (4, &[1, 2, 3, 4], 0.47)];
    for (decided, labels, risk) in table {
        let answers = profile.answers(decided).unwrap();
        assert_eq!((1..=4).filter(|label| answers[label - 1] != Answer::Abstain).collect::<Vec<_>>(), labels);
        assert_close(profile.risks()[decided], risk, decided);
    }
    assert_eq!(profile.answers(1), None);
    // Remark 2.
    let best = profile.best(&sep(0.03)).unwrap();
    assert_eq!(best.to_string(), "1 ? ? 2");
    assert!(!is_uncertainty_aligned(&best.answers, &p));
}

#[test]
fn all_negative_predictions_count_when_zero_over_zero_is_one() {
    let p = [0.1, 0.05, 0.02];
    for loss in [Loss::F1, Loss::JACCARD] {
        assert_eq!(decide(&loss, &Penalty::cap(0), &p).answers[0], Answer::Label(true));
        let prediction = decide(&loss.with_zero_division(ZeroDivision::One), &Penalty::cap(0), &p);
        assert_eq!(prediction.to_string(), "0 0 0");
        assert_close(prediction.outlook.expected_loss, 1.0 - 0.8379, "0.9 × 0.95 × 0.98");
    }
}

#[test]
fn ties_follow_the_conventions() {
    for loss in [Loss::HAMMING, Loss::SUBSET] {
        assert_eq!(decide(&loss, &sep(0.5), &[0.5]).to_string(), "0");
        assert_eq!(decide(&loss, &Penalty::cap(1), &[0.25, 0.75, 0.25]).to_string(), "0 1 ?");
    }
    assert_eq!(decide(&Loss::HAMMING, &sep(0.05), &[0.95, 0.05, 0.94]).to_string(), "1 0 ?");
    assert_eq!(decide(&Loss::RANK, &Penalty::cap(0), &[0.4, 0.7, 0.4, 0.7]).to_string(), "3 1 4 2");
    // Where nothing can be gained, no label is applied.
    for loss in [Loss::F1, Loss::JACCARD, Loss::PRECISION] {
        assert_eq!(decide(&loss, &Penalty::cap(0), &[0.0, -0.0, 0.0]).to_string(), "0 0 0");
    }
}
