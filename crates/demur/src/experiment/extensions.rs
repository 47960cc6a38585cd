//! What a calling program, such as Python, adds to a config.

use std::fmt;
use std::sync::Arc;

use demur_decide::rule::{PenaltyShape, Rule};
use demur_decide::{Error, Loss};

use crate::experiment::EstimatorEntry;

/// Your own learners, rules, penalties and losses, for [`Config::parse_with`](crate::Config::parse_with). Each has its
/// name in the tables, and comes after those of the config.
#[derive(Clone, Debug, Default)]
pub struct Extensions {
    /// With any, the config need not list learners.
    pub estimators: Vec<EstimatorEntry>,
    /// Each is called once for each fold of each learner, in the folds' order, whatever the losses.
    pub rules: Vec<(String, Arc<dyn Rule>)>,
    /// They are scored at SEP's costs too.
    pub penalties: Vec<(String, ForLabels<PenaltyShape>)>,
    /// [`Loss::custom`] or [`Loss::tabulated`], at the costs of F1.
    pub losses: Vec<(String, ForLabels<Loss>)>,
}

/// Makes a penalty or a loss for a data set's number of labels, before anything is trained.
#[derive(Clone)]
pub struct ForLabels<T>(Arc<dyn Fn(usize) -> Result<T, Error> + Send + Sync>);

impl<T> ForLabels<T> {
    /// From a function of the number of labels.
    pub fn new(make: impl Fn(usize) -> Result<T, Error> + Send + Sync + 'static) -> Self {
        Self(Arc::new(make))
    }

    pub(crate) fn make(&self, labels: usize) -> Result<T, Error> {
        (self.0)(labels)
    }
}

impl<T> fmt::Debug for ForLabels<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ForLabels")
    }
}
