//! Which penalty is better under one loss, by the areas under their exact frontiers.

use crate::results::{Outcome, PENALTIES, ReviewAxis, Rule};
use crate::statistics::{Estimate, LEVEL, corrected_t, holm, mean};

/// Each penalty with each earlier one.
fn pairs() -> impl Iterator<Item = (Rule, Rule)> {
    (0..PENALTIES.len())
        .flat_map(|later| (0..later).map(move |earlier| (PENALTIES[later], PENALTIES[earlier])))
}

/// Two penalties on one outcome and axis.
pub(super) struct Comparison<'a> {
    pub(super) outcome: &'a Outcome,
    pub(super) axis: ReviewAxis,
    pub(super) first: Rule,
    pub(super) second: Rule,
    /// The first's loss less the second's, averaged over all shares.
    pub(super) difference: f64,
    /// Its p-value is adjusted for all the comparisons under the loss. A single split has none.
    pub(super) estimate: Option<Estimate>,
}

impl Comparison<'_> {
    /// The better penalty, if the difference shows in print and, where there are folds, passes the test.
    pub(super) fn winner(&self) -> Option<Rule> {
        let unclear = self.estimate.is_some_and(|estimate| estimate.p >= LEVEL);
        if unclear || self.outcome.prints_as_zero(self.difference) {
            return None;
        }
        Some(if self.difference < 0.0 { self.first } else { self.second })
    }

    pub(super) fn is_between(&self, a: Rule, b: Rule) -> bool {
        [(a, b), (b, a)].contains(&(self.first, self.second))
    }

    /// The loss that this one of the two penalties saves against the other, and its interval.
    pub(super) fn saving(&self, rule: Rule) -> (f64, Option<(f64, f64)>) {
        if rule == self.second {
            (self.difference, self.estimate.map(|it| (it.low, it.high)))
        } else {
            (-self.difference, self.estimate.map(|it| (-it.high, -it.low)))
        }
    }
}

/// All the comparisons under one loss.
pub(super) struct Verdicts<'a>(pub(super) Vec<Comparison<'a>>);

impl<'a> Verdicts<'a> {
    pub(super) fn new(outcomes: &[&'a Outcome]) -> Self {
        let mut comparisons = Vec::new();
        for &outcome in outcomes {
            for axis in ReviewAxis::ALL {
                for (first, second) in pairs() {
                    let Some((a, b)) = outcome.frontier(first, axis).zip(outcome.frontier(second, axis))
                    else {
                        continue;
                    };
                    let folds = a.less(b, |fold| Some(fold.area));
                    let Some(difference) = mean(folds.iter().map(|fold| fold.0)) else { continue };
                    comparisons.push(Comparison {
                        outcome,
                        axis,
                        first,
                        second,
                        difference,
                        estimate: corrected_t(&folds),
                    });
                }
            }
        }
        let tested: Vec<_> = comparisons.iter_mut().filter_map(|it| it.estimate.as_mut()).collect();
        let adjusted = holm(&tested.iter().map(|estimate| estimate.p).collect::<Vec<_>>());
        for (estimate, p) in tested.into_iter().zip(adjusted) {
            estimate.p = p;
        }
        Self(comparisons)
    }

    pub(super) fn between(
        &self,
        axis: ReviewAxis,
        a: Rule,
        b: Rule,
    ) -> impl Iterator<Item = &Comparison<'a>> {
        self.0.iter().filter(move |it| it.axis == axis && it.is_between(a, b))
    }

    /// The number of settings in which `a` is better than `b`.
    pub(super) fn wins(&self, axis: ReviewAxis, a: Rule, b: Rule) -> usize {
        self.between(axis, a, b).filter(|it| it.winner() == Some(a)).count()
    }

    /// Whether `a`'s wins over `b` exceed its losses by a quarter of the settings. One win in twenty is no advice.
    pub(super) fn beats(&self, axis: ReviewAxis, a: Rule, b: Rule) -> bool {
        let lead = self.wins(axis, a, b).saturating_sub(self.wins(axis, b, a));
        lead > 0 && 4 * lead >= self.between(axis, a, b).count()
    }

    /// The penalties that no other beats. If they beat each other in a circle, that is all of them.
    pub(super) fn advised(&self, axis: ReviewAxis) -> Vec<Rule> {
        let mut rules = PENALTIES.to_vec();
        rules.retain(|&rule| self.0.iter().any(|it| it.first == rule || it.second == rule));
        let is_unbeaten = |rule: &Rule| !rules.iter().any(|&other| self.beats(axis, other, *rule));
        let unbeaten: Vec<Rule> = rules.iter().copied().filter(is_unbeaten).collect();
        if unbeaten.is_empty() { rules } else { unbeaten }
    }
}
