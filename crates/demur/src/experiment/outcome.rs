//! What the store keeps of a job. It holds fields and variants by position, so they can only be appended.

use std::time::Instant;

use demur_core::{Decision, Features, LabelSets};
use demur_decide::calibrate::Calibrator;
use demur_learn::credal::{Bounds, Strategy};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::model::{Model, Setting};

#[derive(Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(crate) seconds: f64,
    pub(crate) unconverged: Vec<String>,
    pub(crate) output: Output,
}

impl Outcome {
    pub(crate) fn new(started: Instant, unconverged: Vec<String>, output: Output) -> Self {
        Self { seconds: started.elapsed().as_secs_f64(), unconverged, output }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Output {
    /// Test rows × labels.
    Probabilities(Vec<f64>),
    /// Strategies × values of s × test rows × labels.
    Credal(Vec<CredalAnswers>),
    /// The uncalibrated probabilities of a learner with inner stages, and what those settled.
    Staged(Vec<f64>, Stages),
    /// A joint model's probabilities and label sets, and what any inner stages settled.
    Sets(Vec<f64>, LabelSets, Option<Stages>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Stages {
    /// The values that `select` chose, as a JSON object.
    pub(crate) selected: String,
    pub(crate) calibrator: Option<Calibrator>,
    /// Where the calibrator had little to learn from.
    pub(crate) warnings: Vec<String>,
}

/// [`Stages::selected`] for these values.
pub(crate) fn selected_json(selected: &[Setting]) -> String {
    let values =
        selected.iter().map(|setting| (setting.key().to_owned(), serde_json::json!(setting.value())));
    serde_json::Value::Object(values.collect()).to_string()
}

impl Output {
    pub(crate) fn probabilities(probabilities: &Array2<f64>) -> Self {
        Self::Probabilities(probabilities.iter().copied().collect())
    }

    pub(crate) fn sets((marginals, sets): (Array2<f64>, LabelSets)) -> Self {
        Self::Sets(marginals.into_iter().collect(), sets, None)
    }

    pub(crate) fn with_stages(self, stages: Stages) -> Self {
        match self {
            Self::Sets(marginals, sets, _) => Self::Sets(marginals, sets, Some(stages)),
            plain => Self::Staged(plain.into_probabilities(), stages),
        }
    }

    pub(crate) fn stages(&self) -> Option<&Stages> {
        match self {
            Self::Staged(_, stages) | Self::Sets(_, _, Some(stages)) => Some(stages),
            _ => None,
        }
    }

    /// The probabilities, of which a credal chain has none.
    pub(crate) fn into_probabilities(self) -> Vec<f64> {
        match self {
            Self::Probabilities(all) | Self::Staged(all, _) | Self::Sets(all, ..) => all,
            Self::Credal(_) => Vec::new(),
        }
    }

    pub(crate) fn credal(
        model: &Model,
        test: &Features,
        s: &[f64],
        strategies: &[Strategy],
    ) -> Result<Self, Error> {
        let chain = model.credal_chain()?;
        let precise = chain.precise(test)?;
        let mut by_strategy = vec![Vec::new(); strategies.len()];
        for &s in s {
            for (&strategy, answers) in strategies.iter().zip(&mut by_strategy) {
                for (&bounds, &precise) in chain.bounds(test, s, strategy)?.iter().zip(&precise) {
                    answers.push(CredalAnswers::new(bounds, precise));
                }
            }
        }
        Ok(Self::Credal(by_strategy.concat()))
    }
}

/// All that scoring needs of one label's bounds, as four bits, in a sixteenth of their space.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct CredalAnswers(u8);

impl CredalAnswers {
    const DECIDED: u8 = 1;
    const MINIMAX: u8 = 2;
    const MINIMAX_ROUNDED: u8 = 4;
    const PRECISE: u8 = 8;

    fn new(bounds: Bounds, precise: bool) -> Self {
        let bits = [bounds.decision().is_decided(), bounds.minimax(), bounds.minimax_rounded(), precise];
        let masks = [Self::DECIDED, Self::MINIMAX, Self::MINIMAX_ROUNDED, Self::PRECISE];
        Self(bits.into_iter().zip(masks).map(|(is_set, mask)| u8::from(is_set) * mask).sum())
    }

    /// The partial prediction. Where the interval excludes 0, minimax is on its side.
    pub(crate) fn partial(self) -> Decision {
        if self.0 & Self::DECIDED != 0 { self.minimax() } else { Decision::Abstain }
    }

    pub(crate) fn minimax(self) -> Decision {
        (self.0 & Self::MINIMAX != 0).into()
    }

    pub(crate) fn minimax_rounded(self) -> Decision {
        (self.0 & Self::MINIMAX_ROUNDED != 0).into()
    }

    /// The precise chain's answer.
    pub(crate) fn precise(self) -> Decision {
        (self.0 & Self::PRECISE != 0).into()
    }
}
