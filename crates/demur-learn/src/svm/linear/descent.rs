//! Dual coordinate descent with shrinking, after Hsieh, Chang, Lin, Keerthi and Sundararajan, *A dual coordinate
//! descent method for large-scale linear SVM*. With βᵢ = yᵢ αᵢ, it minimises
//!
//! ```text
//! ½‖Σ βᵢ xᵢ‖² − Σ αᵢ + ½ D Σ αᵢ² + b Σβ + ½ ρ (Σβ)²,   0 ≤ αᵢ ≤ U
//! ```
//!
//! The hinge has D = 0 and U = C, and the squared hinge D = 1/2C and no U. Three things differ from that method.
//!
//! - The intercept is not penalised. It is the multiplier b of the constraint Σβ = 0, and moves by ρ Σβ between passes.
//! - Up to `N` problems on the same rows are solved at once, each in one lane of a vector. A link and its inner folds
//!   have most of their support vectors in common, so they share nearly every visit to a row.
//! - With more support vectors than inputs, α drifts slowly in directions that hardly change w. So every few passes it
//!   is pushed further along its way, with Nesterov's momentum, which starts afresh whenever the objective has risen.

use std::array::from_fn;

use demur_core::Cancelled;

use super::inputs::Inputs;
use crate::SvmLoss;
use crate::fitted::Hyperplane;
use crate::problem::{class_sizes, known_rows};
use crate::progress::Progress;
use crate::shuffle::Draws;
use crate::simd::{Aligned, prefetch, vectorised};

/// The lanes in which a link's six problems are solved together.
const N: usize = 8;

/// The passes that it gets where no other solver can take over.
pub(super) const MAX_PASSES: usize = 5000;

/// Easy problems are solved within this many passes, and momentum would only disturb them.
const PASSES_BEFORE_MOMENTUM: usize = 12;

/// From then on the steps are longer by this factor, as in successive over-relaxation.
const RELAXATION: f32 = 1.3;

/// The passes between two pushes, in which the part of a push that does change w dies away.
const PASSES_BETWEEN_PUSHES: usize = 2;

/// The rows that were set aside are looked at again after the work of this many full passes, at the latest.
const WORK_BETWEEN_FULL_PASSES: usize = 10;

/// How many visits ahead a row is fetched from memory.
const AHEAD: usize = 4;

#[derive(Clone, Copy)]
struct Visit {
    row: u32,
    sign: i8,
    /// A bit for each problem that has this row.
    problems: u8,
}

pub(super) struct DualDescent<'a> {
    inputs: &'a Inputs<'a>,
    upper: f32,
    diagonal: f32,
    rho: f32,
    /// Each step is this many times the best one for its row alone.
    relaxation: f32,
    /// `N` for each row.
    alphas: Aligned,
    /// The α before the last push.
    earlier_alphas: Aligned,
    /// Σ βᵢ xᵢ: `N` for each input.
    weights: Aligned,
    /// b + ρ Σβ.
    intercepts: [f32; N],
    /// Σβ.
    imbalances: [f32; N],
    /// How the objectives have changed since before the last push.
    changes: [f32; N],
    /// All rows in use. The first `active` have not been set aside.
    visits: Vec<Visit>,
    active: usize,
    /// For each value of a visit's `problems`: 1 in the lanes of those that have yet to converge, else 0.
    open: Vec<[f32; N]>,
    /// A row at a bound is set aside once its gradient pushes outwards by more than this, in all its problems.
    margins: [f32; N],
}

vectorised! {
    fn visit_active_rows(descent: &mut DualDescent<'_>) -> [f32; N] {
        descent.visit_active_rows()
    }

    fn push_active_rows(descent: &mut DualDescent<'_>, momenta: [f32; N]) {
        descent.push_active_rows(momenta);
    }
}

impl<'a> DualDescent<'a> {
    /// Starts from α = 0.
    pub(super) fn new(inputs: &'a Inputs<'a>, loss: SvmLoss, signs: &[i8]) -> Self {
        let (rows, c) = (signs.len(), inputs.c as f32);
        let (positives, negatives) = class_sizes(signs);
        let (upper, diagonal) = match loss {
            SvmLoss::Hinge => (c, 0.0),
            SvmLoss::SquaredHinge => (f32::INFINITY, 0.5 / c),
        };
        let mean_norm = inputs.squared_norms.iter().sum::<f32>() / rows as f32;
        Self {
            inputs,
            upper,
            diagonal,
            rho: (0.03 * mean_norm).max(1e-2 / c),
            relaxation: 1.0,
            alphas: Aligned::zeros(N * rows),
            earlier_alphas: Aligned::zeros(N * rows),
            weights: Aligned::zeros(N * inputs.width),
            // From here, the first pass leaves most rows of a large class at 0.
            intercepts: [((positives - negatives) / (positives + negatives)) as f32; N],
            imbalances: [0.0; N],
            changes: [0.0; N],
            visits: Vec::new(),
            active: 0,
            open: Vec::new(),
            margins: [0.0; N],
        }
    }

