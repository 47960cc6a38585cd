use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use demur_core::{Observer, Silent};
use ndarray::{Array1, Array2, ArrayView2};
use rayon::prelude::*;

use crate::loss::ErrorCosts;
use crate::penalty::{Charges, LabelCharges};
use crate::profile::Sorter;
use crate::profiler::row_major;
use crate::search::risk_of;
use crate::{
    Answer, Error, JointModel, LabelDistribution, Loss, Outlook, Penalty, Prediction, Predictions, Profiler,
    Safeguards, TIE,
};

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
    safeguards: Option<Safeguards>,
}

/// One thread's working memory.
#[derive(Clone)]
struct Workspace {
    profiler: Profiler,
    sorter: Sorter,
}

impl Decider {
    /// Checks the loss and the penalty against each other and against the number of labels.
    pub fn new(loss: &Loss, penalty: &Penalty, labels: usize) -> Result<Self, Error> {
        Ok(Self {
            profiler: Profiler::new(loss, labels)?,
            charges: penalty.fastest_charges(loss, labels)?,
            safeguards: None,
        })
    }

    /// The same decider, but each row of probabilities first goes through this model, such as a calibrator.
    pub fn through(self, model: Arc<dyn JointModel>) -> Result<Self, Error> {
        Ok(Self { profiler: self.profiler.through(model)?, ..self })
    }

    /// The same decider, whose answers must then pass these safeguards.
    ///
    /// The [`Outlook`] is that of the answers that are left. Under a measure such as F1, withdrawing a likely 1 can
    /// raise the loss on the others, so `avoided_loss` may be negative.
    pub fn with_safeguards(self, safeguards: Safeguards) -> Result<Self, Error> {
        if safeguards.is_empty() {
            return Ok(Self { safeguards: None, ..self });
        }
        let (loss, labels) = (self.profiler.loss(), self.profiler.labels());
        safeguards.check(labels)?;
        if loss.is_rank() {
            let fix = "choose a loss that predicts labels, such as hamming";
            return Err(Error::Unsupported {
                what: "limiting the applied labels",
                loss: loss.to_string(),
                mend: fix,
            });
        }
        if self.charges.on(0..labels).is_infinite() {
            let expected = "left out where thresholds or a limit on applied labels send labels to review";
            return Err(Error::setting("a cap on abstentions", "given", expected));
        }
        Ok(Self { safeguards: Some(safeguards), ..self })
    }

    /// The prediction with the least expected generalised loss for one row.
    pub fn decide(&self, probabilities: &[f64]) -> Result<Prediction, Error> {
        self.profiler.check(probabilities)?;
        let mut prediction = Prediction::blank(probabilities.len());
        let Prediction { answers, forced, outlook } = &mut prediction;
        *outlook = self.decide_into(&mut self.workspace(), probabilities, answers, forced)?;
        Ok(prediction)
    }

    /// The prediction for one row whose labels need not be independent. Under any loss but Hamming it comes from
    /// a search: see [`Profiler::profile_distribution`].
    pub fn decide_distribution(&self, distribution: &LabelDistribution) -> Result<Prediction, Error> {
        let Workspace { mut profiler, mut sorter } = self.workspace();
        let mut prediction = Prediction::blank(profiler.labels());
        let Prediction { answers, forced, outlook } = &mut prediction;
        let profile = profiler.profile_distribution(distribution)?;
        *outlook = match &self.charges {
            Charges::ByCount(charges) => profile.decide_into(charges, answers, forced),
            Charges::ByLabel(charges) => {
                let rule = LabelByLabel { errors: self.profiler.loss().error_costs(), charges };
                rule.decide_into(&distribution.marginals()?, answers, forced, &mut sorter)
            }
        };
        if let Some(safeguards) = &self.safeguards {
            let charged = self.charge(answers);
            if safeguards.apply(&distribution.marginals()?, answers) {
                self.revise(outlook, charged, answers, distribution)?;
            }
        }
        Ok(prediction)
    }

    /// [`Self::decide`] for every row of a matrix, in parallel.
    pub fn decide_rows(&self, probabilities: ArrayView2<'_, f64>) -> Result<Predictions, Error> {
        self.decide_rows_as(probabilities, |answer| answer, &Silent)
    }

