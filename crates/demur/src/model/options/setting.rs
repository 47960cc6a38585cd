//! One of a learner's settings, and how each is spelt.

use demur_learn::credal::Strategy;
use demur_learn::{Kernel, Solver, SvmLoss};

use super::value::Value;
use crate::model::OptionError;

/// How a learner deals with there being several labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// `br`: one model for each label.
    BinaryRelevance,
    /// `ecc`: an ensemble of classifier chains.
    Chains,
    /// `credal`: a chain of naive credal classifiers.
    Credal,
    /// `prior`: each label's training frequency, whatever the features. It is the baseline to beat.
    Prior,
}

/// The binary learner under binary relevance or chains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Base {
    /// `lr`: logistic regression.
    Logistic,
    /// `svm`: a support vector machine with Platt scaling.
    Svm,
}

/// One of a learner's settings. [`LearnerOptions`](crate::model::LearnerOptions) lists their ranges and defaults.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Setting {
    /// `method`.
    Method(Method),
    /// `method` with a name that gives the base too, such as `ecc+svm`.
    MethodAndBase(Method, Base),
    /// `base`.
    Base(Base),
    /// `c`: the weight of the loss against the regulariser.
    C(f64),
    /// `solver`.
    Solver(Solver),
    /// `standardise`.
    Standardise(bool),
    /// `kernel`.
    Kernel(Kernel),
    /// `gamma`, or `None` for `scale`.
    Gamma(Option<f64>),
    /// `svm_loss`.
    SvmLoss(SvmLoss),
    /// `chains`: their number.
    Chains(usize),
    /// `chain_on`: whether links predict from earlier probabilities, rather than decisions.
    ChainOnProbabilities(bool),
    /// `s`: a credal chain's imprecision.
    S(f64),
    /// `strategy`.
    Strategy(Strategy),
    /// `bins`.
    Bins(usize),
    /// `epsilon`.
    Epsilon(f64),
    /// `calibrate`: the calibrator to fit on the probabilities of an inner cross-validation.
    Calibrate(demur_decide::calibrate::Method),
    /// `select`: for each of some settings, the values to choose among by an inner cross-validation.
    Select(Vec<Vec<Setting>>),
}

