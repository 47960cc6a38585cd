//! Sequential minimal optimisation with second-order working sets, after Fan, Chen and Lin, *Working set
//! selection using second order information for training support vector machines*. With βᵢ = yᵢ αᵢ it solves
//!
//! ```text
//! maximise Σ yᵢ βᵢ − ½ Σ βᵢ βⱼ K(xᵢ, xⱼ)   subject to Σ βᵢ = 0 and 0 ≤ yᵢ βᵢ ≤ C
//! ```
//!
//! The gradient is g = y − Kβ. At the optimum, no row whose β may rise has a larger g than one whose β may fall.
//! Rows that are left out stay in the gradient with β fixed at 0, so their scores come free.

use demur_core::Cancelled;

use super::kernel::KernelRows;
use super::solver::{Dual, DualSolver, TOLERANCE, tighter_tolerance};
use crate::problem::known_rows;
use crate::progress::Progress;
use crate::simd::{Aligned, vectorised};

/// Stands in for the curvature between two equal rows.
const MIN_CURVATURE: f32 = 1e-12;

/// The gradient is in single precision. It is computed anew after this many steps, and before stopping if the
/// steps' lengths add up to this many tolerances, so that its drift stays well below the tolerance.
const STEPS_BETWEEN_REFRESHES: usize = 50_000;
const TRUSTED_TRAVEL: f64 = 4e6;

const STEPS_BETWEEN_CANCEL_CHECKS: usize = 1024;

pub(super) struct Smo<'a> {
    kernel: KernelRows<'a>,
    progress: &'a Progress<'a>,
    c: f64,
    tolerance: f64,
    /// The targets of the link, including those of the rows held out.
    targets: Vec<i8>,
    betas: Vec<f64>,
    gradient: Aligned,
    /// Added to the gradient to take a row out of the running: 0 if its β may rise, else −∞.
    may_rise: Aligned,
    /// 0 if its β may fall, else +∞.
    may_fall: Aligned,
    travel: f64,
    /// The β and the gradient of the solution on all rows, from which the inner folds start.
    whole: (Vec<f64>, Vec<f32>),
    converged: bool,
}

impl<'a> Smo<'a> {
    pub(super) fn new(kernel: KernelRows<'a>, c: f64, progress: &'a Progress<'a>) -> Self {
        let [gradient, mut may_rise, mut may_fall] = [(); 3].map(|()| Aligned::zeros(kernel.stride()));
        may_rise.fill(f32::NEG_INFINITY);
        may_fall.fill(f32::INFINITY);
        let (targets, betas, whole) = Default::default();
        Self {
            kernel,
            progress,
            c,
            tolerance: TOLERANCE,
            targets,
            betas,
            gradient,
            may_rise,
            may_fall,
            travel: 0.0,
            whole,
            converged: true,
        }
    }

    fn bounds(&self, sign: i8) -> (f64, f64) {
        let limit = self.c * f64::from(sign);
        (limit.min(0.0), limit.max(0.0))
    }

    /// Sets a row's β, but not the gradient.
    fn place(&mut self, row: usize, sign: i8, beta: f64) {
        let (low, high) = self.bounds(sign);
        self.betas[row] = beta;
        self.may_rise[row] = if beta < high { 0.0 } else { f32::NEG_INFINITY };
        self.may_fall[row] = if beta > low { 0.0 } else { f32::INFINITY };
    }

    /// Sets a row's β, and the gradient.
    fn shift(&mut self, row: usize, sign: i8, beta: f64) {
        let change = beta - self.betas[row];
        self.place(row, sign, beta);
        if change != 0.0 {
            let slot = self.kernel.load(row, 0);
            subtract(&mut self.gradient, change as f32, self.kernel.get(slot));
            self.travel += change.abs();
        }
    }

    fn refresh(&mut self) {
        let mut exact: Vec<f64> = self.targets.iter().map(|&sign| f64::from(sign)).collect();
        for (row, &beta) in self.betas.iter().enumerate().filter(|&(_, &beta)| beta != 0.0) {
            let slot = self.kernel.load(row, 0);
            subtract_exactly(&mut exact, beta, self.kernel.get(slot));
        }
        self.gradient.iter_mut().zip(exact).for_each(|(entry, exact)| *entry = exact as f32);
        self.travel = 0.0;
    }

