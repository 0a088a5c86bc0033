use burn::backend::Flex;
use burn::backend::flex::FlexTensor;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};

use super::convolve::{Filter, MOST_VECTORS, Patches, load, multiply_add, store};
use super::resample::{max_pool, near_and_far};
use super::{Dense, add_to, filled, normalise, tensor};
use crate::ops::training::KernelGradients;
use crate::ops::{Activation, INPUT_GROUP, OUTPUT_GROUP as LANES, Window};

impl KernelGradients for Flex {
    /// A convolution of the gradient, spread out again by the stride, with the kernel turned half way round.
    fn convolve_input_gradient(
        gradient: FlexTensor,
        kernel: FlexTensor,
        shape: [usize; 4],
        window: Window,
    ) -> FlexTensor {
        let (gradient, kernel) = (Dense::of(gradient), Dense::of(kernel));
        let turned = kernel.rchunks(kernel.len() / window.side.pow(2)).collect::<Vec<_>>().concat();
        let unit = Window { stride: 1, ..window };
        let filter =
            Filter { kernel: &turned, bias: None, outputs: shape[3], window: unit, activation: Activation::Identity };
        tensor(filter.run(&Patches::spread(&gradient, window.stride, shape, unit), None), shape)
    }

    fn convolve_kernel_gradient(gradient: FlexTensor, input: FlexTensor, window: Window) -> FlexTensor {
        let (gradient, input) = (Dense::of(gradient), Dense::of(input));
        let (patches, outputs) = (Patches::new(&input, window), gradient.dims()[3]);
        let shape = [window.side, window.side, if window.depthwise { 1 } else { patches.channels }, outputs];
        let level = Level::new();
        let sums = sum_over(patches.origins.len(), shape.iter().product(), |pixels, sums| {
            let (origins, gradient) = (&patches.origins[pixels.clone()], &gradient[pixels.start * outputs..]);
            let correlation = Correlation { patches: &patches, origins, gradient, outputs, window };
            dispatch!(level, simd => correlation.add_to(simd, sums));
        });
        tensor(sums, shape)
    }

    fn upsample_gradient(gradient: FlexTensor) -> FlexTensor {
        let gradient = Dense::of(gradient);
        let [batch, height, width, channels] = gradient.dims();
        let (image_length, length) = (height * width * channels, width / 2 * channels);
        let share = |sums: &mut [f32], step: usize, (near, far): (usize, usize), values: &[f32]| {
            for (at, weight) in [(near, 0.75), (far, 0.25)] {
                sums[at * step..].iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
            }
        };
        let output = filled(gradient.len() / 4, image_length / 4, |image, output| {
            for (y, row) in gradient[image * image_length..][..image_length].chunks(2 * length).enumerate() {
                let mut line = vec![0.0; length];
                for (x, pixel) in row.chunks(channels).enumerate() {
                    share(&mut line, channels, near_and_far(x, width / 2), pixel);
                }
                share(output, length, near_and_far(y, height / 2), &line);
            }
        });
        tensor(output, [batch, height / 2, width / 2, channels])
    }

    /// Values that tie for the largest all get the gradient, as they do on the GPU.
    fn max_pool_gradient(gradient: FlexTensor, input: FlexTensor) -> FlexTensor {
        let (gradient, input) = (Dense::of(gradient), Dense::of(input));
        let largest = Dense::of(max_pool(&input));
        let [_, _, width, channels] = input.dims();
        let (values, gradient, largest, length) = (&*input, &*gradient, &*largest, width * channels);
        let output = filled(values.len(), length, |row, output| {
            for (x, (output, values)) in
                output.chunks_mut(channels).zip(values[row * length..].chunks(channels)).enumerate()
            {
                let at = row / 2 * length / 2 + x / 2 * channels;
                for ((output, value), (largest, gradient)) in
                    output.iter_mut().zip(values).zip(largest[at..].iter().zip(&gradient[at..]))
                {
                    *output = f32::from(value == largest) * gradient;
                }
            }
        });
        tensor(output, input.dims())
    }

