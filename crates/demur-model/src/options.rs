//! A learner and its settings, by the keys of a config's learner table.

use std::str::FromStr;

use demur_credal::{CredalChain, CredalParams, Strategy};
use demur_learn::{Chains, Classifier, Kernel, Learner, Logistic, Solver, Svm};

use crate::OptionError;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    BinaryRelevance,
    Chains,
    Credal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Base {
    Logistic,
    Svm,
}

const NAMES: [(&str, (Method, Base)); 5] = [
    ("br+lr", (Method::BinaryRelevance, Base::Logistic)),
    ("ecc+lr", (Method::Chains, Base::Logistic)),
    ("br+svm", (Method::BinaryRelevance, Base::Svm)),
    ("ecc+svm", (Method::Chains, Base::Svm)),
    ("credal", (Method::Credal, Base::Logistic)),
];
const METHODS: [(&str, Method); 3] =
    [("br", Method::BinaryRelevance), ("ecc", Method::Chains), ("credal", Method::Credal)];
const BASES: [(&str, Base); 2] = [("lr", Base::Logistic), ("svm", Base::Svm)];
const KERNELS: [(&str, Kernel); 2] = [("rbf", Kernel::Rbf), ("linear", Kernel::Linear)];
const SOLVERS: [(&str, Solver); 2] = [("demur", Solver::Demur), ("linfa", Solver::Linfa)];
const CHAIN_ON: [(&str, bool); 2] = [("decisions", false), ("probabilities", true)];
const SWITCH: [(&str, bool); 2] = [("false", false), ("true", true)];

/// A learner and its checked settings. The default is `br+lr`.
///
/// | Key | Learners | Values | Default |
/// |---|---|---|---|
/// | `method` | all | `br`, `ecc`, `credal` | `br` |
/// | `base` | `br`, `ecc` | `lr`, `svm` | `lr` |
/// | `c` | `br`, `ecc` | above 0 | 1 |
/// | `solver` | `br`, `ecc` | `demur`, `linfa` | `demur` |
/// | `standardise` | `br`, `ecc` | `true`, `false` | `false` |
/// | `kernel` | `svm` | `rbf`, `linear` | `rbf` |
/// | `gamma` | `rbf` | above 0, or `scale` | `scale` |
/// | `chains` | `ecc` | 1 to 10,000 | 50 |
/// | `chain_on` | `ecc` | `decisions`, `probabilities` | `decisions` |
/// | `s` | `credal` | 0 or more | 2 |
/// | `strategy` | `credal` | `branching`, `marginal`, `unchained` | `branching` |
/// | `bins` | `credal` | 2 to 256 | 6 |
/// | `epsilon` | `credal` | above 0, at most 1 | 0.001 |
#[derive(Clone, Debug, PartialEq)]
pub struct LearnerOptions {
    method: Method,
    base: Base,
    c: f64,
    solver: Solver,
    pub(crate) standardise: bool,
    kernel: Kernel,
    gamma: Option<f64>,
    chains: usize,
    chain_on_probabilities: bool,
    pub(crate) s: f64,
    pub(crate) strategy: Strategy,
    pub(crate) bins: usize,
    epsilon: f64,
}

impl Default for LearnerOptions {
    fn default() -> Self {
        Self {
            method: Method::BinaryRelevance,
            base: Base::Logistic,
            c: 1.0,
            solver: Solver::Demur,
            standardise: false,
            kernel: Kernel::Rbf,
            gamma: None,
            chains: 50,
            chain_on_probabilities: false,
            s: 2.0,
            strategy: Strategy::Branching,
            bins: 6,
            epsilon: 0.001,
        }
    }
}

impl LearnerOptions {
    /// `br+lr`, `ecc+lr`, `br+svm`, `ecc+svm` or `credal`, with the papers' settings.
    pub fn named(name: &str) -> Result<Self, OptionError> {
        let (method, base) = choose("learner", name, &NAMES)?;
        Ok(Self { method, base, ..Self::default() })
    }

    /// These options with some of them changed. A key that the resulting learner has no use for is an error.
    pub fn with(
        mut self,
        settings: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self, OptionError> {
        let settings: Vec<_> = settings.into_iter().collect();
        for (key, value) in &settings {
            self.set(key.as_ref(), value.as_ref().trim())?;
        }
        let keys: Vec<_> = self.settings().into_iter().map(|(key, _)| key).collect();
        for key in settings.iter().map(|(key, _)| key.as_ref()) {
            if !keys.contains(&canonical(key)) {
                let (name, keys) = (self.name(), keys.join(", "));
                return Err(OptionError::new(
                    key,
                    format!("`{key}` does not apply to this {name}, whose options are {keys}"),
                ));
            }
        }
        self.check()?;
        Ok(self)
    }

    /// The short name of the method and its base learner, such as `ecc+svm`.
    pub fn name(&self) -> &'static str {
        name_of((self.method, if self.is_credal() { Base::Logistic } else { self.base }), &NAMES)
    }

    /// Whether the learner gives bounds rather than probabilities.
    pub fn is_credal(&self) -> bool {
        self.method == Method::Credal
    }

