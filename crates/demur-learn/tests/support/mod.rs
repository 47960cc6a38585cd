//! Synthetic data, and the list of learners.

pub(crate) mod benchmark;

use demur_core::{Labels, Matrix, Random, SparseMatrix};
use demur_learn::ndarray::Array2;
use demur_learn::{Base, Chains, Classifier, Kernel, Learner, Logistic, Solver, Svm, SvmLoss};

/// Standard normal features, of which the share `density` is kept, and labels that depend on them and on the
/// label before.
pub(crate) fn synthetic(
    rows: usize,
    features: usize,
    labels: usize,
    density: f64,
) -> (Array2<f64>, Array2<Option<bool>>) {
    let mut random = Random::new(0, &["synthetic"]);
    let x = Array2::from_shape_simple_fn((rows, features), || {
        if random.chance(density) { random.normal() } else { 0.0 }
    });
    let scale = 2.0 / (density * features as f64).sqrt();
    let scores = x.dot(&Array2::from_shape_simple_fn((features, labels), || scale * random.normal()));
    let mut y = Array2::default((rows, labels));
    for row in 0..rows {
        let mut previous = false;
        for label in 0..labels {
            previous = scores[[row, label]] + 1.5 * f64::from(previous) + random.normal() > 1.0;
            y[[row, label]] = Some(previous);
        }
    }
    (x, y)
}

pub(crate) fn sparse(dense: &Array2<f64>) -> Matrix {
    let mut sparse = SparseMatrix::new(dense.ncols());
    for row in dense.rows() {
        sparse.push_row(row.iter().copied().enumerate()).unwrap();
    }
    sparse.into()
}

pub(crate) fn squared_hinge() -> Svm {
    Svm::new().kernel(Kernel::Linear).loss(SvmLoss::SquaredHinge)
}

/// Logistic regression, the RBF SVM, and the linear SVM with each loss that the solver has.
pub(crate) fn bases(solver: Solver) -> Vec<Base> {
    let svm = Svm::new().solver(solver);
    let mut bases =
        vec![Logistic::new().solver(solver).into(), svm.into(), svm.kernel(Kernel::Linear).into()];
    if solver == Solver::Demur {
        bases.push(squared_hinge().into());
    }
    bases
}

pub(crate) fn relevance(base: impl Into<Base>) -> Learner {
    Classifier::params().base(base).check().unwrap()
}

pub(crate) fn chains(base: impl Into<Base>, count: usize) -> Learner {
    Classifier::params().base(base).chains(Chains::new(count)).check().unwrap()
}

/// Binary relevance and three chains, on each base.
pub(crate) fn learners_of(solver: Solver) -> Vec<Learner> {
    bases(solver).into_iter().flat_map(|base| [relevance(base), chains(base, 3)]).collect()
}

pub(crate) fn learners() -> Vec<Learner> {
    [learners_of(Solver::Demur), learners_of(Solver::Linfa)].concat()
}

pub(crate) fn train(learner: Learner, x: &Array2<f64>, y: &Array2<Option<bool>>) -> Classifier {
    learner.train(&x.clone().into(), &Labels::from(y.clone())).unwrap()
}

pub(crate) fn predict(classifier: &Classifier, x: &Array2<f64>) -> Array2<f64> {
    let probabilities = classifier.predict_probabilities(&x.clone().into()).unwrap();
    assert!(probabilities.iter().all(|p| (0.0..=1.0).contains(p)), "{probabilities}");
    probabilities
}

/// The probabilities of the training rows, from a fit that converged.
pub(crate) fn fitted(learner: Learner, x: &Array2<f64>, y: &Array2<Option<bool>>) -> Array2<f64> {
    let classifier = train(learner, x, y);
    assert!(classifier.unconverged().is_empty(), "{learner:?}");
    predict(&classifier, x)
}

pub(crate) fn largest_gap(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    assert_eq!(a.dim(), b.dim());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}
