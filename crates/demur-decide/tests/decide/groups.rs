//! The guarantee for rows in groups of very unequal size, on synthetic customers whose true precision is known.

use demur_core::Random;
use demur_decide::ndarray::{Array2, Axis};
use demur_decide::{Answer, Decider, Loss, Partition, PenaltyKind, Target, Tuner, Tuning, Verdict};

const CUSTOMERS: usize = 2_000;
const LARGE_SHARE: f64 = 0.03;
const SMALL_ROWS: usize = 2;
const LARGE_ROWS: usize = 40;
/// For one large customer in this many, a label applies only `BAD_FACTOR` times as often as the model says.
const LARGE_PER_BAD: usize = 3;
const BAD_FACTOR: f64 = 0.3;

/// The model's scores are even over these.
fn scores() -> Array2<f64> {
    Array2::from_shape_fn((50, 1), |(step, _)| 0.505 + 0.01 * step as f64)
}

/// The precision over all future rows, worked out from how they are drawn.
fn true_precision(tuning: &Tuning) -> f64 {
    let answers =
        Decider::new(&tuning.loss, &tuning.penalty, 1).unwrap().decide_rows(scores().view()).unwrap().answers;
    let is_applied = |(p, answer): (f64, Answer)| (answer == Answer::Label(true)).then_some(p);
    let applied: Vec<f64> = scores().into_iter().zip(answers).filter_map(is_applied).collect();
    let (large, small) = (LARGE_SHARE * LARGE_ROWS as f64, (1.0 - LARGE_SHARE) * SMALL_ROWS as f64);
    let bad_rows = large / LARGE_PER_BAD as f64 / (large + small);
    (1.0 - bad_rows * (1.0 - BAD_FACTOR)) * applied.iter().sum::<f64>() / applied.len() as f64
}

/// How many of the held-out sets are certified, and how many of those falsely.
fn simulate(sets: u64, precision: f64, is_told: bool) -> (u64, u64) {
    let (all, mut certified, mut failed) = (scores(), 0, 0);
    for set in 0..sets {
        let mut random = Random::new(set, &["customers"]);
        let (mut steps, mut truth, mut customers) = (Vec::new(), Vec::new(), Vec::new());
        for customer in 0..CUSTOMERS {
            let is_large = random.chance(LARGE_SHARE);
            let factor = if is_large && random.below(LARGE_PER_BAD) == 0 { BAD_FACTOR } else { 1.0 };
            for _ in 0..if is_large { LARGE_ROWS } else { SMALL_ROWS } {
                let step = random.below(all.nrows());
                steps.push(step);
                truth.push([Some(random.chance(factor * all[[step, 0]]))]);
                customers.push(customer);
            }
        }
        let truth = Array2::from(truth);
        let partition = match is_told {
            true => Partition::of_groups(&customers, None, truth.view()).unwrap(),
            false => Partition::of_rows(truth.view()),
        };
        let tuner = Tuner::new(Loss::HAMMING, PenaltyKind::Sep).target(Target::MinPrecision(precision));
        let tuner = Tuner { partition: Some(partition), ..tuner };
        let tuning = tuner.tune(all.select(Axis(0), &steps).view(), truth.view()).unwrap();
        if tuning.verdict == Verdict::Certified {
            certified += 1;
            failed += u64::from(true_precision(&tuning) < precision);
        }
    }
    (certified, failed)
}

#[test]
fn a_target_that_holds_only_for_the_typical_customer_is_not_certified() {
    // The best precision over rows is 90.6 %, though it is 98.8 % for the mean customer.
    assert_eq!(simulate(10, 0.93, true), (0, 0));
    let (certified, failed) = simulate(100, 0.72, true);
    assert!(certified >= 80 && failed <= 5, "{failed} of {certified}");
}

/// With `--nocapture`, this prints its figures.
#[test]
#[ignore = "tunes thousands of times"]
fn the_guarantee_keeps_its_confidence_with_unequal_groups() {
    const SETS: u64 = 400;
    // The second is near to what these rows can show, so it is seldom certified.
    for (precision, min_certified) in [(0.72, SETS / 2), (0.78, SETS / 20)] {
        let [(certified, failed), (untold_certified, untold_failed)] =
            [true, false].map(|is_told| simulate(SETS, precision, is_told));
        println!(
            "{precision}: {failed} of {certified}; without the groups, {untold_failed} of {untold_certified}"
        );
        assert!(20 * failed <= SETS && certified >= min_certified, "{failed} of {certified}");
        assert!(20 * untold_failed > SETS, "{untold_failed}");
    }
}
