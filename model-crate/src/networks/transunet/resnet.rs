//! The hybrid encoder's ResNet: standardised weights and group norms, and three stages.

use burn::tensor::Tensor;
use burn::tensor::module::max_pool2d;
use burn::tensor::ops::MaxPoolOptions;

use super::{EPSILON, TransUNetConfig};
use crate::Error;
use crate::layers::{Conv, ConvConfig, GroupNorm, reframe, series};
use crate::ops::Activation::{Identity, Relu};
use crate::ops::{Window, activate};
use crate::weights::Weights;

pub const NAME: &str = "transformer.embeddings.hybrid_model";

pub struct ResNet {
    root: Normalised,
    stages: Vec<Vec<Bottleneck>>,
}

impl ResNet {
    pub fn new(
        weights: &mut dyn Weights,
        &TransUNetConfig { width, units, groups, .. }: &TransUNetConfig,
    ) -> Result<Self, Error> {
        let root = Normalised(
            conv(weights, &format!("{NAME}.root.conv"), [3, width], Window::dense(7, 2))?,
            GroupNorm::new(weights, &format!("{NAME}.root.gn"), width, groups)?.with_epsilon(EPSILON).with(Relu),
        );
        let mut inputs = width;
        let stages = series(3, |stage| {
            series(units[stage], |unit| {
                let (name, outputs) =
                    (format!("{NAME}.body.block{}.unit{}", stage + 1, unit + 1), (4 * width) << stage);
                let stride = if stage > 0 && unit == 0 { 2 } else { 1 };
                Bottleneck::new(weights, &name, [std::mem::replace(&mut inputs, outputs), outputs], stride, groups)
            })
        })?;
        Ok(Self { root, stages })
    }

    /// Maps at 1/2, 1/4, 1/8 and 1/16.
    pub fn forward(&self, image: Tensor<4>) -> [Tensor<4>; 4] {
        let at2 = self.root.forward(image);
        let [_, height, width, _] = at2.dims();
        // The pool has no padding, so the first stage is a pixel short each way, and its skip is filled up with zeros.
        let pooled = max_pool2d(at2.clone().permute([0, 3, 1, 2]), MaxPoolOptions::new([3; 2]).with_stride([2; 2]));
        let mut map = pooled.permute([0, 2, 3, 1]);
        let [at4, at8, at16] = [0, 1, 2].map(|stage| {
            map = self.stages[stage].iter().fold(map.clone(), Bottleneck::forward);
            map.clone()
        });
        [at2, reframe(at4, 0, [height / 2, width / 2]), at8, at16]
    }
}

fn conv(weights: &mut dyn Weights, name: &str, channels: [usize; 2], window: Window) -> Result<Conv, Error> {
    ConvConfig::new(name, channels, window).with_bias(false).standardised().build(weights)
}

struct Normalised(Conv, GroupNorm);

impl Normalised {
    fn forward(&self, map: Tensor<4>) -> Tensor<4> {
        self.1.forward(self.0.forward(map))
    }
}

struct Bottleneck {
    layers: Vec<Normalised>,
    projection: Option<Normalised>,
}

impl Bottleneck {
    fn new(
        weights: &mut dyn Weights,
        name: &str,
        [inputs, outputs]: [usize; 2],
        stride: usize,
        groups: usize,
    ) -> Result<Self, Error> {
        let middle = outputs / 4;
        let layers = series(3, |index| {
            let (channels, window, activation) = [
                ([inputs, middle], Window::POINT, Relu),
                ([middle, middle], Window::dense(3, stride), Relu),
                ([middle, outputs], Window::POINT, Identity),
            ][index];
            let conv = conv(weights, &format!("{name}.conv{}", index + 1), channels, window)?;
            let norm = GroupNorm::new(weights, &format!("{name}.gn{}", index + 1), channels[1], groups)?;
            Ok(Normalised(conv, norm.with_epsilon(EPSILON).with(activation)))
        })?;
        let mut projection = || -> Result<Normalised, Error> {
            let conv = conv(weights, &format!("{name}.downsample"), [inputs, outputs], Window::dense(1, stride))?;
            Ok(Normalised(conv, GroupNorm::new(weights, &format!("{name}.gn_proj"), outputs, outputs)?))
        };
        Ok(Self { layers, projection: (inputs != outputs).then(&mut projection).transpose()? })
    }

    fn forward(map: Tensor<4>, unit: &Self) -> Tensor<4> {
        let shortcut = unit.projection.iter().fold(map.clone(), |map, projection| projection.forward(map));
        activate(unit.layers.iter().fold(map, |map, layer| layer.forward(map)) + shortcut, Relu)
    }
}
