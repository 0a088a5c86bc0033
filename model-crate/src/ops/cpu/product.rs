//! The innermost loop of every dense convolution: a few pixels times a few vectors of output channels.

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::registers::{Register, most_vectors, panels};
use super::{LANES, TILE};

/// What one lane multiplies at a time.
pub(super) trait Word: Pod + Default + Send + Sync {
    type Vector<S: Simd, R: Register<S>>: SimdBase<S>;

    fn splat<S: Simd, R: Register<S>>(self, simd: S) -> Self::Vector<S, R>;
    fn times<S: Simd, R: Register<S>>(factors: [Self::Vector<S, R>; 2], plus: Self::Vector<S, R>)
    -> Self::Vector<S, R>;
    fn floats<S: Simd, R: Register<S>>(sum: Self::Vector<S, R>) -> R;
}

impl Word for f32 {
    type Vector<S: Simd, R: Register<S>> = R;

    #[inline(always)]
    fn splat<S: Simd, R: Register<S>>(self, simd: S) -> R {
        R::splat(simd, self)
    }

    #[inline(always)]
    fn times<S: Simd, R: Register<S>>([a, b]: [R; 2], plus: R) -> R {
        a.mul_add(b, plus)
    }

    #[inline(always)]
    fn floats<S: Simd, R: Register<S>>(sum: R) -> R {
        sum
    }
}

/// Two neighbouring channels as whole numbers. One instruction multiplies both and adds them up, which makes this twice
/// as fast as floats, in every browser that has SIMD.
pub(super) type Pair = [i16; 2];

impl Word for Pair {
    type Vector<S: Simd, R: Register<S>> = R::Wholes;

    #[inline(always)]
    fn splat<S: Simd, R: Register<S>>(self, simd: S) -> R::Wholes {
        R::Wholes::splat(simd, bytemuck::cast(self))
    }

    #[inline(always)]
    fn times<S: Simd, R: Register<S>>([a, b]: [R::Wholes; 2], plus: R::Wholes) -> R::Wholes {
        plus + R::pair_products(a, b)
    }

    #[inline(always)]
    fn floats<S: Simd, R: Register<S>>(sum: R::Wholes) -> R {
        R::from_wholes(sum)
    }
}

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
        for (first, width) in panels(dispatch!(Level::new(), simd => most_vectors(simd)), vectors) {
            matrix.chunks_exact(vectors).for_each(|row| words.extend_from_slice(&row[first..][..width]));
        }
        Self { words, depth: matrix.len() / vectors }
    }

    /// Some of the rows of the strip that is `width` vectors wide and starts at `first`.
    #[inline(always)]
    pub fn rows(&self, [first, width]: [usize; 2], start: usize, count: usize) -> &[[W; LANES]] {
        &self.words[first * self.depth + start * width..][..count * width]
    }
}

pub(super) type Sums<W, S, R, const V: usize> = [[<W as Word>::Vector<S, R>; V]; TILE];

#[inline(always)]
pub(super) fn zeros<W: Word, S: Simd, R: Register<S>, const V: usize>(simd: S) -> Sums<W, S, R, V> {
    [[W::default().splat::<S, R>(simd); V]; TILE]
}

/// Adds the products of a strip's rows and the words of `values` from each of `starts` on.
///
/// The loop must not be unrolled: V8 moves all of a loop's loads to its top, and then runs out of registers.
#[inline(always)]
pub(super) fn add_products<W: Word, S: Simd, R: Register<S>, const V: usize>(
    simd: S,
    sums: &mut Sums<W, S, R, V>,
    values: &[W],
    starts: [usize; TILE],
    rows: &[[W; LANES]],
) {
    let ([a, b, c, d], rows) = (starts, rows.chunks_exact(V * R::VECTORS));
    let length = rows.len();
    let words = |start: usize| &values[start..][..length];
    for ((((a, b), c), d), row) in words(a).iter().zip(words(b)).zip(words(c)).zip(words(d)).zip(rows) {
        let mut weights = sums[0];
        for (index, weights) in weights.iter_mut().enumerate() {
            let bytes = bytemuck::cast_slice(&row[index * R::VECTORS..][..R::VECTORS]);
            *weights = Bytes::from_bytes(SimdBase::from_slice(simd, bytes));
        }
        for (sums, word) in sums.iter_mut().zip([a, b, c, d]) {
            let word = word.splat::<S, R>(simd);
            for (sum, weights) in sums.iter_mut().zip(weights) {
                *sum = W::times::<S, R>([word, weights], *sum);
            }
        }
    }
}
