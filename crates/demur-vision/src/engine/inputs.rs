//! The check before training, and the one pass through the frozen part.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use candle_core::safetensors::load_buffer;
use candle_core::{DType, Device, Tensor};
use demur_core::{Event, Observer};
use demur_data::files::sha256_hex;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::architecture::{Architecture, SIDE};
use super::network::{Network, Tensors};
use super::weights::Weights;
use super::{images, open_device};
use crate::options::Encoder;
use crate::{Error, Options};

/// An error names this many images, and not the thousands that a wrong folder gives.
const MAX_LISTED: usize = 20;
/// Goes into the key of [`Prepared`]. Its number goes up whenever the same inputs would give other features.
const FORMAT: &str = "demur-prepared-1";

/// Images and weights that have passed [`check`].
#[derive(Debug)]
pub struct Inputs {
    options: Options,
    device: Device,
    images: Vec<PathBuf>,
    /// A SHA-256, in hexadecimal, of the images' bytes in order. Their names do not count.
    pub images_checksum: String,
    weights: Weights,
}

/// The frozen part's output for every image, with the weights that the rest of the encoder starts from.
/// It is all that a [`Member`](crate::Member) needs, and threads can share it.
#[derive(Debug)]
pub struct Prepared {
    /// The encoder, and whether all of it is frozen.
    pub(super) network: (Encoder, bool),
    /// Image × row × column × channel, on the CPU.
    pub(super) features: Tensor,
    pub(super) weights: Tensors,
}

impl Prepared {
    /// The number of images.
    pub fn rows(&self) -> usize {
        self.features.dims()[0]
    }

    /// A safetensors file with the tensor `features`, which [`Inputs::restore`] reads.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        Ok(safetensors::serialize([("features", &self.features)], None).map_err(candle_core::Error::wrap)?)
    }
}

/// Finds all that would stop training: it decodes every image, then finds or downloads the weights and
/// verifies their names and shapes. The error names every image that is missing or cannot be decoded.
///
/// From here on, a row is a position in `images`.
pub fn check(options: &Options, images: &[PathBuf], observer: &dyn Observer) -> Result<Inputs, Error> {
    if images.is_empty() {
        return Err(Error::Invalid("there are no images; the table of labels needs a row for each".into()));
    }
    let device = open_device(options.device)?;
    let done = AtomicUsize::new(0);
    let digests = for_each_image(images, images.len(), |path| {
        let bytes = images::read(path)?;
        images::decode(&bytes)?;
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        observer.notify(Event::Step { what: "checking images", share: done as f64 / images.len() as f64 });
        Ok(Sha256::digest(bytes).to_vec())
    })?;
    Ok(Inputs {
        options: options.clone(),
        device,
        images: images.into(),
        images_checksum: sha256_hex(digests.concat()),
        weights: Weights::load(&options.weights(), options.encoder, observer)?,
    })
}

impl Inputs {
    /// A SHA-256, in hexadecimal, of the encoder's tensors and the normalisation, wherever they came from.
    pub fn weights_checksum(&self) -> &str {
        &self.weights.checksum
    }

    /// A name under which to keep the result of [`prepare`](Self::prepare): a SHA-256, in hexadecimal, of
    /// the two checksums, the encoder and `head_only`.
    pub fn key(&self) -> String {
        let Options { encoder, head_only, .. } = self.options;
        let (images, weights) = (&self.images_checksum, self.weights_checksum());
        sha256_hex(format!("{FORMAT} {} {head_only} {images} {weights}", encoder.key()))
    }

    /// Decodes and resizes the images in parallel, and runs the frozen part once on each.
    pub fn prepare(&self, observer: &dyn Observer) -> Result<Prepared, Error> {
        let Options { encoder, head_only, .. } = self.options;
        let Architecture { frozen, cut, .. } = Architecture::new(encoder, head_only);
        let network = Network::new(frozen, &self.weights.tensors, &self.device)?;
        let (total, length) = (self.images.len(), cut.iter().product::<usize>());
        // On a CPU each thread runs its own batch, which should stay within its cache.
        let batch = if self.device.is_cpu() { 4 } else { 16 };

        let mut features = vec![0f32; total * length];
        let done = AtomicUsize::new(0);
        let batches = self.images.par_chunks(batch).zip(features.par_chunks_mut(batch * length));
        batches.try_for_each(|(paths, features)| {
            let pixels = for_each_image(paths, total, |path| self.pixels(path))?.concat();
            let output = Tensor::from_vec(pixels, (paths.len(), SIDE, SIDE, 3), &Device::Cpu)
                .and_then(|maps| network.infer(&maps, batch));
            features.copy_from_slice(&output?);
            let done = done.fetch_add(paths.len(), Ordering::Relaxed) + paths.len();
            observer.notify(Event::Step { what: "encoding images", share: done as f64 / total as f64 });
            Ok::<_, Error>(())
        })?;
        Ok(self.with_features(Tensor::from_vec(features, (total, cut[0], cut[1], cut[2]), &Device::Cpu)?))
    }

    /// Reads what [`Prepared::to_bytes`] gave for inputs with the same [`key`](Self::key).
    pub fn restore(&self, bytes: &[u8]) -> Result<Prepared, Error> {
        let [height, width, channels] = Architecture::new(self.options.encoder, self.options.head_only).cut;
        let fits = |it: &Tensor| {
            it.dtype() == DType::F32 && it.dims() == [self.images.len(), height, width, channels]
        };
        let features = load_buffer(bytes, &Device::Cpu).ok().and_then(|mut all| all.remove("features"));
        let fault = "the stored output of the frozen encoder is damaged; delete it to have it made again";
        Ok(self.with_features(features.filter(fits).ok_or_else(|| Error::Invalid(fault.into()))?))
    }

    fn with_features(&self, features: Tensor) -> Prepared {
        let network = (self.options.encoder, self.options.head_only);
        Prepared { network, features, weights: self.weights.tensors.clone() }
    }

    fn pixels(&self, path: &Path) -> Result<Vec<f32>, String> {
        let square = images::to_square(images::decode(&images::read(path)?)?);
        Ok(square.pixels().flat_map(|pixel| self.weights.normalisation.apply(pixel.0)).collect())
    }
}

/// Does `work` on some of `total` images in parallel, and gathers every failure.
fn for_each_image<T: Send>(
    paths: &[PathBuf],
    total: usize,
    work: impl Fn(&Path) -> Result<T, String> + Sync,
) -> Result<Vec<T>, Error> {
    let (results, faults): (Vec<T>, Vec<_>) = paths.par_iter().partition_map(|path| match work(path) {
        Ok(result) => rayon::iter::Either::Left(result),
        Err(reason) => rayon::iter::Either::Right(format!("\n  {}: {reason}", path.display())),
    });
    if faults.is_empty() {
        return Ok(results);
    }
    let mut list = faults[..faults.len().min(MAX_LISTED)].concat();
    if faults.len() > MAX_LISTED {
        list += &format!("\n  and {} more", faults.len() - MAX_LISTED);
    }
    Err(Error::Invalid(format!(
        "{} of {total} images cannot be read; fix them, or take their rows out of the table:{list}",
        faults.len()
    )))
}
