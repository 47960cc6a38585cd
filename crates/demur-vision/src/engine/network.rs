//! Runs blocks on a batch of maps, laid out as image × row × column × channel.

use std::collections::BTreeMap;

use candle_core::{Device, Result, Tensor, Var};

use super::architecture::{Block, Layer, is_parameter, tensors};
use super::lock_gpu;
use super::ops::{activate, convolve, max_pool};

/// Tensors by name, laid out as in PyTorch.
pub(super) type Tensors = BTreeMap<String, Tensor>;

/// PyTorch's default, which both timm and torchvision keep.
const NORM_EPSILON: f64 = 1e-5;

#[derive(Debug)]
pub(super) struct Network {
    device: Device,
    blocks: Vec<Block>,
    /// Kernels are laid out as [`convolve`] takes them.
    tensors: Tensors,
}

impl Network {
    /// `weights` must have every tensor of `blocks`.
    pub(super) fn new(blocks: Vec<Block>, weights: &Tensors, device: &Device) -> Result<Self> {
        let place = |(name, _): (String, _)| {
            let tensor = permute_kernel(&weights[&name], [2, 3, 1, 0])?.to_device(device)?;
            Ok((name, tensor))
        };
        Ok(Self {
            tensors: tensors(&blocks).into_iter().map(place).collect::<Result<_>>()?,
            blocks,
            device: device.clone(),
        })
    }

    /// Gives the network its own copy of each parameter, and has gradients taken for them.
    pub(super) fn unfreeze(&mut self) -> Result<Vec<Var>> {
        let mut variables = Vec::new();
        for (_, tensor) in self.tensors.iter_mut().filter(|(name, _)| is_parameter(name)) {
            let variable = Var::from_tensor(tensor)?;
            *tensor = variable.as_tensor().clone();
            variables.push(variable);
        }
        Ok(variables)
    }

    /// The parameters, laid out as in PyTorch.
    pub(super) fn parameters(&self) -> Result<Tensors> {
        let parameters = self.tensors.iter().filter(|(name, _)| is_parameter(name));
        parameters.map(|(name, tensor)| Ok((name.clone(), permute_kernel(tensor, [3, 2, 0, 1])?))).collect()
    }

    pub(super) fn is_finite(&self) -> Result<bool> {
        let _gpu = lock_gpu(&self.device);
        let add = |sum: f32, tensor: &Tensor| Ok(sum + tensor.detach().sum_all()?.to_scalar::<f32>()?);
        self.tensors.values().try_fold(0.0, add).map(f32::is_finite)
    }

    pub(super) fn device(&self) -> &Device {
        &self.device
    }

    pub(super) fn forward(&self, maps: &Tensor) -> Result<Tensor> {
        self.blocks.iter().try_fold(maps.clone(), |maps, block| {
            let (images, height, width, channels) = maps.dims4()?;
            match block {
                Block::Rectified(layer) => self.layer(layer, &maps, true),
                Block::Linear(layer) => self.layer(layer, &maps, false),
                Block::Residual { first, second, shortcut } => {
                    let residual = self.layer(second, &self.layer(first, &maps, true)?, false)?;
                    match shortcut {
                        Some(layer) => (residual + self.layer(layer, &maps, false)?)?.relu(),
                        None => (residual + maps)?.relu(),
                    }
                }
                Block::Pool(size) => max_pool(&maps, *size),
                Block::Flatten => maps.reshape((images, 1, 1, ())),
                Block::Average => maps.reshape((images, 1, height * width, channels))?.mean_keepdim(2),
            }
        })
    }

    fn layer(&self, layer: &Layer, maps: &Tensor, rectify: bool) -> Result<Tensor> {
        let tensor = |name: &str, part: &str| &self.tensors[&format!("{name}.{part}")];
        let (scale, shift) = match &layer.norm {
            Some(norm) => {
                let deviation = (tensor(norm, "running_var") + NORM_EPSILON)?.sqrt()?;
                let scale = (tensor(norm, "weight") / deviation)?;
                let shift = (tensor(norm, "bias") - (tensor(norm, "running_mean") * &scale)?)?;
                (scale, shift)
            }
            None => {
                let bias = tensor(&layer.name, "bias");
                (bias.ones_like()?, bias.clone())
            }
        };
        activate(&convolve(maps, tensor(&layer.name, "weight"), layer.stride)?, &scale, &shift, rectify)
    }

    /// Runs up to `batch` maps as a batch of exactly that many. A matrix product picks its method by its
    /// size, so a shorter batch could change the last bits of a row's result.
    pub(super) fn infer(&self, maps: &Tensor, batch: usize) -> Result<Vec<f32>> {
        let images = maps.dim(0)?;
        let padded = maps.pad_with_zeros(0, 0, batch - images)?;
        let _gpu = lock_gpu(&self.device);
        self.forward(&padded.to_device(&self.device)?)?.narrow(0, 0, images)?.flatten_all()?.to_vec1()
    }
}

/// Reorders the axes of a kernel, and passes a vector through.
fn permute_kernel(tensor: &Tensor, axes: [usize; 4]) -> Result<Tensor> {
    if tensor.rank() == 4 {
        tensor.detach().permute(axes.to_vec())?.contiguous()
    } else {
        Ok(tensor.detach())
    }
}