    /// [`Self::decide_rows`], with each answer as `code` gives it, such as one byte, and an observer that can cancel.
    pub fn decide_rows_as<A: Copy + Send>(
        &self,
        probabilities: ArrayView2<'_, f64>,
        code: impl Fn(Answer) -> A + Sync,
        observer: &dyn Observer,
    ) -> Result<Predictions<A>, Error> {
        let (rows, labels) = probabilities.dim();
        Error::check_count("probabilities in a row", self.profiler.labels(), labels)?;
        let values = row_major(probabilities);
        let mut answers = vec![code(Answer::Label(false)); rows * labels];
        let mut forced = vec![code(Answer::Label(false)); rows * labels];
        let mut outlooks = vec![Outlook::default(); rows];

        let task_rows = self.profiler.rows_per_task();
        let task_cells = task_rows * labels;
        let rows_done = AtomicUsize::new(0);
        let tasks = (
            values.par_chunks(task_cells),
            answers.par_chunks_mut(task_cells),
            forced.par_chunks_mut(task_cells),
            outlooks.par_chunks_mut(task_rows),
        );
        let blank = (self.workspace(), Prediction::blank(task_cells.min(values.len())));
        let outcome = tasks.into_par_iter().try_for_each_with(
            blank,
            |(workspace, uncoded), (values, answers, forced, outlooks)| {
                Error::check_probabilities(0, values)?;
                for (row, outlook) in outlooks.iter_mut().enumerate() {
                    let cells = row * labels..(row + 1) * labels;
                    *outlook = self.decide_into(
                        workspace,
                        &values[cells.clone()],
                        &mut uncoded.answers[cells.clone()],
                        &mut uncoded.forced[cells],
                    )?;
                }
                for (coded, uncoded) in [(answers, &uncoded.answers), (forced, &uncoded.forced)] {
                    for (coded, &answer) in coded.iter_mut().zip(uncoded) {
                        *coded = code(answer);
                    }
                }
                let done = rows_done.fetch_add(outlooks.len(), Ordering::Relaxed) + outlooks.len();
                Ok(observer.step("deciding", done as f64 / rows as f64)?)
            },
        );
        if let Err(error) = outcome {
            // A task knows neither its place nor whether its fault is the first.
            self.profiler.check_rows(probabilities)?;
            return Err(error);
        }
        let matrix = |cells| Array2::from_shape_vec((rows, labels), cells).expect("sized as rows × labels");
        Ok(Predictions { answers: matrix(answers), forced: matrix(forced), outlooks: Array1::from(outlooks) })
    }

    fn workspace(&self) -> Workspace {
        Workspace { profiler: self.profiler.clone(), sorter: Sorter::default() }
    }

    #[inline]
    fn decide_into(
        &self,
        Workspace { profiler, sorter }: &mut Workspace,
        probabilities: &[f64],
        answers: &mut [Answer],
        forced: &mut [Answer],
    ) -> Result<Outlook, Error> {
        let mut outlook = match &self.charges {
            Charges::ByCount(charges) => {
                profiler.solve(probabilities)?.profile.decide_into(charges, answers, forced)
            }
            Charges::ByLabel(charges) => {
                let rule = LabelByLabel { errors: self.profiler.loss().error_costs(), charges };
                rule.decide_into(profiler.marginals(probabilities)?, answers, forced, sorter)
            }
        };
        if let Some(safeguards) = &self.safeguards {
            let charged = self.charge(answers);
            if safeguards.apply(profiler.marginals(probabilities)?, answers) {
                self.revise(&mut outlook, charged, answers, profiler.distribution(probabilities)?)?;
            }
        }
        Ok(outlook)
    }

    fn charge(&self, answers: &[Answer]) -> f64 {
        self.charges.on((0..answers.len()).filter(|&label| answers[label] == Answer::Abstain))
    }

    /// Brings an outlook up to date with the answers that safeguards have left. `charged` was its penalty.
    fn revise(
        &self,
        outlook: &mut Outlook,
        charged: f64,
        answers: &[Answer],
        distribution: &LabelDistribution,
    ) -> Result<(), Error> {
        let complete_risk = outlook.expected_loss - charged + outlook.avoided_loss;
        let risk = risk_of(self.profiler.loss(), answers, distribution)?;
        *outlook = Outlook {
            abstained: answers.iter().filter(|&&answer| answer == Answer::Abstain).count(),
            expected_loss: risk + self.charge(answers),
            avoided_loss: complete_risk - risk,
        };
        Ok(())
    }
}

/// A decomposable loss with an additive penalty: a label is decided if that costs no more than abstaining.
pub(crate) struct LabelByLabel<'a> {
    pub(crate) errors: &'a ErrorCosts,
    pub(crate) charges: &'a LabelCharges,
}

impl LabelByLabel<'_> {
    pub(crate) fn decide_into(
        &self,
        probabilities: &[f64],
        answers: &mut [Answer],
        forced: &mut [Answer],
        sorter: &mut Sorter,
    ) -> Outlook {
        let (costs, cap, open_cost) = (&self.charges.costs[..], self.charges.cap, self.charges.open_cost);
        let mut outlook = Outlook::default();
        for (label, (&p, &cost)) in probabilities.iter().zip(costs).enumerate() {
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
