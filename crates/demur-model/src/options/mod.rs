//! A learner and its settings, by the keys of a config's learner table.

mod setting;
mod spec;
mod value;

use serde::{Serialize, Serializer};

pub use self::setting::{Base, Method, Setting};
use self::setting::{NAMES, name_of};
pub(crate) use self::spec::{BaseSpec, Spec};
pub use self::value::Value;
use crate::OptionError;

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
///
/// It serialises to a map of its [`settings`](Self::settings).
#[derive(Clone, Debug, PartialEq)]
pub struct LearnerOptions {
    pub(crate) spec: Spec,
}

impl Default for LearnerOptions {
    fn default() -> Self {
        Self { spec: Spec::shaped_by([]) }
    }
}

impl LearnerOptions {
    /// `br+lr`, `ecc+lr`, `br+svm`, `ecc+svm` or `credal`, with the papers' settings.
    pub fn named(name: &str) -> Result<Self, OptionError> {
        let (method, base) = Value::from(name).choice("learner", &NAMES)?;
        Ok(Self { spec: Spec::shaped_by([&Setting::MethodAndBase(method, base)]) })
    }

    /// These options with some of them changed. A setting that the resulting learner has no use for is an error.
    ///
    /// ```
    /// use demur_model::{LearnerOptions, Setting};
    ///
    /// let options = LearnerOptions::named("ecc+lr")?.set(&[Setting::Chains(10), Setting::C(0.1)])?;
    /// assert!(options.set(&[Setting::Bins(4)]).is_err());
    /// # Ok::<(), demur_model::OptionError>(())
    /// ```
    pub fn set(self, changes: &[Setting]) -> Result<Self, OptionError> {
        let earlier = self.spec.settings();
        let mut spec = Spec::shaped_by(earlier.iter().chain(changes));
        for setting in &earlier {
            // With another method or base, some of these have no place any more, which is no fault.
            spec.apply(setting);
        }
        let mut options = Self { spec };
        for change in changes {
            if !options.spec.apply(change) {
                return Err(options.does_not_apply(change.key()));
            }
        }
        options.spec.check()?;
        Ok(options)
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
        self.spec.settings().iter().map(|setting| (setting.key(), setting.value().to_string())).collect()
    }

    fn does_not_apply(&self, key: &str) -> OptionError {
        let keys: Vec<_> = self.spec.settings().iter().map(Setting::key).collect();
        let (name, keys) = (self.name(), keys.join(", "));
        OptionError::new(key, format!("`{key}` does not apply to this {name}, whose options are {keys}"))
    }
}

impl Serialize for LearnerOptions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.spec.settings().iter().map(|setting| (setting.key(), setting.value())))
    }
}
