//! The credal chains' results.

use super::outcome::Folds;
use super::setting::Setting;

/// A credal chain's results at one s, as shares.
#[derive(Clone, Debug)]
pub(crate) struct CredalPoint {
    pub(crate) s: f64,
    pub(crate) incorrectness: f64,
    pub(crate) completeness: f64,
    pub(crate) minimax: f64,
    pub(crate) minimax_rounded: f64,
    pub(crate) precise: f64,
    pub(crate) rows_with_abstention: Option<f64>,
    /// Each fold's `minimax` less its `precise`.
    pub(crate) folds: Folds<f64>,
}

/// One setting and strategy, by rising s. It has at least one point.
#[derive(Clone, Debug)]
pub(crate) struct CredalCurve {
    pub(crate) setting: Setting,
    pub(crate) strategy: String,
    pub(crate) points: Vec<CredalPoint>,
}

impl CredalCurve {
    pub(crate) fn strategy_title(&self) -> &str {
        match self.strategy.as_str() {
            "branching" => "imprecise branching",
            "marginal" => "marginalisation",
            other => other,
        }
    }

    pub(crate) fn at(&self, s: f64) -> Option<&CredalPoint> {
        self.points.iter().find(|point| point.s == s)
    }

    /// The points at the least and the greatest s.
    pub(crate) fn ends(&self) -> (&CredalPoint, &CredalPoint) {
        (&self.points[0], &self.points[self.points.len() - 1])
    }
}
