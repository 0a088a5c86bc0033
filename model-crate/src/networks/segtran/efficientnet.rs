//! EfficientNet (Tan and Le, arXiv:1905.11946) with a stem of stride 1, under the names of `efficientnet_pytorch`.

use burn::tensor::Tensor;

use super::Stages;
use crate::Error;
use crate::layers::{Conv, ConvConfig, SqueezeAndExcite, reframe};
use crate::ops::Activation::{Identity, Sigmoid, Swish};
use crate::ops::Window;
use crate::weights::Weights;

/// For B0 to B7: the tenths by which channels and blocks are scaled, and the side of the image that each was made for.
const SCALING: [[usize; 3]; 8] = [
    [10, 10, 224],
    [10, 11, 240],
    [11, 12, 260],
    [12, 14, 300],
    [14, 18, 380],
    [16, 22, 456],
    [18, 26, 528],
    [20, 31, 600],
];

/// B0's stages: blocks, kernel, stride, expansion and channels.
const STAGES: [[usize; 5]; 7] = [
    [1, 3, 1, 1, 16],
    [2, 3, 2, 6, 24],
    [2, 5, 2, 6, 40],
    [3, 3, 2, 6, 80],
    [3, 5, 1, 6, 112],
    [4, 5, 2, 6, 192],
    [1, 3, 1, 6, 320],
];

/// To the nearest multiple of 8 that loses no more than a tenth.
fn scaled(channels: usize, tenths: usize) -> usize {
    let nearest = (channels * tenths + 40) / 80 * 8;
    if 100 * nearest < 9 * channels * tenths { nearest + 8 } else { nearest }
}

pub fn head_width(variant: usize) -> Option<usize> {
    SCALING.get(variant).map(|scaling| scaled(1280, scaling[0]))
}

/// The smallest that has at least so many blocks, and so wide a head.
pub fn variant(blocks: usize, head: usize) -> usize {
    let count = |tenths: usize| STAGES.iter().map(|stage| (stage[0] * tenths).div_ceil(10)).sum::<usize>();
    SCALING.iter().take_while(|scaling| count(scaling[1]) < blocks || scaled(1280, scaling[0]) < head).count()
}

fn unit(name: &str, [conv, norm]: [&str; 2], channels: [usize; 2], window: Window) -> ConvConfig {
    ConvConfig::normalised(&format!("{name}.{conv}"), &format!("{name}.{norm}"), channels, window)
        .with_epsilon(1e-3)
        .with(Swish)
}

pub struct EfficientNet {
    stem: Conv,
    /// The blocks at each size, from the full one.
    levels: Vec<Vec<Block>>,
    head: Conv,
    widths: [usize; 4],
}

impl EfficientNet {
    pub fn new(weights: &mut dyn Weights, variant: usize) -> Result<Self, Error> {
        let [wider, deeper, side] = SCALING[variant];
        let (mut inputs, mut side) = (scaled(32, wider), side.div_ceil(2));
        let stem = unit("backbone", ["_conv_stem", "_bn0"], [3, inputs], Window::dense(3, 1)).build(weights)?;
        let (mut levels, mut level, mut widths, mut index) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for [blocks, kernel, stride, expansion, channels] in STAGES {
            for block in 0..(blocks * deeper).div_ceil(10) {
                let (outputs, stride) = (scaled(channels, wider), if block == 0 { stride } else { 1 });
                if stride == 2 {
                    levels.push(std::mem::take(&mut level));
                    widths.push(inputs);
                }
                // "Same" padding, fixed for the nominal side: on an even one, a strided window starts a pixel later.
                let (name, late) = (format!("backbone._blocks.{index}"), stride == 2 && side.is_multiple_of(2));
                let channels = [inputs, inputs * expansion, outputs];
                level.push(Block::new(weights, &name, channels, Window::depthwise(kernel, stride), late)?);
                (inputs, side, index) = (outputs, side.div_ceil(stride), index + 1);
            }
        }
        levels.push(level);
        let widths = [widths[1], widths[2], widths[3], scaled(1280, wider)];
        let head = unit("backbone", ["_conv_head", "_bn1"], [inputs, widths[3]], Window::POINT).build(weights)?;
        Ok(Self { stem, levels, head, widths })
    }
}

impl Stages for EfficientNet {
    fn forward(&self, image: Tensor<4>) -> [Tensor<4>; 4] {
        let mut map = self.levels[0].iter().fold(self.stem.forward(image), Block::forward);
        let [at2, at4, at8, at16] = [1, 2, 3, 4].map(|level| {
            map = self.levels[level].iter().fold(map.clone(), Block::forward);
            map.clone()
        });
        [at2, at4, at8, self.head.forward(at16)]
    }

    fn widths(&self) -> [usize; 4] {
        self.widths
    }
}

/// MBConv.
struct Block {
    expansion: Option<Conv>,
    depthwise: Conv,
    late: bool,
    squeeze_and_excite: SqueezeAndExcite,
    projection: Conv,
    residual: bool,
}

impl Block {
    fn new(
        weights: &mut dyn Weights,
        name: &str,
        [inputs, expanded, outputs]: [usize; 3],
        window: Window,
        late: bool,
    ) -> Result<Self, Error> {
        let expansion = unit(name, ["_expand_conv", "_bn0"], [inputs, expanded], Window::POINT);
        Ok(Self {
            expansion: (expanded != inputs).then(|| expansion.build(weights)).transpose()?,
            depthwise: unit(name, ["_depthwise_conv", "_bn1"], [expanded; 2], window).build(weights)?,
            late,
            squeeze_and_excite: SqueezeAndExcite::new(
                weights,
                &format!("{name}._se_"),
                [expanded, inputs / 4],
                [Swish, Sigmoid],
            )?,
            projection: unit(name, ["_project_conv", "_bn2"], [expanded, outputs], Window::POINT)
                .with(Identity)
                .build(weights)?,
            residual: window.stride == 1 && inputs == outputs,
        })
    }

    fn forward(input: Tensor<4>, block: &Self) -> Tensor<4> {
        let map = block.expansion.iter().fold(input.clone(), |map, expansion| expansion.forward(map));
        let [_, height, width, _] = map.dims();
        let map = if block.late {
            // After one more row and column of zeros, the wanted windows are all but the first.
            reframe(block.depthwise.forward(reframe(map, -1, [height + 1, width + 1])), 1, [height / 2, width / 2])
        } else {
            block.depthwise.forward(map)
        };
        block.projection.forward_adding(block.squeeze_and_excite.forward(map), block.residual.then_some(input))
    }
}
