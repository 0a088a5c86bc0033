use burn::backend::Flex;
use burn::backend::flex::FlexTensor;

use super::gradients::sum_over;
use super::{Dense, filled, tensor};
use crate::ops::training::BatchNorm;
use crate::ops::{Activation, EPSILON};

/// Pixels handled at a time.
const PART: usize = 64;

/// Batch norm as `input * scale + offset`, per channel.
struct Line {
    scale: Vec<f32>,
    offset: Vec<f32>,
}

impl Line {
    fn new(moments: &[f32], affine: &[f32]) -> Self {
        let ((mean, variance), (shift, gain)) = (halves(moments), halves(affine));
        let scale: Vec<f32> =
            gain.iter().zip(variance).map(|(gain, variance)| gain / (variance + EPSILON).sqrt()).collect();
        let offset = (0..scale.len()).map(|channel| shift[channel] - mean[channel] * scale[channel]).collect();
        Self { scale, offset }
    }

    fn apply(&self, input: &[f32], output: &mut [f32]) {
        for (output, input) in output.chunks_exact_mut(self.scale.len()).zip(input.chunks_exact(self.scale.len())) {
            for ((output, input), (scale, offset)) in
                output.iter_mut().zip(input).zip(self.scale.iter().zip(&self.offset))
            {
                *output = input * scale + offset;
            }
        }
    }
}

fn halves(pair: &[f32]) -> (&[f32], &[f32]) {
    pair.split_at(pair.len() / 2)
}

impl BatchNorm for Flex {
    fn batch_moments(input: FlexTensor) -> FlexTensor {
        let input = Dense::of(input);
        let (channels, values) = (input.dims()[3], &*input);
        let pixels = values.len() / channels;
        // Measuring from the first pixel keeps a small variance from being lost beside a large mean.
        let pivot = &values[..channels];
        let mut sums = sum_over(pixels, PART, 2 * channels, |pixels, sums| {
            let (plain, squared) = sums.split_at_mut(channels);
            for pixel in values[pixels.start * channels..pixels.end * channels].chunks_exact(channels) {
                for ((plain, squared), (value, pivot)) in
                    plain.iter_mut().zip(&mut *squared).zip(pixel.iter().zip(pivot))
                {
                    *plain += value - pivot;
                    *squared += (value - pivot) * (value - pivot);
                }
            }
        });
        for channel in 0..channels {
            let offset = sums[channel] / pixels as f32;
            sums[channels + channel] = (sums[channels + channel] / pixels as f32 - offset * offset).max(0.0);
            sums[channel] = pivot[channel] + offset;
        }
        tensor(sums, [2, channels])
    }

    fn normalise(input: FlexTensor, moments: FlexTensor, affine: FlexTensor, activation: Activation) -> FlexTensor {
        let (input, line) = (Dense::of(input), Line::new(&Dense::of(moments), &Dense::of(affine)));
        let length = PART * line.scale.len();
        let output = filled(input.len(), length, |part, output| {
            line.apply(&input[part * length..], output);
            activation.apply(output);
        });
        tensor(output, input.dims())
    }
}

pub(super) fn gradients(
    gradient: &[f32],
    input: &Dense,
    moments: &[f32],
    affine: &[f32],
    activation: Activation,
) -> [FlexTensor; 2] {
    let (line, (mean, variance), values) = (Line::new(moments, affine), halves(moments), &**input);
    let channels = mean.len();
    let pixels = values.len() / channels;
    // The gradient as it is before the activation, for as many values from `start` as `output` holds.
    let inner = |start: usize, output: &mut [f32]| {
        line.apply(&values[start..], output);
        activation.differentiate(output);
        output.iter_mut().zip(&gradient[start..]).for_each(|(slope, gradient)| *slope *= gradient);
    };
    let mut sums = sum_over(pixels, PART, 2 * channels, |pixels, sums| {
        let mut block = vec![0.0; pixels.len() * channels];
        inner(pixels.start * channels, &mut block);
        let (plain, weighted) = sums.split_at_mut(channels);
        for (gradient, pixel) in
            block.chunks_exact(channels).zip(values[pixels.start * channels..].chunks_exact(channels))
        {
            let terms = gradient.iter().zip(pixel.iter().zip(mean));
            for ((plain, weighted), (gradient, (value, mean))) in plain.iter_mut().zip(&mut *weighted).zip(terms) {
                *plain += gradient;
                *weighted += gradient * (value - mean);
            }
        }
    });

    // What flows back through the batch's mean and variance is again a line in the input.
    let mut through_moments = Line { scale: vec![0.0; channels], offset: vec![0.0; channels] };
    for channel in 0..channels {
        let inverse_deviation = (variance[channel] + EPSILON).sqrt().recip();
        sums[channels + channel] *= inverse_deviation;
        through_moments.scale[channel] = sums[channels + channel] * inverse_deviation / pixels as f32;
        through_moments.offset[channel] =
            sums[channel] / pixels as f32 - mean[channel] * through_moments.scale[channel];
    }
    let output = filled(values.len(), PART * channels, |part, output| {
        let mut correction = vec![0.0; output.len()];
        through_moments.apply(&values[part * PART * channels..], &mut correction);
        inner(part * PART * channels, output);
        for (output, correction) in output.chunks_exact_mut(channels).zip(correction.chunks_exact(channels)) {
            for ((output, correction), scale) in output.iter_mut().zip(correction).zip(&line.scale) {
                *output = (*output - correction) * scale;
            }
        }
    });
    [tensor(output, input.dims()), tensor(sums, [2, channels])]
}
