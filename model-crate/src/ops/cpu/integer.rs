//! Convolution in whole numbers, for weights that were stored as such. Each band of the input is rounded to 16
//! bits of its largest value, which is far finer than the weights are.

use fearless_simd::{Level, dispatch};

use super::bands::Band;
use super::product::{Pair, Panels};
use super::{Lanes, direct};

pub(super) struct Levels {
    panels: Panels<Pair>,
    steps: Vec<f32>,
    /// The largest input with which no sum can overflow.
    input_limit: f32,
}

/// Adding this leaves a float's nearest whole number in its lowest bits. A cast takes many instructions in wasm.
#[inline(always)]
fn round(value: f32) -> i16 {
    (value + 1.5 * (1 << 23) as f32).to_bits() as i16
}

impl Levels {
    /// Each weight of `kernel` is a whole multiple of its output channel's entry in `steps`.
    pub fn new(kernel: &[f32], steps: &[f32]) -> Self {
        let outputs = steps.len();
        let inverses: Vec<f32> = steps.iter().map(|step| if step.is_normal() { step.recip() } else { 0.0 }).collect();
        let (mut pairs, mut totals) = (Vec::with_capacity(kernel.len() / 2), vec![0u32; outputs]);
        for rows in kernel.chunks_exact(2 * outputs) {
            let weights = rows.iter().zip(&rows[outputs..]).zip(&inverses);
            pairs.extend(weights.map(|((even, odd), inverse)| [round(even * inverse), round(odd * inverse)]));
            for (total, [even, odd]) in totals.iter_mut().zip(&pairs[pairs.len() - outputs..]) {
                *total += u32::from(even.unsigned_abs()) + u32::from(odd.unsigned_abs());
            }
        }
        let heaviest = totals.into_iter().fold(1, u32::max);
        let input_limit = (i32::MAX as u32 / heaviest).min(i16::MAX as u32) as f32;
        Self { panels: Panels::new(&pairs, outputs), steps: steps.into(), input_limit }
    }

    pub fn run(&self, band: &Band<'_>, side: usize, bias: &[Lanes], output: &mut [Lanes]) {
        let (input, mut levels) = (band.input, Vec::with_capacity(band.input.len()));
        let step = dispatch!(Level::new(), _simd => {
            // Magnitudes sort as their bits do, with NaN above all, so that a NaN spreads to the output and is noticed.
            let largest = f32::from_bits(input.iter().fold(0, |most, value| most.max(value.abs().to_bits())));
            let step = (largest + 1e-30) / self.input_limit;
            let inverse = step.recip();
            levels.extend(input.iter().map(|value| round(value * inverse)));
            step
        });
        let scales: Vec<f32> = self.steps.iter().map(|weight_step| weight_step * step).collect();
        direct::dense(&band.patches(levels.as_chunks().0), side, &self.panels, [scales.as_chunks().0, bias], output);
    }
}
