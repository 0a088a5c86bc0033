//! The few operations that take nearly all of a network's time, as burn extensions with a tuned body per back end.
//!
//! Feature maps are channels-last, `[batch, height, width, channels]`, and `f32`. So that no kernel needs a ragged
//! edge, a convolution reads a multiple of [`INPUT_GROUP`] channels and writes a multiple of [`OUTPUT_GROUP`]; weights
//! are padded with zeros to fit.

mod activation;
#[cfg(feature = "train")]
mod autodiff;
mod cpu;
mod fused;
#[cfg(feature = "gpu")]
mod gpu;
#[cfg(all(test, feature = "train"))]
mod tests;
#[cfg(feature = "train")]
mod training;

use burn::backend::tensor::FloatTensor;
use burn::backend::{Backend, Dispatch, ExtensionType, backend_extension};
use burn::tensor::{Device, Tensor};

pub use activation::{Activation, sigmoid};
use cpu::Packing;
#[cfg(test)]
pub use fused::COMPOSED;
pub use fused::{Blend, Regions, activate, attend, group_norm, layer_norm, sample_deformed};
#[cfg(feature = "train")]
pub use training::{batch_moments, normalise};

pub const INPUT_GROUP: usize = 4;
pub const OUTPUT_GROUP: usize = 8;
/// Added to a variance before its root is taken, in batch and layer norm alike.
pub const EPSILON: f32 = 1e-5;

/// How a convolution moves over its input. The side is odd, and the input is padded with `side / 2` zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub side: usize,
    pub stride: usize,
    /// Each channel has its own filter, and the kernel's input axis has length one.
    pub depthwise: bool,
}

impl Window {
    pub const POINT: Self = Self::dense(1, 1);

    pub const fn dense(side: usize, stride: usize) -> Self {
        Self { side, stride, depthwise: false }
    }

    pub const fn depthwise(side: usize, stride: usize) -> Self {
        Self { side, stride, depthwise: true }
    }

    fn output_shape(self, [batch, height, width, _]: [usize; 4], channels: usize) -> [usize; 4] {
        [batch, height.div_ceil(self.stride), width.div_ceil(self.stride), channels]
    }
}

/// An `Option` of a tensor, in the form that burn can route to a back end.
#[derive(ExtensionType)]
pub enum Optional<B: Backend> {
    Given(FloatTensor<B>),
    Absent,
}

impl<B: Backend> Optional<B> {
    fn get(self) -> Option<FloatTensor<B>> {
        match self {
            Self::Given(tensor) => Some(tensor),
            Self::Absent => None,
        }
    }
}

fn optional<const D: usize>(tensor: Option<Tensor<D>>) -> Optional<Dispatch> {
    tensor.map_or(Optional::Absent, |tensor| Optional::Given(tensor.into_dispatch()))
}

#[backend_extension(Flex, Cube: cfg(feature = "gpu"), Autodiff: cfg(feature = "train"))]
pub trait Kernels: Backend {
    fn convolve(
        input: FloatTensor<Self>,
        kernel: FloatTensor<Self>,
        #[extension_type] bias: Optional<Self>,
        #[extension_type] skip: Optional<Self>,
        window: Window,
        activation: Activation,
        packing: Packing,
    ) -> FloatTensor<Self>;

    fn upsample(
        input: FloatTensor<Self>,
        #[extension_type] skip: Optional<Self>,
        activation: Activation,
    ) -> FloatTensor<Self>;

    fn max_pool(input: FloatTensor<Self>) -> FloatTensor<Self>;

    fn multiply(left: FloatTensor<Self>, right: FloatTensor<Self>) -> FloatTensor<Self>;
}

/// A convolution's weights, and how they move over its input.
pub struct Kernel {
    weights: Tensor<4>,
    window: Window,
    packing: Packing,
}

impl Kernel {
    /// `weights` is `[side, side, inputs, outputs]`. Where they were stored as whole numbers, `steps` has the size of one
    /// for each output, and lets the CPU compute in whole numbers too.
    pub fn new(mut weights: Tensor<4>, window: Window, steps: Option<Vec<f32>>) -> Self {
        assert!(steps.as_ref().is_none_or(|steps| steps.len() == weights.dims()[3]));
        let (packing, device, shape) = (Packing::new(steps), weights.device(), weights.dims());
        if device == Device::flex() && Packing::has_one_form(window) && !weights.is_autodiff() {
            packing.absorb(weights.into_data().as_slice().expect("networks compute in f32"), shape[3]);
            // One repeated zero keeps the shape, and frees most of a model's memory.
            weights = Tensor::<4>::zeros([1; 4], &device).expand(shape);
        }
        Self { weights, window, packing }
    }
}

