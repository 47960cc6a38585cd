//! The rule for Hamming loss under SEP, which needs no risk profile.

use crate::loss::ErrorCosts;
use crate::penalty::LabelCharges;
use crate::profile::Sorter;
use crate::{Answer, Outlook, TIE};

/// The answers that this rule can give, in the order that [`LabelByLabel::decide_each`] takes their codes.
pub(crate) const ANSWERS: [Answer; 3] = [Answer::Label(false), Answer::Label(true), Answer::Abstain];

/// A decomposable loss with an additive penalty: a label is decided if that costs no more than abstaining.
pub(crate) struct LabelByLabel<'a> {
    pub(crate) errors: &'a ErrorCosts,
    pub(crate) charges: &'a LabelCharges,
}

impl LabelByLabel<'_> {
    /// Whether no label's answer depends on another's, so that [`Self::decide_each`] is the whole rule.
    pub(crate) fn is_separable(&self) -> bool {
        self.charges.cap >= self.charges.costs.len() && self.charges.open_cost == 0.0
    }

    /// Decides each label by itself, with no cap and no charge for opening the row. `codes` stand for [`ANSWERS`].
    #[inline]
    pub(crate) fn decide_each<A: Copy>(
        &self,
        probabilities: &[f64],
        codes: &[A; 3],
        answers: &mut [A],
        forced: &mut [A],
    ) -> Outlook {
        let mut outlook = Outlook::default();
        let inputs = probabilities.iter().zip(self.charges.costs.iter()).enumerate();
        for ((label, (&p, &cost)), (answer, forced)) in inputs.zip(answers.iter_mut().zip(forced)) {
            let (is_relevant, risk) = self.errors.best(label, p);
            let abstain = risk > cost + TIE;
            *forced = codes[usize::from(is_relevant)];
            *answer = codes[std::hint::select_unpredictable(abstain, 2, usize::from(is_relevant))];
            outlook.abstained += usize::from(abstain);

            // Which labels are uncertain is as good as random, and the compiler would choose between floats by a
            // branch, which trebles the time. This mask is the difference's sign: all ones just where `abstain` is.
            let mask = ((cost + TIE - risk).to_bits().cast_signed() >> 63).cast_unsigned();
            outlook.expected_loss += f64::from_bits((cost.to_bits() & mask) | (risk.to_bits() & !mask));
            outlook.avoided_loss += f64::from_bits(risk.to_bits() & mask);
        }
        outlook
    }

    pub(crate) fn decide_into(
        &self,
        probabilities: &[f64],
        answers: &mut [Answer],
        forced: &mut [Answer],
        sorter: &mut Sorter,
    ) -> Outlook {
        let (costs, cap, open_cost) = (&self.charges.costs[..], self.charges.cap, self.charges.open_cost);
        let mut outlook = self.decide_each(probabilities, &ANSWERS, answers, forced);
        if outlook.abstained > cap {
            // The abstentions that gain least are given up.
            let risk = |label: usize| self.errors.best(label, probabilities[label]).1;
            let gains = (0..answers.len()).map(|label| risk(label) - costs[label]);
            for label in sorter.ascending(gains).take(answers.len() - cap) {
                if answers[label] == Answer::Abstain {
                    answers[label] = forced[label];
                    outlook.expected_loss += risk(label) - costs[label];
                    outlook.avoided_loss -= risk(label);
                }
            }
            outlook.abstained = cap;
        }
        if open_cost > 0.0 && outlook.abstained > 0 {
            // These are the best abstentions if the row is opened at all, so it remains to ask whether it should be.
            outlook.expected_loss += open_cost;
            let risks = probabilities.iter().enumerate().map(|(label, &p)| self.errors.best(label, p).1);
            let complete_risk: f64 = risks.sum();
            if complete_risk <= outlook.expected_loss + TIE {
                answers.copy_from_slice(forced);
                outlook = Outlook { abstained: 0, expected_loss: complete_risk, avoided_loss: 0.0 };
            }
        }
        outlook
    }
}
