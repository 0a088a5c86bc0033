//! TransUNet (Chen et al., arXiv:2102.04306): a ResNet whose coarsest map passes through a vision transformer, and a
//! cascaded upsampler that takes the ResNet's finer maps as skips.

mod resnet;

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use self::resnet::{NAME as RESNET, ResNet};
use super::shapes::Shapes;
use super::{Decoded, Features, Network, check_widths, require};
use crate::Error;
use crate::layers::{Conv, ConvConfig, LayerNorm, Perceptron, attend_globally, enlarge, join, series};
use crate::ops::{Activation, Window};
use crate::weights::{Role, Slot, Weights};

const EPSILON: f32 = 1e-6;
/// Input pixels along one token.
const PATCH: usize = 16;
const POSITIONS: &str = "transformer.embeddings.position_embeddings";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TransUNetConfig {
    /// The channels of the ResNet's first layer. Its three stages give 4, 8 and 16 times as many.
    pub width: usize,
    pub units: [usize; 3],
    /// Those of its group norms.
    pub groups: usize,
    /// The transformer's channels.
    pub hidden: usize,
    pub layers: usize,
    pub heads: usize,
    /// The hidden channels of its perceptrons.
    pub perceptron: usize,
    /// The upsampler's channels, from 1/16 to full size.
    pub decoder: [usize; 5],
    /// How many of the ResNet's maps it takes, from the coarsest.
    pub skips: usize,
}

impl TransUNetConfig {
    pub const REDUCED: Self = Self {
        width: 16,
        units: [1, 2, 2],
        groups: 4,
        hidden: 128,
        layers: 3,
        heads: 4,
        perceptron: 256,
        decoder: [64, 48, 24, 16, 8],
        skips: 3,
    };

    /// The configuration of a checkpoint, its outputs and its input's side. Groups and heads are as its authors have them.
    pub(super) fn of_checkpoint(shapes: &Shapes<'_>) -> Result<(Self, usize, usize), Error> {
        let block = |index: usize| format!("decoder.blocks.{index}.conv1.0.weight");
        let mut decoder = [shapes.size("decoder.conv_more.0.weight", 0)?; 5];
        let mut skips = 0;
        for index in 0..4 {
            decoder[index + 1] = shapes.size(&block(index), 0)?;
            skips += usize::from(index < 3 && shapes.size(&block(index), 1)? > decoder[index]);
        }
        let hidden = shapes.size(POSITIONS, 2)?;
        let config = Self {
            width: shapes.size(&format!("{RESNET}.root.conv.weight"), 0)?,
            units: [1, 2, 3].map(|stage| shapes.count(&format!("{RESNET}.body.block{stage}.unit")).max(2) - 1),
            groups: 32,
            hidden,
            layers: shapes.count("transformer.encoder.layer."),
            heads: hidden.div_ceil(64),
            perceptron: shapes.size("transformer.encoder.layer.0.ffn.fc1.weight", 0)?,
            decoder,
            skips,
        };
        Ok((config, shapes.size("segmentation_head.0.weight", 0)?, shapes.size(POSITIONS, 1)?.isqrt() * PATCH))
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        check_widths(&[&[self.width, self.hidden, self.perceptron], &self.decoder[..]].concat())?;
        require(self.width.is_multiple_of(self.groups), "the groups do not divide the width")?;
        require(self.hidden.is_multiple_of(self.heads), "the heads do not divide the hidden channels")?;
        require(!self.units.contains(&0) && self.skips <= 3, "each stage needs a unit, and there are at most 3 skips")
    }

