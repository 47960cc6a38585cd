use std::fmt::{Debug, Display};
use std::path::{Path, PathBuf};

use demur_core::Labels;
use demur_core::ndarray::Array2;
use demur_vision::*;

use crate::Plain;

released! {
    impl Inputs: [Debug + Send + Sync + Unpin];
    fn Inputs::images_checksum(this: &Inputs) -> &str;
    fn Inputs::weights_checksum(this: &Inputs) -> &str;
    fn Inputs::key(this: &Inputs) -> String;
    fn Inputs::prepare(this: &Inputs, observer: Observer<'_>) -> Result<Prepared, Error>;
}

released! {
    for ['a] impl Member<'a>: [Debug + Send + Sync + Unpin];
    for ['a] fn Member::new(options: &Options, prepared: &'a Prepared, labels: usize, seed: u64)
        -> Result<Member<'a>, Error>;
    for ['a] fn Member::train(this: &mut Member<'a>, rows: &[usize], labels: &Labels,
        observer: Observer<'_>) -> Result<(), Error>;
    for ['a] fn Member::predict(this: &Member<'a>, rows: &[usize]) -> Result<Array2<f64>, Error>;
    for ['a] fn Member::to_safetensors(this: &Member<'a>) -> Result<Vec<u8>, Error>;
}

released! {
    impl Prepared: [Debug + Send + Sync + Unpin];
    fn Prepared::rows(this: &Prepared) -> usize;
    fn Prepared::to_bytes(this: &Prepared) -> Result<Vec<u8>, Error>;
    fn Prepared::from_bytes(bytes: &[u8]) -> Result<Prepared, Error>;
}

released! {
    enum Error {
        NotBuilt,
        UnknownOption { key: String, hint: String },
        InvalidOption { key: String, value: String, expected: &'static str },
        Device { device: &'static str, reason: String },
        Images { faults: Vec<(PathBuf, String)>, total: usize },
        Download { url: String, reason: String },
        Weights { path: PathBuf, reason: String },
        Architecture { path: PathBuf, encoder: &'static str, reason: String },
        Damaged(String),
        Mismatch(String),
        Diverged { epoch: usize, learning_rate: f64 },
        Backend(String),
        ..
    };
    impl Error: [Debug + std::error::Error + Display + Plain];
}

released! {
    impl Options: [Clone + Debug + PartialEq + Default + Plain];
    fn Options::set(this: &mut Options, key: &str, value: &str) -> Result<(), Error>;
    fn Options::relative_to(this: &mut Options, folder: &Path);
    fn Options::settings(this: &Options) -> Vec<(&'static str, String)>;
    fn Options::description(this: &Options) -> String;
    fn Options::members(this: &Options) -> usize;
    fn Options::epochs(this: &Options) -> usize;
}

released! {
    enum Progress {
        Downloaded { done: u64, total: Option<u64> },
        Checked { done: usize, total: usize },
        Prepared { done: usize, total: usize },
        Epoch { done: usize, total: usize, loss: f64 },
        ..
    };
    impl Progress: [Clone + Copy + Debug + PartialEq + Plain];
}

released! {
    fn available() -> Result<(), Error>;
    fn check(options: &Options, images: &[PathBuf], observer: Observer<'_>) -> Result<Inputs, Error>;
    for ['a] type Observer<'a> = &'a (dyn Fn(Progress) + Sync);
}
