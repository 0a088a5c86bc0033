//! LPM, the lightweight perceptron module. As in GhostNet, half of its hidden channels are cheap filters of the rest.

use burn::tensor::Tensor;

use crate::Error;
use crate::layers::{Conv, ConvConfig, LayerNorm, join};
use crate::ops::Activation::Gelu;
use crate::ops::Window;
use crate::weights::Weights;

/// The second half of a transformer block, with its norm and its residual.
pub struct Lpm {
    norm: LayerNorm,
    primary: Conv,
    ghost: Conv,
    output: Conv,
}

impl Lpm {
    pub fn new(weights: &mut dyn Weights, name: &str, width: usize) -> Result<Self, Error> {
        Ok(Self {
            norm: LayerNorm::new(weights, &format!("{name}.norm"), width)?,
            primary: ConvConfig::linear(&format!("{name}.primary"), [width; 2]).with(Gelu).build(weights)?,
            ghost: ConvConfig::new(&format!("{name}.ghost"), [width; 2], Window::depthwise(3, 1))
                .with(Gelu)
                .build(weights)?,
            output: ConvConfig::linear(&format!("{name}.output"), [2 * width, width]).build(weights)?,
        })
    }

    pub fn forward(&self, map: Tensor<4>) -> Tensor<4> {
        let primary = self.primary.forward(self.norm.forward(map.clone()));
        self.output.forward_adding(join([primary.clone(), self.ghost.forward(primary)]), Some(map))
    }
}
