//! The parts of a report. Each turns the results into its own findings, figures and tables.

mod advice;
mod baselines;
mod both_papers;
mod calibration;
mod cost_panels;
mod credal;
mod curves;
mod diagnosis;
mod frontier_panels;
mod gain;
mod images;
mod interpolated;
mod learners;
mod learning_curves;
mod metrics;
mod panels;
mod penalties;
mod sizes;
mod verdicts;

use crate::paper::claims;
use crate::results::Results;
use crate::section::Section;

pub(crate) fn all(results: &Results) -> Vec<Section> {
    let parts = [
        advice::section,
        curves::section,
        diagnosis::section,
        penalties::section,
        learners::section,
        learning_curves::section,
        calibration::section,
        credal::section,
        both_papers::section,
        claims::section,
    ];
    let sections = parts.iter().map(|part| part(results));
    sections.filter(|it| it.answer.is_some() || !it.charts.is_empty() || !it.tables.is_empty()).collect()
}
