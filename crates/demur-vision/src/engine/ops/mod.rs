//! The operations of the networks, on channels-last maps.
//!
//! On a GPU they are made of candle's own. On the CPU, where candle's convolutions and its sums over
//! leading axes are slow, each has a kernel here, whose result does not depend on the number of threads.

mod activation;
mod convolution;
mod geometry;
mod nesterov;

use candle_core::{CpuStorage, Error, Layout, Result, Tensor};

pub(super) use activation::activate;
pub(super) use convolution::convolve;
pub(super) use nesterov::Nesterov;

/// The maximum over `size` × `size` windows at stride 2, padded as in VGG (size 2) and ResNet (size 3).
///
/// candle's pooling has neither padding nor the gradient that PyTorch has.
pub(super) fn max_pool(maps: &Tensor, size: usize) -> Result<Tensor> {
    [1, 2].into_iter().try_fold(maps.clone(), |maps, axis| {
        let half = maps.dim(axis)? / 2;
        let pick = |offset: usize| {
            // To repeat the edge leaves a maximum as padding would.
            let indices = (0..half).map(|index| (2 * index + offset).saturating_sub((size - 1) / 2) as u32);
            maps.index_select(&Tensor::from_iter(indices, maps.device())?, axis)
        };
        (1..size).try_fold(pick(0)?, |largest, offset| largest.maximum(&pick(offset)?))
    })
}

/// The values of a contiguous tensor on the CPU.
fn values<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    let (start, end) = layout.contiguous_offsets().ok_or(Error::RequiresContiguous { op: "demur-vision" })?;
    Ok(&storage.as_slice()?[start..end])
}

#[cfg(test)]
mod testing {
    use candle_core::{Device, Tensor, Var};
    use demur_core::Random;

    pub(super) fn random(shape: &[usize], seed: u64) -> Var {
        let mut random = Random::new(seed, &["test"]);
        let values: Vec<f32> = (0..shape.iter().product()).map(|_| random.normal() as f32).collect();
        Var::from_vec(values, shape, &Device::Cpu).unwrap()
    }

    pub(super) fn assert_close(left: &Tensor, right: &Tensor) {
        assert_eq!(left.dims(), right.dims());
        let largest = |tensor: &Tensor| tensor.abs().unwrap().max_all().unwrap().to_scalar::<f32>().unwrap();
        let difference = largest(&(left - right).unwrap());
        assert!(difference < 1e-5 * largest(right), "{difference} of {}", largest(right));
    }

    /// Two results agree, and so do their gradients for each of `variables`.
    pub(super) fn assert_same_function(left: &Tensor, right: &Tensor, variables: &[&Var]) {
        assert_close(left, right);
        let weights = random(left.dims(), 99).detach();
        let [left, right] = [left, right].map(|result| (result * &weights).unwrap().backward().unwrap());
        for variable in variables {
            assert_close(left.get(variable).unwrap(), right.get(variable).unwrap());
        }
    }
}

#[cfg(test)]
mod tests {
    use candle_core::Device;

    use super::*;

    #[test]
    fn pooling_takes_each_windows_maximum_and_sends_the_gradient_there() {
        let values = [[9f32, 1., 2., 3.], [4., 8., 5., 6.], [0., 7., 3., 2.], [1., 2., 4., 1.]];
        let maps = candle_core::Var::from_slice(values.as_flattened(), (1, 4, 4, 1), &Device::Cpu).unwrap();
        let flat = |tensor: &Tensor| tensor.flatten_all().unwrap().to_vec1::<f32>().unwrap();
        assert_eq!(flat(&max_pool(&maps, 3).unwrap()), [9., 8., 8., 8.]);

        let pooled = max_pool(&maps, 2).unwrap();
        assert_eq!(flat(&pooled), [9., 6., 7., 4.]);
        let expected = [[1., 0., 0., 0.], [0., 0., 0., 1.], [0., 1., 0., 0.], [0., 0., 1., 0.]];
        assert_eq!(flat(pooled.backward().unwrap().get(&maps).unwrap()), expected.as_flattened());
    }
}
