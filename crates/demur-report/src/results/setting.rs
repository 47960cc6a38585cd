//! What was trained: a data set, a learner, and what was done to the training rows.

use crate::words::significant;

/// What was done to the training labels.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Noise {
    pub(crate) kind: String,
    pub(crate) rate: f64,
    pub(crate) beta: Option<f64>,
}

impl Noise {
    pub(crate) fn is_clean(&self) -> bool {
        self.kind == "none"
    }

    /// "missing", or "flipping, β = 0.8".
    pub(crate) fn manner(&self) -> String {
        self.beta.map_or(self.kind.clone(), |beta| {
            format!("{}, β\u{a0}=\u{a0}{}", self.kind, significant(beta, 6))
        })
    }

    /// "40 %".
    pub(crate) fn amount(&self) -> String {
        format!("{}\u{a0}%", significant(100.0 * self.rate, 6))
    }

    pub(crate) fn title(&self) -> String {
        if self.is_clean() {
            "clean labels".to_owned()
        } else {
            format!("{} {}", self.amount(), self.manner())
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Setting {
    pub(crate) dataset: String,
    pub(crate) learner: String,
    pub(crate) noise: Noise,
    /// The share of each fold's training rows that was used.
    pub(crate) train_share: f64,
}

impl Setting {
    /// Whether both lie on one learning curve.
    pub(crate) fn differs_only_in_share(&self, other: &Self) -> bool {
        self.dataset == other.dataset && self.learner == other.learner && self.noise == other.noise
    }

    /// "br+lr on yeast".
    pub(crate) fn title(&self) -> String {
        format!("{} on {}", self.learner, self.task())
    }

    /// The learner, and the noise if there is any.
    pub(crate) fn arm(&self) -> String {
        if self.noise.is_clean() {
            self.learner.clone()
        } else {
            format!("{}, {}", self.learner, self.noise.title())
        }
    }

    /// The data set, and the noise if there is any.
    pub(crate) fn task(&self) -> String {
        if self.noise.is_clean() {
            self.dataset.clone()
        } else {
            format!("{} with {}", self.dataset, self.noise.title())
        }
    }
}

impl From<crate::tables::SettingKey> for Setting {
    fn from(cells: crate::tables::SettingKey) -> Self {
        let noise = Noise { kind: cells.noise, rate: cells.rate, beta: cells.beta };
        Self {
            dataset: cells.dataset,
            learner: cells.learner,
            noise,
            train_share: cells.train_share.unwrap_or(1.0),
        }
    }
}
