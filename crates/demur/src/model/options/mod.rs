//! A learner and its settings, by the keys of a config's learner table.

mod auto;
mod names;
mod value;

use demur_decide::calibrate::Method as CalibrationMethod;
use demur_learn::credal::{CredalChain, CredalParams, Strategy};
use demur_learn::{Chains, Classifier, Kernel, Learner, Logistic, Solver, Svm, SvmLoss};
use serde::{Serialize, Serializer};

pub(crate) use self::auto::path_values;
use self::names::{
    AUTO, BASES, CHAIN_ON, KERNELS, KEYS, LEARNERS, METHODS, SOLVERS, SVM_LOSSES, SWITCH, name_of,
};
pub(crate) use self::names::{Base, Method};
pub use self::value::Value;
use crate::Error;

/// The most combinations that `select` may try. Each costs four fits.
const MAX_CANDIDATES: usize = 1_000;

/// One of a learner's settings, as demur spells it.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    key: &'static str,
    value: Value,
}

impl Setting {
    /// The setting that a key and its value spell. scikit-learn's `C` and `standardize` are taken too.
    pub fn parse(key: &str, value: &Value) -> Result<Self, Error> {
        let key = match key {
            "C" => "c",
            "standardize" => "standardise",
            _ => KEYS
                .into_iter()
                .find(|known| *known == key)
                .ok_or_else(|| Error::usage(demur_core::unknown("learner option", key, &KEYS)))?,
        };
        let mut options = LearnerOptions::default();
        options.assign(key, value)?;
        // A method such as `ecc+svm` gives the base too, which its own value would leave out.
        Ok(Self { key, value: if key == "method" { value.clone() } else { options.value(key) } })
    }

    /// Its key in a config.
    pub fn key(&self) -> &'static str {
        self.key
    }

    /// Its value in a config.
    pub fn value(&self) -> Value {
        self.value.clone()
    }
}

/// A learner and its checked settings, which docs/learners.md lists. The default is `br+lr`.
///
/// It serialises to a map of its [`settings`](Self::settings).
#[derive(Clone, Debug, PartialEq)]
pub struct LearnerOptions {
    // Only the fields of the keys that apply have any effect.
    /// Whether this is the learner `auto`, and what it chooses.
    auto: Option<Open>,
    pub(crate) method: Method,
    pub(crate) base: Base,
    c: f64,
    pub(crate) solver: Solver,
    pub(crate) standardise: bool,
    pub(crate) kernel: Kernel,
    gamma: Option<f64>,
    svm_loss: SvmLoss,
    pub(crate) chains: usize,
    chain_on_probabilities: bool,
    pub(crate) s: f64,
    pub(crate) strategy: Strategy,
    pub(crate) credal: CredalParams,
    pub(crate) calibrate: Option<CalibrationMethod>,
    /// For each setting that is to be chosen, its values.
    select: Vec<Vec<Setting>>,
}

impl Default for LearnerOptions {
    fn default() -> Self {
        Self {
            auto: None,
            method: Method::BinaryRelevance,
            base: Base::Logistic,
            c: 1.0,
            solver: Solver::Demur,
            standardise: false,
            kernel: Kernel::Rbf,
            gamma: None,
            svm_loss: SvmLoss::Hinge,
            chains: 50,
            chain_on_probabilities: false,
            s: 2.0,
            strategy: Strategy::Branching,
            credal: CredalParams::default(),
            calibrate: None,
            select: Vec::new(),
        }
    }
}

/// One combination of the values under `select`, and the learner without inner stages that it makes.
pub(crate) struct Candidate {
    pub(crate) selected: Vec<Setting>,
    pub(crate) learner: LearnerOptions,
}

impl LearnerOptions {
    /// `br+lr`, `ecc+lr`, `br+svm`, `ecc+svm` or `credal`, with the papers' settings, `auto`, `pcc+lr` or `prior`.
    pub fn named(name: &str) -> Result<Self, Error> {
        let (method, base) = Value::from(name).choice("learner", &LEARNERS)?;
        if is_auto(&name.into()) {
            return Ok(Self::auto());
        }
        Ok(Self { method, base, ..Self::default() })
    }

