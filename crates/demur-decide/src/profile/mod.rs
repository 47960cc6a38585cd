//! Risk profiles: for each number d of decided labels, the best prediction and its expected base loss.
//!
//! Under label independence every loss here has a best prediction of one shape (Nguyen and Hüllermeier, Lemmas 1
//! and 3): with the labels in a suitable order, it decides the first l and the last m = d − l. So a profile is an
//! order, and a risk and an l for each d. Labels that are coupled through their number keep that shape. Under
//! other dependence each prediction is listed.

mod best_by_size;
mod coupled;
mod cubic;
mod independent;
mod low_rank;
mod quadratic;
mod sorted;
mod tails;

use self::best_by_size::BestBySize;
pub(crate) use self::coupled::CoupledSolver;
pub use self::independent::Algorithm;
pub(crate) use self::independent::IndependentSolver;
pub(crate) use self::sorted::Sorter;
use crate::loss::Kind;
use crate::measure::Measure;
use crate::penalty::Charges;
use crate::{Answer, Error, Loss, Outlook, Penalty, Prediction, TIE, ZeroDivision};

/// A product of probabilities below this has lost digits in a risk, and soon falls within [`TIE`] of others.
const TINY_PRODUCT: f64 = 1e-6;

/// For one row and one loss, the least expected base loss with exactly d labels decided, for d = 0…K.
///
/// It does not depend on the penalty, so one profile answers every penalty and cost in O(K) each.
#[derive(Clone, Debug)]
pub struct RiskProfile {
    pub(crate) loss: Loss,
    pub(crate) order: Vec<usize>,
    /// Infinite where d is not allowed.
    pub(crate) risks: Vec<f64>,
    /// For each d, how many of the decided labels come from the front of `order`. In a labelling they get 1.
    pub(crate) front: Vec<usize>,
    /// The predictions that a search found, K answers for each d. Unless this is empty, `front` means nothing.
    pub(crate) listed: Vec<Answer>,
}

impl RiskProfile {
    pub(crate) fn blank(loss: &Loss, labels: usize) -> Self {
        Self {
            loss: loss.clone(),
            order: vec![0; labels],
            risks: vec![0.0; labels + 1],
            front: vec![0; labels + 1],
            listed: Vec::new(),
        }
    }

    /// The risk for each d from 0 to K. It is infinite where d is not allowed: a ranking of one label.
    pub fn risks(&self) -> &[f64] {
        &self.risks
    }

    /// The best prediction that decides exactly this many labels, if there is one.
    pub fn answers(&self, decided: usize) -> Option<Vec<Answer>> {
        self.risks.get(decided).filter(|risk| risk.is_finite())?;
        let mut answers = vec![Answer::Abstain; self.order.len()];
        self.write(decided, &mut answers);
        Some(answers)
    }

    /// The prediction with the least expected generalised loss. Ties go to deciding more labels.
    ///
    /// A penalty with costs per label is refused, since it matters there which labels are left out and not only
    /// how many. [`Decider`](crate::Decider) takes it.
    pub fn best(&self, penalty: &Penalty) -> Result<Prediction, Error> {
        let Charges::ByCount(charges) = penalty.charges(&self.loss, self.order.len())? else {
            return Err(Error::setting("a risk profile's penalty", "per label", "a function of the count"));
        };
        let mut prediction = Prediction::blank(self.order.len());
        prediction.outlook = self.decide_into(&charges, &mut prediction.answers, &mut prediction.forced);
        Ok(prediction)
    }

    /// The risks, with the charge for opening the row added to every size that leaves a label.
    pub(crate) fn write_risks_with_open_cost(&self, open_cost: f64, risks: &mut [f64]) {
        risks.copy_from_slice(&self.risks);
        for risk in &mut risks[..self.order.len()] {
            *risk += open_cost;
        }
    }

    /// How many labels to decide under these charges.
    #[inline]
    pub(crate) fn best_size(&self, charges: &[f64]) -> usize {
        let (risks, decided) = (&self.risks, best_size(&self.risks, charges, 1.0));
        if !matches!(self.loss.kind, Kind::Subset) || risks[decided] < 1.0 - TINY_PRODUCT {
            return decided;
        }
        // Such risks only look tied: each further label still multiplies the chance of a right row by less than 1.
        let is_better = |&fewer: &usize| charges[fewer] <= charges[decided] && risks[fewer] <= risks[decided];
        (0..decided).find(is_better).unwrap_or(decided)
    }

