//! CiT-Net (Lei et al., arXiv:2306.03373): a CNN and a transformer side by side, each a U of seven stages, whose encoders
//! feed both decoders. docs/networks.md lists where this differs from the paper and from its authors' code.
//!
//! ```text
//!                      ┌─ DDConv ─↓─ DDConv ─↓─ DDConv ─↓─ DDConv ─↑─ DDConv ─↑─ DDConv ─↑─ DDConv ─┐
//! image ─ patches, 1/4 ┤    1          2          3          4      ╳ 3        ╳ 2        ╳ 1       ├─ fusion ─ logits
//!                      └─ ACAM ───↓─ ACAM ───↓─ ACAM ───↓─ ACAM ───↑─ ACAM ───↑─ ACAM ───↑─ ACAM ───┘
//! ```

mod acam;
mod ddconv;
mod lpm;
#[cfg(all(test, feature = "train"))]
mod tests;

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use self::acam::Acam;
use self::ddconv::DdConv;
use self::lpm::Lpm;
use super::{Decoded, Features, Network, check_widths, require};
use crate::Error;
use crate::layers::{Conv, ConvConfig, GroupNorm, LayerNorm, join, series};
use crate::ops::Activation::{Identity, Relu};
use crate::ops::{Window, max_pool, upsample};
use crate::weights::Weights;

/// The channels of the maps at half the input's size.
const FINE: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CitNetConfig {
    /// The channels of the first and the last stage. They double with each halving of the size.
    pub width: usize,
    /// The transformer's blocks in each stage.
    pub depths: [usize; 7],
    /// The side of an attention window.
    pub window: usize,
    /// The kernels that each DDConv mixes.
    pub experts: usize,
}

impl CitNetConfig {
    pub const TINY: Self = Self { width: 24, depths: [2, 2, 6, 2, 6, 2, 2], window: 8, experts: 4 };
    pub const BASE: Self = Self { width: 48, depths: [2, 2, 18, 2, 18, 2, 2], window: 8, experts: 4 };

    pub(super) fn check(&self) -> Result<(), Error> {
        check_widths(&[self.width])?;
        require((2..=16).contains(&self.window), "the window must be from 2 to 16")?;
        require((1..=16).contains(&self.experts), "there must be from 1 to 16 experts")
    }

    pub(super) fn build(&self, side: usize, outputs: usize, weights: &mut dyn Weights) -> Result<CitNet, Error> {
        let width = self.width;
        Ok(CitNet {
            patches: [
                ConvConfig::unit("patches.0", [3, FINE], Window::dense(3, 2)).build(weights)?,
                ConvConfig::unit("patches.1", [FINE, width], Window::dense(3, 2)).build(weights)?,
            ],
            encoder: series(4, |level| EncoderStage::new(weights, self, level, side / 4))?,
            decoder: series(3, |index| DecoderStage::new(weights, self, 2 - index, side / 4))?,
            fusion: ConvConfig::unit("fusion", [2 * width, FINE], Window::POINT).build(weights)?,
            refinement: ConvConfig::unit("refinement", [FINE; 2], Window::dense(3, 1)).build(weights)?,
            head: ConvConfig::new("head", [FINE, outputs], Window::POINT).build(weights)?,
        })
    }
}

pub struct CitNet {
    patches: [Conv; 2],
    encoder: Vec<EncoderStage>,
    decoder: Vec<DecoderStage>,
    fusion: Conv,
    refinement: Conv,
    head: Conv,
}

/// The CNN's map and the transformer's.
type Pair = [Tensor<4>; 2];

impl Network for CitNet {
    /// Gives a map at 1/2, then a pair at each of 1/4 to 1/32.
    fn encode(&self, image: Tensor<4>) -> Features {
        let fine = self.patches[0].forward(image);
        let patches = self.patches[1].forward(fine.clone());
        let (mut maps, mut pair) = (vec![fine], [patches.clone(), patches]);
        for stage in &self.encoder {
            pair = stage.forward(pair);
            maps.extend(pair.clone());
        }
        Features(maps)
    }

