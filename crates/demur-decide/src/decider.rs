use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use demur_core::{LabelMatrix, LabelSets, Observer, Silent};
use ndarray::{Array1, Array2, ArrayView2};
use rayon::prelude::*;

use crate::label_by_label::{ANSWERS, LabelByLabel};
use crate::penalty::Charges;
use crate::profile::Sorter;
use crate::search::risk_of;
use crate::{
    Answer, Error, JointModel, LabelDistribution, Loss, MatrixPredictions, Outlook, Penalty, Prediction,
    Predictions, Profiler, Safeguards,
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
    pub(crate) profiler: Profiler,
    pub(crate) charges: Charges,
    pub(crate) safeguards: Option<Safeguards>,
}

/// One thread's working memory.
#[derive(Clone)]
pub(crate) struct Workspace {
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

    /// The same decider, but each row of probabilities is first turned into a distribution by this model.
    pub fn with_calibrator(self, model: Arc<dyn JointModel>) -> Result<Self, Error> {
        Ok(Self { profiler: self.profiler.with_calibrator(model)?, ..self })
    }

    /// The same decider, whose answers must then pass these safeguards.
    ///
    /// The [`Outlook`] is that of the answers that are left. Under a measure such as F1, withdrawing a likely 1 can
    /// raise the loss on the others, so `avoided_loss` may be negative.
    pub fn with_safeguards(self, safeguards: Safeguards) -> Result<Self, Error> {
        let safeguards = safeguards.checked(self.profiler.loss(), &self.charges, self.profiler.labels())?;
        Ok(Self { safeguards, ..self })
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
        self.clone().with_calibrator(Arc::new(distribution.clone()))?.decide(&distribution.marginals()?)
    }

    /// [`Self::decide_distribution`] for every row of a joint model's sets, in parallel.
    pub fn decide_sets(&self, sets: &LabelSets, observer: &dyn Observer) -> Result<MatrixPredictions, Error> {
        let decided = (0..sets.dim().0).into_par_iter().map(|row| {
            observer.check_cancelled()?;
            self.decide_distribution(&LabelDistribution::of_row(sets, row))
        });
        let decided: Vec<Prediction> = decided.collect::<Result<_, _>>()?;
        Ok(Predictions {
            answers: Array2::from_shape_fn(sets.dim(), |(row, label)| decided[row].answers[label]).into(),
            forced: Array2::from_shape_fn(sets.dim(), |(row, label)| decided[row].forced[label]).into(),
            outlooks: decided.iter().map(|prediction| prediction.outlook).collect(),
        })
    }

    /// [`Self::decide`] for every row of a matrix, in parallel.
    pub fn decide_rows(&self, probabilities: ArrayView2<'_, f64>) -> Result<Predictions, Error> {
        self.decide_rows_as(probabilities, |answer| answer, &Silent)
    }

    /// [`Self::decide_rows`], with each answer as `code` gives it, such as one byte, and an observer that can cancel.
    pub(crate) fn decide_rows_as<A: Copy + Send + Sync>(
        &self,
        probabilities: ArrayView2<'_, f64>,
        code: impl Fn(Answer) -> A + Sync,
        observer: &dyn Observer,
    ) -> Result<Predictions<Array2<A>>, Error> {
        let (rows, labels) = probabilities.dim();
        Error::check_count("probabilities in a row", self.profiler.labels(), labels)?;
        let values = LabelMatrix::from(probabilities);
        let codes = ANSWERS.map(&code);
        let (mut answers, mut forced) = (vec![codes[0]; rows * labels], vec![codes[0]; rows * labels]);
        let mut outlooks = vec![Outlook::default(); rows];

        let task_rows = self.profiler.rows_per_task();
        let task_cells = task_rows * labels;
        let rows_done = AtomicUsize::new(0);
        let tasks = (
            values.values().par_chunks(task_cells),
            answers.par_chunks_mut(task_cells),
            forced.par_chunks_mut(task_cells),
            outlooks.par_chunks_mut(task_rows),
        );
        let separable = self.separable_rule();
        let outcome = tasks.into_par_iter().try_for_each_with(
            (self.workspace(), Prediction::blank(labels)),
            |(workspace, uncoded), (values, answers, forced, outlooks)| {
                Error::check_probabilities(values)?;
                for (row, outlook) in outlooks.iter_mut().enumerate() {
                    let cells = row * labels..(row + 1) * labels;
                    let (values, answers, forced) =
                        (&values[cells.clone()], &mut answers[cells.clone()], &mut forced[cells]);
                    if let Some(rule) = &separable {
                        *outlook =
                            rule.decide_each(workspace.profiler.marginals(values)?, &codes, answers, forced);
                        continue;
                    }
                    *outlook =
                        self.decide_into(workspace, values, &mut uncoded.answers, &mut uncoded.forced)?;
                    for label in 0..labels {
                        answers[label] = code(uncoded.answers[label]);
                        forced[label] = code(uncoded.forced[label]);
                    }
                }
                let done = rows_done.fetch_add(outlooks.len(), Ordering::Relaxed) + outlooks.len();
                Ok(observer.step("deciding", done as f64 / rows as f64)?)
            },
        );
        if let Err(error) = outcome {
            // A task knows neither its place nor whether its fault is the first.
            Error::check_matrix(probabilities, labels)?;
            return Err(error);
        }
        let matrix = |cells| Array2::from_shape_vec((rows, labels), cells).expect("sized as rows × labels");
        Ok(Predictions { answers: matrix(answers), forced: matrix(forced), outlooks: Array1::from(outlooks) })
    }

    /// The rule, where it is so cheap that going through [`Answer`]s would take longer than deciding.
    fn separable_rule(&self) -> Option<LabelByLabel<'_>> {
        let Charges::ByLabel(charges) = &self.charges else { return None };
        let rule = LabelByLabel { errors: self.profiler.loss().error_costs(), charges };
        (rule.is_separable() && self.safeguards.is_none()).then_some(rule)
    }

    pub(crate) fn workspace(&self) -> Workspace {
        Workspace { profiler: self.profiler.clone(), sorter: Sorter::default() }
    }

    #[inline]
    pub(crate) fn decide_into(
        &self,
        Workspace { profiler, sorter }: &mut Workspace,
        probabilities: &[f64],
        answers: &mut [Answer],
        forced: &mut [Answer],
    ) -> Result<Outlook, Error> {
        let loss = self.profiler.loss();
        let (outlook, marginals) = match &self.charges {
            Charges::ByCount(charges) => {
                let (profile, marginals) = profiler.solve(probabilities)?;
                (profile.decide_into(charges, answers, forced), marginals)
            }
            Charges::ByLabel(charges) => {
                let (rule, marginals) = (
                    LabelByLabel { errors: loss.error_costs(), charges },
                    profiler.marginals(probabilities)?,
                );
                (rule.decide_into(marginals, answers, forced, sorter), marginals)
            }
        };
        let Some(safeguards) = &self.safeguards else { return Ok(outlook) };
        let charge = |answers: &[Answer]| {
            self.charges.on((0..answers.len()).filter(|&at| answers[at] == Answer::Abstain))
        };
        let complete_risk = outlook.expected_loss - charge(answers) + outlook.avoided_loss;
        if !safeguards.apply(marginals, answers) {
            return Ok(outlook);
        }
        let risk = risk_of(loss, answers, profiler.distribution(probabilities)?)?;
        Ok(Outlook {
            abstained: answers.iter().filter(|&&answer| answer == Answer::Abstain).count(),
            expected_loss: risk + charge(answers),
            avoided_loss: complete_risk - risk,
        })
    }
}
