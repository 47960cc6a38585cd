//! Which learners and losses the first paper's figures show.

use crate::results::Outcome;
use crate::words::slug;

/// The paper's losses, in the order of its figures.
const LOSSES: [&str; 5] = ["hamming", "rank", "subset", "f1", "jaccard"];

/// The name of the figure that has this outcome, if it is one of the paper's. Large data sets use a linear kernel.
pub(crate) fn paper_figure(outcome: &Outcome) -> Option<String> {
    let Outcome { setting, loss, .. } = outcome;
    let position =
        LOSSES.iter().position(|&own| loss.measure == own && !loss.is_variant() && setting.is_clean())?;
    let first = match setting.learner.trim_end_matches("-linear") {
        _ if outcome.network.is_some() => return Some(format!("figure-06-{}", slug(&setting.learner))),
        "br+lr" | "ecc+lr" => 1,
        "br+svm" | "ecc+svm" => 8,
        _ => return None,
    };
    Some(format!("figure-{:02}-{}", first + position, loss.measure))
}

/// An image learner's description as a sentence, with a warning if its encoder is not the paper's.
pub(crate) fn paper_network(description: &str) -> String {
    let warning = if description.contains("VGG16") { "" } else { " Nguyen and Hüllermeier use VGG16." };
    format!("{description}.{warning}")
}
