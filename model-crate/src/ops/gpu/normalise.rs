use burn::backend::{Cube, TensorMetadata};
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::gradients::{add_shares, shares};
use super::{Map, Quad, activate, all, buffer, empty, hard_sigmoid, map, normal_share, quads, sigmoid};
use crate::ops::activation::NORMAL_PEAK;
use crate::ops::training::BatchNorm;
use crate::ops::{Activation, EPSILON};

impl BatchNorm for Cube {
    fn batch_moments(input: CubeTensor) -> CubeTensor {
        let (input, channels) = (into_contiguous(input.clone()), input.shape()[3]);
        let shares = shares(&input, channels / 4);
        let partial = empty(&input, [shares, 2 * channels]);
        launch!(sum_powers, input, shares * channels / 4, buffer(&input), buffer(&partial), map(&input), shares);
        let moments = add_shares(&partial, [2, channels]);
        launch!(sums_to_moments, input, channels / 4, buffer(&input), buffer(&moments), map(&input));
        moments
    }

    fn normalise(input: CubeTensor, moments: CubeTensor, affine: CubeTensor, activation: Activation) -> CubeTensor {
        let output = empty(&input, input.shape().dims::<4>());
        let [values, moments, affine, result] = [&input, &moments, &affine, &output].map(buffer);
        launch!(rescale, input, quads(&input), values, moments, affine, result, map(&input), activation);
        output
    }
}

pub(super) fn gradients(
    gradient: &CubeTensor,
    input: &CubeTensor,
    moments: &CubeTensor,
    affine: &CubeTensor,
    activation: Activation,
) -> [CubeTensor; 2] {
    let (gradient, channels) = (into_contiguous(gradient.clone()), input.shape()[3]);
    let shares = shares(input, channels / 4);
    let partial = empty(input, [shares, 2 * channels]);
    let [slopes, values, spread, pair, sums] = [&gradient, input, moments, affine, &partial].map(buffer);
    launch!(
        sum_gradients,
        input,
        shares * channels / 4,
        slopes,
        values,
        spread,
        pair,
        sums,
        map(input),
        shares,
        activation
    );

    let (totals, output) = (add_shares(&partial, [2, channels]), empty(input, input.shape().dims::<4>()));
    let [slopes, values, spread, pair, sums, result] =
        [&gradient, input, moments, affine, &totals, &output].map(buffer);
    launch!(input_gradient, input, quads(input), slopes, values, spread, pair, sums, result, map(input), activation);
    [output, totals]
}

/// Measuring from the first pixel keeps a small variance from being lost beside a large mean.
#[cube(launch_unchecked)]
fn sum_powers(input: &[Quad], partial: &mut [Quad], map: Map, shares: usize) {
    let (share, quad) = (ABSOLUTE_POS / map.quads, ABSOLUTE_POS % map.quads);
    if share < shares {
        let pivot = input[quad];
        let mut plain = all(0.0f32);
        let mut squared = all(0.0f32);
        for at in range_stepped(ABSOLUTE_POS, map.pixels * map.quads, shares * map.quads) {
            let value = input[at] - pivot;
            plain += value;
            squared += value * value;
        }
        partial[2 * share * map.quads + quad] = plain;
        partial[(2 * share + 1) * map.quads + quad] = squared;
    }
}

#[cube(launch_unchecked)]
fn sums_to_moments(input: &[Quad], sums: &mut [Quad], map: Map) {
    if ABSOLUTE_POS < map.quads {
        let count = all(f32::cast_from(map.pixels));
        let offset = sums[ABSOLUTE_POS] / count;
        sums[ABSOLUTE_POS] = input[ABSOLUTE_POS] + offset;
        sums[map.quads + ABSOLUTE_POS] = max(sums[map.quads + ABSOLUTE_POS] / count - offset * offset, all(0.0f32));
    }
}

/// The batch norm of this thread's quad.
#[derive(CubeType)]
struct Norm {
    mean: Quad,
    inverse_deviation: Quad,
    shift: Quad,
    gain: Quad,
}

