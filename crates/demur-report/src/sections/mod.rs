//! The parts of a report. Each turns the results into its own findings, figures and tables.

mod both_papers;
mod calibration;
mod cost_panels;
mod credal;
mod curves;
mod gain;
mod images;
mod learners;
mod panels;
mod penalties;
mod sizes;

use crate::paper::claims;
use crate::results::Results;
use crate::section::Section;

pub(crate) fn all(results: &Results) -> Vec<Section> {
    let parts = [
        curves::section,
        penalties::section,
        learners::section,
        calibration::section,
        credal::section,
        both_papers::section,
        claims::section,
    ];
    let sections = parts.iter().map(|part| part(results));
    sections.filter(|section| !section.charts.is_empty() || !section.tables.is_empty()).collect()
}
