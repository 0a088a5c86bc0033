//! Segtran (Li et al., arXiv:2105.09511): a CNN backbone, an input pyramid, squeeze-and-expansion transformer layers at
//! 1/8, and an output pyramid at 1/2. Where the paper and its authors' code differ, this follows the code.

mod efficientnet;
mod resnet;
mod transformer;

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

use self::efficientnet::EfficientNet;
use self::resnet::ResNet;
use self::transformer::Transformer;
use super::shapes::Shapes;
use super::{Decoded, Features, Network, check_widths, require};
use crate::Error;
use crate::layers::{Conv, ConvConfig, GroupNorm, enlarge};
use crate::ops::{Window, max_pool};
use crate::weights::Weights;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SegtranConfig {
    pub backbone: Backbone,
    /// The channels that each transformer layer gives. The first takes the backbone's.
    pub widths: Vec<usize>,
    pub attractors: usize,
    pub modes: usize,
    /// Whether queries and keys have a bias.
    pub query_bias: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub enum Backbone {
    ResNet {
        blocks: [usize; 4],
        bottleneck: bool,
    },
    /// B0 to B7.
    EfficientNet {
        variant: usize,
    },
}

/// Gives maps at 1/2, 1/4, 1/8 and 1/16, twice the sizes that are usual for it.
trait Stages: Send + Sync {
    fn forward(&self, image: Tensor<4>) -> [Tensor<4>; 4];

    fn widths(&self) -> [usize; 4];
}

impl SegtranConfig {
    /// Its backbone is a ResNet-18 less the last block.
    pub fn reduced() -> Self {
        let backbone = Backbone::ResNet { blocks: [2, 2, 2, 1], bottleneck: false };
        Self { backbone, widths: vec![64], attractors: 16, modes: 4, query_bias: true }
    }

    /// The configuration of a checkpoint, and its outputs.
    pub(super) fn of_checkpoint(shapes: &Shapes<'_>) -> Result<(Self, usize), Error> {
        let backbone = match shapes.count("backbone._blocks.") {
            0 => Backbone::ResNet {
                blocks: [1, 2, 3, 4].map(|stage| shapes.count(&format!("backbone.layer{stage}.")).max(1)),
                bottleneck: shapes.has("backbone.layer1.0.bn3"),
            },
            blocks => Backbone::EfficientNet {
                variant: efficientnet::variant(blocks, shapes.size("backbone._conv_head.weight", 0)?),
            },
        };
        let layer = |index: usize, name: &str| format!("{}.{index}.{name}", transformer::LAYERS);
        let width = |index| shapes.size(&layer(index, "ator_out_trans.out_trans.intermediate.shared_linear.weight"), 0);
        let widths: Vec<usize> =
            (0..shapes.count(&format!("{}.", transformer::LAYERS)).max(1)).map(width).collect::<Result<_, _>>()?;
        let config = Self {
            backbone,
            attractors: shapes.size(&layer(0, "attractors"), 1)?,
            modes: shapes.size(&layer(0, "ator_out_trans.out_trans.first_linear.weight"), 0)? / widths[0],
            query_bias: shapes.has(&layer(0, "in_ator_trans.query.bias")),
            widths,
        };
        Ok((config, shapes.size("out_conv.weight", 0)?))
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        check_widths(&self.widths)?;
        let coarsest = match self.backbone {
            Backbone::ResNet { blocks, bottleneck } => (!blocks.contains(&0)).then_some(resnet::widths(bottleneck)[3]),
            Backbone::EfficientNet { variant } => efficientnet::head_width(variant),
        };
        require(coarsest.is_some(), "there is no such backbone")?;
        let narrows = coarsest.iter().chain(&self.widths).rev().is_sorted();
        require(
            !self.widths.is_empty() && narrows,
            "there must be a layer, and none may be wider than the one before",
        )?;
        require([1, 2, 4, 8].contains(&self.modes), "there must be 1, 2, 4 or 8 modes")?;
        require((1..=4096).contains(&self.attractors), "there must be from 1 to 4096 attractors")
    }

    pub(super) fn build(&self, outputs: usize, weights: &mut dyn Weights) -> Result<Segtran, Error> {
        let backbone: Box<dyn Stages> = match self.backbone {
            Backbone::ResNet { blocks, bottleneck } => Box::new(ResNet::new(weights, blocks, bottleneck)?),
            Backbone::EfficientNet { variant } => Box::new(EfficientNet::new(weights, variant)?),
        };
        let ([at2, at4, at8, at16], last) = (backbone.widths(), self.widths[self.widths.len() - 1]);
        let bridge = ConvConfig::new("out_fpn_bridgeconv", [at8, last], Window::POINT);
        Ok(Segtran {
            backbone,
            input_pyramid: Step::new(weights, "in", 3, [at8, at16])?,
            transformer: Transformer::new(weights, self, at16)?,
            output_pyramid: [Step::new(weights, "out", 1, [at2, at4])?, Step::new(weights, "out", 2, [at4, at8])?],
            bridge: (at8 != last).then(|| bridge.build(weights)).transpose()?,
            head: ConvConfig::new("out_conv", [last, outputs], Window::POINT).build(weights)?,
        })
    }
}

pub struct Segtran {
    backbone: Box<dyn Stages>,
    input_pyramid: Step,
    transformer: Transformer,
    output_pyramid: [Step; 2],
    bridge: Option<Conv>,
    head: Conv,
}

impl Network for Segtran {
    /// Gives the backbone's maps at 1/2, 1/4 and 1/8, and the transformer's at 1/8.
    fn encode(&self, image: Tensor<4>) -> Features {
        let brightest = (0..3).fold(image.clone().abs(), |map, _| max_pool(map));
        let not_blank = brightest.sum_dim(3).greater_elem(0.0).float();
        let [at2, at4, at8, at16] = self.backbone.forward(image);
        let fused = self.transformer.forward(self.input_pyramid.forward(at8.clone(), at16), not_blank);
        Features(vec![at2, at4, at8, fused])
    }

    fn decode(&self, Features(maps): &Features, _prompt: Option<Tensor<4>>) -> Decoded {
        let steps = self.output_pyramid.iter().zip(&maps[1..]);
        let pyramid = steps.fold(maps[0].clone(), |fine, (step, coarse)| step.forward(fine, coarse.clone()));
        let bridged = self.bridge.iter().fold(pyramid, |map, bridge| bridge.forward(map));
        Decoded { logits: self.head.forward(bridged + enlarge(maps[3].clone(), 4, false)), verdict: None }
    }
}

/// A step of a pyramid, which runs from fine to coarse: the finer map is widened, and the coarser enlarged to meet it.
struct Step {
    widening: Conv,
    norm: GroupNorm,
}

impl Step {
    fn new(weights: &mut dyn Weights, pyramid: &str, level: usize, channels: [usize; 2]) -> Result<Self, Error> {
        let next = level + 1;
        Ok(Self {
            widening: ConvConfig::new(&format!("{pyramid}_fpn{level}{next}_conv"), channels, Window::POINT)
                .build(weights)?,
            norm: GroupNorm::new(weights, &format!("{pyramid}_gn{next}b"), channels[1], 8)?,
        })
    }

    fn forward(&self, fine: Tensor<4>, coarse: Tensor<4>) -> Tensor<4> {
        let factor = fine.dims()[1] / coarse.dims()[1];
        self.norm.forward(self.widening.forward_adding(fine, Some(enlarge(coarse, factor, false))))
    }
}
