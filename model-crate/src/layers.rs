//! The layers that networks share. Every map is `[batch, height, width, channels]`.

use burn::tensor::Tensor;
use burn::tensor::module::layer_norm;

use crate::Error;
use crate::ops::{self, Activation, EPSILON, Kernel, Window};
use crate::weights::{Role, Slot, Weights};

/// Describes a [`Conv`].
pub struct ConvConfig {
    kernel: Slot,
    bias: Option<String>,
    norm: Option<String>,
    window: Window,
    activation: Activation,
}

impl ConvConfig {
    /// A convolution with a bias.
    pub fn new(name: &str, [inputs, outputs]: [usize; 2], window: Window) -> Self {
        let shape = [outputs, if window.depthwise { 1 } else { inputs }, window.side, window.side];
        let kernel = Slot::new(format!("{name}.weight"), &shape, Role::Kernel { depthwise: window.depthwise });
        Self { kernel, bias: Some(format!("{name}.bias")), norm: None, window, activation: Activation::Identity }
    }

    /// A convolution with a batch norm in place of its bias.
    pub fn normalised(name: &str, norm: &str, channels: [usize; 2], window: Window) -> Self {
        Self { bias: None, ..Self::new(name, channels, window).with_norm(norm) }
    }

    /// A linear layer, applied to each pixel.
    pub fn linear(name: &str, channels: [usize; 2]) -> Self {
        Self::linear_named(format!("{name}.weight"), format!("{name}.bias"), channels)
    }

    pub fn linear_named(weight: String, bias: String, [inputs, outputs]: [usize; 2]) -> Self {
        let kernel = Slot::new(weight, &[outputs, inputs], Role::Kernel { depthwise: false });
        Self { kernel, bias: Some(bias), norm: None, window: Window::POINT, activation: Activation::Identity }
    }

    pub fn with_norm(self, name: &str) -> Self {
        Self { norm: Some(name.into()), ..self }
    }

    pub fn with(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    pub fn build(self, weights: &mut dyn Weights) -> Result<Conv, Error> {
        let (outputs, packed) = (self.kernel.shape[0], self.kernel.packed_shape());
        let bias = self.bias.map(|name| Slot::new(name, &[outputs], Role::Bias));
        let norm = self.norm.map(|name| [Role::Affine, Role::Moments].map(|role| Slot::new(&name, &[outputs], role)));
        let taken = weights.take_conv(self.kernel, bias, norm)?;
        let kernel = taken.kernel.reshape([packed[0], packed[1], packed[2], packed[3]]);
        Ok(Conv {
            kernel: Kernel::new(kernel, self.window, taken.steps),
            bias: taken.bias,
            #[cfg(feature = "train")]
            norm: taken.norm,
            activation: self.activation,
            outputs,
        })
    }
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
        let padded = self.forward_adding(input, None);
        if padded.dims()[3] == self.outputs { padded } else { padded.narrow(3, 0, self.outputs) }
    }

    /// Adds `skip` after the activation.
    pub fn forward_adding(&self, input: Tensor<4>, skip: Option<Tensor<4>>) -> Tensor<4> {
        let (kernel, bias) = (&self.kernel, self.bias.clone());
        #[cfg(feature = "train")]
        if let Some(norm) = &self.norm {
            let raw = ops::convolve(input, kernel, bias, None, Activation::Identity);
            return skip.into_iter().fold(norm.forward(raw, self.activation), Tensor::add);
        }
        ops::convolve(input, kernel, bias, skip, self.activation)
    }
}

pub struct LayerNorm {
    gain: Tensor<1>,
    shift: Tensor<1>,
}

impl LayerNorm {
    pub fn new(weights: &mut dyn Weights, name: &str, channels: usize) -> Result<Self, Error> {
        Ok(Self {
            gain: weights.take(Slot::new(format!("{name}.weight"), &[channels], Role::Gain))?,
            shift: weights.take(Slot::new(format!("{name}.bias"), &[channels], Role::Bias))?,
        })
    }

    pub fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        layer_norm(input, self.gain.clone(), Some(self.shift.clone()), EPSILON.into())
    }
}

/// `[batch, height × width, channels]`
pub fn tokens(map: Tensor<4>) -> Tensor<3> {
    let [batch, height, width, channels] = map.dims();
    map.reshape([batch, height * width, channels])
}

/// `[batch, 1, 1, channels]`
pub fn global_mean(map: Tensor<4>) -> Tensor<4> {
    tokens(map).mean_dim(1).unsqueeze_dim(1)
}