/// `activation(input ⋆ kernel + bias) + skip`
pub fn convolve(
    input: Tensor<4>,
    kernel: &Kernel,
    bias: Option<Tensor<1>>,
    skip: Option<Tensor<4>>,
    activation: Activation,
) -> Tensor<4> {
    let (window, packing, kernel) = (kernel.window, kernel.packing.clone(), kernel.weights.clone());
    // The GPU kernels do not check their indices, and rely on these shapes.
    let [rows, columns, inputs, outputs] = kernel.dims();
    let channels = input.dims()[3];
    assert_eq!([rows, columns], [window.side; 2]);
    assert_eq!(if window.depthwise { [1, channels] } else { [channels, outputs] }, [inputs, outputs]);
    assert!(channels.is_multiple_of(INPUT_GROUP) && outputs.is_multiple_of(OUTPUT_GROUP));
    assert!(bias.as_ref().is_none_or(|bias| bias.dims() == [outputs]));
    assert!(skip.as_ref().is_none_or(|skip| skip.dims() == window.output_shape(input.dims(), outputs)));
    tally(window.output_shape(input.dims(), outputs).iter().product::<usize>() * rows * columns * inputs);
    unfused(input, skip, activation, |input, skip, activation| {
        Dispatch::convolve(input, kernel.into_dispatch(), optional(bias), skip, window, activation, packing)
    })
}

/// Runs a kernel. While learning, its activation and skip come apart, since the backward pass needs what lies between.
fn unfused(
    input: Tensor<4>,
    skip: Option<Tensor<4>>,
    activation: Activation,
    kernel: impl FnOnce(FloatTensor<Dispatch>, Optional<Dispatch>, Activation) -> FloatTensor<Dispatch>,
) -> Tensor<4> {
    if cfg!(feature = "train") && input.is_autodiff() {
        let plain = Tensor::from_dispatch(kernel(input.into_dispatch(), Optional::Absent, Activation::Identity));
        return skip.into_iter().fold(activate(plain, activation), Tensor::add);
    }
    Tensor::from_dispatch(kernel(input.into_dispatch(), optional(skip), activation))
}

/// The product of two stacks of matrices. Either may have one entry along an axis of the stack, which is then repeated.
pub fn multiply<const D: usize>(left: Tensor<D>, right: Tensor<D>) -> Tensor<D> {
    let (depth, product) = (left.dims()[D - 1], multiply_uncounted(left.unsqueeze(), right.unsqueeze()));
    tally(product.shape().num_elements() * depth);
    let shape = product.dims();
    product.reshape::<D, [usize; D]>(std::array::from_fn(|axis| shape[4 - D + axis]))
}

fn multiply_uncounted(left: Tensor<4>, right: Tensor<4>) -> Tensor<4> {
    let (a, b) = (left.dims(), right.dims());
    assert!(a[3] == b[2] && (0..2).all(|axis| a[axis] == b[axis] || a[axis].min(b[axis]) == 1));
    Tensor::from_dispatch(Dispatch::multiply(left.into_dispatch(), right.into_dispatch()))
}

/// `activation(input enlarged ×2) + skip`: bilinear, with pixel centres aligned and not corners.
pub fn upsample(input: Tensor<4>, skip: Option<Tensor<4>>, activation: Activation) -> Tensor<4> {
    let [batch, height, width, channels] = input.dims();
    assert!(channels.is_multiple_of(INPUT_GROUP));
    assert!(skip.as_ref().is_none_or(|skip| skip.dims() == [batch, 2 * height, 2 * width, channels]));
    tally(16 * batch * height * width * channels);
    unfused(input, skip, activation, Dispatch::upsample)
}

/// The largest value of each 2×2 block.
pub fn max_pool(input: Tensor<4>) -> Tensor<4> {
    let [_, height, width, channels] = input.dims();
    assert!(height.is_multiple_of(2) && width.is_multiple_of(2) && channels.is_multiple_of(INPUT_GROUP));
    Tensor::from_dispatch(Dispatch::max_pool(input.into_dispatch()))
}

/// Every operation that sums products reports them here, so that tests can hold a network to its budget.
fn tally(_multiply_adds: usize) {
    #[cfg(test)]
    MULTIPLY_ADDS.set(MULTIPLY_ADDS.get() + _multiply_adds);
}

#[cfg(test)]
thread_local! {
    /// This thread's work so far, with that on padding.
    pub static MULTIPLY_ADDS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}