const KEYS: &[&str] = &[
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

pub(super) const NAMES: [(&str, (Method, Base)); 6] = [
    ("br+lr", (Method::BinaryRelevance, Base::Logistic)),
    ("ecc+lr", (Method::Chains, Base::Logistic)),
    ("br+svm", (Method::BinaryRelevance, Base::Svm)),
    ("ecc+svm", (Method::Chains, Base::Svm)),
    ("credal", (Method::Credal, Base::Logistic)),
    ("prior", (Method::Prior, Base::Logistic)),
];
const METHODS: [(&str, Method); 4] = [
    ("br", Method::BinaryRelevance),
    ("ecc", Method::Chains),
    ("credal", Method::Credal),
    ("prior", Method::Prior),
];
const BASES: [(&str, Base); 2] = [("lr", Base::Logistic), ("svm", Base::Svm)];
const KERNELS: [(&str, Kernel); 2] = [("rbf", Kernel::Rbf), ("linear", Kernel::Linear)];
const SVM_LOSSES: [(&str, SvmLoss); 2] =
    [("hinge", SvmLoss::Hinge), ("squared_hinge", SvmLoss::SquaredHinge)];
const SOLVERS: [(&str, Solver); 2] = [("demur", Solver::Demur), ("linfa", Solver::Linfa)];
const CHAIN_ON: [(&str, bool); 2] = [("decisions", false), ("probabilities", true)];
const SWITCH: [(&str, bool); 2] = [("false", false), ("true", true)];

impl Setting {
    /// The setting that a key and its value spell. scikit-learn's `C` and `standardize` are taken too.
    pub fn parse(key: &str, value: &Value) -> Result<Self, OptionError> {
        Ok(match key {
            "method" if matches!(value, Value::Text(name) if name.contains('+')) => {
                let (method, base) = value.choice(key, &NAMES)?;
                Self::MethodAndBase(method, base)
            }
            "method" => Self::Method(value.choice(key, &METHODS)?),
            "base" => Self::Base(value.choice(key, &BASES)?),
            "c" | "C" => Self::C(value.number(key, "a number")?),
            "solver" => Self::Solver(value.choice(key, &SOLVERS)?),
            "standardise" | "standardize" => Self::Standardise(value.choice(key, &SWITCH)?),
            "kernel" => Self::Kernel(value.choice(key, &KERNELS)?),
            "svm_loss" => Self::SvmLoss(value.choice(key, &SVM_LOSSES)?),
            "gamma" if *value == Value::from("scale") => Self::Gamma(None),
            "gamma" => Self::Gamma(Some(value.number(key, "a number or \"scale\"")?)),
            "chains" => Self::Chains(value.count(key, "a whole number, 1 or more")?),
            "chain_on" => Self::ChainOnProbabilities(value.choice(key, &CHAIN_ON)?),
            "s" => Self::S(value.number(key, "a number")?),
            "strategy" => {
                Self::Strategy(value.to_string().parse().map_err(|error| OptionError::new(key, error))?)
            }
            "bins" => Self::Bins(value.count(key, "a whole number, 2 or more")?),
            "epsilon" => Self::Epsilon(value.number(key, "a number")?),
            "calibrate" => {
                Self::Calibrate(value.to_string().parse().map_err(|error| OptionError::new(key, error))?)
            }
            "select" => {
                let mut axes = Vec::new();
                for (inner, values) in value.lists(key)? {
                    let axis: Result<_, _> = values.iter().map(|value| Self::parse(&inner, value)).collect();
                    axes.push(axis.map_err(|error| OptionError::new(key, format!("in `select`: {error}")))?);
                }
                Self::Select(axes)
            }
            _ => return Err(OptionError::new(key, demur_core::unknown("learner option", key, KEYS))),
        })
    }

    /// Its key in a config.
    pub fn key(&self) -> &'static str {
        self.spelling().0
    }

    /// Its value in a config.
    pub fn value(&self) -> Value {
        self.spelling().1
    }

    fn spelling(&self) -> (&'static str, Value) {
        match *self {
            Self::Method(method) => ("method", name_of(method, &METHODS).into()),
            Self::MethodAndBase(method, base) => ("method", name_of((method, base), &NAMES).into()),
            Self::Base(base) => ("base", name_of(base, &BASES).into()),
            Self::C(c) => ("c", Value::Number(c)),
            Self::Solver(solver) => ("solver", name_of(solver, &SOLVERS).into()),
            Self::Standardise(switch) => ("standardise", Value::Switch(switch)),
            Self::Kernel(kernel) => ("kernel", name_of(kernel, &KERNELS).into()),
            Self::SvmLoss(loss) => ("svm_loss", name_of(loss, &SVM_LOSSES).into()),
            Self::Gamma(None) => ("gamma", "scale".into()),
            Self::Gamma(Some(gamma)) => ("gamma", Value::Number(gamma)),
            Self::Chains(count) => ("chains", Value::Number(count as f64)),
            Self::ChainOnProbabilities(switch) => ("chain_on", name_of(switch, &CHAIN_ON).into()),
            Self::S(s) => ("s", Value::Number(s)),
            Self::Strategy(strategy) => ("strategy", strategy.name().into()),
            Self::Bins(bins) => ("bins", Value::Number(bins as f64)),
            Self::Epsilon(epsilon) => ("epsilon", Value::Number(epsilon)),
            Self::Calibrate(method) => ("calibrate", Value::Text(method.to_string())),
            Self::Select(ref axes) => {
                let list = |axis: &Vec<Self>| {
                    let key = axis.first().map_or("", Self::key);
                    (key.to_owned(), axis.iter().map(Self::value).collect())
                };
                ("select", Value::Lists(axes.iter().map(list).collect()))
            }
        }
    }
}

pub(super) fn name_of<T: PartialEq>(choice: T, choices: &[(&'static str, T)]) -> &'static str {
    choices.iter().find(|(_, other)| *other == choice).map_or("", |(name, _)| name)
}
