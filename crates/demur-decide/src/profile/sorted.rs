//! The profiles that take one sort and one pass.

use super::BestBySize;
use crate::Loss;
use crate::lanes::flush;
use crate::measure::Measure;

/// A stable sort of labels by a number, which keeps its memory.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sorter(Vec<u128>);

impl Sorter {
    /// The indices of `keys`, from the least key to the greatest.
    pub(crate) fn ascending(&mut self, keys: impl Iterator<Item = f64>) -> impl Iterator<Item = usize> {
        // Key and index as one integer: comparisons need no branch, and equal keys keep their order.
        self.0.clear();
        self.0.extend(keys.enumerate().map(|(index, key)| {
            // Adding zero turns −0 into 0.
            let bits = (key + 0.0).to_bits();
            let ordered = bits ^ (((bits as i64 >> 63) as u64) | (1 << 63));
            (u128::from(ordered) << 64) | index as u128
        }));
        self.0.sort_unstable();
        self.0.iter().map(|&packed| packed as u64 as usize)
    }
}

/// Hamming and subset 0/1 loss decide the d labels with the least label-wise expected loss (Propositions 1 and 3).
/// Those that get 1 fill `order` from the front, and those that get 0 from the back.
pub(super) fn by_certainty(
    loss: &Loss,
    probabilities: &[f64],
    sorter: &mut Sorter,
    order: &mut [usize],
    by_size: BestBySize<'_>,
) {
    let (errors, additive) = (loss.error_costs(), loss.is_hamming());
    let keys = probabilities.iter().enumerate().map(|(label, &p)| errors.best(label, p).1);
    let (mut ones, mut risk) = (0, 0.0);
    for (before, label) in sorter.ascending(keys).enumerate() {
        let (answer, label_risk) = errors.best(label, probabilities[label]);
        order[std::hint::select_unpredictable(answer, ones, order.len() - 1 - (before - ones))] = label;
        ones += usize::from(answer);
        // Under subset loss a mistake counts only if it is the first.
        risk += if additive { label_risk } else { label_risk * (1.0 - risk) };
        (by_size.values[before + 1], by_size.front[before + 1]) = (risk, ones);
    }
}

/// Rank loss grows the ranking from both ends, greedily (Algorithm 1). A label with probability p that joins
/// between the ends adds p·Σ_front (1 − pᵢ) + (1 − p)·Σ_back pᵢ misordered pairs.
pub(super) fn rank(sorted: &[f64], by_size: BestBySize<'_>) {
    let (mut front, mut back) = (1, sorted.len() - 1);
    let (mut irrelevant_in_front, mut relevant_at_back) = (1.0 - sorted[0], sorted[back]);
    let mut risk = irrelevant_in_front * relevant_at_back;
    by_size.values[1] = f64::INFINITY;
    (by_size.values[2], by_size.front[2]) = (risk, 1);
    for decided in 3..=sorted.len() {
        let added = |p: f64| p * irrelevant_in_front + (1.0 - p) * relevant_at_back;
        let (high, low) = (sorted[front], sorted[back - 1]);
        if added(high) < added(low) {
            risk += added(high);
            irrelevant_in_front += 1.0 - high;
            front += 1;
        } else {
            risk += added(low);
            relevant_at_back += low;
            back -= 1;
        }
        (by_size.values[decided], by_size.front[decided]) = (risk, front);
    }
}

/// Recall, specificity, precision and NPV each ignore one kind of mistake, so the best l is known beforehand.
pub(super) fn one_sided(measure: &Measure, zero: f64, sorted: &[f64], by_size: &mut BestBySize<'_>) {
    let last = sorted.len() - 1;
    // The chance that the measure is 0/0.
    let mut undefined = 1.0;
    for decided in 1..=sorted.len() {
        (by_size.values[decided], by_size.front[decided]) = match measure {
            Measure::Recall => {
                undefined = flush(undefined * (1.0 - sorted[decided - 1]));
                (1.0 - undefined * (1.0 - zero), decided)
            }
            Measure::Specificity => {
                undefined = flush(undefined * sorted[sorted.len() - decided]);
                (1.0 - undefined * (1.0 - zero), 0)
            }
            Measure::Precision if sorted[0] > zero => (sorted[0], 1),
            Measure::Precision => (zero, 0),
            _ if 1.0 - sorted[last] >= zero => (1.0 - sorted[last], decided - 1),
            _ => (zero, decided),
        };
    }
    by_size.finish();
}
