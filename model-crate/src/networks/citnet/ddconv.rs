//! DDConv, the dynamic deformable convolution: each pixel moves the taps of a 3×3 kernel, and each image mixes that
//! kernel from several experts.

use burn::tensor::Tensor;

use crate::Error;
use crate::layers::{Conv, ConvConfig, global_mean, series};
use crate::ops::{Activation, Window, multiply, sample_deformed};
use crate::weights::{Role, Slot, Weights};

const TAPS: usize = 9;
/// Offsets learn this much more slowly than features do, so that the taps do not scatter early in a run.
const OFFSET_SCALE: f32 = 0.25;

pub struct DdConv {
    offsets: Conv,
    gate: Conv,
    /// `[experts, taps × inputs × outputs]`
    experts: Tensor<2>,
    outputs: usize,
}

impl DdConv {
    pub fn new(
        weights: &mut dyn Weights,
        name: &str,
        [inputs, outputs]: [usize; 2],
        experts: usize,
    ) -> Result<Self, Error> {
        let expert = |index: usize| {
            Slot::new(
                format!("{name}.experts.{index}.weight"),
                &[outputs, inputs, 3, 3],
                Role::Kernel { depthwise: false },
            )
        };
        Ok(Self {
            offsets: ConvConfig::new(&format!("{name}.offsets"), [inputs, 2 * TAPS], Window::dense(3, 1))
                .build(weights)?,
            gate: ConvConfig::linear(&format!("{name}.gate"), [inputs, experts])
                .with(Activation::Sigmoid)
                .build(weights)?,
            experts: Tensor::stack(series(experts, |index| weights.take(expert(index)))?, 0),
            outputs,
        })
    }

    pub fn forward(&self, map: Tensor<4>) -> Tensor<4> {
        let [batch, height, width, inputs] = map.dims();
        let shares = self.gate.forward(global_mean(map.clone())).flatten(1, 3);
        let kernels = multiply(shares, self.experts.clone()).reshape([batch, TAPS * inputs, self.outputs]);
        let taps = sample_deformed(map.clone(), self.offsets.forward(map) * OFFSET_SCALE);
        multiply(taps, kernels).reshape([batch, height, width, self.outputs])
    }
}
