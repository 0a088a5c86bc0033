//! nnFormer (Zhou et al., arXiv:2109.03201): a U for volumes, in which convolutions between the levels interleave with
//! window attention on them. Where the paper and its authors' code differ, this follows the code.
//!
//! Every map is a tall one: `[batch, slices × rows, columns, channels]`.

mod block;
mod config;

use burn::tensor::Tensor;

use self::block::{Block, Kind};
pub use self::config::NnFormerConfig;
use super::{Decoded, Features, Network};
use crate::Error;
use crate::layers::{Grid, LayerNorm, Slices, Spreading, VolumeConv, series};
use crate::ops::Activation::{Gelu, Identity};
use crate::ops::activate;
use crate::weights::Weights;

pub struct NnFormer {
    stem: Vec<(VolumeConv, LayerNorm)>,
    encoder: Vec<EncoderLevel>,
    decoder: Vec<DecoderLevel>,
    head: Spreading,
}

impl NnFormerConfig {
    pub(super) fn build(&self, outputs: usize, weights: &mut dyn Weights) -> Result<NnFormer, Error> {
        let (mut grid, mut inputs) = (Grid(self.crop), self.channels);
        let stem = series(4, |index| {
            let (pair, number) = (index / 2, index % 2 + 1);
            let (slices, stride) = if number == 1 { self.stem()[pair] } else { (Slices::padded(3, 1), 1) };
            let (name, width) = (format!("model_down.patch_embed.proj{}", pair + 1), (self.width / 2) << pair);
            let (norm, activation) = if index < 3 {
                (format!("{name}.norm{number}"), Gelu)
            } else {
                ("model_down.patch_embed.norm".into(), Identity)
            };
            let conv = VolumeConv::new(
                weights,
                &format!("{name}.conv{number}"),
                [inputs, width],
                (grid, slices, stride),
                activation,
            )?;
            (grid, inputs) = (slices.output(grid, stride), width);
            Ok((conv, LayerNorm::new(weights, &norm, width)?))
        })?;
        Ok(NnFormer {
            stem,
            encoder: series(4, |level| EncoderLevel::new(weights, self, level))?,
            decoder: series(3, |level| DecoderLevel::new(weights, self, level))?,
            head: self.head(weights, 0, outputs)?,
        })
    }

    /// Classifies a level's tokens. Only the finest level's head is used; the others are for deep supervision.
    pub(super) fn head(&self, weights: &mut dyn Weights, level: usize, outputs: usize) -> Result<Spreading, Error> {
        let grids = [self.grid(level), Grid([0, 1, 2].map(|axis| self.grid(level).0[axis] * self.patch[axis]))];
        Spreading::new(weights, &format!("final.{level}.up"), [self.width << level, outputs], self.patch, grids)
    }
}

impl Network for NnFormer {
    /// Gives the decoder's three levels.
    fn encode(&self, volume: Tensor<4>) -> Features {
        let mut map = self.stem.iter().fold(volume, |map, (conv, norm)| norm.forward(conv.forward(map)));
        let mut levels = Vec::new();
        for level in &self.encoder {
            map = level.blocks.iter().fold(map, Block::forward);
            levels.push(level.norm.forward(map.clone()));
            if let Some((norm, conv)) = &level.downsampling {
                map = conv.forward(norm.forward(activate(map, Gelu)));
            }
        }
        for (index, level) in self.decoder.iter().enumerate().rev() {
            levels[index] = level.forward(levels[index + 1].clone(), levels[index].clone());
        }
        levels.pop();
        Features(levels)
    }

    fn decode(&self, Features(levels): &Features, _prompt: Option<Tensor<4>>) -> Decoded {
        Decoded { logits: self.head.forward(levels[0].clone()), verdict: None }
    }
}

struct EncoderLevel {
    blocks: Vec<Block>,
    norm: LayerNorm,
    downsampling: Option<(LayerNorm, VolumeConv)>,
}

impl EncoderLevel {
    fn new(weights: &mut dyn Weights, config: &NnFormerConfig, level: usize) -> Result<Self, Error> {
        let (name, width) = (format!("model_down.layers.{level}"), config.width << level);
        let blocks = series(config.depths[level], |index| {
            let kind = [Kind::Plain, Kind::Shifted][index % 2];
            Block::new(weights, &format!("{name}.blocks.{index}"), config, [level, config.heads[level]], kind)
        })?;
        let mut downsampling = || -> Result<_, Error> {
            let moves = (config.grid(level), config.downsampling(level), 2);
            let conv =
                VolumeConv::new(weights, &format!("{name}.downsample.reduction"), [width, 2 * width], moves, Identity)?;
            Ok((LayerNorm::new(weights, &format!("{name}.downsample.norm"), width)?, conv))
        };
        let downsampling = (level < 3).then(&mut downsampling).transpose()?;
        Ok(Self { blocks, downsampling, norm: LayerNorm::new(weights, &format!("model_down.norm{level}"), width)? })
    }
}

struct DecoderLevel {
    norm: LayerNorm,
    upsampling: Spreading,
    blocks: Vec<Block>,
}

impl DecoderLevel {
    fn new(weights: &mut dyn Weights, config: &NnFormerConfig, level: usize) -> Result<Self, Error> {
        let (name, width) = (format!("decoder.layers.{level}"), config.width << level);
        let (block, grids) = ([config.downsampling(level).stride, 2, 2], [config.grid(level + 1), config.grid(level)]);
        Ok(Self {
            blocks: series(config.depths[level], |index| {
                let kind = if index == 0 { Kind::Skip } else { Kind::Shifted };
                Block::new(
                    weights,
                    &format!("{name}.blocks.{index}"),
                    config,
                    [level, config.decoder_heads[level]],
                    kind,
                )
            })?,
            norm: LayerNorm::new(weights, &format!("{name}.Upsample.norm"), 2 * width)?,
            upsampling: Spreading::new(weights, &format!("{name}.Upsample.up"), [2 * width, width], block, grids)?,
        })
    }

    fn forward(&self, coarse: Tensor<4>, skip: Tensor<4>) -> Tensor<4> {
        let map = self.blocks[0].forward_with_skip(self.upsampling.forward(self.norm.forward(coarse)), skip);
        self.blocks[1..].iter().fold(map, Block::forward)
    }
}
