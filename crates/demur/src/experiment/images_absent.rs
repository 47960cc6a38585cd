//! Stands in for `images.rs` in a build without the feature `vision`.

use std::path::PathBuf;

use demur_core::{Fold, Labels, Observer};
use demur_vision::Options;

use crate::Error;
use crate::experiment::outcome::Outcome;
use crate::experiment::store::Store;

#[derive(Debug)]
pub(crate) enum Images {}

impl Images {
    pub(crate) fn check(_: &Options, _: &[PathBuf], _: &dyn Observer) -> Result<Self, Error> {
        Err(Error::invalid(
            "this build of demur cannot train on images; build it with `cargo build --release --features vision` \
             (or `--features cuda` or `--features metal` for a GPU)",
        ))
    }

    pub(crate) fn key_inputs(&self, _: &Options) -> serde_json::Value {
        match *self {}
    }

    pub(crate) fn train(
        &self,
        _: &Options,
        _: &Fold,
        _: &Labels,
        _: u64,
        _: &Store,
        _: &dyn Observer,
    ) -> Result<Outcome, Error> {
        match *self {}
    }
}