    pub(super) fn build(&self, side: usize, outputs: usize, weights: &mut dyn Weights) -> Result<TransUNet, Error> {
        let (width, hidden, grid) = (self.width, self.hidden, side / PATCH);
        let unit = |name: &str, channels| ConvConfig::unit(&format!("decoder.{name}"), channels, Window::dense(3, 1));
        Ok(TransUNet {
            resnet: ResNet::new(weights, self)?,
            embedding: ConvConfig::new("transformer.embeddings.patch_embeddings", [16 * width, hidden], Window::POINT)
                .build(weights)?,
            positions: weights
                .take(Slot::new(POSITIONS, &[1, grid * grid, hidden], Role::Embedding))?
                .reshape([1, grid, grid, hidden]),
            layers: series(self.layers, |index| {
                Layer::new(weights, &format!("transformer.encoder.layer.{index}"), self)
            })?,
            norm: LayerNorm::new(weights, "transformer.encoder.encoder_norm", hidden)?.with_epsilon(EPSILON),
            narrowing: unit("conv_more", [hidden, self.decoder[0]]).build(weights)?,
            upsampler: series(4, |index| {
                let skip = if index < self.skips { [8, 4, 1][index] * width } else { 0 };
                let (inputs, outputs) = (self.decoder[index] + skip, self.decoder[index + 1]);
                Ok([
                    unit(&format!("blocks.{index}.conv1"), [inputs, outputs]).build(weights)?,
                    unit(&format!("blocks.{index}.conv2"), [outputs; 2]).build(weights)?,
                ])
            })?,
            skips: self.skips,
            head: ConvConfig::new("segmentation_head.0", [self.decoder[4], outputs], Window::dense(3, 1))
                .build(weights)?,
        })
    }
}

pub struct TransUNet {
    resnet: ResNet,
    embedding: Conv,
    positions: Tensor<4>,
    layers: Vec<Layer>,
    norm: LayerNorm,
    narrowing: Conv,
    upsampler: Vec<[Conv; 2]>,
    skips: usize,
    head: Conv,
}

impl Network for TransUNet {
    /// Gives maps at 1/2, 1/4 and 1/8, and the transformer's at 1/16.
    fn encode(&self, image: Tensor<4>) -> Features {
        let [at2, at4, at8, at16] = self.resnet.forward(image);
        let tokens = self.layers.iter().fold(self.embedding.forward(at16) + self.positions.clone(), Layer::forward);
        Features(vec![at2, at4, at8, self.norm.forward(tokens)])
    }

    fn decode(&self, Features(maps): &Features, _prompt: Option<Tensor<4>>) -> Decoded {
        let mut skips = maps[..3].iter().rev().take(self.skips).cloned();
        let mut map = self.narrowing.forward(maps[3].clone());
        for [first, second] in &self.upsampler {
            let joined = skips.next().into_iter().fold(enlarge(map, 2, true), |map, skip| join([map, skip]));
            map = second.forward(first.forward(joined));
        }
        Decoded { logits: self.head.forward(map), verdict: None }
    }
}

/// A vision transformer's layer.
struct Layer {
    norm: LayerNorm,
    queries_keys_values: [Conv; 3],
    heads: usize,
    output: Conv,
    perceptron: Perceptron,
}

impl Layer {
    fn new(weights: &mut dyn Weights, name: &str, config: &TransUNetConfig) -> Result<Self, Error> {
        let [norm, perceptron_norm] = ["attention_norm", "ffn_norm"].map(|norm| {
            LayerNorm::new(weights, &format!("{name}.{norm}"), config.hidden).map(|norm| norm.with_epsilon(EPSILON))
        });
        let mut linear =
            |part: &str| ConvConfig::linear(&format!("{name}.attn.{part}"), [config.hidden; 2]).build(weights);
        let channels = [config.hidden, config.perceptron];
        Ok(Self {
            norm: norm?,
            queries_keys_values: [linear("query")?, linear("key")?, linear("value")?],
            heads: config.heads,
            output: linear("out")?,
            perceptron: Perceptron::new(
                weights,
                perceptron_norm?,
                &format!("{name}.ffn.fc"),
                channels,
                Activation::Gelu,
            )?,
        })
    }

    fn forward(map: Tensor<4>, layer: &Self) -> Tensor<4> {
        let normalised = layer.norm.forward(map.clone());
        let projected = join(layer.queries_keys_values.each_ref().map(|linear| linear.forward(normalised.clone())));
        layer.perceptron.forward(layer.output.forward_adding(attend_globally(projected, layer.heads), Some(map)))
    }
}
