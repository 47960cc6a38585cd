//! Turns the result tables of demur's experiments into figures, tables, statistics and one HTML page.
//!
//! [`Report::from_folders`] reads the folders of one run or several and returns a [`Report`]: its findings in
//! a few sentences, and its [`File`]s in memory. Nothing is written to disk. [`Options`] says which figures
//! to draw, and how wide. Without a run, [`TradeOff`] draws a single chart and [`Handout`] a short page.
//!
//! ```
//! use demur_report::{Options, Report};
//!
//! let run = tempfile::tempdir()?;
//! std::fs::write(
//!     run.path().join("summary.csv"),
//!     "dataset,learner,loss,labels,rule,sep_cost,generalised_loss,abstention\n\
//!      tickets,br+lr,hamming,5,mlc,0,1.0,0\n\
//!      tickets,br+lr,hamming,5,sep,0.1,0.4,0.6\n\
//!      tickets,br+lr,hamming,5,sep,0.3,0.9,0.2\n",
//! )?;
//! let report = Report::from_folders([run.path()], &Options::default())?;
//! assert!(report.files.iter().any(|file| file.path == "figures/curves-hamming.png"));
//! println!("{}", report.findings.join("\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod handout;
mod notices;
mod page;
mod paper;
mod plot;
mod report;
mod results;
mod section;
mod sections;
mod statistics;
mod table;
pub mod tables;
mod trade_off;
mod words;

pub use error::Error;
pub use handout::{Handout, HandoutPart};
pub use plot::Width;
pub use report::{Figures, File, Options, Report};
pub use trade_off::TradeOff;
