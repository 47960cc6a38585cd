//! The same problems, solved one at a time by linfa-svm.

use demur_core::Cancelled;
use linfa::Dataset;
use linfa::traits::Fit;
use linfa_svm::{Svm, SvmParams};

use super::solver::{Dual, DualSolver, TOLERANCE, tighter_tolerance};
use crate::plan::Link;
use crate::problem::{Problem, known_rows};

pub(super) struct Machine<'a> {
    problem: &'a Problem<'a>,
    link: &'a Link,
    params: SvmParams<f64, bool>,
    /// The C, if the kernel is RBF and so may call for a tighter tolerance.
    rbf_c: Option<f64>,
    tolerance: f64,
    converged: bool,
}

impl<'a> Machine<'a> {
    /// Without a γ, the kernel is linear.
    pub(super) fn new(problem: &'a Problem<'a>, link: &'a Link, c: f64, gamma: Option<f64>) -> Self {
        let params = Svm::params().pos_neg_weights(c, c).linear_kernel();
        // linfa's parameter is the kernel's width, 1 / γ.
        let params = gamma.map_or(params.clone(), |gamma| params.gaussian_kernel(1.0 / gamma));
        Self { problem, link, params, rbf_c: gamma.map(|_| c), tolerance: TOLERANCE, converged: true }
    }

    fn fit(&mut self, signs: &[i8]) -> Result<Option<Svm<f64, bool>>, Cancelled> {
        self.problem.progress.check_cancelled()?;
        let (inputs, targets) = self.problem.centred_dataset(self.link, signs);
        let fitted = self
            .params
            .clone()
            .eps(self.tolerance)
            .fit(&Dataset::new(inputs, targets))
            .ok()
            .filter(|fitted| fitted.rho.is_finite());
        // Its summary is the only place where linfa tells why it stopped.
        self.converged &= fitted.as_ref().is_some_and(|fitted| fitted.to_string().starts_with("Exited"));
        Ok(fitted)
    }

    fn scores(&self, fitted: &Svm<f64, bool>, rows: impl Iterator<Item = usize>) -> Vec<f64> {
        let (all, _) = self.problem.centred_dataset(self.link, &vec![1; self.problem.rows()]);
        rows.map(|row| fitted.weighted_sum(&all.row(row)) - fitted.rho).collect()
    }

    fn dual(fitted: Option<Svm<f64, bool>>, signs: &[i8]) -> Dual {
        let mut dual = Dual { intercept: 0.0, betas: vec![0.0; signs.len()] };
        if let Some(fitted) = fitted {
            dual.intercept = -fitted.rho;
            known_rows(signs).zip(fitted.alpha).for_each(|(row, beta)| dual.betas[row] = beta);
        }
        dual
    }
}

impl DualSolver for Machine<'_> {
    fn solve(&mut self, signs: &[i8]) -> Result<Dual, Cancelled> {
        loop {
            let fitted = self.fit(signs)?;
            // A sample of the rows shows the scores' spread.
            let sample = known_rows(signs).step_by(signs.len().div_ceil(256));
            let scores = fitted.as_ref().filter(|_| self.converged).map(|fitted| self.scores(fitted, sample));
            match scores.and_then(|scores| tighter_tolerance(self.tolerance, self.rbf_c?, &scores)) {
                Some(tolerance) => self.tolerance = tolerance,
                None => return Ok(Self::dual(fitted, signs)),
            }
        }
    }

    fn score_held_out(&mut self, signs: &[i8], held_out: &[usize]) -> Result<Vec<f64>, Cancelled> {
        let Some(fitted) = self.fit(signs)? else { return Ok(vec![0.0; held_out.len()]) };
        Ok(self.scores(&fitted, held_out.iter().copied()))
    }

    fn tolerance(&self) -> f64 {
        self.tolerance
    }

    fn converged(&self) -> bool {
        self.converged
    }
}
