//! Which learners and losses the first paper's figures show.

use demur_decide::Loss as Base;

use crate::results::{Loss, Setting};

/// The first paper's losses, in the order of its figures.
const LOSSES: [Base; 5] = [Base::HAMMING, Base::RANK, Base::SUBSET, Base::F1, Base::JACCARD];

/// The two learners that share a figure.
pub(crate) struct Family {
    /// How the claims name the family, and where the paper reports on it.
    pub(super) title: &'static str,
    pub(crate) halves: [&'static str; 2],
    first_figure: usize,
}

pub(crate) const FAMILIES: [Family; 2] = [
    Family { title: "LR (section 9.2)", halves: ["br+lr", "ecc+lr"], first_figure: 1 },
    Family { title: "SVM (Appendix E)", halves: ["br+svm", "ecc+svm"], first_figure: 8 },
];

impl Family {
    pub(crate) fn figure(&self, loss: &Loss) -> Option<usize> {
        Some(self.first_figure + position(loss)?)
    }
}

/// The loss's place among the first paper's, unless it is another or a variant.
pub(crate) fn position(loss: &Loss) -> Option<usize> {
    LOSSES.iter().position(|base| loss.is_plain(base))
}

/// Whether the setting is the paper's for this half of a figure. Large data sets use a linear kernel.
pub(crate) fn has_role(setting: &Setting, half: &str) -> bool {
    setting.noise.is_clean() && matches!(setting.learner.strip_prefix(half), Some("" | "-linear"))
}

/// An image learner's description as a sentence, with a warning if its encoder is not the paper's.
pub(crate) fn network(description: &str) -> String {
    format!(
        "{description}.{}",
        if description.contains("VGG16") { "" } else { " Nguyen and Hüllermeier use VGG16." }
    )
}
