//! MobileNetV3-Large (Howard et al., arXiv:1905.02244) up to its last bottleneck, as an encoder.

use burn::tensor::Tensor;

use crate::Error;
use crate::layers::{Conv, ConvConfig, SqueezeAndExcite};
use crate::ops::Activation::{self, HardSigmoid, HardSwish, Relu};
use crate::ops::Window;
use crate::weights::Weights;

/// The channels of the maps at 1/4, 1/8, 1/16 and 1/32.
pub const WIDTHS: [usize; 4] = [24, 40, 112, 160];

/// A row of the paper's table: name, kernel, expanded channels, output channels, squeezed channels, activation, stride.
type Row = (&'static str, usize, usize, usize, Option<usize>, Activation, usize);

const STAGES: [&[Row]; 4] = [
    &[("0.0", 3, 64, 24, None, Relu, 2), ("0.1", 3, 72, 24, None, Relu, 1)],
    &[
        ("1.0", 5, 72, 40, Some(24), Relu, 2),
        ("1.1", 5, 120, 40, Some(32), Relu, 1),
        ("1.2", 5, 120, 40, Some(32), Relu, 1),
    ],
    &[
        ("2.3.0", 3, 240, 80, None, HardSwish, 2),
        ("2.3.1", 3, 200, 80, None, HardSwish, 1),
        ("2.3.2", 3, 184, 80, None, HardSwish, 1),
        ("2.3.3", 3, 184, 80, None, HardSwish, 1),
        ("2.4.0", 3, 480, 112, Some(120), HardSwish, 1),
        ("2.4.1", 3, 672, 112, Some(168), HardSwish, 1),
    ],
    &[
        ("3.0", 5, 672, 160, Some(168), HardSwish, 2),
        ("3.1", 5, 960, 160, Some(240), HardSwish, 1),
        ("3.2", 5, 960, 160, Some(240), HardSwish, 1),
    ],
];

/// The name here of a tensor in timm's `mobilenetv3_large_100`, if the encoder has it.
#[cfg(feature = "train")]
pub fn name_from_timm(name: &str) -> Option<String> {
    const PREFIXES: [(&str, &str); 8] = [
        ("conv_stem.", "stem.0."),
        ("bn1.", "stem.1."),
        ("blocks.0.", "stem.2."),
        ("blocks.1.", "stages.0."),
        ("blocks.2.", "stages.1."),
        ("blocks.3.", "stages.2.3."),
        ("blocks.4.", "stages.2.4."),
        ("blocks.5.", "stages.3."),
    ];
    PREFIXES.iter().find_map(|(theirs, ours)| name.strip_prefix(theirs).map(|rest| format!("{ours}{rest}")))
}

pub struct MobileNet {
    stem: Conv,
    stem_depthwise: Conv,
    stem_projection: Conv,
    stages: Vec<Vec<Bottleneck>>,
}

impl MobileNet {
    pub fn new(weights: &mut dyn Weights) -> Result<Self, Error> {
        let mut inputs = 16;
        let stem = ConvConfig::normalised("stem.0", "stem.1", [3, inputs], Window::dense(3, 2)).with(HardSwish);
        let depthwise =
            ConvConfig::normalised("stem.2.0.conv_dw", "stem.2.0.bn1", [inputs; 2], Window::depthwise(3, 1));
        let projection = ConvConfig::normalised("stem.2.0.conv_pw", "stem.2.0.bn2", [inputs; 2], Window::POINT);
        let (stem, stem_depthwise) = (stem.build(weights)?, depthwise.with(Relu).build(weights)?);
        let stem_projection = projection.build(weights)?;
        let mut bottleneck = |row: &Row| Bottleneck::new(weights, std::mem::replace(&mut inputs, row.3), row);
        let stages = STAGES.iter().map(|rows| rows.iter().map(&mut bottleneck).collect()).collect::<Result<_, _>>()?;
        Ok(Self { stem, stem_depthwise, stem_projection, stages })
    }

    /// Maps of [`WIDTHS`] channels.
    pub fn forward(&self, image: Tensor<4>) -> Vec<Tensor<4>> {
        let map = self.stem.forward(image);
        let mut map = self.stem_projection.forward_adding(self.stem_depthwise.forward(map.clone()), Some(map));
        let mut maps = Vec::new();
        for stage in &self.stages {
            map = stage.iter().fold(map, |map, bottleneck| bottleneck.forward(map));
            maps.push(map.clone());
        }
        maps
    }
}

/// An inverted residual with squeeze-and-excite.
struct Bottleneck {
    expansion: Conv,
    depthwise: Conv,
    squeeze_and_excite: Option<SqueezeAndExcite>,
    projection: Conv,
    residual: bool,
}

impl Bottleneck {
    fn new(weights: &mut dyn Weights, inputs: usize, row: &Row) -> Result<Self, Error> {
        let &(name, side, expanded, outputs, squeezed, activation, stride) = row;
        let unit = |conv: &str, norm: &str, channels, window| {
            ConvConfig::normalised(&format!("stages.{name}.{conv}"), &format!("stages.{name}.{norm}"), channels, window)
        };
        let gate = format!("stages.{name}.se.conv_");
        Ok(Self {
            expansion: unit("conv_pw", "bn1", [inputs, expanded], Window::POINT).with(activation).build(weights)?,
            depthwise: unit("conv_dw", "bn2", [expanded; 2], Window::depthwise(side, stride))
                .with(activation)
                .build(weights)?,
            squeeze_and_excite: squeezed
                .map(|squeezed| SqueezeAndExcite::new(weights, &gate, [expanded, squeezed], [Relu, HardSigmoid]))
                .transpose()?,
            projection: unit("conv_pwl", "bn3", [expanded, outputs], Window::POINT).build(weights)?,
            residual: stride == 1 && inputs == outputs,
        })
    }

    fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        let map = self.depthwise.forward(self.expansion.forward(input.clone()));
        let map = self.squeeze_and_excite.iter().fold(map, |map, gate| gate.forward(map));
        self.projection.forward_adding(map, self.residual.then_some(input))
    }
}
