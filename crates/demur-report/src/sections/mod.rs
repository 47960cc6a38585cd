//! The parts of a report. Each turns the results into its own finding, figures and tables.

mod advice;
mod both_papers;
mod calibration;
mod comparison;
mod credal;
mod curves;
mod diagnosis;
mod frontiers;
mod gain;
mod learners;
mod learning_curves;
mod panels;
mod rules;
mod sizes;

use crate::results::Results;
use crate::section::Section;

/// In order of importance, since only the first findings are given.
pub(crate) fn all(results: &Results) -> Vec<Section> {
    let parts = [
        rules::section,
        advice::section,
        curves::section,
        diagnosis::section,
        learners::section,
        both_papers::section,
        credal::section,
        frontiers::section,
        learning_curves::section,
        calibration::section,
    ];
    parts.iter().map(|part| part(results)).collect()
}
