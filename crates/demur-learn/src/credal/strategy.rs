use std::str::FromStr;

use demur_core::Decision;

use crate::Error;
use crate::credal::Bounds;

/// What a link makes of the labels before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Strategy {
    /// Imprecise branching: the bounds cover both values of every abstained label.
    #[default]
    Branching,
    /// Marginalisation: an abstained label is ignored.
    Marginal,
    /// No chain: each label is predicted from the features alone.
    Unchained,
}

impl Strategy {
    /// The name in configs and tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Branching => "branching",
            Self::Marginal => "marginal",
            Self::Unchained => "unchained",
        }
    }

    /// What an earlier label adds to a link's bounds, given what it would add as a 0 and as a 1.
    ///
    /// Log-odds are a sum over the earlier labels, so the extremes over all branches are the sums of each
    /// label's own extremes, and no path needs to be enumerated.
    pub(crate) fn term(self, earlier: Decision, [if_irrelevant, if_relevant]: [Bounds; 2]) -> Bounds {
        match (self, earlier) {
            (Self::Unchained, _) | (Self::Marginal, Decision::Abstain) => Bounds::default(),
            (Self::Branching, Decision::Abstain) => if_irrelevant.hull(if_relevant),
            (_, Decision::Irrelevant) => if_irrelevant,
            (_, Decision::Relevant) => if_relevant,
        }
    }
}

impl FromStr for Strategy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        [Self::Branching, Self::Marginal, Self::Unchained]
            .into_iter()
            .find(|strategy| strategy.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| Error::parameter("strategy", "branching, marginal or unchained", name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_papers_worked_example() {
        // Equations 10 and 11: P(Y1) lies in [0.45, 0.70], and P(Y2 | Y1) is 0.1 or 0.6.
        let logit = |p: f64| (p / (1.0 - p)).ln();
        let interval = |lower, upper| Bounds { lower: logit(lower), upper: logit(upper) };
        let first = interval(0.45, 0.70).decision();
        let second = Strategy::Branching.term(first, [interval(0.1, 0.1), interval(0.6, 0.6)]);
        let (lower, upper) = second.probabilities();
        assert!((lower - 0.1).abs() < 1e-15 && (upper - 0.6).abs() < 1e-15, "{lower} {upper}");
        assert_eq!([first, second.decision()], [Decision::Abstain; 2]);
    }
}
