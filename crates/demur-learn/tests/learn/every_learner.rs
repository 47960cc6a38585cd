//! One set of checks, run on every learner.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use demur_core::{Event, Labels, Observer, Split};
use demur_learn::ndarray::{Array2, Axis, array, s};
use demur_learn::{Classifier, Error, Learner, Solver, Svm};

use crate::support::*;

fn small() -> (Array2<f64>, Array2<Option<bool>>) {
    synthetic(40, 4, 3, 1.0)
}

fn accuracy(probabilities: &Array2<f64>, y: &Array2<Option<bool>>) -> f64 {
    probabilities.iter().zip(y).filter(|&(&p, &truth)| Some(p > 0.5) == truth).count() as f64 / y.len() as f64
}

#[test]
fn predicts_new_rows_in_label_order() {
    let (x, _) = synthetic(260, 3, 1, 1.0);
    let y = x.mapv(|value| Some(value > 0.0));
    for learner in learners() {
        let classifier = train(learner, &x.slice(s![..60, ..]).to_owned(), &y.slice(s![..60, ..]).to_owned());
        let probabilities = predict(&classifier, &x.slice(s![60.., ..]).to_owned());
        assert!(accuracy(&probabilities, &y.slice(s![60.., ..]).to_owned()) > 0.88, "{learner:?}");
        assert_eq!((classifier.features(), classifier.labels()), (3, 3));
    }
}

#[test]
fn a_label_with_one_class_gets_its_smoothed_frequency() {
    let (x, mut y) = synthetic(38, 4, 5, 1.0);
    y.column_mut(0).fill(Some(false));
    y.column_mut(2).fill(Some(true));
    y.slice_mut(s![..20, 2]).fill(None);
    y.column_mut(4).fill(None);
    for learner in learners() {
        for row in fitted(learner, &x, &y).rows() {
            assert_eq!([row[0], row[2], row[4]], [1.0 / 40.0, 19.0 / 20.0, 0.5], "{learner:?}");
        }
    }
}

#[test]
fn a_label_with_one_positive_stays_unlikely() {
    let (x, mut y) = small();
    y.column_mut(1).fill(Some(false));
    y[[7, 1]] = Some(true);
    for learner in learners() {
        let mean = fitted(learner, &x, &y).column(1).mean().unwrap();
        assert!(mean > 0.0 && mean < 0.15, "{learner:?}: {mean}");
    }
}

#[test]
fn a_class_with_fewer_rows_than_inner_folds_is_not_reversed() {
    for learner in learners() {
        for (few, others) in [(1, 1), (1, 2), (2, 2), (1, 9), (2, 3), (3, 3), (2, 20), (4, 4), (4, 9)] {
            for rare_class in [true, false] {
                let is_rare = |row| row < few;
                let place = |row| if is_rare(row) { 2.0 } else { -2.0 } + 0.01 * row as f64;
                let x = Array2::from_shape_fn((few + others, 1), |(row, _)| place(row));
                let y = Array2::from_shape_fn(x.dim(), |(row, _)| Some(is_rare(row) == rare_class));
                let p = predict(&train(learner, &x, &y), &array![[2.0], [-2.0]]);
                let (positive, negative) =
                    if rare_class { (p[[0, 0]], p[[1, 0]]) } else { (p[[1, 0]], p[[0, 0]]) };
                assert!(positive >= negative, "{learner:?}, {few} and {others} rows: {p}");
            }
        }
    }
}

#[test]
fn one_row_two_rows_and_no_features_train() {
    let (_, y) = small();
    for learner in learners() {
        let one = fitted(learner, &array![[1.0, 2.0]], &array![[Some(true), Some(false)]]);
        assert_eq!(one, array![[2.0 / 3.0, 1.0 / 3.0]]);
        fitted(learner, &array![[1.0], [2.0]], &array![[Some(true), Some(false)], [Some(false), Some(true)]]);
        let blind = predict(&train(learner, &Array2::zeros((40, 0)), &y), &Array2::zeros((2, 0)));
        assert_eq!(blind.row(0), blind.row(1));
    }
}

#[test]
fn with_one_label_a_chain_is_binary_relevance() {
    let (x, y) = synthetic(40, 4, 1, 1.0);
    for base in [bases(Solver::Demur), bases(Solver::Linfa)].concat() {
        assert_eq!(fitted(chains(base, 7), &x, &y), fitted(relevance(base), &x, &y), "{base:?}");
    }
}

#[test]
fn a_missing_label_drops_its_row_from_that_fit() {
    let (x, y) = synthetic(50, 4, 1, 1.0);
    let mut holed = y.clone();
    holed.slice_mut(s![40.., ..]).fill(None);
    let mut moved = x.clone();
    moved.slice_mut(s![40.., ..]).mapv_inplace(|value| 3.0 - 2.0 * value);
    for learner in learners() {
        let [here, there] = [&x, &moved].map(|features| predict(&train(learner, features, &holed), &x));
        assert!(largest_gap(&here, &there) < 5e-3, "{learner:?}");
        assert!(largest_gap(&here, &fitted(learner, &x, &y)) > 2e-2, "{learner:?}");
    }
}

