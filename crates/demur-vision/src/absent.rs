//! The engine's public items in a build without it. No value of these types can be made.

use std::convert::Infallible;
use std::path::PathBuf;

use demur_core::Labels;
use ndarray::Array2;

use crate::{Error, Notify, Options};

/// Reads every image and the weights. Without the feature `vision`, it gives [`Error::NotBuilt`].
pub fn check(_options: &Options, _images: &[PathBuf], _notify: Notify) -> Result<Inputs, Error> {
    Err(Error::NotBuilt)
}

/// Downloads the weights. Without the feature `vision`, it gives [`Error::NotBuilt`].
pub fn fetch_weights(_options: &Options, _observer: &dyn demur_core::Observer) -> Result<(), Error> {
    Err(Error::NotBuilt)
}

/// Images and weights that have passed [`check`].
#[derive(Debug)]
pub struct Inputs(Infallible);

impl Inputs {
    /// The SHA-256 of the images.
    pub fn images_checksum(&self) -> &str {
        match self.0 {}
    }

    /// The SHA-256 of the weights.
    pub fn weights_checksum(&self) -> &str {
        match self.0 {}
    }

    /// A name under which to keep the result of [`prepare`](Self::prepare).
    pub fn key(&self) -> String {
        match self.0 {}
    }

    /// Runs the frozen part on every image.
    pub fn prepare(&self, _notify: Notify) -> Result<Prepared, Error> {
        match self.0 {}
    }
}

/// The frozen part's output for every image.
#[derive(Debug)]
pub struct Prepared(Infallible);

impl Prepared {
    /// The bytes to keep.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        match self.0 {}
    }

    /// Reads them again. Without the feature `vision`, it gives [`Error::NotBuilt`].
    pub fn from_bytes(_bytes: &[u8]) -> Result<Self, Error> {
        Err(Error::NotBuilt)
    }
}

/// One network of an ensemble.
#[derive(Debug)]
pub struct Member<'a>(&'a Prepared);

impl<'a> Member<'a> {
    /// An untrained network.
    pub fn new(
        _options: &Options,
        prepared: &'a Prepared,
        _labels: usize,
        _seed: u64,
    ) -> Result<Self, Error> {
        Ok(Self(prepared))
    }

    /// The same network, whose training this observer can cancel.
    pub fn cancelled_by(self, _observer: &'a dyn demur_core::Observer) -> Self {
        self
    }

    /// Trains on these images.
    pub fn train(&mut self, _rows: &[usize], _labels: &Labels, _notify: Notify) -> Result<Vec<f64>, Error> {
        match self.0.0 {}
    }

    /// The probabilities for these images.
    pub fn predict(&self, _rows: &[usize]) -> Result<Array2<f64>, Error> {
        match self.0.0 {}
    }
}
