//! 3×3 convolution with a quarter of the multiplications: Winograd's F(4×4, 3×3) (Lavin and Gray, arXiv:1509.09308).
//! Each 6×6 patch of the input is transformed, multiplied place by place, and transformed back into a 4×4 block.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};

use super::bands::Patches;
use super::product::{Panels, add_products, zeros};
use super::registers::{Register, for_each_panel, most_vectors};
use super::{LANES, Lanes, TILE};
use crate::ops::Window;

pub(super) const WINDOW: Window = Window::dense(3, 1);
pub(super) const BLOCK: usize = 4;
const PATCH: usize = 6;
const PLACES: usize = PATCH * PATCH;
/// Blocks transformed before they are multiplied: enough to reuse each weight, and few enough to stay in the cache.
const GROUP: usize = 2 * TILE;

/// On a small map, the transformed weights take longer to read than the multiplications that they save.
pub(super) fn suits([_, height, width, channels]: [usize; 4], window: Window) -> bool {
    window == WINDOW
        && height.is_multiple_of(BLOCK)
        && width.is_multiple_of(GROUP * BLOCK)
        && channels.is_multiple_of(LANES)
}

/// The transformed kernel: a matrix for each place, one below the other.
pub(super) struct Spectrum(Panels<f32>);

impl Spectrum {
    pub fn new(kernel: &[f32], outputs: usize) -> Self {
        const SPREAD: [[f32; 3]; PATCH] = [
            [1.0 / 4.0, 0.0, 0.0],
            [-1.0 / 6.0, -1.0 / 6.0, -1.0 / 6.0],
            [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
            [1.0 / 24.0, 1.0 / 12.0, 1.0 / 6.0],
            [1.0 / 24.0, -1.0 / 12.0, 1.0 / 6.0],
            [0.0, 0.0, 1.0],
        ];
        let length = kernel.len() / 9;
        let mut matrices = vec![0.0; PLACES * length];
        for (place, matrix) in matrices.chunks_mut(length).enumerate() {
            for (tap, weights) in kernel.chunks(length).enumerate() {
                let share = SPREAD[place / PATCH][tap / 3] * SPREAD[place % PATCH][tap % 3];
                matrix.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += share * weight);
            }
        }
        Self(Panels::new(&matrices, outputs))
    }

    /// `patches` is a band of [`BLOCK`] rows.
    pub fn run(&self, patches: &Patches<'_, Lanes>, bias: &[Lanes], output: &mut [Lanes]) {
        let (vectors, width) = (bias.len(), patches.origins.len() / BLOCK);
        let mut spectra = vec![[0.0; LANES]; GROUP * patches.channels * PLACES];
        dispatch!(Level::new(), simd => {
            let mut products = vec![[0.0; LANES]; GROUP * most_vectors(simd) * PLACES];
            for left in (0..width).step_by(GROUP * BLOCK) {
                transform_patches(simd, patches, left, &mut spectra);
                for_each_panel!(simd, vectors, |first, R, V| {
                    let inputs = patches.channels * LANES;
                    self.multiply::<_, R<_>, V>(simd, spectra.as_flattened(), inputs, first, &mut products);
                    let output = &mut output[left * vectors + first..];
                    restore_blocks::<_, R<_>, V>(simd, &products, &bias[first..], output, [vectors, width * vectors]);
                });
            }
        });
    }

    /// `spectra` is `[blocks, places, inputs]`, and `products` is `[blocks, V, places]` registers.
    #[inline(always)]
    fn multiply<S: Simd, R: Register<S>, const V: usize>(
        &self,
        simd: S,
        spectra: &[f32],
        inputs: usize,
        first: usize,
        products: &mut [Lanes],
    ) {
        let width = V * R::VECTORS;
        let products = &mut products[..GROUP * width * PLACES];
        for place in 0..PLACES {
            let rows = self.0.rows([first, width], place * inputs, inputs);
            for (tile, products) in products.chunks_exact_mut(TILE * width * PLACES).enumerate() {
                let starts = std::array::from_fn(|block| ((tile * TILE + block) * PLACES + place) * inputs);
                let mut sums = zeros::<f32, S, R, V>(simd);
                add_products::<f32, S, R, V>(simd, &mut sums, spectra, starts, rows);
                for (index, sum) in sums.as_flattened().iter().enumerate() {
                    sum.store(&mut products[(index * PLACES + place) * R::VECTORS..]);
                }
            }
        }
    }
}

