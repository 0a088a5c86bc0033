//! Convolution as it is defined, window by window.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};

use super::bands::Patches;
use super::product::{Panels, Sums, Word, add_products, for_each_panel, zeros};
use super::{Lanes, TILE};

/// Each sum is multiplied by its channel's entry in `scales`.
pub(super) fn dense<W: Word>(
    patches: &Patches<'_, W>,
    side: usize,
    weights: &Panels<W>,
    [scales, bias]: [&[Lanes]; 2],
    output: &mut [Lanes],
) {
    let (values, run, vectors) = (&*patches.values, side * patches.channels, bias.len());
    dispatch!(Level::new(), simd => {
        for_each_panel!(vectors, |first, V| {
            let (panel, scales, bias) = (weights.panel::<V>(first), &scales[first..][..V], &bias[first..][..V]);
            for (origins, output) in tiles(&patches.origins, output, vectors) {
                let mut sums = zeros::<W, _, V>(simd);
                for y in 0..side {
                    add_products(simd, &mut sums, &values[y * patches.row_length..], origins, &panel[y * run..][..run]);
                }
                let mut results = zeros::<f32, _, V>(simd);
                for vector in 0..V {
                    let (scale, bias) = (f32::load(simd, &scales[vector]), f32::load(simd, &bias[vector]));
                    for (results, sums) in results.iter_mut().zip(&sums) {
                        results[vector] = W::floats(sums[vector]).mul_add(scale, bias);
                    }
                }
                store(results, &mut output[first..], vectors);
            }
        });
    });
}

/// A depthwise kernel's taps, less those that are zero in every channel.
pub(super) struct Taps {
    places: Vec<[usize; 2]>,
    weights: Panels<f32>,
}

impl Taps {
    pub fn new(kernel: &[f32], side: usize) -> Self {
        let channels = kernel.len() / (side * side);
        let taps =
            kernel.chunks(channels).enumerate().filter(|(_, weights)| weights.iter().any(|&weight| weight != 0.0));
        let (places, weights): (_, Vec<_>) = taps.map(|(tap, weights)| ([tap / side, tap % side], weights)).unzip();
        Self { places, weights: Panels::new(&weights.concat(), channels) }
    }
}

pub(super) fn depthwise(patches: &Patches<'_, Lanes>, taps: &Taps, bias: &[Lanes], output: &mut [Lanes]) {
    let (values, vectors) = (&*patches.values, patches.channels);
    let offsets: Vec<usize> = taps.places.iter().map(|[y, x]| y * patches.row_length + x * vectors).collect();
    let reach = offsets.last().map_or(0, |&last| last) + vectors;
    dispatch!(Level::new(), simd => {
        for ([a, b, c, d], output) in tiles(&patches.origins, output, vectors) {
            // Windows of one length need one bounds check between them.
            let window = |origin: usize| &values[origin..][..reach];
            let windows = [window(a), window(b), window(c), window(d)];
            for_each_panel!(vectors, |first, V| {
                let mut sums = zeros::<f32, _, V>(simd);
                for (vector, bias) in bias[first..][..V].iter().enumerate() {
                    sums.iter_mut().for_each(|sums| sums[vector] = f32::load(simd, bias));
                }
                for (offset, weights) in offsets.iter().zip(taps.weights.panel::<V>(first)) {
                    for (vector, weights) in weights.iter().enumerate() {
                        let (at, weights) = (offset + first + vector, f32::load(simd, weights));
                        for (sums, window) in sums.iter_mut().zip(windows) {
                            sums[vector] = f32::load(simd, &window[at]).mul_add(weights, sums[vector]);
                        }
                    }
                }
                store(sums, &mut output[first..], vectors);
            });
        }
    });
}

/// A last, short tile repeats a pixel.
#[inline(always)]
fn tiles<'a>(
    origins: &'a [usize],
    output: &'a mut [Lanes],
    vectors: usize,
) -> impl Iterator<Item = ([usize; TILE], &'a mut [Lanes])> {
    let (whole, rest) = origins.as_chunks();
    let last = std::array::from_fn(|pixel| rest.get(pixel).map_or(0, |&origin| origin));
    output.chunks_mut(TILE * vectors).enumerate().map(move |(tile, output)| (*whole.get(tile).unwrap_or(&last), output))
}

/// Writes as many of a tile's pixels, `vectors` apart, as there is room for.
#[inline(always)]
fn store<S: Simd, const V: usize>(results: Sums<f32, S, V>, output: &mut [Lanes], vectors: usize) {
    for (pixel, results) in results.iter().enumerate() {
        if let Some(output) = output.get_mut(pixel * vectors..).and_then(<[_]>::first_chunk_mut::<V>) {
            results.iter().zip(output).for_each(|(result, output)| f32x8::store_array(*result, output));
        }
    }
}
