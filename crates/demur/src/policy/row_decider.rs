//! What decides rows under a policy.

use demur_core::Observer;
use demur_decide::calibrate::Calibrator;
use demur_decide::{Answer, Decider, Predictions};
use ndarray::{ArrayView2, Axis, CowArray, Ix2, concatenate, s};

use crate::Error;

/// It takes the probabilities of the policy's labels, followed by those of any that the policy does not know.
#[derive(Clone, Debug)]
pub(crate) struct RowDecider {
    pub(super) decider: Decider,
    pub(super) calibrator: Option<Calibrator>,
    pub(crate) known_labels: usize,
}

impl RowDecider {
    /// Takes the model's own probabilities, from which a joint calibrator makes more than their marginals.
    ///
    /// An unknown label goes to review in the rows that list it.
    pub(crate) fn decide<A: Copy + Send + Sync>(
        &self,
        probabilities: ArrayView2<'_, f64>,
        code: impl Fn(Answer) -> A + Sync,
        observer: &dyn Observer,
    ) -> Result<Predictions<A>, Error> {
        let (known, unknown) = probabilities.split_at(Axis(1), self.known_labels);
        let mut decided = self.decider.decide_rows_as(known, &code, observer)?;
        if unknown.ncols() == 0 {
            return Ok(decided);
        }
        let answers = unknown.mapv(|p| code(if p > 0.0 { Answer::Abstain } else { Answer::Label(false) }));
        decided.answers = concatenate![Axis(1), decided.answers, answers];
        decided.forced =
            concatenate![Axis(1), decided.forced, unknown.mapv(|p| code(Answer::Label(p > 0.5)))];
        for (outlook, listed) in decided.outlooks.iter_mut().zip(unknown.rows()) {
            outlook.abstained += listed.iter().filter(|&&p| p > 0.0).count();
            outlook.avoided_loss += listed.iter().map(|p| p.min(1.0 - p)).sum::<f64>();
        }
        Ok(decided)
    }

    /// The probabilities that the decisions rest on, which are those to show a reviewer.
    pub(crate) fn calibrated<'a>(
        &self,
        probabilities: ArrayView2<'a, f64>,
    ) -> Result<CowArray<'a, f64, Ix2>, Error> {
        let Some(calibrator) = &self.calibrator else { return Ok(probabilities.into()) };
        let known = calibrator.marginals(probabilities.slice(s![.., ..self.known_labels]))?;
        Ok(match probabilities.slice(s![.., self.known_labels..]) {
            unknown if unknown.ncols() == 0 => known.into(),
            unknown => concatenate![Axis(1), known, unknown].into(),
        })
    }
}
