//! The same problems, solved one at a time by linfa-svm.

use linfa::Dataset;
use linfa::traits::Fit;
use linfa_svm::{Svm, SvmParams};
use ndarray::{Array1, aview1};

use super::{Dual, Machine, TOLERANCE};
use crate::fitted::Hyperplane;
use crate::plan::Link;
use crate::problem::{Problem, known_rows};

/// linfa-svm with either kernel. Its solution is the dual one.
pub(super) struct Rbf<'a> {
    problem: &'a Problem<'a>,
    link: &'a Link,
    params: SvmParams<f64, bool>,
    converged: bool,
}

impl<'a> Rbf<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, link: &'a Link, c: f64, gamma: f64) -> Self {
        // linfa's parameter is the kernel's width, 1 / γ.
        let params = Svm::params().pos_neg_weights(c, c).eps(TOLERANCE).gaussian_kernel(1.0 / gamma);
        Self { problem, link, params, converged: true }
    }

    fn fit(&mut self, signs: &[i8]) -> Option<Svm<f64, bool>> {
        let (inputs, targets) = self.problem.centred_dataset(self.link, signs);
        let fitted =
            self.params.fit(&Dataset::new(inputs, targets)).ok().filter(|fitted| fitted.rho.is_finite());
        // Its summary is the only place where linfa tells why it stopped.
        self.converged &= fitted.as_ref().is_some_and(|fitted| fitted.to_string().starts_with("Exited"));
        fitted
    }
}

impl Machine for Rbf<'_> {
    type Solution = Dual;

    fn solve(&mut self, signs: &[i8]) -> Dual {
        let mut dual = Dual { intercept: 0.0, betas: vec![0.0; signs.len()] };
        if let Some(fitted) = self.fit(signs) {
            dual.intercept = -fitted.rho;
            known_rows(signs).zip(fitted.alpha).for_each(|(row, beta)| dual.betas[row] = beta);
        }
        dual
    }

    fn score_held_out(&mut self, signs: &[i8], held_out: &[usize]) -> Vec<f64> {
        let Some(fitted) = self.fit(signs) else { return vec![0.0; held_out.len()] };
        let (all, _) = self.problem.centred_dataset(self.link, &vec![1; signs.len()]);
        held_out.iter().map(|&row| fitted.weighted_sum(&all.row(row)) - fitted.rho).collect()
    }

    fn converged(&self) -> bool {
        self.converged
    }
}

/// linfa-svm with the linear kernel, whose dual solution sums to a hyperplane.
pub(super) struct Linear<'a>(Rbf<'a>);

impl<'a> Linear<'a> {
    pub(super) fn new(problem: &'a Problem<'a>, link: &'a Link, c: f64) -> Self {
        let machine = Rbf::new(problem, link, c, 1.0);
        Self(Rbf { params: machine.params.linear_kernel(), ..machine })
    }
}

impl Machine for Linear<'_> {
    type Solution = Hyperplane;

    fn solve(&mut self, signs: &[i8]) -> Hyperplane {
        let Dual { intercept, betas } = self.0.solve(signs);
        let (all, _) = self.0.problem.centred_dataset(self.0.link, &vec![1; signs.len()]);
        let weights: Array1<f64> = all.t().dot(&aview1(&betas));
        Hyperplane { intercept, weights: weights.to_vec() }
    }

    fn score_held_out(&mut self, signs: &[i8], held_out: &[usize]) -> Vec<f64> {
        self.0.score_held_out(signs, held_out)
    }

    fn converged(&self) -> bool {
        self.0.converged
    }
}
