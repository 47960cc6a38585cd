use std::collections::HashMap;

use candle_core::safetensors::load_buffer;
use candle_core::{DType, Device, Tensor};
use safetensors::SafeTensors;

use super::architecture::{Architecture, tensors};
use super::network::Tensors;
use crate::Error;
use crate::options::Encoder;

/// Names the stored form. Its number goes up whenever the same inputs would give other features.
pub(super) const FORMAT: &str = "demur-prepared-1";

const FEATURES: &str = "features";

/// The frozen part's output for every image, with the weights that the rest of the encoder starts from.
/// It is all that a [`Member`](crate::Member) needs, and threads can share it.
#[derive(Debug)]
pub struct Prepared {
    pub(super) encoder: Encoder,
    pub(super) head_only: bool,
    /// Image × row × column × channel, on the CPU.
    pub(super) features: Tensor,
    pub(super) weights: Tensors,
}

impl Prepared {
    /// Keeps those of `weights` that are trained.
    pub(super) fn new(
        encoder: Encoder,
        head_only: bool,
        features: Tensor,
        weights: &Tensors,
    ) -> Result<Self, Error> {
        let architecture = Architecture::new(encoder, head_only);
        let fits = |tensor: &Tensor, shape: &[usize]| tensor.dtype() == DType::F32 && tensor.dims() == shape;
        let rows = features.dim(0).unwrap_or(0);
        if !fits(&features, &[&[rows], &architecture.cut[..]].concat()) {
            return Err(damaged(format!("its features have shape {:?}", features.dims())));
        }
        let keep = |(name, shape): (String, Vec<usize>)| match weights.get(&name) {
            Some(tensor) if fits(tensor, &shape) => Ok((name, tensor.clone())),
            _ => Err(damaged(format!("it has no `{name}` of shape {shape:?}"))),
        };
        let weights = tensors(&architecture.tuned).into_iter().map(keep).collect::<Result<_, _>>()?;
        Ok(Self { encoder, head_only, features, weights })
    }

    /// The number of images.
    pub fn rows(&self) -> usize {
        self.features.dims()[0]
    }

    /// A safetensors file, in which `features` is laid out as image × row × column × channel.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let weights = self.weights.iter().map(|(name, tensor)| (name.as_str(), tensor));
        // One entry, since several would be written in a random order.
        let about = HashMap::from([(FORMAT.into(), format!("{} {}", self.encoder.key(), self.head_only))]);
        safetensors::serialize(weights.chain([(FEATURES, &self.features)]), Some(about))
            .map_err(|error| Error::Backend(error.to_string()))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let stored = load_buffer(bytes, &Device::Cpu).map_err(damaged)?;
        let parts = || {
            let (encoder, head_only) = header.metadata().as_ref()?.get(FORMAT)?.split_once(' ')?;
            Some((Encoder::named(encoder)?, head_only.parse().ok()?, stored.get(FEATURES)?.clone()))
        };
        let (encoder, head_only, features) = parts().ok_or_else(|| damaged(format!("it is not {FORMAT}")))?;
        Self::new(encoder, head_only, features, &stored.into_iter().collect())
    }
}

fn damaged(reason: impl std::fmt::Display) -> Error {
    Error::Invalid(format!(
        "the stored output of the frozen encoder is damaged ({reason}); delete it to have it made again"
    ))
}
