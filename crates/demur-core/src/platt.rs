//! Fits a sigmoid to scores by Newton's method with backtracking, after Lin, Lin and Weng, *A note on Platt's
//! probabilistic outputs for support vector machines*. The SVMs and the calibrators each bring their own [`Objective`].

use std::ops::AddAssign;

const MAX_ITERATIONS: usize = 100;
const MAX_HALVINGS: i32 = 34;
const GRADIENT_TOLERANCE: f64 = 1e-5;
/// The objective cannot show a gain that is a smaller share of it than this.
const GAIN_TOLERANCE: f64 = 1e-12;
/// The share of its expected gain that a step must bring.
const ARMIJO: f64 = 1e-4;
/// Keeps the Hessian invertible when all scores are equal.
const RIDGE: f64 = 1e-12;
/// A point's factor in the likelihood is at most 2, so one logarithm serves this many without overflow.
const POINTS_PER_LOGARITHM: usize = 1000;

/// log-odds = slope · score + intercept
#[derive(Clone, Copy, Debug, Default)]
pub struct Sigmoid {
    /// What a unit of score adds to the log-odds.
    pub slope: f64,
    /// The log-odds of the score 0.
    pub intercept: f64,
}

impl Sigmoid {
    /// The log-odds of a score.
    #[inline]
    pub fn log_odds(self, score: f64) -> f64 {
        self.slope * score + self.intercept
    }

    /// Minimises a convex objective, starting from this sigmoid. Also says whether it converged.
    pub fn minimise<E>(self, evaluate: impl Fn(Self) -> Result<Objective, E>) -> Result<(Self, bool), E> {
        let (mut sigmoid, mut objective) = (self, evaluate(self)?);
        'iterations: for _ in 0..MAX_ITERATIONS {
            let Objective { value, gradient, mut hessian, points } = objective;
            for entry in [&mut hessian.slope, &mut hessian.intercept] {
                *entry = *entry * (1.0 + RIDGE) + RIDGE;
            }
            let step = hessian.solve(gradient);
            let gain = gradient[0] * step[0] + gradient[1] * step[1];
            let is_flat = gradient.iter().all(|entry| entry.abs() < GRADIENT_TOLERANCE);
            if is_flat || gain.abs() < GAIN_TOLERANCE * value {
                return Ok((sigmoid, true));
            }
            for length in (0..MAX_HALVINGS).map(|halvings| 0.5_f64.powi(halvings)) {
                let trial = Self {
                    slope: sigmoid.slope - length * step[0],
                    intercept: sigmoid.intercept - length * step[1],
                };
                objective = evaluate(trial)?;
                if objective.value < value - ARMIJO * length * gain {
                    sigmoid = trial;
                    continue 'iterations;
                }
            }
            // The rounding in a long sum can hide a larger gain.
            return Ok((sigmoid, gain.abs() < 4.0 * f64::EPSILON * points as f64 * value));
        }
        Ok((sigmoid, false))
    }
}

/// A loss at one sigmoid, with its derivatives.
#[derive(Clone, Copy, Debug, Default)]
pub struct Objective {
    /// The loss.
    pub value: f64,
    /// Its derivatives by the slope and by the intercept.
    pub gradient: [f64; 2],
    /// Its second derivatives.
    pub hessian: Hessian,
    /// How many points it sums over.
    pub points: usize,
}

impl Objective {
    /// Adds the log-loss of points, each of which is a score and a target from 0 to 1.
    pub fn add_log_loss(&mut self, sigmoid: Sigmoid, mut points: impl ExactSizeIterator<Item = (f64, f64)>) {
        self.points += points.len();
        while points.len() > 0 {
            let mut product = 1.0;
            for (score, target) in points.by_ref().take(POINTS_PER_LOGARITHM) {
                let log_odds = sigmoid.log_odds(score);
                let odds = (-log_odds.abs()).exp();
                let likelier = 1.0 / (1.0 + odds);
                let residual = if log_odds > 0.0 { likelier } else { odds * likelier } - target;
                product *= 1.0 + odds;
                self.value += log_odds.max(0.0) - target * log_odds;
                self.gradient[0] += residual * score;
                self.gradient[1] += residual;
                let variance = odds * likelier * likelier;
                self.hessian.slope += variance * score * score;
                self.hessian.mixed += variance * score;
                self.hessian.intercept += variance;
            }
            self.value += f64::ln(product);
        }
    }
}

impl AddAssign for Objective {
    fn add_assign(&mut self, other: Self) {
        self.value += other.value;
        self.gradient[0] += other.gradient[0];
        self.gradient[1] += other.gradient[1];
        self.hessian += other.hessian;
        self.points += other.points;
    }
}

/// The second derivatives of a loss by a sigmoid's parameters.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hessian {
    /// By the slope twice.
    pub slope: f64,
    /// By the slope and the intercept.
    pub mixed: f64,
    /// By the intercept twice.
    pub intercept: f64,
}

impl Hessian {
    /// That of the penalty ½‖sigmoid − prior‖².
    pub const IDENTITY: Self = Self { slope: 1.0, mixed: 0.0, intercept: 1.0 };

    /// The inverse of this matrix, times a vector.
    pub fn solve(self, [slope, intercept]: [f64; 2]) -> [f64; 2] {
        let determinant = self.slope * self.intercept - self.mixed * self.mixed;
        [
            (self.intercept * slope - self.mixed * intercept) / determinant,
            (self.slope * intercept - self.mixed * slope) / determinant,
        ]
    }
}

impl AddAssign for Hessian {
    fn add_assign(&mut self, other: Self) {
        self.slope += other.slope;
        self.mixed += other.mixed;
        self.intercept += other.intercept;
    }
}
