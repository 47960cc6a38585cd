//! Synthetic images, and random weights.

use demur_core::Random;
use serde_json::{Map, json};

use crate::support::Sandbox;

const IMAGES: usize = 12;

/// Bit 0 of `row` makes the top red, and bit 1 the bottom blue.
fn bitmap(row: usize) -> Vec<u8> {
    // 54 bytes of headers, then 4 × 4 pixels of 24 bits: blue, green, red, from the bottom line up.
    let header = [54 + 48, 0, 54, 40, 4, 4, 24 << 16 | 1, 0, 0, 0, 0, 0, 0].map(u32::to_le_bytes);
    let pixels = (0..16).flat_map(|at| {
        let grey = 90 + (row * 7 + at * 13) as u8 % 20;
        let tint = |shown: bool| grey + 140 * u8::from(shown);
        [tint(at < 8 && row & 2 != 0), grey, tint(at >= 8 && row & 1 != 0)]
    });
    b"BM".iter().chain(header.as_flattened()).copied().chain(pixels).collect()
}

/// The images, their labels as 0/1 columns and as lists, and weights.
pub(crate) fn scenes() -> Sandbox {
    let sandbox = Sandbox::new();
    let (mut columns, mut lists) = (String::from("file,blue,red\n"), String::from("file,labels\n"));
    for row in 0..IMAGES {
        sandbox.write(&format!("photos/{row}.bmp"), bitmap(row));
        columns += &format!("{row}.bmp,{},{}\n", row >> 1 & 1, row & 1);
        lists += &format!("{row}.bmp,{}\n", ["", "red", "blue", "\"red,blue\""][row % 4]);
    }
    sandbox.write("columns.csv", columns);
    sandbox.write("lists.csv", lists);
    sandbox.write("net.safetensors", resnet18());
    sandbox
}

/// A safetensors file of ResNet-18 under torchvision's names.
fn resnet18() -> Vec<u8> {
    let (mut header, mut body) = (Map::new(), Vec::new());
    let mut tensor = |name: String, shape: &[usize], cycle: &[f32]| {
        let cycle: Vec<u8> = cycle.iter().flat_map(|value| value.to_le_bytes()).collect();
        let (start, length) = (body.len(), 4 * shape.iter().product::<usize>());
        body.extend_from_slice(&cycle.repeat(length.div_ceil(cycle.len()))[..length]);
        header.insert(name, json!({ "dtype": "F32", "shape": shape, "data_offsets": [start, body.len()] }));
    };
    let mut layer = |block: &str, [name, norm]: [&str; 2], outputs, inputs, size| {
        let mut random = Random::new(0, &[block, name]);
        let deviation = (1.0 / (inputs * size * size) as f64).sqrt();
        // A prime number of draws, repeated: millions would be slow in a debug build.
        let draws: Vec<f32> = (0..10_007).map(|_| (random.normal() * deviation) as f32).collect();
        tensor(format!("{block}{name}.weight"), &[outputs, inputs, size, size], &draws);
        for (part, value) in [("weight", 1.0), ("bias", 0.0), ("running_mean", 0.0), ("running_var", 1.0)] {
            tensor(format!("{block}{norm}.{part}"), &[outputs], &[value]);
        }
    };
    layer("", ["conv1", "bn1"], 64, 3, 7);
    for (stage, inputs, width) in [(1, 64, 64), (2, 64, 128), (3, 128, 256), (4, 256, 512)] {
        for (block, inputs) in [(0, inputs), (1, width)] {
            let block = format!("layer{stage}.{block}.");
            layer(&block, ["conv1", "bn1"], width, inputs, 3);
            layer(&block, ["conv2", "bn2"], width, width, 3);
            if inputs != width {
                layer(&block, ["downsample.0", "downsample.1"], width, inputs, 1);
            }
        }
    }
    let header = serde_json::to_vec(&header).unwrap();
    [&(header.len() as u64).to_le_bytes()[..], &header, &body].concat()
}
