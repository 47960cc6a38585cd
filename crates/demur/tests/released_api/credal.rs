use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::{Add, AddAssign, Sub};
use std::str::FromStr;

use demur_core::ndarray::Array2;
use demur_core::{Decision, Features, Labels};
use demur_credal::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Plain;

released! {
    struct Bounds { lower: f64, upper: f64 };
    impl Bounds: [Clone + Copy + Debug + Default + PartialEq + Add<Output = Bounds> + AddAssign
        + Sub<Output = Bounds> + Plain];
    fn Bounds::decision(this: Bounds) -> Decision;
    fn Bounds::minimax(this: Bounds) -> bool;
    fn Bounds::minimax_rounded(this: Bounds) -> bool;
    fn Bounds::probabilities(this: Bounds) -> (f64, f64);
}

released! {
    impl CredalChain: [Clone + Debug + PartialEq + Serialize + DeserializeOwned + Plain];
    fn CredalChain::params() -> CredalParams;
    fn CredalChain::order(this: &CredalChain) -> &[usize];
    fn CredalChain::features(this: &CredalChain) -> usize;
    fn CredalChain::classifier(this: &CredalChain, s: f64) -> Result<Classifier<'_>, Error>;
    fn CredalChain::precise(this: &CredalChain, features: &Features) -> Result<Array2<bool>, Error>;
}

released! {
    for ['a] impl Classifier<'a>: [Clone + Debug + Plain];
    for ['a] fn Classifier::check(s: f64) -> Result<(), Error>;
    for ['a] fn Classifier::bounds(this: &Classifier<'a>, features: &Features, strategy: Strategy)
        -> Result<Array2<Bounds>, Error>;
}

released! {
    enum Error {
        Parameter { name: &'static str, expected: &'static str, value: String, .. },
        Rows { features: usize, labels: usize, .. },
        Columns { fitted: usize, given: usize, .. },
        ..
    };
    impl Error: [Clone + Debug + PartialEq + std::error::Error + Display + Plain];
}

released! {
    impl CredalParams: [Clone + Debug + PartialEq + Default + Plain];
    fn CredalParams::bins(this: CredalParams, bins: usize) -> CredalParams;
    fn CredalParams::epsilon(this: CredalParams, epsilon: f64) -> CredalParams;
    fn CredalParams::seed(this: CredalParams, seed: u64) -> CredalParams;
    fn CredalParams::order(this: CredalParams, order: Vec<usize>) -> CredalParams;
    fn CredalParams::check(this: &CredalParams) -> Result<(), Error>;
    fn CredalParams::fit(this: &CredalParams, features: &Features, labels: &Labels) -> Result<CredalChain,
        Error>;
}

released! {
    enum Strategy { Branching, Marginal, Unchained, .. };
    impl Strategy: [Clone + Copy + Debug + Default + PartialEq + Eq + Hash + FromStr<Err = Error> + Display
        + Plain];
    fn Strategy::name(this: Strategy) -> &'static str;
}

released! {
    use demur_credal::ndarray;
}
