//! How many of some independent labels are relevant.

use crate::lanes::flush;

/// Shares of a row's weight below this are left out. They cannot reach the tolerance for ties.
pub(super) const NEGLIGIBLE: f64 = 1e-16;

/// The chance of each count from 0 upwards, without the negligible upper tail.
#[derive(Clone, Debug, Default)]
pub(super) struct CountChances {
    pub(super) chances: Vec<f64>,
}

impl CountChances {
    /// Those of the labels with this answer.
    pub(super) fn fill<A: PartialEq>(&mut self, answers: &[A], wanted: A, probabilities: &[f64]) {
        self.chances.clear();
        self.chances.push(1.0);
        answers
            .iter()
            .zip(probabilities)
            .filter(|(answer, _)| **answer == wanted)
            .for_each(|(_, &p)| self.add(p));
    }

    /// The largest count that is kept.
    pub(super) fn most(&self) -> usize {
        self.chances.len() - 1
    }

    /// Takes in a label that is relevant with probability `p`.
    #[inline]
    pub(super) fn add(&mut self, p: f64) {
        let mut below = 0.0;
        for chance in &mut self.chances {
            let same = *chance;
            *chance = flush(same * (1.0 - p) + below * p);
            below = same;
        }
        if below * p > NEGLIGIBLE {
            self.chances.push(below * p);
        }
    }

    /// The chances as they would be without one of the labels, whose probability is `p`.
    #[inline]
    pub(super) fn without(&self, p: f64, rest: &mut Vec<f64>) {
        rest.clear();
        rest.resize(self.chances.len(), 0.0);
        // This undoes `add`, from whichever end makes rounding errors shrink.
        let mut neighbour = 0.0;
        if p <= 0.5 {
            let scale = 1.0 / (1.0 - p);
            for (rest, chance) in rest.iter_mut().zip(&self.chances) {
                neighbour = chance * scale - neighbour * (p * scale);
                *rest = neighbour;
            }
        } else {
            let scale = 1.0 / p;
            for (rest, chance) in rest.iter_mut().zip(&self.chances[1..]).rev() {
                neighbour = chance * scale - neighbour * ((1.0 - p) * scale);
                *rest = neighbour;
            }
        }
    }
}
