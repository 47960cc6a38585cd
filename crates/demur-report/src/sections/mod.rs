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

use crate::plot::Width;
use crate::results::Results;
use crate::section::Section;

/// In order of importance, since only the first findings are given. Without a width there are no figures.
pub(crate) fn all(results: &Results, width: Option<Width>) -> Vec<Section> {
    let parts = [
        rules::fill,
        advice::fill,
        curves::fill,
        diagnosis::fill,
        learners::fill,
        both_papers::fill,
        credal::fill,
        frontiers::fill,
        learning_curves::fill,
        calibration::fill,
        crate::paper::claims,
    ];
    let mut sections = Vec::new();
    for fill in parts {
        fill(sections.push_mut(Section { width, ..Section::default() }), results);
    }
    sections
}
