//! A learner and its settings, by the keys of a config's learner table.

mod setting;
mod spec;
mod value;

use serde::{Serialize, Serializer};

pub use self::setting::{Base, Method, Setting};
use self::setting::{NAMES, name_of};
pub(crate) use self::spec::{BaseSpec, ClassifierSpec, Spec};
pub use self::value::Value;
use crate::model::OptionError;

/// A learner and its checked settings. The default is `br+lr`.
///
/// | Key | Learners | Values | Default |
/// |---|---|---|---|
/// | `method` | all | `br`, `ecc`, `credal`, `prior` | `br` |
/// | `base` | `br`, `ecc` | `lr`, `svm` | `lr` |
/// | `c` | `br`, `ecc` | above 0 | 1 |
/// | `solver` | `br`, `ecc` | `demur`, `linfa` | `demur` |
/// | `standardise` | `br`, `ecc` | `true`, `false` | `false` |
/// | `kernel` | `svm` | `rbf`, `linear` | `rbf` |
/// | `svm_loss` | the linear kernel | `hinge`, `squared_hinge` | `hinge` |
/// | `gamma` | `rbf` | above 0, or `scale` | `scale` |
/// | `chains` | `ecc` | 1 to 10,000 | 50 |
/// | `chain_on` | `ecc` | `decisions`, `probabilities` | `decisions` |
/// | `calibrate` | `br`, `ecc` | `auto`, `platt`, `isotonic`, `joint`, `none` | `none` |
/// | `select` | `br`, `ecc` | lists of other options' values, as in `{ c = [0.1, 1] }` | |
/// | `s` | `credal` | 0 or more | 2 |
/// | `strategy` | `credal` | `branching`, `marginal`, `unchained` | `branching` |
/// | `bins` | `credal` | 2 to 256 | 6 |
/// | `epsilon` | `credal` | above 0, at most 1 | 0.001 |
///
/// It serialises to a map of its [`settings`](Self::settings).
#[derive(Clone, Debug, PartialEq)]
pub struct LearnerOptions {
    pub(crate) spec: Spec,
    calibrate: Option<demur_decide::calibrate::Method>,
    /// For each setting that is to be chosen, its values.
    select: Vec<Vec<Setting>>,
}

impl Default for LearnerOptions {
    fn default() -> Self {
        Self::plain(Spec::shaped_by([]))
    }
}

/// One combination of the values under `select`, and the learner without inner stages that it makes.
pub(crate) struct Candidate {
    pub(crate) selected: Vec<Setting>,
    pub(crate) learner: LearnerOptions,
}

/// The most combinations that `select` may try. Each costs four fits.
const MOST_CANDIDATES: usize = 1_000;

impl LearnerOptions {
    fn plain(spec: Spec) -> Self {
        Self { spec, calibrate: None, select: Vec::new() }
    }

    /// `br+lr`, `ecc+lr`, `br+svm`, `ecc+svm` or `credal`, with the papers' settings, or `prior`.
    pub fn named(name: &str) -> Result<Self, OptionError> {
        let (method, base) = Value::from(name).choice("learner", &NAMES)?;
        Ok(Self::plain(Spec::shaped_by([&Setting::MethodAndBase(method, base)])))
    }

    /// These options with some of them changed. A setting that the resulting learner has no use for is an error.
    ///
    /// ```
    /// use demur::model::{LearnerOptions, Setting};
    ///
    /// let options = LearnerOptions::named("ecc+lr")?.set(&[Setting::Chains(10), Setting::C(0.1)])?;
    /// assert!(options.set(&[Setting::Bins(4)]).is_err());
    /// # Ok::<(), demur::model::OptionError>(())
    /// ```
    pub fn set(self, changes: &[Setting]) -> Result<Self, OptionError> {
        let earlier = self.all_settings();
        let mut options = Self::plain(Spec::shaped_by(earlier.iter().chain(changes)));
        for setting in &earlier {
            // With another method or base, some of these have no place any more, which is no fault.
            options.apply(setting);
        }
        for change in changes {
            if !options.apply(change) {
                return Err(options.does_not_apply(change.key()));
            }
        }
        options.spec.check()?;
        options
            .check_select(changes)
            .map_err(|fault| OptionError::new("select", format!("in `select`: {fault}")))?;
        Ok(options)
    }

    /// Takes a setting, and says whether it has a place here.
    fn apply(&mut self, setting: &Setting) -> bool {
        match (setting, &self.spec) {
            (&Setting::Calibrate(method), Spec::Classifier(_)) => {
                self.calibrate =
                    Some(method).filter(|&method| method != demur_decide::calibrate::Method::None);
            }
            (Setting::Select(axes), Spec::Classifier(_)) => self.select.clone_from(axes),
            _ => return self.spec.apply(setting),
        }
        true
    }

