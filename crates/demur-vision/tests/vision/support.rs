//! Synthetic images, and random weights under torchvision's names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use candle_core::{Device, Tensor};
use demur_core::{Labels, Random, Silent};
use demur_vision::{Options, Prepared, check};
use image::{Rgb, RgbImage};
use ndarray::Array2;

pub(crate) type Tensors = HashMap<String, Tensor>;

/// Noise with a red top if the first label is relevant, and a blue bottom if the second is.
pub(crate) fn images(folder: &Path, count: usize) -> (Vec<PathBuf>, Labels) {
    let labels = Array2::from_shape_fn((count, 2), |(row, label)| row >> label & 1 == 1);
    let mut random = Random::new(0, &["images"]);
    let draw = |row: usize| {
        let image = RgbImage::from_fn(40 + row as u32, 30, |_, y| {
            let mut pixel = [0; 3].map(|_| 90 + random.below(40) as u8);
            let label = usize::from(y >= 15);
            pixel[2 * label] += 120 * u8::from(labels[(row, label)]);
            Rgb(pixel)
        });
        let path = folder.join(format!("{row}.{}", if row.is_multiple_of(3) { "jpg" } else { "png" }));
        image.save(&path).unwrap();
        path
    };
    ((0..count).map(draw).collect(), labels.into())
}

pub(crate) fn filled(value: f32, length: usize) -> Tensor {
    Tensor::new(vec![value; length], &Device::Cpu).unwrap()
}

fn add_kernel(tensors: &mut Tensors, name: &str, outputs: usize, inputs: usize, size: usize) {
    // A prime number of draws, repeated: millions would be slow in a debug build.
    let (mut random, fan_in) = (Random::new(0, &[name]), inputs * size * size);
    let draws: Vec<f32> =
        (0..10_007).map(|_| (random.normal() * (2.0 / fan_in as f64).sqrt()) as f32).collect();
    let mut values = draws.repeat((outputs * fan_in).div_ceil(draws.len()));
    values.truncate(outputs * fan_in);
    let kernel = Tensor::from_vec(values, (outputs, inputs, size, size), &Device::Cpu).unwrap();
    tensors.insert(format!("{name}.weight"), kernel);
}

pub(crate) fn resnet18() -> Tensors {
    let mut tensors = Tensors::new();
    let mut add = |name: &str, norm: &str, outputs, inputs, size| {
        add_kernel(&mut tensors, name, outputs, inputs, size);
        for (part, value) in [("weight", 0.9), ("bias", 0.01), ("running_mean", 0.02), ("running_var", 2.0)] {
            tensors.insert(format!("{norm}.{part}"), filled(value, outputs));
        }
        tensors.insert(format!("{norm}.num_batches_tracked"), Tensor::new(7i64, &Device::Cpu).unwrap());
    };
    add("conv1", "bn1", 64, 3, 7);
    for (stage, inputs, width) in [(1, 64, 64), (2, 64, 128), (3, 128, 256), (4, 256, 512)] {
        for (block, layer, inputs) in [(0, 1, inputs), (0, 2, width), (1, 1, width), (1, 2, width)] {
            let block = format!("layer{stage}.{block}");
            add(&format!("{block}.conv{layer}"), &format!("{block}.bn{layer}"), width, inputs, 3);
        }
        if stage > 1 {
            add(
                &format!("layer{stage}.0.downsample.0"),
                &format!("layer{stage}.0.downsample.1"),
                width,
                inputs,
                1,
            );
        }
    }
    tensors
}

pub(crate) fn vgg16() -> Tensors {
    let (mut tensors, mut inputs) = (Tensors::new(), 3);
    let widths = [64, 64, 128, 128, 256, 256, 256, 512, 512, 512, 512, 512, 512];
    for (index, width) in [0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28].into_iter().zip(widths) {
        add_kernel(&mut tensors, &format!("features.{index}"), width, inputs, 3);
        tensors.insert(format!("features.{index}.bias"), filled(0.01, width));
        inputs = width;
    }
    tensors
}

/// Saves the weights in `folder`, and gives options that use them.
pub(crate) fn options(folder: &Path, weights: &Tensors, settings: &[(&str, &str)]) -> Options {
    let path = folder.join("model.safetensors");
    candle_core::safetensors::save(weights, &path).unwrap();
    with(
        &Options::default(),
        &[&[("encoder", "resnet18"), ("weights", path.to_str().unwrap())], settings].concat(),
    )
}

pub(crate) fn with(options: &Options, settings: &[(&str, &str)]) -> Options {
    let mut options = options.clone();
    for (key, value) in settings {
        options.set(key, value).unwrap();
    }
    options
}

pub(crate) fn prepare(options: &Options, images: &[PathBuf]) -> Prepared {
    check(options, images, &Silent).unwrap().prepare(&Silent).unwrap()
}
