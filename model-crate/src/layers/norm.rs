use burn::tensor::Tensor;

use crate::Error;
use crate::ops::{Activation, EPSILON, group_norm, layer_norm};
use crate::weights::{Role, Slot, Weights};

fn affine(weights: &mut dyn Weights, name: &str, channels: usize) -> Result<Tensor<2>, Error> {
    // In the order in which PyTorch stores them, so that an error names the first that does not fit.
    let gain = weights.take(Slot::new(format!("{name}.weight"), &[channels], Role::Gain))?;
    let shift = weights.take(Slot::new(format!("{name}.bias"), &[channels], Role::Bias))?;
    Ok(Tensor::stack(vec![shift.narrow(0, 0, channels), gain], 0))
}

pub struct LayerNorm {
    affine: Tensor<2>,
    epsilon: f32,
}

impl LayerNorm {
    pub fn new(weights: &mut dyn Weights, name: &str, channels: usize) -> Result<Self, Error> {
        Ok(Self { affine: affine(weights, name, channels)?, epsilon: EPSILON })
    }

    /// One with no gain or shift.
    pub fn plain(weights: &dyn Weights, channels: usize) -> Self {
        let zeros = Tensor::<1>::zeros([channels], weights.device());
        Self { affine: Tensor::stack(vec![zeros.clone(), zeros + 1.0], 0), epsilon: EPSILON }
    }

    pub fn with_epsilon(self, epsilon: f32) -> Self {
        Self { epsilon, ..self }
    }

    pub fn forward(&self, map: Tensor<4>) -> Tensor<4> {
        layer_norm(map, self.affine.clone(), self.epsilon)
    }
}

/// A group norm and its activation.
pub struct GroupNorm {
    affine: Tensor<2>,
    groups: usize,
    epsilon: f32,
    activation: Activation,
}

impl GroupNorm {
    pub fn new(weights: &mut dyn Weights, name: &str, channels: usize, groups: usize) -> Result<Self, Error> {
        Ok(Self {
            affine: affine(weights, name, channels)?,
            groups,
            epsilon: EPSILON,
            activation: Activation::Identity,
        })
    }

    pub fn with_epsilon(self, epsilon: f32) -> Self {
        Self { epsilon, ..self }
    }

    pub fn with(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    pub fn forward(&self, map: Tensor<4>) -> Tensor<4> {
        group_norm(map, self.affine.clone(), self.groups, self.epsilon, self.activation)
    }
}