    pub(super) fn hyperplane(&self, lane: usize) -> Hyperplane {
        let weights = self.weights.as_chunks::<N>().0.iter().map(|weights| weights[lane].into()).collect();
        Hyperplane { intercept: self.intercepts[lane].into(), weights }
    }

    /// Goes on with the work of about `passes` full passes at most, and says which problems are then solved. The rows
    /// of each problem are among those of the first.
    pub(super) fn descend(
        &mut self,
        problems: &[Vec<i8>],
        tolerance: f64,
        passes: usize,
        draws: &Draws,
        progress: &Progress<'_>,
    ) -> Result<[bool; N], Cancelled> {
        let tolerance = tolerance as f32;
        let visit = |row: usize| {
            let lanes = problems.iter().enumerate().map(|(lane, signs)| u8::from(signs[row] != 0) << lane);
            Visit { row: row as u32, sign: problems[0][row], problems: lanes.sum() }
        };
        self.visits = known_rows(&problems[0]).map(visit).collect();
        let rows = self.visits.len();
        self.active = rows;
        self.margins = [f32::INFINITY; N];
        let mut solved: [bool; N] = from_fn(|lane| lane >= problems.len());
        self.open_lanes(solved, problems.len());

        let mut pushes = [0.0; N];
        let (mut work, mut last_full_pass, mut goal) = (0, 0, f32::INFINITY);
        for pass in 1.. {
            progress.check_cancelled()?;
            let is_full = self.active == rows;
            work += self.active + 1;
            draws.shuffle(&mut self.visits[..self.active], pass);
            let violations = visit_active_rows(self);
            let violations: [f32; N] = from_fn(|lane| {
                if solved[lane] {
                    0.0
                } else {
                    violations[lane].max((self.rho * self.imbalances[lane]).abs())
                }
            });
            let worst = violations.into_iter().fold(0.0, f32::max);
            if is_full {
                // The tolerance is for the gap between the two sides, as in LIBSVM.
                solved = from_fn(|lane| violations[lane] <= tolerance / 2.0);
                self.open_lanes(solved, problems.len());
                (last_full_pass, goal) = (work, (0.05 * worst).max(0.4 * tolerance));
            }
            // What has got nowhere in a quarter of its time will not converge in the rest.
            let is_hopeless = 4 * work >= passes * rows && worst > 0.5;
            if !solved.contains(&false) || work >= passes * rows || is_hopeless {
                break;
            }

            if pass < PASSES_BEFORE_MOMENTUM || pass % PASSES_BETWEEN_PUSHES == 0 {
                for lane in (0..N).filter(|&lane| !solved[lane]) {
                    self.intercepts[lane] += self.rho * self.imbalances[lane];
                }
            }
            if pass == PASSES_BEFORE_MOMENTUM {
                self.earlier_alphas.copy_from_slice(&self.alphas);
                self.relaxation = RELAXATION;
                self.changes = [0.0; N];
            } else if pass > PASSES_BEFORE_MOMENTUM && pass % PASSES_BETWEEN_PUSHES == 0 {
                pushes =
                    from_fn(
                        |lane| {
                            if self.changes[lane] < 0.0 && !solved[lane] { pushes[lane] + 1.0 } else { 0.0 }
                        },
                    );
                self.changes = [0.0; N];
                push_active_rows(self, pushes.map(|pushes| pushes / (pushes + 3.0)));
                work += self.active;
            }
            // Looking at all rows after each twentyfold gain keeps the rest from being polished in vain.
            if worst <= goal || work - last_full_pass > WORK_BETWEEN_FULL_PASSES * rows {
                self.active = rows;
            }
        }
        Ok(solved)
    }

    fn open_lanes(&mut self, solved: [bool; N], problems: usize) {
        let lanes = |bits: usize| from_fn(|lane| f32::from(bits >> lane & 1 == 1 && !solved[lane]));
        self.open = (0..1 << problems).map(lanes).collect();
    }

