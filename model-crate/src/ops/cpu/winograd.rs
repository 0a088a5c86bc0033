//! 3×3 convolution with a quarter of the multiplications: Winograd's F(4×4, 3×3) (Lavin and Gray, arXiv:1509.09308).
//! Each 6×6 patch of the input is transformed, multiplied place by place, and transformed back into a 4×4 block.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};

use super::bands::Patches;
use super::product::{MOST_VECTORS, Panels, Word, add_products, for_each_panel, zeros};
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
        let mut products = vec![[[0.0; LANES]; PLACES]; GROUP * MOST_VECTORS];
        dispatch!(Level::new(), simd => {
            for left in (0..width).step_by(GROUP * BLOCK) {
                transform_patches(simd, patches, left, &mut spectra);
                for_each_panel!(vectors, |first, V| {
                    self.multiply::<_, V>(simd, spectra.as_flattened(), patches.channels * LANES, first, &mut products);
                    for (x, products) in (left..).step_by(BLOCK).zip(products.chunks_exact(V).take(GROUP)) {
                        for (vector, products) in (first..).zip(products) {
                            let output = &mut output[x * vectors + vector..];
                            restore_block(simd, products, &bias[vector], output, [vectors, width * vectors]);
                        }
                    }
                });
            }
        });
    }

    /// `spectra` is `[blocks, places, inputs]`, and `products` is `[blocks, V]`.
    #[inline(always)]
    fn multiply<S: Simd, const V: usize>(
        &self,
        simd: S,
        spectra: &[f32],
        inputs: usize,
        first: usize,
        products: &mut [[Lanes; PLACES]],
    ) {
        let (panel, products) = (self.0.panel::<V>(first), &mut products[..GROUP * V]);
        for place in 0..PLACES {
            for (tile, products) in products.chunks_exact_mut(TILE * V).enumerate() {
                let starts = std::array::from_fn(|block| ((tile * TILE + block) * PLACES + place) * inputs);
                let mut sums = zeros::<f32, S, V>(simd);
                add_products(simd, &mut sums, spectra, starts, &panel[place * inputs..][..inputs]);
                for (sum, products) in sums.as_flattened().iter().zip(products) {
                    sum.store_array(&mut products[place]);
                }
            }
        }
    }
}

#[inline(always)]
fn transform_patches<S: Simd>(simd: S, patches: &Patches<'_, Lanes>, left: usize, spectra: &mut [Lanes]) {
    let (vectors, zero) = (patches.channels, 0f32.splat(simd));
    for (origin, spectrum) in
        patches.origins[left..].iter().step_by(BLOCK).zip(spectra.chunks_exact_mut(PLACES * vectors))
    {
        for vector in 0..vectors {
            let mut rows = [[zero; PATCH]; PATCH];
            for (y, row) in rows.iter_mut().enumerate() {
                let values = &patches.values[origin + y * patches.row_length + vector..];
                for (x, value) in row.iter_mut().enumerate() {
                    *value = f32::load(simd, &values[x * vectors]);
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
fn restore_block<S: Simd>(
    simd: S,
    products: &[Lanes; PLACES],
    bias: &Lanes,
    output: &mut [Lanes],
    [across, down]: [usize; 2],
) {
    let bias = f32::load(simd, bias);
    let mut rows = [[bias; BLOCK]; PATCH];
    for (row, products) in rows.iter_mut().zip(products.as_chunks::<PATCH>().0) {
        let mut values = [bias; PATCH];
        for (value, product) in values.iter_mut().zip(products) {
            *value = f32::load(simd, product);
        }
        *row = restore(values);
    }
    for x in 0..BLOCK {
        for (y, value) in restore(column(&rows, x)).into_iter().enumerate() {
            (value + bias).store_array(&mut output[y * down + x * across]);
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
fn restore<S: Simd>([a, b, c, d, e, f]: [f32x8<S>; PATCH]) -> [f32x8<S>; BLOCK] {
    let (near_sum, near_difference, far_sum, far_difference) = (b + c, b - c, d + e, d - e);
    [
        a + near_sum + far_sum,
        near_difference + far_difference * 2.0,
        near_sum + far_sum * 4.0,
        near_difference + far_difference * 8.0 + f,
    ]
}
