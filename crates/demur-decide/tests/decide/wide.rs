//! The fast algorithms against plain sums, at sizes that enumeration cannot reach.

use demur_core::Random;
use demur_decide::{Algorithm, Loss, Profiler, ZeroDivision};

use crate::oracle::assert_close;

/// Even, sparse, nearly all relevant, and certain.
fn rows(labels: usize) -> [Vec<f64>; 4] {
    let mut random = Random::new(labels as u64, &["wide rows"]);
    let shapes: [fn(f64) -> f64; 4] = [|u| u, |u| u.powi(30), |u| 1.0 - u.powi(30), f64::round];
    shapes.map(|shape| (0..labels).map(|_| shape(random.uniform())).collect())
}

fn risks(loss: &Loss, algorithm: Algorithm, p: &[f64]) -> Vec<f64> {
    Profiler::with_algorithm(loss, p.len(), algorithm).unwrap().profile(p).unwrap().risks().to_vec()
}

#[test]
fn the_low_rank_table_is_within_the_tie_tolerance_of_the_cubic_programme() {
    let cases = [(7, 0.001), (33, 1000.0), (174, 0.5), (175, 2.0), (983, 1.0)];
    for ((labels, beta), zero) in
        cases.into_iter().zip([ZeroDivision::Zero, ZeroDivision::One].into_iter().cycle())
    {
        let loss = Loss::f_beta(beta).unwrap().with_zero_division(zero);
        for p in rows(labels) {
            let pairs =
                risks(&loss, Algorithm::LowRank, &p).into_iter().zip(risks(&loss, Algorithm::Cubic, &p));
            let error = pairs.map(|(fast, exact)| (fast - exact).abs()).fold(0.0, f64::max);
            assert!(error < 5e-13, "K = {labels}, beta = {beta}: {error:e}");
        }
    }
}

#[test]
fn f1_is_right_at_its_limit_on_labels() {
    // With equal probabilities p, predicting all K gives E[2·tp/(K + tp)] with tp binomial, and is the best there is.
    let (labels, p) = (Loss::F1.label_limit(), 0.3);
    let mut chances = vec![0.0; labels + 1];
    chances[0] = 1.0;
    for seen in 1..=labels {
        for tp in (0..=seen).rev() {
            let next = chances[tp] * (1.0 - p) + tp.checked_sub(1).map_or(0.0, |below| chances[below] * p);
            chances[tp] = if next < 1e-30 { 0.0 } else { next };
        }
    }
    let f1: f64 =
        chances.iter().enumerate().map(|(tp, chance)| chance * 2.0 * tp as f64 / (labels + tp) as f64).sum();
    assert_close(risks(&Loss::F1, Algorithm::Fastest, &vec![p; labels])[labels], 1.0 - f1, labels);
}

#[test]
fn each_shortcut_agrees_with_the_same_measure_summed_plainly() {
    type Formula = fn(f64, f64, f64, f64, &dyn Fn(f64, f64) -> f64) -> f64;
    let measures: [(Loss, Formula); 8] = [
        (Loss::JACCARD, |tp, fn_, fp, _, share| share(tp, fn_ + fp)),
        (Loss::RECALL, |tp, fn_, _, _, share| share(tp, fn_)),
        (Loss::SPECIFICITY, |_, _, fp, tn, share| share(tn, fp)),
        (Loss::PRECISION, |tp, _, fp, _, share| share(tp, fp)),
        (Loss::NPV, |_, fn_, _, tn, share| share(tn, fn_)),
        (Loss::G_MEAN, |tp, fn_, fp, tn, share| (share(tp, fn_) * share(tn, fp)).sqrt()),
        (Loss::INFORMEDNESS, |tp, fn_, fp, tn, share| (share(tp, fn_) + share(tn, fp)) / 2.0),
        (Loss::MARKEDNESS, |tp, fn_, fp, tn, share| (share(tp, fp) + share(tn, fn_)) / 2.0),
    ];
    for (loss, formula) in measures {
        for (zero_division, zero) in [(ZeroDivision::Zero, 0.0), (ZeroDivision::One, 1.0)] {
            let plain = Loss::custom("plain", move |c| {
                let share =
                    |right: f64, wrong: f64| if right + wrong > 0.0 { right / (right + wrong) } else { zero };
                let [tp, fn_, fp, tn] =
                    [c.true_positives, c.false_negatives, c.false_positives, c.true_negatives];
                formula(tp as f64, fn_ as f64, fp as f64, tn as f64, &share)
            });
            let (loss, plain) = (loss.clone().with_zero_division(zero_division), plain.unwrap());
            for p in rows(101) {
                let pairs = risks(&loss, Algorithm::Fastest, &p).into_iter().zip(risks(
                    &plain,
                    Algorithm::Fastest,
                    &p,
                ));
                pairs.for_each(|(fast, plain)| assert_close(fast, plain, &loss));
            }
        }
    }
}
