use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::{Map, Quad, activate, all, buffer, map, plus, quads};
use crate::ops::{Activation, Window};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Pass {
    pub window: Window,
    pub activation: Activation,
    /// Carries a gradient from a convolution's output back to its input.
    pub backward: bool,
}

pub(super) fn run(
    input: &CubeTensor,
    kernel: &CubeTensor,
    [bias, skip]: [Option<CubeTensor>; 2],
    output: &CubeTensor,
    pass: Pass,
) {
    // A thread that computes several pixels loads fewer weights, which pays only while threads are plentiful.
    let tile = if quads(output) < 1 << 15 {
        1
    } else if pass.window.depthwise {
        2
    } else {
        8
    };
    let channel_quads = output.meta.shape()[3] / 4;
    launch!(
        convolve,
        input,
        (quads(output) / channel_quads).div_ceil(tile) * channel_quads,
        buffer(input),
        buffer(kernel),
        bias.as_ref().map(buffer).into(),
        skip.as_ref().map(buffer).into(),
        buffer(output),
        map(input),
        map(output),
        pass,
        tile,
    );
}

/// Along one axis, the position that a tap of the window reads. One that is not on the map wraps round to a value far
/// past its edge.
#[cube]
pub(super) fn source(position: usize, tap: usize, #[comptime] window: Window, #[comptime] backward: bool) -> usize {
    let margin = comptime![window.side / 2];
    let stride = comptime![window.stride];
    if backward {
        let spread = position + margin - tap;
        select(spread % stride == 0, spread / stride, 1usize << 30)
    } else {
        position * stride + tap - margin
    }
}

#[cube(launch_unchecked)]
fn convolve(
    input: &[Quad],
    kernel: &[Quad],
    bias: ComptimeOption<&[Quad]>,
    skip: ComptimeOption<&[Quad]>,
    output: &mut [Quad],
    from: Map,
    to: Map,
    #[comptime] pass: Pass,
    #[comptime] tile: usize,
) {
    let quad = ABSOLUTE_POS % to.quads;
    let first = ABSOLUTE_POS / to.quads * tile;
    if first >= to.pixels {
        terminate!();
    }
    let side = comptime![pass.window.side];
    let mut sums = Array::<Quad>::new(tile);
    let mut images = Array::<usize>::new(tile);
    let mut rows = Array::<usize>::new(tile);
    let mut columns = Array::<usize>::new(tile);
    #[unroll]
    for index in 0..tile {
        let pixel = min(first + index, to.pixels - 1);
        sums[index] = plus(all(0.0f32), &bias, quad);
        images[index] = pixel / (to.width * to.height);
        rows[index] = pixel / to.width % to.height;
        columns[index] = pixel % to.width;
    }

    let mut starts = Array::<usize>::new(tile);
    let mut inside = Array::<bool>::new(tile);
    for tap in 0..side * side {
        let mut any_inside = false.runtime();
        #[unroll]
        for index in 0..tile {
            let y = source(rows[index], tap / side, comptime![pass.window], comptime![pass.backward]);
            let x = source(columns[index], tap % side, comptime![pass.window], comptime![pass.backward]);
            inside[index] = y < from.height && x < from.width;
            any_inside = any_inside || inside[index];
            starts[index] = select(inside[index], ((images[index] * from.height + y) * from.width + x) * from.quads, 0);
        }
        if comptime![pass.window.depthwise] {
            let weight = kernel[tap * to.quads + quad];
            #[unroll]
            for index in 0..tile {
                if inside[index] {
                    sums[index] += input[starts[index] + quad] * weight;
                }
            }
        } else if any_inside {
            for depth in 0..from.quads {
                let at = (tap * from.quads + depth) * 4 * to.quads + quad;
                let mut weights = Array::<Quad>::new(4usize);
                #[unroll]
                for lane in 0..4usize {
                    weights[lane] = kernel[at + lane * to.quads];
                }
                #[unroll]
                for index in 0..tile {
                    let mut values = input[starts[index] + depth];
                    if comptime![side > 1 || pass.backward && pass.window.stride > 1] {
                        values = select(inside[index], values, all(0.0f32));
                    }
                    #[unroll]
                    for lane in 0..4usize {
                        sums[index] = fma(all(values.extract(lane)), weights[lane], sums[index]);
                    }
                }
            }
        }
    }

    #[unroll]
    for index in 0..tile {
        if first + index < to.pixels {
            let at = (first + index) * to.quads + quad;
            output[at] = plus(activate(sums[index], comptime![pass.activation]), &skip, at);
        }
    }
}
