use burn::backend::TensorMetadata;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::{Map, Quad, activate, all, buffer, empty, map, plus, quads};
use crate::ops::Activation;

pub(super) fn upsample(input: &CubeTensor, skip: Option<CubeTensor>, activation: Activation) -> CubeTensor {
    let [batch, height, width, channels] = input.shape().dims();
    let output = empty(input, [batch, 2 * height, 2 * width, channels]);
    let skip = skip.as_ref().map(buffer).into();
    launch!(enlarge, input, quads(&output), buffer(input), skip, buffer(&output), map(&output), activation);
    output
}

pub(super) fn max_pool(input: &CubeTensor) -> CubeTensor {
    let [batch, height, width, channels] = input.shape().dims();
    let output = empty(input, [batch, height / 2, width / 2, channels]);
    launch!(pool, input, quads(&output), buffer(input), buffer(&output), map(&output));
    output
}

/// This thread's image, row, column and quad on a map.
#[cube]
pub(super) fn place(map: &Map) -> (usize, usize, usize, usize) {
    let pixel = ABSOLUTE_POS / map.quads;
    (pixel / (map.width * map.height), pixel / map.width % map.height, pixel % map.width, ABSOLUTE_POS % map.quads)
}

/// The farther of the two inputs that an enlarged position lies between. It weighs 1/4, and `position / 2` weighs 3/4.
#[cube]
fn far(position: usize, length: usize) -> usize {
    select(position % 2 == 0, max(position, 1) - 1, min(position + 1, length - 1)) / 2
}

#[cube(launch_unchecked)]
fn enlarge(
    input: &[Quad],
    skip: ComptimeOption<&[Quad]>,
    output: &mut [Quad],
    to: Map,
    #[comptime] activation: Activation,
) {
    if ABSOLUTE_POS < to.pixels * to.quads {
        let (image, y, x, quad) = place(&to);
        let near_row = (image * to.height / 2 + y / 2) * (to.width / 2);
        let far_row = (image * to.height / 2 + far(y, to.height)) * (to.width / 2);
        let far_column = far(x, to.width);
        let value = all(0.5625f32) * input[(near_row + x / 2) * to.quads + quad]
            + all(0.1875f32) * input[(near_row + far_column) * to.quads + quad]
            + all(0.1875f32) * input[(far_row + x / 2) * to.quads + quad]
            + all(0.0625f32) * input[(far_row + far_column) * to.quads + quad];
        output[ABSOLUTE_POS] = plus(activate(value, activation), &skip, ABSOLUTE_POS);
    }
}

/// The largest of the 2×2 block whose first value is at `at`.
#[cube]
pub(super) fn block_max(input: &[Quad], at: usize, width: usize, quads: usize) -> Quad {
    let below = at + width * quads;
    max(max(input[at], input[at + quads]), max(input[below], input[below + quads]))
}

#[cube(launch_unchecked)]
fn pool(input: &[Quad], output: &mut [Quad], to: Map) {
    if ABSOLUTE_POS < to.pixels * to.quads {
        let (image, y, x, quad) = place(&to);
        let at = ((image * to.height + y) * 4 * to.width + 2 * x) * to.quads + quad;
        output[ABSOLUTE_POS] = block_max(input, at, 2 * to.width, to.quads);
    }
}
