//! The RBF kernel's γ for each link.

use crate::plan::Link;
use crate::problem::{Problem, known_rows};

/// By default γ = 1 / (inputs × the variance of all entries of the link's input matrix).
pub(super) struct Gammas {
    /// The spread of each row's features.
    rows: Vec<Spread>,
    given: Option<f64>,
}

/// Some numbers' count, mean, and sum of squared deviations from it.
#[derive(Clone, Copy, Default)]
struct Spread {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Spread {
    fn of_equal(count: usize, value: f64) -> Self {
        Self { count: count as f64, mean: value, squares: 0.0 }
    }

    /// Chan, Golub and LeVeque's update, which keeps its digits when the mean is large.
    fn merge(self, other: Self) -> Self {
        let count = self.count + other.count;
        let (gap, share) = (other.mean - self.mean, other.count / count.max(1.0));
        Self {
            count,
            mean: self.mean + gap * share,
            squares: self.squares + other.squares + gap * gap * self.count * share,
        }
    }

    fn of_row(problem: &Problem<'_>, row: usize) -> Self {
        let (mut stored, mut sum, mut squares) = (0, 0.0, 0.0);
        problem.features.for_each_stored(row, |_, x| (stored, sum) = (stored + 1, sum + x));
        let mean = sum / stored.max(1) as f64;
        problem.features.for_each_stored(row, |_, x| squares += (x - mean) * (x - mean));
        Self { count: stored as f64, mean, squares }.merge(Self::of_equal(problem.width() - stored, 0.0))
    }

    fn of_input(problem: &Problem<'_>, label: usize, known: &[i8]) -> Self {
        let count = |class| {
            let pairs = problem.signs[label].iter().zip(known);
            pairs.map(|(&sign, &known)| u32::from((sign == class) & (known != 0))).sum::<u32>() as usize
        };
        let missing = Self::of_equal(count(0), problem.frequencies[label]);
        Self::of_equal(count(1), 1.0).merge(Self::of_equal(count(-1), 0.0)).merge(missing)
    }
}

impl Gammas {
    pub(super) fn new(problem: &Problem<'_>, given: Option<f64>) -> Self {
        Self { rows: (0..problem.rows()).map(|row| Spread::of_row(problem, row)).collect(), given }
    }

    /// Only the rows in which the link's label is known count.
    pub(super) fn of(&self, problem: &Problem<'_>, link: &Link) -> f64 {
        let signs = &problem.signs[link.label];
        let labels = link.earlier().map(|label| Spread::of_input(problem, label, signs));
        let all =
            known_rows(signs).map(|row| self.rows[row]).chain(labels).fold(Spread::default(), Spread::merge);
        let gamma = all.count / all.squares / (problem.width() + link.earlier.len()) as f64;
        // Inputs that never vary leave nothing to scale by.
        self.given.unwrap_or(if gamma.is_normal() { gamma } else { 1.0 })
    }
}
