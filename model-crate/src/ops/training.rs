//! What training needs of a back end beyond [`Kernels`].

use burn::backend::tensor::FloatTensor;
use burn::backend::{Backend, Dispatch, backend_extension};
use burn::tensor::Tensor;

use super::{Activation, INPUT_GROUP, Kernels, Window};

#[backend_extension(Flex, Cube: cfg(feature = "gpu"), Autodiff)]
pub trait BatchNorm: Backend {
    fn batch_moments(input: FloatTensor<Self>) -> FloatTensor<Self>;

    fn normalise(
        input: FloatTensor<Self>,
        moments: FloatTensor<Self>,
        affine: FloatTensor<Self>,
        activation: Activation,
    ) -> FloatTensor<Self>;
}

/// Each takes `gradient`, the loss's derivative by the operation's output.
pub trait KernelGradients: Kernels + BatchNorm {
    /// `kernel` has its input and output axes swapped, unless it is depthwise.
    fn convolve_input_gradient(
        gradient: FloatTensor<Self>,
        kernel: FloatTensor<Self>,
        input_shape: [usize; 4],
        window: Window,
    ) -> FloatTensor<Self>;

    fn convolve_kernel_gradient(
        gradient: FloatTensor<Self>,
        input: FloatTensor<Self>,
        window: Window,
    ) -> FloatTensor<Self>;

    fn upsample_gradient(gradient: FloatTensor<Self>) -> FloatTensor<Self>;

    fn max_pool_gradient(gradient: FloatTensor<Self>, input: FloatTensor<Self>) -> FloatTensor<Self>;

    /// The gradients of the input and of the affine pair.
    fn normalise_gradients(
        gradient: FloatTensor<Self>,
        input: FloatTensor<Self>,
        moments: FloatTensor<Self>,
        affine: FloatTensor<Self>,
        activation: Activation,
    ) -> [FloatTensor<Self>; 2];
}

/// `[2, channels]`: each channel's mean, then its variance. No gradient flows through them; see [`normalise`].
pub fn batch_moments(input: Tensor<4>) -> Tensor<2> {
    assert!(input.dims()[3].is_multiple_of(INPUT_GROUP));
    Tensor::from_dispatch(Dispatch::batch_moments(input.into_dispatch()))
}

/// Batch norm and its activation. `affine` is `[2, channels]`: the shift, then the gain.
///
/// The backward pass takes `moments` to be the input's own [`batch_moments`], and accounts for them.
pub fn normalise(input: Tensor<4>, moments: Tensor<2>, affine: Tensor<2>, activation: Activation) -> Tensor<4> {
    let channels = input.dims()[3];
    assert!(channels.is_multiple_of(INPUT_GROUP) && [moments.dims(), affine.dims()] == [[2, channels]; 2]);
    let (input, moments, affine) = (input.into_dispatch(), moments.into_dispatch(), affine.into_dispatch());
    Tensor::from_dispatch(Dispatch::normalise(input, moments, affine, activation))
}
