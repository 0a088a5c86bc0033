//! nnFormer's transformer block: volume-based multi-head attention within windows, then a perceptron.

use burn::tensor::Tensor;

use super::NnFormerConfig;
use crate::Error;
use crate::layers::{Conv, ConvConfig, Grid, LayerNorm, Perceptron, Windows, join};
use crate::ops::{Activation, Blend, Regions, attend};
use crate::weights::{Role, Slot, Weights};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    Shifted,
    /// Skip attention: the decoder's tokens ask, with no projection, and the encoder's answer.
    Skip,
}

pub struct Block {
    norm: LayerNorm,
    windows: Windows,
    regions: Option<Regions>,
    projection: Conv,
    /// `[heads, keys, queries]`
    position_bias: Tensor<3>,
    output: Conv,
    perceptron: Perceptron,
}

impl Block {
    pub fn new(
        weights: &mut dyn Weights,
        name: &str,
        config: &NnFormerConfig,
        [level, heads]: [usize; 2],
        kind: Kind,
    ) -> Result<Self, Error> {
        let (width, [window, shift]) = (config.width << level, config.window(level));
        let windows = Windows::wrapping(config.grid(level), window, if kind == Kind::Shifted { shift } else { [0; 3] });
        let (projection, parts) = if kind == Kind::Skip { ("kv", 2) } else { ("qkv", 3) };
        Ok(Self {
            norm: LayerNorm::new(weights, &format!("{name}.norm1"), width)?,
            regions: windows.regions().filter(|_| !config.thick_slices),
            windows,
            position_bias: position_bias(weights, name, window, heads)?,
            projection: ConvConfig::linear(&format!("{name}.attn.{projection}"), [width, parts * width])
                .build(weights)?,
            output: ConvConfig::linear(&format!("{name}.attn.proj"), [width; 2]).build(weights)?,
            perceptron: {
                let norm = LayerNorm::new(weights, &format!("{name}.norm2"), width)?;
                Perceptron::new(weights, norm, &format!("{name}.mlp.fc"), [width, 4 * width], Activation::Gelu)?
            },
        })
    }

    pub fn forward(map: Tensor<4>, block: &Self) -> Tensor<4> {
        block.finish(block.projection.forward(block.cut(map.clone())), map)
    }

    /// For a block of [`Kind::Skip`].
    pub fn forward_with_skip(&self, map: Tensor<4>, skip: Tensor<4>) -> Tensor<4> {
        self.finish(join([self.cut(map.clone()), self.projection.forward(self.cut(skip.clone()))]), map + skip)
    }

    fn cut(&self, map: Tensor<4>) -> Tensor<4> {
        self.windows.cut(self.norm.forward(map))
    }

    fn finish(&self, projected: Tensor<4>, residual: Tensor<4>) -> Tensor<4> {
        let heads = self.position_bias.dims()[0];
        let attended = attend(projected, heads, Some(self.position_bias.clone()), self.regions.clone());
        self.perceptron.forward(self.output.forward_adding(self.windows.join(attended), Some(residual)))
    }
}

fn position_bias(weights: &mut dyn Weights, block: &str, window: [usize; 3], heads: usize) -> Result<Tensor<3>, Error> {
    let (offsets, tokens) = (Grid(window.map(|side| 2 * side - 1)).count(), Grid(window).count());
    let slot = Slot::new(format!("{block}.attn.relative_position_bias_table"), &[offsets, heads], Role::Embedding);
    // The authors' strides make different offsets share a row. Their checkpoints were trained so.
    let strides = [3 * window[1] - 1, 2 * window[1] - 1, 1];
    let places = || Grid(window).places().map(|place| (0..3).map(|axis| place[axis] * strides[axis]).sum::<usize>());
    let farthest = places().fold(0, usize::max);
    let rows = places().flat_map(|key| places().map(move |query| Some(farthest + query - key)));
    let bias = Blend::copying(rows).apply(weights.take(slot)?.reshape([1, 1, offsets, heads]), tokens);
    Ok(bias.permute([0, 3, 1, 2]).reshape([heads * tokens * tokens]).reshape([heads, tokens, tokens]))
}