#[test]
fn sparse_features_give_what_dense_ones_do() {
    let (x, y) = synthetic(50, 20, 3, 0.2);
    for learner in learners() {
        let from_sparse = learner.train(&sparse(&x), &Labels::from(y.clone())).unwrap();
        let probabilities = from_sparse.predict_probabilities(&sparse(&x)).unwrap();
        assert_eq!(probabilities, predict(&from_sparse, &x), "{learner:?}");
        assert!(largest_gap(&probabilities, &fitted(learner, &x, &y)) < 5e-3, "{learner:?}");
    }
}

fn assert_threads_do_not_matter(learner: Learner, x: &Array2<f64>, y: &Array2<Option<bool>>) {
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let classifier = learner.train(&sparse(x), &y.clone().into()).unwrap();
            (predict(&classifier, x), classifier)
        })
    });
    assert!(one == three, "{learner:?}");
}

#[test]
fn threads_do_not_matter_when_rows_and_labels_come_in_several_blocks() {
    for (x, y) in [synthetic(1100, 8, 3, 1.0), synthetic(60, 8, 70, 1.0), synthetic(300, 300, 20, 0.03)] {
        for learner in learners_of(Solver::Demur) {
            assert_threads_do_not_matter(learner, &x, &y);
        }
    }
}

#[test]
fn a_seed_gives_the_same_classifier_on_any_number_of_threads() {
    let (x, y) = synthetic(40, 4, 4, 1.0);
    for learner in learners() {
        assert_threads_do_not_matter(learner, &x, &y);
    }
    for base in bases(Solver::Demur) {
        assert_ne!(fitted(chains(base, 3), &x, &y), fitted(chains(base, 3).with_seed(1), &x, &y));
    }
}

#[test]
fn a_row_does_not_depend_on_its_batch() {
    let (x, y) = small();
    for learner in learners() {
        let classifier = train(learner, &x, &y);
        let together = predict(&classifier, &x);
        let by_columns = Array2::from_shape_fn((4, 40), |(column, row)| x[[row, column]]).reversed_axes();
        assert_eq!(predict(&classifier, &by_columns), together, "{learner:?}");
        for row in 0..x.nrows() {
            assert_eq!(
                predict(&classifier, &x.select(Axis(0), &[row])).row(0),
                together.row(row),
                "{learner:?}"
            );
        }
        assert_eq!(predict(&classifier, &Array2::zeros((0, 4))).dim(), (0, 3));
    }
}

#[test]
fn constant_and_duplicate_features_are_harmless() {
    let (mut x, y) = synthetic(40, 7, 3, 1.0);
    let first = x.column(0).to_owned();
    x.column_mut(4).assign(&first);
    x.column_mut(5).fill(0.0);
    x.column_mut(6).fill(1.5);
    for learner in learners() {
        assert!(accuracy(&fitted(learner, &x, &y), &y) > 0.7, "{learner:?}");
        let blind = predict(&train(learner, &Array2::ones((40, 2)), &y), &Array2::ones((1, 2)));
        assert!(blind.iter().all(|p| (0.02..0.98).contains(p)), "{learner:?}: {blind}");
    }
}

#[test]
fn features_near_a_billion_lose_nothing() {
    let (x, y) = small();
    for solver in [Solver::Demur, Solver::Linfa] {
        // The default γ of a link sees the gap between the features and the labels, so it is only asked to work.
        let mut bases = bases(solver);
        let rbf = std::mem::replace(&mut bases[1], Svm::new().gamma(0.25).solver(solver).into());
        fitted(chains(rbf, 3), &(&x + 1e9), &y);
        for base in bases {
            for learner in [relevance(base), chains(base, 3)] {
                let gap = largest_gap(&fitted(learner, &(&x + 1e9), &y), &fitted(learner, &x, &y));
                assert!(gap < 5e-3, "{learner:?}: {gap}");
            }
        }
    }
}

#[test]
fn features_of_any_scale_give_probabilities() {
    let (x, y) = small();
    let separable = x.slice(s![.., ..3]).mapv(|value| Some(value > 0.0));
    // linfa-svm would run to its ten million iterations.
    for learner in learners_of(Solver::Demur) {
        for scale in [1e-200, 1e-30, 1e9, 1e30, 1e99] {
            for y in [&y, &separable] {
                let x = &x * scale;
                predict(
                    &learner
                        .train(
                            &sparse(&x.mapv(|value| if value > scale { value } else { 0.0 })),
                            &y.clone().into(),
                        )
                        .unwrap(),
                    &x,
                );
                let classifier = train(learner, &x, y);
                assert!(scale < 1.0 || accuracy(&predict(&classifier, &x), y) > 0.7, "{learner:?} {scale}");
                predict(&classifier, &array![[1e100, -1e100, 0.0, 1e-300]]);
                let bytes = postcard::to_stdvec(&classifier).unwrap();
                assert_eq!(postcard::from_bytes::<Classifier>(&bytes).unwrap(), classifier);
            }
        }
    }
}

