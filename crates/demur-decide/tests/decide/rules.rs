//! The rules that learn, on synthetic rows whose probabilities are right; and what rules, penalties and losses refuse.

use demur_core::{Random, Silent};
use demur_decide::ndarray::Array2;
use demur_decide::rule::{Conformal, HeldOut, LevelList, Levels, PenaltyShape, Pillai, Rule, TestFold};
use demur_decide::{Confusion, Curves, Decision, Error, Loss, PenaltyKind, Profiler, Sweep};

fn rows(count: usize, seed: u64) -> (Array2<f64>, Array2<Option<bool>>) {
    let mut random = Random::new(seed, &["rules"]);
    let p = Array2::from_shape_fn((count, 4), |(_, label)| random.uniform().powi(1 + label as i32));
    let truth = p.mapv(|p| Some(random.chance(p)));
    (p, truth)
}

/// The curves of these rules on new rows.
fn traced(rules: &[&dyn Rule]) -> Vec<Curves> {
    let ((p, truth), (seen, seen_truth)) = (rows(10_000, 0), rows(10_000, 1));
    let mut fold = TestFold::new(p.view());
    fold.held_out = Some(HeldOut { probabilities: seen.view(), truth: seen_truth.view() });
    let levels: Vec<_> = rules.iter().map(|rule| rule.levels(&fold).unwrap()).collect();
    let sweep = Sweep { levels: &levels, ..Sweep::new(&Loss::HAMMING) };
    sweep.run(p.view(), truth.view(), &Silent).unwrap().traced.into_iter().flatten().collect()
}

#[test]
fn each_rule_wins_at_its_own_aim() {
    let [sep, pillai, conformal] = &traced(&[&PenaltyKind::Sep, &Pillai, &Conformal])[..] else { panic!() };
    for percent in [5, 10, 20, 40] {
        let [sep, pillai, conformal] = [sep, pillai, conformal].map(|it| it.labels.points[percent]);
        assert!(pillai.micro_f1_decided > sep.micro_f1_decided, "{percent}: {pillai:?} {sep:?}");
        assert!(pillai.micro_f1_decided > conformal.micro_f1_decided, "{percent}");
        assert!(sep.wrong_labels < pillai.wrong_labels && sep.wrong_labels < conformal.wrong_labels);
    }
}

#[test]
fn a_power_runs_from_sep_to_row() {
    let [one, zero] = [1.0, 0.0].map(|power| PenaltyShape::power(power, 4).unwrap());
    let areas: Vec<_> = traced(&[&one, &PenaltyKind::Sep, &zero, &PenaltyKind::Row])
        .iter()
        .map(|it| it.labels.reviewed_area)
        .collect();
    assert!((areas[0] - areas[1]).abs() < 1e-12 && (areas[2] - areas[3]).abs() < 1e-12, "{areas:?}");
}

#[test]
fn a_tabulated_loss_has_the_profiles_of_the_same_built_in_one() {
    let f2 = |counts: Confusion| {
        let hits = 5.0 * counts.true_positives as f64;
        Ok(1.0 - hits / (hits + (4 * counts.false_negatives + counts.false_positives) as f64))
    };
    let p = [0.9, 0.05, 0.6, 0.3, 0.45, 0.01, 0.75];
    let risks = |loss: &Loss| Profiler::new(loss, 7).unwrap().profile(&p).unwrap().risks().to_vec();
    let own = Loss::tabulated("own", 7, f2).unwrap();
    for (own, built_in) in risks(&own).into_iter().zip(risks(&Loss::f_beta(2.0).unwrap())) {
        assert!((own - built_in).abs() < 1e-12);
    }
    assert!(own.check(8).is_err());
}

#[test]
fn bad_rules_penalties_and_losses_are_refused_with_their_cause() {
    let (p, truth) = rows(3, 0);
    let trace = |levels: Levels| {
        Sweep { levels: &[levels], ..Sweep::new(&Loss::F1) }.run(p.view(), truth.view(), &Silent).err()
    };
    let loss =
        |labels, loss: fn(Confusion) -> f64| Loss::tabulated("own", labels, |counts| Ok(loss(counts))).err();
    let narrow = Array2::from_elem((3, 2), Decision::Abstain);
    let refusals: [(Option<Error>, &str); 13] = [
        (PenaltyShape::new(&[0.0, 2.0, 1.0]).err(), "a = 2 and K = 2 cannot be 1; it must be at least the 2"),
        (PenaltyShape::new(&[1.0, 2.0]).err(), "a = 0 and K = 1 cannot be 1; it must be 0"),
        (PenaltyShape::new(&[0.0, 0.0, 1.0]).err(), "finite and above 0"),
        (PenaltyShape::new(&[0.0, f64::NAN]).err(), "finite and above 0"),
        (LevelList::new((3, 4)).push(narrow.view()).err(), "level 0 has the shape (3, 2)"),
        (trace(LevelList::new((3, 4)).into()), "no decisions"),
        (trace(Levels::whole_rows(&[1.0]).unwrap()), "expected 3 priorities"),
        (Levels::whole_rows(&[1.0, f64::NAN]).err(), "row index 1"),
        (Pillai.levels(&TestFold::new(p.view())).err(), "held-out rows"),
        (loss(101, |_| 0.0), "at most 100 labels"),
        (loss(3, |counts| counts.wrong() as f64), "between 0 and 1"),
        (loss(3, |counts| f64::from(counts.wrong() == 0)), "not monotone"),
        // Small matrices alone would not show this one.
        (loss(9, |counts| f64::from(counts.wrong() % 9 > 0)), "not monotone"),
    ];
    for (error, cause) in refusals {
        assert!(error.as_ref().is_some_and(|error| error.to_string().contains(cause)), "{cause}: {error:?}");
    }
}