    fn normalise_gradients(
        gradient: FlexTensor,
        input: FlexTensor,
        moments: FlexTensor,
        affine: FlexTensor,
        activation: Activation,
    ) -> [FlexTensor; 2] {
        normalise::gradients(
            &Dense::of(gradient),
            &Dense::of(input),
            &Dense::of(moments),
            &Dense::of(affine),
            activation,
        )
    }
}

/// `length` sums over all `pixels`, to which `add(some pixels, sums)` adds as many pixels as the cache holds.
pub(super) fn sum_over(
    pixels: usize,
    length: usize,
    add: impl Fn(std::ops::Range<usize>, &mut [f32]) + Sync,
) -> Vec<f32> {
    const MOST_SHARES: usize = 16;
    const BLOCK: usize = 64;
    let share = pixels.div_ceil(MOST_SHARES).max(4 * BLOCK);
    let partial = filled(pixels.div_ceil(share) * length, length, |index, sums| {
        let end = pixels.min((index + 1) * share);
        (index * share..end).step_by(BLOCK).for_each(|start| add(start..end.min(start + BLOCK), sums));
    });
    let mut sums = vec![0.0; length];
    partial.chunks(length).for_each(|part| add_to(&mut sums, part));
    sums
}

/// The products of some pixels' windows and their gradients.
struct Correlation<'a> {
    patches: &'a Patches<'a>,
    origins: &'a [usize],
    gradient: &'a [f32],
    outputs: usize,
    window: Window,
}

impl Correlation<'_> {
    #[inline(always)]
    fn add_to<S: Simd>(&self, simd: S, sums: &mut [f32]) {
        let mut channel = 0;
        while channel < self.outputs {
            let vectors = ((self.outputs - channel) / LANES).min(MOST_VECTORS);
            match vectors {
                1 => self.add_channels::<S, 1>(simd, channel, sums),
                2 => self.add_channels::<S, 2>(simd, channel, sums),
                _ => self.add_channels::<S, 3>(simd, channel, sums),
            }
            channel += vectors * LANES;
        }
    }

    #[inline(always)]
    fn add_channels<S: Simd, const V: usize>(&self, simd: S, channel: usize, kernel: &mut [f32]) {
        let Self { patches, outputs, window, .. } = *self;
        let pixels = self.origins.iter().zip(self.gradient.chunks_exact(outputs));
        for (y, kernel) in kernel.chunks_mut(kernel.len() / window.side).enumerate() {
            let values = &patches.values[y * patches.row_length..];
            if window.depthwise {
                for at in (channel..kernel.len()).step_by(outputs) {
                    let mut sums = load::<S, V>(simd, &kernel[at..]);
                    for (origin, gradient) in pixels.clone() {
                        multiply_add(&mut sums, load(simd, &values[origin + at..]), load(simd, &gradient[channel..]));
                    }
                    store(sums, &mut kernel[at..]);
                }
                continue;
            }
            for (group, kernel) in kernel.chunks_mut(INPUT_GROUP * outputs).enumerate() {
                let mut sums = [[f32x8::splat(simd, 0.0); V]; INPUT_GROUP];
                for (input, sums) in sums.iter_mut().enumerate() {
                    *sums = load(simd, &kernel[input * outputs + channel..]);
                }
                for (origin, gradient) in pixels.clone() {
                    let gradient = load::<S, V>(simd, &gradient[channel..]);
                    for (sums, value) in sums.iter_mut().zip(&values[origin + group * INPUT_GROUP..][..INPUT_GROUP]) {
                        multiply_add(sums, [f32x8::splat(simd, *value); V], gradient);
                    }
                }
                for (input, sums) in sums.into_iter().enumerate() {
                    store(sums, &mut kernel[input * outputs + channel..]);
                }
            }
        }
    }
}
