//! What a user chooses, before it is checked.

/// Whose code fits the base learner. Both solve the same problem.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Solver {
    /// demur's own solvers, which share work between labels and links.
    #[default]
    Demur,
    /// linfa-logistic or linfa-svm, one fit at a time on a dense copy of the features.
    Linfa,
}

/// The kernel of an [`Svm`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kernel {
    /// exp(−γ‖x − x′‖²). Its memory grows with the square of the rows.
    #[default]
    Rbf,
    /// x · x′, for data too large for the RBF kernel.
    Linear,
}

/// What an [`Svm`] pays for a row whose margin m = y · score is under 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SvmLoss {
    /// 1 − m.
    #[default]
    Hinge,
    /// (1 − m)². It is smooth, and so faster to fit where the rows far outnumber the features. It needs the linear
    /// kernel and demur's solver.
    SquaredHinge,
}

/// Logistic regression: minimises ½‖w‖² + C·Σ log-loss, with an unpenalised intercept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Logistic {
    pub(crate) c: f64,
    pub(crate) solver: Solver,
}

impl Logistic {
    /// C = 1, with demur's solver.
    pub fn new() -> Self {
        Self { c: 1.0, solver: Solver::default() }
    }

    /// The weight of the loss against the penalty, from 1e-12 to 1e12.
    pub fn c(self, c: f64) -> Self {
        Self { c, ..self }
    }

    /// Whose solver to use.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }
}

impl Default for Logistic {
    fn default() -> Self {
        Self::new()
    }
}

/// A support vector machine: minimises ½‖w‖² + C·Σ hinge loss, with an unpenalised intercept. Its scores
/// become probabilities by Platt scaling on an internal 5-fold cross-validation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Svm {
    pub(crate) c: f64,
    pub(crate) kernel: Kernel,
    pub(crate) gamma: Option<f64>,
    pub(crate) loss: SvmLoss,
    pub(crate) solver: Solver,
}

impl Svm {
    /// C = 1, the hinge loss and the RBF kernel, with demur's solver.
    pub fn new() -> Self {
        Self {
            c: 1.0,
            kernel: Kernel::default(),
            gamma: None,
            loss: SvmLoss::default(),
            solver: Solver::default(),
        }
    }

    /// The weight of the loss against the penalty, from 1e-12 to 1e12.
    pub fn c(self, c: f64) -> Self {
        Self { c, ..self }
    }

    /// The kernel.
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }

    /// The loss.
    pub fn loss(self, loss: SvmLoss) -> Self {
        Self { loss, ..self }
    }

    /// The RBF kernel's γ. By default each link takes 1 / (its inputs × the variance of all their values).
    pub fn gamma(self, gamma: f64) -> Self {
        Self { gamma: Some(gamma), ..self }
    }

    /// Whose solver to use.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }
}

impl Default for Svm {
    fn default() -> Self {
        Self::new()
    }
}

/// The binary learner that is fitted for each label.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    /// Logistic regression.
    Logistic(Logistic),
    /// A support vector machine with Platt scaling.
    Svm(Svm),
}

impl Base {
    /// Whether a link's score is a weighted sum of its inputs.
    pub(crate) fn is_linear(self) -> bool {
        !matches!(self, Self::Svm(Svm { kernel: Kernel::Rbf, .. }))
    }
}

impl Default for Base {
    fn default() -> Self {
        Logistic::new().into()
    }
}

impl From<Logistic> for Base {
    fn from(logistic: Logistic) -> Self {
        Self::Logistic(logistic)
    }
}

impl From<Svm> for Base {
    fn from(svm: Svm) -> Self {
        Self::Svm(svm)
    }
}

/// An ensemble of classifier chains in seeded random orders. Each link trains on the features and the true
/// earlier labels, and a label's probability is the mean over the chains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chains {
    pub(crate) count: usize,
    pub(crate) on_probabilities: bool,
}

impl Chains {
    /// This many chains, from 1 to 10,000.
    pub fn new(count: usize) -> Self {
        Self { count, on_probabilities: false }
    }

    /// Whether a link predicts from its chain's earlier probabilities, rather than its decisions (p > 0.5).
    pub fn on_probabilities(self, on_probabilities: bool) -> Self {
        Self { on_probabilities, ..self }
    }
}
