//! How a learner's keys and choices are spelt.

use demur_learn::{Kernel, Solver, SvmLoss};

/// How a learner deals with there being several labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    BinaryRelevance,
    Chains,
    /// One chain, as a distribution over label sets.
    ProbabilisticChain,
    Credal,
    /// Each label's training frequency, whatever the features. It is the baseline to beat.
    Prior,
}

/// The binary learner under binary relevance or chains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Base {
    Logistic,
    Svm,
}

pub(super) const KEYS: [&str; 16] = [
    "base",
    "bins",
    "c",
    "calibrate",
    "chain_on",
    "chains",
    "epsilon",
    "gamma",
    "kernel",
    "method",
    "s",
    "select",
    "solver",
    "standardise",
    "strategy",
    "svm_loss",
];
pub(super) const AUTO: &str = "auto";
pub(super) const LEARNERS: [(&str, (Method, Base)); 8] = [
    ("br+lr", (Method::BinaryRelevance, Base::Logistic)),
    ("ecc+lr", (Method::Chains, Base::Logistic)),
    ("br+svm", (Method::BinaryRelevance, Base::Svm)),
    ("ecc+svm", (Method::Chains, Base::Svm)),
    ("pcc+lr", (Method::ProbabilisticChain, Base::Logistic)),
    ("credal", (Method::Credal, Base::Logistic)),
    ("prior", (Method::Prior, Base::Logistic)),
    (AUTO, (Method::BinaryRelevance, Base::Logistic)),
];
pub(super) const METHODS: [(&str, Method); 6] = [
    ("br", Method::BinaryRelevance),
    ("ecc", Method::Chains),
    ("pcc", Method::ProbabilisticChain),
    ("credal", Method::Credal),
    ("prior", Method::Prior),
    (AUTO, Method::BinaryRelevance),
];
pub(super) const BASES: [(&str, Base); 2] = [("lr", Base::Logistic), ("svm", Base::Svm)];
pub(super) const KERNELS: [(&str, Kernel); 2] = [("rbf", Kernel::Rbf), ("linear", Kernel::Linear)];
pub(super) const SVM_LOSSES: [(&str, SvmLoss); 2] =
    [("hinge", SvmLoss::Hinge), ("squared_hinge", SvmLoss::SquaredHinge)];
pub(super) const SOLVERS: [(&str, Solver); 2] = [("demur", Solver::Demur), ("linfa", Solver::Linfa)];
pub(super) const CHAIN_ON: [(&str, bool); 2] = [("decisions", false), ("probabilities", true)];
pub(super) const SWITCH: [(&str, bool); 2] = [("false", false), ("true", true)];

pub(super) fn name_of<T: PartialEq>(choice: T, choices: &[(&'static str, T)]) -> &'static str {
    choices.iter().find(|(_, other)| *other == choice).map_or("", |(name, _)| name)
}
