//! The rows that scoring gathers, and their files.

use demur_data::files::Publication;
use demur_report::tables::{self, RunRecord, Table};
use serde::Serialize;

use crate::Error;

/// Lists a run's tables once, each as `field: the type of its rows`.
macro_rules! tables {
    ($($field:ident: $row:ident,)*) => {
        /// The files that every run may write at the top of its folder.
        pub(crate) const FILES: &[&str] = &[$(tables::$row::FILE,)* RunRecord::FILE, "report.html"];

        /// The rows of a run's tables. A table without rows has no file.
        #[derive(Clone, Debug, Default, Serialize)]
        pub struct Tables {
            $(
                #[doc = concat!("The table of [`tables::", stringify!($row), "`]s.")]
                pub $field: Vec<tables::$row>,
            )*
        }

        impl Tables {
            pub(crate) fn publish(&self, publication: &mut Publication) -> Result<(), Error> {
                $(if !self.$field.is_empty() {
                    tables::write(&self.$field, publication.stage(tables::$row::FILE)?)?;
                })*
                Ok(())
            }
        }
    };
}

tables! {
    summary: SummaryRow,
    folds: FoldRow,
    abstention_sizes: SizeRow,
    calibration: CalibrationRow,
    frontier: FrontierRow,
    frontier_folds: FrontierFoldRow,
    risk_coverage: RiskCoverageRow,
    effort: EffortRow,
    effort_folds: EffortFoldRow,
    bootstrap: BootstrapRow,
    metrics: MetricsRow,
    calibration_labels: LabelCalibrationRow,
    diagnosis: DiagnosisRow,
    credal: CredalRow,
    credal_folds: CredalFoldRow,
}
