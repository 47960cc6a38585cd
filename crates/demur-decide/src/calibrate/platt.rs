//! Platt scaling: p′ = σ(a·s + b) with a ≥ 0, where s is the log-odds of p.
//!
//! One (a, b) for all labels minimises the summed log-loss plus ½‖(a, b) − (1, 0)‖². Then each label's own minimises
//! its log-loss plus ½‖(a, b) − pooled‖². So a rare label borrows from the others.

use demur_core::{Cancelled, Observer};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::calibrate::log_odds::{Clip, sigmoid};
use crate::calibrate::sample::{Column, Sample};
use crate::calibrate::stored::{check_parameters, in_order, require};

/// Newton's method stops when it expects to gain less than this share of the objective.
const TOLERANCE: f64 = 1e-12;
/// It needs about ten steps. This only keeps rounding errors from making it go on for ever.
const MOST_STEPS: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Platt {
    clip: Clip,
    pub(crate) slopes: Vec<f64>,
    pub(crate) intercepts: Vec<f64>,
}

impl Platt {
    pub(crate) fn fit(sample: &Sample, observer: &dyn Observer) -> Result<Self, Cancelled> {
        let pooled = fit_line(&sample.columns, Line { slope: 1.0, intercept: 0.0 }, observer)?;
        let lines = sample.columns.par_chunks(1).map(|column| fit_line(column, pooled, observer));
        let lines: Vec<Line> = lines.collect::<Result<_, _>>()?;
        Ok(Self {
            clip: sample.clip,
            slopes: lines.iter().map(|line| line.slope).collect(),
            intercepts: lines.iter().map(|line| line.intercept).collect(),
        })
    }

    pub(crate) fn labels(&self) -> usize {
        self.slopes.len()
    }

    pub(crate) fn reordered(&self, order: &[usize]) -> Self {
        Self {
            clip: self.clip,
            slopes: in_order(&self.slopes, order),
            intercepts: in_order(&self.intercepts, order),
        }
    }

    pub(crate) fn apply(&self, label: usize, p: f64) -> f64 {
        sigmoid(self.slopes[label] * self.clip.log_odds(p) + self.intercepts[label])
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        self.clip.check()?;
        check_parameters(&self.slopes, self.labels())?;
        check_parameters(&self.intercepts, self.labels())?;
        require(self.slopes.iter().all(|&slope| slope >= 0.0), "one of its slopes is negative")
    }
}

#[derive(Clone, Copy, Default)]
struct Line {
    slope: f64,
    intercept: f64,
}

/// The second derivatives of a loss by one label's slope and intercept.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Curvature {
    slope: f64,
    mixed: f64,
    intercept: f64,
}

impl Curvature {
    /// That of the penalty ½‖(a, b) − prior‖².
    pub(crate) const PENALTY: Self = Self { slope: 1.0, mixed: 0.0, intercept: 1.0 };

    /// Adds a row that has this input to the slope, and gives the label the probability `p`.
    #[inline(always)]
    pub(crate) fn add_row(&mut self, input: f64, p: f64) {
        let variance = p * (1.0 - p);
        self.slope += variance * input * input;
        self.mixed += variance * input;
        self.intercept += variance;
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.slope += other.slope;
        self.mixed += other.mixed;
        self.intercept += other.intercept;
    }

    /// The inverse of this matrix, times a vector of a slope and an intercept.
    pub(crate) fn solve(self, slope: f64, intercept: f64) -> [f64; 2] {
        let determinant = self.slope * self.intercept - self.mixed * self.mixed;
        [
            (self.intercept * slope - self.mixed * intercept) / determinant,
            (self.slope * intercept - self.mixed * slope) / determinant,
        ]
    }
}

/// The objective at one line.
#[derive(Clone, Copy, Default)]
struct Objective {
    value: f64,
    gradient: Line,
    curvature: Curvature,
}

impl Objective {
    fn new(columns: &[Column], prior: Line, line: Line) -> Self {
        let gradient = Line { slope: line.slope - prior.slope, intercept: line.intercept - prior.intercept };
        let value = (gradient.slope.powi(2) + gradient.intercept.powi(2)) / 2.0;
        let mut sum = Self { value, gradient, curvature: Curvature::PENALTY };
        // Added in order, so that the threads change nothing.
        for part in columns.par_iter().map(|column| Self::of_column(column, line)).collect::<Vec<_>>() {
            sum.value += part.value;
            sum.gradient.slope += part.gradient.slope;
            sum.gradient.intercept += part.gradient.intercept;
            sum.curvature.add(part.curvature);
        }
        sum
    }

    fn of_column(column: &Column, line: Line) -> Self {
        let mut sum = Self::default();
        for (inputs, sign) in [(&column.positives, -1.0), (&column.negatives, 1.0)] {
            for &input in inputs {
                // One exponential gives both the log-loss and the chance of the wrong answer.
                let against_truth = sign * (line.slope * input + line.intercept);
                let small = (-against_truth.abs()).exp();
                let wrong = if against_truth > 0.0 { 1.0 } else { small } / (1.0 + small);
                sum.value += against_truth.max(0.0) + small.ln_1p();
                sum.gradient.slope += sign * wrong * input;
                sum.gradient.intercept += sign * wrong;
                sum.curvature.add_row(input, wrong);
            }
        }
        sum
    }
}

fn fit_line(columns: &[Column], prior: Line, observer: &dyn Observer) -> Result<Line, Cancelled> {
    let free = newton(columns, prior, prior, true, observer)?;
    if free.slope >= 0.0 {
        return Ok(free);
    }
    // The objective is convex, so the best line that does not fall is flat.
    newton(columns, prior, Line::default(), false, observer)
}

fn newton(
    columns: &[Column],
    prior: Line,
    start: Line,
    slope_is_free: bool,
    observer: &dyn Observer,
) -> Result<Line, Cancelled> {
    let mut line = start;
    let mut objective = Objective::new(columns, prior, line);
    for _ in 0..MOST_STEPS {
        let Objective { value, gradient, curvature } = objective;
        let [by_slope, by_intercept] = if slope_is_free {
            curvature.solve(gradient.slope, gradient.intercept)
        } else {
            [0.0, gradient.intercept / curvature.intercept]
        };
        let expected_gain = by_slope * gradient.slope + by_intercept * gradient.intercept;
        let mut length = 1.0;
        loop {
            observer.check_cancelled()?;
            let worth_trying = length * expected_gain > TOLERANCE * (1.0 + value);
            if !worth_trying {
                return Ok(line);
            }
            let next = Line {
                slope: line.slope - length * by_slope,
                intercept: line.intercept - length * by_intercept,
            };
            objective = Objective::new(columns, prior, next);
            if objective.value <= value - 0.1 * length * expected_gain {
                line = next;
                break;
            }
            length /= 2.0;
        }
    }
    Ok(line)
}