    fn decode(&self, Features(maps): &Features, _prompt: Option<Tensor<4>>) -> Decoded {
        let mut pairs = maps[1..].as_chunks().0.iter().rev().cloned();
        let coarsest = pairs.next().expect("the encoder has four stages");
        let pair = self.decoder.iter().zip(pairs).fold(coarsest, |pair, (stage, skips)| stage.forward(pair, skips));
        let fused = upsample(self.fusion.forward(join(pair)), Some(maps[0].clone()), Identity);
        Decoded { logits: self.head.forward(self.refinement.forward(fused)), verdict: None }
    }
}

struct EncoderStage {
    /// Patch merging, in all but the first stage.
    merging: Option<Conv>,
    branches: Branches,
}

impl EncoderStage {
    fn new(weights: &mut dyn Weights, config: &CitNetConfig, level: usize, patches: usize) -> Result<Self, Error> {
        let (inputs, width) = (config.width << level.saturating_sub(1), config.width << level);
        let name = format!("stages.{level}.merging");
        let merging = ConvConfig::normalised(&name, &format!("{name}_norm"), [inputs, width], Window::dense(3, 2));
        Ok(Self {
            merging: (level > 0).then(|| merging.build(weights)).transpose()?,
            branches: Branches::new(weights, config, level, [inputs, width], patches >> level)?,
        })
    }

    fn forward(&self, [cnn, transformer]: Pair) -> Pair {
        self.branches.forward(match &self.merging {
            Some(merging) => [max_pool(cnn), merging.forward(transformer)],
            None => [cnn, transformer],
        })
    }
}

struct DecoderStage {
    /// Patch expanding, for each branch.
    expanding: Vec<Conv>,
    /// For each branch, what it takes from its own encoder and from the other's.
    exchange: Vec<Conv>,
    branches: Branches,
}

impl DecoderStage {
    fn new(weights: &mut dyn Weights, config: &CitNetConfig, level: usize, patches: usize) -> Result<Self, Error> {
        let (stage, width) = (6 - level, config.width << level);
        let mut for_each_branch = |layer: &str| {
            series(2, |branch| {
                ConvConfig::unit(&format!("stages.{stage}.{layer}.{branch}"), [2 * width, width], Window::POINT)
                    .build(weights)
            })
        };
        Ok(Self {
            expanding: for_each_branch("expanding")?,
            exchange: for_each_branch("exchange")?,
            branches: Branches::new(weights, config, stage, [width; 2], patches >> level)?,
        })
    }

    fn forward(&self, pair: Pair, skips: Pair) -> Pair {
        let skips = join(skips);
        self.branches.forward([0, 1].map(|branch| {
            let taken = self.exchange[branch].forward(skips.clone());
            upsample(self.expanding[branch].forward(pair[branch].clone()), Some(taken), Identity)
        }))
    }
}

/// One stage of both branches.
struct Branches {
    ddconv: DdConv,
    ddconv_norm: GroupNorm,
    conv: Conv,
    blocks: Vec<(Acam, Lpm)>,
    transformer_norm: LayerNorm,
}

impl Branches {
    /// `channels` are the CNN's before and after; the transformer has the latter throughout.
    fn new(
        weights: &mut dyn Weights,
        config: &CitNetConfig,
        stage: usize,
        channels @ [_, width]: [usize; 2],
        side: usize,
    ) -> Result<Self, Error> {
        let name = |layer: &str| format!("stages.{stage}.{layer}");
        Ok(Self {
            ddconv: DdConv::new(weights, &name("ddconv"), channels, config.experts)?,
            ddconv_norm: GroupNorm::new(weights, &name("ddconv_norm"), width, 4)?.with(Relu),
            conv: ConvConfig::unit(&name("conv"), [width; 2], Window::dense(3, 1)).build(weights)?,
            blocks: series(config.depths[stage], |block| {
                let acam =
                    Acam::new(weights, &name(&format!("{block}.acam")), width, [side, config.window], block % 2 == 1)?;
                Ok((acam, Lpm::new(weights, &name(&format!("{block}.lpm")), width)?))
            })?,
            transformer_norm: LayerNorm::new(weights, &name("norm"), width)?,
        })
    }

    fn forward(&self, [cnn, transformer]: Pair) -> Pair {
        let cnn = self.ddconv_norm.forward(self.ddconv.forward(cnn));
        let transformer = self.blocks.iter().fold(transformer, |map, (acam, lpm)| lpm.forward(acam.forward(map)));
        [self.conv.forward_adding(cnn.clone(), Some(cnn)), self.transformer_norm.forward(transformer)]
    }
}
