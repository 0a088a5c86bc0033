//! Limn's own network: an ImageNet encoder with one attention layer, run once per image, and a light decoder that
//! takes clicks and runs once per click.
//!
//! ```text
//! image ─ MobileNet ─┬─ 1/32 ─ + task ─ attention ─┐ ×2
//!                    ├─ 1/16 ───────────────────── + ── + ─ blocks ─┬─ ×2 ─┐
//!                    ├─ 1/8 ─────────────────── + ──────┘ ↓2   verdict     + ─ blocks ─ ×2 ─┐
//!                    └─ 1/4 ─────────────── + ──┘ ↓2                                        + ─ head ─ logits
//! prompt ───────────────────────────────────┘
//! ```

use burn::tensor::activation::relu;
use burn::tensor::{Int, Tensor, TensorData};
use serde::{Deserialize, Serialize};

use super::mobilenet::{MobileNet, WIDTHS};
use super::{Decoded, Features, Network, check_widths, require};
use crate::layers::{Conv, ConvConfig, LayerNorm, Perceptron, attend_globally, global_mean, tokens};
use crate::ops::Activation::{Identity, Relu};
use crate::ops::{INPUT_GROUP, Window, upsample};
use crate::weights::{Role, Slot, Weights};
use crate::{Card, Error};

