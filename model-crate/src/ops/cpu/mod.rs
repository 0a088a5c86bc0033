//! The kernels for burn-flex: one portable SIMD source for wasm, x86 and Arm.

mod convolve;
#[cfg(feature = "train")]
mod gradients;
#[cfg(feature = "train")]
mod normalise;
mod resample;

use burn::backend::flex::FlexTensor;
use burn::backend::{Flex, TensorMetadata};
use burn::tensor::TensorData;

use super::{Activation, Kernels, Optional, Window};
use convolve::{Filter, Patches};

impl Kernels for Flex {
    fn convolve(
        input: FlexTensor,
        kernel: FlexTensor,
        bias: Optional<Self>,
        skip: Optional<Self>,
        window: Window,
        activation: Activation,
    ) -> FlexTensor {
        let shape = window.output_shape(input.shape().dims(), kernel.shape()[3]);
        let (input, kernel, bias, skip) =
            (Dense::of(input), Dense::of(kernel), bias.get().map(Dense::of), skip.get().map(Dense::of));
        let filter = Filter { kernel: &kernel, bias: bias.as_deref(), outputs: shape[3], window, activation };
        tensor(filter.run(&Patches::new(&input, window), skip.as_deref()), shape)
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
    let mut values = vec![0.0; length];
    // Handing work to a sleeping thread takes longer than one image's layer does.
    #[cfg(feature = "train")]
    if rayon::current_thread_index().is_some() {
        use rayon::prelude::*;
        values.par_chunks_mut(part_length).enumerate().for_each(|(index, part)| fill(index, part));
        return values;
    }
    values.chunks_mut(part_length).enumerate().for_each(|(index, part)| fill(index, part));
    values
}

#[inline(always)]
fn add_to(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}
