//! What a learner of a config is.

use std::path::PathBuf;

use demur_learn::credal::Strategy;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::experiment::EstimatorEntry;
use crate::experiment::noise::Noise;
use crate::model::LearnerOptions;

#[derive(Clone, Debug)]
pub(crate) enum Method {
    Probabilistic(LearnerOptions),
    /// One fit serves every s and strategy, so their lists make no grid.
    Credal {
        options: LearnerOptions,
        s: Vec<f64>,
        strategies: Vec<Strategy>,
    },
    Images(demur_vision::Options),
    /// A learner of the calling program.
    Estimator(EstimatorEntry),
    /// Probabilities or label sets from a model outside demur, which was trained under this noise.
    Ready {
        path: PathBuf,
        noise: Noise,
        has_sets: bool,
    },
}

impl Method {
    /// The options of a learner that trains on features.
    pub(crate) fn options(&self) -> Option<&LearnerOptions> {
        match self {
            Self::Probabilistic(options) | Self::Credal { options, .. } => Some(options),
            Self::Images(_) | Self::Estimator(_) | Self::Ready { .. } => None,
        }
    }

    /// Whether it is a joint model, which is decided by its label sets.
    pub(crate) fn gives_sets(&self) -> bool {
        match self {
            Self::Ready { has_sets, .. } => *has_sets,
            Self::Estimator(entry) => entry.estimator.gives_sets(),
            _ => self.options().is_some_and(LearnerOptions::gives_sets),
        }
    }

    pub(crate) fn jobs_per_fold(&self) -> usize {
        match self {
            Self::Ready { .. } => 0,
            Self::Images(options) => options.members,
            Self::Probabilistic(_) | Self::Credal { .. } | Self::Estimator(_) => 1,
        }
    }

    pub(crate) fn runs_under(&self, setting: Noise) -> bool {
        !matches!(self, Self::Ready { noise, .. } if *noise != setting)
    }
}

/// A table of every option. For a learner on features it is hashed into the keys of stored jobs, so it must not
/// change.
impl Serialize for Method {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let table = match self {
            Self::Probabilistic(options) => json!(options),
            Self::Credal { options, s, strategies } => {
                let mut table = json!(options);
                table["s"] = json!(s);
                table["strategy"] = strategies.iter().map(|strategy| strategy.name()).collect();
                table
            }
            Self::Images(options) => {
                let mut table = json!({});
                for (key, text) in options.settings() {
                    // These are given as text, and `run.json` has numbers and switches as such.
                    table[key] = serde_json::from_str(&text).unwrap_or(Value::String(text));
                }
                table["method"] = "cnn".into();
                table["description"] = options.description().into();
                table
            }
            Self::Estimator(entry) => {
                json!({ "method": "estimator", "description": entry.description, "fingerprint": entry.fingerprint })
            }
            Self::Ready { path, noise, has_sets } => {
                json!({ if *has_sets { "samples" } else { "probabilities" }: path.to_string_lossy(), "noise": noise })
            }
        };
        table.serialize(serializer)
    }
}
