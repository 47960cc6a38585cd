//! The measures whose table over (l, m) takes constant time per entry.

use super::BestBySize;
use crate::lanes::flush;

/// With l > 0, Jaccard is tp/(l + fn), and the two counts are independent. So its expectation is
/// (p₁ + … + p_l)·S(l, m) with S(l, m) = E[1/(l + fn)]. With q the m-th smallest probability,
/// S(l, m) = q·S(l + 1, m − 1) + (1 − q)·S(l, m − 1), and S(l, 0) = 1/l.
#[derive(Clone, Debug)]
pub(super) struct Jaccard {
    zero: f64,
    /// p₁ + … + p_l, and at l = 0 the value of 0/0.
    numerators: Vec<f64>,
    /// S(l, m) for the present m, and at l = 0 the chance of no false negative.
    column: Vec<f64>,
    next: Vec<f64>,
}

impl Jaccard {
    pub(super) fn new(zero: f64, labels: usize) -> Self {
        let blank = vec![0.0; labels + 1];
        Self { zero, numerators: blank.clone(), column: blank.clone(), next: blank }
    }

    #[inline(always)]
    pub(super) fn search(&mut self, sorted: &[f64], by_size: &mut BestBySize<'_>) {
        let labels = sorted.len();
        (self.numerators[0], self.column[0]) = (self.zero, 1.0);
        let mut sum = 0.0;
        for (before, p) in sorted.iter().enumerate() {
            sum += p;
            (self.numerators[before + 1], self.column[before + 1]) = (sum, 1.0 / (before + 1) as f64);
        }
        for m in 0..=labels {
            if m > 0 {
                let q = sorted[labels - m];
                let neighbours = self.column.iter().zip(&self.column[1..]);
                for (next, (same, above)) in self.next[..=labels - m].iter_mut().zip(neighbours) {
                    *next = same + q * (above - same);
                }
                self.next[0] = flush(self.column[0] * (1.0 - q));
                std::mem::swap(&mut self.column, &mut self.next);
            }
            by_size.offer_zeros(m, self.numerators.iter().zip(&self.column).map(|(tp, s)| tp * s));
        }
    }
}

/// Expected precision is the mean of the top l probabilities, and expected NPV the mean of 1 − p over the bottom m.
#[inline(always)]
pub(super) fn markedness(zero: f64, sorted: &[f64], by_size: &mut BestBySize<'_>) {
    let means = |values: &mut dyn Iterator<Item = f64>| {
        let mut sum = 0.0;
        let means = values.zip(1..).map(|(value, count)| {
            sum += value;
            sum / f64::from(count)
        });
        Vec::from_iter(std::iter::once(zero).chain(means))
    };
    let npv = means(&mut sorted.iter().rev().map(|p| 1.0 - p));
    for (l, precision) in means(&mut sorted.iter().copied()).into_iter().enumerate() {
        by_size.offer_ones(l, npv.iter().map(|npv| (precision + npv) / 2.0));
    }
}
