//! The first half of a deformable convolution: reading each tap from where its offset points.

use burn::backend::flex::FlexTensor;
use burn::tensor::Tensor;

use super::{Operation, run};
use crate::ops::cpu::{Dense, add_scaled, filled, tensor};
use crate::ops::tally;

/// For each pixel and each tap of a square window round it, the map's value at that tap moved by its offset: bilinear,
/// with zeros outside. `offsets` has a row offset and then a column offset for each tap, as torchvision orders them.
/// Gives `[batch, pixels, taps × channels]`.
pub fn sample_deformed(map: Tensor<4>, offsets: Tensor<4>) -> Tensor<3> {
    let ([batch, height, width, channels], taps) = (map.dims(), offsets.dims()[3] / 2);
    let side = taps.isqrt();
    assert_eq!(offsets.dims(), [batch, height, width, 2 * side * side]);
    tally(4 * batch * height * width * taps * channels);
    let sampled =
        run(Deformation { height, width, side }, &[map.flatten(1, 2), offsets.reshape([batch as i32, -1, 2])]);
    sampled.reshape([batch, height * width, taps * channels])
}

struct Deformation {
    height: usize,
    width: usize,
    side: usize,
}

impl Deformation {
    /// The row and column of each pixel's each tap, before it is moved.
    fn places(&self) -> Vec<[f32; 2]> {
        let (side, mut places) = (self.side, Vec::new());
        for (y, x) in (0..self.height).flat_map(|y| (0..self.width).map(move |x| (y, x))) {
            for down in 0..side {
                places.extend((0..side).map(|across| [y + down, x + across].map(|at| at as f32 - (side / 2) as f32)));
            }
        }
        places
    }

    /// Calls `visit(pixel, weight, its slopes by row and by column)` for each pixel round a place that is on the map.
    #[inline(always)]
    fn for_each_corner(&self, place: [f32; 2], offset: [f32; 2], mut visit: impl FnMut(usize, f32, [f32; 2])) {
        // From two before the map, so that a cast rounds down. Anything further out reads nothing either.
        let [y, x] = [0, 1].map(|axis| (place[axis] + offset[axis] + 2.0).clamp(0.0, 1e6));
        let (top, left) = (y as u32, x as u32);
        let (down, across) = (y - top as f32, x - left as f32);
        for (row, row_weight, row_slope) in [(top, 1.0 - down, -1.0), (top + 1, down, 1.0)] {
            for (column, weight, slope) in [(left, 1.0 - across, -1.0), (left + 1, across, 1.0)] {
                let [row, column] = [row, column].map(|place| place.wrapping_sub(2) as usize);
                if row < self.height && column < self.width {
                    visit(row * self.width + column, row_weight * weight, [row_slope * weight, row_weight * slope]);
                }
            }
        }
    }
}

impl Operation for Deformation {
    #[cfg(any(feature = "gpu", test))]
    fn composed(&self, inputs: &[Tensor<3>]) -> Tensor<3> {
        let ([batch, pixels, channels], count) = (inputs[0].dims(), inputs[1].dims()[1]);
        let places = inputs[1].clone() + super::constant(self.places().into_flattened(), [1, count, 2], &inputs[0]);
        let [rows, columns] = [(0, self.height), (1, self.width)].map(|(axis, length)| {
            let place = places.clone().narrow(2, axis, 1);
            let first = place.clone().detach().floor();
            let share = place - first.clone();
            [(first.clone(), share.clone().neg() + 1.0), (first + 1.0, share)].map(|(place, weight)| {
                let inside = place.clone().clamp(0.0, (length - 1) as f32);
                (inside.clone(), weight * (inside - place).abs().lower_elem(0.5).float())
            })
        });
        let starts =
            super::constant((0..batch).map(|image| (image * pixels) as f32).collect(), [batch, 1, 1], &inputs[0]);
        let corners = rows.iter().flat_map(|row| columns.iter().map(move |column| (row.clone(), column.clone())));
        let corners = corners.map(|((row, row_weight), (column, weight))| {
            let sources = (starts.clone() + row * self.width as f32 + column).int().flatten::<1>(0, 2);
            inputs[0].clone().flatten::<2>(0, 1).select(0, sources).reshape([batch, count, channels])
                * (row_weight * weight)
        });
        corners.reduce(Tensor::add).expect("there are four corners")
    }

    fn forward(&self, inputs: &[Dense]) -> FlexTensor {
        let ([batch, pixels, channels], places) = (inputs[0].dims(), self.places());
        let output = filled(batch * places.len() * channels, places.len() * channels, |image, output| {
            let (map, offsets) =
                (&inputs[0][image * pixels * channels..], &inputs[1].as_chunks().0[image * places.len()..]);
            for ((output, &place), &offset) in output.chunks_exact_mut(channels).zip(&places).zip(offsets) {
                self.for_each_corner(place, offset, |pixel, weight, _| {
                    add_scaled(output, &map[pixel * channels..], weight)
                });
            }
        });
        tensor(output, [batch, places.len(), channels])
    }

    #[cfg(feature = "train")]
    fn backward(&self, inputs: &[Dense], gradient: &[f32]) -> Vec<Vec<f32>> {
        let ([batch, pixels, channels], places) = (inputs[0].dims(), self.places());
        let (length, count) = (pixels * channels, places.len());
        let both = filled(batch * (length + 2 * count), length + 2 * count, |image, both| {
            let (map, offsets) = (&inputs[0][image * length..], &inputs[1].as_chunks().0[image * count..]);
            let (of_map, of_offsets) = both.split_at_mut(length);
            let taps =
                gradient[image * count * channels..].chunks_exact(channels).zip(of_offsets.as_chunks_mut::<2>().0);
            for ((gradient, of_offset), (&place, &offset)) in taps.zip(places.iter().zip(offsets)) {
                self.for_each_corner(place, offset, |pixel, weight, slopes| {
                    add_scaled(&mut of_map[pixel * channels..][..channels], gradient, weight);
                    let agreement = crate::ops::cpu::dot(gradient, &map[pixel * channels..]);
                    *of_offset = [0, 1].map(|axis| of_offset[axis] + slopes[axis] * agreement);
                });
            }
        });
        let (of_map, of_offsets): (Vec<_>, Vec<_>) =
            both.chunks(length + 2 * count).map(|both| both.split_at(length)).unzip();
        vec![of_map.concat(), of_offsets.concat()]
    }
}
