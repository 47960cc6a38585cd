//! What decides rows under a policy.

use std::sync::Arc;

use demur_core::{LabelMatrix, LabelSets, Observer};
use demur_decide::{Answer, MatrixDecider, MatrixPredictions};

use crate::Error;

/// It takes the probabilities of the policy's labels, followed by those of any that the policy does not know.
#[derive(Clone, Debug)]
pub(crate) struct RowDecider {
    pub(super) decider: Arc<MatrixDecider>,
    pub(crate) known_labels: usize,
}

impl RowDecider {
    /// Takes the model's own probabilities, from which a joint calibrator makes more than their marginals.
    ///
    /// An unknown label goes to review in the rows that list it.
    pub(crate) fn decide<A: Copy + Send + Sync>(
        &self,
        probabilities: &LabelMatrix<'_, f64>,
        code: impl Fn(Answer) -> A + Sync,
        observer: &dyn Observer,
    ) -> Result<MatrixPredictions<A>, Error> {
        if probabilities.ncols() == self.known_labels {
            return Ok(self.decider.decide(probabilities, code, observer)?);
        }
        let known = probabilities.first_labels(self.known_labels);
        let MatrixPredictions { answers, forced, mut outlooks } =
            self.decider.decide(&known, |answer| answer, observer)?;
        for (row, outlook) in outlooks.iter_mut().enumerate() {
            for (_, p) in self.unknown(probabilities, row) {
                outlook.abstained += 1;
                outlook.avoided_loss += p.min(1.0 - p);
            }
        }
        let no = Answer::Label(false);
        Ok(MatrixPredictions {
            answers: self.with_unknown(&answers, probabilities, no, |_| Answer::Abstain).map(&code),
            forced: self.with_unknown(&forced, probabilities, no, |p| Answer::Label(p > 0.5)).map(&code),
            outlooks,
        })
    }

    /// Takes a joint model's sets, of just the policy's labels.
    pub(crate) fn decide_sets(
        &self,
        sets: &LabelSets,
        observer: &dyn Observer,
    ) -> Result<MatrixPredictions, Error> {
        Ok(self.decider.dense()?.decide_sets(sets, observer)?)
    }

    /// The probabilities that the decisions rest on, which are those to show a reviewer.
    pub(crate) fn calibrated<'a>(
        &self,
        probabilities: &'a LabelMatrix<'_, f64>,
    ) -> Result<LabelMatrix<'a, f64>, Error> {
        if probabilities.ncols() == self.known_labels {
            return Ok(self.decider.calibrated(probabilities)?);
        }
        let known = probabilities.first_labels(self.known_labels);
        Ok(self.with_unknown(&self.decider.calibrated(&known)?, probabilities, 0.0, |p| p))
    }

    pub(crate) fn keeps_zeros(&self) -> bool {
        self.decider.keeps_zeros()
    }

    /// A row's scores for labels that the policy does not know.
    pub(crate) fn unknown<'a>(
        &self,
        probabilities: &'a LabelMatrix<'_, f64>,
        row: usize,
    ) -> impl Iterator<Item = (usize, f64)> + 'a {
        let known_labels = self.known_labels;
        probabilities.row(row).listed().filter(move |&(label, p)| label >= known_labels && p > 0.0)
    }

    /// The `known` labels' values, followed by what `of_score` makes of the unknown scores, and `unlisted` for the rest.
    fn with_unknown<T: Copy + PartialEq>(
        &self,
        known: &LabelMatrix<'_, T>,
        probabilities: &LabelMatrix<'_, f64>,
        unlisted: T,
        of_score: impl Fn(f64) -> T,
    ) -> LabelMatrix<'static, T> {
        let mut all = known.empty_like(probabilities.ncols());
        for (row, own) in known.rows().enumerate() {
            let own = own.find(|value| value != unlisted).map(|label| (label, own.get(label)));
            let unknown = self.unknown(probabilities, row).map(|(label, p)| (label, of_score(p)));
            all.push_row(own.chain(unknown), unlisted);
        }
        all
    }
}
