//! Split-conformal prediction sets, for each label and each of its two classes.
//!
//! A class's score is 1 less its probability. At the level α, the class stays in a label's set if its score is at most
//! the ⌈(n + 1)(1 − α)⌉-th least among the n held-out rows of that class, and always if there are fewer.

use demur_core::Decision;
use rayon::prelude::*;

use super::{LevelList, Levels, Rule, TestFold, level_shares};
use crate::Error;

/// Decides a label where exactly one class is left in its conformal set.
///
/// Its levels run from α = 0 to the α that leaves the fewest held-out labels. Past that, sets turn empty and review
/// rises again.
#[derive(Clone, Copy, Debug)]
pub struct Conformal;

/// One label's sets at one α.
#[derive(Clone, Copy)]
struct Sets {
    /// 0 is in the set up to this probability.
    zero_up_to: f64,
    /// 1 is in the set from this one on.
    one_from: f64,
}

impl Sets {
    fn new([negatives, positives]: &[Vec<f64>; 2], alpha: f64) -> Self {
        // ⌊(n + 1)·α⌋ rows lie at the threshold or beyond it.
        let beyond = |class: &[f64]| ((class.len() + 1) as f64 * alpha) as usize;
        let zero_up_to = negatives.get(negatives.len() - beyond(negatives));
        let one_from = beyond(positives).checked_sub(1).map(|at| positives[at]);
        Self {
            zero_up_to: zero_up_to.copied().unwrap_or(f64::INFINITY),
            one_from: one_from.unwrap_or(f64::NEG_INFINITY),
        }
    }

    fn decide(self, p: f64) -> Decision {
        let (has_zero, has_one) = (p <= self.zero_up_to, p >= self.one_from);
        if has_zero == has_one { Decision::Abstain } else { has_one.into() }
    }

    /// How many of these rising probabilities get both classes or neither.
    fn left(self, sorted: &[f64]) -> usize {
        let with_zero = sorted.partition_point(|&p| p <= self.zero_up_to);
        with_zero.abs_diff(sorted.partition_point(|&p| p < self.one_from))
    }
}

impl Rule for Conformal {
    fn learns(&self) -> bool {
        true
    }

    fn levels(&self, fold: &TestFold<'_>) -> Result<Levels, Error> {
        let held_out = fold.checked_held_out()?;
        let labels = (0..fold.probabilities.ncols()).into_par_iter();
        let labels: Vec<_> = labels.map(|label| held_out.by_class(label)).collect();
        let left = |alpha: f64| -> usize {
            let of_label = |classes: &[Vec<f64>; 2]| {
                let sets = Sets::new(classes, alpha);
                sets.left(&classes[0]) + sets.left(&classes[1])
            };
            labels.iter().map(of_label).sum()
        };
        // At one half, even probabilities that tell nothing have one class left.
        let alphas = level_shares().map(|share| share / 2.0);
        let last_alpha = alphas.min_by_key(|&alpha| left(alpha)).unwrap_or_default();

        let mut levels = LevelList::new(fold.probabilities.dim());
        for share in level_shares().rev() {
            let sets: Vec<_> = labels.iter().map(|classes| Sets::new(classes, share * last_alpha)).collect();
            levels.push_with(fold.probabilities, |label, p| sets[label].decide(p));
        }
        Ok(levels.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_thresholds_are_the_textbook_order_statistics() {
        let class: Vec<f64> = (1..=19).map(|rank| f64::from(rank) / 20.0).collect();
        let classes = [class.clone(), class];
        // ⌈20·(1 − α)⌉ is 20, 19, 18 and 10.
        let expected = [(f64::INFINITY, f64::NEG_INFINITY), (0.95, 0.05), (0.9, 0.1), (0.5, 0.5)];
        for (alpha, expected) in [0.04, 0.06, 0.125, 0.5].into_iter().zip(expected) {
            let sets = Sets::new(&classes, alpha);
            assert_eq!((sets.zero_up_to, sets.one_from), expected);
            let left = classes[0].iter().filter(|&&p| !sets.decide(p).is_decided()).count();
            assert_eq!(sets.left(&classes[0]), left);
        }
        assert!(!Sets::new(&[Vec::new(), Vec::new()], 0.5).decide(0.3).is_decided());
    }
}
