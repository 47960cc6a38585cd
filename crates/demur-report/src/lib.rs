//! Turns the result tables of demur's experiments into figures, tables, statistics and one HTML page.
//!
//! [`Report::from_folders`] reads the folders of one run or several and returns a [`Report`]: its findings in
//! a few sentences, and its [`File`]s in memory. Nothing is written to disk. [`Options`] says which figures
//! to draw, and how wide. Without a run, [`TradeOff`] draws a single chart and [`Handout`] a short page.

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
pub use words::{counted, distinct};
