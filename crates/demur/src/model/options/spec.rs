//! A learner as a tree, in which a setting has a place only where it applies.

use demur_learn::credal::{CredalChain, CredalParams, Strategy};
use demur_learn::{Chains, Classifier, Kernel, Learner, Logistic, Solver, Svm, SvmLoss};

use super::setting::{Base, Method, Setting};
use crate::model::OptionError;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Spec {
    Classifier(ClassifierSpec),
    Credal(CredalSpec),
    Prior,
}

/// Binary relevance or chains.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ClassifierSpec {
    pub(crate) base: BaseSpec,
    pub(crate) c: f64,
    pub(crate) solver: Solver,
    pub(crate) standardise: bool,
    pub(crate) chains: Option<ChainSpec>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum BaseSpec {
    Logistic,
    RbfSvm { gamma: Option<f64> },
    LinearSvm { loss: SvmLoss },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ChainSpec {
    pub(crate) count: usize,
    on_probabilities: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CredalSpec {
    pub(crate) s: f64,
    pub(crate) strategy: Strategy,
    pub(crate) bins: usize,
    epsilon: f64,
}

impl Spec {
    /// The learner whose method, base and kernel are the last ones among `settings`, with the papers' defaults.
    pub(super) fn shaped_by<'a>(settings: impl IntoIterator<Item = &'a Setting>) -> Self {
        let mut method = Method::BinaryRelevance;
        let mut base = Base::Logistic;
        let mut kernel = Kernel::Rbf;
        for setting in settings {
            match *setting {
                Setting::Method(chosen) => method = chosen,
                Setting::MethodAndBase(chosen, its_base) => (method, base) = (chosen, its_base),
                Setting::Base(chosen) => base = chosen,
                Setting::Kernel(chosen) => kernel = chosen,
                _ => {}
            }
        }
        let chains = match method {
            Method::Prior => return Self::Prior,
            Method::BinaryRelevance => None,
            Method::Chains => Some(ChainSpec { count: 50, on_probabilities: false }),
            Method::Credal => {
                return Self::Credal(CredalSpec {
                    s: 2.0,
                    strategy: Strategy::Branching,
                    bins: 6,
                    epsilon: 0.001,
                });
            }
        };
        let base = match (base, kernel) {
            (Base::Logistic, _) => BaseSpec::Logistic,
            (Base::Svm, Kernel::Linear) => BaseSpec::LinearSvm { loss: SvmLoss::Hinge },
            (Base::Svm, _) => BaseSpec::RbfSvm { gamma: None },
        };
        Self::Classifier(ClassifierSpec { base, c: 1.0, solver: Solver::Demur, standardise: false, chains })
    }

    /// Takes a setting, and says whether it has a place here. Those that give the shape change nothing.
    pub(super) fn apply(&mut self, setting: &Setting) -> bool {
        match (self, setting) {
            (_, Setting::Method(_) | Setting::MethodAndBase(..)) => true,
            (Self::Classifier(classifier), _) => classifier.apply(setting),
            (Self::Credal(credal), _) => credal.apply(setting),
            (Self::Prior, _) => false,
        }
    }

    /// The settings that say what this learner is.
    ///
    /// Stored jobs are found by a hash of this list. So the settings of format 1 are always in it, in this order,
    /// and a later one only where it is not at its default.
    pub(super) fn settings(&self) -> Vec<Setting> {
        let (method, base) = self.method_and_base();
        let mut settings = vec![Setting::Method(method)];
        match self {
            Self::Classifier(ClassifierSpec { base: base_spec, c, solver, standardise, chains }) => {
                settings.push(Setting::Base(base));
                settings.extend([
                    Setting::C(*c),
                    Setting::Solver(*solver),
                    Setting::Standardise(*standardise),
                ]);
                match *base_spec {
                    BaseSpec::Logistic => {}
                    BaseSpec::RbfSvm { gamma } => {
                        settings.extend([Setting::Kernel(Kernel::Rbf), Setting::Gamma(gamma)])
                    }
                    BaseSpec::LinearSvm { loss } => {
                        settings.push(Setting::Kernel(Kernel::Linear));
                        if loss != SvmLoss::Hinge {
                            settings.push(Setting::SvmLoss(loss));
                        }
                    }
                }
                if let Some(ChainSpec { count, on_probabilities }) = *chains {
                    settings
                        .extend([Setting::Chains(count), Setting::ChainOnProbabilities(on_probabilities)]);
                }
            }
            Self::Prior => {}
            &Self::Credal(CredalSpec { s, strategy, bins, epsilon }) => {
                settings.extend([Setting::S(s), Setting::Strategy(strategy)]);
                settings.extend([Setting::Bins(bins), Setting::Epsilon(epsilon)]);
            }
        }
        settings
    }

    pub(super) fn method_and_base(&self) -> (Method, Base) {
        match self {
            Self::Classifier(ClassifierSpec { base, chains, .. }) => {
                let method = if chains.is_some() { Method::Chains } else { Method::BinaryRelevance };
                let base = if *base == BaseSpec::Logistic { Base::Logistic } else { Base::Svm };
                (method, base)
            }
            Self::Credal(_) => (Method::Credal, Base::Logistic),
            Self::Prior => (Method::Prior, Base::Logistic),
        }
    }

    /// Fails if a setting is out of its range.
    pub(super) fn check(&self) -> Result<(), OptionError> {
        match self {
            Self::Classifier(classifier) => classifier.learner().map(drop).map_err(|error| match &error {
                demur_learn::Error::Parameter { name, .. } => OptionError::new(name, &error),
                _ => OptionError::new("method", error),
            }),
            Self::Prior => Ok(()),
            Self::Credal(credal) => {
                let checked = credal.params().check().and(CredalChain::check_s(credal.s));
                checked.map_err(|error| match &error {
                    demur_learn::Error::Parameter { name, .. } => OptionError::new(name, &error),
                    _ => OptionError::new("method", error),
                })
            }
        }
    }
}

impl ClassifierSpec {
    fn apply(&mut self, setting: &Setting) -> bool {
        match (setting, &mut self.base, &mut self.chains) {
            (Setting::Base(_), ..) => {}
            (&Setting::C(c), ..) => self.c = c,
            (&Setting::Solver(solver), ..) => self.solver = solver,
            (&Setting::Standardise(switch), ..) => self.standardise = switch,
            (Setting::Kernel(_), BaseSpec::RbfSvm { .. } | BaseSpec::LinearSvm { .. }, _) => {}
            (&Setting::SvmLoss(chosen), BaseSpec::LinearSvm { loss }, _) => *loss = chosen,
            (&Setting::Gamma(chosen), BaseSpec::RbfSvm { gamma }, _) => *gamma = chosen,
            (&Setting::Chains(count), _, Some(chains)) => chains.count = count,
            (&Setting::ChainOnProbabilities(switch), _, Some(chains)) => chains.on_probabilities = switch,
            _ => return false,
        }
        true
    }

    pub(crate) fn learner(&self) -> Result<Learner, demur_learn::Error> {
        let svm = Svm::new().c(self.c).solver(self.solver);
        let mut params = Classifier::params();
        params = match self.base {
            BaseSpec::Logistic => params.base(Logistic::new().c(self.c).solver(self.solver)),
            BaseSpec::RbfSvm { gamma: None } => params.base(svm),
            BaseSpec::RbfSvm { gamma: Some(gamma) } => params.base(svm.gamma(gamma)),
            BaseSpec::LinearSvm { loss } => params.base(svm.kernel(Kernel::Linear).loss(loss)),
        };
        if let Some(ChainSpec { count, on_probabilities }) = self.chains {
            params = params.chains(Chains::new(count).on_probabilities(on_probabilities));
        }
        params.check()
    }
}

impl CredalSpec {
    fn apply(&mut self, setting: &Setting) -> bool {
        match *setting {
            Setting::S(s) => self.s = s,
            Setting::Strategy(strategy) => self.strategy = strategy,
            Setting::Bins(bins) => self.bins = bins,
            Setting::Epsilon(epsilon) => self.epsilon = epsilon,
            _ => return false,
        }
        true
    }

    pub(crate) fn params(&self) -> CredalParams {
        CredalParams { bins: self.bins, epsilon: self.epsilon }
    }
}
