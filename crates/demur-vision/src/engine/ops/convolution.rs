use candle_core::{CpuStorage, CustomOp2, Layout, Result, Shape, Tensor, bail};

use super::geometry::Geometry;
use super::values;

/// Convolves square maps with a kernel laid out as row × column × input × output, padding by half its size.
pub(in crate::engine) fn convolve(maps: &Tensor, kernel: &Tensor, stride: usize) -> Result<Tensor> {
    let geometry = measure(maps, kernel, stride)?;
    if maps.device().is_cpu() {
        maps.contiguous()?.apply_op2(kernel, Pass::Forward(geometry))
    } else {
        portable(maps, kernel, geometry)
    }
}

fn measure(maps: &Tensor, kernel: &Tensor, stride: usize) -> Result<Geometry> {
    let ((images, side, _, _), (size, _, inputs, outputs)) = (maps.dims4()?, kernel.dims4()?);
    if maps.dims() != [images, side, side, inputs] {
        bail!("maps of shape {:?} do not fit a kernel of shape {:?}", maps.dims(), kernel.dims());
    }
    Ok(Geometry { images, side, inputs, outputs, size, stride })
}

/// Gathers patches and multiplies, so that the gradients are matrix products too; those of `conv2d` are not.
fn portable(maps: &Tensor, kernel: &Tensor, geometry: Geometry) -> Result<Tensor> {
    let Geometry { images, inputs, outputs, size, .. } = geometry;
    let positions = Tensor::new(geometry.patch_positions(), maps.device())?;
    let patches = maps
        .reshape((images, (), inputs))?
        .pad_with_zeros(1, 0, 1)?
        .contiguous()?
        .index_select(&positions, 1)?;
    let product = patches.reshape(((), size * size * inputs))?.matmul(&kernel.reshape(((), outputs))?)?;
    product.reshape((images, geometry.output_side(), geometry.output_side(), outputs))
}

enum Pass {
    Forward(Geometry),
    MapsGradient(Geometry),
    KernelGradient(Geometry),
}

impl CustomOp2 for Pass {
    fn name(&self) -> &'static str {
        "convolve"
    }

    fn cpu_fwd(
        &self,
        a: &CpuStorage,
        at: &Layout,
        b: &CpuStorage,
        bt: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let (a, b) = (values(a, at)?, values(b, bt)?);
        let (result, shape) = match self {
            Self::Forward(g) => (g.forward(a, b), (g.images, g.output_side(), g.output_side(), g.outputs)),
            Self::MapsGradient(g) => (g.maps_gradient(a, b), (g.images, g.side, g.side, g.inputs)),
            Self::KernelGradient(g) => (g.kernel_gradient(a, b), (g.size, g.size, g.inputs, g.outputs)),
        };
        Ok((CpuStorage::F32(result), shape.into()))
    }

    fn bwd(
        &self,
        maps: &Tensor,
        kernel: &Tensor,
        _: &Tensor,
        gradient: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        let Self::Forward(geometry) = *self else { bail!("a convolution has no second derivative here") };
        let gradient = gradient.contiguous()?;
        // The first trainable layer reads the frozen part's output, which needs no gradient.
        let for_maps =
            maps.track_op().then(|| gradient.apply_op2_no_bwd(kernel, &Self::MapsGradient(geometry)));
        Ok((for_maps.transpose()?, Some(gradient.apply_op2_no_bwd(maps, &Self::KernelGradient(geometry))?)))
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{assert_same_function, random};
    use super::*;

    #[test]
    fn both_forms_agree_with_candles_convolution() -> Result<()> {
        // Narrow and wide, strided, dense, and enough images for several groups and a short last one.
        for (images, side, inputs, outputs, size, stride) in [
            (2, 26, 3, 4, 7, 2),
            (3, 6, 5, 2, 3, 1),
            (35, 4, 128, 3, 3, 1),
            (2, 8, 130, 5, 3, 2),
            (2, 8, 128, 6, 1, 2),
            (5, 1, 140, 1, 1, 1),
        ] {
            let maps = random(&[images, side, side, inputs], 1);
            let kernel = random(&[size, size, inputs, outputs], 2);
            let channels_first =
                |tensor: &Tensor, axes: [usize; 4]| tensor.permute(axes.to_vec())?.contiguous();
            let candles = channels_first(&maps, [0, 3, 1, 2])?
                .conv2d(&channels_first(&kernel, [3, 2, 0, 1])?, size / 2, stride, 1, 1)?
                .permute((0, 2, 3, 1))?
                .contiguous()?;
            let geometry = measure(&maps, &kernel, stride)?;
            for ours in [convolve(&maps, &kernel, stride)?, portable(&maps, &kernel, geometry)?] {
                assert_same_function(&ours, &candles, &[&maps, &kernel]);
            }
        }
        Ok(())
    }
}