const HEAD_WIDTH: usize = 32;
/// The tensors that begin with a row for each task.
#[cfg(feature = "train")]
pub const BY_TASK: [&str; 3] = ["task.weight", "guess.weight", "guess.bias"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LimnConfig {
    /// The decoder's channels at 1/4, 1/8 and 1/16.
    pub widths: [usize; 3],
    /// Its blocks at 1/8 and at 1/16.
    pub blocks: [usize; 2],
    /// Whether it also learns to say that an image is of none of its tasks, and how good each outline is.
    #[serde(default)]
    pub doubts: bool,
}

impl LimnConfig {
    pub const STANDARD: Self = Self { widths: [32, 64, 128], blocks: [2, 4], doubts: true };

    pub(super) fn check(&self) -> Result<(), Error> {
        check_widths(&self.widths)?;
        let problem = format!("the last width, {}, is not a multiple of {HEAD_WIDTH}", self.widths[2]);
        require(self.widths[2].is_multiple_of(HEAD_WIDTH), &problem)
    }

    pub(super) fn build(&self, card: &Card, weights: &mut dyn Weights) -> Result<Limn, Error> {
        let [fine, middle, coarse] = self.widths;
        let (tasks, further) = (card.tasks.len(), usize::from(self.doubts));
        let places = (card.preprocessing.side as usize / 32).pow(2);
        let lateral =
            |level: usize, width| ConvConfig::unit(&format!("lateral.{level}"), [WIDTHS[level], width], Window::POINT);
        Ok(Limn {
            encoder: MobileNet::new(weights)?,
            laterals: [
                lateral(0, fine).build(weights)?,
                lateral(1, middle).build(weights)?,
                lateral(2, coarse).build(weights)?,
                lateral(3, coarse).build(weights)?,
            ],
            guess: ConvConfig::linear("guess", [WIDTHS[3], tasks + further]).build(weights)?,
            tasks: weights.take(Slot::new("task.weight", &[tasks, coarse], Role::Embedding))?.reshape([tasks, coarse]),
            positions: weights.take(Slot::new("position", &[1, places, coarse], Role::Embedding))?,
            attention: Attention::new(weights, coarse)?,
            prompts: [
                ConvConfig::new("prompt4", [3, fine], Window::dense(3, 1)).build(weights)?,
                ConvConfig::new("prompt8", [fine, middle], Window::dense(3, 2)).build(weights)?,
                ConvConfig::new("prompt16", [middle, coarse], Window::dense(3, 2)).build(weights)?,
            ],
            coarse_blocks: Block::series(weights, "decode16", self.blocks[1], coarse)?,
            to_middle: ConvConfig::unit("reduce8", [coarse, middle], Window::POINT).build(weights)?,
            middle_blocks: Block::series(weights, "decode8", self.blocks[0], middle)?,
            to_fine: ConvConfig::unit("reduce4", [middle, fine], Window::POINT).build(weights)?,
            fine: ConvConfig::unit("decode4.0", [fine; 2], Window::dense(3, 1)).build(weights)?,
            head: ConvConfig::new("decode4.1", [fine, card.output_channels()], Window::POINT).build(weights)?,
            verdict: ConvConfig::linear("presence", [2 * coarse, 1 + further]).build(weights)?,
        })
    }
}

pub struct Limn {
    encoder: MobileNet,
    laterals: [Conv; 4],
    guess: Conv,
    tasks: Tensor<2>,
    positions: Tensor<1>,
    attention: Attention,
    prompts: [Conv; 3],
    coarse_blocks: Vec<Block>,
    to_middle: Conv,
    middle_blocks: Vec<Block>,
    to_fine: Conv,
    fine: Conv,
    head: Conv,
    verdict: Conv,
}

impl Network for Limn {
    fn encode(&self, image: Tensor<4>) -> Features {
        Features(self.encoder.forward(image))
    }

    fn guess_task(&self, features: &Features) -> Option<Tensor<2>> {
        Some(self.guess.forward(global_mean(features.0[3].clone())).flatten(1, 3))
    }

    /// Gives maps at 1/4, 1/8 and 1/16, the last with the whole image's context added.
    fn condition(&self, features: Features, tasks: &[usize]) -> Features {
        let [at4, at8, at16, at32] =
            std::array::from_fn(|level| self.laterals[level].forward(features.0[level].clone()));
        let [batch, height, width, channels] = at32.dims();
        let indices = TensorData::new(tasks.iter().map(|&task| task as i32).collect(), [batch]);
        let task = self.tasks.clone().select(0, Tensor::<1, Int>::from_data(indices, &at32.device()));
        let at32 =
            at32 + self.positions.clone().reshape([1, height, width, channels]) + task.reshape([batch, 1, 1, channels]);
        Features(vec![at4, at8, upsample(self.attention.forward(at32), Some(at16), Identity)])
    }

    fn decode(&self, Features(maps): &Features, prompt: Option<Tensor<4>>) -> Decoded {
        let [batch, height, width, _] = maps[0].dims();
        let prompt = prompt.unwrap_or_else(|| Tensor::zeros([batch, height, width, INPUT_GROUP], &maps[0].device()));
        let at4 = self.prompts[0].forward_adding(prompt, Some(maps[0].clone()));
        let at8 = self.prompts[1].forward_adding(relu(at4.clone()), Some(maps[1].clone()));
        let at16 = self.prompts[2].forward_adding(relu(at8.clone()), Some(maps[2].clone()));

        let at16 = self.coarse_blocks.iter().fold(at16, Block::forward);
        let at8 = upsample(self.to_middle.forward(at16.clone()), Some(at8), Identity);
        let at8 = self.middle_blocks.iter().fold(at8, Block::forward);
        let at4 = upsample(self.to_fine.forward(at8), Some(at4), Identity);

        let pooled = Tensor::cat(vec![tokens(at16.clone()).max_dim(1).unsqueeze_dim(1), global_mean(at16)], 3);
        Decoded {
            logits: self.head.forward(self.fine.forward(at4)),
            verdict: Some(self.verdict.forward(pooled).flatten(1, 3)),
        }
    }
}

/// A residual of a 5×5 depthwise filter and a two-layer perceptron.
struct Block {
    depthwise: Conv,
    expansion: Conv,
    projection: Conv,
}

impl Block {
    /// The blocks are numbered only where there are several.
    fn series(weights: &mut dyn Weights, name: &str, count: usize, width: usize) -> Result<Vec<Self>, Error> {
        let block = |index: usize| {
            let name = if count == 1 { format!("{name}.f") } else { format!("{name}.{index}.f") };
            let projection =
                ConvConfig::normalised(&format!("{name}.2"), &format!("{name}.3"), [2 * width, width], Window::POINT);
            Ok(Self {
                depthwise: ConvConfig::unit(&format!("{name}.0"), [width; 2], Window::depthwise(5, 1))
                    .build(weights)?,
                expansion: ConvConfig::unit(&format!("{name}.1"), [width, 2 * width], Window::POINT).build(weights)?,
                projection: projection.build(weights)?,
            })
        };
        (0..count).map(block).collect()
    }

    fn forward(map: Tensor<4>, block: &Self) -> Tensor<4> {
        block.projection.forward_adding(block.expansion.forward(block.depthwise.forward(map.clone())), Some(map))
    }
}

/// A transformer encoder layer that normalises first.
struct Attention {
    attention_norm: LayerNorm,
    queries_keys_values: Conv,
    output: Conv,
    perceptron: Perceptron,
}

impl Attention {
    fn new(weights: &mut dyn Weights, width: usize) -> Result<Self, Error> {
        let [weight, bias] = ["weight", "bias"].map(|part| format!("attention.self_attn.in_proj_{part}"));
        Ok(Self {
            attention_norm: LayerNorm::new(weights, "attention.norm1", width)?,
            queries_keys_values: ConvConfig::linear_named(weight, bias, [width, 3 * width]).build(weights)?,
            output: ConvConfig::linear("attention.self_attn.out_proj", [width; 2]).build(weights)?,
            perceptron: {
                let norm = LayerNorm::new(weights, "attention.norm2", width)?;
                Perceptron::new(weights, norm, "attention.linear", [width, 2 * width], Relu)?
            },
        })
    }

    fn forward(&self, map: Tensor<4>) -> Tensor<4> {
        let projected = self.queries_keys_values.forward(self.attention_norm.forward(map.clone()));
        let attended = attend_globally(projected, map.dims()[3] / HEAD_WIDTH);
        self.perceptron.forward(self.output.forward_adding(attended, Some(map)))
    }
}
