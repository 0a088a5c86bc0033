//! Products of stacks of matrices. burn's own would make the WebGPU module half as large again.

use burn::backend::TensorMetadata;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::{Quad, all, buffer, empty};

/// The rows, and the columns, that one thread computes.
const TILE: usize = 4;

/// The distances along each axis of a factor, which may be transposed, or repeated through the stack.
#[derive(CubeLaunch, CubeType)]
struct Steps {
    outer: usize,
    inner: usize,
    row: usize,
    column: usize,
}

#[derive(CubeLaunch, CubeType)]
struct Lengths {
    outer: usize,
    inner: usize,
    rows: usize,
    columns: usize,
    depth: usize,
}

fn steps(factor: &CubeTensor) -> StepsLaunch {
    let step = |axis: usize| if factor.shape()[axis] == 1 { 0 } else { factor.meta.strides()[axis] };
    StepsLaunch::new(step(0), step(1), step(2), step(3))
}

pub(super) fn run(left: CubeTensor, right: CubeTensor) -> CubeTensor {
    let ([.., rows, depth], [.., columns]) = (left.shape().dims::<4>(), right.shape().dims::<4>());
    let [outer, inner] = [0, 1].map(|axis| left.shape()[axis].max(right.shape()[axis]));
    let output = empty(&left, [outer, inner, rows, columns]);
    launch!(
        product,
        output,
        outer * inner * rows.div_ceil(TILE) * columns.div_ceil(TILE),
        left.clone().into_buffer_arg(),
        right.clone().into_buffer_arg(),
        buffer(&output),
        steps(&left),
        steps(&right),
        LengthsLaunch::new(outer, inner, rows, columns, depth),
    );
    output
}

/// A thread's columns lie far apart, so that neighbouring threads read and write neighbouring values.
#[cube(launch_unchecked)]
fn product(left: &[f32], right: &[f32], output: &mut [f32], of_left: Steps, of_right: Steps, lengths: Lengths) {
    let (down, across) = ((lengths.rows + TILE - 1) / TILE, (lengths.columns + TILE - 1) / TILE);
    let matrix = ABSOLUTE_POS / (down * across);
    if matrix < lengths.outer * lengths.inner {
        let (outer, inner) = (matrix / lengths.inner, matrix % lengths.inner);
        let (top, first) = (ABSOLUTE_POS / across % down * TILE, ABSOLUTE_POS % across);
        let mut rows = Array::<usize>::new(TILE);
        let mut columns = Array::<usize>::new(TILE);
        let mut sums = Array::<Quad>::new(TILE);
        // A tile that hangs over the edge repeats the last row or column.
        #[unroll]
        for index in 0..TILE {
            let (row, column) = (min(top + index, lengths.rows - 1), min(first + index * across, lengths.columns - 1));
            rows[index] = outer * of_left.outer + inner * of_left.inner + row * of_left.row;
            columns[index] = outer * of_right.outer + inner * of_right.inner + column * of_right.column;
            sums[index] = all(0.0f32);
        }
        for step in 0..lengths.depth {
            let mut factors = all(0.0f32);
            #[unroll]
            for column in 0..TILE {
                factors.insert(column, right[columns[column] + step * of_right.row]);
            }
            #[unroll]
            for row in 0..TILE {
                sums[row] += all(left[rows[row] + step * of_left.column]) * factors;
            }
        }
        #[unroll]
        for row in 0..TILE {
            #[unroll]
            for column in 0..TILE {
                let (y, x) = (top + row, first + column * across);
                if y < lengths.rows && x < lengths.columns {
                    output[(matrix * lengths.rows + y) * lengths.columns + x] = sums[row].extract(column);
                }
            }
        }
    }
}
