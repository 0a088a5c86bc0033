use burn::backend::flex::FlexTensor;
use burn::tensor::Tensor;
use fearless_simd::{Level, dispatch};

use super::{Operation, run};
use crate::ops::Activation;
use crate::ops::cpu::{Dense, filled, tensor};

const PART: usize = 4096;

/// An activation on its own, where no kernel before it can apply it.
pub fn activate(map: Tensor<4>, activation: Activation) -> Tensor<4> {
    if activation == Activation::Identity {
        return map;
    }
    let shape = map.dims();
    run(activation, &[map.flatten(1, 2)]).reshape(shape)
}

impl Operation for Activation {
    #[cfg(any(feature = "gpu", test))]
    fn composed(&self, inputs: &[Tensor<3>]) -> Tensor<3> {
        use burn::tensor::activation::{hard_sigmoid, hard_swish, relu, sigmoid, silu};
        let value = inputs[0].clone();
        match self {
            Self::Identity => value,
            Self::Relu => relu(value),
            Self::HardSigmoid => hard_sigmoid(value, 1.0 / 6.0, 0.5),
            Self::HardSwish => hard_swish(value),
            Self::Sigmoid => sigmoid(value),
            Self::Swish => silu(value),
            // On a GPU, burn's own GELU takes the gradient of the tanh approximation.
            Self::Gelu => value.clone() * ((value * std::f32::consts::FRAC_1_SQRT_2).erf() * 0.5 + 0.5),
        }
    }

    fn forward(&self, inputs: &[Dense]) -> FlexTensor {
        let input = &*inputs[0];
        let output = filled(input.len(), PART, |part, output| {
            output.copy_from_slice(&input[part * PART..][..output.len()]);
            dispatch!(Level::new(), _simd => self.apply(output));
        });
        tensor(output, inputs[0].dims::<3>())
    }

    #[cfg(feature = "train")]
    fn backward(&self, inputs: &[Dense], gradient: &[f32]) -> Vec<Vec<f32>> {
        let input = &*inputs[0];
        vec![filled(input.len(), PART, |part, output| {
            output.copy_from_slice(&input[part * PART..][..output.len()]);
            dispatch!(Level::new(), _simd => {
                self.differentiate(output);
                output.iter_mut().zip(&gradient[part * PART..]).for_each(|(slope, gradient)| *slope *= gradient);
            });
        })]
    }
}
