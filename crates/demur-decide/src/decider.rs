use ndarray::{Array1, Array2, ArrayView2};
use rayon::prelude::*;

use crate::loss::ErrorCosts;
use crate::penalty::Charges;
use crate::{Answer, Error, Loss, Outlook, Penalty, Prediction, Predictions, Profiler, TIE};

/// A loss and a penalty, checked for K labels and ready to turn probabilities into predictions.
///
/// ```
/// use demur_decide::ndarray::array;
/// use demur_decide::{Answer, Cost, Decider, Loss, Penalty};
///
/// let decider = Decider::new(&Loss::HAMMING, &Penalty::sep(Cost::new(0.2)?), 3)?;
/// let predictions = decider.decide_rows(array![[0.9, 0.6, 0.1], [0.95, 0.02, 0.85]].view())?;
/// assert_eq!(predictions.answers[[0, 1]], Answer::Abstain);
/// assert_eq!(predictions.outlooks[1].abstained, 0);
/// # Ok::<(), demur_decide::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Decider {
    profiler: Profiler,
    charges: Charges,
}

impl Decider {
    /// Checks the loss and the penalty against each other and against the number of labels.
    pub fn new(loss: &Loss, penalty: &Penalty, labels: usize) -> Result<Self, Error> {
        Ok(Self { profiler: Profiler::new(loss, labels)?, charges: penalty.fastest_charges(loss, labels)? })
    }

    /// The prediction with the least expected generalised loss for one row.
    pub fn decide(&self, probabilities: &[f64]) -> Result<Prediction, Error> {
        self.profiler.check(probabilities)?;
        let mut prediction = Prediction::blank(probabilities.len());
        let Prediction { answers, forced, outlook } = &mut prediction;
        *outlook = self.decide_into(&mut self.profiler.clone(), probabilities, answers, forced);
        Ok(prediction)
    }

    /// The same for every row of a matrix, in parallel and with no allocation per row.
    pub fn decide_rows(&self, probabilities: ArrayView2<'_, f64>) -> Result<Predictions, Error> {
        let (rows, labels) = probabilities.dim();
        let probabilities = self.profiler.check_rows(probabilities)?;
        let mut answers = vec![Answer::Abstain; rows * labels];
        let mut forced = answers.clone();
        let mut outlooks = vec![Outlook::default(); rows];
        (
            probabilities.par_chunks(labels),
            answers.par_chunks_mut(labels),
            forced.par_chunks_mut(labels),
            &mut outlooks,
        )
            .into_par_iter()
            .with_min_len(self.profiler.rows_per_task())
            .for_each_with(self.profiler.clone(), |profiler, (row, answers, forced, outlook)| {
                *outlook = self.decide_into(profiler, row, answers, forced);
            });
        let matrix = |cells| Array2::from_shape_vec((rows, labels), cells).expect("sized as rows × labels");
        Ok(Predictions { answers: matrix(answers), forced: matrix(forced), outlooks: Array1::from(outlooks) })
    }

    fn decide_into(
        &self,
        profiler: &mut Profiler,
        probabilities: &[f64],
        answers: &mut [Answer],
        forced: &mut [Answer],
    ) -> Outlook {
        match &self.charges {
            Charges::ByCount(charges) => profiler.solve(probabilities).decide_into(charges, answers, forced),
            Charges::ByLabel { costs, cap } => {
                let rule = LabelByLabel { errors: self.profiler.loss().error_costs(), costs, cap: *cap };
                rule.decide_into(probabilities, answers, forced, profiler.sort_buffer())
            }
        }
    }
}

/// A decomposable loss with an additive penalty: a label is decided if that is no dearer than abstaining.
pub(crate) struct LabelByLabel<'a> {
    pub(crate) errors: &'a ErrorCosts,
    pub(crate) costs: &'a [f64],
    pub(crate) cap: usize,
}

impl LabelByLabel<'_> {
    pub(crate) fn decide_into(
        &self,
        probabilities: &[f64],
        answers: &mut [Answer],
        forced: &mut [Answer],
        sorter: &mut crate::profile::Sorter,
    ) -> Outlook {
        let mut outlook = Outlook::default();
        for (label, (&p, &cost)) in probabilities.iter().zip(self.costs).enumerate() {
            let (answer, risk) = self.errors.best(label, p);
            let abstain = risk > cost + TIE;
            // Which labels are uncertain is as good as random, so branches here would be mispredicted.
            let pick = |yes, no| std::hint::select_unpredictable(abstain, yes, no);
            forced[label] = Answer::Label(answer);
            answers[label] = std::hint::select_unpredictable(abstain, Answer::Abstain, Answer::Label(answer));
            outlook.abstained += usize::from(abstain);
            outlook.expected_loss += pick(cost, risk);
            outlook.avoided_loss += pick(risk, 0.0);
        }
        if outlook.abstained > self.cap {
            // The abstentions that gain least are given up.
            let risk = |label: usize| self.errors.best(label, probabilities[label]).1;
            let gains = (0..answers.len()).map(|label| risk(label) - self.costs[label]);
            for label in sorter.ascending(gains).take(answers.len() - self.cap) {
                if answers[label] == Answer::Abstain {
                    answers[label] = forced[label];
                    outlook.expected_loss += risk(label) - self.costs[label];
                    outlook.avoided_loss -= risk(label);
                }
            }
            outlook.abstained = self.cap;
        }
        outlook
    }
}
