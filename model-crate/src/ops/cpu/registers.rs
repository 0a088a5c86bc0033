//! How many neighbouring channels the kernels work on at once, on each kind of processor.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, i32x8, i32x16};

use super::{LANES, Lanes};

/// One or two vectors of channels, as floats. Where the processor's registers are narrower, it takes several.
pub(super) trait Register<S: Simd>: SimdFloat<S, Element = f32> {
    const VECTORS: usize = Self::LEN / LANES;

    type Wholes: SimdInt<S, Element = i32>;

    /// Each lane is taken as two 16-bit numbers, and gives the sum of their products.
    fn pair_products(a: Self::Wholes, b: Self::Wholes) -> Self::Wholes;
    fn from_wholes(wholes: Self::Wholes) -> Self;

    /// From the start of `values`.
    #[inline(always)]
    fn load(simd: S, values: &[Lanes]) -> Self {
        Self::from_slice(simd, values[..Self::VECTORS].as_flattened())
    }

    #[inline(always)]
    fn store(self, values: &mut [Lanes]) {
        self.store_slice(values[..Self::VECTORS].as_flattened_mut());
    }
}

macro_rules! register {
    ($floats:ident, $wholes:ident, $pair_products:ident) => {
        impl<S: Simd> Register<S> for $floats<S> {
            type Wholes = $wholes<S>;

            #[inline(always)]
            fn pair_products(a: $wholes<S>, b: $wholes<S>) -> $wholes<S> {
                a.simd.$pair_products(a.bitcast(), b.bitcast())
            }

            #[inline(always)]
            fn from_wholes(wholes: $wholes<S>) -> Self {
                wholes.to_float()
            }
        }
    };
}
register!(f32x8, i32x8, pairwise_dot_product_i16x16);
register!(f32x16, i32x16, pairwise_dot_product_i16x32);

/// Vectors of channels computed together. With more, the compilers spill sums out of the registers.
#[inline(always)]
pub(super) fn most_vectors<S: Simd>(_: S) -> usize {
    match S::f32s::LEN {
        _ if cfg!(target_family = "wasm") => 1,
        16 => 4,
        _ => 2,
    }
}

/// The start and the length of each run of vectors that is computed together: `most` at a time, and then by halves.
#[inline(always)]
pub(super) fn panels(most: usize, vectors: usize) -> impl Iterator<Item = (usize, usize)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (first, width) = (next, most.min(1 << (vectors - next).checked_ilog2()?));
        next += width;
        Some((first, width))
    })
}

/// Evaluates `$body` for each of those runs. It starts at `$first`, and fills the constant `$V` registers of type `$R`.
macro_rules! for_each_panel {
    ($simd:ident, $vectors:expr, |$first:ident, $R:ident, $V:ident| $body:expr) => {{
        let most = $crate::ops::cpu::registers::most_vectors($simd);
        for ($first, width) in $crate::ops::cpu::registers::panels(most, $vectors) {
            match width {
                4 if most >= 4 => for_each_panel!(@run f32x16, 2, $R, $V, $body),
                2 if most >= 2 => for_each_panel!(@run f32x16, 1, $R, $V, $body),
                _ => for_each_panel!(@run f32x8, 1, $R, $V, $body),
            }
        }
    }};
    (@run $register:ident, $count:literal, $R:ident, $V:ident, $body:expr) => {{
        use fearless_simd::$register as $R;
        const $V: usize = $count;
        $body
    }};
}
pub(super) use for_each_panel;

/// `V` registers from the start of `values`.
#[inline(always)]
pub(super) fn load<S: Simd, R: Register<S>, const V: usize>(simd: S, values: &[Lanes]) -> [R; V] {
    let (mut registers, values) = ([R::splat(simd, 0.0); V], &values[..V * R::VECTORS]);
    for (index, register) in registers.iter_mut().enumerate() {
        *register = R::load(simd, &values[index * R::VECTORS..]);
    }
    registers
}

#[inline(always)]
pub(super) fn store<S: Simd, R: Register<S>, const V: usize>(registers: [R; V], values: &mut [Lanes]) {
    let values = &mut values[..V * R::VECTORS];
    for (index, register) in registers.into_iter().enumerate() {
        register.store(&mut values[index * R::VECTORS..]);
    }
}

#[inline(always)]
pub(super) fn multiply_add<S: Simd, R: Register<S>, const V: usize>(sums: &mut [R; V], a: [R; V], b: [R; V]) {
    for index in 0..V {
        sums[index] = a[index].mul_add(b[index], sums[index]);
    }
}
