//! The innermost loop of every dense convolution: a few pixels times a few vectors of output channels.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i16x16, i32x8};

use super::{LANES, Lanes, TILE};

/// Vectors of channels computed together. With more, the compilers spill sums out of the registers; wasm's are half as
/// wide.
pub(super) const MOST_VECTORS: usize = if cfg!(target_family = "wasm") { 1 } else { 2 };

/// What one lane multiplies at a time.
pub(super) trait Word: Copy + Default + Send + Sync {
    type Vector<S: Simd>: Copy;

    fn splat<S: Simd>(self, simd: S) -> Self::Vector<S>;
    fn load<S: Simd>(simd: S, words: &[Self; LANES]) -> Self::Vector<S>;
    fn multiply_add<S: Simd>(a: Self::Vector<S>, b: Self::Vector<S>, sum: Self::Vector<S>) -> Self::Vector<S>;
    fn floats<S: Simd>(sum: Self::Vector<S>) -> f32x8<S>;
}

impl Word for f32 {
    type Vector<S: Simd> = f32x8<S>;

    #[inline(always)]
    fn splat<S: Simd>(self, simd: S) -> f32x8<S> {
        f32x8::splat(simd, self)
    }

    #[inline(always)]
    fn load<S: Simd>(simd: S, words: &Lanes) -> f32x8<S> {
        f32x8::load_array_ref(simd, words)
    }

    #[inline(always)]
    fn multiply_add<S: Simd>(a: f32x8<S>, b: f32x8<S>, sum: f32x8<S>) -> f32x8<S> {
        a.mul_add(b, sum)
    }

    #[inline(always)]
    fn floats<S: Simd>(sum: f32x8<S>) -> f32x8<S> {
        sum
    }
}

/// Two neighbouring channels as whole numbers. One instruction multiplies both and adds them up, which makes this twice
/// as fast as floats, in every browser that has SIMD.
pub(super) type Pair = [i16; 2];

impl Word for Pair {
    type Vector<S: Simd> = i32x8<S>;

    #[inline(always)]
    fn splat<S: Simd>(self, simd: S) -> i32x8<S> {
        i32x8::splat(simd, bytemuck::cast(self))
    }

    #[inline(always)]
    fn load<S: Simd>(simd: S, words: &[Self; LANES]) -> i32x8<S> {
        i16x16::from_slice(simd, words.as_flattened()).bitcast()
    }

    #[inline(always)]
    fn multiply_add<S: Simd>(a: i32x8<S>, b: i32x8<S>, sum: i32x8<S>) -> i32x8<S> {
        sum + sum.simd.pairwise_dot_product_i16x16(a.bitcast(), b.bitcast())
    }

    #[inline(always)]
    fn floats<S: Simd>(sum: i32x8<S>) -> f32x8<S> {
        sum.to_float()
    }
}

/// Evaluates `$body` for each run of vectors that is computed together, with `$first` its start and the constant `$V`
/// its length.
macro_rules! for_each_panel {
    ($vectors:expr, |$first:ident, $V:ident| $body:expr) => {
        for $first in (0..$vectors).step_by($crate::ops::cpu::product::MOST_VECTORS) {
            if $crate::ops::cpu::product::MOST_VECTORS == 2 && $vectors - $first > 1 {
                const $V: usize = 2;
                $body
            } else {
                const $V: usize = 1;
                $body
            }
        }
    };
}
pub(super) use for_each_panel;

/// A matrix of weights, cut into strips of columns that are each read from end to end.
pub(super) struct Panels<W> {
    words: Vec<[W; LANES]>,
    depth: usize,
}

impl<W: Word> Panels<W> {
    /// `matrix` has a row of `outputs` for each word that a pixel reads.
    pub fn new(matrix: &[W], outputs: usize) -> Self {
        let (matrix, vectors) = (matrix.as_chunks().0, outputs / LANES);
        let mut words = Vec::with_capacity(matrix.len());
        for_each_panel!(vectors, |first, V| {
            matrix.chunks_exact(vectors).for_each(|row| words.extend_from_slice(&row[first..][..V]))
        });
        Self { words, depth: matrix.len() / vectors }
    }

    #[inline(always)]
    pub fn panel<const V: usize>(&self, first: usize) -> &[[[W; LANES]; V]] {
        self.words[first * self.depth..][..V * self.depth].as_chunks().0
    }
}

pub(super) type Sums<W, S, const V: usize> = [[<W as Word>::Vector<S>; V]; TILE];

#[inline(always)]
pub(super) fn zeros<W: Word, S: Simd, const V: usize>(simd: S) -> Sums<W, S, V> {
    [[W::default().splat(simd); V]; TILE]
}

/// Adds the products of `weights` and the words of `values` from each of `starts` on.
///
/// The loop must not be unrolled: V8 moves all of a loop's loads to its top, and then runs out of registers.
#[inline(always)]
pub(super) fn add_products<W: Word, S: Simd, const V: usize>(
    simd: S,
    sums: &mut Sums<W, S, V>,
    values: &[W],
    starts: [usize; TILE],
    weights: &[[[W; LANES]; V]],
) {
    let [a, b, c, d] = starts;
    let row = |start: usize| &values[start..][..weights.len()];
    for ((((a, b), c), d), weights) in row(a).iter().zip(row(b)).zip(row(c)).zip(row(d)).zip(weights) {
        let mut loaded = sums[0];
        for (loaded, weights) in loaded.iter_mut().zip(weights) {
            *loaded = W::load(simd, weights);
        }
        for (sums, word) in sums.iter_mut().zip([a, b, c, d]) {
            let word = word.splat(simd);
            for (sum, weights) in sums.iter_mut().zip(loaded) {
                *sum = W::multiply_add(word, weights, *sum);
            }
        }
    }
}
