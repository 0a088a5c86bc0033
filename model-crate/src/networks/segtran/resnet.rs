//! ResNet (He et al., arXiv:1512.03385) without its max pool, under torchvision's names.

use burn::tensor::Tensor;

use super::Stages;
use crate::Error;
use crate::layers::{Conv, ConvConfig, series};
use crate::ops::Activation::{Identity, Relu};
use crate::ops::{Window, activate};
use crate::weights::Weights;

const STEM: usize = 64;

pub fn widths(bottleneck: bool) -> [usize; 4] {
    [1, 2, 4, 8].map(|factor| factor * STEM * if bottleneck { 4 } else { 1 })
}

pub struct ResNet {
    stem: Conv,
    stages: Vec<Vec<Block>>,
    widths: [usize; 4],
}

impl ResNet {
    pub fn new(weights: &mut dyn Weights, blocks: [usize; 4], bottleneck: bool) -> Result<Self, Error> {
        let stem = ConvConfig::normalised("backbone.conv1", "backbone.bn1", [3, STEM], Window::dense(7, 2));
        let (stem, widths, mut inputs) = (stem.with(Relu).build(weights)?, widths(bottleneck), STEM);
        let stages = series(4, |stage| {
            series(blocks[stage], |block| {
                let channels = [std::mem::replace(&mut inputs, widths[stage]), widths[stage]];
                let stride = if stage > 0 && block == 0 { 2 } else { 1 };
                Block::new(weights, &format!("backbone.layer{}.{block}", stage + 1), channels, stride, bottleneck)
            })
        })?;
        Ok(Self { stem, stages, widths })
    }
}

impl Stages for ResNet {
    fn forward(&self, image: Tensor<4>) -> [Tensor<4>; 4] {
        let mut map = self.stem.forward(image);
        [0, 1, 2, 3].map(|stage| {
            map = self.stages[stage].iter().fold(map.clone(), Block::forward);
            map.clone()
        })
    }

    fn widths(&self) -> [usize; 4] {
        self.widths
    }
}

struct Block {
    layers: Vec<Conv>,
    projection: Option<Conv>,
}

impl Block {
    fn new(
        weights: &mut dyn Weights,
        name: &str,
        channels @ [inputs, outputs]: [usize; 2],
        stride: usize,
        bottleneck: bool,
    ) -> Result<Self, Error> {
        let middle = outputs / 4;
        let plan: &[_] = if bottleneck {
            &[
                ([inputs, middle], Window::POINT),
                ([middle; 2], Window::dense(3, stride)),
                ([middle, outputs], Window::POINT),
            ]
        } else {
            &[(channels, Window::dense(3, stride)), ([outputs; 2], Window::dense(3, 1))]
        };
        let layers = series(plan.len(), |index| {
            let ((channels, window), number) = (plan[index], index + 1);
            let layer = ConvConfig::normalised(
                &format!("{name}.conv{number}"),
                &format!("{name}.bn{number}"),
                channels,
                window,
            );
            layer.with(if number < plan.len() { Relu } else { Identity }).build(weights)
        })?;
        let projection =
            ConvConfig::unit(&format!("{name}.downsample"), channels, Window::dense(1, stride)).with(Identity);
        Ok(Self { layers, projection: (inputs != outputs).then(|| projection.build(weights)).transpose()? })
    }

    fn forward(map: Tensor<4>, block: &Self) -> Tensor<4> {
        let shortcut = block.projection.iter().fold(map.clone(), |map, projection| projection.forward(map));
        activate(block.layers.iter().fold(map, |map, layer| layer.forward(map)) + shortcut, Relu)
    }
}
