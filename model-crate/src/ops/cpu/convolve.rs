use std::borrow::Cow;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};

use super::{Dense, add_to, filled};
use crate::ops::{Activation, OUTPUT_GROUP as LANES, Window};

/// Pixels computed together, so that each weight loaded is used several times.
const TILE: usize = 4;
/// Vectors of output channels computed together. With [`TILE`], these fill the registers; wasm's are half as wide.
pub(super) const MOST_VECTORS: usize = if cfg!(target_family = "wasm") { 1 } else { 3 };
/// Pixels that are finished, activation and skip included, while they are still in the cache.
const PART: usize = 16 * TILE;

/// An input framed in zeros, so that every row of every window is one run of memory.
pub(super) struct Patches<'a> {
    pub values: Cow<'a, [f32]>,
    /// For each output pixel, where its window starts.
    pub origins: Vec<usize>,
    pub row_length: usize,
    pub channels: usize,
}

impl<'a> Patches<'a> {
    pub fn new(input: &'a Dense, window: Window) -> Self {
        Self::spread(input, 1, input.dims(), window)
    }

    /// Lays the input's pixels `spacing` apart on a map as high and wide as `shape`.
    pub fn spread(input: &'a Dense, spacing: usize, shape: [usize; 4], window: Window) -> Self {
        let [batch, input_height, input_width, channels] = input.dims();
        let [_, height, width, _] = shape;
        let margin = window.side / 2;
        let row_length = (width + 2 * margin) * channels;
        let image_length = (height + 2 * margin) * row_length;
        let values = if margin == 0 && spacing == 1 {
            Cow::Borrowed(&**input)
        } else {
            let run = if spacing == 1 { input_width * channels } else { channels };
            Cow::Owned(filled(batch * image_length, image_length, |image, framed| {
                let rows = input.chunks(input_width * channels).skip(image * input_height).take(input_height);
                for (y, row) in rows.enumerate() {
                    let target = &mut framed[(margin + y * spacing) * row_length + margin * channels..];
                    for (target, source) in target.chunks_mut(run * spacing).zip(row.chunks(run)) {
                        target[..run].copy_from_slice(source);
                    }
                }
            }))
        };
        let mut origins = Vec::with_capacity(window.output_shape(shape, 1).iter().product());
        for image in 0..batch {
            for y in (0..height).step_by(window.stride) {
                let start = image * image_length + y * row_length;
                origins.extend((0..width).step_by(window.stride).map(|x| start + x * channels));
            }
        }
        Self { values, origins, row_length, channels }
    }
}

pub(super) struct Filter<'a> {
    pub kernel: &'a [f32],
    pub bias: Option<&'a [f32]>,
    pub outputs: usize,
    pub window: Window,
    pub activation: Activation,
}

impl Filter<'_> {
    pub fn run(&self, patches: &Patches<'_>, skip: Option<&[f32]>) -> Vec<f32> {
        let level = Level::new();
        filled(patches.origins.len() * self.outputs, PART * self.outputs, |part, output| {
            let skip = skip.map(|skip| &skip[part * PART * self.outputs..]);
            dispatch!(level, simd => self.part(simd, patches, &patches.origins[part * PART..], skip, output));
        })
    }

    #[inline(always)]
    fn part<S: Simd>(
        &self,
        simd: S,
        patches: &Patches<'_>,
        origins: &[usize],
        skip: Option<&[f32]>,
        output: &mut [f32],
    ) {
        let mut channel = 0;
        while channel < self.outputs {
            let vectors = ((self.outputs - channel) / LANES).min(MOST_VECTORS);
            for (origins, output) in origins.chunks(TILE).zip(output.chunks_mut(TILE * self.outputs)) {
                // A last, short tile repeats a pixel, and its extra results are not stored.
                let origins = std::array::from_fn(|pixel| origins[pixel.min(origins.len() - 1)]);
                match vectors {
                    1 => self.tile::<S, 1>(simd, patches, origins, channel, output),
                    2 => self.tile::<S, 2>(simd, patches, origins, channel, output),
                    _ => self.tile::<S, 3>(simd, patches, origins, channel, output),
                }
            }
            channel += vectors * LANES;
        }
        self.activation.apply(output);
        add_to(output, skip.unwrap_or_default());
    }

    /// Computes `V` vectors of channels, from `channel` on, for a tile of pixels.
    #[inline(always)]
    fn tile<S: Simd, const V: usize>(
        &self,
        simd: S,
        patches: &Patches<'_>,
        origins: [usize; TILE],
        channel: usize,
        output: &mut [f32],
    ) {
        let start = match self.bias {
            Some(bias) => load::<S, V>(simd, &bias[channel..]),
            None => [f32x8::splat(simd, 0.0); V],
        };
        let mut sums = [start; TILE];
        let (side, values) = (self.window.side, &*patches.values);
        let run = side * patches.channels;
        for y in 0..side {
            let mut rows = [&values[..run]; TILE];
            for pixel in 0..TILE {
                rows[pixel] = &values[origins[pixel] + y * patches.row_length..][..run];
            }
            if self.window.depthwise {
                let kernel = &self.kernel[y * run..][..run];
                for x in 0..side {
                    let at = x * self.outputs + channel;
                    let weights = load::<S, V>(simd, &kernel[at..]);
                    for pixel in 0..TILE {
                        multiply_add(&mut sums[pixel], load(simd, &rows[pixel][at..]), weights);
                    }
                }
            } else {
                let [first, second, third, fourth] = rows;
                let mut kernel = &self.kernel[y * run * self.outputs..];
                for (((a, b), c), d) in first.iter().zip(second).zip(third).zip(fourth) {
                    let (line, rest) = kernel.split_at(self.outputs);
                    let weights = load::<S, V>(simd, &line[channel..]);
                    for (sums, value) in sums.iter_mut().zip([a, b, c, d]) {
                        multiply_add(sums, [f32x8::splat(simd, *value); V], weights);
                    }
                    kernel = rest;
                }
            }
        }
        for (pixel, sums) in sums.into_iter().enumerate() {
            if pixel * self.outputs < output.len() {
                store(sums, &mut output[pixel * self.outputs + channel..]);
            }
        }
    }
}

#[inline(always)]
pub(super) fn load<S: Simd, const V: usize>(simd: S, values: &[f32]) -> [f32x8<S>; V] {
    let values = &values[..V * LANES];
    let mut vectors = [f32x8::splat(simd, 0.0); V];
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = f32x8::from_slice(simd, &values[index * LANES..][..LANES]);
    }
    vectors
}

#[inline(always)]
pub(super) fn store<S: Simd, const V: usize>(vectors: [f32x8<S>; V], values: &mut [f32]) {
    let values = &mut values[..V * LANES];
    for (index, vector) in vectors.iter().enumerate() {
        vector.store_slice(&mut values[index * LANES..][..LANES]);
    }
}

#[inline(always)]
pub(super) fn multiply_add<S: Simd, const V: usize>(sums: &mut [f32x8<S>; V], a: [f32x8<S>; V], b: [f32x8<S>; V]) {
    for index in 0..V {
        sums[index] = a[index].mul_add(b[index], sums[index]);
    }
}
