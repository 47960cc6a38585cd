//! What an experiment writes and a report reads: the rows of the result tables, and `run.json`.
//!
//! Each table is one type of row, whose fields are its columns, in order. [`to_frame`] writes rows and [`Sheet`]
//! reads them. Rows serialise flat, with the columns' names as keys.
//!
//! ```
//! use demur_results::{Rule, Sheet, SummaryRow};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("summary.csv");
//! std::fs::write(
//!     &path,
//!     "dataset,learner,loss,labels,rule,sep_cost,generalised_loss,abstention\n\
//!      tickets,br+lr,hamming,5,sep,0.1,0.4,0.6\n",
//! )?;
//! let rows: Vec<SummaryRow> = Sheet::read(&path)?.parse()?;
//! assert_eq!(rows[0].point.rule, Rule::SEP);
//! assert_eq!(rows[0].scores.abstention, Some(0.6));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod columns;
mod error;
mod mean;
mod names;
mod record;
mod rows;
mod sheet;

pub use columns::{Table, to_frame};
pub use error::Error;
pub use names::{Axis, Measure, Rule};
pub use record::{DatasetRecord, FailureRecord, JobRecord, RunRecord, SkippedRecord, Timings};
pub use rows::calibration::{CalibrationRow, LabelCalibrationRow};
pub use rows::credal::{CredalFoldRow, CredalRow, CredalScores};
pub use rows::diagnosis::DiagnosisRow;
pub use rows::frontier::{FoldCurve, FrontierFoldRow, FrontierRow};
pub use rows::keys::{Fold, LossKey, Point, Setting};
pub use rows::metrics::{Metrics, MetricsRow};
pub use rows::summary::{FoldRow, Scores, SizeRow, SummaryRow};
pub use sheet::{Row, Sheet};
