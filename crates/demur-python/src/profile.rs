//! One row's risk profile.

use demur::demur_decide::{self, LabelDistribution, Profiler, RiskProfile};
use pyo3::prelude::*;

use crate::errors::{DataError, exception};
use crate::matrix::wide_code;
use crate::policy::Policy;

#[pyclass(frozen, module = "demur._demur")]
pub(crate) struct Profile {
    profile: RiskProfile,
    labels: Vec<String>,
}

#[pymethods]
impl Profile {
    /// Under the loss of `policy`. Beside `sets` and their weights, the independent labels have `weight`.
    #[new]
    fn new(
        py: Python<'_>,
        policy: &Policy,
        labels: Vec<String>,
        row: Option<Vec<f64>>,
        weight: f64,
        sets: Vec<(Vec<usize>, f64)>,
    ) -> PyResult<Self> {
        let (loss, _) = policy.policy.resolve(&labels).map_err(exception)?;
        let solve = || -> Result<RiskProfile, demur_decide::Error> {
            let mut profiler = Profiler::new(&loss, labels.len())?;
            if let (Some(probabilities), true) = (&row, sets.is_empty()) {
                return profiler.profile(probabilities).cloned();
            }
            let mut distribution = LabelDistribution::new(labels.len());
            for (members, weight) in &sets {
                distribution.add_set(members, *weight)?;
            }
            if let Some(probabilities) = &row {
                distribution.set_independent(probabilities, weight)?;
            }
            profiler.profile_distribution(&distribution).cloned()
        };
        let profile = py.detach(solve).map_err(|error| DataError::new_err(error.to_string()))?;
        Ok(Self { profile, labels })
    }

    fn risks(&self) -> &[f64] {
        self.profile.risks()
    }

    fn answers(&self, decided: usize) -> Option<Vec<i32>> {
        Some(self.profile.answers(decided)?.into_iter().map(wide_code).collect())
    }

    /// The best answers under the penalty of `policy`.
    fn best(&self, policy: &Policy) -> PyResult<Vec<i32>> {
        let (_, penalty) = policy.priced()?.resolve(&self.labels).map_err(exception)?;
        let best = self.profile.best(&penalty).map_err(exception)?;
        Ok(best.answers.into_iter().map(wide_code).collect())
    }
}
