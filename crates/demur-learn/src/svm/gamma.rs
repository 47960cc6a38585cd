//! The RBF kernel's γ for each link.

use crate::plan::Link;
use crate::problem::{Problem, known_rows};

/// By default γ = 1 / (inputs × the variance of all entries of the link's input matrix).
pub(super) enum Gammas {
    Given(f64),
    /// For each label, the spreads in the rows where it is known: of all features, and of each label as an input.
    Scaled(Vec<(Spread, Vec<Spread>)>),
}

/// Some numbers' count, mean, and sum of squared deviations from it.
#[derive(Clone, Copy, Default)]
pub(super) struct Spread {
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
            problem.signs[label]
                .iter()
                .zip(known)
                .filter(|&(&sign, &known)| (sign == class) & (known != 0))
                .count()
        };
        let missing = Self::of_equal(count(0), problem.frequencies[label]);
        Self::of_equal(count(1), 1.0).merge(Self::of_equal(count(-1), 0.0)).merge(missing)
    }
}

impl Gammas {
    pub(super) fn new(problem: &Problem<'_>, given: Option<f64>) -> Self {
        if let Some(gamma) = given {
            return Self::Given(gamma);
        }
        let rows: Vec<Spread> = (0..problem.rows()).map(|row| Spread::of_row(problem, row)).collect();
        let within = |signs: &[i8]| {
            let features = known_rows(signs).map(|row| rows[row]).fold(Spread::default(), Spread::merge);
            (
                features,
                (0..problem.plan.label_inputs())
                    .map(|label| Spread::of_input(problem, label, signs))
                    .collect(),
            )
        };
        let complete: (Spread, Vec<Spread>) = within(&vec![1; problem.rows()]);
        let of_label = |signs: &Vec<i8>| if signs.contains(&0) { within(signs) } else { complete.clone() };
        Self::Scaled(problem.signs.iter().map(of_label).collect())
    }

    pub(super) fn of(&self, link: &Link, features: usize) -> f64 {
        match self {
            Self::Given(gamma) => *gamma,
            Self::Scaled(spreads) => {
                let (own, labels) = &spreads[link.label];
                let all = link.earlier().map(|label| labels[label]).fold(*own, Spread::merge);
                let gamma = all.count / all.squares / (features + link.earlier.len()) as f64;
                // Inputs that never vary leave nothing to scale by.
                if gamma.is_normal() { gamma } else { 1.0 }
            }
        }
    }
}
