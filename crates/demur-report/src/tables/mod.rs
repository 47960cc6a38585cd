//! What an experiment writes and a report reads: the rows of the result tables, and `run.json`.
//!
//! Each table is one type of row, whose fields are its columns, in order. [`read`] and [`write`](write()) take
//! a table's file. Rows serialise flat, with the columns' names as keys.
//!
//! ```
//! use demur_report::tables::{RuleName, SummaryRow};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("summary.csv");
//! std::fs::write(
//!     &path,
//!     "dataset,learner,loss,labels,rule,sep_cost,generalised_loss,abstention\n\
//!      tickets,br+lr,hamming,5,sep,0.1,0.4,0.6\n",
//! )?;
//! let rows: Vec<SummaryRow> = demur_report::tables::read(&path)?;
//! assert_eq!(rows[0].point.rule, RuleName::SEP);
//! assert_eq!(rows[0].scores.abstention, Some(0.6));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod columns;
mod file;
mod mean;
mod names;
mod record;
mod row;
mod rows;

pub use columns::Table;
pub use demur_decide::ROW_EFFORTS;
pub use file::{read, read_each, write};
pub use mean::mean_over_folds;
pub use names::{Measure, ReviewAxis, RuleName, Statistic};
pub use record::{DatasetRecord, FailureRecord, JobRecord, RunRecord, SkippedRecord, Timings};
pub use row::Row;
pub use rows::bootstrap::{BootstrapRow, Samples};
pub use rows::calibration::{CalibrationRow, LabelCalibrationRow};
pub use rows::credal::{CredalFoldRow, CredalRow, CredalScores};
pub use rows::diagnosis::DiagnosisRow;
pub use rows::effort::{EffortFoldRow, EffortRow};
pub use rows::frontier::{FoldCurve, FrontierFoldRow, FrontierRow, RiskCoverageRow};
pub use rows::keys::{FoldKey, LossKey, PointKey, SettingKey};
pub use rows::metrics::{MeanMetrics, MetricsRow};
pub use rows::summary::{FoldRow, RuleScores, SizeRow, SummaryRow};
