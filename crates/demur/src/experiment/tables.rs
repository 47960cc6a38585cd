//! The rows that scoring gathers, and their files.

use demur_data::Frame;
use demur_data::files::Publication;
use demur_report::tables::{
    CalibrationRow, CredalFoldRow, CredalRow, DiagnosisRow, FoldRow, FrontierFoldRow, FrontierRow,
    LabelCalibrationRow, MetricsRow, RunRecord, SizeRow, SummaryRow, Table,
};
use serde::Serialize;

use crate::Error;

/// The files that every run may write at the top of its folder.
pub(crate) const FILES: [&str; 13] = [
    SummaryRow::FILE,
    FoldRow::FILE,
    SizeRow::FILE,
    CalibrationRow::FILE,
    FrontierRow::FILE,
    FrontierFoldRow::FILE,
    MetricsRow::FILE,
    LabelCalibrationRow::FILE,
    DiagnosisRow::FILE,
    CredalRow::FILE,
    CredalFoldRow::FILE,
    RunRecord::FILE,
    "report.html",
];

/// The rows of a run's tables. A table without rows has no file.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Tables {
    /// `summary.csv`.
    pub summary: Vec<SummaryRow>,
    /// `folds.csv`.
    pub folds: Vec<FoldRow>,
    /// `abstention-sizes.csv`.
    pub abstention_sizes: Vec<SizeRow>,
    /// `calibration.csv`.
    pub calibration: Vec<CalibrationRow>,
    /// `frontier.csv`.
    pub frontier: Vec<FrontierRow>,
    /// `frontier-folds.csv`.
    pub frontier_folds: Vec<FrontierFoldRow>,
    /// `metrics.csv`.
    pub metrics: Vec<MetricsRow>,
    /// `calibration-labels.csv`.
    pub calibration_labels: Vec<LabelCalibrationRow>,
    /// `diagnosis.csv`.
    pub diagnosis: Vec<DiagnosisRow>,
    /// `credal.csv`.
    pub credal: Vec<CredalRow>,
    /// `credal-folds.csv`.
    pub credal_folds: Vec<CredalFoldRow>,
}

/// The two tables that [`Results`](crate::experiment::Results) also holds as frames.
pub(crate) struct Frames {
    pub(crate) summary: Frame,
    pub(crate) credal: Frame,
}

impl Tables {
    pub(crate) fn publish(&self, publication: &mut Publication) -> Result<Frames, Error> {
        publish(&self.folds, publication)?;
        let summary = publish(&self.summary, publication)?;
        publish(&self.credal_folds, publication)?;
        let credal = publish(&self.credal, publication)?;
        publish(&self.abstention_sizes, publication)?;
        publish(&self.calibration, publication)?;
        publish(&self.frontier, publication)?;
        publish(&self.frontier_folds, publication)?;
        publish(&self.metrics, publication)?;
        publish(&self.calibration_labels, publication)?;
        publish(&self.diagnosis, publication)?;
        Ok(Frames { summary, credal })
    }
}

fn publish<T: Table>(rows: &[T], publication: &mut Publication) -> Result<Frame, Error> {
    let frame = demur_report::tables::to_frame(rows)?;
    if !rows.is_empty() {
        publication.add(T::FILE, &frame.to_csv()?)?;
    }
    Ok(frame)
}