    fn check_select(&self, changes: &[Setting]) -> Result<(), String> {
        let mut count = 1usize;
        let mut keys = Vec::new();
        for axis in &self.select {
            let key = axis.first().ok_or("a list is empty; give at least one value")?.key();
            if keys.contains(&key) || axis.iter().any(|value| value.key() != key) {
                return Err(format!("give each option one list of its own, which `{key}` has not"));
            }
            if ["method", "base", "calibrate", "select"].contains(&key) {
                return Err(format!(
                    "`{key}` cannot be chosen, only the options of one learner; move it out"
                ));
            }
            if changes.iter().any(|change| change.key() == key) {
                return Err(format!("`{key}` is also given outside it; keep one of the two"));
            }
            keys.push(key);
            count = count.saturating_mul(axis.len());
        }
        if count > MOST_CANDIDATES {
            return Err(format!("there are more than {MOST_CANDIDATES} combinations; shorten the lists"));
        }
        self.candidates().map(drop).map_err(|error| error.message)
    }

    /// What `select` chooses among. Without it there is one candidate.
    pub(crate) fn candidates(&self) -> Result<Vec<Candidate>, OptionError> {
        let plain = Self::plain(self.spec.clone());
        if self.select.is_empty() {
            return Ok(vec![Candidate { selected: Vec::new(), learner: plain }]);
        }
        let mut combinations = vec![Vec::new()];
        for axis in &self.select {
            let mut longer = Vec::new();
            for combination in &combinations {
                longer.extend(
                    axis.iter().map(|value| [&combination[..], std::slice::from_ref(value)].concat()),
                );
            }
            combinations = longer;
        }
        let mut candidates = Vec::new();
        for combination in combinations {
            let learner = plain.clone().set(&combination)?;
            candidates.push(Candidate { selected: combination, learner });
        }
        Ok(candidates)
    }

    pub(crate) fn candidate_count(&self) -> usize {
        self.select.iter().map(Vec::len).product()
    }

    /// The calibrator that is asked for.
    pub fn calibrate(&self) -> Option<demur_decide::calibrate::Method> {
        self.calibrate
    }

    /// Whether a fit starts with an inner cross-validation, to select settings or to calibrate.
    pub fn has_inner_stages(&self) -> bool {
        self.calibrate.is_some() || !self.select.is_empty()
    }

    /// The inner stages stand here only where they are set, so that other learners' stored jobs stay valid.
    fn all_settings(&self) -> Vec<Setting> {
        let mut settings = self.spec.settings();
        settings.retain(|setting| !self.select.iter().flatten().any(|choice| choice.key() == setting.key()));
        if !self.select.is_empty() {
            settings.push(Setting::Select(self.select.clone()));
        }
        settings.extend(self.calibrate.map(Setting::Calibrate));
        settings
    }

    /// [`set`](Self::set), from keys and values as text.
    pub fn with(
        self,
        settings: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Self, OptionError> {
        let mut changes = Vec::new();
        for (key, value) in settings {
            changes.push(Setting::parse(key.as_ref(), &value.as_ref().into())?);
        }
        self.set(&changes)
    }

    /// The short name of the method and its base learner, such as `ecc+svm`.
    pub fn name(&self) -> &'static str {
        name_of(self.spec.method_and_base(), &NAMES)
    }

    /// Whether the learner gives bounds rather than probabilities.
    pub fn is_credal(&self) -> bool {
        matches!(self.spec, Spec::Credal(_))
    }

    /// Every option that applies, defaults included, as [`with`](Self::with) takes them.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        self.all_settings().iter().map(|setting| (setting.key(), setting.value().to_string())).collect()
    }

    fn does_not_apply(&self, key: &str) -> OptionError {
        let mut keys: Vec<_> = self.spec.settings().iter().map(Setting::key).collect();
        if let Spec::Classifier(classifier) = &self.spec {
            if matches!(classifier.base, BaseSpec::LinearSvm { .. }) && !keys.contains(&"svm_loss") {
                keys.push("svm_loss");
            }
            keys.extend(["select", "calibrate"]);
        }
        let (name, keys) = (self.name(), keys.join(", "));
        let advice = if key == "svm_loss" { "; it needs an SVM with kernel = \"linear\"" } else { "" };
        OptionError::new(
            key,
            format!("`{key}` does not apply to this {name}, whose options are {keys}{advice}"),
        )
    }
}

impl Serialize for LearnerOptions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.all_settings().iter().map(|setting| (setting.key(), setting.value())))
    }
}
