use std::fmt;

use demur_core::{Decision, LabelMatrix};
use ndarray::{Array1, Array2};
use serde::{Serialize, Serializer};

/// What a prediction says of one label: a [`Decision`], or under rank loss a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Answer {
    /// Whether the label applies; written `1` or `0`.
    Label(bool),
    /// The label's place among the ranked ones, from 1 for the most relevant.
    Position(u32),
    /// The label is left to a person; written `?`.
    Abstain,
}

impl Answer {
    /// The same as a [`Decision`], unless it is a position.
    #[inline]
    pub fn decision(self) -> Option<Decision> {
        match self {
            Self::Label(relevant) => Some(relevant.into()),
            Self::Position(_) => None,
            Self::Abstain => Some(Decision::Abstain),
        }
    }
}

impl From<Decision> for Answer {
    #[inline]
    fn from(decision: Decision) -> Self {
        decision.answer().map_or(Self::Abstain, Self::Label)
    }
}

/// 1, 0 or the position, and `None` for an abstention.
impl Serialize for Answer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let number = match *self {
            Self::Label(relevant) => Some(u32::from(relevant)),
            Self::Position(position) => Some(position),
            Self::Abstain => None,
        };
        number.serialize(serializer)
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Label(relevant) => Decision::from(relevant).fmt(f),
            Self::Position(position) => position.fmt(f),
            Self::Abstain => Decision::Abstain.fmt(f),
        }
    }
}

/// The Bayes-optimal prediction for one row. It is displayed as its answers, such as `1 ? 0`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Prediction {
    /// One answer for each label.
    pub answers: Vec<Answer>,
    /// The best prediction without any abstention: what would be said if something had to be.
    pub forced: Vec<Answer>,
    /// What to expect of `answers`.
    pub outlook: Outlook,
}

impl Prediction {
    pub(crate) fn blank(labels: usize) -> Self {
        let answers = vec![Answer::Abstain; labels];
        Self { forced: answers.clone(), answers, outlook: Outlook::default() }
    }
}

impl fmt::Display for Prediction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.answers.iter().map(Answer::to_string).collect::<Vec<_>>().join(" "))
    }
}

/// The Bayes-optimal predictions for many rows; see [`Prediction`].
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions<M = Array2<Answer>> {
    /// Rows × labels.
    pub answers: M,
    /// The best predictions without any abstention, rows × labels.
    pub forced: M,
    /// What to expect of each row of `answers`.
    pub outlooks: Array1<Outlook>,
}

/// [`Predictions`] that are sparse if the probabilities are.
pub type MatrixPredictions<A = Answer> = Predictions<LabelMatrix<'static, A>>;

/// What to expect of one row's prediction, if its probabilities are right and its labels independent, or if its
/// [`LabelDistribution`](crate::LabelDistribution) is right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Outlook {
    /// The number of abstentions.
    pub abstained: usize,
    /// The expected generalised loss, penalty included.
    pub expected_loss: f64,
    /// The expected base loss that abstaining avoids: the row's priority for review.
    pub avoided_loss: f64,
}
