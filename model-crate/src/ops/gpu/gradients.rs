use burn::backend::{Cube, TensorMetadata};
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::convolve::{self, Pass, source};
use super::resample::{block_max, place};
use super::{GROUP, Map, Quad, all, buffer, empty, map, normalise, quads};
use crate::ops::training::KernelGradients;
use crate::ops::{Activation, Window};

impl KernelGradients for Cube {
    fn convolve_input_gradient(
        gradient: CubeTensor,
        kernel: CubeTensor,
        shape: [usize; 4],
        window: Window,
    ) -> CubeTensor {
        let output = empty(&gradient, shape);
        let pass = Pass { window, activation: Activation::Identity, backward: true };
        convolve::run(&gradient, &kernel, [None, None], &output, pass);
        output
    }

    fn convolve_kernel_gradient(gradient: CubeTensor, input: CubeTensor, window: Window) -> CubeTensor {
        let (inputs, outputs) = (if window.depthwise { 1 } else { input.shape()[3] }, gradient.shape()[3]);
        let shape = [window.side, window.side, inputs, outputs];
        let depth = if inputs % 8 == 0 { 2 } else { 1 };
        let threads = if window.depthwise { outputs / 4 } else { shape.iter().product::<usize>() / (32 * depth) };
        let shares = shares(&gradient, threads);
        let partial = empty(&input, [shares, shape.iter().product()]);
        let (from, to, buffers) = (map(&input), map(&gradient), [&input, &gradient, &partial].map(buffer));
        let [values, gradient, sums] = buffers;
        if window.depthwise {
            launch!(correlate_depthwise, input, shares * threads, values, gradient, sums, from, to, shares, window);
        } else {
            launch!(correlate, input, shares * threads, values, gradient, sums, from, to, shares, window, depth);
        }
        add_shares(&partial, shape)
    }

    fn upsample_gradient(gradient: CubeTensor) -> CubeTensor {
        let [batch, height, width, channels] = gradient.shape().dims();
        let output = empty(&gradient, [batch, height / 2, width / 2, channels]);
        launch!(gather_enlarged, gradient, quads(&output), buffer(&gradient), buffer(&output), map(&output));
        output
    }

    fn max_pool_gradient(gradient: CubeTensor, input: CubeTensor) -> CubeTensor {
        let output = empty(&input, input.shape().dims::<4>());
        launch!(unpool, input, quads(&input), buffer(&input), buffer(&gradient), buffer(&output), map(&input));
        output
    }

    fn normalise_gradients(
        gradient: CubeTensor,
        input: CubeTensor,
        moments: CubeTensor,
        affine: CubeTensor,
        activation: Activation,
    ) -> [CubeTensor; 2] {
        normalise::gradients(&gradient, &input, &moments, &affine, activation)
    }
}

/// Into how many interleaved shares to cut a sum over a map's pixels, when each share takes `threads` threads: enough
/// to keep a large GPU busy.
pub(super) fn shares(map: &CubeTensor, threads: usize) -> usize {
    let pixels = map.shape().num_elements() / map.shape()[3];
    ((1 << 16) / threads).min(pixels / 32).max(1)
}

/// Sums the rows of `partial`.
pub(super) fn add_shares<const D: usize>(partial: &CubeTensor, shape: [usize; D]) -> CubeTensor {
    let (output, rows) = (empty(partial, shape), partial.shape()[0]);
    let lanes = (rows / 16).next_power_of_two().min(GROUP);
    launch!(add_rows, partial, quads(&output) * lanes, buffer(partial), buffer(&output), rows, quads(&output), lanes);
    output
}

/// `lanes` threads of a work group share each column.
#[cube(launch_unchecked)]
fn add_rows(input: &[Quad], output: &mut [Quad], rows: usize, columns: usize, lanes: usize) {
    let thread = UNIT_POS as usize;
    let across = GROUP / lanes;
    let column = CUBE_POS * across + thread % across;
    let mut sum = all(0.0f32);
    if column < columns {
        for row in range_stepped(thread / across, rows, lanes) {
            sum += input[row * columns + column];
        }
    }
    let mut sums = Shared::<[Quad]>::new_slice(GROUP);
    sums[thread] = sum;
    sync_cube();
    if thread < across && column < columns {
        for lane in 1..lanes {
            sum += sums[lane * across + thread];
        }
        output[column] = sum;
    }
}

