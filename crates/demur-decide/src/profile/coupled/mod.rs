//! The exact profile of labels that are coupled through their number.
//!
//! If qᵢ ≥ qⱼ, then whatever the other labels are, (yᵢ, yⱼ) = (1, 0) is at least as likely as (0, 1), since both have
//! the same count. The exchange argument needs no more, so the best prediction is 1 on the top l and 0 on the bottom m.
//! With T, B and A the counts under q among the top, bottom and abstained labels,
//!
//! ```text
//! P(tp = t, fn = f) = P(T = t) · P(B = f) · E[w(t + f + A)] / Z
//! ```

mod table;

use self::table::Table;
use super::{BestBySize, RiskProfile, sorted};
use crate::coupling::{Coupled, average_over, weight_of};
use crate::lanes::flush;
use crate::loss::Kind;
use crate::measure::Measure;

/// The working memory, for subset 0/1 loss and the measures.
#[derive(Clone, Debug, Default)]
pub(crate) struct CoupledSolver {
    /// q from high to low.
    sorted: Vec<f64>,
    /// w/Z.
    weights: Vec<f64>,
    table: Table,
}

impl CoupledSolver {
    /// Fills in a profile whose `order` already runs from the highest q to the lowest.
    pub(crate) fn solve(&mut self, coupled: Coupled<'_>, marginals: &[f64], profile: &mut RiskProfile) {
        let RiskProfile { loss, order, risks, front, listed } = profile;
        listed.clear();
        self.weights = coupled.normalised_weights();
        self.sorted.clear();
        self.sorted.extend(order.iter().map(|&label| coupled.chances[label]));

        let mut by_size = BestBySize { values: risks, front };
        let Kind::Measure(measure, zero_division) = &loss.kind else { return self.subset(&mut by_size) };
        let zero = zero_division.value();
        match measure {
            Measure::Recall | Measure::Specificity => {
                self.rate(*measure == Measure::Recall, zero, &mut by_size)
            }
            // These two are means over the 1s or the 0s, so only the marginals matter.
            Measure::Precision | Measure::Npv => {
                let marginals: Vec<f64> = order.iter().map(|&label| marginals[label]).collect();
                sorted::one_sided(measure, zero, &marginals, &mut by_size);
            }
            _ => self.table.search(measure, zero, &self.sorted, &self.weights, by_size),
        }
    }

    /// The chance that all decided labels are right, in O(K·M²). It is compared in logarithms, since it can be tiny.
    fn subset(&self, by_size: &mut BestBySize<'_>) {
        let (labels, most) = (self.sorted.len(), self.weights.len() - 1);
        let log_products = |factors: &mut dyn Iterator<Item = f64>| {
            let sums = factors.scan(0.0, |sum, factor| {
                *sum += factor.ln();
                Some(*sum)
            });
            std::iter::once(0.0).chain(sums).collect::<Vec<f64>>()
        };
        let top = log_products(&mut self.sorted.iter().copied());
        let bottom = log_products(&mut self.sorted.iter().rev().map(|chance| 1.0 - chance));

        by_size.clear();
        by_size.front.fill(0);
        for (l, top) in top.iter().enumerate().take(most) {
            let mut weights = self.weights[l..].to_vec();
            for m in (0..=labels - l).rev() {
                by_size.offer(l, m, top + bottom[m] + weights[0].ln());
                if m > 0 {
                    average_over(&mut weights, self.sorted[labels - m]);
                }
            }
        }
        // With M ones or more the weight is constant, so each further label is the more certain of the two next.
        let (mut l, mut m) = (most, 0);
        while l + m <= labels {
            by_size.offer(l, m, top[l] + bottom[m] + self.weights[most].ln());
            if l + m < labels && self.sorted[l] > 1.0 - self.sorted[labels - 1 - m] {
                l += 1;
            } else {
                m += 1;
            }
        }
        by_size.values.iter_mut().for_each(|value| *value = value.exp());
        by_size.finish();
    }

    /// Recall is best with 1s only, and specificity with 0s only. The one risk is then that of 0/0.
    fn rate(&self, is_recall: bool, zero: f64, by_size: &mut BestBySize<'_>) {
        let labels = self.sorted.len();
        let chance = |place: usize| self.sorted[if is_recall { place } else { labels - 1 - place }];
        let mut weights = self.weights.clone();
        for decided in (1..=labels).rev() {
            by_size.values[decided] = weight_of(&weights, if is_recall { 0 } else { decided });
            average_over(&mut weights, chance(decided - 1));
        }
        let mut all_wrong = 1.0;
        for decided in 1..=labels {
            all_wrong =
                flush(all_wrong * if is_recall { 1.0 - chance(decided - 1) } else { chance(decided - 1) });
            by_size.values[decided] = 1.0 - all_wrong * by_size.values[decided] * (1.0 - zero);
            by_size.front[decided] = if is_recall { decided } else { 0 };
        }
        by_size.finish();
    }
}