    /// Optimises from a feasible β, and returns the intercept.
    fn optimise(&mut self, signs: &[i8]) -> Result<f64, Cancelled> {
        let mut i = extreme(&self.gradient, &self.may_rise, 1.0);
        let mut exact = true;
        for steps in 1..=(100 * signs.len()).max(2_000_000) {
            if steps % STEPS_BETWEEN_CANCEL_CHECKS == 1 {
                self.progress.check_cancelled()?;
            }
            let slot_i = self.kernel.load(i, 0);
            let highest = self.gradient[i] + self.may_rise[i];
            let (j, violation) = partner(&self.gradient, &self.may_fall, self.kernel.get(slot_i), highest);
            let settled = f64::from(violation) < self.tolerance;
            if settled && exact && self.travel <= TRUSTED_TRAVEL * self.tolerance {
                return Ok(self.intercept());
            }
            if settled || steps % STEPS_BETWEEN_REFRESHES == 0 {
                if exact || !settled {
                    self.refresh();
                }
                (i, exact) = (extreme(&self.gradient, &self.may_rise, 1.0), true);
                continue;
            }

            let slot_j = self.kernel.load(j, 1);
            let curvature = (2.0 - 2.0 * self.kernel.get(slot_i)[j]).max(MIN_CURVATURE);
            let (ceiling, floor) = (self.bounds(signs[i]).1, self.bounds(signs[j]).0);
            let (room_i, room_j) = (ceiling - self.betas[i], self.betas[j] - floor);
            let step = f64::from((highest - self.gradient[j]) / curvature).min(room_i).min(room_j);
            self.place(i, signs[i], if step == room_i { ceiling } else { self.betas[i] + step });
            self.place(j, signs[j], if step == room_j { floor } else { self.betas[j] - step });
            self.travel += step;
            let rows = [self.kernel.get(slot_i), self.kernel.get(slot_j)];
            (i, exact) = (
                take_step(&mut self.gradient, &self.may_rise, rows, step as f32, highest - violation),
                false,
            );
            i = i.min(signs.len() - 1);
        }
        self.converged = false;
        Ok(self.intercept())
    }

    fn score(&self, row: usize, intercept: f64) -> f64 {
        f64::from(self.targets[row]) - f64::from(self.gradient[row]) + intercept
    }

    /// The mean gradient of the rows strictly within their bounds, or else the middle of the optimal range.
    fn intercept(&self) -> f64 {
        let (mut sum, mut free) = (0.0, 0.0);
        for ((&gradient, rise), fall) in self.gradient.iter().zip(&*self.may_rise).zip(&*self.may_fall) {
            let is_free = f64::from(rise == fall);
            (sum, free) = (sum + is_free * f64::from(gradient), free + is_free);
        }
        if free > 0.0 {
            return sum / free;
        }
        let ends =
            [extreme(&self.gradient, &self.may_rise, 1.0), extreme(&self.gradient, &self.may_fall, -1.0)];
        f64::from(self.gradient[ends[0]] + self.gradient[ends[1]]) / 2.0
    }
}

impl DualSolver for Smo<'_> {
    fn solve(&mut self, signs: &[i8]) -> Result<Dual, Cancelled> {
        self.targets = signs.to_vec();
        self.betas = vec![0.0; signs.len()];
        signs.iter().enumerate().for_each(|(row, &sign)| self.place(row, sign, 0.0));
        self.refresh();
        let intercept = loop {
            let intercept = self.optimise(signs)?;
            let scores: Vec<f64> = known_rows(signs).map(|row| self.score(row, intercept)).collect();
            match tighter_tolerance(self.tolerance, self.c, &scores) {
                Some(tolerance) if self.converged => self.tolerance = tolerance,
                _ => break intercept,
            }
        };
        self.whole = (self.betas.clone(), self.gradient.to_vec());
        Ok(Dual { intercept, betas: self.betas.clone() })
    }

    fn score_held_out(&mut self, signs: &[i8], held_out: &[usize]) -> Result<Vec<f64>, Cancelled> {
        self.gradient.copy_from_slice(&self.whole.1);
        self.travel = 0.0;
        signs.iter().enumerate().for_each(|(row, &sign)| self.place(row, sign, self.whole.0[row]));
        let mut owed: f64 = held_out.iter().map(|&row| self.betas[row]).sum();
        held_out.iter().for_each(|&row| self.shift(row, 0, 0.0));

        // The rows that most want to move that way restore Σβ = 0.
        while owed.abs() > 1e-12 * self.c {
            let (barriers, side) = if owed > 0.0 { (&self.may_rise, 1.0) } else { (&self.may_fall, -1.0) };
            let row = extreme(&self.gradient, barriers, side);
            if barriers[row] != 0.0 {
                break;
            }
            let (low, high) = self.bounds(signs[row]);
            let beta = (self.betas[row] + owed).clamp(low, high);
            owed -= beta - self.betas[row];
            self.shift(row, signs[row], beta);
        }
        let intercept = self.optimise(signs)?;
        Ok(held_out.iter().map(|&row| self.score(row, intercept)).collect())
    }

    fn tolerance(&self) -> f64 {
        self.tolerance
    }

    fn converged(&self) -> bool {
        self.converged
    }
}

