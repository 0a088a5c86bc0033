//! The kernels for burn-flex: one portable SIMD source for wasm, x86 and Arm.

mod bands;
mod convolve;
mod direct;
#[cfg(feature = "train")]
mod gradients;
mod integer;
#[cfg(feature = "train")]
mod normalise;
mod product;
mod resample;
mod winograd;

use burn::backend::flex::FlexTensor;
use burn::backend::{Flex, TensorMetadata};
use burn::tensor::TensorData;

use self::convolve::Ending;
pub use self::convolve::Packing;
use super::{Activation, Kernels, OUTPUT_GROUP as LANES, Optional, Window};

/// Pixels computed together, so that each weight loaded is used several times.
const TILE: usize = 4;

/// One vector of neighbouring channels.
type Lanes = [f32; LANES];

impl Kernels for Flex {
    fn convolve(
        input: FlexTensor,
        kernel: FlexTensor,
        bias: Optional<Self>,
        skip: Optional<Self>,
        window: Window,
        activation: Activation,
        packing: Packing,
    ) -> FlexTensor {
        let shape = window.output_shape(input.shape().dims(), kernel.shape()[3]);
        let bias = Dense::of(bias.get().unwrap_or_else(|| tensor(vec![0.0; shape[3]], [shape[3]])));
        let (input, skip) = (Dense::of(input), skip.get().map(Dense::of));
        let ending = Ending { bias: bias.as_chunks().0, activation, skip: skip.as_deref() };
        tensor(packing.convolve(&input, input.dims(), &|| Dense::of(kernel.clone()), window, &ending), shape)
    }

    fn upsample(input: FlexTensor, skip: Optional<Self>, activation: Activation) -> FlexTensor {
        resample::upsample(&Dense::of(input), skip.get().map(Dense::of).as_deref(), activation)
    }

    fn max_pool(input: FlexTensor) -> FlexTensor {
        resample::max_pool(&Dense::of(input))
    }
}

/// A tensor whose values lie in order, and so can be read as a slice.
struct Dense(FlexTensor);

impl Dense {
    fn of(tensor: FlexTensor) -> Self {
        Self(if tensor.as_slice::<f32>().is_some() { tensor } else { tensor.to_contiguous() })
    }

    fn dims(&self) -> [usize; 4] {
        self.0.shape().dims()
    }
}

impl std::ops::Deref for Dense {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        self.0.as_slice().expect("networks compute in f32")
    }
}

fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D]) -> FlexTensor {
    FlexTensor::from_data(TensorData::new(values, shape))
}

/// A vector of `length` values, filled by `fill(index, part)` in parts of `part_length`. Where the crate has threads
/// they share the parts; the result does not depend on how many there are.
fn filled(length: usize, part_length: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> Vec<f32> {
    // Handing work to a sleeping thread takes longer than one image's layer does.
    #[cfg(feature = "train")]
    if rayon::current_thread_index().is_some() && rayon::current_num_threads() > 1 {
        use rayon::prelude::*;
        let mut values = vec![0.0; length];
        values.par_chunks_mut(part_length).enumerate().for_each(|(index, part)| fill(index, part));
        return values;
    }
    // A browser swaps a function for its optimised form only between calls, so each part must be a call.
    let fill = std::hint::black_box::<&dyn Fn(usize, &mut [f32])>(&fill);
    let mut values = Vec::with_capacity(length);
    for (index, start) in (0..length).step_by(part_length).enumerate() {
        // Clearing a part just before it is filled brings it into the cache once, and not twice.
        values.resize(length.min(start + part_length), 0.0);
        fill(index, &mut values[start..]);
    }
    values
}

#[inline(always)]
fn add_to(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}
