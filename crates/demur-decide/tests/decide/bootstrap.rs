//! The paired bootstrap, on synthetic rows.

use demur_core::Random;
use demur_decide::ndarray::{Array2, Axis};
use demur_decide::{Bootstrap, Cost, FixedRule, Loss, Penalty, PenaltyKind, Sweep, Swept};

const LABELS: usize = 6;
/// The 97.5th percentile of Student's t, with one degree of freedom fewer than there are samples.
const T: f64 = 1.972;

/// The probabilities of a learner that knows the true ones and of a noisy one, and the truth.
struct TestSet {
    learners: [Array2<f64>; 2],
    truth: Array2<Option<bool>>,
}

impl TestSet {
    fn draw(rows: usize, random: &mut Random) -> Self {
        let sharpness: Vec<f64> = (0..rows).map(|_| 0.5 + 2.5 * random.uniform()).collect();
        let scores =
            Array2::from_shape_fn((rows, LABELS), |(row, _)| sharpness[row] * (random.normal() - 0.5));
        let sigmoid = |score: f64| 1.0 / (1.0 + (-score).exp());
        let learners = [scores.mapv(sigmoid), scores.mapv(|score| sigmoid(score + 0.7 * random.normal()))];
        let mut truth = learners[0].mapv(|p| Some(random.chance(p)).filter(|_| random.chance(0.95)));
        truth.outer_iter_mut().step_by(50).for_each(|mut row| row.fill(None));
        Self { learners, truth }
    }

    /// Four differences, each with its rows' influence: SEP less PAR at an effort of 1/4, PAR less ROW if rows are
    /// checked whole, the two learners' areas under the matched rule, and SEP's gain over MLC.
    fn differences(&self, loss: &Loss) -> [[(f64, Vec<f64>); 2]; 4] {
        let rules = [FixedRule::Complete, FixedRule::Optimal(Penalty::sep(Cost::new(0.1).unwrap()))];
        let sweep = Sweep {
            rules: &rules,
            frontiers: PenaltyKind::ALL,
            with_matched: true,
            with_influence: true,
            ..Sweep::new(loss)
        };
        let [good, noisy]: [Swept; 2] = self
            .learners
            .each_ref()
            .map(|p| sweep.run(p.view(), self.truth.view(), &demur_core::Silent).unwrap());
        let at = |area: &demur_decide::ReviewArea, effort| (area.at(effort), area.influence(effort));
        [
            [0, 1].map(|penalty| at(&good.frontiers[penalty].labels.by_effort, 0.25)),
            [1, 2].map(|penalty| at(&good.frontiers[penalty].rows.by_effort, 0.0)),
            [&noisy, &good].map(|learner| at(&learner.matched[6], 1.0)),
            [0, 1].map(|rule| (good.scores[rule].generalised_loss, good.scores[rule].influence.clone())),
        ]
    }

    fn estimates(&self, loss: &Loss) -> [f64; 4] {
        self.differences(loss).map(|[a, b]| a.0 - b.0)
    }

    /// Each difference with its standard error.
    fn with_errors(&self, loss: &Loss, seed: u64) -> [(f64, f64); 4] {
        let bootstrap = Bootstrap::new(self.truth.nrows(), seed);
        self.differences(loss).map(|[a, b]| {
            let pairs = bootstrap.resample(a.0, &a.1).into_iter().zip(bootstrap.resample(b.0, &b.1));
            (a.0 - b.0, sd(&pairs.map(|(a, b)| a - b).collect::<Vec<_>>()))
        })
    }

    fn select(&self, rows: &[usize]) -> Self {
        let learners = self.learners.each_ref().map(|p| p.select(Axis(0), rows));
        Self { learners, truth: self.truth.select(Axis(0), rows) }
    }
}

fn sd(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64).sqrt()
}

#[test]
fn intervals_of_95_percent_cover_the_true_difference() {
    const TRIALS: u64 = 400;
    for loss in [Loss::HAMMING, Loss::F1] {
        let mut random = Random::new(0, &["coverage"]);
        let population = TestSet::draw(100_000, &mut random);
        let (truths, mut covered) = (population.estimates(&loss), [0; 4]);
        for trial in 0..TRIALS {
            let rows: Vec<usize> = (0..200).map(|_| random.below(100_000)).collect();
            for (at, (estimate, error)) in
                population.select(&rows).with_errors(&loss, trial).into_iter().enumerate()
            {
                covered[at] += u64::from((estimate - truths[at]).abs() <= T * error);
            }
        }
        println!("{loss}: {covered:?} of {TRIALS}");
        // 380 are expected, with a standard deviation of 4.4.
        assert!(covered.iter().all(|count| (367..=393).contains(count)), "{loss}: {covered:?}");
    }
}

#[test]
fn a_rows_influence_is_what_a_little_more_weight_on_it_does() {
    const COPIES: usize = 500;
    let set = TestSet::draw(12, &mut Random::new(0, &["influence"]));
    let found = set.differences(&Loss::F1);
    for row in 0..12 {
        let rows: Vec<usize> = (0..12 * COPIES).map(|at| at % 12).chain([row]).collect();
        let moved = set.select(&rows).differences(&Loss::F1);
        for ((value, influence), (moved, _)) in found.iter().flatten().zip(moved.iter().flatten()) {
            let slope = (moved - value) * COPIES as f64;
            assert!((slope - influence[row]).abs() < 5e-5, "row {row}: {slope} against {}", influence[row]);
        }
    }
}
