//! UNeXt (Valanarasu and Patel, arXiv:2203.04967): three convolutional stages and two tokenized-MLP stages, mirrored
//! in a decoder. Where the paper and its authors' code differ, this follows the code, so that their checkpoints load.

use burn::tensor::{Device, Tensor};
use serde::{Deserialize, Serialize};

use super::shapes::Shapes;
use super::{Decoded, Features, Network};
use crate::Error;
use crate::layers::{Conv, ConvConfig, LayerNorm};
use crate::ops::Activation::{Gelu, Identity, Relu};
use crate::ops::{Kernel, Window, convolve, max_pool, upsample};
use crate::weights::{Weights, flat_tensor};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UNeXtConfig {
    /// Channels at 1/2 to 1/32 of the input.
    pub widths: [usize; 5],
}

impl UNeXtConfig {
    pub const STANDARD: Self = Self { widths: [16, 32, 128, 160, 256] };
    /// UNeXt-S.
    pub const SMALL: Self = Self { widths: [8, 16, 32, 64, 128] };

    /// The configuration of a checkpoint, and its outputs.
    pub(super) fn of_checkpoint(shapes: &Shapes<'_>) -> Result<(Self, usize), Error> {
        let outputs = |layer: &str| shapes.size(&format!("{layer}.weight"), 0);
        let widths = [
            outputs("encoder1")?,
            outputs("encoder2")?,
            outputs("encoder3")?,
            outputs("patch_embed3.proj")?,
            outputs("patch_embed4.proj")?,
        ];
        Ok((Self { widths }, outputs("final")?))
    }

    pub(super) fn build(&self, outputs: usize, weights: &mut dyn Weights) -> Result<UNeXt, Error> {
        let [c1, c2, c3, c4, c5] = self.widths;
        let conv = |name: &str, channels| ConvConfig::new(name, channels, Window::dense(3, 1));
        // The figure pools before the ReLU. The two commute, and this order lets the ReLU be fused.
        let encoder = |n: u8, channels| conv(&format!("encoder{n}"), channels).with_norm(&format!("ebn{n}")).with(Relu);
        let decoder = |n: u8, channels| conv(&format!("decoder{n}"), channels).with_norm(&format!("dbn{n}"));
        Ok(UNeXt {
            convolutional: [
                encoder(1, [3, c1]).build(weights)?,
                encoder(2, [c1, c2]).build(weights)?,
                encoder(3, [c2, c3]).build(weights)?,
            ],
            tokenized: [
                (
                    PatchEmbedding::new(weights, "patch_embed3", [c3, c4])?,
                    TokenizedMlp::new(weights, "block1", "norm3", c4)?,
                ),
                (
                    PatchEmbedding::new(weights, "patch_embed4", [c4, c5])?,
                    TokenizedMlp::new(weights, "block2", "norm4", c5)?,
                ),
            ],
            decoder: [
                (decoder(1, [c5, c4]).build(weights)?, Some(TokenizedMlp::new(weights, "dblock1", "dnorm3", c4)?)),
                (decoder(2, [c4, c3]).build(weights)?, Some(TokenizedMlp::new(weights, "dblock2", "dnorm4", c3)?)),
                (decoder(3, [c3, c2]).build(weights)?, None),
                (decoder(4, [c2, c1]).build(weights)?, None),
                (conv("decoder5", [c1, c1]).build(weights)?, None),
            ],
            head: ConvConfig::new("final", [c1, outputs], Window::POINT).build(weights)?,
        })
    }
}

pub struct UNeXt {
    convolutional: [Conv; 3],
    tokenized: [(PatchEmbedding, TokenizedMlp); 2],
    decoder: [(Conv, Option<TokenizedMlp>); 5],
    head: Conv,
}

impl Network for UNeXt {
    /// Gives maps at 1/2, 1/4, 1/8, 1/16 and 1/32.
    fn encode(&self, image: Tensor<4>) -> Features {
        let (mut map, mut maps) = (image, Vec::new());
        for conv in &self.convolutional {
            map = max_pool(conv.forward(map));
            maps.push(map.clone());
        }
        for (embedding, block) in &self.tokenized {
            map = block.forward(embedding.forward(map));
            maps.push(map.clone());
        }
        Features(maps)
    }

