use candle_core::{CpuStorage, CustomOp3, Layout, Result, Shape, Tensor};

use super::values;

/// `maps × scale + shift` by channel, then a ReLU if `rectify`.
pub(in crate::engine) fn activate(
    maps: &Tensor,
    scale: &Tensor,
    shift: &Tensor,
    rectify: bool,
) -> Result<Tensor> {
    if maps.device().is_cpu() {
        maps.apply_op3(scale, shift, Activation { rectify })
    } else {
        portable(maps, scale, shift, rectify)
    }
}

fn portable(maps: &Tensor, scale: &Tensor, shift: &Tensor, rectify: bool) -> Result<Tensor> {
    let result = maps.broadcast_mul(scale)?.broadcast_add(shift)?;
    if rectify { result.relu() } else { Ok(result) }
}

struct Activation {
    rectify: bool,
}

impl CustomOp3 for Activation {
    fn name(&self) -> &'static str {
        "activate"
    }

    fn cpu_fwd(
        &self,
        maps: &CpuStorage,
        layout: &Layout,
        scale: &CpuStorage,
        scale_layout: &Layout,
        shift: &CpuStorage,
        shift_layout: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let (maps, scale, shift) =
            (values(maps, layout)?, values(scale, scale_layout)?, values(shift, shift_layout)?);
        let floor = if self.rectify { 0.0 } else { f32::NEG_INFINITY };
        let mut result = Vec::with_capacity(maps.len());
        for row in maps.chunks(scale.len()) {
            let affine =
                row.iter().zip(scale).zip(shift).map(|((value, scale), shift)| value * scale + shift);
            // Not `max`, which would hide the NaN of a run that has diverged.
            result.extend(affine.map(|value| if value < floor { floor } else { value }));
        }
        Ok((CpuStorage::F32(result), layout.shape().clone()))
    }

    fn bwd(
        &self,
        maps: &Tensor,
        scale: &Tensor,
        _: &Tensor,
        result: &Tensor,
        gradient: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let flat = |tensor: &Tensor| tensor.flatten_all()?.to_vec1::<f32>();
        let (inputs, scale, mut gradient) = (flat(maps)?, flat(scale)?, flat(gradient)?);
        if self.rectify {
            for (slope, value) in gradient.iter_mut().zip(flat(result)?) {
                *slope = if value > 0.0 { *slope } else { 0.0 };
            }
        }
        let channels = scale.len();
        let (mut for_scale, mut for_shift) = (vec![0f32; channels], vec![0f32; channels]);
        for (slopes, inputs) in gradient.chunks_exact_mut(channels).zip(inputs.chunks_exact(channels)) {
            for channel in 0..channels {
                for_scale[channel] += slopes[channel] * inputs[channel];
                for_shift[channel] += slopes[channel];
                slopes[channel] *= scale[channel];
            }
        }
        let tensor = |values, shape: &[usize]| Tensor::from_vec(values, shape, maps.device()).map(Some);
        Ok((tensor(gradient, maps.dims())?, tensor(for_scale, &[channels])?, tensor(for_shift, &[channels])?))
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{assert_same_function, random};
    use super::*;

    #[test]
    fn the_kernel_agrees_with_candles_operations() {
        let (maps, scale, shift) = (random(&[3, 2, 2, 7], 1), random(&[7], 2), random(&[7], 3));
        for rectify in [false, true] {
            let [ours, candles] =
                [activate, portable].map(|run| run(&maps, &scale, &shift, rectify).unwrap());
            assert_same_function(&ours, &candles, &[&maps, &scale, &shift]);
        }
    }
}