    /// Where the complete risk is a tiny product of these probabilities, or 1 less one, a number that still rises with
    /// that risk, and so orders rows whose costs are the same double. Otherwise 0. cal500's median product is 2e-12.
    pub(crate) fn tie_break(&self, marginals: &[f64]) -> f32 {
        let log_product =
            |factor: fn(f64) -> f64| marginals.iter().map(|&p| factor(p).ln()).sum::<f64>() as f32;
        let risk = self.risks[marginals.len()];
        match &self.loss.kind {
            _ if !self.listed.is_empty() => 0.0,
            Kind::Subset if risk > 1.0 - TINY_PRODUCT => -log_product(|p| p.max(1.0 - p)),
            // The only risk of these two is that they are 0/0.
            Kind::Measure(Measure::Recall, ZeroDivision::Zero) if risk < TINY_PRODUCT => {
                -1.0 / log_product(|p| 1.0 - p)
            }
            Kind::Measure(Measure::Specificity, ZeroDivision::Zero) if risk < TINY_PRODUCT => {
                -1.0 / log_product(|p| p)
            }
            _ => 0.0,
        }
    }

    pub(crate) fn decide_into(
        &self,
        charges: &[f64],
        answers: &mut [Answer],
        forced: &mut [Answer],
    ) -> Outlook {
        let (labels, decided) = (self.order.len(), self.best_size(charges));
        self.write(decided, answers);
        self.write(labels, forced);
        Outlook {
            abstained: labels - decided,
            expected_loss: self.risks[decided] + charges[decided],
            avoided_loss: self.risks[labels] - self.risks[decided],
        }
    }

    /// The further 1s and the further 0s of the prediction of size `to`, if it keeps all of the one of size `from`.
    pub(crate) fn further_labels(&self, from: usize, to: usize) -> Option<(&[usize], &[usize])> {
        if !self.listed.is_empty() || self.loss.is_rank() {
            return None;
        }
        let back = |decided: usize| self.order.len() - (decided - self.front[decided]);
        Some((self.order.get(self.front[from]..self.front[to])?, self.order.get(back(to)..back(from))?))
    }

    pub(crate) fn write(&self, decided: usize, answers: &mut [Answer]) {
        if !self.listed.is_empty() {
            answers.copy_from_slice(&self.listed[decided * answers.len()..][..answers.len()]);
            return;
        }
        let front = self.front[decided];
        let back = self.order.len() - (decided - front);
        answers.fill(Answer::Abstain);
        for (place, &label) in self.order[..front].iter().chain(&self.order[back..]).enumerate() {
            answers[label] = if self.loss.is_rank() {
                Answer::Position(place as u32 + 1)
            } else {
                Answer::Label(place < front)
            };
        }
    }
}

/// The last index at which risk + charge·scale is tied with the least such total.
#[inline]
pub(crate) fn best_size(risks: &[f64], charges: &[f64], scale: f64) -> usize {
    // Four running minima, because the compiler may not reorder a floating-point reduction itself.
    let lesser = |a: f64, b: f64| if b < a { b } else { a };
    let ((risk_blocks, risk_rest), (charge_blocks, charge_rest)) =
        (risks.as_chunks::<4>(), charges.as_chunks::<4>());
    let mut least = [f64::INFINITY; 4];
    for (risks, charges) in risk_blocks.iter().zip(charge_blocks) {
        least = std::array::from_fn(|lane| lesser(least[lane], risks[lane] + charges[lane] * scale));
    }
    let rest = risk_rest.iter().zip(charge_rest).map(|(risk, charge)| risk + charge * scale);
    let tied = rest.fold(lesser(lesser(least[0], least[1]), lesser(least[2], least[3])), lesser) + TIE;
    risks.iter().zip(charges).rposition(|(risk, charge)| risk + charge * scale <= tied).unwrap_or(0)
}

/// Σ aᵢ·bᵢ over the length of `a`.
#[inline(always)]
fn dot<S: pulp::Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a_vectors, _), (b_vectors, _)) = (S::as_simd_f64s(a), S::as_simd_f64s(&b[..a.len()]));
    let (a_blocks, b_blocks) = (a_vectors.as_chunks::<4>(), b_vectors.as_chunks::<4>());
    let mut sums = [simd.splat_f64s(0.0); 4];
    for (a, b) in a_blocks.0.iter().zip(b_blocks.0) {
        for lane in 0..4 {
            sums[lane] = simd.mul_add_e_f64s(a[lane], b[lane], sums[lane]);
        }
    }
    let mut sum = simd.add_f64s(simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3]));
    for (&a, &b) in a_blocks.1.iter().zip(b_blocks.1) {
        sum = simd.mul_add_e_f64s(a, b, sum);
    }
    let done = a_vectors.len() * S::F64_LANES;
    a[done..].iter().zip(&b[done..]).fold(simd.reduce_sum_f64s(sum), |sum, (a, b)| sum + a * b)
}
