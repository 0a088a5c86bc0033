//! Layers in three dimensions, made of those in two. A volume is a tall map: `[batch, slices × rows, columns, channels]`.

use burn::tensor::Tensor;

use super::{Conv, ConvConfig};
use crate::Error;
use crate::ops::{Activation, Blend, Window};
use crate::weights::{Role, Slot, Weights};

/// How many slices, rows and columns a map has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid(pub [usize; 3]);

impl Grid {
    pub fn count(self) -> usize {
        self.0.iter().product()
    }

    pub fn index(self, [slice, row, column]: [usize; 3]) -> usize {
        (slice * self.0[1] + row) * self.0[2] + column
    }

    /// In the order of their indices.
    pub fn places(self) -> impl Iterator<Item = [usize; 3]> {
        let [slices, rows, columns] = self.0;
        (0..slices).flat_map(move |z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [z, y, x])))
    }
}

/// How a convolution moves through the slices.
#[derive(Clone, Copy)]
pub struct Slices {
    pub taps: usize,
    pub stride: usize,
    pub padding: usize,
}

impl Slices {
    pub const fn padded(taps: usize, stride: usize) -> Self {
        Self { taps, stride, padding: taps / 2 }
    }

    /// The grid that a convolution gives, where it has `stride` within a slice.
    pub fn output(self, Grid([slices, rows, columns]): Grid, stride: usize) -> Grid {
        let count = (slices + 2 * self.padding + self.stride).saturating_sub(self.taps) / self.stride;
        Grid([count, rows.div_ceil(stride), columns.div_ceil(stride)])
    }
}

/// A convolution that is 3×3 within a slice. The slices that it reaches are set side by side as channels.
pub struct VolumeConv {
    stacking: Blend,
    /// The input's grid, with as many slices as the output has.
    stacked: Grid,
    conv: Conv,
}

impl VolumeConv {
    pub fn new(
        weights: &mut dyn Weights,
        name: &str,
        [inputs, outputs]: [usize; 2],
        (grid, slices, stride): (Grid, Slices, usize),
        activation: Activation,
    ) -> Result<Self, Error> {
        let conv = ConvConfig::shaped(name, &[outputs, inputs, slices.taps, 3, 3], Window::dense(3, stride));
        let conv = conv.with(activation).build(weights)?;
        let stacked = slices.output(grid, 1);
        let sources = stacked.places().flat_map(|[slice, row, column]| {
            let reached = (0..slices.taps).map(move |tap| (slice * slices.stride + tap).checked_sub(slices.padding));
            reached.map(move |slice| {
                slice.filter(|&slice| slice < grid.0[0]).map(|slice| grid.index([slice, row, column]))
            })
        });
        Ok(Self { stacking: Blend::copying(sources), stacked, conv })
    }

    pub fn forward(&self, map: Tensor<4>) -> Tensor<4> {
        let (batch, [slices, rows, columns]) = (map.dims()[0], self.stacked.0.map(|count| count as i32));
        let output = self.conv.forward(self.stacking.apply(map, 1).reshape([batch as i32 * slices, rows, columns, -1]));
        let [_, rows, columns, channels] = output.dims();
        output.reshape([batch, slices as usize * rows, columns, channels])
    }
}

/// A transposed convolution whose kernel equals its stride: each voxel becomes a block of them.
pub struct Spreading {
    linear: Conv,
    bias: Tensor<4>,
    placing: Blend,
    width: usize,
}

impl Spreading {
    /// Where `to` is larger than the blocks fill, the rest holds only the bias.
    pub fn new(
        weights: &mut dyn Weights,
        name: &str,
        [inputs, outputs]: [usize; 2],
        block: [usize; 3],
        [from, to]: [Grid; 2],
    ) -> Result<Self, Error> {
        let kernel = Slot::new(format!("{name}.weight"), &[&[inputs, outputs], &block[..]].concat(), Role::Spreading);
        let linear = ConvConfig::of(kernel, None, Window::POINT).build(weights)?;
        let bias = weights.take(Slot::new(format!("{name}.bias"), &[outputs], Role::Bias))?.narrow(0, 0, outputs);
        let source = |place: [usize; 3]| {
            let voxel = [0, 1, 2].map(|axis| place[axis] / block[axis]);
            let tap = Grid(block).index([0, 1, 2].map(|axis| place[axis] % block[axis]));
            (0..3).all(|axis| voxel[axis] < from.0[axis]).then(|| from.index(voxel) * Grid(block).count() + tap)
        };
        Ok(Self { linear, bias: bias.unsqueeze(), placing: Blend::copying(to.places().map(source)), width: to.0[2] })
    }

    pub fn forward(&self, map: Tensor<4>) -> Tensor<4> {
        let (batch, channels) = (map.dims()[0] as i32, self.bias.dims()[3] as i32);
        self.placing.apply(self.linear.forward(map).reshape([batch, -1, 1, channels]), self.width) + self.bias.clone()
    }
}
