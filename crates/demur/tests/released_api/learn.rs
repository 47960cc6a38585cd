use std::fmt::{Debug, Display};
use std::hash::Hash;

use demur_core::ndarray::{Array1, Array2, ArrayBase, ArrayView1, Data, Ix2};
use demur_core::{Labels, Matrix};
use demur_learn::linfa::ParamGuard;
use demur_learn::linfa::dataset::Pr;
use demur_learn::linfa::traits::{Fit, PredictInplace};
use demur_learn::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Plain;

released! {
    for [M: Sync] fn AdaptedClassifier::predict_probabilities(this: &AdaptedClassifier<M>,
        features: &Matrix) -> Result<Array2<f64>, Error>;
    for [M: Clone] impl AdaptedClassifier<M>: [Clone];
    for [M: Debug] impl AdaptedClassifier<M>: [Debug];
    for [R: Data<Elem = f64>, M: Sync] impl AdaptedClassifier<M>: [PredictInplace<ArrayBase<R, Ix2>,
        Array2<Pr>>];
}

released! {
    for [P, M, E] where [P: Fit<Array2<f64>, Array1<bool>, E, Object = M> + Sync, M: Send,
        E: std::error::Error
        + From<demur_learn::linfa::Error>] fn AdaptedLearner::train(this: &AdaptedLearner<P, M, E>,
        features: &Matrix, labels: &Labels) -> Result<AdaptedClassifier<M>, Error>;
    for [P: Debug, M: Debug, E: Debug] impl AdaptedLearner<P, M, E>: [Debug];
    for [R: Data<Elem = f64>, T: Data<Elem = bool>, P, M, E] where [P: Fit<Array2<f64>, Array1<bool>, E,
        Object = M> + Sync, M: Send, E: std::error::Error
        + From<demur_learn::linfa::Error>] impl AdaptedLearner<P, M, E>: [Fit<ArrayBase<R, Ix2>,
        ArrayBase<T, Ix2>, Error, Object = AdaptedClassifier<M>>];
}

released! {
    enum Error {
        Parameter { name: &'static str, value: String, expected: &'static str },
        Empty { rows: usize, labels: usize },
        RowCount { features: usize, labels: usize },
        FeatureCount { expected: usize, found: usize },
        Value { row: usize, column: usize, value: f64 },
        Memory { rows: usize, bytes: u64 },
        Base { label: String, message: String },
        Probability(f64),
        Linfa(demur_learn::linfa::Error),
        ..
    };
    impl Error: [Debug + std::error::Error + Display + From<demur_learn::linfa::Error> + Plain];
}

released! {
    impl Classifier: [Clone + Debug + PartialEq + Serialize + DeserializeOwned + Plain];
    fn Classifier::params() -> ClassifierParams;
    fn Classifier::features(this: &Classifier) -> usize;
    fn Classifier::labels(this: &Classifier) -> usize;
    fn Classifier::chain_orders(this: &Classifier) -> Vec<Vec<usize>>;
    fn Classifier::unconverged(this: &Classifier) -> &[usize];
    fn Classifier::predict_probabilities(this: &Classifier, features: &Matrix) -> Result<Array2<f64>, Error>;
    for [R: Data<Elem = f64>] impl Classifier: [PredictInplace<ArrayBase<R, Ix2>, Array2<Pr>>];
}

released! {
    impl Learner: [Clone + Copy + Debug + Default + PartialEq + Plain];
    fn Learner::with_seed(this: Learner, seed: u64) -> Learner;
    fn Learner::train(this: &Learner, features: &Matrix, labels: &Labels) -> Result<Classifier, Error>;
    fn Learner::train_observed(this: &Learner, features: &Matrix, labels: &Labels, progress: &(dyn Fn(usize,
        usize) + Sync)) -> Result<Classifier, Error>;
    fn Learner::is_quadratic(this: &Learner) -> bool;
    fn Learner::peak_bytes(this: &Learner, size: Size) -> u64;
    for [R: Data<Elem = f64>, T: Data<Elem = bool>] impl Learner: [Fit<ArrayBase<R, Ix2>, ArrayBase<T, Ix2>,
        Error, Object = Classifier>];
}

released! {
    impl Size: [Clone + Copy + Debug + PartialEq + Eq + Plain];
    fn Size::dense(rows: usize, features: usize, labels: usize) -> Size;
    fn Size::sparse(rows: usize, features: usize, stored: usize, labels: usize) -> Size;
    fn Size::of(features: &Matrix, labels: usize) -> Size;
}

released! {
    enum Base { Logistic(Logistic), Svm(Svm), .. };
    impl Base: [Clone + Copy + Debug + PartialEq + Default + From<Logistic> + From<Svm> + Plain];
}

released! {
    impl Chains: [Clone + Copy + Debug + PartialEq + Eq + Default + Plain];
    fn Chains::new(count: usize) -> Chains;
    fn Chains::on_probabilities(this: Chains, on_probabilities: bool) -> Chains;
}

released! {
    impl ClassifierParams: [ParamGuard<Checked = Learner, Error = Error> + Clone + Copy + Debug + Default
        + PartialEq + Plain];
    for [P, M, E] where [P: Fit<Array2<f64>, Array1<bool>, E, Object = M>, E: std::error::Error
        + From<demur_learn::linfa::Error>] fn ClassifierParams::adapt(this: ClassifierParams, base: P,
        probability: fn(&M, ArrayView1<'_, f64>) -> f64) -> Result<AdaptedLearner<P, M, E>, Error>;
    fn ClassifierParams::base(this: ClassifierParams, base: impl Into<Base>) -> ClassifierParams;
    fn ClassifierParams::chains(this: ClassifierParams, chains: Chains) -> ClassifierParams;
    fn ClassifierParams::seed(this: ClassifierParams, seed: u64) -> ClassifierParams;
    fn ClassifierParams::check(this: ClassifierParams) -> Result<Learner, Error>;
}

released! {
    enum Kernel { Rbf, Linear, .. };
    impl Kernel: [Clone + Copy + Debug + Default + PartialEq + Eq + Hash + Serialize + DeserializeOwned
        + Plain];
}

released! {
    impl Logistic: [Clone + Copy + Debug + PartialEq + Default + Plain];
    fn Logistic::new() -> Logistic;
    fn Logistic::c(this: Logistic, c: f64) -> Logistic;
    fn Logistic::solver(this: Logistic, solver: Solver) -> Logistic;
}

released! {
    enum Solver { Demur, Linfa, .. };
    impl Solver: [Clone + Copy + Debug + Default + PartialEq + Eq + Hash + Serialize + DeserializeOwned
        + Plain];
}

released! {
    impl Svm: [Clone + Copy + Debug + PartialEq + Default + Plain];
    fn Svm::new() -> Svm;
    fn Svm::c(this: Svm, c: f64) -> Svm;
    fn Svm::kernel(this: Svm, kernel: Kernel) -> Svm;
    fn Svm::gamma(this: Svm, gamma: f64) -> Svm;
    fn Svm::solver(this: Svm, solver: Solver) -> Svm;
}

released! {
    type demur_learn::Labels = demur_core::Labels;
    type demur_learn::Matrix = demur_core::Matrix;
    type demur_learn::SparseMatrix = demur_core::SparseMatrix;
    use demur_learn::linfa;
    use demur_learn::ndarray;
}
