//! Convolution as it is defined, window by window.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::bands::Patches;
use super::product::{Panels, Word, add_products, zeros};
use super::registers::{Register, for_each_panel, load, multiply_add, store};
use super::{Lanes, TILE};

/// Each sum is multiplied by its channel's entry in `scales`.
pub(super) fn dense<W: Word>(
    patches: &Patches<'_, W>,
    side: usize,
    weights: &Panels<W>,
    affine: [&[Lanes]; 2],
    output: &mut [Lanes],
) {
    dispatch!(Level::new(), simd => for_each_panel!(simd, affine[0].len(), |first, R, V| {
        dense_panel::<W, _, R<_>, V>(simd, first, patches, side, weights, affine, output)
    }));
}

#[inline(always)]
fn dense_panel<W: Word, S: Simd, R: Register<S>, const V: usize>(
    simd: S,
    first: usize,
    patches: &Patches<'_, W>,
    side: usize,
    weights: &Panels<W>,
    [scales, bias]: [&[Lanes]; 2],
    output: &mut [Lanes],
) {
    let (values, run, vectors, width) = (&*patches.values, side * patches.channels, bias.len(), V * R::VECTORS);
    let (scales, bias) = (&scales[first..][..width], &bias[first..][..width]);
    for (origins, output) in tiles(&patches.origins, output, vectors) {
        let mut sums = zeros::<W, S, R, V>(simd);
        for y in 0..side {
            let rows = weights.rows([first, width], y * run, run);
            add_products::<W, S, R, V>(simd, &mut sums, &values[y * patches.row_length..], origins, rows);
        }
        let (scales, mut results) = (load::<S, R, V>(simd, scales), [load::<S, R, V>(simd, bias); TILE]);
        for (results, sums) in results.iter_mut().zip(&sums) {
            for index in 0..V {
                results[index] = W::floats::<S, R>(sums[index]).mul_add(scales[index], results[index]);
            }
        }
        store_tile(results, &mut output[first..], vectors);
    }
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
            for_each_panel!(simd, vectors, |first, R, V| {
                let mut sums: [[R<_>; V]; TILE] = [load(simd, &bias[first..]); TILE];
                let width = size_of_val(&sums[0]) / size_of::<Lanes>();
                let rows = taps.weights.rows([first, width], 0, offsets.len());
                for (offset, weights) in offsets.iter().zip(rows.chunks_exact(width)) {
                    let weights = load(simd, weights);
                    for (sums, window) in sums.iter_mut().zip(windows) {
                        multiply_add(sums, load(simd, &window[offset + first..]), weights);
                    }
                }
                store_tile(sums, &mut output[first..], vectors);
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
fn store_tile<S: Simd, R: Register<S>, const V: usize>(results: [[R; V]; TILE], output: &mut [Lanes], vectors: usize) {
    for (pixel, results) in results.into_iter().enumerate() {
        if let Some(output) = output.get_mut(pixel * vectors..pixel * vectors + V * R::VECTORS) {
            store(results, output);
        }
    }
}
