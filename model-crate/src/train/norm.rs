use std::sync::{Arc, OnceLock};

use burn::tensor::Tensor;

use crate::ops::{Activation, batch_moments, normalise};

/// A batch norm that is still learning, and so is not folded into its convolution.
pub struct Norm {
    pub affine: Tensor<2>,
    /// Where this is empty, the first batch's own moments are measured and left here.
    pub moments: Arc<OnceLock<Tensor<2>>>,
}

impl Norm {
    pub fn forward(&self, input: Tensor<4>, activation: Activation) -> Tensor<4> {
        let moments = self.moments.get_or_init(|| batch_moments(input.clone())).clone();
        normalise(input, moments, self.affine.clone(), activation)
    }
}