#[test]
fn one_huge_feature_hides_no_other_in_silence() {
    let (x, y) = synthetic(200, 6, 2, 1.0);
    let stretched = |factor: f64| &x * &array![factor, 1.0, 1.0, 1.0, 1.0, 1.0];
    let mut bases = bases(Solver::Demur);
    // Under the RBF kernel, the largest feature rightly hides the others.
    bases.remove(1);
    for learner in bases.into_iter().map(relevance) {
        // From here on the penalty of its weight is as good as 0.
        let expected = fitted(learner, &stretched(1e6), &y);
        for factor in [1e20, 1e30, 1e60] {
            let classifier = train(learner, &stretched(factor), &y);
            let gap = largest_gap(&predict(&classifier, &stretched(factor)), &expected);
            let is_reported = factor == 1e60 && classifier.unconverged() == [0, 1];
            assert!(gap < 5e-3 || is_reported, "{learner:?}, {factor}: {gap}");
        }
    }
}

#[test]
fn survives_serialising() {
    for (x, y) in [small(), synthetic(30, 20, 3, 0.2)] {
        for learner in learners() {
            let classifier = learner.train(&sparse(&x), &Labels::from(y.clone())).unwrap();
            let read: Classifier = postcard::from_bytes(&postcard::to_stdvec(&classifier).unwrap()).unwrap();
            assert_eq!(predict(&read, &x), predict(&classifier, &x), "{learner:?}");
        }
    }
}

#[test]
fn reports_progress_up_to_the_total() {
    let (x, y) = small();
    for learner in learners() {
        let seen = Mutex::new(Vec::new());
        let observe = |event: Event<'_>| {
            if let Event::Step { share, .. } = event {
                seen.lock().unwrap().push(share);
            }
        };
        learner.train_with(&x.clone().into(), &y.clone().into(), &Split::Stratified, &observe).unwrap();
        let seen = seen.into_inner().unwrap();
        let total = seen.len();
        assert!((3..=9).contains(&total));
        assert_eq!(
            seen,
            (1..=total).map(|done| done as f64 / total as f64).collect::<Vec<_>>(),
            "{learner:?}"
        );
    }
}

/// Cancels from the `limit`-th time that it is asked.
#[derive(Default)]
struct Countdown {
    limit: usize,
    asked: AtomicUsize,
    asked_before_first_link: OnceLock<usize>,
}

impl Observer for Countdown {
    fn notify(&self, _: Event<'_>) {
        self.asked_before_first_link.get_or_init(|| self.asked.load(Relaxed));
    }

    fn is_cancelled(&self) -> bool {
        self.asked.fetch_add(1, Relaxed) + 1 >= self.limit
    }
}

#[test]
fn can_be_cancelled_whenever_it_asks_and_then_stops() {
    let (x, y) = small();
    let (x, y) = (x.into(), y.into());
    // On one thread, every run makes the same calls.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for learner in learners() {
        let train = |limit| {
            let observer = Countdown { limit, ..Countdown::default() };
            (pool.install(|| learner.train_with(&x, &y, &Split::Stratified, &observer)), observer)
        };
        let (classifier, whole) = train(usize::MAX);
        assert_eq!(classifier.unwrap(), learner.train(&x, &y).unwrap());
        assert!(
            whole.asked_before_first_link.get() >= Some(&2),
            "{learner:?} does not ask within its first fit"
        );

        let asked = whole.asked.into_inner();
        for limit in [1, 2, asked / 2, asked] {
            let (outcome, observer) = train(limit);
            assert!(matches!(outcome, Err(Error::Cancelled(_))), "{learner:?}");
            assert_eq!(observer.asked.into_inner(), limit, "{learner:?}");
        }
    }
}

#[test]
fn refuses_what_it_cannot_use() {
    let (x, y) = small();
    let labels = Labels::from(y.clone());
    for learner in learners() {
        let classifier = train(learner, &x, &y);
        for value in [f64::NAN, f64::INFINITY, -1e101] {
            let mut bad = x.clone();
            bad[[5, 2]] = value;
            for bad in [sparse(&bad), bad.into()] {
                assert_refused(learner.train(&bad, &labels), "feature 2 of row 5");
                assert_refused(classifier.predict_probabilities(&bad), "feature 2 of row 5");
            }
        }
        let narrow = Array2::zeros((3, 2)).into();
        assert_refused(learner.train(&narrow, &labels), "3 rows of features and 40 rows of labels");
        assert_refused(
            classifier.predict_probabilities(&narrow),
            "2 features, but the classifier was trained on 4",
        );
        assert_refused(learner.train(&narrow.select(&[]), &labels.select(&[])), "0 rows");
        assert_refused(learner.train(&narrow, &Array2::<bool>::default((3, 0)).into()), "0 labels");
    }
}

fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, expected: &str) {
    assert!(matches!(&result, Err(Error::Data(message)) if message.contains(expected)), "{result:?}");
}
