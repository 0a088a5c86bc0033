use std::sync::{Arc, OnceLock};

use burn::tensor::Tensor;

use crate::ops::{Activation, EPSILON, batch_moments, normalise};
use crate::weights::flat_tensor;

/// A batch norm that is still learning, and so is not folded into its convolution.
pub struct Norm {
    pub affine: Tensor<2>,
    pub epsilon: f32,
    /// Where this is empty, the first batch's own moments are measured and left here.
    pub moments: Arc<OnceLock<Tensor<2>>>,
}

impl Norm {
    pub fn forward(&self, input: Tensor<4>, activation: Activation) -> Tensor<4> {
        let mut moments = self.moments.get_or_init(|| batch_moments(input.clone())).clone();
        if self.epsilon != EPSILON {
            // The kernels add the usual one.
            moments =
                moments.clone() + flat_tensor(vec![0.0, self.epsilon - EPSILON], &moments.device()).unsqueeze_dim(1);
        }
        normalise(input, moments, self.affine.clone(), activation)
    }
}