/// The low bits of a key, which hold its row.
#[inline(always)]
fn row_bits(length: usize) -> i32 {
    (length.next_power_of_two() - 1) as i32
}

/// A value's leading bits with its row in the rest. Positive values keep their order as integers, so one integer
/// maximum, which vectorises, finds a row whose value is nearly the largest.
#[inline(always)]
fn key(value: f32, row: i32, row_bits: i32) -> i32 {
    (value.to_bits().cast_signed() & !row_bits) | row
}

vectorised! {
    /// Moves the gradient for βᵢ += step and βⱼ −= step. Returns the row that may rise whose gradient is nearly
    /// the furthest above `base`, or any row if none is above it.
    fn take_step(gradient: &mut [f32], may_rise: &[f32], rows: [&[f32]; 2], step: f32, base: f32) -> usize {
        let bits = row_bits(gradient.len());
        let (mut best, mut row) = (0, 0_i32);
        for (((entry, barrier), first), second) in gradient.iter_mut().zip(may_rise).zip(rows[0]).zip(rows[1]) {
            *entry -= step * (first - second);
            best = best.max(key(*entry - base + barrier, row, bits));
            row = row.wrapping_add(1);
        }
        (best & bits) as usize
    }

    /// The row that may fall whose pairing with a row of gradient `highest` gains nearly the most, and the largest
    /// violation against that row.
    fn partner(gradient: &[f32], may_fall: &[f32], kernel: &[f32], highest: f32) -> (usize, f32) {
        let bits = row_bits(gradient.len());
        let (mut best, mut widest, mut row) = (0, 0, 0_i32);
        for ((entry, barrier), kernel) in gradient.iter().zip(may_fall).zip(kernel) {
            let violation = highest - entry - barrier;
            let gain = violation * violation.abs() / (1.0 - kernel + MIN_CURVATURE);
            widest = widest.max(violation.to_bits().cast_signed());
            best = best.max(key(gain, row, bits));
            row = row.wrapping_add(1);
        }
        ((best & bits) as usize, f32::from_bits(widest.cast_unsigned()))
    }

    /// The first row at which side · (gradient + barrier) is exactly the largest.
    fn extreme(gradient: &[f32], barriers: &[f32], side: f32) -> usize {
        let ranks = gradient.iter().zip(barriers).map(|(entry, barrier)| {
            let bits = (side * (entry + barrier)).to_bits().cast_signed();
            bits ^ ((bits >> 31) & i32::MAX)
        });
        let best = ranks.clone().fold(i32::MIN, i32::max);
        ranks.enumerate().fold(u32::MAX, |first, (row, rank)| first.min(if rank == best { row as u32 } else { u32::MAX })) as usize
    }

    fn subtract(gradient: &mut [f32], beta: f32, kernel: &[f32]) {
        gradient.iter_mut().zip(kernel).for_each(|(entry, kernel)| *entry -= beta * kernel);
    }

    fn subtract_exactly(gradient: &mut [f64], beta: f64, kernel: &[f32]) {
        gradient.iter_mut().zip(kernel).for_each(|(entry, &kernel)| *entry -= beta * f64::from(kernel));
    }
}