/// A thread sums, over its share of the pixels, one tap's products of `depth` input quads and two output quads.
#[cube(launch_unchecked)]
fn correlate(
    input: &[Quad],
    gradient: &[Quad],
    partial: &mut [Quad],
    from: Map,
    to: Map,
    shares: usize,
    #[comptime] window: Window,
    #[comptime] depth: usize,
) {
    let side = comptime![window.side];
    let (pairs, groups) = (to.quads / 2, from.quads / depth);
    let first_output = ABSOLUTE_POS % pairs * 2;
    let first_input = ABSOLUTE_POS / pairs % groups * depth;
    let tap = ABSOLUTE_POS / (pairs * groups) % (side * side);
    let share = ABSOLUTE_POS / (pairs * groups * side * side);
    if share >= shares {
        terminate!();
    }
    let mut sums = Array::<Quad>::new(8 * depth);
    #[unroll]
    for index in 0..8 * depth {
        sums[index] = all(0.0f32);
    }
    for pixel in range_stepped(share, to.pixels, shares) {
        let mut read = pixel;
        let mut inside = true.runtime();
        if comptime![window != Window::POINT] {
            let y = source(pixel / to.width % to.height, tap / side, window, false);
            let x = source(pixel % to.width, tap % side, window, false);
            read = (pixel / (to.width * to.height) * from.height + y) * from.width + x;
            inside = y < from.height && x < from.width;
        }
        if inside {
            let left = gradient[pixel * to.quads + first_output];
            let right = gradient[pixel * to.quads + first_output + 1];
            #[unroll]
            for quad in 0..depth {
                let values = input[read * from.quads + first_input + quad];
                #[unroll]
                for lane in 0..4usize {
                    let at = comptime![8 * quad + 2 * lane];
                    sums[at] = fma(all(values.extract(lane)), left, sums[at]);
                    sums[at + 1] = fma(all(values.extract(lane)), right, sums[at + 1]);
                }
            }
        }
    }
    let start = ((share * side * side + tap) * from.quads + first_input) * 4 * to.quads + first_output;
    #[unroll]
    for index in 0..8 * depth {
        partial[start + index / 2 * to.quads + index % 2] = sums[index];
    }
}

/// A thread sums, over its share of the pixels, every tap's products for one quad.
#[cube(launch_unchecked)]
fn correlate_depthwise(
    input: &[Quad],
    gradient: &[Quad],
    partial: &mut [Quad],
    from: Map,
    to: Map,
    shares: usize,
    #[comptime] window: Window,
) {
    let side = comptime![window.side];
    let (share, quad) = (ABSOLUTE_POS / to.quads, ABSOLUTE_POS % to.quads);
    if share >= shares {
        terminate!();
    }
    let mut sums = Array::<Quad>::new(side * side);
    #[unroll]
    for tap in 0..side * side {
        sums[tap] = all(0.0f32);
    }
    for pixel in range_stepped(share, to.pixels, shares) {
        let slope = gradient[pixel * to.quads + quad];
        let (image, row, column) = (pixel / (to.width * to.height), pixel / to.width % to.height, pixel % to.width);
        #[unroll]
        for tap in 0..side * side {
            let y = source(row, tap / side, window, false);
            let x = source(column, tap % side, window, false);
            if y < from.height && x < from.width {
                sums[tap] += slope * input[((image * from.height + y) * from.width + x) * to.quads + quad];
            }
        }
    }
    #[unroll]
    for tap in 0..side * side {
        partial[(share * side * side + tap) * to.quads + quad] = sums[tap];
    }
}

/// An input reaches four enlarged positions along each axis, with weights 1/4, 3/4, 3/4, 1/4. At an edge the one that
/// is off the map falls on its neighbour.
#[cube(launch_unchecked)]
fn gather_enlarged(gradient: &[Quad], output: &mut [Quad], to: Map) {
    if ABSOLUTE_POS < to.pixels * to.quads {
        let (image, y, x, quad) = place(&to);
        let mut sum = all(0.0f32);
        #[unroll]
        for tap in 0..16usize {
            let row = clamp(2 * y + tap / 4, 1, 2 * to.height) - 1;
            let column = clamp(2 * x + tap % 4, 1, 2 * to.width) - 1;
            let weight = comptime![[0.25f32, 0.75, 0.75, 0.25][tap / 4] * [0.25f32, 0.75, 0.75, 0.25][tap % 4]];
            sum += all(weight) * gradient[((image * 2 * to.height + row) * 2 * to.width + column) * to.quads + quad];
        }
        output[ABSOLUTE_POS] = sum;
    }
}

#[cube(launch_unchecked)]
fn unpool(input: &[Quad], gradient: &[Quad], output: &mut [Quad], to: Map) {
    if ABSOLUTE_POS < to.pixels * to.quads {
        let (image, y, x, quad) = place(&to);
        let largest = block_max(input, ABSOLUTE_POS - (y % 2 * to.width + x % 2) * to.quads, to.width, to.quads);
        let slope = gradient[((image * to.height + y) / 2 * (to.width / 2) + x / 2) * to.quads + quad];
        output[ABSOLUTE_POS] = select_many(input[ABSOLUTE_POS].equal(&largest), slope, all(0.0f32));
    }
}