    /// Every option that applies, defaults included, as [`with`](Self::with) takes them.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        let (credal, chained) = (self.is_credal(), self.method == Method::Chains);
        let svm = !credal && self.base == Base::Svm;
        let all = [
            (true, "method", name_of(self.method, &METHODS).to_owned()),
            (!credal, "base", name_of(self.base, &BASES).to_owned()),
            (!credal, "c", self.c.to_string()),
            (!credal, "solver", name_of(self.solver, &SOLVERS).to_owned()),
            (!credal, "standardise", self.standardise.to_string()),
            (svm, "kernel", name_of(self.kernel, &KERNELS).to_owned()),
            (
                svm && self.kernel == Kernel::Rbf,
                "gamma",
                self.gamma.map_or("scale".into(), |g| g.to_string()),
            ),
            (chained, "chains", self.chains.to_string()),
            (chained, "chain_on", name_of(self.chain_on_probabilities, &CHAIN_ON).to_owned()),
            (credal, "s", self.s.to_string()),
            (credal, "strategy", self.strategy.to_string()),
            (credal, "bins", self.bins.to_string()),
            (credal, "epsilon", self.epsilon.to_string()),
        ];
        all.into_iter().filter(|&(applies, ..)| applies).map(|(_, key, value)| (key, value)).collect()
    }

    /// A rough guess at the nanoseconds of a fit, by which to weigh jobs in a progress bar.
    #[doc(hidden)]
    pub fn effort(&self, rows: usize, stored_per_row: usize, labels: usize) -> f64 {
        let (rows, width, labels) = (rows as f64, stored_per_row as f64, labels as f64);
        // Links with the same label and the same labels before it are one model.
        let links = (self.chains as f64).min((labels - 1.0).exp2());
        let (fits, width) =
            if self.method == Method::Chains { (labels * links, width + labels) } else { (labels, width) };
        match (self.method, self.base, self.kernel) {
            (Method::Credal, ..) => 50.0 * rows * width,
            (_, Base::Logistic, _) if self.solver == Solver::Linfa => 3000.0 * fits * rows * width,
            (_, Base::Svm, _) if self.solver == Solver::Linfa => 3.0 * fits * rows * rows * width,
            (_, Base::Logistic, _) => 1.5 * fits * rows * width,
            // A label's first link starts cold, and the others from its solution.
            (_, Base::Svm, Kernel::Rbf) => (fits + 4.0 * labels) * rows * rows,
            (_, Base::Svm, _) => 100.0 * fits * rows * width,
        }
    }

    fn set(&mut self, key: &str, text: &str) -> Result<(), OptionError> {
        match canonical(key) {
            "method" if text.contains('+') => (self.method, self.base) = choose(key, text, &NAMES)?,
            "method" => self.method = choose(key, text, &METHODS)?,
            "base" => self.base = choose(key, text, &BASES)?,
            "c" => self.c = parse(key, text, "a number")?,
            "solver" => self.solver = choose(key, text, &SOLVERS)?,
            "standardise" => self.standardise = choose(key, text, &SWITCH)?,
            "kernel" => self.kernel = choose(key, text, &KERNELS)?,
            "gamma" if text == "scale" => self.gamma = None,
            "gamma" => self.gamma = Some(parse(key, text, "a number or \"scale\"")?),
            "chains" => self.chains = parse(key, text, "a whole number, 1 or more")?,
            "chain_on" => self.chain_on_probabilities = choose(key, text, &CHAIN_ON)?,
            "s" => self.s = parse(key, text, "a number")?,
            "strategy" => self.strategy = text.parse().map_err(|error| OptionError::new(key, error))?,
            "bins" => self.bins = parse(key, text, "a whole number, 2 or more")?,
            "epsilon" => self.epsilon = parse(key, text, "a number")?,
            _ => {
                let widest = [Method::Chains, Method::Credal].map(|method| Self {
                    method,
                    base: Base::Svm,
                    ..Self::default()
                });
                let mut keys: Vec<_> = widest.iter().flat_map(Self::settings).map(|(key, _)| key).collect();
                keys.sort_unstable();
                keys.dedup();
                return Err(OptionError::new(key, demur_core::unknown("learner option", key, &keys)));
            }
        }
        Ok(())
    }

    fn check(&self) -> Result<(), OptionError> {
        if !self.is_credal() {
            return self.learner().map(drop).map_err(|error| match &error {
                demur_learn::Error::Parameter { name, .. } => OptionError::new(name, &error),
                _ => OptionError::new("method", error),
            });
        }
        self.credal().check().and(demur_credal::Classifier::check(self.s)).map_err(|error| match &error {
            demur_credal::Error::Parameter { name, .. } => OptionError::new(name, &error),
            _ => OptionError::new("method", error),
        })
    }

    pub(crate) fn learner(&self) -> Result<Learner, demur_learn::Error> {
        let params = match self.base {
            Base::Logistic => Classifier::params().base(Logistic::new().c(self.c).solver(self.solver)),
            Base::Svm => {
                let svm = Svm::new().c(self.c).solver(self.solver).kernel(self.kernel);
                Classifier::params().base(self.gamma.into_iter().fold(svm, Svm::gamma))
            }
        };
        match self.method {
            Method::Chains => {
                params.chains(Chains::new(self.chains).on_probabilities(self.chain_on_probabilities))
            }
            _ => params,
        }
        .check()
    }

    pub(crate) fn credal(&self) -> CredalParams {
        CredalChain::params().bins(self.bins).epsilon(self.epsilon)
    }
}

/// The spellings that scikit-learn's users type are taken too.
fn canonical(key: &str) -> &str {
    match key {
        "C" => "c",
        "standardize" => "standardise",
        _ => key,
    }
}

fn choose<T: Copy>(key: &str, text: &str, choices: &[(&str, T)]) -> Result<T, OptionError> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    found.map(|&(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        OptionError::new(key, demur_core::unknown(key, text, &names))
    })
}

fn name_of<T: PartialEq>(choice: T, choices: &[(&'static str, T)]) -> &'static str {
    choices.iter().find(|(_, other)| *other == choice).map_or("", |(name, _)| name)
}

fn parse<T: FromStr>(key: &str, text: &str, expected: &str) -> Result<T, OptionError> {
    text.parse().map_err(|_| OptionError::new(key, format!("`{key}` must be {expected}, not {text:?}")))
}