#[cube]
impl Norm {
    fn of(moments: &[Quad], affine: &[Quad], quads: usize) -> Norm {
        let quad = ABSOLUTE_POS % quads;
        let inverse_deviation = (moments[quads + quad] + all(EPSILON)).inverse_sqrt();
        Norm { mean: moments[quad], inverse_deviation, shift: affine[quad], gain: affine[quads + quad] }
    }

    fn standardise(&self, value: Quad) -> Quad {
        (value - self.mean) * self.inverse_deviation
    }

    /// The activation's derivative at a standardised value.
    fn slope(&self, standard: Quad, #[comptime] activation: Activation) -> Quad {
        let value = standard * self.gain + self.shift;
        let ramp = select_many(value.abs().less_than(&all(3.0f32)), all(1.0f32 / 6.0f32), all(0.0f32));
        match activation {
            Activation::Identity => all(1.0f32),
            Activation::Relu => select_many(value.greater_than(&all(0.0f32)), all(1.0f32), all(0.0f32)),
            Activation::HardSigmoid => ramp,
            Activation::HardSwish => hard_sigmoid(value) + value * ramp,
            Activation::Sigmoid => sigmoid(value) * (all(1.0f32) - sigmoid(value)),
            Activation::Swish => sigmoid(value) * (all(1.0f32) + value * (all(1.0f32) - sigmoid(value))),
            Activation::Gelu => {
                normal_share(value) + value * Quad::exp(value * value * all(-0.5f32)) * all(NORMAL_PEAK)
            }
        }
    }
}

#[cube(launch_unchecked)]
fn rescale(
    input: &[Quad],
    moments: &[Quad],
    affine: &[Quad],
    output: &mut [Quad],
    map: Map,
    #[comptime] activation: Activation,
) {
    if ABSOLUTE_POS < map.pixels * map.quads {
        let norm = Norm::of(moments, affine, map.quads);
        output[ABSOLUTE_POS] = activate(norm.standardise(input[ABSOLUTE_POS]) * norm.gain + norm.shift, activation);
    }
}

#[cube(launch_unchecked)]
fn sum_gradients(
    gradient: &[Quad],
    input: &[Quad],
    moments: &[Quad],
    affine: &[Quad],
    partial: &mut [Quad],
    map: Map,
    shares: usize,
    #[comptime] activation: Activation,
) {
    let (share, quad) = (ABSOLUTE_POS / map.quads, ABSOLUTE_POS % map.quads);
    if share < shares {
        let norm = Norm::of(moments, affine, map.quads);
        let mut plain = all(0.0f32);
        let mut weighted = all(0.0f32);
        for at in range_stepped(ABSOLUTE_POS, map.pixels * map.quads, shares * map.quads) {
            let standard = norm.standardise(input[at]);
            let inner = gradient[at] * norm.slope(standard, activation);
            plain += inner;
            weighted += inner * standard;
        }
        partial[2 * share * map.quads + quad] = plain;
        partial[(2 * share + 1) * map.quads + quad] = weighted;
    }
}

#[cube(launch_unchecked)]
fn input_gradient(
    gradient: &[Quad],
    input: &[Quad],
    moments: &[Quad],
    affine: &[Quad],
    sums: &[Quad],
    output: &mut [Quad],
    map: Map,
    #[comptime] activation: Activation,
) {
    if ABSOLUTE_POS < map.pixels * map.quads {
        let (norm, quad) = (Norm::of(moments, affine, map.quads), ABSOLUTE_POS % map.quads);
        let standard = norm.standardise(input[ABSOLUTE_POS]);
        let inner = gradient[ABSOLUTE_POS] * norm.slope(standard, activation);
        let through_moments = (sums[quad] + standard * sums[map.quads + quad]) / all(f32::cast_from(map.pixels));
        output[ABSOLUTE_POS] = (inner - through_moments) * norm.gain * norm.inverse_deviation;
    }
}