    /// These options with some of them changed. A setting that the resulting learner has no use for is an error.
    pub fn set(self, changes: &[Setting]) -> Result<Self, Error> {
        self.set_or_else(changes, |_, message| Error::usage(message))
    }

    /// [`set`](Self::set), from keys and values as text.
    ///
    /// ```
    /// let options = demur::LearnerOptions::named("ecc+lr")?.with([("chains", "10"), ("c", "0.1")])?;
    /// assert!(options.with([("bins", "4")]).is_err());
    /// # Ok::<(), demur::Error>(())
    /// ```
    pub fn with(
        self,
        settings: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self, Error> {
        let mut changes = Vec::new();
        for (key, value) in settings {
            changes.push(Setting::parse(key.as_ref(), &value.as_ref().into())?);
        }
        self.set(&changes)
    }

    /// [`set`](Self::set), with `refuse(key, message)` as the error, so that a config can point at the key's line.
    pub(crate) fn set_or_else(
        mut self,
        changes: &[Setting],
        refuse: impl Fn(&str, String) -> Error,
    ) -> Result<Self, Error> {
        if changes.iter().any(|change| change.key == "method" && is_auto(&change.value))
            && self.auto.is_none()
        {
            self = Self::auto();
        }
        for change in changes {
            self.assign(change.key, &change.value)?;
        }
        if self.gives_sets() {
            (self.base, self.calibrate) = (Base::Logistic, None);
        }
        let (name, keys) = (self.name(), self.keys());
        if let Some(key) = changes.iter().map(Setting::key).find(|key| !keys.contains(key)) {
            let keys = keys.join(", ");
            let hint = if key == "svm_loss" { "; it needs an SVM with kernel = \"linear\"" } else { "" };
            let fault = format!("`{key}` does not apply to this {name}, whose options are {keys}{hint}");
            return Err(refuse(key, fault));
        }
        let checked = match self.method {
            Method::BinaryRelevance | Method::Chains | Method::ProbabilisticChain => self.learner().map(drop),
            Method::Credal | Method::Prior => {
                self = self.without_inner_stages();
                self.credal.check().and(CredalChain::check_s(self.s))
            }
        };
        if let Err(error) = checked {
            let key = if let demur_learn::Error::Parameter { name, .. } = error { name } else { "method" };
            return Err(refuse(key, error.to_string()));
        }
        self.check_select(changes).map_err(|fault| refuse("select", format!("in `select`: {fault}")))?;
        Ok(self)
    }

    /// Sets the field of one of the [`KEYS`].
    fn assign(&mut self, key: &str, value: &Value) -> Result<(), Error> {
        match key {
            "method" if !is_auto(value) => self.auto = None,
            "c" | "select" => self.narrow(Open::Nothing),
            "standardise" => self.narrow(Open::C),
            _ => {}
        }
        match key {
            "method" if value.to_string().contains('+') => {
                (self.method, self.base) = value.choice(key, &LEARNERS)?
            }
            "method" => self.method = value.choice(key, &METHODS)?,
            "base" => self.base = value.choice(key, &BASES)?,
            "c" => self.c = value.number(key, "a number")?,
            "solver" => self.solver = value.choice(key, &SOLVERS)?,
            "standardise" => self.standardise = value.choice(key, &SWITCH)?,
            "kernel" => self.kernel = value.choice(key, &KERNELS)?,
            "gamma" if *value == Value::from("scale") => self.gamma = None,
            "gamma" => self.gamma = Some(value.number(key, "a number or \"scale\"")?),
            "svm_loss" => self.svm_loss = value.choice(key, &SVM_LOSSES)?,
            "chains" => self.chains = value.count(key, "a whole number, 1 or more")?,
            "chain_on" => self.chain_on_probabilities = value.choice(key, &CHAIN_ON)?,
            "s" => self.s = value.number(key, "a number")?,
            "strategy" => self.strategy = value.to_string().parse().map_err(Error::usage)?,
            "bins" => self.credal.bins = value.count(key, "a whole number, 2 or more")?,
            "epsilon" => self.credal.epsilon = value.number(key, "a number")?,
            "calibrate" => {
                let method = value.to_string().parse().map_err(Error::usage)?;
                self.calibrate = (method != CalibrationMethod::None).then_some(method);
            }
            "select" => {
                self.select.clear();
                for (inner, values) in value.lists(key)? {
                    let list: Result<_, _> =
                        values.iter().map(|value| Setting::parse(&inner, value)).collect();
                    self.select.push(list.map_err(|error| Error::usage(format!("in `select`: {error}")))?);
                }
            }
            _ => unreachable!("{key} is not among the keys"),
        }
        Ok(())
    }

    /// The reverse of [`assign`](Self::assign).
    fn value(&self, key: &str) -> Value {
        match key {
            "method" if self.auto.is_some() => AUTO.into(),
            "method" => name_of(self.method, &METHODS).into(),
            "base" => name_of(self.base, &BASES).into(),
            "c" => Value::Number(self.c),
            "solver" => name_of(self.solver, &SOLVERS).into(),
            "standardise" => Value::Switch(self.standardise),
            "kernel" => name_of(self.kernel, &KERNELS).into(),
            "gamma" => self.gamma.map_or("scale".into(), Value::Number),
            "svm_loss" => name_of(self.svm_loss, &SVM_LOSSES).into(),
            "chains" => Value::Number(self.chains as f64),
            "chain_on" => name_of(self.chain_on_probabilities, &CHAIN_ON).into(),
            "s" => Value::Number(self.s),
            "strategy" => self.strategy.name().into(),
            "bins" => Value::Number(self.credal.bins as f64),
            "epsilon" => Value::Number(self.credal.epsilon),
            "calibrate" => Value::Text(self.calibrate.unwrap_or(CalibrationMethod::None).to_string()),
            "select" => {
                let list = |list: &Vec<Setting>| {
                    let key = list.first().map_or("", Setting::key);
                    (key.to_owned(), list.iter().map(Setting::value).collect())
                };
                Value::Lists(self.select.iter().map(list).collect())
            }
            _ => unreachable!("{key} is not among the keys"),
        }
    }

    /// The keys that apply to this learner.
    fn keys(&self) -> Vec<&'static str> {
        let of_method: &[&str] = match self.method {
            _ if self.auto.is_some() => {
                return vec!["method", "c", "solver", "standardise", "select", "calibrate"];
            }
            Method::Prior => return vec!["method"],
            Method::Credal => return vec!["method", "s", "strategy", "bins", "epsilon"],
            // A calibrator would see only its marginals, and replace its sets.
            Method::ProbabilisticChain => return vec!["method", "c", "solver", "standardise", "select"],
            Method::BinaryRelevance => &[],
            Method::Chains => &["chains", "chain_on"],
        };
        let of_base: &[&str] = match (self.base, self.kernel) {
            (Base::Logistic, _) => &[],
            (Base::Svm, Kernel::Rbf) => &["kernel", "gamma"],
            (Base::Svm, Kernel::Linear) => &["kernel", "svm_loss"],
        };
        [&["method", "base", "c", "solver", "standardise"], of_base, of_method, &["select", "calibrate"]]
            .concat()
    }

