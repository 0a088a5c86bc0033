use burn::tensor::Tensor;

use super::join;
use crate::Error;
use crate::ops::{self, Activation, EPSILON, INPUT_GROUP, Kernel, Window};
use crate::weights::{NormSlots, Role, Slot, Weights};

/// Describes a [`Conv`].
pub struct ConvConfig {
    kernel: Slot,
    bias: Option<String>,
    norm: Option<String>,
    epsilon: f32,
    standardised: bool,
    window: Window,
    activation: Activation,
}

impl ConvConfig {
    pub(super) fn of(kernel: Slot, bias: Option<String>, window: Window) -> Self {
        Self {
            kernel,
            bias,
            norm: None,
            epsilon: EPSILON,
            standardised: false,
            window,
            activation: Activation::Identity,
        }
    }

    /// A convolution with a bias, whose kernel is stored in this shape.
    pub fn shaped(name: &str, shape: &[usize], window: Window) -> Self {
        let kernel = Slot::new(format!("{name}.weight"), shape, Role::Kernel { depthwise: window.depthwise });
        Self::of(kernel, Some(format!("{name}.bias")), window)
    }

    /// A convolution with a bias.
    pub fn new(name: &str, [inputs, outputs]: [usize; 2], window: Window) -> Self {
        Self::shaped(name, &[outputs, if window.depthwise { 1 } else { inputs }, window.side, window.side], window)
    }

    /// A convolution with a batch norm in place of its bias.
    pub fn normalised(name: &str, norm: &str, channels: [usize; 2], window: Window) -> Self {
        Self::new(name, channels, window).with_bias(false).with_norm(norm)
    }

    /// A convolution, a batch norm and a ReLU, as PyTorch numbers them in a sequence.
    pub fn unit(name: &str, channels: [usize; 2], window: Window) -> Self {
        Self::normalised(&format!("{name}.0"), &format!("{name}.1"), channels, window).with(Activation::Relu)
    }

    /// A linear layer, applied to each pixel.
    pub fn linear(name: &str, [inputs, outputs]: [usize; 2]) -> Self {
        Self::shaped(name, &[outputs, inputs], Window::POINT)
    }

    pub fn linear_named(weight: String, bias: String, [inputs, outputs]: [usize; 2]) -> Self {
        Self::of(Slot::new(weight, &[outputs, inputs], Role::Kernel { depthwise: false }), Some(bias), Window::POINT)
    }

    pub fn with_bias(self, has_bias: bool) -> Self {
        Self { bias: self.bias.filter(|_| has_bias), ..self }
    }

    pub fn with_norm(self, name: &str) -> Self {
        Self { norm: Some(name.into()), ..self }
    }

    /// That of the batch norm.
    pub fn with_epsilon(self, epsilon: f32) -> Self {
        Self { epsilon, ..self }
    }

    /// Each output's weights are brought to a mean of zero and a variance of one before they are used.
    pub fn standardised(self) -> Self {
        Self { standardised: true, ..self }
    }

    pub fn with(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    pub fn build(self, weights: &mut dyn Weights) -> Result<Conv, Error> {
        Ok(self.build_in_parts(weights, 1)?.remove(0))
    }

    /// A layer for each of `count` equal runs of the outputs.
    pub fn build_in_parts(self, weights: &mut dyn Weights, count: usize) -> Result<Vec<Conv>, Error> {
        let (outputs, inputs, packed) = (self.kernel.outputs(), self.kernel.shape[1], self.kernel.packed_shape());
        let bias = self.bias.map(|name| Slot::new(name, &[outputs], Role::Bias));
        let norm = self.norm.map(|name| {
            let [affine, moments] = [Role::Affine, Role::Moments].map(|role| Slot::new(&name, &[outputs], role));
            NormSlots { affine, moments, epsilon: self.epsilon }
        });
        let mut taken = weights.take_conv(self.kernel, bias, norm)?;
        let mut kernel = taken.kernel.reshape([packed[0], packed[1], packed[2], packed[3]]);
        if self.standardised {
            let mean = |kernel: Tensor<4>| kernel.narrow(2, 0, inputs).flatten::<2>(0, 2).mean_dim(0).unsqueeze();
            let centred = kernel.clone() - mean(kernel);
            (kernel, taken.steps) = (centred.clone() / (mean(centred.square()) + EPSILON).sqrt(), None);
        }
        let width = packed[3] / count;
        let part = |index: usize| {
            let steps = taken.steps.as_ref().map(|steps| steps[index * width..][..width].to_vec());
            Conv {
                kernel: Kernel::new(part_of(kernel.clone(), index * width, width), self.window, steps),
                bias: taken.bias.clone().map(|bias| part_of(bias, index * width, width)),
                #[cfg(feature = "train")]
                norm: taken.norm.take(),
                activation: self.activation,
                outputs: outputs / count,
            }
        };
        Ok((0..count).map(part).collect())
    }
}

/// Some of the channels. Where that is all of them, a backward pass has nothing to copy.
fn part_of<const D: usize>(tensor: Tensor<D>, start: usize, length: usize) -> Tensor<D> {
    if tensor.dims()[D - 1] == length { tensor } else { tensor.narrow(D - 1, start, length) }
}

/// A convolution, its batch norm and its activation.
pub struct Conv {
    kernel: Kernel,
    bias: Option<Tensor<1>>,
    #[cfg(feature = "train")]
    norm: Option<crate::train::Norm>,
    activation: Activation,
    outputs: usize,
}

impl Conv {
    pub fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        self.forward_adding(input, None)
    }

    /// Adds `skip` after the activation.
    pub fn forward_adding(&self, mut input: Tensor<4>, skip: Option<Tensor<4>>) -> Tensor<4> {
        let ([batch, height, width, channels], kernel, bias) = (input.dims(), &self.kernel, self.bias.clone());
        if !channels.is_multiple_of(INPUT_GROUP) {
            let padding = Tensor::zeros([batch, height, width, INPUT_GROUP - channels % INPUT_GROUP], &input.device());
            input = join([input, padding]);
        }
        #[cfg(feature = "train")]
        if let Some(norm) = &self.norm {
            let raw = ops::convolve(input, kernel, bias, None, Activation::Identity);
            return skip.into_iter().fold(norm.forward(raw, self.activation), Tensor::add);
        }
        part_of(ops::convolve(input, kernel, bias, skip, self.activation), 0, self.outputs)
    }
}
