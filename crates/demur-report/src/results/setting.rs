//! A setting in words.

use crate::tables::SettingKey;
use crate::words::significant;

impl SettingKey {
    pub(crate) fn is_clean(&self) -> bool {
        self.noise == "none"
    }

    /// "missing", or "flipping, β = 0.8".
    pub(crate) fn noise_kind(&self) -> String {
        let beta = self.beta.map(|beta| format!(", β\u{a0}=\u{a0}{}", significant(beta, 6)));
        self.noise.clone() + &beta.unwrap_or_default()
    }

    /// "40 %".
    pub(crate) fn noise_rate(&self) -> String {
        format!("{}\u{a0}%", significant(100.0 * self.rate, 6))
    }

    pub(crate) fn noise_title(&self) -> String {
        self.noise_words().unwrap_or_else(|| "clean labels".to_owned())
    }

    fn noise_words(&self) -> Option<String> {
        (!self.is_clean()).then(|| format!("{} {}", self.noise_rate(), self.noise_kind()))
    }

    /// The share of each fold's training rows that was used.
    pub(crate) fn share(&self) -> f64 {
        self.train_share.unwrap_or(1.0)
    }

    /// "br+lr on yeast".
    pub(crate) fn title(&self) -> String {
        format!("{} on {}", self.learner, self.task())
    }

    /// The learner, and the noise if there is any.
    pub(crate) fn method(&self) -> String {
        self.noise_words().map_or(self.learner.clone(), |noise| format!("{}, {noise}", self.learner))
    }

    /// The data set, and the noise if there is any.
    pub(crate) fn task(&self) -> String {
        self.noise_words().map_or(self.dataset.clone(), |noise| format!("{} with {noise}", self.dataset))
    }
}