    /// The options that say what this learner is, as [`with`](Self::with) takes them.
    ///
    /// Stored jobs are found by a hash of this list, so it must not change for any learner that exists. A new key
    /// therefore stands in it only where it is not at its default.
    pub fn settings(&self) -> Vec<(&'static str, Value)> {
        let is_listed = |&key: &&str| match key {
            "select" => !self.select.is_empty(),
            "calibrate" => self.calibrate.is_some() || self.auto.is_some(),
            "c" if self.has_path() => false,
            "standardise" if self.chooses_scaling() => false,
            "svm_loss" if self.svm_loss == SvmLoss::Hinge => false,
            _ => self.select.iter().flatten().all(|selected| selected.key != key),
        };
        self.keys().into_iter().filter(is_listed).map(|key| (key, self.value(key))).collect()
    }

    /// The short name of the method and its base learner, such as `ecc+svm`.
    pub fn name(&self) -> &'static str {
        match self.method {
            _ if self.auto.is_some() => AUTO,
            Method::Credal | Method::Prior => name_of(self.method, &METHODS),
            method => name_of((method, self.base), &LEARNERS),
        }
    }

    /// Whether the learner gives bounds rather than probabilities.
    pub fn is_credal(&self) -> bool {
        self.method == Method::Credal
    }

    /// Whether the learner is a joint model, which gives label sets too.
    pub fn gives_sets(&self) -> bool {
        self.method == Method::ProbabilisticChain
    }

    /// Whether the features have any bearing on what it predicts.
    pub(crate) fn reads_features(&self) -> bool {
        self.method != Method::Prior
    }

    /// The learner of binary relevance or chains.
    pub(crate) fn learner(&self) -> Result<Learner, demur_learn::Error> {
        let (mut params, svm) = (Classifier::params(), Svm::new().c(self.c).solver(self.solver));
        params = match (self.base, self.kernel) {
            (Base::Logistic, _) => params.base(Logistic::new().c(self.c).solver(self.solver)),
            (Base::Svm, Kernel::Rbf) => params.base(self.gamma.map_or(svm, |gamma| svm.gamma(gamma))),
            (Base::Svm, Kernel::Linear) => params.base(svm.kernel(Kernel::Linear).loss(self.svm_loss)),
        };
        if self.method == Method::Chains {
            params = params.chains(Chains::new(self.chains).on_probabilities(self.chain_on_probabilities));
        } else if self.gives_sets() {
            params = params.chains(Chains::new(1));
        }
        params.check()
    }

    /// Whether a fit starts with an inner cross-validation, to select settings or to calibrate.
    pub(crate) fn has_inner_stages(&self) -> bool {
        self.calibrate.is_some() || !self.select.is_empty() || self.has_path()
    }

    fn without_inner_stages(&self) -> Self {
        Self { auto: None, calibrate: None, select: Vec::new(), ..*self }
    }

    fn check_select(&self, changes: &[Setting]) -> Result<(), String> {
        let mut keys = Vec::new();
        for list in &self.select {
            let key = list.first().ok_or("a list is empty; give at least one value")?.key;
            if keys.contains(&key) {
                return Err(format!("give each option one list of its own, which `{key}` has not"));
            }
            if ["method", "base", "calibrate", "select"].contains(&key) {
                return Err(format!(
                    "`{key}` cannot be chosen, only the options of one learner; move it out"
                ));
            }
            if changes.iter().any(|change| change.key == key) {
                return Err(format!("`{key}` is also given outside it; keep one of the two"));
            }
            keys.push(key);
        }
        if self.candidate_count() > MAX_CANDIDATES {
            return Err(format!("there are more than {MAX_CANDIDATES} combinations; shorten the lists"));
        }
        self.candidates().map(drop).map_err(|error| error.to_string())
    }

    /// What `select` chooses among. Without it there is one candidate.
    pub(crate) fn candidates(&self) -> Result<Vec<Candidate>, Error> {
        if self.has_path() {
            return Ok(self.path_candidates());
        }
        if self.select.is_empty() {
            return Ok(vec![Candidate { selected: Vec::new(), learner: self.without_inner_stages() }]);
        }
        let candidate = |selected: Vec<Setting>| {
            Ok(Candidate { learner: self.without_inner_stages().set(&selected)?, selected })
        };
        combinations(&self.select).into_iter().map(candidate).collect()
    }

    pub(crate) fn candidate_count(&self) -> usize {
        self.select.iter().map(Vec::len).fold(1, usize::saturating_mul)
    }
}

fn is_auto(name: &Value) -> bool {
    name.to_string().eq_ignore_ascii_case(AUTO)
}

impl Serialize for LearnerOptions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.settings())
    }
}

/// Every way to take one value from each list. The last list's varies fastest.
pub(crate) fn combinations<T: Clone>(lists: &[Vec<T>]) -> Vec<Vec<T>> {
    let mut combinations = vec![Vec::new()];
    for list in lists {
        let mut longer = Vec::new();
        for start in &combinations {
            longer.extend(list.iter().map(|value| [&start[..], std::slice::from_ref(value)].concat()));
        }
        combinations = longer;
    }
    combinations
}

/// Which of its settings `auto` chooses. Once `c` or `select` is given, it chooses nothing by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Open {
    Nothing,
    C,
    CAndScaling,
}
