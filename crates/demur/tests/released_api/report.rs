use std::fmt::{Debug, Display};
use std::path::{Path, PathBuf};

use demur_report::*;

use crate::Plain;

released! {
    enum Error {
        NoFolders,
        NotARun { folder: PathBuf, problem: String, .. },
        RepeatedFolder(PathBuf),
        Table(demur_data::Error),
        Malformed { path: PathBuf, problem: String, .. },
        NewerFormat { path: PathBuf, format: u64, .. },
        Drawing(String),
        ..
    };
    impl Error: [Debug + std::error::Error + Display + From<demur_data::Error> + Send + Sync + Unpin];
}

released! {
    enum Figures { All, Svg, None, .. };
    impl Figures: [Clone + Copy + Debug + Default + PartialEq + Eq + Plain];
}

released! {
    struct File { path: String, bytes: Vec<u8>, .. };
    impl File: [Clone + Debug + PartialEq + Eq + Plain];
}

released! {
    impl Options: [Clone + Debug + Default + Plain];
    fn Options::figures(this: Options, figures: Figures) -> Options;
}

released! {
    struct Report { notices: Vec<String>, findings: Vec<String>, files: Vec<File>, .. };
    impl Report: [Clone + Debug + PartialEq + Eq + Plain];
    fn Report::from_folders(folders: impl IntoIterator<Item = impl AsRef<Path>>, options: &Options)
        -> Result<Report, Error>;
}

released! {
    impl TradeOff: [Clone + Debug + Plain];
    fn TradeOff::new(x_title: impl Into<String>, y_title: impl Into<String>) -> TradeOff;
    fn TradeOff::title(this: TradeOff, title: impl Into<String>) -> TradeOff;
    fn TradeOff::series(this: TradeOff, name: impl Into<String>, points: impl IntoIterator<Item = (f64,
        f64)>) -> TradeOff;
    fn TradeOff::y_target(this: TradeOff, name: impl Into<String>, y: f64) -> TradeOff;
    fn TradeOff::x_target(this: TradeOff, name: impl Into<String>, x: f64) -> TradeOff;
    fn TradeOff::chosen(this: TradeOff, name: impl Into<String>, point: (f64, f64)) -> TradeOff;
    fn TradeOff::svg(this: &TradeOff) -> Result<Vec<u8>, Error>;
    fn TradeOff::png(this: &TradeOff) -> Result<Vec<u8>, Error>;
}
