//! Operations that the GPU composes of simpler ones, and the CPU in one pass with a gradient written by hand. A test
//! holds each CPU body to the composed one.

mod activate;
mod attention;
mod blend;
mod deform;
mod norm;

use std::sync::Arc;

use burn::backend::flex::FlexTensor;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Backend, Dispatch, Flex, backend_extension};
use burn::tensor::Tensor;

pub use self::activate::activate;
pub use self::attention::{Regions, attend};
pub use self::blend::Blend;
pub use self::deform::sample_deformed;
pub use self::norm::{group_norm, layer_norm};
use super::cpu::Dense;

/// Every input and the output is `[groups, rows, channels]`.
pub trait Operation: Send + Sync {
    #[cfg(any(feature = "gpu", test))]
    fn composed(&self, inputs: &[Tensor<3>]) -> Tensor<3>;

    fn forward(&self, inputs: &[Dense]) -> FlexTensor;

    /// The gradient of each input, given the output's.
    #[cfg(feature = "train")]
    fn backward(&self, inputs: &[Dense], gradient: &[f32]) -> Vec<Vec<f32>>;
}

/// An operation, and how many of the three tensors that go with it are its inputs.
pub struct Call(Arc<dyn Operation>, usize);

impl Call {
    fn inputs(&self, tensors: [FlexTensor; 3]) -> Vec<Dense> {
        tensors.into_iter().take(self.1).map(Dense::of).collect()
    }
}

#[backend_extension(Flex, Autodiff: cfg(feature = "train"))]
pub trait Fused: Backend {
    fn call(
        first: FloatTensor<Self>,
        second: FloatTensor<Self>,
        third: FloatTensor<Self>,
        call: Call,
    ) -> FloatTensor<Self>;
}

impl Fused for Flex {
    fn call(first: FlexTensor, second: FlexTensor, third: FlexTensor, call: Call) -> FlexTensor {
        call.0.forward(&call.inputs([first, second, third]))
    }
}

#[cfg(feature = "train")]
impl<C: burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy> Fused for burn::backend::Autodiff<Flex, C> {
    fn call(
        first: FloatTensor<Self>,
        second: FloatTensor<Self>,
        third: FloatTensor<Self>,
        call: Call,
    ) -> FloatTensor<Self> {
        let tracked = [&first, &second, &third];
        let inputs = call.inputs(tracked.map(|tensor| tensor.primitive().clone()));
        super::autodiff::record::<Flex, C, 3>(tracked, call.0.forward(&inputs), move |gradient, _| {
            let gradients = call.0.backward(&inputs, &Dense::of(gradient)).into_iter().zip(&inputs);
            let mut gradients = gradients.map(|(values, input)| super::cpu::tensor(values, input.dims::<3>()));
            [(); 3].map(|()| gradients.next())
        })
    }
}

#[cfg(test)]
thread_local! {
    /// Makes this thread's operations take the GPU's path on the CPU.
    pub static COMPOSED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

fn run(operation: impl Operation + 'static, inputs: &[Tensor<3>]) -> Tensor<3> {
    #[cfg(test)]
    if COMPOSED.get() {
        return operation.composed(inputs);
    }
    #[cfg(feature = "gpu")]
    if inputs[0].device() != burn::tensor::Device::flex() {
        return operation.composed(inputs);
    }
    let [first, second, third] = [0, 1, 2].map(|index| inputs.get(index).unwrap_or(&inputs[0]).clone().into_dispatch());
    Tensor::from_dispatch(Dispatch::call(first, second, third, Call(Arc::new(operation), inputs.len())))
}

/// A tensor that does not learn, beside one that may.
#[cfg(any(feature = "gpu", test))]
fn constant<const D: usize>(values: Vec<f32>, shape: [usize; D], beside: &Tensor<3>) -> Tensor<D> {
    Tensor::from_data(burn::tensor::TensorData::new(values, shape), &beside.device())
}