#[inline(always)]
fn transform_patches<S: Simd>(simd: S, patches: &Patches<'_, Lanes>, left: usize, spectra: &mut [Lanes]) {
    let (vectors, zero) = (patches.channels, f32x8::splat(simd, 0.0));
    for (origin, spectrum) in
        patches.origins[left..].iter().step_by(BLOCK).zip(spectra.chunks_exact_mut(PLACES * vectors))
    {
        for vector in 0..vectors {
            let mut rows = [[zero; PATCH]; PATCH];
            for (y, row) in rows.iter_mut().enumerate() {
                let values = &patches.values[origin + y * patches.row_length + vector..];
                for (x, value) in row.iter_mut().enumerate() {
                    *value = f32x8::load_array_ref(simd, &values[x * vectors]);
                }
                *row = transform(*row);
            }
            for x in 0..PATCH {
                for (y, value) in transform(column(&rows, x)).into_iter().enumerate() {
                    value.store_array(&mut spectrum[(y * PATCH + x) * vectors + vector]);
                }
            }
        }
    }
}

/// `across` and `down` are the distances in `output` from a pixel to its neighbours.
#[inline(always)]
fn restore_blocks<S: Simd, R: Register<S>, const V: usize>(
    simd: S,
    products: &[Lanes],
    bias: &[Lanes],
    output: &mut [Lanes],
    [across, down]: [usize; 2],
) {
    for (index, products) in products.chunks_exact(PLACES * R::VECTORS).take(GROUP * V).enumerate() {
        let (left, vector) = (index / V * BLOCK, index % V * R::VECTORS);
        let (bias, output) = (R::load(simd, &bias[vector..]), &mut output[left * across + vector..]);
        let mut rows = [[bias; BLOCK]; PATCH];
        for (y, row) in rows.iter_mut().enumerate() {
            let mut values = [bias; PATCH];
            for (x, value) in values.iter_mut().enumerate() {
                *value = R::load(simd, &products[(y * PATCH + x) * R::VECTORS..]);
            }
            *row = restore(values);
        }
        for x in 0..BLOCK {
            for (y, value) in restore(column(&rows, x)).into_iter().enumerate() {
                (value + bias).store(&mut output[y * down + x * across..]);
            }
        }
    }
}

#[inline(always)]
fn column<T: Copy, const N: usize>([a, b, c, d, e, f]: &[[T; N]; PATCH], x: usize) -> [T; PATCH] {
    [a[x], b[x], c[x], d[x], e[x], f[x]]
}

/// The paper's Bᵀ.
#[inline(always)]
fn transform<S: Simd>([a, b, c, d, e, f]: [f32x8<S>; PATCH]) -> [f32x8<S>; PATCH] {
    let (even, odd, near_even, near_odd) = (e - c * 4.0, d - b * 4.0, e - c, d - b);
    let twice_odd = near_odd + near_odd;
    [
        (a - c) * 4.0 + near_even,
        even + odd,
        even - odd,
        near_even + twice_odd,
        near_even - twice_odd,
        (f - d) - near_odd * 4.0,
    ]
}

/// The paper's Aᵀ.
#[inline(always)]
fn restore<S: Simd, R: Register<S>>([a, b, c, d, e, f]: [R; PATCH]) -> [R; BLOCK] {
    let (near_sum, near_difference, far_sum, far_difference) = (b + c, b - c, d + e, d - e);
    [
        a + near_sum + far_sum,
        near_difference + far_difference * 2.0,
        near_sum + far_sum * 4.0,
        near_difference + far_difference * 8.0 + f,
    ]
}
