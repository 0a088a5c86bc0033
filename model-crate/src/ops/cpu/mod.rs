//! The kernels for burn-flex: one portable SIMD source for wasm, x86 and Arm.

mod bands;
mod convolve;
mod direct;
#[cfg(feature = "train")]
mod gradients;
mod integer;
mod matrix;
mod normalise;
mod product;
mod registers;
mod resample;
mod winograd;

use burn::backend::flex::FlexTensor;
use burn::backend::ops::FloatTensorOps;
use burn::backend::{Flex, TensorMetadata};
use burn::tensor::TensorData;

use self::convolve::Ending;
pub use self::convolve::Packing;
pub use self::matrix::Matrix;
pub use self::normalise::Grouping;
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

    fn multiply(left: FlexTensor, right: FlexTensor) -> FlexTensor {
        Self::float_matmul(left, right)
    }
}

/// A tensor whose values lie in order, and so can be read as a slice.
pub struct Dense(FlexTensor);

impl Dense {
    pub fn of(tensor: FlexTensor) -> Self {
        Self(if tensor.as_slice::<f32>().is_some() { tensor } else { tensor.to_contiguous() })
    }

    pub fn dims<const D: usize>(&self) -> [usize; D] {
        self.0.shape().dims()
    }
}

impl std::ops::Deref for Dense {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        self.0.as_slice().expect("networks compute in f32")
    }
}

pub fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D]) -> FlexTensor {
    FlexTensor::from_data(TensorData::new(values, shape))
}

/// A vector of `length` values, filled by `fill(index, part)` in parts of `part_length`. Where the crate has threads
/// they share the parts; the result does not depend on how many there are.
pub fn filled(length: usize, part_length: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> Vec<f32> {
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

/// Sums are taken in up to this many shares, however many threads there are.
const MOST_SHARES: usize = 16;

/// `length` sums over all `pixels`, to which `add(some pixels, sums)` adds a `block` at a time.
fn sum_over(
    pixels: usize,
    block: usize,
    length: usize,
    add: impl Fn(std::ops::Range<usize>, &mut [f32]) + Sync,
) -> Vec<f32> {
    let share = pixels.div_ceil(MOST_SHARES).max(256).next_multiple_of(block);
    let partial = filled(pixels.div_ceil(share) * length, length, |index, sums| {
        let end = pixels.min((index + 1) * share);
        (index * share..end).step_by(block).for_each(|start| add(start..end.min(start + block), sums));
    });
    let mut sums = vec![0.0; length];
    partial.chunks(length).for_each(|part| add_to(&mut sums, part));
    sums
}

/// Values of its own for each of `count` items, and sums over all of them, by `fill(item, own, sums)`.
#[cfg(feature = "train")]
pub fn filled_and_summed(
    count: usize,
    [own, summed]: [usize; 2],
    fill: impl Fn(usize, &mut [f32], &mut [f32]) + Sync,
) -> [Vec<f32>; 2] {
    let share = count.div_ceil(MOST_SHARES);
    let partial: Vec<std::sync::OnceLock<Vec<f32>>> = (0..count.div_ceil(share)).map(|_| Default::default()).collect();
    let values = filled(count * own, share * own, |index, values| {
        partial[index].get_or_init(|| {
            let mut sums = vec![0.0; summed];
            values.chunks_mut(own).zip(index * share..).for_each(|(values, item)| fill(item, values, &mut sums));
            sums
        });
    });
    let mut sums = vec![0.0; summed];
    partial.iter().filter_map(std::sync::OnceLock::get).for_each(|part| add_to(&mut sums, part));
    [values, sums]
}

/// Adds `weight` times `values`. It goes four at a time, as most pixels are too short for the compiler's vector loops.
#[inline(always)]
pub fn add_scaled(sums: &mut [f32], values: &[f32], weight: f32) {
    let ((values, last_values), (sums, last_sums)) = (values[..sums.len()].as_chunks::<4>(), sums.as_chunks_mut::<4>());
    for (sums, values) in sums.iter_mut().zip(values) {
        *sums = std::array::from_fn(|lane| sums[lane] + weight * values[lane]);
    }
    last_sums.iter_mut().zip(last_values).for_each(|(sum, value)| *sum += weight * value);
}

/// Over the length of `a`, which is a multiple of four.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let add =
        |sums: [f32; 4], (a, b): (&[f32; 4], &[f32; 4])| std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    let sums = a.as_chunks().0.iter().zip(b.as_chunks().0).fold([0.0; 4], add);
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}

#[inline(always)]
pub fn add_to(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}
