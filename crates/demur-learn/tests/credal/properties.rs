use demur_core::ndarray::Array2;
use demur_core::{Column, Features, Labels, Random, SparseMatrix};
use demur_learn::credal::{Bounds, CredalParams, Strategy};
use proptest::test_runner::{Config, RngSeed};
use proptest::{prop_assert, prop_assert_eq, proptest};

use crate::plain;

/// Dependent labels on features with ties, zeros, both signs, a nominal column and gaps.
fn sample(seed: u64, rows: usize) -> (Features, Labels) {
    let mut random = Random::new(seed, &["sample"]);
    let matrix = Array2::from_shape_fn((rows, 3), |(_, column)| match column {
        _ if random.chance(0.1) => f64::NAN,
        0 => random.normal(),
        1 => random.normal().round(),
        _ => random.below(3) as f64,
    });
    let labels = Array2::from_shape_fn((rows, 5), |(row, label)| {
        let relevant = (matrix[[row, label % 3]] > 0.0) != random.chance(0.15);
        (!random.chance(0.15)).then_some(relevant)
    });
    let colours = ["red", "green", "blue", "unseen"].map(String::from).to_vec();
    let columns = vec![Column::numeric("a"), Column::numeric("b"), Column::nominal("colour", colours)];
    (Features::new(columns, matrix).unwrap(), labels.into())
}

/// The bounds of the link at `position` over every way to fill in the history that the strategy considers.
fn enumerated(
    data: (&Features, &Labels),
    order: &[usize],
    row: usize,
    answers: &[Option<bool>],
    (s, strategy): (f64, Strategy),
) -> Bounds {
    let mut paths = vec![Vec::new()];
    for (&label, &answer) in order.iter().zip(answers) {
        let values = match (strategy, answer) {
            (Strategy::Unchained, _) | (Strategy::Marginal, None) => continue,
            (_, None) => vec![false, true],
            (_, Some(value)) => vec![value],
        };
        let extend =
            |path: &Vec<_>| values.iter().map(|&v| [&path[..], &[(label, v)]].concat()).collect::<Vec<_>>();
        paths = paths.iter().flat_map(extend).collect();
    }
    let odds: Vec<_> =
        paths.iter().map(|path| plain::odds(data, row, order[answers.len()], path, s)).collect();
    Bounds {
        lower: odds.iter().map(|odds| odds.0).fold(f64::INFINITY, f64::min).ln(),
        upper: odds.iter().map(|odds| odds.1).fold(0.0, f64::max).ln(),
    }
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_strategy_equals_enumeration_of_its_paths(seed: u64, rows in 1..60usize, s in 0.0..4.0) {
        let (features, labels) = sample(seed, rows);
        let chain = CredalParams::default().fit(&features, &labels, seed).unwrap();
        for strategy in [Strategy::Branching, Strategy::Marginal, Strategy::Unchained] {
            let bounds = chain.bounds(&features, s, strategy).unwrap();
            for row in 0..rows.min(6) {
                let mut answers = Vec::new();
                for &label in chain.order() {
                    let expected = enumerated((&features, &labels), chain.order(), row, &answers, (s, strategy));
                    let gap = bounds[[row, label]] - expected;
                    prop_assert!(gap.lower.abs() < 1e-10 && gap.upper.abs() < 1e-10, "{strategy:?} {gap:?}");
                    answers.push(bounds[[row, label]].decision().answer());
                }
            }
        }
    }

    #[test]
    fn without_imprecision_it_is_naive_bayes(seed: u64, rows in 20..60usize) {
        let (features, labels) = sample(seed, rows);
        let chain = CredalParams::default().fit(&features, &labels, seed).unwrap();
        let precise = chain.precise(&features).unwrap();
        let unchained = chain.bounds(&features, 0.0, Strategy::Unchained).unwrap();
        for row in 0..6 {
            let mut history = Vec::new();
            for &label in chain.order() {
                let alone = plain::odds((&features, &labels), row, label, &[], 0.0).0;
                prop_assert_eq!(unchained[[row, label]].lower, unchained[[row, label]].upper);
                prop_assert!((unchained[[row, label]].lower - alone.ln()).abs() < 1e-10);
                let odds = plain::odds((&features, &labels), row, label, &history, 0.0).0;
                prop_assert!(precise[[row, label]] == (odds > 1.0) || (odds - 1.0).abs() < 1e-10);
                history.push((label, precise[[row, label]]));
            }
        }
    }

    #[test]
    fn intervals_widen_with_s_for_a_fixed_history(seed: u64, s in 0.0..2.0, step in 0.01..1.0) {
        let (features, labels) = sample(seed, 120);
        let chain = CredalParams::default().fit(&features, &labels, seed).unwrap();
        for strategy in [Strategy::Branching, Strategy::Marginal] {
            let [narrow, wide] = [s, s + step].map(|s| chain.bounds(&features, s, strategy).unwrap());
            for row in 0..features.rows() {
                for &label in chain.order() {
                    let (narrow, wide) = (narrow[[row, label]], wide[[row, label]]);
                    prop_assert!(wide.lower <= narrow.lower + 1e-12 && narrow.upper <= wide.upper + 1e-12);
                    if narrow.decision() != wide.decision() {
                        break;
                    }
                }
            }
        }
    }

    #[test]
    fn sparse_features_give_the_same_bits(seed: u64, rows in 1..60usize) {
        let (dense, labels) = sample(seed, rows);
        let mut matrix = SparseMatrix::new(3);
        for row in dense.matrix().to_dense().rows() {
            matrix.push_row(row.iter().copied().enumerate()).unwrap();
        }
        let sparse = Features::new(dense.columns().to_vec(), matrix).unwrap();
        let [from_dense, from_sparse] = [&dense, &sparse].map(|features| {
            let chain = CredalParams::default().fit(features, &labels, 0).unwrap();
            chain.bounds(features, 2.0, Strategy::Branching).unwrap()
        });
        prop_assert_eq!(from_dense, from_sparse);
    }
}
