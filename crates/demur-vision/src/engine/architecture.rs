//! The networks as data, under the tensor names of timm and torchvision.

use crate::options::Encoder;

/// Images are resized to this many pixels each way.
pub(super) const SIDE: usize = 128;

const HIDDEN_UNITS: usize = 128;

/// A convolution that is padded to keep the map's size, then a bias or a batch normalisation.
/// A dense layer is the case of a 1 × 1 kernel on a 1 × 1 map.
#[derive(Clone, Debug)]
pub(super) struct Layer {
    pub(super) name: String,
    /// The name of the normalisation. A layer without one has a bias.
    pub(super) norm: Option<String>,
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    pub(super) size: usize,
    pub(super) stride: usize,
}

impl Layer {
    fn new(name: impl Into<String>, inputs: usize, outputs: usize, size: usize) -> Self {
        Self { name: name.into(), norm: None, inputs, outputs, size, stride: 1 }
    }

    fn normalised(self, norm: impl Into<String>, stride: usize) -> Self {
        Self { norm: Some(norm.into()), stride, ..self }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Block {
    /// A layer and a ReLU.
    Rectified(Layer),
    /// A layer alone.
    Linear(Layer),
    /// ReLU(second(ReLU(first(x))) + shortcut(x)), from He et al. (2016).
    Residual { first: Layer, second: Layer, shortcut: Option<Layer> },
    /// The maximum over windows of this size, at stride 2.
    Pool(usize),
    /// The whole map as one position.
    Flatten,
    /// The mean over the map's positions.
    Average,
}

/// The layers of these blocks, in order.
pub(super) fn layers(blocks: &[Block]) -> impl Iterator<Item = &Layer> {
    blocks.iter().flat_map(|block| match block {
        Block::Rectified(layer) | Block::Linear(layer) => vec![layer],
        Block::Residual { first, second, shortcut } => [first, second].into_iter().chain(shortcut).collect(),
        Block::Pool(_) | Block::Flatten | Block::Average => Vec::new(),
    })
}

/// The name and the shape, as in PyTorch, of each tensor that these blocks need.
pub(super) fn tensors(blocks: &[Block]) -> Vec<(String, Vec<usize>)> {
    let mut all = Vec::new();
    for Layer { name, norm, inputs, outputs, size, .. } in layers(blocks) {
        all.push((format!("{name}.weight"), vec![*outputs, *inputs, *size, *size]));
        let vectors = match norm {
            Some(norm) => {
                ["weight", "bias", "running_mean", "running_var"].map(|part| format!("{norm}.{part}")).into()
            }
            None => vec![format!("{name}.bias")],
        };
        all.extend(vectors.into_iter().map(|name| (name, vec![*outputs])));
    }
    all
}

/// Whether training may change this tensor. A normalisation keeps the statistics that it came with.
pub(super) fn is_parameter(name: &str) -> bool {
    !name.contains(".running_")
}

/// An encoder, cut where training starts.
pub(super) struct Architecture {
    pub(super) frozen: Vec<Block>,
    pub(super) tuned: Vec<Block>,
    /// The height, width and channels of the map at the cut.
    pub(super) cut: [usize; 3],
    /// The length of the encoder's output.
    outputs: usize,
}

impl Architecture {
    pub(super) fn new(encoder: Encoder, head_only: bool) -> Self {
        let mut architecture = match encoder {
            Encoder::Vgg16 => Self::vgg16(),
            Encoder::ResNet18 => Self::resnet18(),
        };
        if head_only {
            architecture.frozen.append(&mut architecture.tuned);
            architecture.cut = [1, 1, architecture.outputs];
        }
        architecture
    }

    /// The hidden layer, and one logit for each label.
    pub(super) fn head(&self, labels: usize) -> Vec<Block> {
        vec![
            Block::Rectified(Layer::new("hidden", self.outputs, HIDDEN_UNITS, 1)),
            Block::Linear(Layer::new("output", HIDDEN_UNITS, labels, 1)),
        ]
    }

    fn vgg16() -> Self {
        let (mut index, mut inputs) = (0, 3);
        let [frozen @ .., mut tuned] =
            [(2, 64), (2, 128), (3, 256), (3, 512), (3, 512)].map(|(depth, width)| {
                let mut blocks = Vec::new();
                for _ in 0..depth {
                    blocks.push(Block::Rectified(Layer::new(format!("features.{index}"), inputs, width, 3)));
                    // PyTorch numbers the ReLUs and the pools too.
                    (index, inputs) = (index + 2, width);
                }
                blocks.push(Block::Pool(2));
                index += 1;
                blocks
            });
        tuned.push(Block::Flatten);
        Self {
            frozen: frozen.concat(),
            tuned,
            cut: [SIDE / 16, SIDE / 16, 512],
            outputs: (SIDE / 32).pow(2) * 512,
        }
    }

    fn resnet18() -> Self {
        let residual = |name: String, inputs, outputs| {
            let stride = outputs / inputs;
            let layer = |convolution, norm, inputs, size, stride| {
                Layer::new(format!("{name}.{convolution}"), inputs, outputs, size)
                    .normalised(format!("{name}.{norm}"), stride)
            };
            Block::Residual {
                first: layer("conv1", "bn1", inputs, 3, stride),
                second: layer("conv2", "bn2", outputs, 3, 1),
                shortcut: (stride > 1).then(|| layer("downsample.0", "downsample.1", inputs, 1, stride)),
            }
        };
        let stage = |number: usize, inputs, outputs| {
            vec![
                residual(format!("layer{number}.0"), inputs, outputs),
                residual(format!("layer{number}.1"), outputs, outputs),
            ]
        };
        let stem = vec![Block::Rectified(Layer::new("conv1", 3, 64, 7).normalised("bn1", 2)), Block::Pool(3)];
        Self {
            frozen: [stem, stage(1, 64, 64), stage(2, 64, 128), stage(3, 128, 256)].concat(),
            tuned: [stage(4, 256, 512), vec![Block::Average]].concat(),
            cut: [SIDE / 16, SIDE / 16, 256],
            outputs: 512,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parameters(blocks: &[Block]) -> usize {
        let counted = tensors(blocks).into_iter().filter(|(name, _)| is_parameter(name));
        counted.map(|(_, shape)| shape.iter().product::<usize>()).sum()
    }

    #[test]
    fn vgg16_has_the_parameters_of_the_papers_appendix_f() {
        let network = Architecture::new(Encoder::Vgg16, false);
        let trainable = parameters(&network.tuned) + parameters(&network.head(5));
        assert_eq!(trainable, 8_128_773);
        assert_eq!(trainable + parameters(&network.frozen), 15_764_037);
    }

    #[test]
    fn resnet18_has_torchvisions_parameters_less_its_classifier() {
        let network = Architecture::new(Encoder::ResNet18, true);
        assert_eq!(parameters(&network.frozen), 11_689_512 - 513_000);
        assert!(network.tuned.is_empty());
    }
}
