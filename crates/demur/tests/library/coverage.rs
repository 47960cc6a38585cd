//! How much a guarantee decides on real data, against the best cost in hindsight.

use demur_core::Random;
use demur_data::{DataOptions, Dataset};
use demur_decide::{Counts, FixedRule, Loss, PenaltyKind, Target, Tuner, Verdict, sweep};
use demur_learn::Classifier;
use ndarray::{Array2, Axis};

const HELD_OUT: usize = 1_000;
const SETS: usize = 200;

/// A guarantee that never certifies never fails, so each case says how useful it must be too.
struct Case {
    data: &'static str,
    targets: &'static [Target],
    /// The fewest sets that must certify.
    certified: usize,
    /// The least mean share of labels that those must decide.
    decided: f64,
}

/// The out-of-fold probabilities of binary relevance on logistic regression, from five folds, and the truth.
fn population(name: &str) -> (Array2<f64>, Array2<Option<bool>>) {
    let folder = std::env::var("DEMUR_DATA_DIR").expect("DEMUR_DATA_DIR names the folder of data sets");
    let data = Dataset::load(format!("{folder}/{name}/{name}.arff"), &DataOptions::default()).unwrap();
    let learner = Classifier::params().check().unwrap();
    let mut probabilities = Array2::zeros(data.labels.values().dim());
    for fold in 0..5 {
        let (test, train): (Vec<_>, Vec<_>) = (0..data.labels.rows()).partition(|row| row % 5 == fold);
        let model =
            learner.train(data.features.select(&train).matrix(), &data.labels.select(&train)).unwrap();
        let predicted = model.predict_probabilities(data.features.select(&test).matrix()).unwrap();
        test.iter().zip(predicted.rows()).for_each(|(&row, p)| probabilities.row_mut(row).assign(&p));
    }
    (probabilities, data.labels.values().to_owned())
}

fn holds(target: Target, counts: &Counts) -> bool {
    match target {
        Target::MaxLabelError(most) => counts.label_error().unwrap() <= most,
        Target::MinPrecision(least) => counts.precision().unwrap() >= least,
        _ => 1.0 - counts.missed_positives().unwrap() >= target.share(),
    }
}

/// Held-out sets are drawn with replacement, so the whole data set is the "new data" of the guarantee. With
/// `--nocapture`, this prints the table in docs/tune.md.
#[test]
#[ignore = "needs scene, yeast and enron in DEMUR_DATA_DIR"]
fn guarantees_hold_and_are_useful_on_real_data() {
    use Target::{MaxLabelError, MinPrecision, MinRecall};
    let cases = [
        Case { data: "scene", targets: &[MaxLabelError(0.05)], certified: SETS, decided: 0.75 },
        Case {
            data: "scene",
            targets: &[MinPrecision(0.8), MinRecall(0.8)],
            certified: SETS * 9 / 10,
            decided: 0.75,
        },
        Case { data: "yeast", targets: &[MaxLabelError(0.1)], certified: SETS, decided: 0.42 },
        Case { data: "enron", targets: &[MaxLabelError(0.03)], certified: SETS, decided: 0.88 },
    ];
    println!(
        "| Data | Target | Certified | Failed | Decided | In hindsight | Rows to review | Precision | Missed positives |"
    );
    for Case { data: name, targets, certified, decided } in cases {
        let (p, truth) = population(name);
        let tuner = targets.iter().copied().fold(Tuner::new(Loss::HAMMING, PenaltyKind::Sep), Tuner::target);
        let target = targets.iter().map(Target::to_string).collect::<Vec<_>>().join(", ");
        let hindsight = 1.0 - tuner.tune(p.view(), truth.view()).unwrap().hindsight.unwrap().abstention;
        let (mut random, mut outcomes) = (Random::new(0, &[name]), Vec::new());
        for _ in 0..SETS {
            let rows: Vec<usize> = (0..HELD_OUT).map(|_| random.below(p.nrows())).collect();
            let (held_out, held_out_truth) = (p.select(Axis(0), &rows), truth.select(Axis(0), &rows));
            let tuning = tuner.tune(held_out.view(), held_out_truth.view()).unwrap();
            if tuning.verdict == Verdict::Certified {
                let rule = [FixedRule::Optimal(tuning.penalty)];
                outcomes.extend(sweep(p.view(), truth.view(), &tuning.loss, &rule).unwrap());
            }
        }
        let failed = outcomes
            .iter()
            .filter(|scores| !targets.iter().all(|&target| holds(target, &scores.counts)))
            .count();
        let means: [f64; 4] = outcomes.iter().fold([0.0; 4], |means, scores| {
            let (precision, missed) = (scores.counts.precision(), scores.counts.missed_positives());
            let shares =
                [scores.completeness(), scores.rows_with_abstention, precision.unwrap(), missed.unwrap()];
            std::array::from_fn(|figure| means[figure] + shares[figure] / outcomes.len() as f64)
        });
        let cells =
            [means[0], hindsight, means[1], means[2], means[3]].map(|share| format!("{:.1}%", 100.0 * share));
        println!("| {name} | {target} | {} | {failed} | {} |", outcomes.len(), cells.join(" | "));
        assert!(failed * 20 <= SETS, "{name}, {target}");
        assert!(outcomes.len() >= certified, "{name}, {target}: only {} sets are certified", outcomes.len());
        assert!(means[0] >= decided, "{name}, {target}: only {} of the labels are decided", means[0]);
    }
}
