//! The kernels for the GPU. They need no autotuning, so a first run compiles a few small shaders and no more.

// Bounds checks double a kernel's time. The wrappers in the parent module check the shapes that the indices come from.
#![allow(unsafe_code)]
// cubecl's kernels index arrays by unrolled counters, and have no iterators.
#![allow(clippy::needless_range_loop, clippy::manual_is_multiple_of, clippy::manual_div_ceil)]

/// Runs a kernel on at least `$threads` threads of `$tensor`'s device.
macro_rules! launch {
    ($kernel:ident, $tensor:expr, $threads:expr, $($argument:expr),+ $(,)?) => {{
        let (client, group) = (&$tensor.client, CubeDim::new_1d($crate::ops::gpu::GROUP as u32));
        let count = cubecl::calculate_cube_count_elemwise(client, $threads, group);
        // SAFETY: every kernel stops the threads past its last item, and reads within the shapes that it is given.
        unsafe { $kernel::launch_unchecked(client, count, group, $($argument),+) }
    }};
}

mod convolve;
#[cfg(feature = "train")]
mod gradients;
mod multiply;
#[cfg(feature = "train")]
mod normalise;
mod resample;

use burn::backend::{Cube, TensorMetadata};
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::{Activation, Kernels, Optional, Packing, Window};

/// Threads in a work group.
const GROUP: usize = 256;

/// Four neighbouring channels, the unit in which every kernel reads and writes.
type Quad = Vector<f32, Const<4>>;

impl Kernels for Cube {
    fn convolve(
        input: CubeTensor,
        kernel: CubeTensor,
        bias: Optional<Self>,
        skip: Optional<Self>,
        window: Window,
        activation: Activation,
        _packing: Packing,
    ) -> CubeTensor {
        let output = empty(&input, window.output_shape(input.shape().dims(), kernel.shape()[3]));
        convolve::run(
            &input,
            &kernel,
            [bias.get(), skip.get()],
            &output,
            convolve::Pass { window, activation, backward: false },
        );
        output
    }

    fn upsample(input: CubeTensor, skip: Optional<Self>, activation: Activation) -> CubeTensor {
        resample::upsample(&input, skip.get(), activation)
    }

    fn max_pool(input: CubeTensor) -> CubeTensor {
        resample::max_pool(&input)
    }

    fn multiply(left: CubeTensor, right: CubeTensor) -> CubeTensor {
        multiply::run(left, right)
    }
}

/// A feature map's shape.
#[derive(CubeLaunch, CubeType)]
struct Map {
    pixels: usize,
    height: usize,
    width: usize,
    quads: usize,
}

fn map(tensor: &CubeTensor) -> MapLaunch {
    let [batch, height, width, channels] = tensor.shape().dims();
    MapLaunch::new(batch * height * width, height, width, channels / 4)
}

fn quads(tensor: &CubeTensor) -> usize {
    tensor.shape().num_elements() / 4
}

fn buffer(tensor: &CubeTensor) -> BufferArg {
    into_contiguous(tensor.clone()).into_buffer_arg()
}

fn empty<const D: usize>(beside: &CubeTensor, shape: [usize; D]) -> CubeTensor {
    empty_device_contiguous_dtype(beside.client.clone(), beside.device.clone(), shape.into(), beside.dtype)
}

#[cube]
fn all(value: f32) -> Quad {
    Quad::new(value)
}

#[cube]
fn hard_sigmoid(value: Quad) -> Quad {
    clamp(value * all(1.0f32 / 6.0f32) + all(0.5f32), all(0.0f32), all(1.0f32))
}

#[cube]
fn sigmoid(value: Quad) -> Quad {
    all(1.0f32) / (all(1.0f32) + Quad::exp(min(all(0.0f32) - value, all(80.0f32))))
}

#[cube]
fn normal_share(value: Quad) -> Quad {
    all(0.5f32) + all(0.5f32) * Quad::erf(value * all(std::f32::consts::FRAC_1_SQRT_2))
}

#[cube]
fn activate(value: Quad, #[comptime] activation: Activation) -> Quad {
    match activation {
        Activation::Identity => value,
        Activation::Relu => max(value, all(0.0f32)),
        Activation::HardSigmoid => hard_sigmoid(value),
        Activation::HardSwish => value * hard_sigmoid(value),
        Activation::Sigmoid => sigmoid(value),
        Activation::Swish => value * sigmoid(value),
        Activation::Gelu => value * normal_share(value),
    }
}

/// `value`, plus a tensor's value at `index` if there is a tensor.
#[cube]
fn plus(value: Quad, tensor: &ComptimeOption<&[Quad]>, index: usize) -> Quad {
    #[comptime]
    match tensor {
        ComptimeOption::Some(tensor) => value + tensor[index],
        ComptimeOption::None => value,
    }
}
