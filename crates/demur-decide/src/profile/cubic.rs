//! F-beta in O(K³): Algorithm 2 of Nguyen and Hüllermeier, with the loop bound fixed and l = 0 added.
//!
//! E[F](l, m) = (1 + β⁻²) · Σᵢ i·P(tp = i)·S(i), where S(i) = E[1/(l·β⁻² + i + fn)] is updated as m grows.

use super::{BestBySize, dot};
use crate::lanes::flush;

#[derive(Clone, Debug)]
pub(super) struct FBeta {
    /// β⁻².
    weight: f64,
    zero: f64,
    /// P(tp = i) for the present l.
    chances: Vec<f64>,
    /// (1 + β⁻²)·i·P(tp = i).
    numerators: Vec<f64>,
    /// S(i) for the present l and m.
    inverses: Vec<f64>,
    next: Vec<f64>,
}

impl FBeta {
    pub(super) fn new(beta: f64, zero: f64, labels: usize) -> Self {
        let blank = || vec![0.0; labels + 1];
        let weight = beta.powi(-2);
        Self { weight, zero, chances: blank(), numerators: blank(), inverses: blank(), next: blank() }
    }

    #[inline(always)]
    pub(super) fn search<S: pulp::Simd>(&mut self, simd: S, sorted: &[f64], by_size: &mut BestBySize<'_>) {
        let labels = sorted.len();
        let mut nothing_missed = self.zero;
        for (before, q) in sorted.iter().rev().enumerate() {
            nothing_missed = flush(nothing_missed * (1.0 - q));
            by_size.offer(0, before + 1, nothing_missed);
        }
        self.chances.fill(0.0);
        self.chances[0] = 1.0;
        for l in 1..=labels {
            let p = sorted[l - 1];
            for i in (1..=l).rev() {
                self.chances[i] = flush(self.chances[i] * (1.0 - p) + self.chances[i - 1] * p);
                self.numerators[i] = (1.0 + self.weight) * i as f64 * self.chances[i];
            }
            self.chances[0] = flush(self.chances[0] * (1.0 - p));
            for (i, inverse) in (0..).zip(&mut self.inverses) {
                *inverse = 1.0 / (l as f64 * self.weight + f64::from(i));
            }
            for m in 0..=labels - l {
                if m > 0 {
                    let q = sorted[labels - m];
                    let neighbours = self.inverses.iter().zip(&self.inverses[1..]);
                    for (next, (same, above)) in self.next[..=labels - m].iter_mut().zip(neighbours) {
                        *next = same + q * (above - same);
                    }
                    std::mem::swap(&mut self.inverses, &mut self.next);
                }
                by_size.offer(l, m, dot(simd, &self.numerators[..=l], &self.inverses));
            }
        }
    }
}
