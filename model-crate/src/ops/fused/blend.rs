//! Moves pixels by a table: into windows and back, between slices, or to another size.

use std::sync::Arc;

use burn::backend::flex::FlexTensor;
use burn::tensor::Tensor;

use super::{Operation, run};
use crate::ops::cpu::{Dense, add_scaled, filled, tensor};
use crate::ops::tally;

/// Makes each pixel of its output a weighted sum of `taps` pixels of its input. Pixels are counted row by row.
#[derive(Clone)]
pub struct Blend {
    terms: Arc<[(u32, f32)]>,
    taps: usize,
}

impl Blend {
    /// Copies one pixel to each place, or zeros where there is none.
    pub fn copying(sources: impl IntoIterator<Item = Option<usize>>) -> Self {
        let term = |source: Option<usize>| source.map_or((0, 0.0), |source| (source as u32, 1.0));
        Self { terms: sources.into_iter().map(term).collect(), taps: 1 }
    }

    /// Reorders the axes of a block of pixels, as `permute` does.
    pub fn permuting<const D: usize>(shape: [usize; D], order: [usize; D]) -> Self {
        let along = |starts: Vec<usize>, &axis: &usize| {
            let step: usize = shape[axis + 1..].iter().product();
            starts.into_iter().flat_map(|start| (0..shape[axis]).map(move |at| start + at * step)).collect()
        };
        Self::copying(order.iter().fold(vec![0], along).into_iter().map(Some))
    }

    /// Bilinear enlargement, which aligns either the centres of the corner pixels or the edges of the maps.
    pub fn bilinear(from: [usize; 2], to: [usize; 2], align_corners: bool) -> Self {
        let [down, across] = [0, 1].map(|axis| {
            let (count, last) = (to[axis] as f32, from[axis] - 1);
            let between = |place: usize| {
                let position = if align_corners {
                    (place * last) as f32 / (count - 1.0)
                } else {
                    ((place as f32 + 0.5) * from[axis] as f32 / count - 0.5).max(0.0)
                };
                let first = (position as usize).min(last);
                [(first, 1.0 - (position - first as f32)), ((first + 1).min(last), position - first as f32)]
            };
            (0..to[axis]).map(between).collect::<Vec<_>>()
        });
        let mut terms = Vec::with_capacity(4 * to[0] * to[1]);
        for (rows, columns) in down.iter().flat_map(|rows| across.iter().map(move |columns| (rows, columns))) {
            for (y, share) in rows {
                terms.extend(columns.map(|(x, weight)| ((y * from[1] + x) as u32, weight * share)));
            }
        }
        Self { terms: terms.into(), taps: 4 }
    }

    /// Gives `[batch, height, width, channels]`, with as many rows as the table fills.
    pub fn apply(&self, map: Tensor<4>, width: usize) -> Tensor<4> {
        let [batch, _, _, channels] = map.dims();
        tally(if self.taps > 1 { batch * self.terms.len() * channels } else { 0 });
        run(self.clone(), &[map.flatten(1, 2)]).reshape([batch, self.pixels() / width, width, channels])
    }

    fn pixels(&self) -> usize {
        self.terms.len() / self.taps
    }

    /// Adds each term to `sums`, which are the output's or, going `BACK`, the input's.
    fn add<const BACK: bool>(&self, channels: usize, sums: &mut [f32], values: &[f32]) {
        let ends = |pixel: usize, source: u32| if BACK { (source as usize, pixel) } else { (pixel, source as usize) };
        if channels * self.taps == 1 {
            for (pixel, &(source, weight)) in self.terms.iter().enumerate() {
                let (to, from) = ends(pixel, source);
                sums[to] += weight * values[from];
            }
            return;
        }
        for (pixel, terms) in self.terms.chunks_exact(self.taps).enumerate() {
            for &(source, weight) in terms.iter().filter(|(_, weight)| *weight != 0.0) {
                let (to, from) = ends(pixel, source);
                add_scaled(&mut sums[to * channels..][..channels], &values[from * channels..], weight);
            }
        }
    }
}

impl Operation for Blend {
    #[cfg(any(feature = "gpu", test))]
    fn composed(&self, inputs: &[Tensor<3>]) -> Tensor<3> {
        use burn::tensor::{Int, TensorData};
        let tap = |tap: usize| {
            let terms = self.terms.iter().skip(tap).step_by(self.taps);
            let (sources, weights): (Vec<i32>, _) = terms.map(|&(source, weight)| (source as i32, weight)).unzip();
            let sources = Tensor::<1, Int>::from_data(TensorData::new(sources, [self.pixels()]), &inputs[0].device());
            inputs[0].clone().select(1, sources) * super::constant(weights, [1, self.pixels(), 1], &inputs[0])
        };
        (1..self.taps).map(tap).fold(tap(0), Tensor::add)
    }

    fn forward(&self, inputs: &[Dense]) -> FlexTensor {
        let [batch, pixels, channels] = inputs[0].dims();
        let length = self.pixels() * channels;
        let output = filled(batch * length, length, |image, output| {
            self.add::<false>(channels, output, &inputs[0][image * pixels * channels..]);
        });
        tensor(output, [batch, self.pixels(), channels])
    }

    #[cfg(feature = "train")]
    fn backward(&self, inputs: &[Dense], gradient: &[f32]) -> Vec<Vec<f32>> {
        let [_, pixels, channels] = inputs[0].dims();
        vec![filled(inputs[0].len(), pixels * channels, |image, sums| {
            self.add::<true>(channels, sums, &gradient[image * self.pixels() * channels..]);
        })]
    }
}