    /// Optimises each active row's α in turn, and returns the largest violations that it met.
    #[inline(always)]
    fn visit_active_rows(&mut self) -> [f32; N] {
        let Self {
            inputs, upper, diagonal, rho, margins, mut intercepts, mut imbalances, mut changes, ..
        } = *self;
        let alphas = self.alphas.as_chunks_mut::<N>().0;
        let weights = self.weights.as_chunks_mut::<N>().0;
        let visits = &mut self.visits[..self.active];
        let (mut violations, mut squares, mut counts) = ([0.0; N], [0.0; N], [0.0; N]);
        let mut kept = 0;
        for at in 0..visits.len() {
            fetch_ahead(inputs, alphas, &visits[at..]);
            let Visit { row, sign, problems } = visits[at];
            let (row, sign, open) = (row as usize, f32::from(sign), self.open[usize::from(problems)]);
            let (alpha, products) = (alphas[row], inputs.dot_lanes(row, weights));
            let gradient: [f32; N] =
                from_fn(|lane| sign * (products[lane] + intercepts[lane]) - 1.0 + diagonal * alpha[lane]);
            // How hard the gradient pushes α against its bound.
            let pressure: [f32; N] = from_fn(|lane| {
                let at_upper = if alpha[lane] == upper { -gradient[lane] } else { 0.0 };
                if alpha[lane] == 0.0 { gradient[lane] } else { at_upper }
            });
            if !any_positive(from_fn(|lane| if pressure[lane] > margins[lane] { 0.0 } else { open[lane] })) {
                continue;
            }
            visits.swap(at, kept);
            kept += 1;

            let free: [f32; N] = from_fn(|lane| if pressure[lane] > 0.0 { 0.0 } else { open[lane] });
            let gradient: [f32; N] = from_fn(|lane| free[lane] * gradient[lane]);
            violations = from_fn(|lane| larger(violations[lane], gradient[lane].abs()));
            squares = from_fn(|lane| squares[lane] + gradient[lane] * gradient[lane]);
            counts = from_fn(|lane| counts[lane] + free[lane]);
            if !any_positive(free) {
                continue;
            }
            let curvature = inputs.squared_norms[row] + rho + diagonal;
            let inverse = self.relaxation / curvature;
            alphas[row] = from_fn(|lane| within(alpha[lane] - inverse * gradient[lane], upper));
            let step: [f32; N] = from_fn(|lane| alphas[row][lane] - alpha[lane]);
            let betas = from_fn(|lane| sign * step[lane]);
            inputs.add_lanes(row, weights, betas);
            intercepts = from_fn(|lane| intercepts[lane] + rho * betas[lane]);
            imbalances = from_fn(|lane| imbalances[lane] + betas[lane]);
            changes =
                from_fn(|lane| changes[lane] + step[lane] * (gradient[lane] + 0.5 * curvature * step[lane]));
        }
        (self.active, self.intercepts, self.imbalances, self.changes) =
            (kept, intercepts, imbalances, changes);
        // The largest violation would be a safer margin than half the mean one, but keeps several times as many rows.
        self.margins = from_fn(|lane| 0.5 * (squares[lane] / larger(counts[lane], 1.0)).sqrt());
        // A sum keeps a NaN that the comparisons have dropped.
        from_fn(|lane| if squares[lane].is_finite() { violations[lane] } else { f32::INFINITY })
    }

    /// Moves each active row's α on by these shares of its way since the last push.
    #[inline(always)]
    fn push_active_rows(&mut self, momenta: [f32; N]) {
        let Self { inputs, upper, diagonal, rho, mut intercepts, mut imbalances, mut changes, .. } = *self;
        let alphas = self.alphas.as_chunks_mut::<N>().0;
        let earlier_alphas = self.earlier_alphas.as_chunks_mut::<N>().0;
        let weights = self.weights.as_chunks_mut::<N>().0;
        let visits = &self.visits[..self.active];
        for (at, visit) in visits.iter().enumerate() {
            fetch_ahead(inputs, alphas, &visits[at..]);
            if let Some(later) = visits.get(at + AHEAD) {
                prefetch(&earlier_alphas[later.row as usize]);
            }
            let (row, sign) = (visit.row as usize, f32::from(visit.sign));
            let (alpha, earlier) = (alphas[row], earlier_alphas[row]);
            earlier_alphas[row] = alpha;
            // An α that has reached a bound stays there.
            let way: [f32; N] = from_fn(|lane| {
                if alpha[lane] == 0.0 || alpha[lane] == upper { 0.0 } else { alpha[lane] - earlier[lane] }
            });
            alphas[row] = from_fn(|lane| within(alpha[lane] + momenta[lane] * way[lane], upper));
            let step: [f32; N] = from_fn(|lane| alphas[row][lane] - alpha[lane]);
            if !any_positive(from_fn(|lane| step[lane].abs())) {
                continue;
            }
            let products = inputs.dot_lanes(row, weights);
            let curvature = inputs.squared_norms[row] + rho + diagonal;
            changes = from_fn(|lane| {
                let gradient = sign * (products[lane] + intercepts[lane]) - 1.0 + diagonal * alpha[lane];
                changes[lane] + step[lane] * (gradient + 0.5 * curvature * step[lane])
            });
            let betas = from_fn(|lane| sign * step[lane]);
            inputs.add_lanes(row, weights, betas);
            intercepts = from_fn(|lane| intercepts[lane] + rho * betas[lane]);
            imbalances = from_fn(|lane| imbalances[lane] + betas[lane]);
        }
        (self.intercepts, self.imbalances, self.changes) = (intercepts, imbalances, changes);
    }
}

/// The rows come in random order, so the processor cannot foresee them.
#[inline(always)]
fn fetch_ahead(inputs: &Inputs<'_>, alphas: &[[f32; N]], coming: &[Visit]) {
    if let Some(later) = coming.get(AHEAD) {
        prefetch(&alphas[later.row as usize]);
        inputs.features.lines.prefetch(later.row as usize);
    }
}

// These three are written so that each becomes one or two vector instructions.

#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn within(alpha: f32, upper: f32) -> f32 {
    let alpha = larger(alpha, 0.0);
    if alpha < upper { alpha } else { upper }
}

#[inline(always)]
fn any_positive(values: [f32; N]) -> bool {
    values.iter().fold(false, |any, &value| any | (value > 0.0))
}