    /// Each stage doubles the size and adds the encoder's map of that size; the last, at full size, has none.
    fn decode(&self, features: &Features, _prompt: Option<Tensor<4>>) -> Decoded {
        let mut skips = features.0.iter().rev().cloned();
        let mut map = skips.next().expect("the encoder gives five maps");
        for (conv, block) in &self.decoder {
            map = upsample(conv.forward(map), skips.next(), Relu);
            if let Some(block) = block {
                map = block.forward(map);
            }
        }
        Decoded { logits: self.head.forward(map), verdict: None }
    }
}

/// Halves the size with overlapping patches.
struct PatchEmbedding {
    projection: Conv,
    norm: LayerNorm,
}

impl PatchEmbedding {
    fn new(weights: &mut dyn Weights, name: &str, channels: [usize; 2]) -> Result<Self, Error> {
        Ok(Self {
            projection: ConvConfig::new(&format!("{name}.proj"), channels, Window::dense(3, 2)).build(weights)?,
            norm: LayerNorm::new(weights, &format!("{name}.norm"), channels[1])?,
        })
    }

    fn forward(&self, map: Tensor<4>) -> Tensor<4> {
        self.norm.forward(self.projection.forward(map))
    }
}

/// The shifted MLP with its residual, and the layer norm that ends its stage.
struct TokenizedMlp {
    norm: LayerNorm,
    shift_down: Shift,
    first: Conv,
    depthwise: Conv,
    shift_across: Shift,
    second: Conv,
    stage_norm: LayerNorm,
}

impl TokenizedMlp {
    fn new(weights: &mut dyn Weights, name: &str, stage_norm: &str, width: usize) -> Result<Self, Error> {
        let depthwise = ConvConfig::new(&format!("{name}.0.mlp.dwconv.dwconv"), [width; 2], Window::depthwise(3, 1));
        Ok(Self {
            norm: LayerNorm::new(weights, &format!("{name}.0.norm2"), width)?,
            shift_down: Shift::new(width, [1, 0], weights.device()),
            first: ConvConfig::linear(&format!("{name}.0.mlp.fc1"), [width; 2]).build(weights)?,
            depthwise: depthwise.with(Gelu).build(weights)?,
            shift_across: Shift::new(width, [0, 1], weights.device()),
            second: ConvConfig::linear(&format!("{name}.0.mlp.fc2"), [width; 2]).build(weights)?,
            stage_norm: LayerNorm::new(weights, stage_norm, width)?,
        })
    }

    fn forward(&self, map: Tensor<4>) -> Tensor<4> {
        let hidden = self.first.forward(self.shift_down.forward(self.norm.forward(map.clone())));
        let hidden = self.shift_across.forward(self.depthwise.forward(hidden));
        self.stage_norm.forward(self.second.forward_adding(hidden, Some(map)))
    }
}

/// Moves five groups of channels by -2 to 2 along one axis, and fills the gap with zeros. As a fixed depthwise filter
/// this is one operation, where slicing and padding take a dozen.
struct Shift(Kernel);

impl Shift {
    const GROUPS: usize = 5;

    fn new(channels: usize, axis: [usize; 2], device: &Device) -> Self {
        let mut kernel = vec![0.0; Self::GROUPS * Self::GROUPS * channels];
        for channel in 0..channels {
            let group = channel / channels.div_ceil(Self::GROUPS);
            let [y, x] = axis.map(|moves| if moves == 1 { Self::GROUPS - 1 - group } else { Self::GROUPS / 2 });
            kernel[(y * Self::GROUPS + x) * channels + channel] = 1.0;
        }
        let kernel = flat_tensor(kernel, device).reshape([Self::GROUPS, Self::GROUPS, 1, channels]);
        Self(Kernel::new(kernel, Window::depthwise(Self::GROUPS, 1), None))
    }

    fn forward(&self, map: Tensor<4>) -> Tensor<4> {
        convolve(map, &self.0, None, None, Identity)
    }
}
