//! Standardising channels over many pixels: a batch's for batch norm, and one image's for group norm.

use fearless_simd::{Level, dispatch};

use super::sum_over;
use crate::ops::Activation;

/// Pixels handled at a time.
const PART: usize = 64;

/// Which channels share a mean and a variance. Moments are all the means and then all the variances, and an affine pair
/// is the shifts and then the gains.
#[derive(Clone, Copy)]
pub struct Grouping {
    pub channels: usize,
    pub together: usize,
    pub epsilon: f32,
}

/// `input * scale + offset`, per channel. Both are repeated for several pixels, so that loops are long enough for vectors.
pub struct Line {
    scale: Vec<f32>,
    offset: Vec<f32>,
}

impl Line {
    fn new(scale: &[f32], offset: &[f32]) -> Self {
        let pixels = 256usize.div_ceil(scale.len());
        Self { scale: scale.repeat(pixels), offset: offset.repeat(pixels) }
    }

    #[inline(always)]
    fn apply(&self, input: &[f32], output: &mut [f32]) {
        for (output, input) in output.chunks_mut(self.scale.len()).zip(input.chunks(self.scale.len())) {
            for ((output, input), (scale, offset)) in
                output.iter_mut().zip(input).zip(self.scale.iter().zip(&self.offset))
            {
                *output = input * scale + offset;
            }
        }
    }

    pub fn activated(&self, input: &[f32], activation: Activation, output: &mut [f32]) {
        dispatch!(Level::new(), _simd => {
            self.apply(input, output);
            activation.apply(output);
        });
    }
}

impl Grouping {
    /// Gives each channel the mean over its group.
    fn share(self, values: &mut [f32]) {
        for group in values.chunks_mut(self.together) {
            group.fill(group.iter().sum::<f32>() / self.together as f32);
        }
    }

    pub fn moments(self, values: &[f32]) -> Vec<f32> {
        let (channels, pixels) = (self.channels, values.len() / self.channels);
        // Measuring from the first pixel keeps a small variance from being lost beside a large mean.
        let mut pivot = values[..channels].to_vec();
        self.share(&mut pivot);
        let mut sums = sum_over(pixels, PART, 2 * channels, |pixels, sums| {
            let (plain, squared) = sums.split_at_mut(channels);
            for pixel in values[pixels.start * channels..pixels.end * channels].chunks_exact(channels) {
                for ((plain, squared), (value, pivot)) in
                    plain.iter_mut().zip(&mut *squared).zip(pixel.iter().zip(&pivot))
                {
                    *plain += value - pivot;
                    *squared += (value - pivot) * (value - pivot);
                }
            }
        });
        self.share(&mut sums);
        for channel in 0..channels {
            let offset = sums[channel] / pixels as f32;
            sums[channels + channel] = (sums[channels + channel] / pixels as f32 - offset * offset).max(0.0);
            sums[channel] = pivot[channel] + offset;
        }
        sums
    }

    fn inverse_deviations(self, moments: &[f32]) -> Vec<f32> {
        moments[self.channels..].iter().map(|variance| (variance + self.epsilon).sqrt().recip()).collect()
    }

    pub fn line(self, moments: &[f32], affine: &[f32]) -> Line {
        let (mut scale, (shift, gain)) = (self.inverse_deviations(moments), affine.split_at(self.channels));
        scale.iter_mut().zip(gain).for_each(|(scale, gain)| *scale *= gain);
        let offset: Vec<f32> = (0..self.channels).map(|at| shift[at] - moments[at] * scale[at]).collect();
        Line::new(&scale, &offset)
    }

    /// Of `values` and of the affine pair, where `moments` are those of `values`.
    #[cfg(feature = "train")]
    pub fn gradients(
        self,
        gradient: &[f32],
        values: &[f32],
        moments: &[f32],
        affine: &[f32],
        activation: Activation,
    ) -> [Vec<f32>; 2] {
        let (line, channels, pixels) = (self.line(moments, affine), self.channels, values.len() / self.channels);
        // The gradient as it is before the activation, for as many values from `start` as `output` holds.
        let inner = |start: usize, output: &mut [f32]| {
            dispatch!(Level::new(), _simd => {
                line.apply(&values[start..], output);
                activation.differentiate(output);
                output.iter_mut().zip(&gradient[start..]).for_each(|(slope, gradient)| *slope *= gradient);
            });
        };
        let mut sums = sum_over(pixels, PART, 2 * channels, |pixels, sums| {
            let mut block = vec![0.0; pixels.len() * channels];
            inner(pixels.start * channels, &mut block);
            let (plain, weighted) = sums.split_at_mut(channels);
            for (gradient, pixel) in
                block.chunks_exact(channels).zip(values[pixels.start * channels..].chunks_exact(channels))
            {
                let terms = gradient.iter().zip(pixel.iter().zip(moments));
                for ((plain, weighted), (gradient, (value, mean))) in plain.iter_mut().zip(&mut *weighted).zip(terms) {
                    *plain += gradient;
                    *weighted += gradient * (value - mean);
                }
            }
        });
        let inverses = self.inverse_deviations(moments);
        sums[channels..].iter_mut().zip(&inverses).for_each(|(sum, inverse)| *sum *= inverse);

        // What flows back through the mean and the variance is again a line in the input.
        let scales = line.scale[..channels].iter().cycle();
        let mut means: Vec<f32> = sums.iter().zip(scales).map(|(sum, scale)| sum * scale / pixels as f32).collect();
        self.share(&mut means);
        let slopes: Vec<f32> = means[channels..].iter().zip(&inverses).map(|(mean, inverse)| mean * inverse).collect();
        let offsets: Vec<f32> = (0..channels).map(|at| means[at] - moments[at] * slopes[at]).collect();
        let through_moments = Line::new(&slopes, &offsets);
        let output = super::filled(values.len(), PART * channels, |part, output| {
            let (start, run) = (part * PART * channels, line.scale.len());
            inner(start, output);
            dispatch!(Level::new(), _simd => {
                for (output, values) in output.chunks_mut(run).zip(values[start..].chunks(run)) {
                    let lines = line.scale.iter().zip(through_moments.scale.iter().zip(&through_moments.offset));
                    for ((output, value), (scale, (slope, offset))) in output.iter_mut().zip(values).zip(lines) {
                        *output = *output * scale - (value * slope + offset);
                    }
                }
            });
        });
        [output, sums]
    }
}

#[cfg(feature = "train")]
mod batch {
    use burn::backend::Flex;
    use burn::backend::flex::FlexTensor;

    use super::super::{Dense, filled, tensor};
    use super::{Activation, Grouping, PART};
    use crate::ops::EPSILON;
    use crate::ops::training::BatchNorm;

    impl Grouping {
        pub fn of_batch_norm(input: &Dense) -> Self {
            Self { channels: input.dims::<4>()[3], together: 1, epsilon: EPSILON }
        }
    }

    impl BatchNorm for Flex {
        fn batch_moments(input: FlexTensor) -> FlexTensor {
            let input = Dense::of(input);
            let grouping = Grouping::of_batch_norm(&input);
            tensor(grouping.moments(&input), [2, grouping.channels])
        }

        fn normalise(input: FlexTensor, moments: FlexTensor, affine: FlexTensor, activation: Activation) -> FlexTensor {
            let input = Dense::of(input);
            let grouping = Grouping::of_batch_norm(&input);
            let (line, length) = (grouping.line(&Dense::of(moments), &Dense::of(affine)), PART * grouping.channels);
            let output =
                filled(input.len(), length, |part, output| line.activated(&input[part * length..], activation, output));
            tensor(output, input.dims::<4>())
        }
    }
}
